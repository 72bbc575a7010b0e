//! The duration of each message, by OpenTelemetry's semantic conventions for MCP.
//!
//! Each label is one of our own words, or the name of an entry in the catalog. So no client can add
//! a series. A resource is not named, as the conventions advise.

use std::sync::Once;
use std::time::Duration;

use metrics::{Label, Unit};

use crate::dispatch::{AfterReply, CallStatus, Ended, Fault, Inbound, Observer};
use crate::handler::Kind;

const DURATION: &str = "mcp.server.operation.duration";
const OTHER: &str = "_OTHER";
const METHODS: [&str; 23] = [
    "tools/call",
    "tools/list",
    "resources/read",
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "prompts/get",
    "prompts/list",
    "completion/complete",
    "server/discover",
    "subscriptions/listen",
    "initialize",
    "ping",
    "logging/setLevel",
    "tasks/get",
    "tasks/update",
    "tasks/cancel",
    "tasks/run",
    "notifications/initialized",
    "notifications/cancelled",
    "notifications/progress",
    "notifications/roots/list_changed",
];

pub(crate) struct Metrics {
    /// Done at the first message, since a recorder may be installed after the server is built.
    described: Once,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self { described: Once::new() }
    }

    fn record(&self, labels: Vec<Label>, duration: Duration) {
        self.described.call_once(|| {
            metrics::describe_histogram!(
                DURATION,
                Unit::Seconds,
                "The time from an MCP message's arrival until its reply."
            );
        });
        metrics::histogram!(DURATION, labels).record(duration);
    }
}

impl Observer for Metrics {
    fn ended(&self, &Ended { inbound, error, refusal, .. }: &Ended<'_>) -> Option<AfterReply> {
        let mut labels: Vec<_> = labels_of(inbound).collect();
        if let Some(code) = refusal {
            let names = ["error.type", "rpc.response.status_code"];
            labels.extend(names.map(|name| Label::new(name, code.to_string())));
        } else if let Some(error) = error {
            let kind =
                if inbound.method == "tools/call" { "tool_error" } else { error.code().as_str() };
            labels.push(Label::from_static_parts("error.type", kind));
        }
        self.record(labels, inbound.started.elapsed());
        None
    }

    fn fault(&self, &Fault { error, status, duration, .. }: &Fault<'_>) {
        // Its message was not read.
        if status == Some(CallStatus::Unauthenticated) {
            let labels = [("mcp.method.name", OTHER), ("error.type", error.code().as_str())];
            self.record(
                labels.map(|(name, value)| Label::from_static_parts(name, value)).into(),
                duration,
            );
        }
    }
}

fn labels_of(inbound: &Inbound<'_>) -> impl Iterator<Item = Label> {
    let method = METHODS.into_iter().find(|known| *known == inbound.method).unwrap_or(OTHER);
    let named = inbound.entry.get().and_then(|entry| {
        let label = match entry.definition.kind {
            Kind::Tool => "gen_ai.tool.name",
            Kind::Prompt => "gen_ai.prompt.name",
            Kind::Resource => return None,
        };
        Some(Label::new(label, entry.definition.name.clone()))
    });
    let always = [
        ("mcp.method.name", method),
        ("mcp.protocol.version", inbound.negotiated.revision.as_str()),
    ];
    always.map(|(name, value)| Label::from_static_parts(name, value)).into_iter().chain(named)
}
