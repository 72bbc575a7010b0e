//! URIs in a normal form, in which those that RFC 3986 (section 6.2) calls equivalent are equal.

use std::collections::BinaryHeap;
use std::ops::Range;

/// One byte of a URI, after its escapes have been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Unit {
    Plain(u8),
    /// A delimiter that was escaped, and so is data: `%2F` does not end a segment.
    Escaped(u8),
    /// In a template, the place of the variable with this index.
    Variable(u16),
}

use Unit::{Escaped, Plain, Variable};

const DELIMITERS: &[u8] = b":/?#[]@!$&'()*+,;=";
pub(crate) const SLASH: Unit = Plain(b'/');

/// Schemes whose URIs clients rewrite as a browser does, with their default ports.
const WEB_SCHEMES: [(&str, &str); 6] = [
    ("http", ":80"),
    ("https", ":443"),
    ("ws", ":80"),
    ("wss", ":443"),
    ("ftp", ":21"),
    ("file", ":"),
];

/// Equal for equivalent URIs.
pub(crate) type Key = Vec<Unit>;

/// A URI with its escapes read, its scheme in lower case, and no `.` or `..` in its path.
///
/// The host keeps its case, since templates take ids from there. Comparisons ignore it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Uri {
    pub(crate) units: Vec<Unit>,
    /// Where each part stands in `units`. The host includes the port.
    scheme: Range<usize>,
    pub(crate) host: Range<usize>,
    path: Range<usize>,
}

impl Uri {
    pub(crate) fn parse(text: &str) -> Self {
        Self::of_units(read_escapes(text))
    }

    pub(crate) fn of_units(mut units: Vec<Unit>) -> Self {
        let scheme = 0..find(&units, 0, b":");
        units[scheme.clone()].iter_mut().for_each(Unit::make_lowercase);
        let after_scheme = (scheme.end + 1).min(units.len());
        let host = if units[after_scheme..].starts_with(&[SLASH, SLASH]) {
            let (start, end) = (after_scheme + 2, find(&units, after_scheme + 2, b"/?#"));
            let user_end = units[start..end].iter().rposition(|&unit| unit == Plain(b'@'));
            user_end.map_or(start, |at| start + at + 1)..end
        } else {
            after_scheme..after_scheme
        };
        let mut path = host.end..find(&units, host.end, b"?#");
        if let Some(resolved) = without_dot_segments(&units[path.clone()]) {
            let end = path.start + resolved.len();
            units.splice(path.clone(), resolved);
            path.end = end;
        }
        Self { units, scheme, host, path }
    }

    /// The form that a browser would send, if that is another: `https://a:443` is `https://a/`.
    pub(crate) fn with_scheme_defaults(&self) -> Option<Self> {
        let is = |units: &[Unit], text: &str| {
            units.iter().map(|unit| unit.lowercase()).eq(text.bytes().map(Plain))
        };
        let &(scheme, port) =
            WEB_SCHEMES.iter().find(|(name, _)| is(&self.units[self.scheme.clone()], name))?;
        let mut host = &self.units[self.host.clone()];
        for redundant in [port, ":"] {
            host = host.strip_suffix(&*read_escapes(redundant)).unwrap_or(host);
        }
        if scheme == "file" && is(host, "localhost") {
            host = &[];
        }
        let mut units = self.units[..self.host.start].to_vec();
        if self.host.start == self.scheme.end + 1 {
            // `file:/a` is `file:///a`. Any other URI without an authority stays as it is.
            (scheme == "file" && self.units.get(self.path.start) == Some(&SLASH)).then_some(())?;
            units.extend([SLASH, SLASH]);
        }
        units.extend(host);
        units.extend(self.path.is_empty().then_some(SLASH));
        units.extend(&self.units[self.path.clone()]);
        // Browsers escape `'` in a query.
        let unescape = |&unit| if unit == Escaped(b'\'') { Plain(b'\'') } else { unit };
        units.extend(self.units[self.path.end..].iter().map(unescape));
        (units != self.units).then(|| Self::of_units(units))
    }

    pub(crate) fn key(&self) -> Key {
        let Self { mut units, host, .. } =
            self.with_scheme_defaults().unwrap_or_else(|| self.clone());
        units[host].iter_mut().for_each(Unit::make_lowercase);
        units
    }

    /// As a handler would see it if it took it for a path: no escape keeps a delimiter from
    /// delimiting, and `//` is `/`.
    pub(crate) fn decoded(&self) -> Self {
        let plain = self
            .units
            .iter()
            .map(|&unit| if let Escaped(byte) = unit { Plain(byte) } else { unit });
        let Self { mut units, path, .. } = Self::of_units(plain.collect());
        let mut segments = units[path.clone()].to_vec();
        segments.dedup_by(|unit, before| *unit == SLASH && *before == SLASH);
        units.splice(path, segments);
        Self::of_units(units)
    }

    /// Without its query, its fragment and a final slash.
    pub(crate) fn bare(&self) -> Self {
        let has_final_slash = self.units[self.path.clone()].ends_with(&[SLASH]);
        Self::of_units(self.units[..self.path.end - usize::from(has_final_slash)].to_vec())
    }

    /// Also equal for URIs that differ only in escapes, or in the order of their query.
    pub(crate) fn loose_key(&self) -> Key {
        let key = self.decoded().key();
        let (before, query) = key.split_at(find(&key, 0, b"?"));
        let pairs: BinaryHeap<_> =
            query.split(|unit| unit.is_one_of(b"?&")).filter(|pair| !pair.is_empty()).collect();
        let mut pairs = pairs.into_sorted_vec();
        pairs.insert(0, before);
        pairs.join(&Plain(b'&'))
    }
}

impl Unit {
    pub(crate) fn is_one_of(self, delimiters: &[u8]) -> bool {
        matches!(self, Plain(byte) if delimiters.contains(&byte))
    }

    pub(crate) fn lowercase(self) -> Self {
        if let Plain(byte) = self { Plain(byte.to_ascii_lowercase()) } else { self }
    }

    fn make_lowercase(&mut self) {
        *self = self.lowercase();
    }
}

pub(crate) fn read_escapes(text: &str) -> Vec<Unit> {
    let unit = |(byte, was_escaped)| {
        if was_escaped && DELIMITERS.contains(&byte) { Escaped(byte) } else { Plain(byte) }
    };
    crate::text::unescaped_bytes(text).map(unit).collect()
}

/// The text that `units` stand for, if they are UTF-8.
pub(crate) fn decode(units: &[Unit]) -> Option<String> {
    let bytes = units.iter().filter_map(|&unit| match unit {
        Plain(byte) | Escaped(byte) => Some(byte),
        Variable(_) => None,
    });
    String::from_utf8(bytes.collect()).ok()
}

/// The place of the first of these delimiters from `start` on, or else the end.
pub(crate) fn find(units: &[Unit], start: usize, delimiters: &[u8]) -> usize {
    start + units[start..].iter().take_while(|unit| !unit.is_one_of(delimiters)).count()
}

/// `None` for a path that does not start with a slash, which has no hierarchy.
fn without_dot_segments(path: &[Unit]) -> Option<Vec<Unit>> {
    const DOT: Unit = Plain(b'.');
    let mut kept: Vec<&[Unit]> = Vec::new();
    let mut segments = path.strip_prefix(&[SLASH])?.split(|&unit| unit == SLASH).peekable();
    while let Some(segment) = segments.next() {
        if segment == [DOT, DOT] {
            kept.pop();
        }
        if segment != [DOT] && segment != [DOT, DOT] {
            kept.push(segment);
        } else if segments.peek().is_none() {
            kept.push(&[]);
        }
    }
    Some(
        kept.into_iter()
            .flat_map(|segment| [SLASH].into_iter().chain(segment.iter().copied()))
            .collect(),
    )
}
