use std::fmt;

use serde_json::Value;

use crate::json::Document;
use crate::text::shorten;

/// One difference between a [`Contract`](super::Contract) and its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub(super) is_breaking: bool,
    pub(super) text: String,
}

impl Change {
    /// Whether it may fail a caller who relied on the file. One that cannot be judged may.
    #[inline]
    pub fn is_breaking(&self) -> bool {
        self.is_breaking
    }
}

impl fmt::Display for Change {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<8}  {}", if self.is_breaking { "breaking" } else { "safe" }, self.text)
    }
}

/// Equality in JSON's terms, where `1.0` is `1`.
#[inline]
pub(super) fn same(old: &Value, new: &Value) -> bool {
    let spelled =
        |value| Document::from_value(value).ok().map(|document| document.root().canonical());
    spelled(old) == spelled(new)
}

/// The keys of either object, each once.
pub(super) fn keys<'v>(old: &'v Value, new: &'v Value) -> std::collections::BTreeSet<&'v str> {
    [old, new].into_iter().filter_map(Value::as_object).flatten().map(|(key, _)| &**key).collect()
}

/// "`maximum` went from 10 to 5"
#[inline]
pub(super) fn describe(name: &str, old: Option<&Value>, new: Option<&Value>) -> String {
    let shown = |value: &Value| shorten(&value.to_string(), 60).into_owned();
    match (old.map(shown), new.map(shown)) {
        (Some(old), Some(new)) if old.len() + new.len() > 80 => format!("`{name}` has changed"),
        (Some(old), Some(new)) => format!("`{name}` went from {old} to {new}"),
        (Some(old), None) => format!("`{name}`, which was {old}, is gone"),
        (None, new) => format!("`{name}` is new, and is {}", new.unwrap_or_default()),
    }
}
