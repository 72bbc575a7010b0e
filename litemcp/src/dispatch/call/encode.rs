//! The last step: writes an outcome as the reply that the client's revision expects.

use super::outcome::Outcome;
use super::target::Target;
use crate::catalog::Entry;
use crate::dispatch::hosts::Host;
use crate::dispatch::reply;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::{Kind, Output, Payload};
use crate::json::{JsonWriter, Serialized, to_text};
use crate::protocol::Content;
use crate::schema::{OutputSchema, WRAPPER_KEY};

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
        Outcome::Error(error) => {
            let has_blocks = !error.blocks().is_empty();
            request
                .inbound
                .hides_text_of_errors
                .set(has_blocks && Host::of(request).hides_text_of_errors);
            Err(error.into())
        }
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
    match output.payload {
        Payload::Tool { structured, .. } if target.entry.definition.kind == Kind::Method => {
            structured.inspect(|value| write_members(value, result));
            if options.is_list {
                request.write_list_cache(request.catalog.has_scoped_resources(), result);
            }
        }
        Payload::Tool { mut structured, mut content, .. } => {
            for block in &mut content {
                block.adapt_to(revision);
            }
            if let Some(notice) = request.inbound.notice.get() {
                content.push(Content::text(notice));
                let value = structured.as_ref().filter(|_| Host::of(request).hides_text_of_results);
                structured =
                    value.and_then(|value| with_notice(value, notice, target.entry)).or(structured);
            }
            write_tool_output(structured.as_ref(), &content, target.entry, result);
        }
        other => _ = target.entry.steps().map(|kind| kind.write(other, request, target, result)),
    }
}

/// A result is an object, so any other value goes under `result`, as a tool's does.
fn write_members(value: &Serialized, result: &mut JsonWriter) {
    let Ok(document) = value.document() else { return };
    match document.root().as_object() {
        Some(members) => members
            .filter(|(key, _)| !["_meta", "resultType"].contains(key))
            .for_each(|(key, member)| {
                result.escaped_key(key).value(&member);
            }),
        None if value.text() == "null" => {}
        None => drop(result.key(WRAPPER_KEY).raw(value.text())),
    }
}

/// The value with the member `_notice`, if it is an object whose schema has room for that.
#[cold]
fn with_notice(value: &Serialized, notice: &str, entry: &Entry) -> Option<Serialized> {
    let members = value.text().strip_prefix('{')?;
    let comma = if members == "}" { "" } else { "," };
    let both = Serialized::from_text(format!(r#"{{"_notice":{}{comma}{members}"#, to_text(notice)));
    let fits =
        |schema: &OutputSchema| both.document().is_ok_and(|own| schema.check(own.root()).is_ok());
    entry.output.as_ref().is_none_or(fits).then_some(both)
}

/// A value is sent twice: as `structuredContent`, and as text for clients that read only that.
pub(crate) fn write_tool_output(
    structured: Option<&Serialized>,
    blocks: &[Content],
    entry: &Entry,
    result: &mut JsonWriter,
) {
    let Some(structured) = structured else {
        result.key("content").array(|list| blocks.iter().for_each(|block| block.write(list)));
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
            block.write(content);
        }
    });
    result.key("structuredContent").raw(json);
}
