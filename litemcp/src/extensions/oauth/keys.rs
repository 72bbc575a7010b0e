//! The issuer's public keys, cached, and fetched again when they age or rotate.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::jwt::unsigned;
use super::key::Key;
use crate::error::ToolError;
use crate::threads::lock;

/// After this, a key that the issuer has withdrawn stops working.
const REFRESH_AGE: Duration = Duration::from_secs(5 * 60);
/// After this, keys that cannot be refreshed admit nobody.
const MAX_AGE: Duration = Duration::from_secs(60 * 60);

pub(super) struct KeySet {
    pub(super) keys: Vec<Arc<Key>>,
    /// Why each of the others cannot be used.
    pub(super) skipped: Vec<String>,
}

impl KeySet {
    /// An issuer that is starting up may publish no key for a moment, which is no reason to drop any.
    pub(super) fn read(set: &Value) -> Result<Self, String> {
        let published = set["keys"].as_array().filter(|keys| !keys.is_empty());
        let mut all = Self { keys: Vec::new(), skipped: Vec::new() };
        for key in published.ok_or("the key set has no `keys`")? {
            match Key::read(key) {
                Ok(key) => all.keys.push(Arc::new(key)),
                Err(why) => all.skipped.push(why),
            }
        }
        Ok(all)
    }
}

#[derive(Default)]
pub(super) struct Keys {
    current: Mutex<Option<(Instant, KeySet)>>,
    /// When the last fetch ended and why it failed. It is held during a fetch.
    last_fetch: Mutex<Option<(Instant, Option<String>)>>,
}

impl Keys {
    /// One or more keys that may have signed a token. `now` is the clock.
    pub(super) fn matching(
        &self,
        fits: &dyn Fn(&Key) -> bool,
        min_interval: Duration,
        now: impl Fn() -> Instant,
        fetch: impl FnOnce() -> Result<Value, String>,
    ) -> Result<Vec<Arc<Key>>, ToolError> {
        let mut last_fetch = match self.cached(fits, now()) {
            Some((age, keys)) if age < REFRESH_AGE => return Ok(keys),
            // One request refreshes them, and the others need not wait for it.
            Some((_, keys)) => match self.last_fetch.try_lock() {
                Ok(guard) => guard,
                Err(_) => return Ok(keys),
            },
            None => lock(&self.last_fetch),
        };
        if last_fetch.as_ref().is_none_or(|(at, _)| now() - *at >= min_interval.min(MAX_AGE)) {
            let fetched = fetch().and_then(|set| KeySet::read(&set));
            let failure = fetched.map(|set| *lock(&self.current) = Some((now(), set))).err();
            *last_fetch = Some((now(), failure));
        }
        self.cached(fits, now()).map(|(_, keys)| keys).ok_or_else(|| match &*last_fetch {
            // The key may be a new one, and its client must not be sent to sign in again.
            Some((_, Some(failure))) => {
                let wait = u64::try_from(min_interval.as_millis()).unwrap_or(u64::MAX);
                let error = ToolError::upstream("the issuer's keys cannot be had");
                error.retry_after_ms(wait).with_source(failure.clone())
            }
            _ => unsigned(self.none_fits()),
        })
    }

    fn cached(
        &self,
        fits: &dyn Fn(&Key) -> bool,
        now: Instant,
    ) -> Option<(Duration, Vec<Arc<Key>>)> {
        let current = lock(&self.current);
        let (fetched, set) = current.as_ref().filter(|(fetched, _)| now - *fetched < MAX_AGE)?;
        let fitting: Vec<_> = set.keys.iter().filter(|key| fits(key)).cloned().collect();
        (!fitting.is_empty()).then(|| (now - *fetched, fitting))
    }

    fn none_fits(&self) -> String {
        let current = lock(&self.current);
        let skipped = current.iter().flat_map(|(_, set)| &set.skipped).take(8);
        skipped.fold("none of the issuer's keys has its `kid` and `alg`".to_owned(), |text, why| {
            text + "; " + why
        })
    }
}

/// These take minutes and hours, and so need a clock that no public setting offers.
#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// How many keys fit, `minutes` after `start`, if a fetch would give a set of `published` keys.
    fn count(keys: &Keys, start: Instant, minutes: u64, published: Option<usize>) -> Option<usize> {
        let key = json!({"kty": "OKP", "crv": "Ed25519", "x": "A".repeat(43)});
        let fetch =
            || published.map(|count| json!({"keys": vec![key; count]})).ok_or_else(String::new);
        let now = start + Duration::from_secs(minutes * 60);
        keys.matching(&|_| true, Duration::from_secs(10), || now, fetch)
            .ok()
            .map(|found| found.len())
    }

    #[test]
    fn a_withdrawn_key_stops_working_after_five_minutes() {
        let (keys, start) = (Keys::default(), Instant::now());
        let counts = [(0, 2), (4, 1), (5, 1)]
            .map(|(minutes, published)| count(&keys, start, minutes, Some(published)));
        assert_eq!(counts, [Some(2), Some(2), Some(1)]);
    }

    #[test]
    fn keys_that_cannot_be_refreshed_serve_for_an_hour() {
        let (keys, start) = (Keys::default(), Instant::now());
        let counts = [(0, Some(1)), (6, None), (59, None), (60, None), (61, Some(1))]
            .map(|(minutes, published)| count(&keys, start, minutes, published));
        assert_eq!(counts, [Some(1), Some(1), Some(1), None, Some(1)]);
    }
}
