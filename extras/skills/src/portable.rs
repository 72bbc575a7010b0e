//! Frontmatter in a form that every client reads. The official TypeScript one knows only a part of YAML, and refuses the
//! whole list of skills if one has a value in `metadata` that is no text.

use std::fmt::Write;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{ScalarStyle, Scanner, StrInput, Token, TokenType};

/// Mends `fields`, which were read from `yaml`. Gives what to send in place of `yaml`, unless that will do.
pub(crate) fn rewrite(yaml: &str, fields: &mut Map<String, Value>) -> Option<String> {
    let tokens: Vec<_> = Scanner::new(StrInput::new(yaml)).flatten().collect();
    let as_read = fields.clone();
    fields.retain(|name, value| {
        !(value.is_null() && ["compatibility", "metadata"].contains(&&**name))
    });
    for (name, value) in
        fields.get_mut("metadata").and_then(Value::as_object_mut).into_iter().flatten()
    {
        if !value.is_string() {
            *value = as_typed(&tokens, name, value).unwrap_or_else(|| value.to_string()).into();
        }
    }
    if *fields == as_read && yaml.lines().next() == Some("---") && is_plain(yaml, &tokens) {
        return None;
    }
    // JSON on one line is YAML too.
    Some(fields.iter().fold("---\n".to_owned(), |mut text, (name, value)| {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
        let name =
            if is_word && is_text(name) { name.clone() } else { Value::from(&**name).to_string() };
        let _ = writeln!(text, "{name}: {value}");
        text
    }))
}

/// The number under `name` as it was typed, since version `1.10` is not `1.1`.
fn as_typed(tokens: &[Token<'_>], name: &str, number: &Value) -> Option<String> {
    let scalars: Vec<_> = tokens.iter().filter_map(scalar).collect();
    let mut pairs = scalars.windows(2).skip_while(|pair| pair[0] != "metadata");
    let is_same = |text| serde_saphyr::from_str::<Value>(text).is_ok_and(|read| read == *number);
    let pair = pairs.find(|pair| number.is_number() && pair[0] == name && is_same(pair[1]))?;
    Some(pair[1].to_owned())
}

fn scalar<'t>(token: &'t Token<'_>) -> Option<&'t str> {
    let TokenType::Scalar { value, .. } = token.token_type() else { return None };
    Some(value)
}

/// Whether it has no anchor, tag or `?`, no quotes or brackets of several lines, and no value that readers disagree on.
fn is_plain(yaml: &str, tokens: &[Token<'_>]) -> bool {
    let has_indentation_indicator = |word: &str| {
        word.strip_prefix(['|', '>'])
            .is_some_and(|rest| rest.trim_matches(['+', '-']).parse::<u8>().is_ok())
    };
    // The line of each bracket that is open.
    let mut open = Vec::new();
    let is_fine = |pair: &[Token<'_>]| {
        let (is_key, span) =
            (matches!(pair[0].token_type(), TokenType::Key { .. }), pair[1].span());
        match pair[1].token_type() {
            TokenType::Anchor { .. }
            | TokenType::Alias { .. }
            | TokenType::Tag { .. }
            | TokenType::DocumentEnd { .. } => false,
            TokenType::Key { .. } => span.is_empty(),
            TokenType::FlowSequenceStart { .. } | TokenType::FlowMappingStart { .. } => {
                open.push(span.start.line());
                !span.is_empty()
            }
            TokenType::FlowSequenceEnd { .. } | TokenType::FlowMappingEnd { .. } => {
                open.pop() == Some(span.start.line())
            }
            TokenType::Scalar { style: ScalarStyle::Plain { .. }, value, .. } => {
                let is_json = || value.parse::<Value>().is_ok();
                *value != "<<" && (is_text(value) || (!is_key && is_json()))
            }
            TokenType::Scalar {
                style: ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. },
                ..
            } => span.start.line() == span.end.line(),
            _ => true,
        }
    };
    tokens.windows(2).all(is_fine) && !yaml.split_whitespace().any(has_indentation_indicator)
}

/// Whether it is text without quotes too, unlike `007`, `1_000`, `0x1f` or `True`.
fn is_text(plain: &str) -> bool {
    let bare = plain.trim_start_matches(['+', '-', '.']).replace('_', "").to_lowercase();
    !(bare.parse::<f64>().is_ok()
        || ["0x", "0o", "0b"].iter().any(|start| bare.starts_with(start))
        || ["", "true", "false", "null"].contains(&&*bare))
}
