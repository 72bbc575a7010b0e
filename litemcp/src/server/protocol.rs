use std::time::Duration;

use super::ServerBuilder;
use crate::protocol::{Cache, CacheScope, Icon, LogLevel};

/// # What the server says, and how it reads arguments
impl ServerBuilder {
    /// The name that the server gives to clients.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.dispatch.name = name.into();
        self
    }

    /// The version that the server gives to clients.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.dispatch.version = version.into();
        self
    }

    /// A name for people.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.dispatch.title = Some(title.into());
        self
    }

    /// Tells people what the server is for. The model reads [`instructions`](Self::instructions) instead.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.dispatch.description = Some(description.into());
        self
    }

    /// The server's web page, for people.
    pub fn website_url(mut self, url: impl Into<String>) -> Self {
        self.dispatch.website_url = Some(url.into());
        self
    }

    /// Adds an icon.
    pub fn icon(mut self, icon: Icon) -> Self {
        self.dispatch.icons.push(icon);
        self
    }

    /// Tells the model how to use the server as a whole.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.dispatch.instructions = Some(instructions.into());
        self
    }

    /// Repairs what models often get wrong, where the schema shows how and nothing is lost: `"30"`
    /// for an integer, JSON text for an object or a list, one value for a list, `null` or `""` for an optional argument.
    ///
    /// A value that is valid as sent is never changed. `Option<T>` is then published as plain `T`.
    pub fn lenient(mut self) -> Self {
        self.environment.lenient = true;
        self
    }

    /// Leaves every derived input schema open, so that unknown names are ignored at any depth. A
    /// misspelt optional field then goes unnoticed. The option of the same name does this for one tool.
    pub fn allow_unknown_arguments(mut self) -> Self {
        self.environment.allows_unknown_arguments = true;
        self
    }

    /// Adds names that a host puts among the arguments of its calls, as n8n does with `sessionId`.
    /// `wait_for_previous`, from Gemini CLI, is always one.
    ///
    /// Such a name is dropped before validation: at the root only, and only if the tool's schema
    /// does not name it and would refuse it.
    pub fn ignore_arguments(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.dispatch.ignored_arguments.extend(names.into_iter().map(Into::into));
        self
    }

    /// How long, and by whom, lists and `server/discover` may be reused. By default not at all.
    ///
    /// A list that depends on the caller is private whatever `scope` is.
    pub fn list_cache(mut self, ttl: Duration, scope: CacheScope) -> Self {
        self.dispatch.list_cache = Cache { ttl, scope };
        self
    }

    /// The most items in one page of a list. The default is 1,000, since some hosts read one page.
    #[track_caller]
    pub fn page_size(mut self, items: usize) -> Self {
        self.dispatch.page_size = self.positive("page_size", items);
        self
    }

    /// The most bytes of JSON in one page of a [`Paged`](crate::server::Paged) result. The default is 30,000, since hosts
    /// cut a result at 40,000 and more. A lower [`max_result_bytes`](Self::max_result_bytes) counts instead.
    #[track_caller]
    pub fn page_bytes(mut self, bytes: usize) -> Self {
        self.dispatch.page_bytes = self.positive("page_bytes", bytes);
        self
    }

    /// The least severe log messages that clients of revisions before 2026-07-28 get, unless
    /// they have a session and set another level. The default is `Info`.
    pub fn legacy_log_level(mut self, level: LogLevel) -> Self {
        self.dispatch.legacy_log_level = level;
        self
    }
}
