//! The one dispatcher: a JSON-RPC message in, its reply out. It knows nothing of sockets.
//!
//! A message goes `envelope`, `negotiation`, one of the `methods`, `reply`. The methods that run a
//! handler hand it to `call`.
//!
//! An extension plugs in as [`Methods`], a [`call::Layer`], an [`Observer`] or a [`Lifecycle`].

pub(crate) mod access;
pub(crate) mod call;
mod dispatcher;
mod envelope;
pub(crate) mod headers;
mod hosts;
mod inbound;
pub(crate) mod memory;
pub(crate) mod methods;
mod negotiation;
mod observer;
pub(crate) mod reply;
mod request;
mod serve;
mod settings;
mod skim;
mod status;

pub use call::{Call, Next};
pub use status::CallStatus;

pub(crate) use dispatcher::{Dispatcher, Lifecycle};
pub(crate) use envelope::MAX_NAME_BYTES;
pub(crate) use inbound::{Inbound, Scope};
pub(crate) use methods::{Methods, Topic};
pub(crate) use observer::{AfterReply, Ended, Fault, Observer, Tap};
pub(crate) use request::Request;
pub(crate) use serve::answer;
pub(crate) use settings::Settings;
