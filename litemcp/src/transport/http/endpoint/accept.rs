//! The `Accept` header.

use crate::protocol::RequestHead;
use crate::transport::http::response::{EVENT_STREAM, JSON, Response};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Accept {
    Json,
    Stream,
    Both,
}

impl Accept {
    /// A wildcard means JSON: a client that can read a stream says so.
    pub(super) fn of(head: &RequestHead) -> Result<Self, Response> {
        // Nearly all clients send just this.
        if head.values("accept").eq(["application/json, text/event-stream"]) {
            return Ok(Self::Both);
        }
        Self::of_ranges(&mut head.elements("accept"))
    }

    #[cold]
    fn of_ranges(ranges: &mut dyn Iterator<Item = &str>) -> Result<Self, Response> {
        let (mut json, mut stream, mut wildcard, mut stated) = (None, false, false, false);
        for range in ranges.filter(|range| !range.is_empty()) {
            let (media_type, parameters) = range.split_once([';']).unwrap_or((range, ""));
            let is = |name: &str| media_type.trim_ascii_end().eq_ignore_ascii_case(name);
            let wanted = !parameters.split([';']).any(is_zero_quality);
            stated = true;
            if is(JSON) {
                json = Some(wanted);
            } else if is(EVENT_STREAM) || is("text/*") {
                stream |= wanted;
            } else if is("*/*") || is("application/*") {
                wildcard |= wanted;
            }
        }
        match (json.unwrap_or(wildcard || !stated), stream) {
            (true, true) => Ok(Self::Both),
            (true, false) => Ok(Self::Json),
            (false, true) => Ok(Self::Stream),
            (false, false) => {
                Err(Response::refusal(406, format!("accept {JSON} or {EVENT_STREAM}")))
            }
        }
    }
}

fn is_zero_quality(parameter: &str) -> bool {
    let quality =
        parameter.trim_ascii().strip_prefix(['q', 'Q']).and_then(|rest| rest.strip_prefix("=0"));
    quality.is_some_and(|rest| rest.trim_matches(['0', '.']).is_empty())
}
