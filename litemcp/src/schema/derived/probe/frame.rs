//! Puts a value that is being probed into a whole sample.

use serde_json::{Map, Value};

use crate::json::{Document, Json, JsonWriter, MAX_DEPTH, Position, Shape, pointer_to, to_text};

/// The text of a whole sample around the value that is probed. That value comes first in each object, so that
/// serde reaches it before any sibling that it refuses.
#[derive(Clone, Default)]
pub(super) struct Frame {
    before: String,
    after: String,
    /// The JSON Pointer of the value within the sample.
    path: String,
    /// Whether the schema says too little of some part for the type to be held to the sample.
    pub(super) has_guess: bool,
}

impl Frame {
    pub(super) fn with_guess(self, has_guess: bool) -> Self {
        Self { has_guess, ..self }
    }

    pub(super) fn around(&self, value: &Value) -> String {
        [&*self.before, &to_text(value), &self.after].concat()
    }

    pub(super) fn enter_member(&self, name: &str, siblings: &Map<String, Value>) -> Self {
        let mut after = JsonWriter::default();
        // The value that is being probed comes first, and this stands for it.
        after.raw("0");
        for (other, value) in siblings.iter().filter(|(other, _)| *other != name) {
            after.escaped_key(other).value(value);
        }
        let before = [&self.before, "{", &to_text(name), ":"].concat();
        let after = [&after.into_text()[1..], "}", &self.after].concat();
        Self { before, after, path: pointer_to(&self.path, name), ..*self }
    }

    pub(super) fn enter_item(&self, index: usize, items: &[Value]) -> Self {
        let earlier: Vec<_> = items.iter().take(index).map(|item| to_text(item) + ",").collect();
        let later: Vec<_> =
            items.iter().skip(index + 1).map(|item| [",", &to_text(item)].concat()).collect();
        let (before, after) = (
            format!("{}[{}", self.before, earlier.concat()),
            format!("{}]{}", later.concat(), self.after),
        );
        Self { before, after, path: format!("{}/{index}", self.path), ..*self }
    }

    /// Runs `work` with the whole sample around `value`, and with the position of `value` in it.
    pub(super) fn with<T: Default>(
        &self,
        value: &Value,
        work: &dyn Fn(Json<'_>, Position) -> T,
    ) -> T {
        let text = self.around(value);
        let Ok(sample) = Document::parse(&text, MAX_DEPTH) else { return T::default() };
        let mut steps = self.path.split('/').skip(1);
        let own = steps.try_fold(sample.root(), |parent, step| match parent.shape() {
            Shape::Array(mut items) => items.nth(step.parse().ok()?),
            _ => Some(parent.as_object()?.next()?.1),
        });
        own.map_or_else(T::default, |own| work(sample.root(), own.position()))
    }
}
