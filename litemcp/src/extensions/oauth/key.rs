//! One of the issuer's public keys.

use std::collections::HashSet;
use std::sync::Mutex;

use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;

use super::jwt;
use crate::json::to_text;
use crate::text::fit_for_log;
use crate::threads::lock;

/// Of the tokens that one key remembers.
const MAX_VERIFIED_BYTES: usize = 1 << 20;

pub(super) struct Key {
    id: Option<String>,
    /// Those that it is for.
    algorithms: Vec<Algorithm>,
    verifier: DecodingKey,
    /// Tokens that it has signed, and their size. A client sends the same one with each call, and
    /// checking a signature costs several calls. Their claims are still checked each time.
    verified: Mutex<(HashSet<String>, usize)>,
}

impl Key {
    /// The error says why it cannot be used, for the operator.
    pub(super) fn read(published: &Value) -> Result<Self, String> {
        let id = published["kid"].as_str().map(str::to_owned);
        let explain = |why: &str| {
            let described = ["kid", "kty", "crv", "alg"].map(|name| &published[name]);
            format!("the key {} {why}", fit_for_log(&to_text(&described)))
        };
        let (verifier, mut algorithms) = verifier(published).map_err(explain)?;
        if let Some(name) = published["alg"].as_str() {
            algorithms.retain(|&one| jwt::algorithm(name) == Some(one));
        }
        if algorithms.is_empty() || published["use"].as_str().is_some_and(|usage| usage != "sig") {
            return Err(explain("is not for signatures that this server can check"));
        }
        Ok(Self { id, algorithms, verifier, verified: Mutex::default() })
    }

    /// `check` gives the verdict on a token that is not remembered.
    pub(super) fn has_signed(&self, token: &str, check: impl Fn(&DecodingKey) -> bool) -> bool {
        if lock(&self.verified).0.contains(token) {
            return true;
        }
        let is_signed = check(&self.verifier);
        if is_signed {
            let (tokens, bytes) = &mut *lock(&self.verified);
            *bytes += token.len();
            if *bytes > MAX_VERIFIED_BYTES {
                (*tokens, *bytes) = (HashSet::new(), token.len());
            }
            tokens.insert(token.to_owned());
        }
        is_signed
    }

    /// A token's header chooses only among the algorithms that the key is for.
    pub(super) fn fits(&self, id: Option<&str>, algorithm: Algorithm) -> bool {
        (id.is_none() || id == self.id.as_deref()) && self.algorithms.contains(&algorithm)
    }
}

/// A shared secret is no key here: in a public document, it would let anyone sign.
fn verifier(key: &Value) -> Result<(DecodingKey, Vec<Algorithm>), &'static str> {
    let part = |name: &str| key[name].as_str().and_then(jwt::decode).ok_or("is malformed");
    let point =
        || Ok::<_, &str>(DecodingKey::from_ec_der(&[vec![4], part("x")?, part("y")?].concat()));
    Ok(match (key["kty"].as_str(), key["crv"].as_str()) {
        (Some("RSA"), _) => {
            // Java writes a zero before a number whose first bit is set.
            let number = |name| {
                part(name).map(|bytes| bytes.into_iter().skip_while(|&byte| byte == 0).collect())
            };
            let (modulus, exponent): (Vec<_>, Vec<_>) = (number("n")?, number("e")?);
            if modulus.len() < 256 {
                return Err("has fewer than 2048 bits");
            }
            let verifier = DecodingKey::from_rsa_raw_components(&modulus, &exponent);
            let algorithms = verifier.family().algorithms().to_vec();
            (verifier, algorithms)
        }
        (Some("EC"), Some("P-256")) => (point()?, vec![Algorithm::ES256]),
        (Some("EC"), Some("P-384")) => (point()?, vec![Algorithm::ES384]),
        (Some("OKP"), Some("Ed25519")) => {
            let bytes = Some(part("x")?).filter(|bytes| bytes.len() == 32).ok_or("is malformed")?;
            (DecodingKey::from_ed_der(&bytes), vec![Algorithm::EdDSA])
        }
        _ => return Err("is of a kind that this server cannot use"),
    })
}
