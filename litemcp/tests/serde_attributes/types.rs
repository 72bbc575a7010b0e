//! Between them, these types have each attribute of serde that bears on reading.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Clone, Serialize, Deserialize, JsonSchema)] $item)* };
}

// Each of the others is put into each of these.
types! {
    pub struct Flat<T> { id: u8, #[serde(flatten)] inner: T }
    pub struct FlatOption<T> { id: u8, #[serde(flatten)] inner: Option<T> }
    #[serde(deny_unknown_fields)]
    pub struct FlatDenying<T> { id: u8, #[serde(flatten)] inner: T }
    #[serde(tag = "outer")]
    pub enum Internal<T> { Nothing, Some(T), Field { inner: T } }
    #[serde(tag = "outer", content = "inner")]
    pub enum Adjacent<T> { Nothing, Some(T), Pair(T, u8) }
    pub enum External<T> { Nothing, Some(T), Field { inner: T } }
    #[serde(untagged)]
    pub enum Untagged<T> { Flag(bool), Field { inner: u8 }, Some(T) }
    #[serde(tag = "outer")]
    pub enum PartlyUntagged<T> { Known { inner: u8 }, #[serde(untagged)] Other(T) }
    #[serde(transparent)]
    pub struct Transparent<T>(T);
}

types! {
    #[serde(rename = "Other", rename_all = "camelCase", expecting = "names")]
    pub struct Names {
        long_name: u8,
        #[serde(rename = "type")] kind: String,
        #[serde(alias = "qty")] quantity: Option<u8>,
        #[serde(rename = "to", alias = "target", default)] destination: String,
    }
    #[derive(Default)]
    #[serde(default)]
    pub struct Defaults {
        count: u8,
        #[serde(default = "seven")] limit: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")] note: Option<String>,
    }
    pub struct Skips {
        kept: u8,
        #[serde(skip)] #[expect(dead_code)] cache: u8,
        #[serde(skip_deserializing)] made: u8,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<String>,
    }
    pub struct Functions {
        first: u8,
        #[serde(deserialize_with = "nullable")] label: Option<String>,
        #[serde(deserialize_with = "nullable", rename = "second")] other: Option<String>,
        #[serde(deserialize_with = "never_null")] code: Option<String>,
        #[serde(deserialize_with = "never_null", default)] hint: Option<String>,
        #[serde(with = "negated")] #[schemars(with = "bool")] hidden: bool,
        #[serde(with = "Remote")] span: std::ops::Range<u8>,
    }
    #[serde(deny_unknown_fields)]
    pub struct Denying { from: u8, to: Option<u8> }
    #[serde(from = "Window", into = "Window")]
    pub struct Converted(Window);
    pub struct Numbers { single: f32, double: f64, signed: i64, by_number: BTreeMap<u8, u8>, pair: (u8, String) }
    pub struct Wide { count: u128 }
    pub struct WithRest { own: u8, #[serde(flatten)] rest: BTreeMap<String, u8> }

    pub struct Window { from: u8, to: u8, step: Option<u8> }
    pub struct Purge { table: String, #[serde(flatten)] window: Option<Window>, #[serde(flatten)] filter: Option<ByKind> }
    #[serde(tag = "by", rename_all = "lowercase", rename_all_fields = "UPPERCASE")]
    pub enum ByKind {
        All,
        Age { days: u8 },
        #[serde(rename = "called", alias = "named", rename_all = "camelCase")] Name { starts_with: String, exact: Option<bool> },
        #[serde(skip)] #[expect(dead_code)] Hidden,
        #[serde(other)] Unknown,
    }
    #[serde(tag = "by", deny_unknown_fields)]
    pub enum DenyingByKind { All, Age { days: u8 } }
    #[serde(tag = "by", content = "of")]
    pub enum ByKindAndContent { All, Age(u8), Between { from: u8, to: u8 } }
    pub enum ByKey { All, Age(u8), Between { from: u8, to: u8 } }
    #[serde(untagged)]
    pub enum ByShapeUntagged { Between { from: u8, to: u8 }, Age { days: u8 } }
    #[serde(untagged)]
    pub enum OverlappingUntagged { Since { from: u8 }, Between { from: u8, to: u8 } }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "std::ops::Range<u8>")]
struct Remote {
    start: u8,
    end: u8,
}

impl From<Window> for Converted {
    fn from(window: Window) -> Self {
        Self(window)
    }
}

impl From<Converted> for Window {
    fn from(converted: Converted) -> Self {
        converted.0
    }
}

#[expect(clippy::unnecessary_wraps)]
fn seven() -> Option<u8> {
    Some(7)
}

fn nullable<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(input)
}

fn never_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    String::deserialize(input).map(Some)
}

mod negated {
    use serde::{Deserialize, Deserializer, Serializer};

    #[expect(clippy::trivially_copy_pass_by_ref)]
    pub fn serialize<S: Serializer>(value: &bool, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bool(!value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<bool, D::Error> {
        bool::deserialize(input).map(|value| !value)
    }
}
