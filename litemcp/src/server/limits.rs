use std::time::Duration;

use super::ServerBuilder;
use crate::json::MAX_DEPTH;

/// # Limits and shutdown
///
/// A refusal names the method that sets the limit.
impl ServerBuilder {
    /// The time limit of every tool, resource and prompt that has none of its own. By default
    /// there is none. It covers the `authorize` hooks and validation too.
    ///
    /// The client gets `timeout` at the deadline. A plain function cannot be stopped and runs on,
    /// so it should watch [`is_cancelled`](crate::CallContext::is_cancelled).
    #[track_caller]
    pub fn tool_timeout(mut self, limit: Duration) -> Self {
        self.environment.timeout = Some(self.positive("tool_timeout", limit));
        self
    }

    /// How many calls each tool, resource or prompt may have in flight, those past their deadline
    /// included. One more gets `rate_limited`. The default is 512.
    #[track_caller]
    pub fn max_calls_per_handler(mut self, calls: usize) -> Self {
        self.dispatch.max_calls_per_handler = self.positive("max_calls_per_handler", calls);
        self
    }

    /// How many calls may still be running past their deadline, or for a client that has left. At that number, new calls
    /// to the handlers that they run in get `rate_limited`. Other handlers carry on. The default is 32.
    #[track_caller]
    pub fn max_abandoned_calls(mut self, calls: usize) -> Self {
        self.dispatch.max_abandoned_calls = self.positive("max_abandoned_calls", calls);
        self
    }

    /// How many clients may listen for changes. Each holds a socket, but no thread and none of
    /// [`max_connections`](Self::max_connections). One caller can have up to half of them.
    ///
    /// On Linux the default is the limit on open files, less `max_connections`, less 768.
    /// It is never under half of that limit, or over 65,536. On macOS, which
    /// allows 256 files, it is 128, and on Windows 65,536. On stdio it is 256.
    #[track_caller]
    pub fn max_subscriptions(mut self, subscriptions: usize) -> Self {
        self.dispatch.max_subscriptions = Some(self.positive("max_subscriptions", subscriptions));
        self
    }

    /// How often a subscription or a long call sends a comment, so that proxies keep it. The default is
    /// 15 seconds.
    #[track_caller]
    pub fn keep_alive_interval(mut self, interval: Duration) -> Self {
        self.dispatch.keep_alive_interval = self.positive("keep_alive_interval", interval);
        self
    }

    /// The largest request body, or line on stdio; a larger body gets 413. The default is 4 MiB.
    #[track_caller]
    pub fn max_body_bytes(mut self, bytes: usize) -> Self {
        self.dispatch.max_body_bytes = self.positive("max_body_bytes", bytes);
        self
    }

    /// The longest line that is sent on stdio or through a [`Session`](crate::server::Session), with its
    /// line end. A longer reply becomes an error, and a longer notification is dropped and logged.
    ///
    /// The default is 8 MiB. Past that, Codex closes the connection, and so loses all tools.
    #[track_caller]
    pub fn max_line_bytes(mut self, bytes: usize) -> Self {
        const LEAST: usize = 64 << 10;
        if bytes < LEAST {
            self.refuse(
                "max_line_bytes",
                &format!("must be {LEAST} or more, for any error to fit"),
            );
        }
        self.dispatch.max_line_bytes = bytes;
        self
    }

    /// The memory of all requests in flight together: their bodies, and what parsing them and
    /// filling in defaults takes. Past it a large request gets 503. The default is 256 MiB.
    #[track_caller]
    pub fn max_total_body_bytes(mut self, bytes: usize) -> Self {
        self.dispatch.max_total_body_bytes = self.positive("max_total_body_bytes", bytes);
        self
    }

    /// The memory of all replies that clients have yet to take. Past it, a large result is replaced
    /// by an error. The default is 64 MiB.
    #[track_caller]
    pub fn max_total_reply_bytes(mut self, bytes: usize) -> Self {
        self.dispatch.max_total_reply_bytes = self.positive("max_total_reply_bytes", bytes);
        self
    }

    /// The most bytes of text and data in one result, so that none floods a model's context. A larger
    /// one becomes an error that tells the model to ask for less. By default there is no such limit.
    #[track_caller]
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.dispatch.max_result_bytes = Some(self.positive("max_result_bytes", bytes));
        self
    }

    /// The stack of each thread that runs handlers. The default is 8 MiB, as a main thread has on
    /// Linux, or `RUST_MIN_STACK` if that is more. Only the part that is used takes memory.
    ///
    /// A handler that overflows its stack ends the process. A message that is handed in through
    /// [`ServerCore`](crate::ServerCore) may run on the stack of the thread that hands it in.
    #[track_caller]
    pub fn stack_size(mut self, bytes: usize) -> Self {
        const LEAST: usize = 1 << 20;
        if bytes < LEAST {
            self.refuse(
                "stack_size",
                &format!("must be {LEAST} bytes or more, for deeply nested JSON"),
            );
        }
        self.dispatch.stack_size = Some(bytes);
        self
    }

    /// The largest request head; a larger one gets 431. The default is 32 KiB.
    #[track_caller]
    pub fn max_head_bytes(mut self, bytes: usize) -> Self {
        self.http.limits.max_head_bytes = self.positive("max_head_bytes", bytes);
        self
    }

    /// The most headers in a request; one with more gets 431. The default is 100.
    #[track_caller]
    pub fn max_headers(mut self, headers: usize) -> Self {
        self.http.limits.max_headers = self.positive("max_headers", headers);
        self
    }

    /// The most open connections. A new one takes the place of the one that has been idle
    /// longest, and gets 503 only if all are busy. The default is 1,024.
    #[track_caller]
    pub fn max_connections(mut self, connections: usize) -> Self {
        self.http.limits.max_connections = self.positive("max_connections", connections);
        self
    }

    /// The time that a client has to send a request once it has begun, and to take a reply. The
    /// default is 30 seconds.
    #[track_caller]
    pub fn io_timeout(mut self, limit: Duration) -> Self {
        self.http.limits.io_timeout = self.positive("io_timeout", limit);
        self
    }

    /// How long a connection may wait between requests. The default is 120 seconds.
    #[track_caller]
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.http.limits.idle_timeout = self.positive("idle_timeout", limit);
        self
    }

    /// How long the server goes on as usual after a shutdown, while `/ready` says 503, so that a load
    /// balancer can notice. The [drain](Self::drain_timeout) starts after it. The default is none.
    pub fn drain_delay(mut self, delay: Duration) -> Self {
        self.http.drain_delay = delay;
        self
    }

    /// How long calls in flight get to finish after a shutdown. The default is 25 seconds, which
    /// is within the 30 that Kubernetes waits. A handler that is not read-only is waited for even
    /// if its client has left, or has been told `timeout`.
    ///
    /// For the last quarter of it, or the last 5 seconds if that is less, calls are
    /// [cancelled](crate::CallContext::is_cancelled), so that they can clean up. One that has seen
    /// this, or is still running at the end, is answered with `timeout`.
    pub fn drain_timeout(mut self, limit: Duration) -> Self {
        self.dispatch.drain_timeout = limit;
        self
    }

    /// The deepest nesting of arrays and objects in a message, from 8 to 256. The default is 128.
    #[track_caller]
    pub fn max_json_depth(mut self, levels: usize) -> Self {
        if !(8..=MAX_DEPTH).contains(&levels) {
            self.refuse("max_json_depth", &format!("must be from 8 to {MAX_DEPTH}"));
        }
        self.dispatch.max_json_depth = levels;
        self
    }

    #[track_caller]
    pub(super) fn positive<T: Default + PartialEq>(&mut self, setting: &str, value: T) -> T {
        if value == T::default() {
            self.refuse(setting, "must be more than zero");
        }
        value
    }

    pub(super) fn check_limits(&mut self) {
        let own = self.http.path.trim_end_matches('/');
        if self.http.pages.routes.iter().any(|(path, _)| path == own) {
            self.problems
                .push(format!("`route` is given `{own}`, which is the path of the endpoint"));
        }
        let limits = &self.dispatch;
        if limits.max_body_bytes > limits.max_total_body_bytes {
            self.problems.push(
                "`max_body_bytes` is larger than `max_total_body_bytes`; raise that too".to_owned(),
            );
        }
    }
}
