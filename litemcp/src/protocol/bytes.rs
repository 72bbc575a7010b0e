use std::fmt;
use std::ops::Deref;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::base64;

/// Bytes in an argument or a result, which travel as Base64 text. A `Vec<u8>` would be a list of
/// numbers.
///
/// It writes the standard alphabet with padding. It also reads the alphabet for URLs, text without
/// padding, and text that is broken into lines.
///
/// ```
/// use litemcp::prelude::*;
///
/// let file: Base64 = serde_json::from_value(json!("aGk="))?;
/// assert_eq!(&*file, b"hi");
/// assert_eq!(json!(Base64::from(b"ho".to_vec())), "aG8=");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Base64(Vec<u8>);

impl From<Vec<u8>> for Base64 {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl From<&[u8]> for Base64 {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<Base64> for Vec<u8> {
    fn from(bytes: Base64) -> Self {
        bytes.0
    }
}

impl Deref for Base64 {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Base64 {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Shows only the length, since the bytes may be a whole file.
impl fmt::Debug for Base64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Base64({} bytes)", self.0.len())
    }
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&base64::encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        let in_standard_form = || {
            let mut text = text.replace('-', "+").replace('_', "/");
            text.retain(|letter| !letter.is_ascii_whitespace());
            text.extend(std::iter::repeat_n('=', text.len().wrapping_neg() % 4));
            text
        };
        let bytes = base64::decode(&text).or_else(|| base64::decode(&in_standard_form()));
        bytes.map(Self).ok_or_else(|| D::Error::custom("expected Base64 text, such as aGVsbG8="))
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for Base64 {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Base64".into()
    }

    fn schema_id() -> std::borrow::Cow<'static, str> {
        "litemcp::Base64".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "contentEncoding": "base64"})
    }
}
