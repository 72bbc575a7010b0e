//! The whole way of a call, and the layers that extensions put around it.

use super::admit::admit;
use super::around::around;
use super::encode::encode;
use super::invocation::Invocation;
use super::outcome::Outcome;
use super::target::Target;
use crate::catalog::Entry;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::Kind;
use crate::json::JsonWriter;

pub(crate) fn call(
    kind: Kind,
    request: &Request<'_>,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    // The rate limit; then which entry of the catalog is meant, and with which arguments.
    let target = Target::find(kind, request)?;

    // Scopes, hooks, headers and validation, under the time limit. No handler has run if this fails.
    let invocation = admit(request, &target)?;

    // The layers; within them the user's middleware; and within that the handler, with its output checked.
    let layers =
        request.dispatcher.extensions.get().filter(|_| needs_layers(request, target.entry));
    let rest = layers.map_or(&[][..], |Layers(all)| all);
    let outcome = Onward { request, target: &target, rest }.run(invocation)?;

    // The reply, in the form of the client's revision.
    encode(outcome, request, &target, out)
}

/// Layers suspend a call, which takes its context, and which MCP allows only for its own methods.
fn needs_layers(request: &Request<'_>, entry: &Entry) -> bool {
    entry.definition.kind != Kind::Method
        && (request.dispatcher.reaches_context(entry)
            || entry.definition.options.hooks.first::<dyn Layer>().is_some()
            || request.param("requestState").is_some())
}

/// An extension's step around each admitted call. It may pass the call on, several times, or answer by itself.
pub(crate) trait Layer: Send + Sync {
    fn call(&self, invocation: Invocation<'_>, onward: Onward<'_>) -> Result<Outcome, Failure>;
}

/// The rest of the layers, and then [`around`].
#[derive(Clone, Copy)]
pub(crate) struct Onward<'o> {
    pub(crate) request: &'o Request<'o>,
    pub(crate) target: &'o Target<'o>,
    rest: &'o [&'static dyn Layer],
}

impl Onward<'_> {
    pub(crate) fn run(self, invocation: Invocation<'_>) -> Result<Outcome, Failure> {
        match self.rest {
            [first, rest @ ..] => first.call(invocation, Self { rest, ..self }),
            [] => Ok(around(invocation)),
        }
    }
}

#[derive(Clone, Default)]
struct Layers(Vec<&'static dyn Layer>);

impl Dispatcher {
    /// The first layer is the outermost.
    pub(crate) fn add_layer(&mut self, layer: &'static dyn Layer) {
        self.extensions.edit(|Layers(all)| all.push(layer));
    }
}
