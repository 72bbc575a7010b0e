//! Turns ordinary functions into a stateless MCP server, with no async runtime, and with schemas
//! that are enforced exactly as they are published.
//!
//! ```no_run
//! use litemcp::prelude::*;
//!
//! /// Add two numbers.
//! #[tool(read_only)]
//! fn add(a: f64, b: f64) -> f64 {
//!     a + b
//! }
//!
//! fn main() -> std::io::Result<()> {
//!     ServerBuilder::auto().bind("127.0.0.1:8080")?.serve()
//! }
//! ```
//!
//! The [guide](guide/index.html) starts with a tutorial. [`ServerBuilder`] has every setting.
//!
//! # Features
//!
//! With none, the only dependencies are `serde` and `serde_json`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `macros` (default) | `#[tool]`, `#[resource]`, `#[prompt]`, `#[handlers]` and `ServerBuilder::auto()` |
//! | `schemars` (default) | schemas from Rust types and from JSON |
//! | `anyhow` | `?` on an `anyhow::Error` in a handler |
//! | `elicitation` | questions to the user in the middle of a call |
//! | `event-loop` | `event_loop()` on the builder: HTTP connections share threads |
//! | `metrics` | the duration of each message, for the `metrics` crate |
//! | `oauth` | an OAuth resource server |
//! | `patterns` | look-around, back-references and Unicode classes in a schema's patterns |
//! | `redis`, `redis-tls` | a [`store`] for replicas |
//! | `sqlite` | a [`store`] for one machine |
//! | `tasks` | long jobs and safe retries: `#[tool(task)]` and `#[tool(retry_safe)]` |
//! | `tokio` | `async fn` handlers, and the `_async` forms of hooks, of serving and of the test client |
//! | `tower` | the server as a `tower::Service` |
//! | `tracing` | one span for each message |

#![cfg_attr(docsrs, feature(doc_cfg))]
// The core has no feature gate, so the parts that only extensions call are unused without them. CI lints it with all.
#![cfg_attr(
    not(all(
        feature = "tasks",
        feature = "tokio",
        feature = "tower",
        feature = "tracing",
        feature = "sqlite"
    )),
    allow(dead_code, unused_imports)
)]
#![deny(clippy::print_stderr, clippy::print_stdout)]
#![cfg_attr(not(test), deny(clippy::expect_used, clippy::panic, clippy::unwrap_used))]

pub mod error;
#[cfg(all(doc, not(doctest)))]
pub mod guide;
pub mod jsonrpc;
pub mod prelude;
pub mod protocol;
#[cfg(feature = "schemars")]
pub mod schemars;
pub mod server;
pub mod testing;
pub mod zod;

#[cfg(feature = "macros")]
#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;

/// The bounds that the attributes demand. They are no public API either, but the compiler shows a
/// trait by its bare name only if it can reach it through modules that it takes for documented.
#[cfg(feature = "macros")]
#[cfg_attr(any(doc, rust_analyzer), doc(hidden))]
pub mod __bounds {
    pub use crate::__private::{
        AsContent, AsData, CallbackReturn, HandlerArgument, HandlerError, PromptReturn,
        ResourceReturn, ToolReturn,
    };
}

mod access;
mod catalog;
mod dispatch;
mod extensions;
mod handler;
mod json;
mod kinds;
mod schema;
mod text;
mod threads;
mod transport;
mod uri;

#[cfg(feature = "macros")]
pub use litemcp_derive::{handlers, prompt, resource, tool};

pub use crate::error::{ErrorCode, ToolError};
#[cfg(feature = "elicitation")]
pub use crate::extensions::elicitation;
#[cfg(feature = "oauth")]
pub use crate::extensions::oauth;
pub use crate::extensions::store;
#[cfg(fuzzing)]
#[doc(hidden)]
pub use crate::http::framing::replay;
pub use crate::protocol::Base64;
pub use crate::schema::Schema;
pub use crate::server::{
    CallContext, CallEvent, CallStatus, ServerBuilder, ServerCore, ToolResult,
};
pub use crate::transport::http;

/// The version of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
