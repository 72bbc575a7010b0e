//! What the `visible` and `retain` hooks are shown.

use crate::protocol::{Hints, Kind};

/// A tool, resource or prompt, for [`visible`](crate::ServerBuilder::visible) and [`retain`](crate::ServerBuilder::retain).
///
/// ```
/// use litemcp::prelude::*;
///
/// // Guests see only what changes nothing.
/// let builder = ServerBuilder::new("demo", "1.0.0")
///     .visible(|caller, item| caller.is_some() || item.hints().is_read_only());
/// ```
#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub(crate) kind: Kind,
    pub(crate) name: &'a str,
    pub(crate) uri: Option<&'a str>,
    pub(crate) hints: Hints,
}

impl Item<'_> {
    /// Whether it is a tool, a resource or a prompt.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its name, as it is listed.
    pub fn name(&self) -> &str {
        self.name
    }

    /// A resource's URI or template, as it was defined.
    pub fn uri(&self) -> Option<&str> {
        self.uri
    }

    /// What it says about its own behaviour.
    pub fn hints(&self) -> Hints {
        self.hints
    }
}
