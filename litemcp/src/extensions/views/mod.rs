//! Ties tools to views, and learns a view's settings before any client does.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::catalog::{ClientTest, Entry, Environment, Rules, Snapshot};
use crate::error::ToolError;
use crate::handler::{
    Arguments, CallContext, Definition, IntoOutput, Kind, OfResource, Output, Payload,
    ResourceOutput, Tool,
};
use crate::json::Document;
use crate::kinds::resource::{IsView, Settings};
use crate::protocol::{View, meta};
use crate::schema::InputSchema;
use crate::text::suggestion;

struct Views;

static RULES: &dyn Rules = &Views;

/// The URI of a tool's view.
#[derive(Clone, Default)]
struct Link(String);

/// Views. `docs/views.md` in the repository explains them.
impl Tool {
    /// The URI of the [`View`] that shows its results. A host without views gets the usual result.
    pub fn ui(mut self, uri: impl Into<String>) -> Self {
        self.0.options.extensions.edit(|Link(own)| *own = uri.into());
        self.0.options.hooks.add(&RULES);
        self
    }

    /// Marks it as one that views call, and the model does not. It is not listed to a client that is known
    /// to show no views. This is no access control: any client can still call it.
    pub fn ui_only(mut self) -> Self {
        self.0.options.extensions.insert(ClientTest(View::is_declared_in));
        self.0.options.hooks.add(&RULES);
        self
    }
}

impl CallContext {
    /// Whether the client shows [views](View). It is `None` for one that has not said: a client before
    /// 2026-07-28 says so only within a session.
    pub fn client_shows_views(&self) -> Option<bool> {
        if let Some(handshake) = &self.sender.handshake {
            return Some(View::is_declared_in(handshake.capabilities()));
        }
        self.revision.filter(|revision| !revision.has_handshake())?;
        let declared = self.meta().get(meta::CLIENT_CAPABILITIES).filter(|all| !all.is_null())?;
        Some(View::is_declared_in(Document::from_value(declared).ok()?.root()))
    }
}

impl Rules for Views {
    fn prepare(&self, definition: &mut Definition, environment: &Environment) -> Vec<String> {
        if definition.kind == Kind::Resource {
            return preview(definition, &environment.context());
        }
        // These add to what was written by hand under `ui`.
        let options = &mut *definition.options;
        if let Some(Link(uri)) = options.extensions.get() {
            settings_in(&mut options.meta)["resourceUri"] = json!(uri);
            // Older hosts read only this.
            options.meta.insert("ui/resourceUri".to_owned(), json!(uri));
        }
        if let Some(ClientTest(_)) = options.extensions.get() {
            settings_in(&mut options.meta)["visibility"] = json!(["app"]);
        }
        Vec::new()
    }

    fn broken_links<'s>(&self, catalog: &'s Snapshot) -> Vec<(&'s Entry, &'s str, String)> {
        let is_view = |entry: &Entry| entry.definition.options.extensions.get::<IsView>().is_some();
        let mut broken = Vec::new();
        for tool in catalog.tools.entries() {
            let Some(Link(uri)) = tool.definition.options.extensions.get() else { continue };
            if !catalog.resolve(uri, &|_| true).is_some_and(|(entry, _)| is_view(entry)) {
                let views = catalog.resources.entries().iter().filter(|entry| is_view(entry));
                let hint = suggestion(uri, views.map(|view| view.definition.key()));
                let hint = if hint.is_empty() { "; add such a resource" } else { &hint };
                let problem =
                    format!("its `ui` is `{uri}`, where no resource returns a `View`{hint}");
                broken.push((&**tool, &**uri, problem));
            }
        }
        broken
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

impl IntoOutput<OfResource> for View {
    fn into_output(self) -> Result<Output, ToolError> {
        let malformed =
            |found| ToolError::internal("the view is malformed").with_source(Mistakes(found));
        Ok(Output::new(Payload::Resource(vec![self.into_contents().map_err(malformed)?], None)))
    }

    fn describe(definition: &mut Definition) {
        let mime_type = Some(Self::MEDIA_TYPE.to_owned());
        definition.options.extensions.edit(|own: &mut Settings| own.mime_type = mime_type);
        definition.options.hooks.add(&RULES);
    }
}

/// Gives the mistakes of a resource that returns a view, and has its settings listed. A view that needs a request,
/// for its variables, its caller or a runtime, is checked at each read alone.
fn preview(definition: &mut Definition, context: &Arc<CallContext>) -> Vec<String> {
    if !definition.uri.starts_with("ui://") {
        return vec!["it returns a view, so its URI must start with `ui://`".to_owned()];
    }
    if !Settings::of(definition).mime_type.as_deref().is_some_and(View::is_media_type) {
        return vec!["a view has a media type of its own; remove `mime_type`".to_owned()];
    }
    if definition.uri.contains('{') {
        return Vec::new();
    }
    let none = Document::empty_object();
    let arguments = Arguments { json: none.root(), whole: None, schema: &InputSchema::default() };
    match context.in_scope(|| (definition.handler)(arguments, context)) {
        Ok(Output { payload: Payload::Resource(parts, _), .. }) => {
            let settings = parts.iter().filter_map(|part| part.meta.as_ref()?["ui"].as_object());
            for (name, value) in settings.flatten() {
                settings_in(&mut definition.options.meta)[name] = value.clone();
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
