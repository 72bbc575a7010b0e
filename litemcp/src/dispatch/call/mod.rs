//! The one pipeline of `tools/call`, `resources/read` and `prompts/get`.

pub(crate) mod admit;
mod around;
pub(crate) mod encode;
mod invocation;
mod middleware;
mod outcome;
mod pipeline;
pub(crate) mod run;
mod supervise;
mod target;

pub use middleware::{Call, Next};

pub(crate) use around::around;
pub(crate) use invocation::Invocation;
pub(crate) use middleware::{FutureOutput, Middleware};
pub(crate) use outcome::{Interim, Outcome};
pub(crate) use pipeline::{Layer, Onward, call};
pub(crate) use supervise::{RetryAdvice, Supervision, context_of, run_callback, unfinished};
pub(crate) use target::{Steps, Target};
