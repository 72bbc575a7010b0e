//! Entries that extend a large value, so that adding to it does not write it all again.
//!
//! An entry has the key `KEY:STAMP:INDEX`, where `STAMP` tells one write of the value from the next. An empty entry ends
//! the journal. Each write of the value takes the entries in.

use std::sync::Arc;
use std::time::Duration;

use super::{MAX_RECORD_BYTES, Storage};
use crate::error::ToolError;
use crate::threads::workers;

/// A smaller value is written whole.
const LEAST_VALUE_BYTES: usize = 4096;
/// A value is written again after one entry for each of these, so that is what an entry costs on average.
const BYTES_PER_ENTRY: usize = 1024;

/// One write of a value.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    pub(crate) stamp: u64,
    pub(crate) bytes: usize,
    pub(crate) lifetime: Duration,
}

#[derive(Default)]
pub(crate) struct Journal {
    /// Present while the store is known to have that write, and all entries since.
    pub(crate) base: Option<Base>,
    /// The keys, and their values.
    entries: Vec<(String, Vec<u8>)>,
    bytes: usize,
}

impl Journal {
    /// Begins anew, after a write that has taken the entries in. Another thread removes those, or else they expire.
    pub(crate) fn restart(&mut self, base: Base, storage: &Arc<Storage>, owner: Option<&str>) {
        let stale = std::mem::replace(self, Self { base: Some(base), ..Self::default() }).entries;
        if !stale.is_empty() {
            let (storage, owner) = (Arc::clone(storage), owner.map(str::to_owned));
            let remove = move |(key, entry): (String, Vec<u8>)| {
                storage
                    .swap_for(owner.as_deref(), &key, Some(&entry), None, Duration::ZERO)
                    .map(drop)
            };
            let _ = workers::shared().run(Box::new(|| _ = stale.into_iter().try_for_each(remove)));
        }
    }

    /// Says whether the entry is stored. Otherwise the value must be written.
    pub(crate) fn append(
        &mut self,
        storage: &Storage,
        (owner, key): (Option<&str>, &str),
        entry: Vec<u8>,
    ) -> bool {
        let Some(Base { stamp, bytes, lifetime }) = self.base else { return false };
        self.bytes += entry.len();
        if bytes < LEAST_VALUE_BYTES
            || self.entries.len() >= bytes / BYTES_PER_ENTRY
            || bytes + self.bytes > MAX_RECORD_BYTES
        {
            return false;
        }
        let key = format!("{key}:{stamp}:{}", self.entries.len());
        let is_stored = storage.swap_for(owner, &key, None, Some(&entry), lifetime);
        self.entries.push((key, entry));
        is_stored.unwrap_or(false)
    }

    /// Gives the entries of another process, and ends its journal. If that was only slow, it must then write the
    /// value itself, and so learns whether that has changed.
    pub(crate) fn take_over(
        storage: &Storage,
        key: &str,
        base: Base,
    ) -> Result<Vec<Vec<u8>>, ToolError> {
        let (mut entries, mut has_ended) = (Vec::new(), base.bytes < LEAST_VALUE_BYTES);
        while !has_ended {
            let key = format!("{key}:{}:{}", base.stamp, entries.len());
            match storage.read(&key)? {
                Some((entry, _)) if !entry.is_empty() => entries.push(entry),
                end => {
                    has_ended =
                        end.is_some() || storage.swap(&key, None, Some(b""), base.lifetime)?;
                }
            }
        }
        Ok(entries)
    }
}
