//! Makes a form of a Rust type, and reads what the user filled in.

use std::any::type_name;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Issue, ToolError};
use crate::handler::Arguments;
use crate::json::{Document, ORDER, Read};
use crate::schema::{Admission, Direction, InputSchema, Repair, Style, Usage, traverse};
use crate::schemars::from_schemars;

pub(super) struct Form {
    document: Value,
    schema: InputSchema,
}

impl Form {
    pub(super) fn of<T: DeserializeOwned + JsonSchema>() -> Result<Self, ToolError> {
        let style = Style { is_form: true, ..Style::default() };
        let read: Read<'_> = &|json| T::deserialize(json).map(drop);
        let document = from_schemars::<T>().document(Direction::Input, style, Some(read));
        let unfit = |why: String| {
            ToolError::opaque(format!("`{}` cannot be a form: {why}", type_name::<T>()))
        };
        if document["type"] != "object" || document.get("oneOf").or(document.get("anyOf")).is_some()
        {
            return Err(unfit("it must be a plain struct".to_owned()));
        }
        let mut fields = document["properties"].as_object().into_iter().flatten();
        if let Some((name, _)) = fields.find(|(_, field)| !fits_a_form(field)) {
            return Err(unfit(format!(
                "`{name}` is not a string, number, boolean, enum or list of an enum"
            )));
        }
        let (schema, _) = from_schemars::<T>()
            .as_input(style, Usage { read: Some(read), ..Usage::default() })
            .map_err(|why| unfit(why.join("; ")))?;
        Ok(Self { document, schema })
    }

    /// The schema in the small dialect that clients can draw.
    pub(super) fn shown(&self) -> Value {
        let mut fields = self.document["properties"].as_object().cloned().unwrap_or_default();
        for field in fields.values_mut().filter_map(Value::as_object_mut) {
            let drawable = ["email", "uri", "date", "date-time"];
            field.retain(|keyword, value| match &**keyword {
                "format" => drawable.iter().any(|name| value == name),
                other => !other.starts_with("x-litemcp-"),
            });
            if let Some(titled) =
                field.get_mut("items").and_then(|items| items.get_mut("oneOf")).map(Value::take)
            {
                field["items"] = json!({"anyOf": titled});
            }
        }
        json!({"type": "object", "properties": fields, "required": traverse::required(&self.document), ORDER: self.document[ORDER]})
    }

    pub(super) fn read<T: DeserializeOwned>(
        &self,
        key: &str,
        content: &Value,
    ) -> Result<T, ToolError> {
        let refusal = |issues: Vec<Issue>| {
            ToolError::invalid_input(format!("the answer to `{key}` does not fit its form"))
                .with_issues(issues)
                .into_refusal()
        };
        let sent = match content {
            Value::Null => Document::empty_object(),
            _ => Document::from_value(content).map_err(|_| refusal(Vec::new()))?,
        };
        let (repair, reserve, schema) = (Repair::FromStrings, &|_| true, &self.schema);
        let admission = Admission { repair, ignored: &[], deadline: None, reserve };
        let mended = schema.check_and_mend(sent.root(), admission).map_err(refusal)?;
        let answer =
            Arguments { json: mended.as_ref().unwrap_or(&sent).root(), whole: None, schema };
        answer.read().map_err(|error| refusal(error.issues().to_vec()))
    }
}

fn fits_a_form(field: &Value) -> bool {
    match field["type"].as_str() {
        Some("string" | "number" | "integer" | "boolean") => true,
        Some("array") => {
            let items = &field["items"];
            items["type"] == "string" && (items["enum"].is_array() || items["oneOf"].is_array())
        }
        _ => false,
    }
}
