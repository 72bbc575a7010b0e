//! What an operation takes: its parameters and its body.

use serde_json::{Value, json};

use crate::body::{Body, Format, JSON_PATCH, MULTIPART, file_schema, patch_schema};
use crate::description::{Description, Source};
use crate::schemas::Copier;
use crate::style::Style;
use crate::swagger;

const OWN_HEADERS: [&str; 6] =
    ["accept", "authorization", "content-length", "content-type", "host", "transfer-encoding"];

pub enum Place {
    Path(Style),
    Query(Style),
    Header(Style),
    Cookie(Style),
    Body(Body),
}

/// A parameter or a body.
pub struct Input {
    pub declared: Value,
    pub name: String,
    pub place: Place,
    pub schema: Value,
}

/// Without those that are `omitted`.
pub fn read(
    description: &Description,
    source: &Source<'_>,
    copier: &mut Copier<'_>,
    omitted: &[String],
) -> Result<Vec<Input>, String> {
    let (parameters, body) = declarations(description, source)?;
    let mut inputs = Vec::new();
    for declared in
        parameters.iter().filter(|declared| !omitted.iter().any(|name| declared["name"] == **name))
    {
        inputs.extend(parameter(declared, copier)?);
    }
    let Some(mut best) = body_input(description, &body, copier, omitted)? else {
        return Ok(inputs);
    };
    // Where JSON is one form of the body, only the other can carry a file.
    let other = body["content"].get(MULTIPART).filter(|_| !copier.takes_files);
    let other = other.map(|form| json!({"description": "In place of `body`, to send files.", "content": {MULTIPART: form}}));
    let files_before = copier.files;
    let upload =
        other.map(|other| body_input(description, &other, copier, omitted)).transpose()?.flatten();
    let upload = upload.filter(|_| copier.files > files_before);
    if upload.is_some() {
        best.declared["required"] = false.into();
    }
    inputs.push(best);
    inputs.extend(upload.map(|upload| Input { name: "upload".to_owned(), ..upload }));
    Ok(inputs)
}

/// The parameters and the request body, in the form of `OpenAPI` 3.
fn declarations(
    description: &Description,
    source: &Source<'_>,
) -> Result<(Vec<Value>, Value), String> {
    let mut parameters: Vec<Value> = Vec::new();
    for declared in [source.own, source.item]
        .into_iter()
        .filter_map(|owner| owner["parameters"].as_array())
        .flatten()
    {
        let declared = description.follow(declared)?;
        if !declared["name"].is_string() || !declared["in"].is_string() {
            return Err("a parameter has no name or no place".to_owned());
        }
        // An operation's own parameter replaces that of its path.
        if !parameters
            .iter()
            .any(|known| known["name"] == declared["name"] && known["in"] == declared["in"])
        {
            parameters.push(declared.clone());
        }
    }
    if description.is_swagger() {
        return Ok(swagger::inputs(
            parameters,
            source.own.get("consumes").unwrap_or(&description.root()["consumes"]),
        ));
    }
    Ok((parameters, description.follow(&source.own["requestBody"])?.clone()))
}

fn parameter(declared: &Value, copier: &mut Copier<'_>) -> Result<Option<Input>, String> {
    let name = declared["name"].as_str().unwrap_or_default();
    let place = match declared["in"].as_str().unwrap_or_default() {
        "path" => Place::Path(Style::of(declared, false)),
        "query" => Place::Query(Style::of(declared, true)),
        "header" if OWN_HEADERS.contains(&&*name.to_lowercase()) => return Ok(None),
        "header" => Place::Header(Style::of(declared, false)),
        "cookie" => Place::Cookie(Style::of(declared, true)),
        other => return Err(format!("its parameter `{name}` is in the {other}")),
    };
    let in_content = declared["content"].as_object().and_then(|all| all.values().next());
    let schema = copier.copy(&in_content.unwrap_or(declared)["schema"])?;
    Ok(Some(Input { declared: declared.clone(), name: name.to_owned(), place, schema }))
}

fn body_input(
    description: &Description,
    declared: &Value,
    copier: &mut Copier<'_>,
    omitted: &[String],
) -> Result<Option<Input>, String> {
    let Some((body, schema)) = Body::choose(description, &declared["content"], omitted) else {
        return Ok(None);
    };
    copier.takes_files = body.format == Format::Multipart;
    let mut schema = match body.format {
        Format::File => file_schema(),
        Format::Text => json!({"type": "string"}),
        _ if body.takes_patch && body.media_type == JSON_PATCH => patch_schema(),
        _ if body.takes_patch => {
            let about = format!(
                "An object is sent as {}, where a list replaces the whole list. A list is sent as a JSON Patch.",
                body.media_type
            );
            json!({"description": about, "anyOf": [copier.copy(schema)?, patch_schema()]})
        }
        _ => copier.copy(schema)?,
    };
    if matches!(body.format, Format::Form | Format::Multipart) {
        omit_fields(&mut schema, omitted);
        // Stripe gives each GET a form that can hold nothing.
        if schema["properties"] == json!({}) && schema["additionalProperties"] == false {
            return Ok(None);
        }
    }
    Ok(Some(Input {
        declared: declared.clone(),
        name: "body".to_owned(),
        place: Place::Body(body),
        schema,
    }))
}

fn omit_fields(schema: &mut Value, omitted: &[String]) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (&**keyword, value) {
            ("properties", Value::Object(fields)) => {
                fields.retain(|name, _| !omitted.contains(name));
            }
            ("required", Value::Array(names)) => {
                names.retain(|name| !omitted.iter().any(|own| name == own));
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                for branch in branches {
                    omit_fields(branch, omitted);
                }
            }
            _ => {}
        }
    }
}
