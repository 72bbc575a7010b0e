//! Puts a question into the form of an older revision.

use serde_json::{Value, json};

use crate::error::ToolError;
use crate::extensions::elicitation::not_asked;
use crate::protocol::Revision;

/// The whole request, with `id`.
pub(crate) fn as_request(
    question: &Value,
    id: &str,
    revision: Revision,
) -> Result<Value, ToolError> {
    let mut params = question["params"].clone();
    if params["mode"] == "url" {
        params["elicitationId"] = id.into();
    } else if params["mode"] == "form" && revision == Revision::June2025 {
        params =
            json!({"message": params["message"], "requestedSchema": params["requestedSchema"]});
        let fields = params["requestedSchema"]["properties"].as_object_mut();
        fields.into_iter().flatten().try_for_each(|(name, field)| simplify(name, field))?;
    }
    Ok(json!({"jsonrpc": "2.0", "id": id, "method": question["method"], "params": params}))
}

/// 2025-06-18 has no field with several values, and lists the titles of an enum beside it.
fn simplify(name: &str, field: &mut Value) -> Result<(), ToolError> {
    if field["type"] == "array" {
        let why = format!("the field `{name}` is a list, which no form can have in MCP 2025-06-18");
        return Err(not_asked(&why));
    }
    if let Some(Value::Array(choices)) =
        field.as_object_mut().and_then(|rules| rules.remove("oneOf"))
    {
        for (list, part) in [("enum", "const"), ("enumNames", "title")] {
            field[list] = choices.iter().map(|choice| choice[part].clone()).collect();
        }
    }
    Ok(())
}
