use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::ErrorCode;
use crate::json::JsonWriter;
use crate::json::wire::as_object;
use crate::text::shorten;

/// Why a handler failed, in a form that an agent can act on.
///
/// The client gets the code, message, retry policy, issues and details. The
/// [source](Self::with_source) stays on the server, for
/// [`on_call`](crate::ServerBuilder::on_call). It serializes as the client sees it.
///
/// ```
/// use litemcp::prelude::*;
///
/// let error = ToolError::rate_limited("quota exhausted").retry_after_ms(500);
/// assert_eq!(
///     json!(error),
///     json!({"code": "rate_limited", "message": "quota exhausted", "retryable": true, "retryAfterMs": 500}),
/// );
/// ```
#[derive(Clone)]
#[must_use]
pub struct ToolError(Arc<Fields>);

#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
struct Fields {
    code: ErrorCode,
    message: String,
    retryable: bool,
    retry_after_ms: Option<u64>,
    issues: Vec<Issue>,
    details: Option<Value>,
    /// Content blocks, as JSON.
    content: Vec<Value>,
    source: Option<Arc<dyn Error + Send + Sync>>,
    retry_by: RetryBy,
    /// Whether the message ends with the chain of its causes.
    shows_causes: bool,
    /// Whether the library has made it before the handler's own code could act on what was wrong.
    is_refusal: bool,
    /// Whether a handler has chosen its retry policy.
    is_of_handler: bool,
}

as_object!(Fields { code: "code", message: "message", retryable: "retryable" }
    optional { retry_after_ms: "retryAfterMs", issues: "issues", details: "details", content: "content" }
    local { source, retry_by, shows_causes, is_refusal, is_of_handler });

impl Serialize for ToolError {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(out)
    }
}

impl<'de> Deserialize<'de> for ToolError {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Fields::deserialize(input).map(|fields| Self(Arc::new(fields)))
    }
}

/// What has decided whether an error is retryable.
#[derive(Clone, Copy, Default, PartialEq)]
enum RetryBy {
    /// The code that its author chose.
    #[default]
    Code,
    /// The code that a conversion chose, which cannot know whether the failed step has taken effect.
    Conversion,
    Author,
}

macro_rules! constructors {
    ($($name:ident => $code:ident,)*) => {$(
        #[doc = concat!("An error with the code [`ErrorCode::", stringify!($code), "`].")]
        pub fn $name(message: impl Into<String>) -> Self {
            Self::new(ErrorCode::$code, message)
        }
    )*};
}

impl ToolError {
    /// An error with the given code, and that code's default retry policy.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::of(code, message.into())
    }

    /// Hundreds of places make, change or drop an error. This and the `Arc` keep the code for that in one.
    #[inline(never)]
    fn of(code: ErrorCode, message: String) -> Self {
        Self(Arc::new(Fields {
            code,
            message,
            retryable: code.retryable_by_default(),
            retry_after_ms: None,
            issues: Vec::new(),
            details: None,
            content: Vec::new(),
            source: None,
            retry_by: RetryBy::Code,
            shows_causes: false,
            is_refusal: false,
            is_of_handler: false,
        }))
    }

    #[inline(never)]
    fn fields(&mut self) -> &mut Fields {
        Arc::make_mut(&mut self.0)
    }

    constructors! {
        rate_limited => RateLimited,
        upstream => Upstream,
        timeout => Timeout,
        invalid_input => InvalidInput,
        not_found => NotFound,
        conflict => Conflict,
        unauthorized => Unauthorized,
        forbidden => Forbidden,
        internal => Internal,
    }

    /// Says whether the same call may succeed later.
    pub fn retryable(mut self, retryable: bool) -> Self {
        let own = self.fields();
        (own.retryable, own.retry_by, own.is_of_handler) = (retryable, RetryBy::Author, false);
        self
    }

    /// Says how long to wait before trying again, which makes the error retryable.
    pub fn retry_after_ms(mut self, milliseconds: u64) -> Self {
        self.fields().retry_after_ms = Some(milliseconds);
        self.retryable(true)
    }

    /// Adds a problem with one argument. `path` is a JSON Pointer such as `/lines/0/sku`.
    pub fn with_issue(mut self, path: impl Into<String>, message: impl Into<String>) -> Self {
        self.fields().issues.push(Issue::new(path.into(), message.into()));
        self
    }

    /// Attaches data for the client.
    pub fn with_details(mut self, details: Value) -> Self {
        self.fields().details = Some(details);
        self
    }

    /// Attaches the cause, for the operator. The client reads it only with
    /// [`show_causes`](crate::ServerBuilder::show_causes).
    pub fn with_source(mut self, source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        self.fields().source = Some(Arc::from(source.into()));
        self
    }

    pub(crate) fn blocks(&self) -> &[Value] {
        &self.0.content
    }

    pub(crate) fn blocks_mut(&mut self) -> &mut Vec<Value> {
        &mut self.fields().content
    }

    pub(crate) fn converted(mut self) -> Self {
        self.fields().retry_by = RetryBy::Conversion;
        self
    }

    /// Notes that a handler has returned it.
    pub(crate) fn of_handler(mut self) -> Self {
        self.fields().is_of_handler = self.0.retry_by != RetryBy::Conversion;
        self
    }

    pub(crate) fn is_of_handler(&self) -> bool {
        self.0.is_of_handler
    }

    /// Whether it was converted from a request that has failed, and may have taken effect all the same.
    pub(crate) fn is_of_a_failed_service(&self) -> bool {
        self.0.retry_by == RetryBy::Conversion && self.0.code != ErrorCode::RateLimited
    }

    /// A rate limit keeps its delay, which holds for any other call too.
    pub(crate) fn without_retry(mut self) -> Self {
        if self.is_of_a_failed_service() {
            self.fields().retry_after_ms = None;
        }
        self.retryable(false)
    }

    /// Whether its author says that another run repeats nothing. A failed or slow service may have acted all the
    /// same, so for those the code alone does not say it.
    pub(crate) fn allows_new_run(&self) -> bool {
        self.0.retryable
            && match self.0.retry_by {
                RetryBy::Code => self.0.code == ErrorCode::RateLimited,
                RetryBy::Conversion => false,
                RetryBy::Author => true,
            }
    }

    /// As the last word on an idempotency key whose handler has acted.
    pub(crate) fn of_an_unknown_outcome(mut self) -> Self {
        self.fields().message += "; its outcome is unknown, so find out whether it has taken effect before you use a new key";
        self.without_retry()
    }

    pub(crate) fn into_refusal(mut self) -> Self {
        self.fields().is_refusal = true;
        self
    }

    /// The mark is taken off, since an outer handler that passes the error on may have acted.
    pub(crate) fn take_refusal(&mut self) -> bool {
        std::mem::take(&mut self.fields().is_refusal)
    }

    /// Its source, and the source of that, and so on.
    pub(crate) fn causes(&self) -> impl Iterator<Item = &(dyn Error + 'static)> {
        const MOST: usize = 16;
        let hidden = self.source().filter(|_| !self.0.shows_causes);
        std::iter::successors(hidden, |&cause| cause.source()).take(MOST)
    }

    /// With its causes in its message.
    pub(crate) fn showing_causes(mut self) -> Self {
        let mut message = self.0.message.clone();
        for cause in self.causes() {
            message.extend([": ", &shorten(&cause.to_string(), 2000)]);
        }
        let own = self.fields();
        (own.message, own.shows_causes) = (message, true);
        self
    }

    /// The same code and retry policy, with only the start of the message, and then `notice`.
    pub(crate) fn abridged(&self, notice: &str) -> Self {
        let mut short =
            Self::new(self.code(), format!("{}; {notice}", shorten(self.message(), 1000)));
        let own = short.fields();
        (own.retryable, own.retry_after_ms) = (self.0.retryable, self.0.retry_after_ms);
        short
    }

    pub(crate) fn invalid_arguments(issues: Vec<Issue>) -> Self {
        Self::invalid_input("invalid arguments").with_issues(issues)
    }

    pub(crate) fn out_of_threads() -> Self {
        Self::rate_limited("the server is out of threads")
    }

    pub(crate) fn with_issues(mut self, issues: Vec<Issue>) -> Self {
        self.fields().issues = issues;
        self
    }

    /// All that the client gets beside the text of `Display`, for hosts that show a model only text.
    pub(crate) fn policy_as_json(&self) -> String {
        let Fields { code, retryable, retry_after_ms, details, .. } = &*self.0;
        JsonWriter::object_text(|out| {
            out.member("code", code).member("retryable", retryable);
            out.optional("retryAfterMs", retry_after_ms.as_ref())
                .optional("details", details.as_ref());
        })
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The message, without the issues that `Display` lists below it.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the same call may succeed later.
    pub fn is_retryable(&self) -> bool {
        self.0.retryable
    }

    /// How long to wait before trying again, if that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after_ms.map(Duration::from_millis)
    }

    /// The problems with single arguments.
    pub fn issues(&self) -> &[Issue] {
        &self.0.issues
    }

    /// The code and the places of the issues, for a log: `invalid_input at /contact, /lines/0`.
    ///
    /// The message, the issues and the source can all quote a value. This has none, and shows a
    /// key that is no plain name, such as an email address in a map, as `*`.
    pub fn without_values(&self) -> String {
        let masked = |issue: &Issue| Some(issue.masked_path()).filter(|path| !path.is_empty());
        match &*self.issues().iter().filter_map(masked).collect::<Vec<_>>().join(", ") {
            "" => self.code().to_string(),
            places => format!("{} at {places}", self.code()),
        }
    }

    /// The data attached by [`with_details`](Self::with_details).
    pub fn details(&self) -> Option<&Value> {
        self.0.details.as_ref()
    }
}

/// The text that the model reads: the message, then one line for each issue.
impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.issues().iter().try_for_each(|issue| write!(f, "\n- {issue}"))
    }
}

impl fmt::Debug for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolError")
            .field("code", &self.0.code)
            .field("message", &self.0.message)
            .field("retryable", &self.0.retryable)
            .field("retry_after_ms", &self.0.retry_after_ms)
            .field("issues", &self.0.issues)
            .field("details", &self.0.details)
            .field("source", &self.0.source)
            .finish()
    }
}

impl Error for ToolError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// One problem with one argument.
///
/// ```
/// let error = litemcp::ToolError::invalid_input("bad range").with_issue("/to", "is before /from");
/// assert_eq!(error.issues()[0].path(), "/to");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    path: String,
    message: String,
}

as_object!(Issue { path: "path", message: "message" } optional {} local {});

impl Issue {
    pub(crate) fn new(path: String, message: String) -> Self {
        Self { path, message }
    }

    /// A JSON Pointer into the arguments; empty for the arguments as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The path, with `*` for each key that is no plain name.
    pub(crate) fn masked_path(&self) -> String {
        let is_name = |key: &&str| {
            key.len() <= 64 && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
        };
        let keys = self.path.split('/').map(|key| Some(key).filter(is_name).unwrap_or("*"));
        keys.collect::<Vec<_>>().join("/")
    }

    /// What was expected there, and what came.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            // A path is made of the peer's keys, which must not start lines of their own in a log.
            write!(f, "{}: ", self.path.replace(char::is_control, " "))?;
        }
        f.write_str(&self.message)
    }
}
