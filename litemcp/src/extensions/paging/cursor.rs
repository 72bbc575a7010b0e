//! Where the next page begins.
//!
//! Version 1 is `v1.SKIPPED.CALL.ITEMS`: the number of earlier items, and two digests in hexadecimal. `CALL` is of the
//! tool's name and its other arguments, and `ITEMS` of the earlier items. Each is the low 32 bits of SipHash-2-4 with
//! a zero key, over canonical JSON. An item that is a list or an object counts as the sum of the digests of its parts.
//! They catch mistakes and changes; a cursor grants nothing.
//!
//! Version 2 adds `.SECRET.START`, and is written only if one of the two is not empty. `SECRET` names the secret with
//! which `ITEMS` has been hashed again, and `SKIPPED` masked.
//! `START` is the JSON of a key or a token in Base64, and the items count from there.

#![expect(
    deprecated,
    reason = "the hasher that replaces `SipHasher` may change with each release of Rust"
)]

use std::hash::{BuildHasher, Hasher, RandomState, SipHasher};
use std::time::UNIX_EPOCH;
use std::{env, fmt, fs};

use crate::json::{Json, Shape};
use crate::text::base64;

#[derive(Clone, Default)]
pub(super) struct Cursor {
    pub(super) skipped: usize,
    pub(super) call: u32,
    pub(super) items: u32,
    pub(super) secret: Option<u16>,
    pub(super) start: Option<String>,
}

impl Cursor {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.trim().splitn(7, '.').collect();
        let (skipped, call, items, secret, start) = match parts[..] {
            ["v1", skipped, call, items] => (skipped, call, items, "", ""),
            ["v2", skipped, call, items, secret, start] => (skipped, call, items, secret, start),
            _ => return None,
        };
        let digest = |text| u32::from_str_radix(text, 16).ok();
        let start = String::from_utf8(base64::decode(start)?).ok()?;
        Some(Self {
            skipped: skipped.parse().ok()?,
            call: digest(call)?,
            items: digest(items)?,
            secret: if secret.is_empty() {
                None
            } else {
                Some(u16::from_str_radix(secret, 16).ok()?)
            },
            start: Some(start).filter(|start| !start.is_empty()),
        })
    }

    /// The cursor of the same call that begins at a key or a token.
    pub(super) fn at(&self, start: Option<String>) -> Self {
        Self { call: self.call, items: Digest::default().finish(), start, ..Self::default() }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { skipped, call, items, secret, start } = self;
        if secret.is_none() && start.is_none() {
            return write!(f, "v1.{skipped}.{call:08x}.{items:08x}");
        }
        let secret = secret.map(|name| format!("{name:x}")).unwrap_or_default();
        let start = base64::encode(start.as_deref().unwrap_or_default().as_bytes());
        write!(f, "v2.{skipped}.{call:08x}.{items:08x}.{secret}.{start}")
    }
}

/// Keeps a client from testing guesses at the items that middleware has hidden from it.
#[derive(Clone)]
pub(crate) struct Secret(SipHasher);

impl Secret {
    pub(crate) fn new(secret: &[u8]) -> Self {
        let [first, second] = [0, 1].map(|half| {
            let mut hasher = SipHasher::new_with_keys(half, 0);
            hasher.write(secret);
            hasher.finish()
        });
        Self(SipHasher::new_with_keys(first, second))
    }

    /// A command line has a process for each page, so the secret is the nanosecond at which the program's file was
    /// made. A local client that can learn that can also read what the program reads.
    pub(super) fn of_program() -> Option<Self> {
        let file = env::current_exe().and_then(fs::metadata).ok()?;
        let times = [file.created(), file.modified()].into_iter().flatten();
        let mut times = times.filter_map(|time| time.duration_since(UNIX_EPOCH).ok());
        // Whole seconds could be guessed.
        let time = times.find(|time| time.subsec_nanos() != 0)?;
        Some(Self::new(&time.as_nanos().to_le_bytes()))
    }

    pub(super) fn random() -> Self {
        let random = RandomState::new();
        Self(SipHasher::new_with_keys(random.hash_one(0), random.hash_one(1)))
    }

    #[expect(clippy::cast_possible_truncation)]
    pub(super) fn name(&self) -> u16 {
        self.0.finish() as u16
    }

    pub(super) fn seal(&self, cursor: Cursor, digest: &Digest) -> Cursor {
        self.mask(Cursor { items: self.hide(digest), secret: Some(self.name()), ..cursor })
    }

    /// Hides the count of earlier items, some of which middleware may have removed. A second use undoes that.
    pub(super) fn mask(&self, cursor: Cursor) -> Cursor {
        let mut keyed = Digest(self.0.clone());
        keyed.0.write(&cursor.items.to_le_bytes());
        Cursor { skipped: cursor.skipped ^ keyed.finish() as usize, ..cursor }
    }

    pub(super) fn hide(&self, digest: &Digest) -> u32 {
        let mut keyed = Digest(self.0.clone());
        keyed.0.write(&digest.0.finish().to_le_bytes());
        keyed.finish()
    }
}

#[derive(Default)]
pub(super) struct Digest(SipHasher);

impl Digest {
    pub(super) fn add_text(&mut self, text: &str) {
        self.0.write(text.as_bytes());
        self.0.write(b"\n");
    }

    pub(super) fn add(&mut self, value: Json<'_>) {
        self.add_text(&value.canonical());
    }

    /// No order counts within an item, since a `HashMap` or a `HashSet` has another in each run.
    pub(super) fn add_item(&mut self, item: Json<'_>) {
        let digest_of = |(key, part)| {
            let mut own = Self::default();
            own.add_text(key);
            own.add_item(part);
            own.0.finish()
        };
        let sum = match item.shape() {
            Shape::Array(items) => {
                items.map(|item| ("", item)).map(digest_of).fold(0, u64::wrapping_add)
            }
            Shape::Object(members) => members.map(digest_of).fold(1, u64::wrapping_add),
            _ => return self.add(item),
        };
        self.0.write(&sum.to_le_bytes());
    }

    #[expect(clippy::cast_possible_truncation)]
    pub(super) fn finish(&self) -> u32 {
        self.0.finish() as u32
    }
}
