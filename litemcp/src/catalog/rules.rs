use super::entry::Entry;
use super::environment::Environment;
use super::snapshot::Snapshot;
use crate::handler::Definition;

/// What an extension has to say about definitions.
pub(crate) trait Rules: Send + Sync {
    /// Completes a definition before it is compiled, and gives its mistakes.
    fn prepare(&self, definition: &mut Definition, environment: &Environment) -> Vec<String>;

    /// Each entry that refers to a resource which is not there, with that URI and the mistake in words.
    fn broken_links<'s>(&self, _catalog: &'s Snapshot) -> Vec<(&'s Entry, &'s str, String)> {
        Vec::new()
    }
}
