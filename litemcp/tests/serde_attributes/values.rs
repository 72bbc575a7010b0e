//! Draws values from a published schema. It ignores the rules between members, so some of them do not fit.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub fn draw(schema: &Value, random: &mut Rng) -> Value {
    if let Some(listed) = schema.get("const").or_else(|| random.choice(schema["enum"].as_array()?))
    {
        return listed.clone();
    }
    match schema["type"].as_str() {
        Some("null") => Value::Null,
        Some("boolean") => random.bool().into(),
        Some("string") => "x".repeat(random.usize(1..4)).into(),
        Some("integer") => random
            .choice([&schema["minimum"], &schema["maximum"], &json!(5)])
            .filter(|one| !one.is_null())
            .map_or(json!(6), Value::clone),
        Some("number") => json!(f64::from(random.u8(..)) + 0.5),
        Some("array") => match schema["prefixItems"].as_array() {
            Some(items) => items.iter().map(|item| draw(item, random)).collect(),
            None => (0..random.usize(1..3)).map(|_| draw(&schema["items"], random)).collect(),
        },
        Some(_) => members(schema, random).into(),
        None => match schema["anyOf"]
            .as_array()
            .or(schema["oneOf"].as_array())
            .and_then(|forms| random.choice(forms))
        {
            Some(form) => draw(form, random),
            None => json!({"any": [1]}),
        },
    }
}

fn members(schema: &Value, random: &mut Rng) -> Map<String, Value> {
    let mut all = Map::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)))
            || random.u8(..4) > 0
        {
            all.insert(name.clone(), draw(property, random));
        }
    }
    let patterned = schema["patternProperties"].as_object().and_then(|rules| rules.values().next());
    let others = [&schema["additionalProperties"], &schema["unevaluatedProperties"]]
        .into_iter()
        .find(|rest| !matches!(rest, Value::Null | Value::Bool(false)));
    all.extend(patterned.or(others).map(|rest| ("7".to_owned(), draw(rest, random))));
    let mut parts: Vec<_> = schema["allOf"].as_array().into_iter().flatten().collect();
    parts.extend(
        ["anyOf", "oneOf"].iter().filter_map(|keyword| random.choice(schema[keyword].as_array()?)),
    );
    all.extend(parts.into_iter().flat_map(|part| members(part, random)));
    all
}

/// Whether `written` has all of `sent`. It may have more, such as defaults, and may leave out a `null`.
pub fn is_within(sent: &Value, written: &Value) -> bool {
    match (sent, written) {
        (Value::Object(members), Value::Object(_)) => {
            members.iter().all(|(name, value)| is_within(value, &written[name]))
        }
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len()
                && items.iter().zip(others).all(|(item, other)| is_within(item, other))
        }
        _ => sent == written,
    }
}

/// Spoils one number, text or member, and gives its JSON Pointer.
pub fn near_miss(fitting: &Value, random: &mut Rng) -> (String, Value) {
    let (mut missed, mut path) = (fitting.clone(), String::new());
    loop {
        let value = missed.pointer_mut(&path).unwrap();
        let step = match value {
            Value::Object(members) if members.is_empty() || random.u8(..6) == 0 => {
                members.insert("unknown".to_owned(), json!([]));
                return (path + "/unknown", missed);
            }
            Value::Object(members) => random.choice(members.keys()).unwrap().clone(),
            Value::Array(items) if !items.is_empty() => random.usize(..items.len()).to_string(),
            _ => {
                *value = if value.is_u64() && random.bool() { json!(300) } else { json!([[]]) };
                return (path, missed);
            }
        };
        path = format!("{path}/{step}");
    }
}
