//! Patterns that stand in for a `format` of `schemars` that clients do not know, or that is
//! narrower than its type.
//!
//! Each one admits all that the types with that format write, and what they read. Their own parser
//! has the last word.

use serde_json::{Value, json};

use super::Style;
use super::traverse::{Keywords, add_to_all_of, take};

struct Form {
    format: &'static str,
    pattern: &'static str,
    /// Added to the description, and told to a caller who got it wrong.
    expected: &'static str,
}

static FORMS: &[Form] = &[
    Form {
        format: "partial-date-time",
        pattern: r"^[+-]?\d{4,6}-?\d\d?-?\d\d?([Tt ][\d:.,]+([+-][\d:]+)?)?(\[.*\])?$",
        expected: "a date and time without a time zone, such as 2026-07-28T09:30:00",
    },
    Form {
        format: "partial-time",
        pattern: r"^[Tt]?\d[\d:.,]*([+-][\d:]+)?(\[.*\])?$",
        expected: "a time without a time zone, such as 09:30:00",
    },
    Form {
        format: "zoned-date-time",
        pattern: r"^[+-]?\d{4,6}-?\d\d-?\d\d([Tt ][\d:.,]+([Zz]|[+-][\d:]+)?)?\[.+\]$",
        expected: "a date and time with the name of its zone, such as 2026-07-28T09:30:00+02:00[Europe/Paris]",
    },
    Form { format: "ip", pattern: r"^[\dA-Fa-f:.]+$", expected: "an IPv4 or IPv6 address" },
    // RFC 3339 has no sign, no fraction, and no hours and seconds without minutes. `jiff` has them all.
    Form {
        format: "duration",
        pattern: r"^[+-]?([Pp][\d.,A-Za-z]+|\d.*)$",
        expected: "an ISO 8601 duration, such as PT1H30M or -PT1.5S",
    },
    // `url::Url` follows browsers, which leave `[`, `|` and more unescaped.
    Form {
        format: "uri",
        pattern: r"^[A-Za-z][A-Za-z\d+.-]*:(//[^\s/?#]*([/?#].*)?|/?([^/].*)?)$",
        expected: "an absolute URL, such as https://example.com/a",
    },
];

/// The two patterns of `schemars` for decimals lack the exponents that `BigDecimal` writes.
const NARROW_DECIMALS: [&str; 2] = [r"^-?\d+(\.\d+)?$", r"^-?\d+(\.\d+)?([eE]\d+)?$"];
const DECIMAL: &str = r"^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$";

/// What a string must be, if `pattern` is one of these.
pub(super) fn expected_by(pattern: &str) -> Option<&'static str> {
    FORMS.iter().find(|form| form.pattern == pattern).map(|form| form.expected)
}

#[cold]
pub(super) fn mend(keywords: &mut Keywords, style: Style) {
    if let Some(Value::String(pattern)) = keywords.get_mut("pattern")
        && NARROW_DECIMALS.contains(&&**pattern)
    {
        DECIMAL.clone_into(pattern);
    }
    // A client draws a field for a URI, and knows no patterns.
    let format = keywords
        .get("format")
        .and_then(Value::as_str)
        .filter(|&format| !(style.is_form && format == "uri"));
    let Some(form) = FORMS.iter().find(|form| Some(form.format) == format) else { return };
    take(keywords, "format");
    if keywords.contains_key("pattern") {
        add_to_all_of(keywords, json!({"pattern": form.pattern}));
    } else {
        keywords.insert("pattern".to_owned(), form.pattern.into());
    }
    let (article, rest) = form.expected.split_at(1);
    let sentence = format!("{}{rest}.", article.to_ascii_uppercase());
    let own = keywords.get("description").and_then(Value::as_str);
    let description = own.map_or_else(|| sentence.clone(), |own| format!("{own}\n{sentence}"));
    keywords.insert("description".to_owned(), description.into());
}
