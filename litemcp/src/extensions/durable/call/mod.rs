//! `tools/call` of a task or a retry-safe tool, whose outcome is recorded and can be delivered again.

mod address;
pub(super) mod recorded;
pub(super) mod replay;
pub(super) mod start;
mod visit;

use super::DurableCalls;
use crate::dispatch::call::{Invocation, Layer, Onward, Outcome};
use crate::error::Failure;

impl Layer for DurableCalls {
    fn call(&self, invocation: Invocation<'_>, onward: Onward<'_>) -> Result<Outcome, Failure> {
        visit::call(onward.request, invocation)
    }
}
