//! What a server does with a store that it is given, beside keeping records there.

use std::sync::Arc;

use super::rate_limit::count_in;
use super::{Storage, Store};
use crate::catalog::Catalog;
use crate::dispatch::{CallStatus, Dispatcher, Fault};
use crate::http;

/// The text of its signals is a URI.
const RESOURCE: &str = "resource";
const RESOURCE_LIST: &str = "resource-list";

#[inline]
pub(crate) fn install(
    dispatcher: &mut Dispatcher,
    http: &mut http::Settings,
    store: Box<dyn Store>,
) {
    let storage = Storage::shared(store, &dispatcher.settings.name);
    let limit = &mut dispatcher.settings.rate_limit;
    *limit = limit.take().map(|limit| count_in(&storage, limit));
    relay_changes(&dispatcher.catalog, &storage);

    let (probed, observers) = (Arc::clone(&storage), dispatcher.observers.clone());
    http.pages.checks.push(Box::new(move || probed.check_writes()));
    let _ = storage.on_outage.set(Box::new(move |error| {
        observers
            .fault(&Fault { status: Some(CallStatus::Failed), ..Fault::new("the store", error) });
    }));
    dispatcher.extensions.insert(storage);
}

/// Exchanges the news of changed resources with the replicas.
#[inline]
fn relay_changes(catalog: &Catalog, storage: &Arc<Storage>) {
    let (for_resources, for_list) = (catalog.downgrade(), catalog.downgrade());
    let watches = [
        storage.watch(RESOURCE, move |uri| {
            let Some(catalog) = for_resources() else { return };
            match uri {
                Some(uri) => catalog.announce_here(uri),
                None => catalog.listeners().any_resource_may_have_changed(&catalog.snapshot()),
            }
        }),
        storage.watch(RESOURCE_LIST, move |_| {
            for_list().inspect(|catalog| catalog.listeners().resource_list_changed());
        }),
    ];
    let storage = Arc::clone(storage);
    catalog.set_relay(Box::new(move |uri| {
        // The closure keeps the watches alive for as long as the relay lives.
        let _watches = &watches;
        storage.signal_replicas(uri.map_or(RESOURCE_LIST, |_| RESOURCE), uri.unwrap_or_default());
    }));
}
