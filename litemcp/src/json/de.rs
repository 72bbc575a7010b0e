//! Reads a Rust value from a [`Json`] view, exactly or not at all.

use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Unexpected, Visitor};

use super::key::KeyDeserializer;
use super::{Entries, Items, Json, Number, Position, Shape};

/// `serde_json`'s own types give names and keys with this prefix a meaning of their own.
const SERDE_JSON_PRIVATE: &str = "$serde_json::private::";

/// Why a value does not fit a Rust type, and which value it is.
#[derive(Clone, Debug)]
pub(crate) struct ReadError(Box<Fault>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    WrongType,
    Missing(&'static str),
    Repeated,
    /// The type's own code has refused the value, or serde has no better word for it.
    Other,
}

#[derive(Clone, Debug)]
struct Fault {
    cause: Cause,
    message: String,
    position: Option<Position>,
    /// Whether the type may have copied the value at `position`, and refused a part of the copy.
    may_be_deeper: bool,
}

impl ReadError {
    #[cold]
    fn new(cause: Cause, message: &dyn fmt::Display) -> Self {
        let message = message.to_string();
        let error = Self(Box::new(Fault { cause, message, position: None, may_be_deeper: true }));
        super::trial::note_error(&error);
        error
    }

    pub(crate) fn cause(&self) -> Cause {
        self.0.cause
    }

    pub(crate) fn position(&self) -> Option<Position> {
        self.0.position
    }

    pub(super) fn may_be_deeper(&self) -> bool {
        self.0.may_be_deeper
    }

    /// Notes that the error has come from a struct, which reads each member in its place.
    #[cold]
    fn of_struct(mut self) -> Self {
        self.0.may_be_deeper &= self.0.position.is_some();
        self
    }

    /// Places the error at `json`, unless it already has the place of a value within that.
    #[cold]
    fn within(mut self, json: Json<'_>) -> Self {
        self.0.position.get_or_insert(json.position());
        self
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for ReadError {}

impl de::Error for ReadError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Other, &message)
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::new(Cause::WrongType, &format_args!("invalid type: {found}, expected {expected}"))
    }

    #[cold]
    fn missing_field(field: &'static str) -> Self {
        Self::new(Cause::Missing(field), &format_args!("missing field `{field}`"))
    }

    #[cold]
    fn duplicate_field(field: &'static str) -> Self {
        Self::new(Cause::Repeated, &format_args!("duplicate field `{field}`"))
    }
}

#[inline]
fn read<'de, S: DeserializeSeed<'de>>(seed: S, json: Json<'de>) -> Result<S::Value, ReadError> {
    seed.deserialize(json).map_err(|error| error.within(json))
}

#[cold]
fn mismatch(json: Json<'_>, expected: &dyn de::Expected) -> ReadError {
    let found = match json.shape() {
        Shape::Number(number) => {
            return ReadError::new(
                Cause::WrongType,
                &format_args!("{number} cannot be read exactly as {expected}"),
            );
        }
        Shape::Null => Unexpected::Other("null"),
        Shape::Bool(value) => Unexpected::Bool(value),
        Shape::String(text) => Unexpected::Str(text),
        Shape::Array(_) => Unexpected::Other("array"),
        Shape::Object(_) => Unexpected::Other("object"),
    };
    de::Error::invalid_type(found, expected)
}

#[inline]
fn visit_integer<'de, V: Visitor<'de>>(value: i128, visitor: V) -> Result<V::Value, ReadError> {
    match (u64::try_from(value), i64::try_from(value)) {
        (Ok(unsigned), _) => visitor.visit_u64(unsigned),
        (_, Ok(signed)) => visitor.visit_i64(signed),
        _ => Err(de::Error::invalid_value(Unexpected::Other("a huge integer"), &visitor)),
    }
}

impl<'de> Json<'de> {
    #[inline]
    fn number<T>(self, exact: fn(Number) -> Option<T>) -> Option<T> {
        match self.shape() {
            Shape::Number(number) => exact(number),
            _ => None,
        }
    }

    #[inline]
    fn visit_items<V: Visitor<'de>>(
        mut items: Items<'de>,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        let len = items.len();
        let value = visitor.visit_seq(&mut items)?;
        match items.len() {
            0 => Ok(value),
            _ => Err(de::Error::invalid_length(len, &"fewer items")),
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
            match self.number(Number::exact_integer) {
                Some(value) => visit_integer(value, visitor),
                None => Err(mismatch(self, &visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Json<'de> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::Null => visitor.visit_unit(),
            Shape::Bool(value) => visitor.visit_bool(value),
            // Flattened and tagged types buffer their input here, so `30.0` must already be 30.
            Shape::Number(number) => match (number.exact_integer(), number) {
                (Some(value), _) | (None, Number::Int(value)) => visit_integer(value, visitor),
                (None, Number::Float(value)) => visitor.visit_f64(value),
            },
            Shape::String(text) => visitor.visit_borrowed_str(text),
            Shape::Array(items) => Self::visit_items(items, visitor),
            Shape::Object(entries) => {
                // `Value` would take such an object for a number or for raw JSON, which the schema
                // has never seen.
                if { entries }.any(|(key, _)| key.starts_with(SERDE_JSON_PRIVATE)) {
                    return Err(de::Error::custom("this object uses a key reserved by serde_json"));
                }
                visitor.visit_map(Members { entries, value: self })
            }
        }
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.number(Number::exact_single) {
            Some(value) => visitor.visit_f32(value),
            None => Err(mismatch(self, &visitor)),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.number(Number::exact_double) {
            Some(value) => visitor.visit_f64(value),
            None => Err(mismatch(self, &visitor)),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::String(text) => visitor.visit_borrowed_str(text),
            _ => Err(mismatch(self, &visitor)),
        }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            // Only `serde_json` can make a `RawValue`.
            return self
                .to_value()
                .deserialize_newtype_struct(name, visitor)
                .map_err(de::Error::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::Array(items) => Self::visit_items(items, visitor),
            _ => Err(mismatch(self, &visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::Object(entries) => {
                if entries.len() == 0 {
                    super::trial::note_fields(fields);
                }
                let fields = Fields(Members { entries, value: self });
                visitor.visit_map(fields).map_err(ReadError::of_struct)
            }
            _ => Err(mismatch(self, &visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::String(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Shape::Object(entries) if entries.len() == 1 => {
                visitor.visit_enum(de::value::MapAccessDeserializer::new(Members {
                    entries,
                    value: self,
                }))
            }
            _ => Err(mismatch(self, &visitor)),
        }
    }

    /// `()` also reads an object, so that a handler can take it for "no arguments".
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.shape() {
            Shape::Null | Shape::Object(_) => visitor.visit_unit(),
            _ => Err(mismatch(self, &visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool
        char bytes byte_buf unit_struct tuple tuple_struct map identifier
    }
}

impl<'de> de::IntoDeserializer<'de, ReadError> for Json<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = ReadError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ReadError> {
        self.next().map(|item| read(seed, item)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len())
    }
}

struct Members<'de> {
    entries: Entries<'de>,
    /// The value that goes with the key that was read last.
    value: Json<'de>,
}

impl<'de> de::MapAccess<'de> for Members<'de> {
    type Error = ReadError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ReadError> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        let key: Result<_, ReadError> = seed.deserialize(KeyDeserializer::new(key, value.key()));
        key.map(Some).map_err(|error| error.within(value))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, ReadError> {
        read(seed, self.value)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

/// The members of a struct. Their keys are always names, so no code is generated for any other kind of key.
struct Fields<'de>(Members<'de>);

impl<'de> de::MapAccess<'de> for Fields<'de> {
    type Error = ReadError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ReadError> {
        let Some((key, value)) = self.0.entries.next() else { return Ok(None) };
        self.0.value = value;
        let key: Result<_, ReadError> = seed.deserialize(BorrowedStrDeserializer::new(key));
        key.map(Some).map_err(|error| error.within(value))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, ReadError> {
        self.0.next_value_seed(seed)
    }
}
