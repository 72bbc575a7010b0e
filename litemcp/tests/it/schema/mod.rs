//! What is published is exactly what is enforced.

mod agreement;
mod cost;
mod derived;
mod differential;
mod drafts;
mod everyday;
pub mod generate;
mod host_arguments;
mod lenient;
mod messages;
mod numbers;
mod order;
mod portable;
#[cfg(feature = "patterns")]
mod real;
mod serde_reading;
mod strict;
mod suite;
mod zod;

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;
use litemcp::testing::Client;

pub use self::differential::reference;
use crate::support::builder;

/// Any schema on any value. Arguments must be an object, so the value goes out as a result.
struct Judge(Client);

impl Judge {
    fn new(schema: &Value) -> Result<Self, litemcp::error::BuildError> {
        let give = |args: Value, _: &CallContext| Ok(args["value"].clone());
        let tool =
            Tool::new("give", "Returns its value", give).output(from_json_schema(schema.clone()));
        Ok(Self(Client::new(builder().register(tool).build()?)))
    }

    fn allows(&self, value: &Value) -> bool {
        let verdict = self.0.call::<Value>("give", json!({"value": value}));
        verdict
            .inspect_err(|error| {
                assert_eq!(
                    error.message(),
                    "the tool has run, but its result does not fit its output schema"
                );
            })
            .is_ok()
    }
}
