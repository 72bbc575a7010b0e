//! What reading a resource adds to the steps of a call.

use super::lookup::{aliases, template_of};
use super::{Resources, Settings};
use crate::catalog::Entry;
use crate::dispatch::call::{Steps, Target};
use crate::dispatch::{Request, access};
use crate::error::{Failure, ToolError};
use crate::handler::Payload;
use crate::json::{Json, JsonWriter, pointer_to};
use crate::protocol::{Cache, CacheScope};

impl Steps for Resources {
    fn authorize(
        &self,
        request: &Request<'_>,
        target: &Target<'_>,
        mended: Option<Json<'_>>,
    ) -> Result<(), Failure> {
        let Some((template, mended)) = template_of(target.entry).zip(mended) else {
            return authorize_aliases(request, target.entry, target.key);
        };
        // `users://1.0` gives the handler the same number as `users://1`.
        let value_of = |name: &str| target.arguments().get(name).and(mended.get(name));
        authorize_aliases(request, target.entry, &template.expand(value_of))
    }

    fn check_variable(&self, entry: &Entry, name: &str, value: &str) -> Result<(), ToolError> {
        let guarded = template_of(entry).filter(|_| !Settings::of(&entry.definition).allow_paths);
        guarded.and_then(|template| template.escape_in(name, value)).map_or(Ok(()), |why| {
            let message = format!("{why}, which could leave a folder; a resource takes that only with `allow_paths`, and should then open any file through a `litemcp_local::Workspace`");
            Err(ToolError::invalid_arguments(Vec::new()).with_issue(pointer_to("", name), message))
        })
    }

    fn write(
        &self,
        output: Payload,
        request: &Request<'_>,
        target: &Target<'_>,
        result: &mut JsonWriter,
    ) {
        let Payload::Resource(mut parts, fallback_type) = output else { return };
        let Settings { mime_type, cache, .. } = Settings::of(&target.entry.definition);
        for part in &mut parts {
            part.label(target.key, mime_type.as_deref().or(fallback_type));
        }
        // What depended on a user's answers is not what the next reader should get.
        let cache = if request.param("requestState").is_some() {
            Cache::default()
        } else if target.entry.may_be_hidden() {
            Cache { scope: CacheScope::Private, ..*cache }
        } else {
            *cache
        };
        cache.write(
            result.key("contents").array(|list| parts.iter().for_each(|part| part.write(list))),
        );
    }
}

/// A template's handler cannot tell `users://admin?` from `users://admin`. So its caller must also
/// be allowed to use each resource that `uri` is another way to write.
fn authorize_aliases(request: &Request<'_>, entry: &Entry, uri: &str) -> Result<(), Failure> {
    if !request.catalog.has_scoped_resources() && request.dispatcher.settings.authorizers.is_empty()
    {
        return Ok(());
    }
    // A hook that guards a fixed resource by its URI knows it as it was defined.
    let named = |other: &Entry| other.is_template().then_some(uri);
    let all = aliases(&request.catalog, uri, entry, &request.exists());
    all.into_iter().try_for_each(|other| access::authorize(request, other, named(other)))
}
