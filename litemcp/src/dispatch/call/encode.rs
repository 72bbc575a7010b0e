//! The last step: writes an outcome as the reply that the client's revision expects.

use super::outcome::Outcome;
use super::target::Target;
use crate::catalog::Entry;
use crate::dispatch::reply;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::{Output, Payload};
use crate::json::{JsonWriter, Serialized};
use crate::protocol::{Cache, CacheScope, Content};
use crate::schema::WRAPPER_KEY;

/// An error is passed on, to be written like that of any other method.
pub(crate) fn encode(
    outcome: Outcome,
    request: &Request<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    match outcome {
        Outcome::Output(mut output) => {
            let least = output.size() + output.structured_size();
            reply::reserve(request.dispatcher, request.inbound, least)?;
            out.expect(least);
            let meta = output.meta_mut().map(std::mem::take).unwrap_or_default();
            let Request { dispatcher, inbound, .. } = request;
            reply::write_result_with_meta(
                dispatcher,
                inbound,
                ("complete", &meta),
                out,
                |result| {
                    write_output(output, request, target, result);
                },
            );
            Ok(CallStatus::Ok)
        }
        Outcome::Interim(interim) => interim.encode(request, target, out),
        Outcome::Error(error) => Err(error.into()),
        Outcome::Interrupted(_) => Err(Failure::AnsweredElsewhere),
    }
}

fn write_output(
    output: Output,
    request: &Request<'_>,
    target: &Target<'_>,
    result: &mut JsonWriter,
) {
    let (revision, options) =
        (request.inbound.negotiated.revision, &target.entry.definition.options);
    match output.0 {
        Payload::Tool { structured, mut content, .. } => {
            for block in &mut content {
                block.adapt_to(revision);
            }
            content.extend(request.inbound.notice.get().map(Content::text));
            write_tool_output(structured.as_ref(), &content, target.entry, result);
        }
        Payload::Resource(mut parts, fallback_type) => {
            for part in &mut parts {
                part.label(target.key, options.mime_type.as_deref().or(fallback_type));
            }
            // What depended on a user's answers is not what the next reader should get.
            let cache = if request.param("requestState").is_some() {
                Cache::default()
            } else if target.entry.may_be_hidden() {
                Cache { scope: CacheScope::Private, ..options.cache }
            } else {
                options.cache
            };
            cache.write(result.member("contents", &parts));
        }
        Payload::Prompt(mut messages) => {
            for message in &mut messages {
                message.content.adapt_to(revision);
            }
            result
                .optional("description", options.description.as_ref())
                .member("messages", &messages);
        }
    }
}

/// A value is sent twice: as `structuredContent`, and as text for clients that read only that.
pub(crate) fn write_tool_output(
    structured: Option<&Serialized>,
    blocks: &[Content],
    entry: &Entry,
    result: &mut JsonWriter,
) {
    let Some(structured) = structured else {
        result.member("content", blocks);
        return;
    };
    let wrapped;
    let mut json = structured.text();
    if entry.output.as_ref().map_or(!json.starts_with('{'), |schema| schema.wraps) {
        wrapped = JsonWriter::object_text(|wrapper| {
            wrapper.expect(json.len());
            wrapper.key(WRAPPER_KEY).raw(json);
        });
        json = &wrapped;
    }
    result.key("content").array(|content| {
        content.object(|copy| {
            copy.member("type", "text").key("text").quoted(json);
        });
        for block in blocks {
            content.value(block);
        }
    });
    result.key("structuredContent").raw(json);
}
