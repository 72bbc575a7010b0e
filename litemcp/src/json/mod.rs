//! JSON that is parsed once and then read in place.
//!
//! `serde_json` parses a message into a flat [`Document`] whose strings point back into the
//! request. The dispatcher, the validator and the handler's `Deserialize` all read that one
//! document through [`Json`], so a typed call never builds a `serde_json::Value` tree.

mod blame;
mod canonical;
mod copy;
mod cost;
mod cow;
mod de;
mod document;
mod edit;
mod finite;
mod hash;
mod key;
mod number;
mod order;
mod parse;
mod recorder;
mod serialized;
mod spares;
mod trial;
mod view;
pub(crate) mod wire;
mod writer;

pub(crate) use cow::JsonCow;
pub(crate) use de::{Cause, ReadError};
pub(crate) use document::Document;
pub(crate) use number::Number;
pub(crate) use order::{InOrder, ORDER, properties_in_order};
pub(crate) use parse::{MAX_DEPTH, ParseError};
pub(crate) use serialized::Serialized;
pub(crate) use spares::{BODIES, free_spares};
pub(crate) use trial::{Read, Trial, bounded};
pub(crate) use view::{Entries, Items, Json, Position, Shape, pointer_to};
pub(crate) use writer::{JsonWriter, on_one_line, to_text};
