//! Asks the issuer about an opaque token (RFC 7662), and keeps its answer for a moment.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Claims;
use super::fetch::Issuer;
use crate::error::ToolError;
use crate::json::to_text;
use crate::protocol::percent_encode;
use crate::text::base64;
use crate::threads::lock;

const LIFETIME: Duration = Duration::from_secs(30);
const MAX_CACHE_BYTES: usize = 8 << 20;
/// So that made-up tokens cannot hold every thread, or flood the issuer.
const MAX_IN_FLIGHT: usize = 64;

pub(super) struct Introspection {
    authorization: String,
    uri: OnceLock<String>,
    in_flight: AtomicUsize,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// Only active tokens, so that made-up ones push none out.
    by_token: HashMap<String, (Instant, Claims)>,
    bytes: usize,
}

impl Introspection {
    pub(super) fn new((id, secret): &(String, String), uri: Option<String>) -> Self {
        let credentials = format!("{}:{}", percent_encode(id), percent_encode(secret));
        Self {
            authorization: format!("Basic {}", base64::encode(credentials.as_bytes())),
            uri: uri.map(OnceLock::from).unwrap_or_default(),
            in_flight: 0.into(),
            cache: Mutex::default(),
        }
    }

    pub(super) fn claims_of(&self, token: &str, issuer: &Issuer) -> Result<Claims, ToolError> {
        if let Some((_, claims)) =
            lock(&self.cache).by_token.get(token).filter(|(at, _)| at.elapsed() < LIFETIME)
        {
            return Ok(claims.clone());
        }
        let answer = if self.in_flight.fetch_add(1, Relaxed) < MAX_IN_FLIGHT {
            self.ask(token, issuer)
        } else {
            Err(format!("{MAX_IN_FLIGHT} other tokens are being asked about"))
        };
        self.in_flight.fetch_sub(1, Relaxed);
        let unknown = |cause: String| {
            ToolError::upstream("the issuer cannot be asked about the token")
                .retry_after_ms(1000)
                .with_source(cause)
        };
        match answer.map_err(unknown)? {
            Value::Object(mut claims) if claims.get("active") == Some(&Value::Bool(true)) => {
                // Some issuers repeat it, and handlers may log their claims.
                claims.retain(|_, value| value != token);
                let claims = Claims(claims);
                lock(&self.cache).insert(token, &claims);
                Ok(claims)
            }
            answer if answer["active"] == false => {
                Err(ToolError::unauthorized("the issuer says that the token is not active"))
            }
            _ => Err(unknown("its answer has no `active`".to_owned())),
        }
    }

    fn ask(&self, token: &str, issuer: &Issuer) -> Result<Value, String> {
        let uri = if let Some(uri) = self.uri.get() {
            uri
        } else {
            let found = issuer.discover("introspection_endpoint")?;
            self.uri.get_or_init(|| found)
        };
        issuer.post(
            uri,
            &self.authorization,
            [("token", token), ("token_type_hint", "access_token")],
        )
    }
}

impl Cache {
    /// When it is full it starts anew, which costs each caller one more question.
    fn insert(&mut self, token: &str, claims: &Claims) {
        let bytes = 1024 + token.len() + 4 * to_text(&claims.0).len();
        if self.bytes + bytes > MAX_CACHE_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes;
        self.by_token.insert(token.to_owned(), (Instant::now(), claims.clone()));
    }
}
