//! A handler with its options, before it is checked. The attributes and the builder both make one.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::{Arguments, CallContext, Need, Output};
use crate::access::Item;
use crate::error::ToolError;
use crate::json::ReadError;
use crate::protocol::{Hints, Icon, Kind};
use crate::schema::{Amend, Schema};
use crate::threads::{Hooks, TypeMap, catch};

pub(crate) type Handler =
    Box<dyn Fn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError> + Send + Sync>;

/// Parses arguments as the handler's type, and drops them.
type Probe = fn(Arguments<'_>) -> Result<(), ReadError>;

/// A [`Tool`](super::Tool), [`Resource`](crate::server::Resource) or [`Prompt`](crate::server::Prompt), ready to be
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
    /// Empty unless it is a resource.
    pub(crate) uri: String,
    pub(crate) handler: Handler,
    pub(crate) defined_at: &'static Location<'static>,
    pub(crate) options: Box<Options>,
}

/// What any kind of handler may leave unsaid. A kind or an extension keeps its own settings in `extensions`.
#[derive(Default)]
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

    /// For a method that only describes other entries. Hooks and middleware are asked about those, and not about it.
    pub(crate) is_list: bool,
    /// The name and the URI of each resource that it is hidden with.
    pub(crate) wholes: Vec<(String, String)>,

    /// Add the arguments of extensions to the input schema.
    pub(crate) amendments: Vec<Amend>,
    pub(crate) extensions: TypeMap,
    /// The code that it brings along, for itself and for its server.
    pub(crate) hooks: Hooks,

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
        let (defined_at, options) = (Location::caller(), Box::default());
        Self { kind, name, uri: String::new(), handler, defined_at, options }
    }

    /// What it is found by: a resource's URI, or the name.
    pub(crate) fn key(&self) -> &str {
        if self.kind == Kind::Resource { &self.uri } else { &self.name }
    }

    pub(crate) fn item(&self) -> Item<'_> {
        let uri = (self.kind == Kind::Resource).then_some(&*self.uri);
        Item { kind: self.kind, name: &self.name, uri, hints: self.hints() }
    }

    /// Whether a hook accepts it, and all that it is a part of. One that panics has not said yes.
    pub(crate) fn passes(&self, hook: &dyn Fn(&Item<'_>) -> bool) -> bool {
        let mut wholes = self.options.wholes.iter().map(|(name, uri)| Item {
            name,
            uri: Some(uri),
            ..self.item()
        });
        catch(|| hook(&self.item()) && wholes.all(|whole| hook(&whole))).unwrap_or(false)
    }

    pub(crate) fn hints(&self) -> Hints {
        match self.kind {
            Kind::Tool | Kind::Method => self.options.hints,
            Kind::Resource | Kind::Prompt => Hints { read_only: Some(true), ..Hints::default() },
        }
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
pub(crate) use common_methods;
