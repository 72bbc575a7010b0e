//! The handle that adds and removes entries, and announces each change.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, OnceLock};

use super::changes::{Changes, Edit};
use super::entry::Entry;
use super::environment::Environment;
use super::input::Input;
use super::listeners::Listeners;
use super::snapshot::{Rules, Snapshot};
use crate::access::Caller;
use crate::error::BuildError;
use crate::handler::{Definition, Shared};
use crate::threads::lock;

/// Changes what a running server offers, and tells the clients that listen.
///
/// A handler asks for it with a `&Catalog` parameter. Other code gets it from
/// [`Server::catalog`](crate::http::Server::catalog) or
/// [`ServerCore::catalog`](crate::ServerCore::catalog). It is cheap to clone. Replicas each have
/// their own entries; with a [store](crate::ServerBuilder::store), they share the news that a
/// resource has changed.
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("demo", "1.0.0").build()?;
/// let catalog = server.catalog();
/// catalog.add(Tool::new("ping", "Answers", |(), _| Ok("pong")))?;
/// assert!(catalog.remove_tool("ping"));
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Clone)]
pub struct Catalog(Arc<Registry>);

// A change is made whole or not at all, and the hooks that it holds are run safe from their panics.
impl UnwindSafe for Catalog {}
impl RefUnwindSafe for Catalog {}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalog").finish_non_exhaustive()
    }
}

/// Tells other processes of a change. It gets a resource's URI, or `None` for the list of resources.
type Relay = Box<dyn Fn(Option<&str>) + Send + Sync>;

struct Registry {
    environment: Environment,
    /// Held only to copy or to replace the pointer.
    current: Mutex<Arc<Snapshot>>,
    /// Held while the next snapshot is made, so that no change undoes another.
    changing: Mutex<()>,
    listeners: Listeners,
    relay: OnceLock<Relay>,
}

impl Catalog {
    pub(crate) fn new(environment: Environment) -> Self {
        Self(Arc::new(Registry {
            environment,
            current: Mutex::default(),
            changing: Mutex::default(),
            listeners: Listeners::default(),
            relay: OnceLock::new(),
        }))
    }

    /// Gives it its first entries, and a sentence for each mistake in them.
    #[cold]
    pub(crate) fn fill(&self, definitions: Vec<Definition>, shared: &Arc<Shared>) -> Vec<String> {
        let environment = &self.0.environment;
        environment.shared.get_or_init(|| Arc::downgrade(shared));
        let (mut snapshot, mut problems) = (Snapshot::default(), Vec::new());
        // What a server announces must not depend on what it hides.
        snapshot.history.kinds = [self.may_hide(); 4];
        snapshot.history.hooks = environment.hooks.clone();
        // A definition that was refused still claims its name, so that a duplicate shows now.
        let mut refused: Vec<Source> = Vec::new();
        for definition in definitions.into_iter().filter(|one| environment.retains(one)) {
            let source = Source::of(&definition);
            let first = snapshot
                .get(definition.kind, definition.key())
                .map(|first| first.definition.place());
            let first = first.or_else(|| {
                Some(refused.iter().find(|other| other.clashes_with(&source))?.place.clone())
            });
            problems.extend(first.as_ref().map(|first| source.already_defined(first)));
            match self.check(definition) {
                Ok(entry) if first.is_none() => {
                    problems.extend(insert(&mut snapshot, &entry).err());
                }
                Ok(_) => {}
                Err(found) => {
                    problems.extend(found);
                    refused.push(source);
                }
            }
        }
        problems.extend(Self::broken_links(&snapshot, &refused));
        *lock(&self.0.current) = Arc::new(snapshot);
        problems
    }

    /// Adds a tool, resource or prompt, after the same checks as at start-up.
    pub fn add(&self, definition: impl Into<Definition>) -> Result<(), BuildError> {
        self.apply(Changes::new().add(definition))
    }

    /// Puts it in the place of the one with its name or URI, if there is one. No request finds neither.
    pub fn replace(&self, definition: impl Into<Definition>) -> Result<(), BuildError> {
        self.apply(Changes::new().replace(definition))
    }

    /// Removes a tool, and says whether there was one. Calls in flight finish.
    pub fn remove_tool(&self, name: &str) -> bool {
        self.commit(Changes::new().remove_tool(name)).is_ok_and(|count| count > 0)
    }

    /// Removes a resource or a template, by the URI that it was defined with. A view stays while a tool
    /// names it.
    pub fn remove_resource(&self, uri: &str) -> bool {
        self.commit(Changes::new().remove_resource(uri)).is_ok_and(|count| count > 0)
    }

    /// Removes a prompt, and says whether there was one.
    pub fn remove_prompt(&self, name: &str) -> bool {
        self.commit(Changes::new().remove_prompt(name)).is_ok_and(|count| count > 0)
    }

    /// Makes all the changes at one moment, or none of them, with one notification for each list.
    pub fn apply(&self, changes: Changes) -> Result<(), BuildError> {
        self.commit(changes).map(drop)
    }

    /// Counts the entries that came or went.
    fn commit(&self, Changes(edits): Changes) -> Result<usize, BuildError> {
        // Checking a definition may run its function, which may use the catalog itself. So it comes before the lock.
        let mut problems = Vec::new();
        let check = |edit: Edit| match edit {
            Edit::Remove(kind, key) => Some(Edit::Remove(kind, key)),
            Edit::Put { item, replaces } if !self.0.environment.retains(&item) => {
                replaces.then(|| Edit::Remove(item.kind, item.key().to_owned()))
            }
            Edit::Put { item, replaces } => {
                let entry = self.check(item).map_err(|found| problems.extend(found)).ok()?;
                Some(Edit::Put { item: entry, replaces })
            }
        };
        let edits: Vec<_> = edits.into_iter().filter_map(check).collect();

        let changing = lock(&self.0.changing);
        // Kept until the end, so that it is not freed under the lock that readers need.
        let previous = self.snapshot();
        let (mut next, mut touched) = (Snapshot::clone(&previous), Vec::new());
        for edit in edits {
            let (old, new) = match edit {
                Edit::Remove(kind, key) => (next.find(kind, &key, &|_| true).cloned(), None),
                Edit::Put { item, replaces } => {
                    (next.rival_of(&item).filter(|_| replaces).cloned(), Some(item))
                }
            };
            if let Some(old) = &old {
                next.remove(old);
            }
            problems.extend(new.iter().filter_map(|new| insert(&mut next, new).err()));
            touched.extend(old.into_iter().chain(new));
        }
        if problems.is_empty() {
            problems = Self::broken_links(&next, &[]);
        }
        if problems.is_empty() {
            *lock(&self.0.current) = Arc::new(next);
        }
        // Dropping an entry runs the user's code too.
        drop(changing);
        if !problems.is_empty() {
            return Err(BuildError::new(problems));
        }
        self.0.listeners.entries_changed(&touched);
        Ok(touched.len())
    }

    #[cold]
    fn check(&self, mut definition: Definition) -> Result<Arc<Entry>, Vec<String>> {
        let (source, mut problems) = (Source::of(&definition), Vec::new());
        for rules in definition.options.hooks.clone().all::<dyn Rules>() {
            problems.extend(rules.prepare(&mut definition, &self.0.environment));
        }
        match Entry::new(definition, &self.0.environment) {
            Ok(entry) if problems.is_empty() => Ok(Arc::new(entry)),
            entry => {
                problems.extend(entry.err().unwrap_or_default());
                Err(problems.iter().map(|problem| source.sentence(problem)).collect())
            }
        }
    }

    /// A link to a resource that was refused is no further mistake.
    #[cold]
    fn broken_links(snapshot: &Snapshot, refused: &[Source]) -> Vec<String> {
        let mut problems = Vec::new();
        for rules in snapshot.history.hooks.all::<dyn Rules>() {
            for (entry, uri, problem) in rules.broken_links(snapshot) {
                if !refused.iter().any(|one| one.label == Some(format!("resource `{uri}`"))) {
                    problems.push(Source::of(&entry.definition).sentence(&problem));
                }
            }
        }
        problems
    }

    /// Tells the clients that subscribed to `uri` to read it again.
    pub fn resource_changed(&self, uri: &str) {
        self.announce_here(uri);
        self.0.relay.get().inspect(|relay| relay(Some(uri)));
    }

    pub(crate) fn announce_here(&self, uri: &str) {
        self.0.listeners.resource_changed(uri, &self.snapshot());
    }

    /// Tells clients that a template's [`list`](crate::server::Resource::list) has changed.
    pub fn resource_list_changed(&self) {
        self.0.listeners.resource_list_changed();
        self.0.relay.get().inspect(|relay| relay(None));
    }

    pub(crate) fn set_relay(&self, relay: Relay) {
        self.0.relay.get_or_init(|| relay);
    }

    /// Gives the catalog for as long as it lives, without keeping it alive.
    pub(crate) fn downgrade(&self) -> impl Fn() -> Option<Self> + Send + Sync + use<> {
        let registry = Arc::downgrade(&self.0);
        move || registry.upgrade().map(Self)
    }

    /// The schema that an entry's arguments are held to.
    pub(crate) fn input_schema(&self, entry: &Entry) -> serde_json::Value {
        let input = Input::new(&entry.definition, &self.0.environment);
        input.ok().and_then(|(_, document)| document.parse().ok()).unwrap_or_default()
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.0.current))
    }

    /// That of each entry which has none of its own.
    pub(crate) fn time_limit(&self) -> Option<std::time::Duration> {
        self.0.environment.timeout
    }

    /// Whether a handler or a hook is `async`.
    pub(crate) fn is_async(&self) -> bool {
        self.0.environment.has_async_hooks || self.snapshot().history.async_handlers
    }

    /// Whether `visible` may hide entries.
    pub(crate) fn may_hide(&self) -> bool {
        self.0.environment.visibility.may_hide()
    }

    /// Whether what a resource gives may depend on who reads it. `caller` is that of a request.
    pub(crate) fn has_callers(&self, caller: Option<&Caller>) -> bool {
        caller.is_some() || self.0.environment.authenticates
    }

    pub(crate) fn listeners(&self) -> &Listeners {
        &self.0.listeners
    }
}

fn insert(snapshot: &mut Snapshot, entry: &Arc<Entry>) -> Result<(), String> {
    if let Some(rival) = snapshot.rival_of(entry) {
        return Err(Source::of(&entry.definition).already_defined(&rival.definition.place()));
    }
    snapshot.insert(entry);
    Ok(())
}

/// What a problem is said to be about.
struct Source {
    place: String,
    /// Such as ``tool `add` ``. A definition that only stands for a mistake has none.
    label: Option<String>,
}

impl Source {
    fn of(definition: &Definition) -> Self {
        let label = definition.options.mistake.is_none().then(|| format!("{definition:?}"));
        Self { place: definition.place(), label }
    }

    fn clashes_with(&self, other: &Self) -> bool {
        self.label.is_some() && self.label == other.label
    }

    fn sentence(&self, problem: &str) -> String {
        match &self.label {
            Some(label) => format!("{}: {label}: {problem}", self.place),
            None => format!("{}: {problem}", self.place),
        }
    }

    fn already_defined(&self, first: &str) -> String {
        self.sentence(&format!("it is already defined at {first}; rename or remove one of the two"))
    }
}
