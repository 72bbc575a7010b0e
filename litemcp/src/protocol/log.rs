use crate::json::wire::as_names;

/// The severity of a message sent by [`CallContext::log`](crate::CallContext::log), as in syslog.
///
/// ```
/// use litemcp::protocol::LogLevel;
///
/// assert!(LogLevel::Warning > LogLevel::Info);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LogLevel {
    /// Detail for finding a fault.
    Debug,
    /// Ordinary progress.
    Info,
    /// Normal, but worth noticing.
    Notice,
    /// Something may be wrong.
    Warning,
    /// An operation failed.
    Error,
    /// A component failed.
    Critical,
    /// Someone must act now.
    Alert,
    /// The system is unusable.
    Emergency,
}

as_names!(readable LogLevel {
    Debug: "debug",
    Info: "info",
    Notice: "notice",
    Warning: "warning",
    Error: "error",
    Critical: "critical",
    Alert: "alert",
    Emergency: "emergency"
});
