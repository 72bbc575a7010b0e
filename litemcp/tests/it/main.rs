//! The library through its public API. The tests link as one binary, with a module per topic.

mod access;
#[cfg(feature = "tokio")]
mod asynchronous;
mod content;
mod custom_transport;
mod descriptions;
#[cfg(feature = "tasks")]
mod durable;
mod errors;
#[cfg(all(unix, feature = "event-loop"))]
mod event_loop;
#[cfg(all(feature = "tokio", feature = "elicitation"))]
mod extensions;
mod fault_log;
mod http;
#[cfg(feature = "metrics")]
mod metrics;
mod observers;
mod paging;
mod parameters;
mod promises;
mod protocol;
mod returns;
mod schema;
mod services;
#[cfg(feature = "elicitation")]
mod sessions;
mod shared_rules;
mod start_up;
mod stores;
mod support;
mod testing;
#[cfg(all(feature = "tokio", feature = "tower"))]
mod tower;
#[cfg(feature = "tracing")]
mod tracing;
mod views;
