//! Cuts one page out of all items.

use std::sync::atomic::Ordering::Relaxed;

use super::cursor::{Cursor, Digest, Secret};
use super::request::{PageRequest, unknown_cursor};
use super::{CURSOR, NEXT_CURSOR};
use crate::error::ToolError;
use crate::json::{Document, JsonWriter, MAX_DEPTH, to_text};
use crate::threads::lock;

/// What a page has beside its items: the two keys, and a cursor without a start.
const FRAME_BYTES: usize = 64;
/// A secret makes a cursor longer by at most this.
const SECRET_BYTES: usize = 8;
/// Anyone can write a cursor, and the items may be endless.
const MAX_READ_BYTES: usize = 64 << 20;
/// So much is read of rows with keys where the size of a page is not known.
const BATCH_BYTES: usize = 1 << 20;
/// As `\u0000` has.
const LONGEST_ESCAPE: usize = 6;
/// No JSON has it unescaped.
const SEPARATOR: char = '\0';

/// How a cursor names the next item.
pub(super) enum Form {
    Count,
    /// The lines of a text, which has been through the middleware already.
    Lines,
    Key,
    /// It has the JSON of the token that follows these items.
    Token(Option<String>),
}

/// The JSON of an item, and that of its key if it has one.
pub(super) type Row = (String, String);
pub(super) type Rows<'r> = &'r mut dyn Iterator<Item = Result<Row, ToolError>>;

#[derive(Default)]
pub(super) struct Page {
    /// The JSON of each item, and a separator.
    items: String,
    pub(super) next: Option<Cursor>,
}

impl Page {
    pub(super) fn cut(
        request: &PageRequest,
        form: &Form,
        rows: Rows<'_>,
    ) -> Result<Self, ToolError> {
        let (cursor, is_lookahead) = request.cursor()?;
        let token = match form {
            Form::Count | Form::Lines => None,
            _ if !request.knows_start.load(Relaxed) => {
                let why = "each page would be the first; begin the query at `ctx.page_start()?`";
                return Err(ToolError::internal(why));
            }
            Form::Key if cursor.skipped > 0 => return Err(unknown_cursor()),
            Form::Key => None,
            // Some APIs mark their end by giving the same token again.
            Form::Token(next) => next.as_ref().filter(|_| *next != cursor.start),
        };
        let secret = Some(&request.secret)
            .filter(|_| request.has_middleware && !matches!(form, Form::Lines));
        let mut digest = skip(secret, &cursor, rows)?;
        let room = if is_lookahead {
            0
        } else {
            request.bytes.saturating_sub(secret.map_or(0, |_| SECRET_BYTES))
        };
        let longest_token = token.into_iter().chain(&cursor.start).map(String::len).max();
        let (mut page, mut last_key, mut is_full) = (Self::default(), String::new(), false);
        for row in bounded(rows) {
            let (item, key) = row?;
            if cursor.start.as_ref() == Some(&key) {
                let why = "the last row of a page would come again; begin the query after the key of `ctx.page_start()`";
                return Err(ToolError::internal(why));
            }
            let start = key.len().max(longest_token.unwrap_or(0)).div_ceil(3) * 4;
            // The next page begins after a key, so rows that share one stay together.
            is_full = FRAME_BYTES + start + page.items.len() + item.len() >= room
                && !page.items.is_empty()
                && (key.is_empty() || key != last_key);
            if is_full {
                break;
            }
            page.items.push_str(&item);
            page.items.push(SEPARATOR);
            last_key = key;
        }

        if let Form::Key = form {
            page.next = (!page.items.is_empty()).then(|| cursor.at(Some(last_key)));
        } else if is_full {
            page.items().try_for_each(|item| add(&mut digest, item))?;
            let skipped = cursor.skipped + page.items().count();
            let next = Cursor { skipped, items: digest.finish(), secret: None, ..cursor };
            page.next =
                Some(secret.into_iter().fold(next, |next, secret| secret.seal(next, &digest)));
        } else {
            page.next = token.map(|token| cursor.at(Some(token.clone())));
        }
        if !is_lookahead {
            let may_be_a_batch = matches!(form, Form::Key) && !is_full;
            lock(&request.lookahead).cursor = page.next.clone().filter(|_| may_be_a_batch);
        }
        Ok(page)
    }

    /// Its items are cut as lines, and then joined. Only a line that is longer than a page is cut within.
    pub(super) fn of_text(request: &PageRequest, text: &str) -> Result<Self, ToolError> {
        let room = request.bytes.saturating_sub(FRAME_BYTES + r#""","#.len());
        let pieces = |line: &str| match to_text(line) {
            whole if whole.len() <= room => vec![whole],
            _ => {
                let letters: Vec<_> = line.chars().collect();
                // Small pieces fill a page, whatever escapes they need.
                let length = (room / LONGEST_ESCAPE).clamp(1, 256);
                let piece = |piece| String::from(&*to_text(&String::from_iter(piece)));
                letters.chunks(length).map(piece).collect()
            }
        };
        let mut rows =
            text.split_inclusive('\n').flat_map(pieces).map(|item| Ok((item, String::new())));
        let page = Self::cut(request, &Form::Lines, &mut rows)?;
        let joined: String =
            page.items().map(serde_json::from_str::<String>).collect::<Result<_, _>>()?;
        Ok(Self { next: page.next, ..Self::of_whole(&joined) })
    }

    pub(super) fn of_whole(text: &str) -> Self {
        Self { items: to_text(text), ..Self::default() }
    }

    fn items(&self) -> impl Iterator<Item = &str> {
        self.items.split_terminator(SEPARATOR)
    }

    pub(super) fn to_json(&self) -> String {
        JsonWriter::object_text(|page| {
            page.key("items").raw_array(&mut self.items());
            page.optional(NEXT_CURSOR, self.next.as_ref().map(Cursor::to_string).as_ref());
        })
    }
}

/// Rows that were read where the page is not known. They are one text, since a text for each takes far more memory.
pub(super) struct Uncut(String);

impl Uncut {
    pub(super) fn read(form: &Form, rows: Rows<'_>) -> Result<Self, ToolError> {
        let (mut all, mut last_key) = (String::new(), String::new());
        for row in bounded(rows) {
            let (item, key) = row?;
            if matches!(form, Form::Key) && all.len() >= BATCH_BYTES && key != last_key {
                break;
            }
            all.push_str(&item);
            if matches!(form, Form::Key) {
                all.extend([SEPARATOR].into_iter().chain(key.chars()));
            }
            all.push(SEPARATOR);
            last_key = key;
        }
        Ok(Self(all))
    }

    pub(super) fn cut(&self, request: &PageRequest, form: &Form) -> Result<Page, ToolError> {
        let mut texts = self.0.split_terminator(SEPARATOR).map(str::to_owned);
        let row = || {
            let item = texts.next()?;
            Some(Ok((item, if let Form::Key = form { texts.next()? } else { String::new() })))
        };
        Page::cut(request, form, &mut std::iter::from_fn(row))
    }
}

/// The rows, with an error in the place of the one that takes them past [`MAX_READ_BYTES`].
fn bounded(rows: Rows<'_>) -> impl Iterator<Item = Result<Row, ToolError>> {
    let mut bytes = 0;
    rows.map(move |row| {
        bytes += row.as_ref().map_or(0, |(item, _)| item.len() + ",".len());
        if bytes > MAX_READ_BYTES {
            return Err(ToolError::invalid_input(format!(
                "the pages end after {MAX_READ_BYTES} bytes; ask for less, with a narrower query"
            )));
        }
        row
    })
}

/// Gives the digest of the earlier items, if they are those that the client has got.
fn skip(secret: Option<&Secret>, cursor: &Cursor, rows: Rows<'_>) -> Result<Digest, ToolError> {
    // Otherwise a client could write its guess at a hidden item into a cursor, and have it checked.
    if cursor.skipped > 0 && cursor.secret.is_some() != secret.is_some() {
        return Err(unknown_cursor());
    }
    let (mut digest, mut count) = (Digest::default(), 0);
    for row in bounded(rows).take(cursor.skipped) {
        add(&mut digest, &row?.0)?;
        count += 1;
    }
    let items = secret.filter(|_| count > 0).map_or(digest.finish(), |secret| secret.hide(&digest));
    if count < cursor.skipped || items != cursor.items {
        return Err(ToolError::conflict(format!(
            "the items of the earlier pages have changed; start again without `{CURSOR}`"
        )));
    }
    Ok(digest)
}

fn add(digest: &mut Digest, item: &str) -> Result<(), ToolError> {
    if item.starts_with(['{', '[']) {
        let document = Document::parse(item, MAX_DEPTH);
        digest.add_item(document.map_err(|why| ToolError::opaque(why.to_string()))?.root());
    } else {
        digest.add_text(item);
    }
    Ok(())
}
