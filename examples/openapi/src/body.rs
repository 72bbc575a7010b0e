//! The body of a request.

use std::hash::{BuildHasher, RandomState};

use litemcp::Base64;
use litemcp::prelude::*;

use crate::description::Description;
use crate::response::{essence, is_json, is_text};
use crate::style::{Style, text};

pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";
pub const JSON_PATCH: &str = "application/json-patch+json";
const BYTES: &str = "application/octet-stream";

pub struct Body {
    pub format: Format,
    pub media_type: String,
    /// Whether a list is sent as a JSON Patch, whatever `media_type` is.
    pub takes_patch: bool,
    /// How each field of a form is written.
    encoding: Value,
    /// The fields of a form that are never sent.
    omitted: Vec<String>,
}

/// The best for a model comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Form,
    Multipart,
    Text,
    File,
}

/// How a model gives a file. It cannot name one on this machine.
pub fn file_schema() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "description": "A file. Give its content either as `text` or as `base64`.",
        "properties": {"filename": text, "media_type": text, "text": text, "base64": text},
        "required": ["filename"],
        "additionalProperties": false,
    })
}

/// RFC 6902. Descriptions often call it an object.
pub fn patch_schema() -> Value {
    let (text, operations) =
        (json!({"type": "string"}), ["add", "remove", "replace", "move", "copy", "test"]);
    json!({
        "type": "array",
        "description": "A JSON Patch.",
        "items": {
            "type": "object",
            "properties": {"op": {"type": "string", "enum": operations}, "path": text, "from": text, "value": {}},
            "required": ["op", "path"],
        },
    })
}

pub fn is_binary(schema: &Value) -> bool {
    schema["format"] == "binary"
        || schema["contentEncoding"] == "binary"
        || (schema.get("contentMediaType").is_some() && schema.get("contentEncoding").is_none())
}

impl Body {
    /// The best of the forms under `content`, with its schema.
    pub fn choose<'d>(
        description: &Description,
        content: &'d Value,
        omitted: &[String],
    ) -> Option<(Self, &'d Value)> {
        let bodies = content.as_object()?.iter().map(|(media_type, form)| {
            let format = match &*essence(media_type) {
                "*/*" if description.follow(&form["schema"]).is_ok_and(is_binary) => Format::File,
                FORM => Format::Form,
                MULTIPART => Format::Multipart,
                other if is_json(other) || other == "*/*" => Format::Json,
                other if is_text(other) => Format::Text,
                _ => Format::File,
            };
            (
                Self {
                    format,
                    media_type: media_type.clone(),
                    takes_patch: false,
                    encoding: form["encoding"].clone(),
                    omitted: omitted.to_vec(),
                },
                &form["schema"],
            )
        });
        let rank = |body: &Self| match &*essence(&body.media_type) {
            "application/json" => 0,
            "application/merge-patch+json" => 1,
            JSON_PATCH => 3,
            _ => 2,
        };
        let (mut best, schema) = bodies.min_by_key(|(body, _)| (body.format, rank(body)))?;
        let is_list = |schema| description.follow(schema).is_ok_and(|own| own["type"] == "array");
        // ASP.NET names JSON Patch beside plain JSON for every body, with the same schema.
        best.takes_patch = content.get(JSON_PATCH).is_some_and(|patch| {
            !is_list(schema) && (rank(&best) > 0 || is_list(&patch["schema"]))
        });
        Some((best, schema))
    }

    /// The media type and the bytes. An error says what is wrong with `value`.
    pub fn write(&self, value: &Value) -> Result<(String, Vec<u8>), String> {
        // A range such as `application/*+json` is no type that can be sent.
        let declared_or = |other: &str| {
            if self.media_type.contains('*') { other } else { &self.media_type }.to_owned()
        };
        let fields = || {
            let all = value.as_object().ok_or("must be an object");
            all.map(|all| all.iter().filter(|(name, _)| !self.omitted.contains(name)))
        };
        Ok(match self.format {
            Format::Json if self.takes_patch && value.is_array() => {
                (JSON_PATCH.to_owned(), value.to_string().into())
            }
            Format::Json => (declared_or("application/json"), value.to_string().into()),
            Format::Text => (declared_or("text/plain"), text(value).into()),
            Format::File => {
                (declared_or(value["media_type"].as_str().unwrap_or(BYTES)), content_of(value)?)
            }
            Format::Form => {
                let pairs = |(name, value): (&String, _)| {
                    Style::of_field(&self.encoding[name], value).encoded(name, value)
                };
                (
                    self.media_type.clone(),
                    fields()?.flat_map(pairs).collect::<Vec<_>>().join("&").into(),
                )
            }
            Format::Multipart => {
                let parts: Result<Vec<_>, _> =
                    fields()?.map(|(name, value)| self.parts(name, value)).collect();
                multipart(&parts?.concat())
            }
        })
    }

    /// Each has its headers.
    fn parts(&self, name: &str, value: &Value) -> Result<Vec<Vec<u8>>, String> {
        let quote = |text: &str| {
            text.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A")
        };
        let part = |name: &str, more: &str, content: &[u8]| {
            [
                format!("Content-Disposition: form-data; name=\"{}\"{more}\r\n\r\n", quote(name))
                    .as_bytes(),
                content,
            ]
            .concat()
        };
        let encoding = &self.encoding[name];
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if items.iter().all(is_file) {
            let declared =
                encoding["contentType"].as_str().filter(|declared| !declared.contains(['*', ',']));
            let file = |item: &Value| {
                let media_type = item["media_type"].as_str().or(declared).unwrap_or(BYTES);
                let more = format!(
                    "; filename=\"{}\"\r\nContent-Type: {}",
                    quote(&text(&item["filename"])),
                    quote(media_type)
                );
                Ok(part(name, &more, &content_of(item)?))
            };
            return items.iter().map(file).collect();
        }
        // No JSON can hold a file, so it gets a part of its own, such as `document[file]`.
        let leaves = leaves(name, value);
        if leaves.iter().any(|(_, leaf)| is_file(leaf)) {
            let parts: Result<Vec<_>, _> =
                leaves.iter().map(|(name, leaf)| self.parts(name, leaf)).collect();
            return Ok(parts?.concat());
        }
        let style = Style::of_field(encoding, value);
        let is_json =
            style.is_json() || (encoding["style"].is_null() && items.iter().all(Value::is_object));
        let more = if is_json { "\r\nContent-Type: application/json" } else { "" };
        Ok(style
            .pairs(name, value, str::to_owned)
            .iter()
            .map(|(name, text)| part(name, more, text.as_bytes()))
            .collect())
    }
}

fn is_file(value: &Value) -> bool {
    let is_known = |key: &String| ["filename", "media_type", "text", "base64"].contains(&&**key);
    value["filename"].is_string() && value.as_object().is_some_and(|own| own.keys().all(is_known))
}

/// The files and scalars in a value, named by their paths.
fn leaves<'v>(name: &str, value: &'v Value) -> Vec<(String, &'v Value)> {
    match value {
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(index, item)| leaves(&format!("{name}[{index}]"), item))
            .collect(),
        Value::Object(members) if !is_file(value) => members
            .iter()
            .flat_map(|(key, member)| leaves(&format!("{name}[{key}]"), member))
            .collect(),
        _ => vec![(name.to_owned(), value)],
    }
}

fn content_of(file: &Value) -> Result<Vec<u8>, String> {
    match (file["text"].as_str(), file.get("base64")) {
        (Some(text), None) => Ok(text.into()),
        (None, Some(encoded)) => serde_json::from_value::<Base64>(encoded.clone())
            .map(Vec::from)
            .map_err(|why| why.to_string()),
        _ => Err("a file must have either `text` or `base64`".to_owned()),
    }
}

fn multipart(parts: &[Vec<u8>]) -> (String, Vec<u8>) {
    // No content can hold a boundary that it cannot know.
    let boundary =
        format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
    let mut body = Vec::new();
    for part in parts {
        body.extend([format!("--{boundary}\r\n").as_bytes(), part, b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    (format!("{MULTIPART}; boundary={boundary}"), body)
}
