//! Assembles a JSON text of which some parts are serialized already.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use super::spares::TEXTS;

const RUN: usize = 64;

/// The one place where JSON is put together from bytes. It places every comma and bracket.
///
/// Its steps are not inlined, since hundreds of callers would each have a copy.
#[derive(Debug, Default)]
pub(crate) struct JsonWriter {
    bytes: Vec<u8>,
    /// A part in which [`on_one_line`] would find nothing.
    searched: Range<usize>,
}

impl JsonWriter {
    /// The text of an object with the members that `write` adds.
    pub(crate) fn object_text(write: impl FnOnce(&mut Self)) -> String {
        let mut json = Self::default();
        json.object(write);
        json.into_text()
    }

    /// Makes room for so much text and its escapes, since a buffer that grows by itself doubles.
    pub(crate) fn expect(&mut self, bytes: usize) {
        TEXTS.reserve_exact(&mut self.bytes, bytes + bytes / 8 + 512);
    }

    pub(crate) fn object(&mut self, members: impl FnOnce(&mut Self)) -> &mut Self {
        members(self.raw("{"));
        self.close(b'}')
    }

    pub(crate) fn array(&mut self, items: impl FnOnce(&mut Self)) -> &mut Self {
        items(self.raw("["));
        self.close(b']')
    }

    /// Adds an array of values that are JSON already.
    pub(crate) fn raw_array(&mut self, items: &mut dyn Iterator<Item = &str>) -> &mut Self {
        self.array(|list| items.for_each(|item| _ = list.raw(item)))
    }

    #[inline(never)]
    fn close(&mut self, bracket: u8) -> &mut Self {
        self.bytes.push(bracket);
        self
    }

    /// Starts a member whose name is one of our own, and so needs no escapes.
    #[inline(never)]
    pub(crate) fn key(&mut self, name: &'static str) -> &mut Self {
        self.separate();
        self.bytes.push(b'"');
        self.bytes.extend_from_slice(name.as_bytes());
        self.bytes.extend_from_slice(b"\":");
        self
    }

    /// Starts a member with any name.
    #[inline(never)]
    pub(crate) fn escaped_key(&mut self, name: &str) -> &mut Self {
        self.value(name).bytes.push(b':');
        self
    }

    /// Adds a value of one of our own types, none of which can fail to serialize.
    #[inline(never)]
    pub(crate) fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        self.separate();
        let written = serde_json::to_writer(&mut self.bytes, value);
        debug_assert!(written.is_ok());
        self
    }

    /// Adds a value that is JSON already.
    #[inline(never)]
    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        self.separate();
        self.bytes.extend_from_slice(json.as_bytes());
        self
    }

    /// Adds a text that may be long. `serde_json` looks at one byte at a time, and this at eight.
    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        self.raw("\"");
        for part in text.as_bytes().chunks(16 * RUN) {
            // Without an early exit, this compiles to vector instructions.
            if part.iter().fold(false, |found, byte| found | matches!(byte, ..b' ' | b'"' | b'\\'))
            {
                self.escape(part);
            } else {
                self.bytes.extend_from_slice(part);
            }
        }
        self.close(b'"')
    }

    /// It copies a word before it looks at that, and takes back what follows the first byte that needs an escape.
    fn escape(&mut self, mut rest: &[u8]) {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let below =
            |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
        let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        loop {
            while let Some(bytes) = rest.first_chunk::<8>() {
                self.bytes.extend_from_slice(bytes);
                let word = u64::from_le_bytes(*bytes);
                let found = below(word, b' ') | equal(word, b'"') | equal(word, b'\\');
                if found != 0 {
                    let plain = found.trailing_zeros() as usize / 8;
                    self.bytes.truncate(self.bytes.len() - 8 + plain);
                    rest = &rest[plain..];
                    break;
                }
                rest = &rest[8..];
            }
            let Some((&byte, after)) = rest.split_first() else { return };
            let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 15)];
            match byte {
                b'\n' => self.bytes.extend_from_slice(b"\\n"),
                b'\r' => self.bytes.extend_from_slice(b"\\r"),
                b'\t' => self.bytes.extend_from_slice(b"\\t"),
                b'"' | b'\\' => self.bytes.extend_from_slice(&[b'\\', byte]),
                ..b' ' => self.bytes.extend_from_slice(&[
                    b'\\',
                    b'u',
                    b'0',
                    b'0',
                    hex(byte >> 4),
                    hex(byte),
                ]),
                _ => self.bytes.push(byte),
            }
            rest = after;
        }
    }

    /// Adds a JSON text as a string. Such a text is so full of quotes that `serde_json`, which copies
    /// from one escape to the next, takes twice as long.
    pub(crate) fn quoted(&mut self, json: &str) -> &mut Self {
        // Without an early exit, this compiles to vector instructions.
        if json.bytes().fold(false, |found, byte| found | matches!(byte, ..b' ' | b'\\')) {
            return self.string(json);
        }
        let (runs, rest) = json.as_bytes().as_chunks::<RUN>();
        self.raw("\"");
        for run in runs {
            self.escape_quotes(run);
        }
        self.escape_quotes(rest);
        self.bytes.push(b'"');
        self
    }

    /// For up to [`RUN`] bytes, with no branch on their values.
    #[inline]
    fn escape_quotes(&mut self, run: &[u8]) {
        // A place that is skipped keeps its backslash.
        let (mut escaped, mut quotes) = ([b'\\'; 2 * RUN], 0);
        for (index, &byte) in run.iter().enumerate() {
            quotes += usize::from(byte == b'"');
            escaped[(index + quotes) % (2 * RUN)] = byte;
        }
        self.bytes.extend_from_slice(&escaped[..run.len() + quotes]);
    }

    /// Like [`Self::raw`], for a text from [`Self::into_one_line`].
    pub(crate) fn raw_line(&mut self, json: &str) -> &mut Self {
        let end = self.raw(json).bytes.len();
        self.searched = end - json.len()..end;
        self
    }

    /// Like [`Self::string`], for a text that has only the symbols of Base64.
    pub(crate) fn base64(&mut self, text: &str) -> &mut Self {
        let start = self.raw("\"").bytes.len();
        self.bytes.extend_from_slice(text.as_bytes());
        self.searched = start..self.bytes.len();
        self.close(b'"')
    }

    pub(crate) fn member(
        &mut self,
        name: &'static str,
        value: &(impl Serialize + ?Sized),
    ) -> &mut Self {
        self.key(name).value(value)
    }

    pub(crate) fn optional_string(&mut self, name: &'static str, text: Option<&str>) -> &mut Self {
        text.into_iter().fold(self, |out, text| out.key(name).string(text))
    }

    /// Leaves the member out if there is no value.
    pub(crate) fn optional(
        &mut self,
        name: &'static str,
        value: Option<&(impl Serialize + ?Sized)>,
    ) -> &mut Self {
        match value {
            Some(value) => self.member(name, value),
            None => self,
        }
    }

    /// No value ends in one of these bytes, so any other means that a value came before.
    fn separate(&mut self) {
        if !matches!(self.bytes.last(), None | Some(b'{' | b'[' | b':')) {
            self.bytes.push(b',');
        }
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(never)]
    pub(crate) fn into_text(self) -> String {
        String::from_utf8(self.bytes).unwrap_or_default()
    }

    pub(crate) fn into_one_line(self) -> String {
        String::from_utf8(self.on_one_line().into_owned()).unwrap_or_default()
    }

    pub(crate) fn on_one_line(&self) -> Cow<'_, [u8]> {
        let rest = [&self.bytes[..self.searched.start], &self.bytes[self.searched.end..]];
        if rest.into_iter().all(is_plain_ascii) {
            self.as_bytes().into()
        } else {
            on_one_line(&self.bytes)
        }
    }

    /// Empties it, and keeps its memory for the next text.
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.searched = 0..0;
    }

    /// Lets another call have its memory, if that is worth it.
    pub(crate) fn offer_memory(&mut self) {
        TEXTS.offer(&mut self.bytes);
        self.searched = 0..0;
    }

    pub(crate) fn capacity(&self) -> usize {
        self.bytes.capacity()
    }
}

/// One of our own values as JSON text.
pub(crate) fn to_text(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Leaves nothing that some client takes for the end of a line.
///
/// A `RawValue` can hold CR and LF, which in JSON are only ever white space. The other three are only ever in a string.
pub(crate) fn on_one_line(json: &[u8]) -> Cow<'_, [u8]> {
    const LINE_ENDS: [(char, &str); 5] = [
        ('\n', " "),
        ('\r', " "),
        ('\u{85}', "\\u0085"),
        ('\u{2028}', "\\u2028"),
        ('\u{2029}', "\\u2029"),
    ];
    if is_plain_ascii(json) {
        return json.into();
    }
    // Their last bytes. Without an early exit, this search and that one compile to vector instructions.
    #[expect(clippy::needless_bitwise_bool, reason = "a branch would prevent that")]
    let may_end_line =
        |byte: u8| (byte == b'\n') | (byte == b'\r') | (byte == 0x85) | (byte | 1 == 0xA9);
    let suspect = json.iter().fold(0, |found, &byte| found | u8::from(may_end_line(byte))) != 0;
    let text = suspect.then(|| str::from_utf8(json).ok()).flatten();
    let Some(text) = text.filter(|text| LINE_ENDS.iter().any(|(end, _)| text.contains(*end)))
    else {
        return json.into();
    };
    let mut line = String::with_capacity(text.len());
    for letter in text.chars() {
        match LINE_ENDS.iter().find(|(end, _)| *end == letter) {
            Some((_, escape)) => line.push_str(escape),
            None => line.push(letter),
        }
    }
    line.into_bytes().into()
}

#[inline(never)]
fn is_plain_ascii(json: &[u8]) -> bool {
    json.iter().fold(u8::MAX, |least, byte| least.min(byte ^ 0x80)) > b'\r' ^ 0x80
}
