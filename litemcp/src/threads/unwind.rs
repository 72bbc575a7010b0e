//! Keeps a panic in user code to the request that caused it.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::ToolError;

/// A panic becomes `internal`, with its message kept for the operator.
pub(crate) fn catch<T>(code: impl FnOnce() -> T) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(code)).map_err(error_of)
}

#[cold]
#[inline(never)]
#[expect(clippy::needless_pass_by_value, reason = "no caller then has code to drop it")]
fn error_of(payload: Box<dyn Any + Send>) -> ToolError {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message");
    ToolError::opaque(Panic(format!("panic: {message}")))
}

/// The source of the error that a panic has become.
pub(crate) struct Panic(String);

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Panic {}
