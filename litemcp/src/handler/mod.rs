//! Handlers as their author describes them, and what they see of a call.

mod acts;
mod arguments;
mod context;
mod definition;
mod drain;
mod output;
mod per_call;
mod request;
mod returned;
mod sender;
mod state;
mod tool;

pub use arguments::Arguments;
pub use context::CallContext;
pub use definition::Definition;
pub use output::Output;
pub use returned::{IntoToolOutput, PromptOutput, ResourceOutput, ToolOutput};
pub use tool::Tool;

pub(crate) use crate::protocol::Kind;
pub(crate) use context::{Meta, Owner};
pub(crate) use definition::{Handler, common_methods};
pub(crate) use output::{OpenPage, Payload};
pub(crate) use per_call::{Maker, Makers};
pub use returned::sealed::{IntoOutput, OfPrompt, OfResource, OfTool};
pub(crate) use sender::{Feed, FeedItem, Handshake, Reply, ReplyKind, ReplySink, Sender, Stop};
pub(crate) use state::{Need, Shared, States};
