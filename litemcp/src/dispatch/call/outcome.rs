//! What passes from `run` to `encode`.

use std::any::Any;

use super::target::Target;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::{Failure, ToolError};
use crate::handler::Output;
use crate::json::JsonWriter;

/// How an invocation ended. It is the same for every revision.
pub(crate) enum Outcome {
    /// It fits the output schema.
    Output(Output),
    Error(ToolError),
    /// The call goes on in a later request.
    Interim(Box<dyn Interim>),
    /// The handler ran too long, and its call has been answered in its place. It then came to this.
    Interrupted(Box<Outcome>),
}

/// An extension's result, which is not the call's last.
pub(crate) trait Interim: Any + Send {
    /// Writes the whole reply.
    fn encode(
        self: Box<Self>,
        request: &Request<'_>,
        target: &Target<'_>,
        out: &mut JsonWriter,
    ) -> Result<CallStatus, Failure>;
}

impl Outcome {
    pub(crate) fn interim<T: Interim>(&mut self) -> Option<&mut T> {
        let Self::Interim(interim) = self else { return None };
        (&mut **interim as &mut dyn Any).downcast_mut()
    }
}
