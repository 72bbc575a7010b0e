//! Settings in JSON, which may have comments.

use std::fmt;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::Members;
use super::place::Servers;
use crate::screen::items;

/// While the file is edited, this noncharacter stands for the `\u` of an escape that must stay one.
pub(super) const ESCAPE: &str = "\u{fdd0}";

/// What hosts accept beyond JSON. A file with anything else is already broken for them.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) struct Json {
    root: CstRootNode,
    /// The key of the servers.
    section: &'static str,
}

impl Json {
    pub(super) fn parse(text: &str, section: &'static str) -> Result<Self, String> {
        if text.contains(ESCAPE) {
            return Err("it holds U+FDD0, which is no character".to_owned());
        }
        let root = CstRootNode::parse(&hide_escapes(text), &DIALECT)
            .map_err(|why| format!("it is not valid JSON: {why}"))?;
        root.object_value().map_or(Ok(()), |object| refuse_repeat(&object, section))?;
        Ok(Self { root, section })
    }

    fn servers(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value(self.section)
    }
}

/// JavaScript writes and reads half an emoji, which no Rust string can hold. An escaped `{` is hidden too.
fn hide_escapes(text: &str) -> String {
    let (mut hidden, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let code =
            after.strip_prefix('u').and_then(|code| u16::from_str_radix(code.get(..4)?, 16).ok());
        let escaped;
        (escaped, rest) = after.split_at(after.chars().next().map_or(0, char::len_utf8));
        match code {
            Some(0x7b | 0xd800..=0xdfff) => hidden.extend([before, ESCAPE]),
            _ => hidden.extend([before, "\\", escaped]),
        }
    }
    hidden + rest
}

impl Servers for Json {
    fn names(&self) -> Vec<String> {
        self.servers().map(|servers| keys(&servers)).unwrap_or_default()
    }

    fn has_variable(&self, name: &str, key: &str, variable: &str) -> bool {
        self.servers()
            .and_then(|all| all.object_value(name)?.object_value(key)?.get(variable))
            .is_some()
    }

    fn command_of(&self, name: &str) -> Option<Vec<String>> {
        let entry = self.servers()?.get(name)?.value()?.to_serde_value().unwrap_or_default();
        let words = [&entry["command"]]
            .into_iter()
            .chain(items(&entry["command"]))
            .chain(items(&entry["args"]));
        Some(words.filter_map(Value::as_str).map(str::to_owned).collect())
    }

    fn set(&mut self, name: &str, members: &Members) -> Result<(), String> {
        let root = self.root.object_value_or_create().ok_or("it is no JSON object")?;
        let entry = object_in(&object_in(&root, self.section)?, name)?;
        members.iter().try_for_each(|(key, value)| merge(&entry, key, value))
    }

    fn remove(&mut self, name: &str) {
        if let Some(entry) = self.servers().and_then(|servers| servers.get(name)) {
            entry.remove();
        }
    }
}

fn object_in(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    refuse_repeat(parent, key)?;
    parent.object_value_or_create(key).ok_or_else(|| format!("its `{key}` is no object"))
}

fn keys(object: &CstObject) -> Vec<String> {
    object.properties().into_iter().filter_map(|one| one.name()?.decoded_value().ok()).collect()
}

/// A host would read the last of them, and this would edit the first.
fn refuse_repeat(object: &CstObject, key: &str) -> Result<(), String> {
    if keys(object).iter().filter(|name| *name == key).count() > 1 {
        Err(format!("it has `{key}` twice"))
    } else {
        Ok(())
    }
}

fn merge(object: &CstObject, key: &str, value: &Value) -> Result<(), String> {
    match (value, object.get(key)) {
        (Value::Object(members), _) => {
            let inner = object_in(object, key)?;
            members.iter().try_for_each(|(key, value)| merge(&inner, key, value))?;
        }
        (_, Some(old))
            if old.value().and_then(|old| old.to_serde_value()).as_ref() == Some(value) => {}
        (_, Some(old)) => old.set_value(input(value)),
        (_, None) => _ = object.append(key, input(value)),
    }
    Ok(())
}

/// An entry has only strings, and lists of them.
fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        text => text.as_str().unwrap_or_default().into(),
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root.to_string().replace(ESCAPE, "\\u"))
    }
}
