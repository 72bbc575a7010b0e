//! The one registry: checks definitions, holds them, finds them, and announces changes.

mod changes;
#[cfg(feature = "tasks")]
mod durable_arguments;
mod entry;
mod environment;
mod index;
mod input;
mod listeners;
mod listing;
mod matcher;
mod paths;
mod registry;
mod relay;
mod sieve;
mod snapshot;
mod template;
mod uri;

pub use changes::Changes;
pub use registry::Catalog;

pub(crate) use entry::Entry;
pub(crate) use environment::Environment;
pub(crate) use index::Index;
#[cfg(feature = "elicitation")]
pub(crate) use listeners::Control;
pub(crate) use listeners::{Change, Heard, Interest, Subscription, Watched};
pub(crate) use snapshot::Snapshot;
pub(crate) use template::UriTemplate;
