//! The `pattern` keywords: ECMA-262 syntax, matched in linear time.

#[cfg(feature = "schemars")]
use regex_lite::Regex;

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) source: String,
    #[cfg(feature = "schemars")]
    regex: Regex,
}

/// Without the feature no schema can hold a pattern, since `zod` writes none.
#[cfg(not(feature = "schemars"))]
impl Pattern {
    pub(super) fn new(_source: &str) -> Result<Self, String> {
        Err("needs the `schemars` feature".to_owned())
    }

    #[expect(clippy::unused_self)]
    pub(super) fn is_match(&self, _text: &str) -> bool {
        false
    }
}

#[cfg(feature = "schemars")]
impl Pattern {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        match Regex::new(&translate(source)) {
            Ok(regex) => Ok(Self { source: source.to_owned(), regex }),
            Err(error) => Err(format!("has a pattern that cannot be enforced: {error}")),
        }
    }

    pub(super) fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}

/// Respells what both dialects accept but read differently.
#[cfg(feature = "schemars")]
fn translate(source: &str) -> String {
    const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
    const NOT_SPACE: &str = concat!(
        r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\u167F\u1681-\u1FFF\u200B-\u2027\u202A-\u202E",
        r"\u2030-\u205E\u2060-\u2FFF\u3001-\uFEFE\uFF00-\x{10FFFF}",
    );
    const EVERYTHING: &str = r"\x00-\x{10FFFF}";

    let mut out = String::new();
    let mut in_class = false;
    let mut chars = source.chars();
    while let Some(next) = chars.next() {
        match (next, in_class) {
            ('\\', _) => match chars.next() {
                Some(class @ ('s' | 'S')) => {
                    let ranges = if class == 's' { SPACE } else { NOT_SPACE };
                    out.extend(if in_class { ["", ranges, ""] } else { ["[", ranges, "]"] });
                }
                Some(angle @ ('<' | '>')) => out.push(angle),
                escaped => out.extend(std::iter::once('\\').chain(escaped)),
            },
            ('.', false) => out.push_str(r"[^\n\r\u2028\u2029]"),
            ('[', false) => {
                let rest = chars.as_str();
                if let Some(rest) = rest.strip_prefix("^]") {
                    out.extend(["[", EVERYTHING, "]"]);
                    chars = rest.chars();
                } else if let Some(rest) = rest.strip_prefix(']') {
                    out.extend(["[^", EVERYTHING, "]"]);
                    chars = rest.chars();
                } else {
                    out.push('[');
                    in_class = true;
                }
            }
            ('[' | '&' | '~', true) => out.extend(['\\', next]),
            _ => {
                out.push(next);
                in_class &= next != ']';
            }
        }
    }
    out
}
