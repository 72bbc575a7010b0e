//! The builder, the server that it makes, and the definitions that they work on.

// The order of these is that of the builder's methods in the reference.
mod builder;

#[cfg(feature = "macros")]
mod annotated;

mod protocol;

mod hooks;

mod custom;

#[cfg(feature = "event-loop")]
mod event_loop;
#[cfg(feature = "tokio")]
mod futures;

mod telemetry;

mod limits;

mod network;

#[cfg(feature = "oauth")]
mod oauth;

mod store;

#[cfg(feature = "elicitation")]
mod elicitation;

#[cfg(feature = "elicitation")]
mod sessions;

#[cfg(feature = "tasks")]
mod durable;

mod core;
mod install;
#[cfg(feature = "schemars")]
mod structured;

pub use self::builder::{ServerBuilder, ToolResult};
pub use self::core::ServerCore;
pub use crate::access::{CallInfo, Caller, Item};
pub use crate::catalog::{Catalog, Changes};
pub use crate::dispatch::{Call, CallStatus, Next};
pub use crate::extensions::custom::Extension;
pub use crate::extensions::telemetry::{CallEvent, MessageEvent};
pub use crate::handler::{
    CallContext, Definition, IntoToolOutput, Output, PromptOutput, ResourceOutput, Tool, ToolOutput,
};
pub use crate::kinds::{Completion, Prompt, Resource};
pub use crate::protocol::kind::Kind;
pub use crate::transport::{Incoming, Session};
#[cfg(feature = "schemars")]
pub use {
    self::structured::Structured, crate::extensions::custom::method::Method,
    crate::extensions::paging::Paged,
};
