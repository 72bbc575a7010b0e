//! The arguments of a function that has one plain parameter.
//!
//! It reads and describes itself as a derived struct of one field would. Most tools are of this
//! kind, and two derives less for each make a rebuild a sixth faster.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

pub trait Parameter {
    const NAME: &'static str;
}

#[derive(Debug)]
pub struct Sole<P, T> {
    pub value: T,
    parameter: PhantomData<P>,
}

impl<P: Parameter, T: JsonSchema> JsonSchema for Sole<P, T> {
    fn schema_name() -> Cow<'static, str> {
        "Arguments".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        #[derive(JsonSchema)]
        #[expect(dead_code, reason = "only its schema is used")]
        struct One<T> {
            value: T,
        }

        renamed(One::<T>::json_schema(generator), P::NAME)
    }
}

#[inline(never)]
fn renamed(mut schema: Schema, name: &str) -> Schema {
    if let Some(all) = schema.get_mut("properties").and_then(|all| all.as_object_mut()) {
        *all = all.remove("value").map(|own| (name.to_owned(), own)).into_iter().collect();
    }
    if let Some(required) = schema.pointer_mut("/required/0") {
        *required = name.into();
    }
    schema
}

impl<'de, P: Parameter, T: Deserialize<'de>> Deserialize<'de> for Sole<P, T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let value = input.deserialize_struct("", &[P::NAME], Field(P::NAME, PhantomData))?;
        Ok(Self { value, parameter: PhantomData })
    }
}

struct Field<T>(&'static str, PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Field<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<T, A::Error> {
        let mut found = None;
        while let Some(key) = members.next_key::<&str>()? {
            if key == self.0 {
                found = Some(members.next_value()?);
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        found.map_or_else(|| T::deserialize(Absent(self.0, PhantomData)), Ok)
    }
}

/// Gives `None` to an `Option`, and an error to any other type.
struct Absent<E>(&'static str, PhantomData<E>);

impl<'de, E: de::Error> Deserializer<'de> for Absent<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
