use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The kind of a failure, for an agent to act on without reading prose.
///
/// ```
/// use litemcp::{ErrorCode, ToolError};
///
/// assert_eq!(ToolError::not_found("no such note").code(), ErrorCode::NotFound);
/// assert_eq!(ErrorCode::NotFound.as_str(), "not_found");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// Too many calls. Retryable by default.
    RateLimited,
    /// A service behind the handler failed. Retryable by default.
    Upstream,
    /// The work took too long. Retryable by default.
    Timeout,
    /// The arguments are wrong; a corrected call may succeed.
    InvalidInput,
    /// The thing that was asked for does not exist.
    NotFound,
    /// The call contradicts the current state of things.
    Conflict,
    /// The caller has not proved who they are.
    Unauthorized,
    /// The caller may not do this.
    Forbidden,
    /// A fault in the server.
    Internal,
    /// A failure that was given as plain text, or read with a code of a later release.
    Unclassified,
}

impl ErrorCode {
    /// The code as it is spelled on the wire.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::RateLimited => "rate_limited",
            Self::Upstream => "upstream",
            Self::Timeout => "timeout",
            Self::InvalidInput => "invalid_input",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::Unauthorized => "unauthorized",
            Self::Forbidden => "forbidden",
            Self::Internal => "internal",
            Self::Unclassified => "unclassified",
        }
    }

    pub(super) const fn retryable_by_default(self) -> bool {
        matches!(self, Self::RateLimited | Self::Upstream | Self::Timeout)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for ErrorCode {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for ErrorCode {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        use ErrorCode::{
            Conflict, Forbidden, Internal, InvalidInput, NotFound, RateLimited, Timeout,
            Unauthorized, Upstream,
        };
        let name = String::deserialize(input)?;
        let known = [
            RateLimited,
            Upstream,
            Timeout,
            InvalidInput,
            NotFound,
            Conflict,
            Unauthorized,
            Forbidden,
            Internal,
        ];
        Ok(known.into_iter().find(|code| code.as_str() == name).unwrap_or(Self::Unclassified))
    }
}
