//! A signed token, taken apart. The library's own decoder refuses the algorithm name `Ed25519`, and so
//! it is given only the signature.

use jsonwebtoken::Algorithm;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Claims;
use super::key::Key;
use crate::error::ToolError;
use crate::text::{base64, quoted};

#[derive(Deserialize)]
pub(super) struct Header {
    pub(super) alg: String,
    pub(super) kid: Option<String>,
    typ: Option<String>,
    crit: Option<Vec<String>>,
}

pub(super) struct Jwt<'t> {
    token: &'t str,
    pub(super) header: Header,
    /// The header and the payload, as they were signed.
    message: &'t str,
    payload: &'t str,
    signature: &'t str,
}

impl<'t> Jwt<'t> {
    /// `None` for a token that is no JWT.
    pub(super) fn split(token: &'t str) -> Option<Self> {
        let (message, signature) = token.rsplit_once('.')?;
        let (header, payload) =
            message.split_once('.').filter(|(_, payload)| !payload.contains('.'))?;
        Some(Self { token, header: read(header)?, message, payload, signature })
    }

    pub(super) fn algorithm(&self) -> Result<Algorithm, ToolError> {
        if self.header.crit.is_some() {
            return Err(unsigned("its header has `crit`, and no extension is known".to_owned()));
        }
        algorithm(&self.header.alg).ok_or_else(|| match &*self.header.alg {
            name @ ("ES512" | "ES256K" | "Ed448") => ToolError::unauthorized(format!(
                "the token is signed with {name}, which this server cannot check"
            )),
            other => unsigned(format!("its `alg` is {}", quoted(other))),
        })
    }

    pub(super) fn is_signed_by(&self, key: &Key, algorithm: Algorithm) -> bool {
        let Self { token, message, signature, .. } = self;
        key.has_signed(token, |verifier| {
            jsonwebtoken::crypto::verify(signature, message.as_bytes(), verifier, algorithm)
                .unwrap_or(false)
        })
    }

    /// The `typ` of its header, as RFC 7515 has it compared.
    pub(super) fn is_of_type(&self, types: &[&str]) -> bool {
        let own = self.header.typ.as_deref().unwrap_or_default().to_ascii_lowercase();
        types.contains(&own.strip_prefix("application/").unwrap_or(&own))
    }

    /// They count only once the signature has been checked.
    pub(super) fn claims(&self) -> Result<Claims, ToolError> {
        read(self.payload)
            .map(Claims)
            .ok_or_else(|| unsigned("its payload is no JSON object".to_owned()))
    }
}

/// RFC 9864 renames `EdDSA` after its curve.
pub(super) fn algorithm(name: &str) -> Option<Algorithm> {
    if name == "Ed25519" { Some(Algorithm::EdDSA) } else { name.parse().ok() }
}

pub(super) fn unsigned(cause: String) -> ToolError {
    ToolError::unauthorized("the token is not a JWT that the issuer has signed").with_source(cause)
}

fn read<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&decode(part)?).ok()
}

/// Base64 for URLs. Some issuers pad it, or use the standard alphabet.
pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let standard = text.trim_end_matches('=').replace('-', "+").replace('_', "/");
    base64::decode(&format!("{standard:=<0$}", standard.len().next_multiple_of(4)))
}
