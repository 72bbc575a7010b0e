//! The entries of a server at one moment. A change makes a new snapshot, so no reader waits for it.

use std::any::Any;
use std::sync::Arc;

use super::entry::Entry;
use super::environment::Environment;
use super::index::Index;
use crate::handler::{Definition, Kind};
use crate::json::Document;
use crate::threads::Hooks;

/// Tells the entries that a search may find.
pub(crate) type Exists<'e> = &'e dyn Fn(&Entry) -> bool;

/// Snapshots share the lists that a change has not touched.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(crate) tools: Arc<Index>,
    pub(crate) resources: Arc<Index>,
    pub(crate) templates: Arc<Index>,
    pub(crate) prompts: Arc<Index>,
    methods: Arc<Index>,
    /// The indexes of the [`Lookup`].
    pub(crate) uris: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) history: History,
}

/// What the server has ever held. A client keeps the capabilities that it was told, so removing
/// the last tool must give an empty list and not an unknown method.
#[derive(Clone, Default)]
pub(crate) struct History {
    pub(super) kinds: [bool; 4],
    pub(crate) time_limits: bool,
    pub(crate) async_handlers: bool,
    /// What its entries have brought along.
    pub(crate) hooks: Hooks,
}

impl History {
    pub(crate) fn offers(&self, kind: Kind) -> bool {
        self.kinds[kind as usize]
    }
}

impl Snapshot {
    pub(super) fn insert(&mut self, entry: &Arc<Entry>) {
        let definition = &entry.definition;
        self.history.kinds[definition.kind as usize] = true;
        self.history.time_limits |= entry.timeout.is_some();
        self.history.async_handlers |= definition.options.signature.is_async;
        self.history.hooks.add_all(&definition.options.hooks);
        self.index_of(entry).insert(Arc::clone(entry));
        definition.options.hooks.first::<dyn Lookup>().inspect(|lookup| lookup.insert(self, entry));
    }

    pub(super) fn remove(&mut self, entry: &Arc<Entry>) {
        self.index_of(entry).remove(entry);
        let lookup = entry.definition.options.hooks.first::<dyn Lookup>();
        lookup.inspect(|lookup| lookup.remove(self, entry));
    }

    /// Absent while the server has never had a resource.
    pub(super) fn lookup(&self) -> Option<&'static dyn Lookup> {
        self.history.hooks.first()
    }

    fn index_of(&mut self, entry: &Entry) -> &mut Index {
        Arc::make_mut(match entry.definition.kind {
            Kind::Tool => &mut self.tools,
            Kind::Prompt => &mut self.prompts,
            Kind::Method => &mut self.methods,
            Kind::Resource if entry.is_template() => &mut self.templates,
            Kind::Resource => &mut self.resources,
        })
    }

    /// The entries that `key` may be a misspelling of.
    pub(crate) fn near(&self, kind: Kind, key: &str) -> impl Iterator<Item = &Arc<Entry>> {
        let (first, second) = match kind {
            Kind::Tool => (self.tools.near(key), &[][..]),
            Kind::Prompt => (self.prompts.near(key), &[][..]),
            Kind::Method => (self.methods.near(key), &[][..]),
            Kind::Resource => (self.resources.near(key), self.templates.near(key)),
        };
        first.iter().chain(second)
    }

    pub(crate) fn has_scoped_resources(&self) -> bool {
        self.resources.has_scopes() || self.templates.has_scopes()
    }

    /// By name, or by a resource's URI or template exactly as it was registered.
    pub(crate) fn get(&self, kind: Kind, key: &str) -> Option<&Arc<Entry>> {
        match kind {
            Kind::Tool => self.tools.get(key),
            Kind::Prompt => self.prompts.get(key),
            Kind::Method => self.methods.get(key),
            Kind::Resource => self.resources.get(key).or_else(|| self.templates.get(key)),
        }
    }

    /// Like [`Self::get`], but a URI may also be an equivalent one.
    pub(crate) fn find(&self, kind: Kind, key: &str, exists: Exists<'_>) -> Option<&Arc<Entry>> {
        let equivalent =
            || self.lookup().filter(|_| kind == Kind::Resource)?.find(self, key, exists);
        self.get(kind, key).filter(|entry| exists(entry)).or_else(equivalent)
    }

    /// The resource that serves `uri`, with its variables.
    pub(crate) fn resolve(
        &self,
        uri: &str,
        exists: Exists<'_>,
    ) -> Option<(&Arc<Entry>, Document<'static>)> {
        self.lookup()?.resolve(self, uri, exists)
    }

    /// An entry that would answer the same requests as `entry`.
    pub(super) fn rival_of(&self, entry: &Entry) -> Option<&Arc<Entry>> {
        if entry.is_template() {
            return self.lookup()?.rival_of(self, entry);
        }
        self.get(entry.definition.kind, entry.definition.key())
    }
}

/// What a kind or an extension has to say about the definitions that have it among their hooks.
pub(crate) trait Rules: Send + Sync {
    /// Completes a definition before it is compiled, and gives its mistakes.
    fn prepare(&self, definition: &mut Definition, environment: &Environment) -> Vec<String>;

    /// Each entry that refers to a resource which is not there, with that URI and the mistake in words.
    fn broken_links<'s>(&self, _catalog: &'s Snapshot) -> Vec<(&'s Entry, &'s str, String)> {
        Vec::new()
    }
}

/// Finds resources by any spelling of a URI. It keeps its indexes in [`Snapshot::uris`].
pub(crate) trait Lookup: Send + Sync {
    fn insert(&self, catalog: &mut Snapshot, entry: &Arc<Entry>);

    fn remove(&self, catalog: &mut Snapshot, entry: &Arc<Entry>);

    /// The template that matches the same URIs as `entry`, which is a template too.
    fn rival_of<'s>(&self, catalog: &'s Snapshot, entry: &Entry) -> Option<&'s Arc<Entry>>;

    /// The resource or template that was defined with an equivalent URI.
    fn find<'s>(
        &self,
        catalog: &'s Snapshot,
        uri: &str,
        exists: Exists<'_>,
    ) -> Option<&'s Arc<Entry>>;

    /// The resource that serves `uri`, with its variables. A fixed URI wins over any template.
    fn resolve<'s>(
        &self,
        catalog: &'s Snapshot,
        uri: &str,
        exists: Exists<'_>,
    ) -> Option<(&'s Arc<Entry>, Document<'static>)>;

    /// It is the same for equivalent URIs.
    fn hash(&self, uri: &str) -> u64;

    /// Whether a function of the entry decides who may subscribe to it.
    fn is_guarded(&self, entry: &Entry) -> bool;
}
