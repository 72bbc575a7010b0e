//! The library through its public API. The tests link as one binary, with a module per topic.

// With no feature, the suites on HTTP and the protocol run, and use only a part of `support`.
#![cfg_attr(not(feature = "macros"), allow(dead_code, unused_imports))]

#[cfg(feature = "macros")]
mod access;
#[cfg(feature = "tokio")]
mod asynchronous;
mod closures;
#[cfg(feature = "macros")]
mod content;
#[cfg(feature = "macros")]
mod custom_transport;
#[cfg(feature = "macros")]
mod descriptions;
#[cfg(feature = "tasks")]
mod durable;
#[cfg(feature = "macros")]
mod errors;
#[cfg(all(unix, feature = "event-loop"))]
mod event_loop;
#[cfg(all(feature = "tokio", feature = "elicitation"))]
mod extensions;
#[cfg(feature = "macros")]
mod fault_log;
mod http;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "macros")]
mod observers;
#[cfg(feature = "macros")]
mod paging;
#[cfg(feature = "macros")]
mod parameters;
#[cfg(feature = "macros")]
mod promises;
mod protocol;
#[cfg(feature = "macros")]
mod returns;
#[cfg(feature = "macros")]
mod schema;
#[cfg(feature = "macros")]
mod services;
#[cfg(feature = "elicitation")]
mod sessions;
#[cfg(feature = "macros")]
mod shared_rules;
#[cfg(feature = "macros")]
mod start_up;
#[cfg(feature = "macros")]
mod stores;
mod support;
#[cfg(feature = "macros")]
mod testing;
#[cfg(all(feature = "tokio", feature = "tower"))]
mod tower;
#[cfg(feature = "tracing")]
mod tracing;
#[cfg(feature = "macros")]
mod views;
