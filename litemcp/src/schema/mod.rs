//! The one schema engine.
//!
//! However a [`Schema`] was written, it ends as one JSON Schema document. That document is
//! published, and that same document is compiled into a [`Validator`].

pub(crate) mod amend;
mod compile;
#[cfg(feature = "schemars")]
mod derived;
#[cfg(feature = "schemars")]
mod drafts;
mod fast_path;
mod format;
mod input;
mod mirror;
mod output;
#[cfg_attr(not(feature = "schemars"), path = "pattern/absent.rs")]
mod pattern;
mod reading;
mod rules;
mod source;
#[cfg(feature = "schemars")]
mod string_forms;
pub(crate) mod traverse;
mod types;
mod validator;
mod walk;

pub use source::Schema;

#[cfg(feature = "schemars")]
pub(crate) use derived::Generate;
pub(crate) use input::{Argument, InputSchema};
pub(crate) use output::{OutputSchema, WRAPPER_KEY, success_schema};
pub(crate) use pattern::is_ecma;
pub(crate) use source::{Amend, Direction, Style, Usage};
pub(crate) use types::Types;
pub(crate) use validator::{Admission, Repair};
