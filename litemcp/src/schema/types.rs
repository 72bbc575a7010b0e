//! Sets of JSON types.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::json::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const INTEGER: Self = Self(4);
    const FRACTION: Self = Self(8);
    pub(crate) const NUMBER: Self = Self(Self::INTEGER.0 | Self::FRACTION.0);
    pub(crate) const STRING: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(crate) const OBJECT: Self = Self(64);
    pub(crate) const ANY: Self = Self(127);

    /// Keyword, prose and set. `number` comes before `integer`, which it includes.
    const NAMED: [(&str, &str, Self); 7] = [
        ("string", "a string", Self::STRING),
        ("number", "a number", Self::NUMBER),
        ("integer", "an integer", Self::INTEGER),
        ("boolean", "a boolean", Self::BOOLEAN),
        ("array", "an array", Self::ARRAY),
        ("object", "an object", Self::OBJECT),
        ("null", "null", Self::NULL),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(keyword, ..)| *keyword == name).map(|&(.., types)| types)
    }

    /// The types that a keyword constrains, if those are not all.
    #[cfg(feature = "schemars")]
    pub(super) fn of_keyword(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "format" | "maxLength" | "minLength" | "pattern" => Self::STRING,
            "exclusiveMaximum"
            | "exclusiveMinimum"
            | "maximum"
            | "minimum"
            | "multipleOf"
            | super::reading::model::FLOAT => Self::NUMBER,
            "contains" | "items" | "maxContains" | "maxItems" | "minContains" | "minItems"
            | "prefixItems" | "uniqueItems" => Self::ARRAY,
            "additionalProperties"
            | crate::json::ORDER
            | "dependentRequired"
            | "dependentSchemas"
            | "maxProperties"
            | "minProperties"
            | "patternProperties"
            | "properties"
            | "propertyNames"
            | "required" => Self::OBJECT,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn of(shape: &Shape<'_>) -> Self {
        match shape {
            Shape::Null => Self::NULL,
            Shape::Bool(_) => Self::BOOLEAN,
            Shape::Number(number) if number.is_integer() => Self::INTEGER,
            Shape::Number(_) => Self::FRACTION,
            Shape::String(_) => Self::STRING,
            Shape::Array(_) => Self::ARRAY,
            Shape::Object(_) => Self::OBJECT,
        }
    }

    #[inline]
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl Default for Types {
    fn default() -> Self {
        Self::ANY
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// "an integer or null"
impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ANY => return f.write_str("any value"),
            Self::NONE => return f.write_str("no value"),
            _ => {}
        }
        let mut left = if self.overlaps(Self::FRACTION) { *self | Self::NUMBER } else { *self };
        let mut separator = "";
        for (_, prose, types) in Self::NAMED {
            if left & types == types {
                write!(f, "{separator}{prose}")?;
                (left, separator) = (Self(left.0 & !types.0), " or ");
            }
        }
        Ok(())
    }
}
