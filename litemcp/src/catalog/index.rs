//! The entries of one list, sorted by their keys.

use std::sync::{Arc, OnceLock};

use super::entry::Entry;
use crate::json::{Json, JsonWriter};

/// Among a definition's extensions, it leaves that out of the lists of a client whose capabilities fail the test.
pub(crate) struct ClientTest(pub(crate) fn(Json<'_>) -> bool);

#[derive(Default)]
pub(crate) struct Index {
    entries: Vec<Arc<Entry>>,
    with_scopes: usize,
    /// It is made when it is first needed. It is `None` if some clients are not told of all entries.
    whole_list: OnceLock<Option<String>>,
}

/// A copy is made to be changed, so it leaves behind what was made from the entries.
impl Clone for Index {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), with_scopes: self.with_scopes, ..Self::default() }
    }
}

impl Index {
    fn search(&self, key: &str) -> Result<usize, usize> {
        self.entries.binary_search_by(|entry| (*entry.key).cmp(key))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Arc<Entry>> {
        self.entries.get(self.search(key).ok()?)
    }

    pub(crate) fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    pub(crate) fn after(&self, key: &str) -> &[Arc<Entry>] {
        &self.entries[self.search(key).map_or_else(|next| next, |own| own + 1)..]
    }

    /// The entries whose keys sort next to `key`, so that looking for a similar one has a bound.
    pub(super) fn near(&self, key: &str) -> &[Arc<Entry>] {
        const EACH_WAY: usize = 1000;
        let (Ok(place) | Err(place)) = self.search(key);
        &self.entries[place.saturating_sub(EACH_WAY)..self.entries.len().min(place + EACH_WAY)]
    }

    /// Whether some callers lack the scopes for a part of it.
    pub(crate) fn has_scopes(&self) -> bool {
        self.with_scopes > 0
    }

    /// The JSON array of all listings, unless scopes or a [`ClientTest`] keep some from a client.
    pub(crate) fn whole_list(&self) -> Option<&str> {
        let make = || {
            let is_tested = |entry: &Arc<Entry>| {
                entry.definition.options.extensions.get::<ClientTest>().is_some()
            };
            (!self.has_scopes() && !self.entries.iter().any(is_tested)).then(|| {
                let mut list = JsonWriter::default();
                list.raw_array(&mut self.entries.iter().map(|entry| &*entry.listing));
                list.into_one_line()
            })
        };
        self.whole_list.get_or_init(make).as_deref()
    }

    /// The key must be new.
    pub(super) fn insert(&mut self, entry: Arc<Entry>) {
        let (Ok(place) | Err(place)) = self.search(entry.definition.key());
        self.with_scopes += usize::from(!entry.is_open_to(None));
        self.entries.insert(place, entry);
        self.whole_list.take();
    }

    pub(super) fn remove(&mut self, entry: &Entry) {
        if let Ok(place) = self.search(entry.definition.key()) {
            self.with_scopes -= usize::from(!entry.is_open_to(None));
            self.entries.remove(place);
            self.whole_list.take();
        }
    }
}
