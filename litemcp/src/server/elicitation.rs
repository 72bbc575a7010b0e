use std::time::Duration;

use super::ServerBuilder;
use crate::extensions::paging::Secret;

/// # Elicitation: questions to the user
impl ServerBuilder {
    /// The secrets that protect session ids, and the state of calls with [questions](crate::elicitation).
    ///
    /// The first one encrypts, and all of them decrypt. Each must be random, and at least 32 bytes long. By
    /// default the server makes one, and keeps it in its [store](Self::store) for its replicas.
    #[track_caller]
    pub fn request_state_secrets(
        mut self,
        secrets: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Self {
        let secrets: Vec<_> = secrets.into_iter().collect();
        if let Err(why) = self.extensions.elicitation.seal.set_secrets(&secrets) {
            self.refuse("request_state_secrets", &why);
        }
        secrets.first().inspect(|secret| self.states.insert(Secret::new(secret.as_ref())));
        self
    }

    /// How long a user has to answer a question. The default is 15 minutes.
    ///
    /// All rounds of one call together may take four times as long.
    #[track_caller]
    pub fn request_state_lifetime(mut self, lifetime: Duration) -> Self {
        self.extensions.elicitation.seal.lifetime =
            self.positive("request_state_lifetime", lifetime);
        self
    }

    /// How much this process may keep in the store for one identified caller. Past it, a call that needs a
    /// record gets `rate_limited`. The default is 128 MiB, or what the store still has free if that is less.
    #[track_caller]
    pub fn max_stored_bytes_per_caller(mut self, bytes: usize) -> Self {
        self.extensions.elicitation.max_stored_bytes_per_caller =
            self.positive("max_stored_bytes_per_caller", bytes);
        self
    }
}
