//! Rewrites a derived schema into forms that every host accepts. `docs/schemas.md` has the table.
//!
//! Each step keeps the set of valid values, except that numbers get the bounds of their Rust type,
//! that a format may become a pattern, and that an optional property may lose `null`.

use serde_json::{Value, json};

use crate::json::{Document, Number, to_text};
use crate::schema::traverse::{self, Keywords, is_annotation, take};
use crate::schema::{Style, Types, pattern, string_forms};

#[cold]
pub(super) fn make_portable(document: &mut Value, style: Style) {
    traverse::rewrite(document, &mut |schema| {
        if *schema == Value::Bool(true) {
            *schema = json!({});
        }
        drop_null_from_options(schema, style);
        let Some(keywords) = schema.as_object_mut() else { return };
        traverse::retain(keywords, &mut |keyword, value| match &**keyword {
            "$schema" => false,
            "title" => style.is_form,
            "default" => !value.is_null(),
            _ => true,
        });
        bound_number(keywords);
        if !(style.is_form && keep_titled_constants(keywords)) {
            fold_constants(keywords);
        }
        if keywords.contains_key("prefixItems")
            && !keywords.contains_key("unevaluatedItems")
            && !keywords.contains_key("items")
        {
            keywords.insert("items".to_owned(), json!({}));
        }
        string_forms::mend(keywords, style);
        translate_patterns(keywords);
        split_types(keywords);
    });
}

/// The range of the Rust type that `schemars` names with this `format`. No JSON number that we
/// can write exactly bounds the widest types.
#[cold]
fn range_of(format: &str) -> Option<[Value; 2]> {
    Some(match format {
        "int8" => [json!(i8::MIN), json!(i8::MAX)],
        "int16" => [json!(i16::MIN), json!(i16::MAX)],
        "int32" => [json!(i32::MIN), json!(i32::MAX)],
        "int64" => [json!(i64::MIN), json!(i64::MAX)],
        "int" => [json!(isize::MIN), json!(isize::MAX)],
        "uint8" => [json!(0), json!(u8::MAX)],
        "uint16" => [json!(0), json!(u16::MAX)],
        "uint32" => [json!(0), json!(u32::MAX)],
        "uint64" => [json!(0), json!(u64::MAX)],
        "uint" => [json!(0), json!(usize::MAX)],
        "float" => [json!(-3.402_823_5e38), json!(3.402_823_5e38)],
        "int128" | "uint128" | "double" => [Value::Null, Value::Null],
        _ => return None,
    })
}

#[cold]
fn bound_number(keywords: &mut Keywords) {
    let format = keywords.get("format").and_then(Value::as_str);
    let Some(mut range) = format.and_then(range_of) else { return };
    match take(keywords, "format").as_ref().and_then(Value::as_str) {
        Some("float") => shorten_singles(keywords),
        Some("double") => {}
        // The specification allows only such integers in a header as JavaScript holds exactly.
        _ if keywords.contains_key("x-mcp-header") => {
            const SAFE: i64 = (1 << 53) - 1;
            for (limit, safe) in range.iter_mut().zip([-SAFE, SAFE]) {
                *limit = limit.as_i64().map_or(safe, |limit| limit.clamp(-SAFE, SAFE)).into();
            }
        }
        _ => {}
    }
    let [min, max] = range;
    let number = |value: &Value| value.as_number().and_then(Number::from_serde);
    for (keyword, limit) in [("minimum", min), ("maximum", max)] {
        let Some(of_type) = number(&limit) else { continue };
        let is_tighter = |own: Number| own.compare(of_type).is_gt() == (keyword == "minimum");
        if !keywords.get(keyword).and_then(number).is_some_and(is_tighter) {
            keywords.insert(keyword.to_owned(), limit);
        }
    }
}

/// An `f32` of 0.1 is widened to 0.10000000149 on its way into a schema, which the JSON `0.1` is below.
#[expect(
    clippy::cast_possible_truncation,
    clippy::float_cmp,
    reason = "only an exact `f32` is changed"
)]
#[cold]
fn shorten_singles(keywords: &mut Keywords) {
    for keyword in ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "default"] {
        let Some(value) = keywords.get_mut(keyword).filter(|value| value.is_f64()) else {
            continue;
        };
        let single = value
            .as_f64()
            .filter(|&double| f64::from(double as f32) == double)
            .map(|double| double as f32);
        if let Some(shortest) =
            single.and_then(|single| serde_json::from_str::<f64>(&to_text(&single)).ok())
        {
            *value = shortest.into();
        }
    }
}

/// A form shows the titles of an enum whose variants all have one. Says whether this is such an enum.
#[cold]
fn keep_titled_constants(keywords: &mut Keywords) -> bool {
    let titled = |branch: &Value| {
        Some(json!({"const": branch["const"].as_str()?, "title": branch["title"].as_str()?}))
    };
    let branches = keywords.get("oneOf").and_then(Value::as_array);
    let Some(choices) = branches.and_then(|all| all.iter().map(titled).collect()) else {
        return false;
    };
    keywords.extend([("type".to_owned(), "string".into()), ("oneOf".to_owned(), choices)]);
    true
}

/// Turns the `oneOf` of an enum with documented variants into `enum`, with the docs as prose.
#[cold]
fn fold_constants(keywords: &mut Keywords) {
    let Some(Value::Array(branches)) = keywords.get("oneOf") else { return };
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    for branch in branches {
        let simple =
            |name: &String| ["type", "const", "enum"].contains(&&**name) || is_annotation(name);
        let listed = branch
            .get("const")
            .map(std::slice::from_ref)
            .or(branch["enum"].as_array().map(Vec::as_slice));
        let (Some(listed), Some(inner)) = (listed, branch.as_object()) else { return };
        if branch["type"] != "string" || !inner.keys().all(simple) {
            return;
        }
        if let Some(doc) = branch["description"].as_str() {
            lines.extend(listed.iter().map(|value| format!("- {}: {doc}", to_text(value))));
        }
        values.extend_from_slice(listed);
    }
    if keywords.contains_key("type") || keywords.contains_key("enum") {
        return;
    }
    take(keywords, "oneOf");
    keywords.insert("type".to_owned(), "string".into());
    keywords.insert("enum".to_owned(), Value::Array(values));
    if !lines.is_empty() {
        prepend_description(&mut lines, keywords);
        keywords.insert("description".to_owned(), lines.join("\n").into());
    }
}

#[cold]
fn prepend_description(lines: &mut Vec<String>, keywords: &Keywords) {
    if let Some(description) = keywords.get("description").and_then(Value::as_str) {
        lines.insert(0, description.to_owned());
    }
}

/// Rewrites patterns in the syntax that clients compile. One that cannot be is left as it is.
#[cold]
fn translate_patterns(keywords: &mut Keywords) {
    let translate = |source: &String| pattern::to_ecma(source).unwrap_or_else(|| source.clone());
    if let Some(Value::String(source)) = keywords.get_mut("pattern") {
        *source = translate(source);
    }
    if let Some(Value::Object(by_pattern)) = keywords.get_mut("patternProperties") {
        for (source, schema) in std::mem::take(by_pattern) {
            // Two spellings of one pattern both still apply.
            let source = translate(&source);
            let both = by_pattern.get(&source).map(|other| json!({"allOf": [other, schema]}));
            by_pattern.insert(source, both.unwrap_or(schema));
        }
    }
}

/// Turns a list under `type` into `anyOf`. Each branch takes the keywords that speak of its type.
#[cold]
fn split_types(keywords: &mut Keywords) {
    let Some(Value::Array(mut types)) = keywords.get("type").cloned() else { return };
    if let Some(null) = types.iter().position(|name| name == "null") {
        types[null..].rotate_left(1);
    }
    let values = keywords.get("enum").and_then(Value::as_array).cloned();
    let mut branches: Vec<_> =
        types.iter().filter_map(|name| branch(keywords, name, values.as_deref())).collect();
    traverse::retain(keywords, &mut |keyword, _| {
        !["type", "enum"].contains(&&**keyword) && Types::of_keyword(keyword).is_none()
    });
    let parts = match &mut branches[..] {
        [] => json!({"not": {}}),
        [only] => only.take(),
        _ => json!({"anyOf": branches}),
    };
    match parts {
        Value::Object(parts) if parts.keys().all(|keyword| !keywords.contains_key(keyword)) => {
            keywords.extend(parts);
        }
        parts => traverse::add_to_all_of(keywords, parts),
    }
}

/// `None` if `enum` has no value of this type.
#[cold]
fn branch(keywords: &Keywords, name: &Value, values: Option<&[Value]>) -> Option<Value> {
    let own = Types::named(name.as_str()?)?;
    let applies =
        |keyword: &str| Types::of_keyword(keyword).is_some_and(|types| types.overlaps(own));
    let mut branch = keywords.clone();
    traverse::retain(&mut branch, &mut |keyword, _| {
        ["type", "enum"].contains(&&**keyword) || applies(keyword)
    });
    branch.insert("type".to_owned(), name.clone());
    if let Some(values) = values {
        let fits = |value: &&Value| {
            Document::from_value(value)
                .is_ok_and(|value| own.overlaps(Types::of(&value.root().shape())))
        };
        let values: Vec<_> = values.iter().filter(fits).cloned().collect();
        if values.is_empty() {
            return None;
        }
        branch.insert("enum".to_owned(), values.into());
        traverse::retain(&mut branch, &mut |keyword, _| own != Types::NULL || keyword == "type");
    }
    Some(branch.into())
}

/// Publishes optional properties as their plain type, where the style or a header calls for it.
#[cold]
fn drop_null_from_options(schema: &mut Value, style: Style) {
    let required: Vec<_> = traverse::required(schema).into_iter().map(str::to_owned).collect();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (name, property) in properties {
        let Some(keywords) = property.as_object_mut() else { continue };
        // With a default, leaving it out means that default, so only `null` can mean `None`.
        let is_like_absent = style.plain_options && !keywords.contains_key("default");
        if !required.contains(name)
            && (is_like_absent || style.is_form || keywords.contains_key("x-mcp-header"))
        {
            drop_null(keywords);
        }
    }
}

#[cold]
fn drop_null(keywords: &mut Keywords) {
    let Some(Value::Array(branches)) = keywords.get_mut("anyOf") else { return };
    if branches.last() != Some(&json!({"type": "null"})) {
        return;
    }
    if branches.len() > 2 {
        branches.pop();
        return;
    }
    let [Value::Object(plain), _] = &branches[..] else { return };
    let mut plain = plain.clone();
    if plain.keys().any(|keyword| !is_annotation(keyword) && keywords.contains_key(keyword)) {
        return;
    }
    take(keywords, "anyOf");
    // The type's own description may hold the docs of its variants.
    if let Some(Value::String(of_type)) = take(&mut plain, "description") {
        let mut lines = vec![of_type];
        prepend_description(&mut lines, keywords);
        keywords.insert("description".to_owned(), lines.join("\n").into());
    }
    for (keyword, value) in plain {
        keywords.entry(keyword).or_insert(value);
    }
}
