use std::sync::Arc;
use std::time::Duration;

use super::ServerBuilder;
use crate::access::{CallInfo, Caller, Item, RateLimit};
use crate::dispatch::{Call, Next};
use crate::error::ToolError;
use crate::handler::Output;
use crate::protocol::RequestHead;

/// # Authentication, access and middleware
///
/// A panic in a hook costs at most its own request.
impl ServerBuilder {
    /// Identifies the caller of each request from its head, before the body is read.
    ///
    /// An error refuses the request: `forbidden` with 403, `rate_limited` with 429, `upstream` and
    /// `timeout` with 503, `internal` with 500, and any other with 401. Health checks and CORS
    /// preflights do not come here.
    #[track_caller]
    pub fn authenticate(
        mut self,
        identify: impl Fn(&RequestHead) -> Result<Caller, ToolError> + Send + Sync + 'static,
    ) -> Self {
        if self.http.authenticator.replace(Box::new(identify)).is_some() {
            self.refuse(
                "authenticate",
                "or `oauth` is already set; a server has one way to identify callers",
            );
        }
        self.environment.authenticates = true;
        self
    }

    /// Whether [`authenticate`](Self::authenticate) or `oauth` has been set.
    pub fn authenticates(&self) -> bool {
        self.http.authenticator.is_some()
    }

    /// Says who calls over stdio and on the command line, where `authenticate` does not run.
    ///
    /// The default has the id `local` and every scope, since it is whoever has started the process.
    pub fn local_caller(mut self, caller: Caller) -> Self {
        self.dispatch.local_caller = Some(caller);
        self
    }

    /// Lists handlers also to callers who lack their scopes. Using one is still refused, with the
    /// challenge that makes an OAuth client ask for more.
    pub fn list_regardless_of_scopes(mut self) -> Self {
        self.environment.lists_regardless_of_scopes = true;
        self
    }

    /// Adds a hook that can refuse any call before its arguments are read.
    ///
    /// It runs before tools, resources and prompts, their completions, a template's `list`, and a
    /// subscription to a resource. It hides nothing; scopes and [`visible`](Self::visible) do.
    pub fn authorize(
        mut self,
        decide: impl Fn(&CallInfo<'_>) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.dispatch.authorizers.push(Box::new(decide));
        self
    }

    /// Keeps only the tools, resources and prompts that `keep` accepts, for all callers.
    ///
    /// What it refuses was never registered. It is asked at once about what the builder has, and later about all
    /// that is added, also while serving. It may be asked about one item more than once.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// let builder = ServerBuilder::new("demo", "1.0.0").retain(|item| item.hints().is_read_only());
    /// ```
    pub fn retain(mut self, keep: impl Fn(&Item<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.environment.filters.push(Box::new(keep));
        self.definitions.retain(|definition| self.environment.retains(definition));
        self
    }

    /// Adds a hook that decides, for each caller, what exists. It runs often, so it should be quick.
    ///
    /// For a caller from whom an item is hidden, the server behaves as if it had never been
    /// registered: in lists, calls, completion, suggestions and notifications. So a template may
    /// serve the URI of a hidden resource. The server announces tools, resources and prompts whether
    /// it has any or not, and nothing that it lists or reads is publicly cacheable.
    pub fn visible(
        mut self,
        decide: impl Fn(Option<&Caller>, &Item<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.environment.visibility.0.push(Arc::new(decide));
        // What a server answers must not depend on what it hides.
        crate::kinds::resource::add_hooks(&mut self.environment.hooks);
        #[cfg(feature = "tasks")]
        self.environment.hooks.add(&crate::extensions::durable::METHODS);
        self
    }

    /// Adds middleware around every tool, resource and prompt. The first one added is outermost.
    ///
    /// It runs once a call has been authorized and validated, within its time limit, and again in
    /// each round of a question. It can refuse, answer by itself, and replace the output or the
    /// error. What it returns is held to the output schema.
    pub fn around(
        mut self,
        middleware: impl Fn(&Call<'_>, Next<'_>) -> Result<Output, ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.dispatch.middleware.push(Box::new(middleware));
        self
    }

    /// Lets each caller make `calls` calls in each `period`, evenly or in a burst (a token bucket).
    ///
    /// Past that, a call gets `rate_limited` and the time to wait. Without authentication a caller
    /// is a peer address. The count is kept in this process, for the 65,536 busiest callers. With a
    /// [`store`](Self::store) it is kept there, and all calls come back at the end of each period.
    #[track_caller]
    #[inline]
    pub fn rate_limit(mut self, calls: u32, period: Duration) -> Self {
        let limit =
            RateLimit::new(self.positive("rate_limit", calls), self.positive("rate_limit", period));
        self.dispatch.rate_limit = Some(limit);
        self
    }
}
