//! Encrypts and authenticates the state that a client holds between rounds.
//!
//! A state is its version, `v4.`, and then in Base64 a 24-byte nonce and the XChaCha20-Poly1305
//! ciphertext of the JSON `[expiry, end, state]`. Both times are Unix milliseconds: `expiry` is that
//! of this round, and `end` that of all rounds. The key is the SHA-256 of [`KEY_LABEL`] and the
//! secret. A nonce this long can be random, so replicas need not agree on a counter.
//!
//! Version `v3.` differs only in that it names no steps within a transaction. It is opened, but no longer written.
//!
//! Servers that are given a store and no secret agree on a random one there, in the record
//! `litemcp:SERVER:secret:`, which is `v1.` and then the secret as a JSON string.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::ToolError;
use crate::extensions::store::{Storage, decode, encode};
use crate::json::to_text;
use crate::text::date::unix_milliseconds;
use crate::text::{base64, hex};
use crate::threads::lock;

/// The first one is written.
const VERSIONS: [&str; 2] = ["v4.", "v3."];
/// All rounds of a call together may take this many times the lifetime of one.
const LIFETIMES_IN_ALL: u32 = 4;
const KEY_LABEL: &str = "litemcp request state v1\0";
const MIN_SECRET_BYTES: usize = 32;

/// The store keeps the secret for as long as sessions and states may need it.
const SECRET_LIFETIME: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

pub(crate) struct Seal {
    /// Of the secrets that the server was given. The first one seals, and all of them open.
    given: Vec<XChaCha20Poly1305>,
    /// What it uses if it was given none.
    random: Mutex<Random>,
    storage: Option<Arc<Storage>>,
    pub(crate) lifetime: Duration,
}

#[derive(Default)]
struct Random {
    /// The one that seals, and then the one that it has replaced.
    secrets: Vec<String>,
    is_agreed: bool,
}

/// A state that has been opened.
pub(crate) struct Opened<T> {
    pub(crate) state: T,
    pub(crate) end: Option<u64>,
    /// The same for every spelling of one state, and for no other state.
    pub(crate) nonce: String,
}

impl Default for Seal {
    fn default() -> Self {
        let lifetime = Duration::from_secs(15 * 60);
        Self { given: Vec::new(), random: Mutex::default(), storage: None, lifetime }
    }
}

/// A name of 128 bits for `parts`, which is the same on every replica and in every release.
pub(crate) fn digest(parts: &impl Serialize) -> String {
    hex(&Sha256::digest(to_text(parts))[..16])
}

fn cipher(secret: &[u8]) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(&Sha256::new().chain_update(KEY_LABEL).chain_update(secret).finalize())
}

/// 128 bits from the system's random source, in hexadecimal digits.
pub(crate) fn random_name() -> Result<String, ToolError> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|_| no_randomness())?;
    Ok(hex(&bytes))
}

fn no_randomness() -> ToolError {
    ToolError::opaque("the system gives no random bytes")
}

impl Seal {
    /// How long all rounds of a call may take together.
    pub(crate) fn lifetime_in_all(&self) -> Duration {
        self.lifetime.saturating_mul(LIFETIMES_IN_ALL)
    }

    pub(crate) fn set_secrets(&mut self, secrets: &[impl AsRef<[u8]>]) -> Result<(), String> {
        if secrets.is_empty() || secrets.iter().any(|one| one.as_ref().len() < MIN_SECRET_BYTES) {
            return Err(format!(
                "needs one or more random secrets of at least {MIN_SECRET_BYTES} bytes, \
                 such as `openssl rand -hex 32` prints"
            ));
        }
        self.given = secrets.iter().map(|secret| cipher(secret.as_ref())).collect();
        Ok(())
    }

    pub(crate) fn share(&mut self, storage: Option<Arc<Storage>>) {
        self.storage = storage;
    }

    /// With `look_again`, it asks the store whether the replicas have agreed on another secret.
    fn ciphers(&self, look_again: bool) -> Result<Vec<XChaCha20Poly1305>, ToolError> {
        if !self.given.is_empty() {
            return Ok(self.given.clone());
        }
        let mut random = lock(&self.random);
        if random.secrets.is_empty() {
            random.secrets.push(random_name()? + &random_name()?);
        }
        let storage = self.storage.as_ref().filter(|storage| !storage.is_down());
        if let Some(storage) = storage.filter(|_| look_again || !random.is_agreed) {
            let own = random.secrets[0].clone();
            drop(random);
            let agreed = agree(storage, own);
            random = lock(&self.random);
            random.is_agreed = agreed.is_some();
            if let Some(agreed) = agreed.filter(|agreed| *agreed != random.secrets[0]) {
                random.secrets.insert(0, agreed);
                random.secrets.truncate(2);
            }
        }
        Ok(random.secrets.iter().map(|secret| cipher(secret.as_bytes())).collect())
    }

    /// `end` is that of the state before, if there was one.
    pub(crate) fn close(
        &self,
        state: &impl Serialize,
        end: Option<u64>,
        binding: &[u8],
    ) -> Result<String, ToolError> {
        let end = end.unwrap_or_else(|| unix_milliseconds(self.lifetime_in_all()));
        let plain = serde_json::to_vec(&(unix_milliseconds(self.lifetime).min(end), end, state))?;
        let version = VERSIONS[0];
        Ok([version, &self.encrypt(&plain, &[binding, version.as_bytes()].concat())?].concat())
    }

    /// The nonce and the ciphertext, in Base64.
    pub(crate) fn encrypt(&self, plain: &[u8], binding: &[u8]) -> Result<String, ToolError> {
        let mut nonce = XNonce::default();
        let cipher = getrandom::fill(&mut nonce).ok().and(self.ciphers(false)?.into_iter().next());
        let sealed =
            cipher.ok_or_else(no_randomness)?.encrypt(&nonce, Payload { msg: plain, aad: binding });
        let sealed = sealed.map_err(|_| ToolError::opaque("the request state is too large"))?;
        Ok(base64::encode(&[&nonce[..], &sealed].concat()))
    }

    /// Gives the plain text and the nonce.
    pub(crate) fn decrypt(&self, encoded: &str, binding: &[u8]) -> Option<(Vec<u8>, [u8; 24])> {
        let bytes = base64::decode(encoded)?;
        let (nonce, msg) = bytes.split_first_chunk::<24>()?;
        let open = |look_again| {
            let mut all = self.ciphers(look_again).ok()?.into_iter();
            all.find_map(|cipher| cipher.decrypt(nonce.into(), Payload { msg, aad: binding }).ok())
        };
        Some((open(false).or_else(|| open(true))?, *nonce))
    }

    /// The error completes the sentence "the state ...".
    pub(crate) fn open<T: DeserializeOwned>(
        &self,
        sealed: &str,
        binding: &[u8],
    ) -> Result<Opened<T>, &'static str> {
        let opened = || {
            let version = VERSIONS.into_iter().find(|version| sealed.starts_with(version))?;
            let binding = [binding, version.as_bytes()].concat();
            let (plain, nonce) = self.decrypt(&sealed[version.len()..], &binding)?;
            let (expiry, end, state): (u64, _, _) = serde_json::from_slice(&plain).ok()?;
            Some((expiry, Opened { state, end, nonce: hex(&nonce) }))
        };
        match opened() {
            Some((expiry, opened)) if unix_milliseconds(Duration::ZERO) < expiry => Ok(opened),
            Some(_) => Err("has expired"),
            None => {
                Err("was altered, or made for another caller, other arguments or another server")
            }
        }
    }
}

/// The secret in the store, which is `own` if there was none.
fn agree(storage: &Storage, own: String) -> Option<String> {
    let key = storage.key("secret", "");
    let stored = || storage.read(&key).ok().map(|found| decode(&found?.0).ok());
    if let Some(agreed) = stored()? {
        return Some(agreed);
    }
    let is_first = storage.swap(&key, None, encode(&own).as_deref(), SECRET_LIFETIME).ok()?;
    if is_first { Some(own) } else { stored()? }
}
