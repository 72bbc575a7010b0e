//! Reads an object key as the key type of a Rust map.

use std::str::FromStr;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{Deserializer, Error, Unexpected, Visitor};

use super::{Json, ReadError};

pub(super) struct KeyDeserializer<'de> {
    /// Empty if the key has been made a number.
    key: &'de str,
    json: Json<'de>,
}

impl<'de> KeyDeserializer<'de> {
    #[inline]
    pub(super) fn new(key: &'de str, json: Json<'de>) -> Self {
        Self { key, json }
    }

    /// Takes only the plain spelling, or `"1"` and `"01"` would overwrite each other in the map.
    fn parse<T: FromStr + ToString>(&self) -> Option<T> {
        self.key.parse().ok().filter(|value: &T| value.to_string() == self.key)
    }
}

macro_rules! parsed {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
            match self.parse() {
                Some(value) => visitor.$visit(value),
                None if self.key.is_empty() => self.json.$method(visitor),
                None => Err(ReadError::invalid_value(Unexpected::Str(self.key), &visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyDeserializer<'de> {
    type Error = ReadError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if self.key.is_empty() {
            return self.json.deserialize_any(visitor);
        }
        visitor.visit_borrowed_str(self.key)
    }

    parsed! {
        deserialize_bool => visit_bool,
        deserialize_i8 => visit_i8,
        deserialize_i16 => visit_i16,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.key))
    }

    serde::forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}
