use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::completion::{self, Completers, Completion, check_strings_can_express};
use crate::catalog::Listed;
use crate::dispatch::Request;
use crate::dispatch::call::{Steps, Target};
use crate::error::ToolError;
use crate::handler::{CallContext, Definition, Kind, Payload, PromptOutput, common_methods};
use crate::json::JsonWriter;
use crate::schema::InputSchema;

static LISTED: &dyn Listed = &Prompts;
static STEPS: &dyn Steps = &Prompts;

/// The full definition of a prompt, for a server that is built without attributes.
///
/// Its arguments are the properties of its [`input`](Self::input) schema. They arrive as strings,
/// and are parsed to the types that the schema gives.
///
/// ```
/// use litemcp::prelude::*;
///
/// let brief = Prompt::new("brief", "Asks for a summary", |args: Value, _ctx| {
///     Ok(format!("Summarize this in {} words.", args["words"]))
/// })
/// .input(zod::object().field("words", zod::integer().min(1).default(50)));
///
/// let server = ServerBuilder::new("writing", "1.0.0").register(brief).build()?;
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Prompt(pub(crate) Definition);

common_methods!(Prompt);

impl Prompt {
    /// `A` can be `()` for a prompt without arguments.
    #[track_caller]
    pub fn new<A: DeserializeOwned, R: PromptOutput>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: impl Fn(A, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let mut definition = Definition::of_closure(Kind::Prompt, name.into(), handler);
        definition.options.description = Some(description.into());
        Self::of(definition)
    }

    pub(crate) fn of(mut definition: Definition) -> Self {
        definition.kind = Kind::Prompt;
        definition.options.hooks.add(&LISTED);
        definition.options.hooks.add(&STEPS);
        definition.options.hooks.add(&completion::METHODS);
        Self(definition)
    }

    /// Suggests values for an argument. An enum or a boolean is completed without this.
    pub fn complete(
        mut self,
        argument: impl Into<String>,
        suggest: impl Fn(&Completion, &CallContext) -> Result<Vec<String>, ToolError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let extensions = &mut self.0.options.extensions;
        extensions.edit(|Completers(all)| all.push((argument.into(), Arc::new(suggest))));
        self
    }
}

struct Prompts;

impl Listed for Prompts {
    fn check(&self, definition: &Definition, input: &InputSchema) -> Vec<String> {
        let unknown = Completers::check(definition, &|name| input.argument(name).is_some());
        [check_strings_can_express(input, "argument"), unknown].concat()
    }

    fn list(&self, _: &Definition, input: &InputSchema, out: &mut JsonWriter) {
        out.key("arguments").array(|list| {
            for argument in &input.arguments {
                list.object(|out| {
                    out.member("name", &argument.name)
                        .optional("description", argument.description.as_ref());
                    out.member("required", &argument.is_required);
                });
            }
        });
    }
}

impl Steps for Prompts {
    fn write(
        &self,
        output: Payload,
        request: &Request<'_>,
        target: &Target<'_>,
        result: &mut JsonWriter,
    ) {
        let Payload::Prompt(mut messages) = output else { return };
        for message in &mut messages {
            message.content.adapt_to(request.inbound.negotiated.revision);
        }
        let description = target.entry.definition.options.description.as_ref();
        result.optional("description", description).member("messages", &messages);
    }
}
