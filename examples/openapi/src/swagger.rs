//! Says in the terms of `OpenAPI` 3 what Swagger 2 says otherwise.

use serde_json::{Map, Value, json};

use crate::body::{FORM, MULTIPART};

const OF_A_PARAMETER: [&str; 6] =
    ["name", "in", "required", "description", "collectionFormat", "allowEmptyValue"];

/// Only a path, if it names no host.
pub fn server(root: &Value) -> Option<String> {
    let path = root["basePath"].as_str();
    let Some(host) = root["host"].as_str().filter(|host| !host.is_empty()) else {
        return path.map(str::to_owned);
    };
    let schemes = root["schemes"].as_array().filter(|schemes| !schemes.contains(&json!("https")));
    let scheme = schemes.and_then(|schemes| schemes.first()?.as_str()).unwrap_or("https");
    Some(format!("{scheme}://{host}{}", path.unwrap_or_default()))
}

/// The parameters and the request body. `consumes` is the operation's list of media types.
pub fn inputs(declared: Vec<Value>, consumes: &Value) -> (Vec<Value>, Value) {
    let consumes: Vec<_> =
        consumes.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let (mut parameters, mut body) = (Vec::new(), Value::Null);
    let (mut fields, mut encoding, mut required) = (Map::new(), Map::new(), Vec::new());
    let mut is_multipart = consumes.contains(&MULTIPART) && !consumes.contains(&FORM);
    for mut one in declared {
        if one["in"] == "body" {
            let types = if consumes.is_empty() { &["application/json"] } else { &consumes[..] };
            one["content"] =
                types.iter().map(|&name| (name, json!({"schema": one["schema"]}))).collect();
            body = one;
            continue;
        }
        let mut schema = one.as_object().cloned().unwrap_or_default();
        schema.retain(|keyword, _| !OF_A_PARAMETER.contains(&&**keyword));
        if one["type"] == "file" {
            schema.extend(
                [("type", "string"), ("format", "binary")]
                    .map(|(key, value)| (key.to_owned(), value.into())),
            );
            is_multipart = true;
        }
        if one["type"] == "array" {
            one["explode"] = json!(one["collectionFormat"] == "multi");
            one["style"] = match one["collectionFormat"].as_str() {
                Some("ssv") => json!("spaceDelimited"),
                Some("pipes") => json!("pipeDelimited"),
                Some("tsv") => json!("tabDelimited"),
                _ => Value::Null,
            };
        }
        if let Some(name) = one["name"].as_str().filter(|_| one["in"] == "formData") {
            schema.extend(
                one.get("description").map(|text| ("description".to_owned(), text.clone())),
            );
            fields.insert(name.to_owned(), schema.into());
            encoding
                .insert(name.to_owned(), json!({"style": one["style"], "explode": one["explode"]}));
            required.extend((one["required"] == true).then(|| name.to_owned()));
        } else {
            one["schema"] = schema.into();
            parameters.push(one);
        }
    }
    if !fields.is_empty() {
        let schema = json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false});
        let media_type = if is_multipart { MULTIPART } else { FORM };
        body = json!({"required": !required.is_empty(), "content": {media_type: {"schema": schema, "encoding": encoding}}});
    }
    (parameters, body)
}
