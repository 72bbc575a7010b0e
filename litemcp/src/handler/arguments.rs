//! Reads valid arguments into the handler's type.

use std::cell::Cell;
use std::iter;

use serde::de::DeserializeOwned;
use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};

use crate::error::ToolError;
use crate::json::{Json, ReadError};
use crate::schema::InputSchema;

/// Arguments that have passed their schema.
#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a> {
    pub(crate) json: Json<'a>,
    /// The parameter that takes the whole object, if one does.
    pub(crate) whole: Option<&'static str>,
    pub(crate) schema: &'a InputSchema,
}

#[cold]
fn not_read(result: Result<(), ToolError>) -> ToolError {
    result.err().unwrap_or_else(|| ToolError::opaque("the arguments were not read"))
}

impl Arguments<'_> {
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, ToolError> {
        self.read_with(Self::parse)
    }

    pub(crate) fn read_with<T>(
        self,
        parse: fn(Arguments<'_>) -> Result<T, ReadError>,
    ) -> Result<T, ToolError> {
        let last = Cell::new(None);
        let read =
            self.read_exactly(&|arguments| parse(arguments).map(|value| last.set(Some(value))));
        match (read, last.into_inner()) {
            (Ok(()), Some(value)) => Ok(value),
            (read, _) => Err(not_read(read)),
        }
    }

    #[inline(never)]
    fn read_exactly(
        self,
        read: &dyn Fn(Arguments<'_>) -> Result<(), ReadError>,
    ) -> Result<(), ToolError> {
        let result = self.schema.read(self.json, &|json| read(Arguments { json, ..self }));
        result.map_err(|issue| ToolError::invalid_arguments(vec![issue]).into_refusal())
    }

    /// Runs serde alone, with none of the checks that it has read exactly what was sent.
    pub(crate) fn parse<T: DeserializeOwned>(arguments: Arguments<'_>) -> Result<T, ReadError> {
        T::deserialize(arguments.json)
    }

    /// The same, for the struct that an attribute made of a function's parameters.
    pub(crate) fn parse_parameters<T: DeserializeOwned>(
        arguments: Arguments<'_>,
    ) -> Result<T, ReadError> {
        match arguments.whole {
            Some(name) => {
                let member = (BorrowedStrDeserializer::new(name), arguments.json);
                T::deserialize(MapDeserializer::new(iter::once(member)))
            }
            None => Self::parse(arguments),
        }
    }
}
