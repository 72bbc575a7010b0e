//! Makes the schema of a flattened enum say which members can come together.
//!
//! Serde reads one variant, and ignores the members of the others. For an `Option`, `schemars` adds the
//! form `{}`, which anything fits, and serde makes `None` of whatever fits no variant.

use serde_json::{Value, json};

use super::FLATTENED;
use crate::schema::traverse;

const IN_PLACE: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// `outer` has the names that other parts of the same object declare.
#[cold]
pub(super) fn separate_variants(schema: &mut Value, outer: &[String]) {
    let is_object = schema["type"] == "object" || !outer.is_empty();
    let declared = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
    // The empty name says that there is an outer part, even if that declares nothing.
    let taken: Vec<_> =
        outer.iter().chain(declared).cloned().chain(is_object.then(String::new)).collect();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        if let (true, Value::Array(forms)) = (IN_PLACE.contains(&&**keyword), &mut *value) {
            for form in &mut *forms {
                separate_variants(form, &taken);
            }
            if keyword == "anyOf" && is_object {
                exclude_each_other(forms, &taken);
            }
        } else {
            traverse::for_each_child(keyword, value, &mut |child| separate_variants(child, &[]));
        }
    }
}

fn exclude_each_other(forms: &mut [Value], taken: &[String]) {
    let is_optional = forms.last() == Some(&json!({}));
    let names_in = |form: &mut Value| {
        let mut names = Vec::new();
        for_each_property(form, &mut |name, property| {
            names.extend((!taken.contains(name)).then(|| name.clone()));
            // Serde reads a tag before the variant, so spoiling it would tell nothing.
            if is_optional && property.is_object() && property.get("const").is_none() {
                property[FLATTENED] = true.into();
            }
        });
        names
    };
    let by_form: Vec<_> = forms.iter_mut().map(names_in).collect();
    for (form, own) in forms.iter_mut().zip(&by_form) {
        let mut others = Vec::new();
        for rule in by_form
            .iter()
            .flatten()
            .filter(|name| !own.contains(name))
            .map(|name| json!({"required": [name]}))
        {
            others.extend(Some(rule).filter(|rule| !others.contains(rule)));
        }
        let takes_any_name = ["additionalProperties", "patternProperties", "$ref"]
            .iter()
            .any(|one| form.get(one).is_some());
        if form.is_object() && form.get("not").is_none() && !others.is_empty() && !takes_any_name {
            form["not"] = json!({"anyOf": others});
        }
    }
}

/// Visits those that `schema` declares for its own value, in any of its forms.
fn for_each_property(schema: &mut Value, visit: &mut dyn FnMut(&String, &mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match value {
            Value::Object(all) if keyword == "properties" => {
                for (name, one) in all {
                    visit(name, one);
                }
            }
            Value::Array(forms) if IN_PLACE.contains(&&**keyword) => {
                for form in forms {
                    for_each_property(form, visit);
                }
            }
            _ => {}
        }
    }
}
