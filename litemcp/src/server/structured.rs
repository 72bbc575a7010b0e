use crate::error::ToolError;
use crate::handler::{Definition, IntoOutput, OfTool, Output, ToolOutput};

/// Data that the closure of a [`Tool`](super::Tool) returns. Its type gives the tool's output schema.
///
/// ```
/// use litemcp::prelude::*;
///
/// #[derive(serde::Serialize, schemars::JsonSchema)]
/// struct Load { percent: u8 }
///
/// let load = Tool::new("load", "Tells the load", |(), _| Ok(Structured(Load { percent: 7 })));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Structured<T>(pub T);

impl<T: serde::Serialize + schemars::JsonSchema> ToolOutput for Structured<T> {}

impl<T: serde::Serialize + schemars::JsonSchema> IntoOutput<OfTool> for Structured<T> {
    fn into_output(self) -> Result<Output, ToolError> {
        Output::of_data(&self.0, Vec::new())
    }

    fn describe(definition: &mut Definition) {
        definition.options.output = Some(crate::schemars::from_schemars::<T>());
    }
}
