//! MCP itself.

mod arrivals;
mod changes;
#[cfg(feature = "macros")]
mod headers;
mod lists;
#[cfg(feature = "elicitation")]
mod questions;
#[cfg(feature = "elicitation")]
mod request_state;
mod specification;
mod streaming;
mod subscribers;
mod uris;
mod variables;
mod versions;
