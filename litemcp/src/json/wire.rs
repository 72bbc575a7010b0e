//! `Serialize` and `Deserialize` for the few types of the protocol that need them.
//!
//! Deriving them would make `syn` a dependency of a server without macros, and be half of its build.

use serde::de::{DeserializeOwned, Error};
use serde_json::{Map, Value};

/// Gives a struct the form of an object. The `optional` fields are left out while they have their default.
/// With `local`, it can be read too, and those fields then get their default.
macro_rules! as_object {
    ($type:ident { $($field:ident: $key:literal),* } optional { $($extra:ident: $extra_key:literal),* }) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut object = out.serialize_map(None)?;
                $(object.serialize_entry($key, &self.$field)?;)*
                $(if !$crate::json::wire::is_default(&self.$extra) {
                    object.serialize_entry($extra_key, &self.$extra)?;
                })*
                object.end()
            }
        }
    };
    ($type:ident { $($field:ident: $key:literal),* } optional { $($extra:ident: $extra_key:literal),* }
        local { $($local:ident),* }) => {
        as_object!($type { $($field: $key),* } optional { $($extra: $extra_key),* });

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                use $crate::json::wire::member;
                let object = serde_json::Map::deserialize(input)?;
                Ok(Self {
                    $($field: member(&object, $key)?,)*
                    $($extra: member::<Option<_>, D::Error>(&object, $extra_key)?.unwrap_or_default(),)*
                    $($local: Default::default(),)*
                })
            }
        }
    };
}

/// Gives an enum the form of its names. With `readable`, it can be read too.
macro_rules! as_names {
    ($type:ident { $($variant:ident: $name:literal),* }) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(match self { $(Self::$variant => $name),* })
            }
        }
    };
    (readable $type:ident { $($variant:ident: $name:literal),* }) => {
        as_names!($type { $($variant: $name),* });

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                match &*String::deserialize(input)? {
                    $($name => Ok(Self::$variant),)*
                    other => Err(serde::de::Error::unknown_variant(other, &[$($name),*])),
                }
            }
        }
    };
}

pub(crate) use as_names;
pub(crate) use as_object;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A member that is absent reads as `null`.
pub(crate) fn member<T: DeserializeOwned, E: Error>(
    object: &Map<String, Value>,
    key: &'static str,
) -> Result<T, E> {
    let found = object.get(key);
    T::deserialize(found.unwrap_or(&Value::Null))
        .map_err(|why| found.map_or_else(|| E::missing_field(key), |_| E::custom(why)))
}
