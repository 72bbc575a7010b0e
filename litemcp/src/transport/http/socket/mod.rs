//! The only layer that touches sockets.

mod closer;
mod connection;
mod connections;
#[cfg(all(unix, feature = "event-loop"))]
pub(crate) mod event_loop;
mod listen;
mod outlet;
mod responder;
mod scheduler;
mod server;
mod spares;
mod writer;

pub(crate) use listen::listen;
pub(crate) use scheduler::StartScheduler;
pub use server::{Server, ServerHandle};
