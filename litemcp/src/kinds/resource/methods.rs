//! `resources/list`, and the URIs of `subscriptions/listen`.

use std::borrow::Cow;
use std::collections::BinaryHeap;

use super::lookup::watched;
use super::subscription::{runs_user_code, vet_subscription};
use super::{Resources, Settings};
use crate::catalog::Watched;
use crate::dispatch::call::run_callback;
use crate::dispatch::methods::list::{read_cursor, visible, write_page};
use crate::dispatch::methods::listen::URIS;
use crate::dispatch::{CallStatus, Fault, MAX_NAME_BYTES, Methods, Request, access};
use crate::error::Failure;
use crate::json::{Json, JsonWriter, Shape};
use crate::jsonrpc::RpcError;

const MAX_URIS: usize = 1024;

impl Methods for Resources {
    fn serve(
        &self,
        request: &Request<'_>,
        out: &mut JsonWriter,
    ) -> Result<Option<CallStatus>, Failure> {
        request.asks_for("resources/list").then(|| list(request, out)).transpose()
    }

    fn watch(
        &self,
        request: &Request<'_>,
        uris: Json<'_>,
    ) -> Result<Option<Vec<Watched>>, Failure> {
        read_uris(request, uris).map(Some)
    }
}

/// The fixed resources, merged with those that templates list.
fn list(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    let (after, catalog) = (read_cursor(request)?, &request.catalog);
    // One more than a page shows that there is a next one.
    let most = request.dispatcher.settings.page_size.saturating_add(1);
    let fixed = visible(catalog.resources.after(&after), request).take(most);
    let mut items: BinaryHeap<_> = fixed
        .map(|entry| (Cow::from(entry.definition.key()), false, Cow::from(&entry.listing)))
        .collect();

    let listers: Vec<_> = visible(catalog.templates.entries(), request)
        .filter_map(|entry| Some((entry, Settings::of(&entry.definition).lister.as_ref()?)))
        .collect();
    if !listers.is_empty() {
        access::charge(request)?;
    }
    for (entry, lister) in
        listers.iter().filter(|(entry, _)| access::authorize(request, entry, None).is_ok())
    {
        let media_type = Settings::of(&entry.definition).mime_type.as_deref();
        let listed = run_callback(request, entry, |ctx| lister(ctx, media_type))?;
        let later = listed.into_iter().filter(|(uri, _)| *uri > after);
        items.extend(later.map(|(uri, json)| (uri.into(), true, json.into())));
    }
    // A fixed resource comes before one that a template lists under the same URI.
    let mut items = items.into_sorted_vec();
    items.dedup_by(|(one, ..), (other, ..)| one == other);
    Ok(request.succeed(out, |result| {
        write_page(
            request,
            "resources",
            items.iter().map(|(uri, _, json)| (&**uri, &**json)),
            result,
        );
        request.write_list_cache(catalog.has_scoped_resources() || !listers.is_empty(), result);
    }))
}

fn read_uris(request: &Request<'_>, list: Json<'_>) -> Result<Vec<Watched>, Failure> {
    let uris: Option<Vec<_>> = match list.shape() {
        Shape::Array(items) if items.len() <= MAX_URIS => {
            items.map(|uri| uri.as_str().filter(|uri| uri.len() <= MAX_NAME_BYTES)).collect()
        }
        _ => None,
    };
    let uris = uris.ok_or_else(|| {
        RpcError::invalid_params(format!("`{URIS}` must be a list of at most {MAX_URIS} URIs, each of at most {MAX_NAME_BYTES} bytes"))
    })?;
    if request.dispatcher.settings.rate_limit.is_some() {
        // The request itself has paid for the first. All are paid for before any runs.
        let costly = uris.iter().filter(|uri| runs_user_code(request, uri));
        costly.skip(1).try_for_each(|_| access::charge(request))?;
    }
    let granted = |uri| match vet_subscription(request, uri) {
        Ok(is_vetted) => Some(Ok(watched(uri, is_vetted))),
        Err(Failure::AnsweredElsewhere) => Some(Err(Failure::AnsweredElsewhere)),
        Err(Failure::Call(error)) => {
            request.dispatcher.observers.fault(&Fault::new(&request.inbound.method, &error));
            None
        }
        Err(_) => None,
    };
    uris.into_iter().filter_map(granted).collect()
}
