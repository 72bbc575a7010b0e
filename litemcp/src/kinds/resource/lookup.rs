//! Finds the resource that serves a URI, however that is spelled.

use std::collections::BinaryHeap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, LazyLock, OnceLock};

use super::{Resources, Settings};
use crate::catalog::{Entry, Exists, Lookup, Snapshot, Watched};
use crate::handler::Definition;
use crate::json::Document;
use crate::uri::{Key, Prefilter, Reading, Uri, UriTemplate, Variables};

/// Matching takes the URI's length times the template's, so the first is bounded.
const MAX_URI_BYTES: usize = 8 * 1024;

/// What follows from the URI of a definition.
pub(super) struct Address {
    /// The error says what is wrong with the URI.
    pub(super) template: Result<UriTemplate, String>,
    /// It is the same for each way to write the URI.
    loose_key: Key,
    /// The template without its names.
    outline: String,
}

impl Address {
    pub(super) fn new(uri: &str) -> Self {
        let template = UriTemplate::parse(uri);
        let outline = template.iter().map(UriTemplate::outline).collect();
        Self { template, loose_key: Uri::parse(uri).loose_key(), outline }
    }

    pub(super) fn of(definition: &Definition) -> &Self {
        definition.options.extensions.get_or_insert_with(|| Self::new(&definition.uri))
    }
}

/// `None` for a resource whose URI has no variables.
pub(super) fn template_of(entry: &Entry) -> Option<&UriTemplate> {
    Address::of(&entry.definition).template.as_ref().ok().filter(|_| entry.is_template())
}

pub(crate) fn watched(uri: &str, is_vetted: bool) -> Watched {
    Watched { key: Resources.hash(uri), uri: uri.into(), is_vetted }
}

#[derive(Clone, Default)]
struct Indexes {
    /// The resources and templates, sorted by their loose keys.
    by_uri: Vec<Arc<Entry>>,
    /// The templates, sorted by their outlines.
    by_outline: Vec<Arc<Entry>>,
    /// It is made when it is first needed, and gives places in the snapshot's list of templates.
    prefilter: Arc<OnceLock<Prefilter>>,
}

impl Indexes {
    fn of(catalog: &Snapshot) -> &Self {
        static EMPTY: LazyLock<Indexes> = LazyLock::new(Indexes::default);
        catalog.uris.as_ref().and_then(|own| own.downcast_ref()).unwrap_or(&EMPTY)
    }

    fn change(catalog: &mut Snapshot, change: impl FnOnce(&mut Self)) {
        let mut own: Arc<Self> =
            catalog.uris.take().and_then(|own| own.downcast().ok()).unwrap_or_default();
        let indexes = Arc::make_mut(&mut own);
        indexes.prefilter = Arc::default();
        change(indexes);
        catalog.uris = Some(own);
    }

    fn place_by_outline(&self, entry: &Entry) -> Result<usize, usize> {
        let outline = &Address::of(&entry.definition).outline;
        self.by_outline
            .binary_search_by(|other| Address::of(&other.definition).outline.cmp(outline))
    }

    fn place_by_uri(&self, key: &Key) -> usize {
        self.by_uri.partition_point(|other| Address::of(&other.definition).loose_key < *key)
    }

    fn loosely_equal_to(&self, uri: &Uri) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        let key = uri.loose_key();
        let from = self.by_uri[self.place_by_uri(&key)..].iter();
        from.take_while(move |entry| Address::of(&entry.definition).loose_key == key)
    }

    fn equivalent_to(&self, uri: &Uri) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        let key = uri.key();
        self.loosely_equal_to(uri)
            .filter(move |entry| Uri::parse(&entry.definition.uri).key() == key)
    }
}

impl Lookup for Resources {
    fn insert(&self, catalog: &mut Snapshot, entry: &Arc<Entry>) {
        Indexes::change(catalog, |indexes| {
            let key = &Address::of(&entry.definition).loose_key;
            let place = indexes
                .by_uri
                .partition_point(|other| Address::of(&other.definition).loose_key <= *key);
            indexes.by_uri.insert(place, Arc::clone(entry));
            if let (true, Err(place)) = (entry.is_template(), indexes.place_by_outline(entry)) {
                indexes.by_outline.insert(place, Arc::clone(entry));
            }
        });
    }

    fn remove(&self, catalog: &mut Snapshot, entry: &Arc<Entry>) {
        Indexes::change(catalog, |Indexes { by_uri, by_outline, .. }| {
            for list in [by_uri, by_outline] {
                list.retain(|other| !Arc::ptr_eq(other, entry));
            }
        });
    }

    fn rival_of<'s>(&self, catalog: &'s Snapshot, entry: &Entry) -> Option<&'s Arc<Entry>> {
        let indexes = Indexes::of(catalog);
        indexes.by_outline.get(indexes.place_by_outline(entry).ok()?)
    }

    fn find<'s>(
        &self,
        catalog: &'s Snapshot,
        uri: &str,
        exists: Exists<'_>,
    ) -> Option<&'s Arc<Entry>> {
        let uri = Uri::parse(Some(uri).filter(|uri| uri.len() <= MAX_URI_BYTES)?);
        Indexes::of(catalog).equivalent_to(&uri).find(|entry| exists(entry))
    }

    fn resolve<'s>(
        &self,
        catalog: &'s Snapshot,
        text: &str,
        exists: Exists<'_>,
    ) -> Option<(&'s Arc<Entry>, Document<'static>)> {
        let fixed = |entry| (entry, Document::empty_object());
        if let Some(entry) = catalog.resources.get(text).filter(|entry| exists(entry)) {
            return Some(fixed(entry));
        }
        let uri = Uri::parse(Some(text).filter(|text| text.len() <= MAX_URI_BYTES)?);
        let mut equivalent = Indexes::of(catalog).equivalent_to(&uri);
        equivalent.find(|entry| !entry.is_template() && exists(entry)).map(fixed).or_else(|| {
            let (entry, variables) = best_template(catalog, (&uri, text), Reading::Normal, exists)?;
            Some((entry, Document::from_value(&variables.into()).ok()?))
        })
    }

    fn hash(&self, uri: &str) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(Uri::parse(uri).key())
    }

    fn is_guarded(&self, entry: &Entry) -> bool {
        Settings::of(&entry.definition).guard.is_some()
    }
}

/// The other resources that `text`, which `entry` serves, is a way to write once it is decoded.
pub(super) fn aliases<'s>(
    catalog: &'s Snapshot,
    text: &str,
    entry: &Entry,
    exists: Exists<'_>,
) -> Vec<&'s Arc<Entry>> {
    let Some(own) = template_of(entry) else { return Vec::new() };
    let serving = |uri: &Uri| {
        let equal = Indexes::of(catalog).loosely_equal_to(uri);
        let mut found: Vec<_> =
            equal.filter(|other| !other.is_template() && exists(other)).collect();
        if found.is_empty() {
            let best = best_template(catalog, (uri, text), Reading::Decoded, exists);
            found.extend(best.map(|(other, _)| other));
        }
        found
    };
    let decoded = Uri::parse(text).decoded();
    let mut found = serving(&decoded);
    // Without its query, `find://all?q={q}` names nothing, though a catch-all would take it.
    let is_as_specific = |other: &&Arc<Entry>| {
        let parsed = Address::of(&other.definition).template.as_ref();
        parsed.map_or(0, |parsed| parsed.specificity.0) >= own.specificity.0
    };
    found.extend(serving(&decoded.bare()).into_iter().filter(is_as_specific));
    found.dedup_by(|one, other| Arc::ptr_eq(one, other));
    found.retain(|other| !std::ptr::eq(Arc::as_ptr(other), entry));
    found
}

fn best_template<'s>(
    catalog: &'s Snapshot,
    (uri, text): (&Uri, &str),
    reading: Reading,
    exists: Exists<'_>,
) -> Option<(&'s Arc<Entry>, Variables)> {
    let templates = catalog.templates.entries();
    let prefilter = Indexes::of(catalog).prefilter.get_or_init(|| {
        let mut prefilter = Prefilter::new();
        for (place, entry) in templates.iter().enumerate() {
            for literals in template_of(entry).iter().flat_map(|template| &template.literals) {
                prefilter.insert(literals, place);
            }
        }
        prefilter
    });
    let with_defaults = uri.with_scheme_defaults();
    let forms = || [uri].into_iter().chain(&with_defaults);
    let rank = |place: usize| {
        let template = template_of(&templates[place])?;
        Some((template.specificity, template.starts_like(text), place))
    };
    let candidates = forms().flat_map(|form| prefilter.candidates(form)).filter_map(rank);
    let mut candidates = candidates.collect::<BinaryHeap<_>>().into_sorted_vec();
    candidates.dedup();
    candidates.into_iter().rev().find_map(|(.., place)| {
        let entry = &templates[place];
        let variables = forms().find_map(|form| template_of(entry)?.matches(form, reading))?;
        exists(entry).then_some((entry, variables))
    })
}
