//! What the compiler needs to know of the dialect that a document is written in.

use std::borrow::Cow;

use serde_json::Value;

use crate::schema::traverse::Keywords;

/// One use of a subschema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::schema) struct Site {
    /// Its JSON Pointer in the document.
    pub(in crate::schema) place: String,
    /// Tells apart uses in which a `$dynamicRef` leads to different places.
    pub(in crate::schema) scope: usize,
}

/// A keyword, in the terms of 2020-12.
pub(in crate::schema) struct Keyword<'d> {
    pub(in crate::schema) name: &'d str,
    /// The key that it has in the document, under which its subschemas are found.
    pub(in crate::schema) written: &'d str,
    pub(in crate::schema) value: Cow<'d, Value>,
}

impl<'d> Keyword<'d> {
    pub(in crate::schema) fn as_written((name, value): (&'d String, &'d Value)) -> Self {
        Self { name, written: name, value: Cow::Borrowed(value) }
    }
}

pub(in crate::schema) trait Dialect<'d> {
    /// What the subschema at `place` demands.
    fn keywords(&self, place: &str, written: &'d Keywords) -> Vec<Keyword<'d>>;

    /// The place that a reference at `from` leads to. The error completes a sentence about it.
    fn resolve(&self, keyword: &str, reference: &str, from: &Site) -> Result<String, String>;

    /// The site that `place` is when it is reached from `scope`.
    fn enter(&mut self, place: String, scope: usize) -> Site;
}

/// The plain 2020-12 that `zod` and `schemars` write: one resource, with references by pointer or
/// by `$anchor`.
pub(in crate::schema) struct Plain<'d>(pub(in crate::schema) &'d Value);

impl<'d> Dialect<'d> for Plain<'d> {
    fn keywords(&self, _: &str, written: &'d Keywords) -> Vec<Keyword<'d>> {
        written.iter().map(Keyword::as_written).collect()
    }

    fn resolve(&self, keyword: &str, reference: &str, _: &Site) -> Result<String, String> {
        let own_id = self.0["$id"].as_str().unwrap_or_default().trim_end_matches('#');
        let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if keyword != "$ref" {
            return Err("cannot be enforced here: use `$ref`, or `from_json_schema`".to_owned());
        }
        if !document.is_empty() && document != own_id {
            return Err(points_outside(reference));
        }
        let place = crate::text::percent_decode(fragment).and_then(|fragment| {
            if self.0.pointer(&fragment).is_some() {
                return Some(fragment);
            }
            let mut all = crate::schema::traverse::subschemas(self.0).into_iter();
            all.find(|(_, schema)| schema["$anchor"] == *fragment).map(|(place, _)| place)
        });
        place.ok_or_else(|| points_nowhere(reference))
    }

    fn enter(&mut self, place: String, scope: usize) -> Site {
        Site { place, scope }
    }
}

pub(in crate::schema) fn points_outside(reference: &str) -> String {
    format!(
        "points outside the document, to {reference}; nothing is fetched, so move it into `$defs`"
    )
}

pub(in crate::schema) fn points_nowhere(reference: &str) -> String {
    format!("points to {reference}, where nothing is")
}
