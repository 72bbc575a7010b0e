use std::sync::Arc;

use super::{CallEvent, MessageEvent, ServerBuilder};
use crate::extensions::telemetry::on_call;
use crate::extensions::telemetry::on_message::OnMessage;

/// # Logs and monitoring
impl ServerBuilder {
    /// Adds an observer that sees each message once. No reply waits for it.
    ///
    /// Without one, the server logs its own failures: as `tracing` events if a subscriber takes them, and
    /// otherwise on standard error.
    ///
    /// Over HTTP, events are queued, and one thread passes them on in order. None is dropped: while
    /// 16,384 are waiting, each request calls the observers itself, before it replies.
    pub fn on_call(mut self, observer: impl Fn(&CallEvent<'_>) + Send + Sync + 'static) -> Self {
        self.extensions.telemetry.on_call.push(Box::new(observer));
        self.extensions.telemetry.install_on_call = Some(on_call::install);
        self
    }

    /// Adds an observer that sees the bytes of each message, in and out, but no HTTP header.
    ///
    /// The message waits for it, so it should be quick. Arguments and results may hold personal data.
    #[inline]
    pub fn on_message(
        mut self,
        observer: impl Fn(&MessageEvent<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.dispatch.taps.push(Arc::new(OnMessage(Arc::new(observer))));
        self
    }

    /// Makes each message's span a part of its client's trace.
    ///
    /// For a message that has a `traceparent`, `set_parent` gets the span before it is entered. It also gets that field, with
    /// any `tracestate` and `baggage`, in the form that OpenTelemetry's propagators read.
    ///
    /// ```
    /// use litemcp::prelude::*;
    /// use opentelemetry::propagation::TextMapPropagator;
    /// use opentelemetry_sdk::propagation::TraceContextPropagator;
    /// use tracing_opentelemetry::OpenTelemetrySpanExt;
    ///
    /// let builder = ServerBuilder::new("demo", "1.0.0").join_traces(|span, fields| {
    ///     let _ = span.set_parent(TraceContextPropagator::new().extract(fields));
    /// });
    /// ```
    #[cfg(feature = "tracing")]
    pub fn join_traces(
        mut self,
        set_parent: impl Fn(&tracing::Span, &std::collections::HashMap<String, String>)
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.extensions.telemetry.tracing.join = Some(Box::new(set_parent));
        self
    }

    /// Lets clients read the whole chain of an error's causes, in its message.
    ///
    /// A cause can hold a path, a query or a key, so this is for a tool that runs on its user's machine.
    pub fn show_causes(mut self) -> Self {
        self.dispatch.shows_causes = true;
        self
    }
}
