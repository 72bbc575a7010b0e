//! The one registry: checks definitions, holds them, finds them, and announces changes.

mod changes;
mod entry;
mod environment;
mod index;
mod input;
mod listeners;
mod listing;
mod registry;
mod snapshot;

pub use changes::Changes;
pub use registry::Catalog;

pub(crate) use entry::Entry;
pub(crate) use environment::Environment;
pub(crate) use index::{ClientTest, Index};
pub(crate) use input::Input;
pub(crate) use listeners::{Change, Control, Heard, Interest, Subscription, Watched};
pub(crate) use listing::Listed;
pub(crate) use snapshot::{Exists, Lookup, Rules, Snapshot};
