use std::sync::Arc;

use super::ServerBuilder;

/// # OAuth
impl ServerBuilder {
    /// Identifies callers by [OAuth](crate::oauth) access tokens.
    #[track_caller]
    pub fn oauth(mut self, settings: crate::oauth::OAuth) -> Self {
        match crate::oauth::ResourceServer::new(settings).map(Arc::new) {
            Ok(server) => {
                self.http.routes.push(server.clone());
                return self.authenticate(move |head| server.authenticate(head));
            }
            Err(why) => self.refuse("oauth", &format!("cannot work: {why}")),
        }
        self.environment.authenticates = true;
        self
    }
}
