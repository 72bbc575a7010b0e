//! JSON as the server has written it. A `Value` would sort the members, and round a number past 64 bits.

use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

#[derive(Clone, PartialEq)]
pub(crate) enum Exact {
    /// A number, a boolean or `null`.
    Literal(String),
    String(String),
    List(Vec<Exact>),
    Object(Vec<(String, Exact)>),
}

impl Exact {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
        Some(Self::of(&parsed.ok()?.value?))
    }

    fn of(tree: &ast::Value<'_>) -> Self {
        match tree {
            ast::Value::NullKeyword(_) => Self::Literal("null".to_owned()),
            ast::Value::BooleanLit(own) => Self::Literal(own.value.to_string()),
            ast::Value::NumberLit(own) => Self::Literal(own.value.to_owned()),
            ast::Value::StringLit(own) => Self::String(own.value.to_string()),
            ast::Value::Array(own) => Self::List(own.elements.iter().map(Self::of).collect()),
            ast::Value::Object(own) => {
                let member = |one: &ast::ObjectProp<'_>| {
                    (one.name.as_str().to_owned(), Self::of(&one.value))
                };
                Self::Object(own.properties.iter().map(member).collect())
            }
        }
    }

    pub(crate) fn members(&self) -> Option<&[(String, Self)]> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.members()?.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        if let Self::String(text) = self.get(key)? { Some(text) } else { None }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Literal(text) if text == "null")
    }

    /// A string without its quotes, nothing for `null`, and any other value as JSON.
    pub(crate) fn plain(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            _ if self.is_null() => String::new(),
            _ => self.compact(),
        }
    }

    pub(crate) fn compact(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, None);
        text
    }

    pub(crate) fn indented(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, Some(0));
        text
    }

    fn write(&self, out: &mut String, depth: Option<usize>) {
        let quoted = |text: &str| Value::from(text).to_string();
        let (brackets, parts): (_, Vec<_>) = match self {
            Self::Literal(text) => return out.push_str(text),
            Self::String(text) => return out.push_str(&quoted(text)),
            Self::List(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Self::Object(all) => {
                (['{', '}'], all.iter().map(|(key, value)| (Some(key), value)).collect())
            }
        };
        let new_line = |out: &mut String, more: usize| {
            depth.inspect(|depth| out.extend(["\n", &"  ".repeat(depth + more)]));
        };
        out.push(brackets[0]);
        for (place, (key, value)) in parts.iter().enumerate() {
            out.push_str(if place > 0 { "," } else { "" });
            new_line(out, 1);
            key.inspect(|key| {
                out.extend([&*quoted(key), if depth.is_some() { ": " } else { ":" }]);
            });
            value.write(out, depth.map(|depth| depth + 1));
        }
        if !parts.is_empty() {
            new_line(out, 0);
        }
        out.push(brackets[1]);
    }
}
