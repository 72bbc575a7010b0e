//! The list methods, page by page.
//!
//! A cursor is the key of the last item that was sent. It needs no memory, works on any replica,
//! and neither skips nor repeats an item when the list changes between pages.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use super::Dispatcher;
use super::message::{Call, invalid_params};
use super::reply::{Done, Failure};
use crate::base64;
use crate::json::Writer;
use crate::jsonrpc::RpcError;
use crate::protocol::{Cache, CacheScope};
use crate::registry::{Entry, Shelf, Shelves};

const CURSOR_PREFIX: &str = "v1.";

/// The key after which the page starts; no key is empty.
fn read_cursor(call: &Call<'_>) -> Result<String, RpcError> {
    let Some(cursor) = call.param("cursor") else { return Ok(String::new()) };
    let bytes = cursor.as_str().and_then(|text| match text {
        "" => Some(Vec::new()),
        _ => base64::decode(text.strip_prefix(CURSOR_PREFIX)?),
    });
    let key = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    key.ok_or_else(|| invalid_params("`cursor` must be the `nextCursor` of an earlier page"))
}

fn visible_after<'s>(
    entries: &'s Shelf,
    after: &str,
    call: &Call<'s>,
) -> impl Iterator<Item = (&'s String, &'s Arc<Entry>)> + use<'s> {
    let caller = call.sender.caller.as_ref();
    let rest = entries.range::<str, _>((Bound::Excluded(after), Bound::Unbounded));
    rest.filter(move |(_, entry)| entry.is_open_to(caller))
}

fn has_scopes(entries: &Shelf) -> bool {
    entries.values().any(|entry| !entry.is_open_to(None))
}

impl Dispatcher {
    pub(super) fn list(
        &self,
        call: &Call<'_>,
        member: &str,
        pick: fn(&Shelves) -> &Shelf,
        out: &mut Vec<u8>,
    ) -> Result<Done, Failure> {
        let after = read_cursor(call)?;
        let all = self.catalog.shelves();
        let entries = pick(&all);
        let mut items =
            visible_after(entries, &after, call).map(|(key, entry)| (&**key, &*entry.listing));
        self.write_page(member, &mut items, out);
        self.list_cache(|| has_scopes(entries)).write(out);
        Ok(Done::Complete)
    }

    /// The fixed resources, merged with those that templates list.
    pub(super) fn list_resources(
        self: &Arc<Self>,
        call: &Call<'_>,
        out: &mut Vec<u8>,
    ) -> Result<Done, Failure> {
        let after = read_cursor(call)?;
        let enough = self.settings.page_size.saturating_add(1);
        let shelves = self.catalog.shelves();
        let fixed: Vec<_> = visible_after(&shelves.resources, &after, call)
            .take(enough)
            .map(|(_, e)| Arc::clone(e))
            .collect();
        let templates = visible_after(&shelves.templates, "", call).map(|(_, entry)| entry);
        let listing: Vec<_> =
            templates.filter(|e| e.definition.options.lister.is_some()).cloned().collect();
        let cache = self.list_cache(|| {
            !listing.is_empty() || has_scopes(&shelves.resources) || has_scopes(&shelves.templates)
        });
        drop(shelves);

        let mut items: BTreeMap<String, Cow<'_, [u8]>> = BTreeMap::new();
        if !listing.is_empty() {
            self.charge(call)?;
        }
        for entry in listing.iter().filter(|entry| self.authorize(call, entry).is_ok()) {
            let options = &entry.definition.options;
            let Some(lister) = &options.lister else { continue };
            let ctx = self.context(call, entry)?;
            let links = self.supervise(call, entry, &ctx, || lister(&ctx))??;
            for mut link in links.into_iter().filter(|link| link.uri > after) {
                link.mime_type = link.mime_type.or_else(|| options.mime_type.clone());
                let mut json = Vec::new();
                json.value(&link);
                items.insert(link.uri, json.into());
            }
        }
        for entry in &fixed {
            items.insert(entry.definition.key().to_owned(), Cow::Borrowed(&entry.listing));
        }
        self.write_page("resources", &mut items.iter().map(|(key, json)| (&**key, &**json)), out);
        cache.write(out);
        Ok(Done::Complete)
    }

    fn write_page(
        &self,
        member: &str,
        items: &mut dyn Iterator<Item = (&str, &[u8])>,
        out: &mut Vec<u8>,
    ) {
        let mut last = "";
        out.value(member).raw(":[").separated(
            items.take(self.settings.page_size),
            |out, (key, json)| {
                out.raw(json);
                last = key;
            },
        );
        out.raw("],");
        if items.next().is_some() {
            let cursor = [CURSOR_PREFIX, &base64::encode(last.as_bytes())].concat();
            out.raw(r#""nextCursor":"#).value(&cursor).raw(",");
        }
    }

    /// A list that can differ between callers is private, whatever the setting says.
    fn list_cache(&self, differs: impl FnOnce() -> bool) -> Cache {
        match self.settings.list_cache {
            Cache { ttl, scope: CacheScope::Public } if differs() => {
                Cache { ttl, scope: CacheScope::Private }
            }
            cache => cache,
        }
    }
}
