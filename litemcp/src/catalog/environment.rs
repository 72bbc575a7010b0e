//! The settings of a server that bear on each of its definitions.

use std::any::TypeId;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use crate::access::{Caller, Item};
use crate::handler::{CallContext, Definition, Shared};
use crate::threads::Hooks;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Environment {
    pub(crate) state_types: Vec<TypeId>,
    /// Those of them that are made for each call.
    pub(crate) types_per_call: Vec<TypeId>,
    pub(crate) authenticates: bool,
    pub(crate) has_async_hooks: bool,
    pub(crate) lists_regardless_of_scopes: bool,
    pub(crate) lenient: bool,
    pub(crate) allows_unknown_arguments: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) visibility: Visibility,
    /// The `retain` hooks.
    pub(crate) filters: Vec<Filter>,
    /// Whether the server only describes itself, and so may lack what its handlers need.
    pub(crate) is_preview: bool,
    /// Those that the server has without any entry.
    pub(crate) hooks: Hooks,
    /// Weak, since the state holds the catalog.
    pub(super) shared: OnceLock<Weak<Shared>>,
}

impl Environment {
    /// A mistake is kept, so that it is reported.
    pub(crate) fn retains(&self, definition: &Definition) -> bool {
        definition.options.is_list
            || definition.options.mistake.is_some()
            || self.filters.iter().all(|keep| definition.passes(keep))
    }

    /// One with the server's state, but of no request.
    pub(crate) fn context(&self) -> Arc<CallContext> {
        let shared = self.shared.get().and_then(Weak::upgrade);
        Arc::new(CallContext { shared, is_preview: true, ..CallContext::default() })
    }
}

type Filter = Box<dyn Fn(&Item<'_>) -> bool + Send + Sync>;
type Hook = Arc<dyn Fn(Option<&Caller>, &Item<'_>) -> bool + Send + Sync>;

/// The `visible` hooks.
#[derive(Clone, Default)]
pub(crate) struct Visibility(pub(crate) Vec<Hook>);

impl Visibility {
    pub(crate) fn may_hide(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn shows(&self, caller: Option<&Caller>, definition: &Definition) -> bool {
        self.0.iter().all(|hook| definition.passes(&|item| hook(caller, item)))
    }
}
