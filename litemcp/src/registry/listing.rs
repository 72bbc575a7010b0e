//! How a definition appears in its list. It is serialized once, and copied from then on.

use serde_json::{Value, json};

use super::input::Input;
use crate::definition::{Definition, Kind};
use crate::json::Writer;
use crate::protocol::Hints;
use crate::schema::traverse;

pub(super) struct Documents {
    pub(super) input: Value,
    pub(super) output: Option<Value>,
}

pub(super) fn serialize(
    definition: &Definition,
    input: &Input,
    documents: Documents,
    is_template: bool,
) -> Vec<u8> {
    let options = &definition.options;
    let mut members =
        vec![("title", json!(options.title)), ("description", json!(options.description))];
    match definition.kind {
        Kind::Tool => members.extend([
            ("inputSchema", documents.input),
            ("outputSchema", documents.output.unwrap_or_default()),
            ("annotations", json!(Some(options.hints).filter(|hints| *hints != Hints::default()))),
        ]),
        Kind::Resource => members.extend([
            (if is_template { "uriTemplate" } else { "uri" }, json!(options.uri)),
            ("mimeType", json!(options.mime_type)),
        ]),
        Kind::Prompt => members.push(("arguments", prompt_arguments(input, &documents.input))),
    }
    members.push(("icons", json!(Some(&options.icons).filter(|icons| !icons.is_empty()))));
    members.push(("_meta", json!(Some(&options.meta).filter(|meta| !meta.is_empty()))));

    let mut out = Vec::new();
    out.raw(r#"{"name":"#).value(&definition.name);
    for (key, value) in members.iter().filter(|(_, value)| !value.is_null()) {
        out.raw(",").value(key).raw(":").value(value);
    }
    out.raw("}");
    out
}

fn prompt_arguments(input: &Input, document: &Value) -> Value {
    let required = traverse::required(document);
    let arguments = input.names.iter().map(|name| {
        let mut argument = json!({"name": name, "required": required.contains(&&**name)});
        if let Some(description) = document["properties"][name].get("description") {
            argument["description"] = description.clone();
        }
        argument
    });
    arguments.collect()
}
