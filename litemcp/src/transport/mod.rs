//! How messages reach the dispatcher, and how its replies get back. Every one enters as an [`Incoming`].

pub mod http;
mod incoming;

pub use incoming::Incoming;
