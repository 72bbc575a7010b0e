//! The error for the status that an HTTP API has answered with.

use std::time::Duration;

use super::{ErrorCode, ToolError};
use crate::text::date::{parse_http_date, unix_milliseconds};

impl ToolError {
    /// The error for a response that was no success. `retry_after` is its `Retry-After` header.
    ///
    /// | Status | Code | Retryable |
    /// |---|---|---|
    /// | 401; 403 | `unauthorized`; `forbidden` | no |
    /// | 404, 410 | `not_found` | no |
    /// | 409, 412, 423 | `conflict` | no |
    /// | 429, and 403 with `Retry-After` | `rate_limited` | in a read-only or idempotent handler, or one whose own transaction is rolled back |
    /// | 408, 504 | `timeout` | in a read-only or idempotent handler |
    /// | any other 4xx | `invalid_input` | no |
    /// | any other 5xx, but for 501 and 505 | `upstream` | in a read-only or idempotent handler |
    /// | all the rest | `upstream` | no |
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// let error = ToolError::from_http_status(429, Some("3"), "the search failed");
    /// assert_eq!(error.message(), "the search failed (HTTP 429)");
    /// assert_eq!((error.code(), error.retry_after().unwrap().as_secs()), (ErrorCode::RateLimited, 3));
    /// ```
    pub fn from_http_status(
        status: u16,
        retry_after: Option<&str>,
        message: impl Into<String>,
    ) -> Self {
        let wait = retry_after.and_then(milliseconds_to_wait);
        let code = match status {
            429 => ErrorCode::RateLimited,
            403 if wait.is_some() => ErrorCode::RateLimited,
            401 => ErrorCode::Unauthorized,
            403 => ErrorCode::Forbidden,
            404 | 410 => ErrorCode::NotFound,
            409 | 412 | 423 => ErrorCode::Conflict,
            408 | 504 => ErrorCode::Timeout,
            400..500 => ErrorCode::InvalidInput,
            _ => ErrorCode::Upstream,
        };
        let error = Self::new(code, format!("{} (HTTP {status})", message.into()));
        let may_pass = error.is_retryable() && matches!(status, 400..=500 | 502..=504 | 506..600);
        // Even a request that was turned away may follow others that have taken effect.
        match wait {
            _ if !may_pass => error.retryable(false),
            Some(milliseconds) => error.retry_after_ms(milliseconds).converted(),
            None => error.converted(),
        }
    }
}

/// The header holds seconds or a date.
fn milliseconds_to_wait(header: &str) -> Option<u64> {
    let until =
        |date: u64| date.saturating_mul(1000).saturating_sub(unix_milliseconds(Duration::ZERO));
    let seconds =
        header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .and_then(|wait| wait.as_millis().try_into().ok())
        .or_else(|| parse_http_date(header).map(until))
}
