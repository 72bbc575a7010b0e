//! Checks the definition of a resource, and lists it.

use super::lookup::Address;
use super::{Resources, Settings};
use crate::catalog::{Environment, Listed, Rules};
use crate::dispatch::{Methods, Request};
use crate::handler::Definition;
use crate::json::JsonWriter;
use crate::kinds::completion::{Completers, check_strings_can_express};
use crate::protocol::{CacheScope, View};
use crate::schema::{Argument, InputSchema};

/// Marks a resource that is a view, whether it returns a `View` or is written by hand.
pub(crate) struct IsView;

impl Methods for IsView {
    fn capability(&self, _: &Request<'_>) -> Option<&'static str> {
        Some(View::EXTENSION)
    }
}

impl Rules for Resources {
    fn prepare(&self, definition: &mut Definition, _: &Environment) -> Vec<String> {
        static VIEWS: &dyn Methods = &IsView;
        let mime_type = &Settings::of(definition).mime_type;
        if definition.uri.starts_with("ui://")
            && mime_type.as_deref().is_some_and(View::is_media_type)
        {
            definition.options.extensions.insert(IsView);
            definition.options.hooks.add(&VIEWS);
        }
        Vec::new()
    }
}

impl Listed for Resources {
    fn check(&self, definition: &Definition, input: &InputSchema) -> Vec<String> {
        let template = match &Address::of(definition).template {
            Ok(template) => template,
            Err(why) => return vec![format!("the URI {why}")],
        };
        let mut problems = check_strings_can_express(input, "variable");
        for name in template.variables().filter(|_| definition.options.input.is_some()) {
            if input.argument(name).is_none() {
                problems.push(format!("the URI variable `{name}` has no argument of that name"));
            }
        }
        for Argument { name, is_required, .. } in &input.arguments {
            if *is_required && !template.has_variable(name) {
                problems.push(format!(
                    "the argument `{name}` is required, but the URI has no `{{{name}}}`"
                ));
            }
        }
        if Settings::of(definition).lister.is_some() && template.variables().next().is_none() {
            problems.push("only a template can `list` resources; a fixed URI lists itself".into());
        }
        let is_public = Settings::of(definition).cache.scope == CacheScope::Public;
        if is_public && !definition.options.scopes.is_empty() {
            problems.push("it has scopes, so it must not be publicly cacheable".into());
        }
        let is_known = |name: &str| input.argument(name).is_some() || template.has_variable(name);
        [problems, Completers::check(definition, &is_known)].concat()
    }

    fn list(&self, definition: &Definition, _: &InputSchema, out: &mut JsonWriter) {
        let uri = &definition.uri;
        out.member(if uri.contains('{') { "uriTemplate" } else { "uri" }, uri);
        out.optional("mimeType", Settings::of(definition).mime_type.as_ref());
    }
}
