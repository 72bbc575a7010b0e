//! How messages reach the dispatcher, and how its replies get back. Every one enters as an [`Incoming`].

mod callbacks;
pub mod http;
mod incoming;
mod requests;
mod session;

pub use incoming::Incoming;
pub(crate) use session::Pipe;
pub use session::Session;
