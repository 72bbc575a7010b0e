//! Tools, resources and prompts as their author describes them, and what they see of a call.

mod acts;
mod arguments;
mod completion;
mod context;
mod definition;
mod drain;
mod output;
mod per_call;
mod prompt;
mod request;
mod resource;
mod returned;
mod sender;
mod state;
mod tool;

pub use arguments::Arguments;
pub use completion::Completion;
pub use context::CallContext;
pub use definition::Definition;
pub use output::Output;
pub use prompt::Prompt;
pub use resource::Resource;
pub use returned::{PromptOutput, ResourceOutput, ToolOutput};
pub use tool::Tool;

pub(crate) use crate::protocol::Kind;
pub(crate) use completion::Completer;
pub(crate) use context::{Meta, Owner};
use definition::common_methods;
pub(crate) use output::{PAGE_NOTE, Payload};
pub(crate) use per_call::{Maker, Makers};
pub use returned::sealed::{IntoOutput, OfPrompt, OfResource, OfTool};
pub(crate) use sender::{Feed, FeedItem, Handshake, Reply, ReplyKind, ReplySink, Sender, Stop};
pub(crate) use state::{Need, Shared, States};
