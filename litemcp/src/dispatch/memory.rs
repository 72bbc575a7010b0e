//! Counts what reading a message takes against the budget of all requests.

use crate::error::{Failure, ToolError};
use crate::threads::Claim;

/// One request may take the whole budget, or this much under a smaller one.
const LEAST_CEILING: usize = 64 << 20;

/// Adds `bytes` to what the message holds.
pub(crate) fn reserve(claim: &Claim, bytes: usize) -> Result<(), Failure> {
    let (size, ceiling) =
        (claim.size().saturating_add(bytes), claim.budget().limit().max(LEAST_CEILING));
    if size > ceiling {
        let message = format!(
            "this has too many values: reading them would take more than {ceiling} bytes (`max_total_body_bytes`); send fewer at a time"
        );
        return Err(ToolError::invalid_input(message).into());
    }
    if claim.grow_to(size) { Ok(()) } else { Err(Failure::Busy(claim.budget().refusal())) }
}
