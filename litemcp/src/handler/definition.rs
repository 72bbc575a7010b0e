//! A handler with its options, before it is checked. The attributes and the builder both make one.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::{Arguments, CallContext, Completer, Need, Output};
use crate::error::ToolError;
use crate::json::{Json, ReadError};
use crate::protocol::{Cache, Hints, Icon, Kind};
use crate::schema::{Amend, Schema};
use crate::threads::TypeMap;
use crate::uri::UriTemplate;

pub(crate) type Handler =
    Box<dyn Fn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError> + Send + Sync>;

/// Gives a template's resources as URIs and JSON, with this media type where they have none.
pub(crate) type Lister = Box<
    dyn Fn(&CallContext, Option<&str>) -> Result<Vec<(String, String)>, ToolError> + Send + Sync,
>;

/// Parses arguments as the handler's type, and drops them.
type Probe = fn(Arguments<'_>) -> Result<(), ReadError>;

/// Decides on a subscription, by its arguments.
pub(crate) type Guard =
    Box<dyn Fn(Arguments<'_>, &CallContext) -> Result<(), ToolError> + Send + Sync>;

/// A [`Tool`](super::Tool), [`Resource`](super::Resource) or [`Prompt`](super::Prompt), ready to be
/// [registered](crate::ServerBuilder::register).
///
/// ```
/// use litemcp::{prelude::*, server::Definition};
///
/// let all: Vec<Definition> = vec![
///     Tool::new("ping", "Answers", |(), _| Ok("pong")).into(),
///     Prompt::new("hello", "Greets", |(), _| Ok("Say hello.")).into(),
/// ];
/// let builder = all.into_iter().fold(ServerBuilder::new("demo", "1.0.0"), ServerBuilder::register);
/// ```
#[must_use]
pub struct Definition {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) handler: Handler,
    pub(crate) defined_at: &'static Location<'static>,
    pub(crate) options: Box<Options>,
}

/// Everything that can be left unsaid. Each wrapper sets only what its kind has.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Options {
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) icons: Vec<Icon>,
    pub(crate) meta: serde_json::Map<String, serde_json::Value>,
    pub(crate) scopes: Vec<String>,
    pub(crate) timeout: Option<Duration>,

    pub(crate) input: Option<Schema>,
    pub(crate) output: Option<Schema>,
    pub(crate) allow_unknown_arguments: bool,
    pub(crate) raw_schemas: bool,
    pub(crate) hints: Hints,

    pub(crate) uri: String,
    /// For a resource: its URI, or what is wrong with that.
    pub(crate) template: Option<Result<UriTemplate, String>>,
    pub(crate) allow_paths: bool,
    pub(crate) mime_type: Option<String>,
    pub(crate) cache: Cache,
    pub(crate) lister: Option<Lister>,
    pub(crate) subscription_guard: Option<Guard>,
    pub(crate) completers: Vec<(String, Completer)>,

    /// For a method that only describes other entries. Hooks and middleware are asked about those, and not about it.
    pub(crate) is_list: bool,

    /// Add the arguments of extensions to the input schema.
    pub(crate) amendments: Vec<Amend>,
    /// Present if an extension keeps a repeated call from acting twice. It tells a client how to repeat one.
    pub(crate) retry_advice: Option<&'static str>,
    /// Leaves it out of the lists of a client that has declared capabilities which fail this test.
    pub(crate) client_test: Option<fn(Json<'_>) -> bool>,
    /// The extension of the protocol that it uses.
    pub(crate) protocol_extension: Option<&'static str>,
    pub(crate) extensions: TypeMap,

    pub(crate) signature: Signature,
    /// A mistake that was found before the server is built, and is reported with the others.
    pub(crate) mistake: Option<String>,
}

/// What is known of a handler's signature.
#[derive(Default)]
pub(crate) struct Signature {
    pub(crate) read: Option<Probe>,
    /// The parameter that takes the whole arguments object, if one does.
    pub(crate) whole: Option<&'static str>,
    pub(crate) needs: Vec<Need>,
    pub(crate) is_async: bool,
    /// The handler takes no `CallContext`, so a call skips copying `_meta` into one.
    pub(crate) ignores_context: bool,
}

impl Definition {
    #[track_caller]
    pub(crate) fn new(kind: Kind, name: String, handler: Handler) -> Self {
        Self { kind, name, handler, defined_at: Location::caller(), options: Box::default() }
    }

    /// What it is found by: a resource's URI, or the name.
    pub(crate) fn key(&self) -> &str {
        if self.kind == Kind::Resource { &self.options.uri } else { &self.name }
    }

    /// Its place in the source, as `file:line`.
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.defined_at.file(), self.defined_at.line())
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind, self.key())
    }
}

/// The methods that tools, resources and prompts share.
macro_rules! common_methods {
    ($wrapper:ident) => {
        impl $wrapper {
            /// A name for people, which hosts show in place of the name.
            pub fn title(mut self, title: impl Into<String>) -> Self {
                self.0.options.title = Some(title.into());
                self
            }

            /// The schema that arguments must fit before the handler sees them.
            pub fn input(mut self, schema: impl Into<$crate::Schema>) -> Self {
                self.0.options.input = Some(schema.into());
                self
            }

            /// Adds an icon.
            pub fn icon(mut self, icon: $crate::protocol::Icon) -> Self {
                self.0.options.icons.push(icon);
                self
            }

            /// Adds an entry to the `_meta` that is published with it.
            pub fn meta(
                mut self,
                key: impl Into<String>,
                value: impl Into<serde_json::Value>,
            ) -> Self {
                self.0.options.meta.insert(key.into(), value.into());
                self
            }

            /// Hides it from callers who lack any of these scopes, and refuses their use of it.
            pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
                self.0.options.scopes.extend(scopes.into_iter().map(Into::into));
                self
            }

            /// A time limit in place of the server's
            /// [`tool_timeout`](crate::ServerBuilder::tool_timeout).
            #[doc(alias = "timeout_ms")]
            pub fn timeout(mut self, limit: std::time::Duration) -> Self {
                self.0.options.timeout = Some(limit);
                self
            }
        }

        impl From<$wrapper> for $crate::handler::Definition {
            fn from(wrapper: $wrapper) -> Self {
                wrapper.0
            }
        }
    };
}
pub(super) use common_methods;
