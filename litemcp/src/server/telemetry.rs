use super::{CallEvent, ServerBuilder};

/// # Logs and monitoring
impl ServerBuilder {
    /// Adds an observer that sees each message once. No reply waits for it.
    ///
    /// Without one, the server logs its own failures: as `tracing` events if a subscriber takes them, and
    /// otherwise on standard error.
    ///
    /// Over HTTP, events are queued, and one thread passes them on in order. None is dropped: while
    /// 16,384 are waiting, each further message tells the observers itself, before its reply.
    pub fn on_call(mut self, observer: impl Fn(&CallEvent<'_>) + Send + Sync + 'static) -> Self {
        self.extensions.on_call.push(Box::new(observer));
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
