use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::Tap;
use super::call::Middleware;
use crate::access::{CallInfo, Caller, RateLimit};
use crate::error::ToolError;
use crate::protocol::{Cache, Icon, LogLevel};

type Authorizer = Box<dyn Fn(&CallInfo<'_>) -> Result<(), ToolError> + Send + Sync>;

/// What the builder sets for the dispatcher. Its methods document the fields.
pub(crate) struct Settings {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) website_url: Option<String>,
    pub(crate) icons: Vec<Icon>,
    pub(crate) instructions: Option<String>,
    /// Of the user's extensions: each name, with its settings as JSON.
    pub(crate) capabilities: Vec<(String, String)>,
    pub(crate) list_cache: Cache,
    pub(crate) page_size: usize,
    pub(crate) page_bytes: usize,
    pub(crate) legacy_log_level: LogLevel,
    pub(crate) ignored_arguments: Vec<String>,
    pub(crate) max_json_depth: usize,
    pub(crate) max_body_bytes: usize,
    pub(crate) max_line_bytes: usize,
    pub(crate) max_total_body_bytes: usize,
    pub(crate) max_total_reply_bytes: usize,
    pub(crate) max_calls_per_handler: usize,
    pub(crate) stack_size: Option<usize>,
    pub(crate) max_abandoned_calls: usize,
    pub(crate) max_subscriptions: Option<usize>,
    pub(crate) keep_alive_interval: Duration,
    pub(crate) drain_timeout: Duration,
    pub(crate) max_result_bytes: Option<usize>,
    pub(crate) shows_causes: bool,
    pub(crate) middleware: Vec<Box<dyn Middleware>>,
    pub(crate) authorizers: Vec<Authorizer>,
    pub(crate) taps: Vec<Arc<dyn Tap>>,
    pub(crate) rate_limit: Option<RateLimit>,
    pub(crate) local_caller: Option<Caller>,
    pub(crate) is_local: bool,
}

impl Settings {
    /// The error as its client gets it.
    pub(crate) fn as_shown<'e>(&self, error: &'e ToolError) -> Cow<'e, ToolError> {
        if self.shows_causes {
            Cow::Owned(error.clone().showing_causes())
        } else {
            Cow::Borrowed(error)
        }
    }

    pub(crate) fn new(name: String, version: String) -> Self {
        Self {
            name,
            version,
            title: None,
            description: None,
            website_url: None,
            icons: Vec::new(),
            instructions: None,
            capabilities: Vec::new(),
            list_cache: Cache::default(),
            page_size: 1000,
            page_bytes: 30_000,
            legacy_log_level: LogLevel::Info,
            // Gemini CLI adds it to the schema of each tool, and passes it on.
            ignored_arguments: vec!["wait_for_previous".to_owned()],
            max_json_depth: 128,
            max_body_bytes: 4 << 20,
            max_line_bytes: 8 << 20,
            max_total_body_bytes: 256 << 20,
            max_total_reply_bytes: 64 << 20,
            max_calls_per_handler: 512,
            stack_size: None,
            max_abandoned_calls: 32,
            max_subscriptions: None,
            keep_alive_interval: Duration::from_secs(15),
            drain_timeout: Duration::from_secs(25),
            max_result_bytes: None,
            shows_causes: false,
            middleware: Vec::new(),
            authorizers: Vec::new(),
            taps: Vec::new(),
            rate_limit: None,
            local_caller: None,
            is_local: false,
        }
    }
}
