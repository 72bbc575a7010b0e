//! Ties tools to views, and learns a view's settings before any client does.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::returned::sealed::IntoOutput;
use super::{Arguments, CallContext, Definition, Output, Payload, Resource, ResourceOutput, Tool};
use crate::error::ToolError;
use crate::json::Document;
use crate::protocol::View;
use crate::schema::InputSchema;

/// Gives the mistakes of a resource that returns a view, and has its settings listed.
pub(crate) type Preview = fn(&mut Definition, &Arc<CallContext>) -> Vec<String>;

#[derive(Default)]
pub(crate) struct Ui {
    /// The URI of a tool's view.
    pub(crate) view: Option<String>,
    pub(crate) is_for_views_alone: bool,
    pub(crate) preview: Option<Preview>,
}

/// Views. `docs/views.md` in the repository explains them.
impl Tool {
    /// The URI of the [`View`] that shows its results. A host without views gets the usual result.
    pub fn ui(mut self, uri: impl Into<String>) -> Self {
        self.0.options.ui.view = Some(uri.into());
        self
    }

    /// Marks it as one that views call, and the model does not. It is not listed to a client that is known
    /// to show no views. This is no access control: any client can still call it.
    pub fn ui_only(mut self) -> Self {
        self.0.options.ui.is_for_views_alone = true;
        self
    }
}

impl CallContext {
    /// Whether the client shows [views](View). It is `None` for one that has not said: a client before
    /// 2026-07-28 says so only within a session.
    pub fn client_shows_views(&self) -> Option<bool> {
        self.shows_views
    }
}

impl Ui {
    /// Adds to what was written by hand under `ui`.
    pub(crate) fn publish(&self, meta: &mut Map<String, Value>) {
        if let Some(uri) = &self.view {
            settings_in(meta)["resourceUri"] = json!(uri);
        }
        if self.is_for_views_alone {
            settings_in(meta)["visibility"] = json!(["app"]);
        }
    }
}

fn settings_in(meta: &mut Map<String, Value>) -> &mut Value {
    let settings = meta.entry("ui").or_insert(Value::Null);
    if !settings.is_object() {
        *settings = json!({});
    }
    settings
}

#[diagnostic::do_not_recommend]
impl ResourceOutput for View {}

impl IntoOutput<Resource> for View {
    fn into_output(self) -> Result<Output, ToolError> {
        let malformed =
            |found| ToolError::internal("the view is malformed").with_source(Mistakes(found));
        Ok(Output(Payload::Resource(vec![self.into_contents().map_err(malformed)?], None)))
    }

    fn describe(definition: &mut Definition) {
        definition.options.mime_type = Some(Self::MEDIA_TYPE.to_owned());
        definition.options.ui.preview = Some(preview);
    }
}

/// A view that needs a request, for its variables, its caller or a runtime, is checked at each read alone.
fn preview(definition: &mut Definition, context: &Arc<CallContext>) -> Vec<String> {
    let options = &mut definition.options;
    if !options.uri.starts_with("ui://") {
        return vec!["it returns a view, so its URI must start with `ui://`".to_owned()];
    }
    if !options.mime_type.as_deref().is_some_and(View::is_media_type) {
        return vec!["a view has a media type of its own; remove `mime_type`".to_owned()];
    }
    if options.uri.contains('{') || options.signature.is_async {
        return Vec::new();
    }
    let none = Document::empty_object();
    let arguments = Arguments { json: none.root(), whole: None, schema: &InputSchema::default() };
    match context.in_scope(|| (definition.handler)(arguments, context)) {
        Ok(Output(Payload::Resource(parts, _))) => {
            let settings = parts.iter().filter_map(|part| part.meta.as_ref()?["ui"].as_object());
            for (name, value) in settings.flatten() {
                settings_in(&mut options.meta)[name] = value.clone();
            }
            Vec::new()
        }
        Ok(_) => Vec::new(),
        Err(error) => {
            let found = error.source().and_then(|source| source.downcast_ref::<Mistakes>());
            found.map(|found| found.0.clone()).unwrap_or_default()
        }
    }
}

#[derive(Debug)]
struct Mistakes(Vec<String>);

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("; "))
    }
}

impl Error for Mistakes {}
