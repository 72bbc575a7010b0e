//! Tools, resources and prompts as their author describes them, and what they see of a call.

mod arguments;
mod completion;
mod context;
mod definition;
#[cfg(feature = "tasks")]
mod durable;
mod output;
mod per_call;
mod prompt;
mod request;
mod resource;
mod returned;
#[cfg(feature = "tokio")]
pub(crate) mod runtime;
mod sender;
mod shared;
mod state;
mod tool;
mod view;

pub use arguments::Arguments;
pub use completion::Completion;
pub use context::CallContext;
pub use definition::Definition;
pub use output::Output;
pub use prompt::Prompt;
pub use resource::Resource;
#[cfg(feature = "schemars")]
pub use returned::Structured;
pub use returned::{PromptOutput, ResourceOutput, ToolOutput};
pub use tool::Tool;

pub(crate) use crate::protocol::Kind;
pub(crate) use completion::Completer;
use definition::common_methods;
#[cfg(feature = "tasks")]
pub(crate) use durable::{Durable, KEY_ARGUMENT, RESUME_ARGUMENT};
pub(crate) use output::Payload;
pub(crate) use request::Meta;
#[cfg(feature = "macros")]
pub(crate) use returned::sealed::IntoOutput;
pub(crate) use sender::{Feed, FeedItem, Reply, ReplyKind, ReplySink, Sender};
#[cfg(feature = "elicitation")]
pub(crate) use sender::{SessionCarrier, Stop};
pub(crate) use shared::Shared;
pub(crate) use state::{Need, States};
