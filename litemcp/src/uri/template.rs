//! The part of RFC 6570 that can be matched without doubt: `{name}`, `{+name}` and `{?a,b}`.
//!
//! The attributes check the same syntax. `tests/shared_rules/uri_templates.txt` holds both to it.

use super::matcher::{Matcher, Piece, Reading, Variables};
use super::parsed::Uri;
use super::paths;
use super::prefilter::Literals;
use crate::json::{Json, Shape};
use crate::protocol::percent_encode;

pub(crate) struct UriTemplate {
    pieces: Vec<Piece>,
    /// The names in its `{?..}`.
    query: Vec<String>,
    matcher: Matcher,
    /// Of two templates that match a URI, the one with more literal bytes gets it, and then the one
    /// with more variables that stay within a segment.
    pub(crate) specificity: (usize, usize),
    pub(crate) literals: Vec<Literals>,
}

impl UriTemplate {
    /// The error completes the sentence "the URI ...".
    pub(crate) fn parse(uri: &str) -> Result<Self, String> {
        let scheme = uri.split_once(':').map_or("", |(scheme, _)| scheme);
        let in_scheme = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        if !scheme.starts_with(|c: char| c.is_ascii_alphabetic()) || !scheme.chars().all(in_scheme)
        {
            return Err("must start with a scheme, as in `notes://{id}`".to_owned());
        }
        let mut template = Self {
            pieces: Vec::new(),
            query: Vec::new(),
            matcher: Matcher::new(&[], &[]),
            specificity: (0, 0),
            literals: Vec::new(),
        };
        let mut rest = uri;
        while !rest.is_empty() {
            if !template.query.is_empty() {
                return Err("must end with its `{?..}`".to_owned());
            }
            rest = if let Some(open) = rest.strip_prefix('{') {
                let (inside, after) = open.split_once('}').ok_or("has a `{` that is not closed")?;
                template.push_expression(inside)?;
                after
            } else {
                let (literal, after) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
                template.push_literal(literal)?;
                after
            };
        }
        template.matcher = Matcher::new(&template.pieces, &template.query);
        template.literals = std::mem::take(&mut template.matcher.literals);
        Ok(template)
    }

    fn push_literal(&mut self, literal: &str) -> Result<(), String> {
        if literal.contains(|c: char| c == '}' || c.is_whitespace() || c.is_control()) {
            return Err("has a space or a `}` outside a variable".to_owned());
        }
        self.specificity.0 += crate::text::unescaped_bytes(literal).count();
        self.pieces.push(Piece::Literal(literal.to_owned()));
        Ok(())
    }

    fn push_expression(&mut self, inside: &str) -> Result<(), String> {
        if let Some(names) = inside.strip_prefix('?') {
            if self.outline().contains(['?', '#']) {
                return Err(
                    "has a `?` or `#` before its `{?..}`, and so can never match".to_owned()
                );
            }
            for name in names.split(',') {
                let name = self.new_name(name)?;
                self.query.push(name);
            }
            return Ok(());
        }
        if matches!(self.pieces.last(), Some(Piece::Variable { .. })) {
            return Err("has two variables with nothing between them".to_owned());
        }
        let spans_segments = inside.starts_with('+');
        let name = self.new_name(inside.strip_prefix('+').unwrap_or(inside))?;
        self.specificity.1 += usize::from(!spans_segments);
        self.pieces.push(Piece::Variable { name, spans_segments });
        Ok(())
    }

    fn new_name(&self, name: &str) -> Result<String, String> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(format!("has `{{{name}}}`; write `{{name}}`, `{{+name}}` or `{{?a,b}}`"));
        }
        if self.has_variable(name) {
            return Err(format!("uses the variable `{name}` twice"));
        }
        Ok(name.to_owned())
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        let in_path = self.pieces.iter().filter_map(|piece| match piece {
            Piece::Variable { name, .. } => Some(name),
            Piece::Literal(_) => None,
        });
        in_path.chain(&self.query).map(String::as_str)
    }

    pub(crate) fn has_variable(&self, name: &str) -> bool {
        self.variables().any(|own| own == name)
    }

    /// Why this value of the variable `name` may lead out of a folder.
    pub(crate) fn escape_in(&self, name: &str, value: &str) -> Option<&'static str> {
        let is_whole_path = matches!(
            &self.pieces[..],
            [Piece::Literal(start), Piece::Variable { name: own, spans_segments: true }, ..]
                if own == name && paths::ends_before_path(start)
        );
        paths::escape_in(value, is_whole_path)
    }

    /// The template without its names. Two that have the same outline match the same URIs.
    pub(crate) fn outline(&self) -> String {
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Literal(text) => text,
            Piece::Variable { spans_segments: true, .. } => "{+}",
            Piece::Variable { .. } => "{}",
        });
        pieces.chain((!self.query.is_empty()).then_some("{?}")).collect()
    }

    /// Whether `uri` starts exactly as the template is written, escapes and case included.
    pub(crate) fn starts_like(&self, uri: &str) -> bool {
        matches!(self.pieces.first(), Some(Piece::Literal(start)) if uri.starts_with(start))
    }

    pub(crate) fn matches(&self, uri: &Uri, reading: Reading) -> Option<Variables> {
        self.matcher.matches(uri, reading)
    }

    /// The URI in which the variables have these values.
    pub(crate) fn expand<'v>(&self, value_of: impl Fn(&str) -> Option<Json<'v>>) -> String {
        let text_of = |name: &str| {
            value_of(name).map(|value| match value.shape() {
                Shape::String(text) => percent_encode(text),
                _ => percent_encode(&value.canonical()),
            })
        };
        let path = self.pieces.iter().map(|piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Variable { name, .. } => text_of(name).unwrap_or_default(),
        });
        let pairs = self.query.iter().filter_map(|name| Some(format!("{name}={}", text_of(name)?)));
        let query = pairs
            .enumerate()
            .map(|(index, pair)| format!("{}{pair}", if index == 0 { '?' } else { '&' }));
        path.chain(query).collect()
    }
}
