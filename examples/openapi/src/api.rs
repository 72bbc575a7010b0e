//! Where the API is, and how it is called.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::protocol::WithContent;
use ureq::Agent;
use ureq::http::{HeaderName, HeaderValue, Uri};

use crate::description::{Description, Source};
use crate::operation::Operation;
use crate::style::text;
use crate::{request, response, swagger};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Where the API is, and what it is sent with each request.
#[derive(Clone, Debug)]
pub struct Api {
    agent: Agent,
    base_url: Option<String>,
    credential: Option<(HeaderName, HeaderValue)>,
}

impl Api {
    /// `base_url` replaces the server that the description names. `credential` is a header's name and value.
    pub fn new(
        base_url: Option<String>,
        credential: Option<(String, String)>,
    ) -> Result<Self, String> {
        if let Some(url) = base_url.as_ref().filter(|url| origin_of(url).is_none()) {
            return Err(format!(
                "the base URL is {url}, but must be like https://api.example.com/v1; a credential belongs in API_AUTHORIZATION"
            ));
        }
        let header = |(name, value): (String, String)| {
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| "the authorization must be one line of text")?;
            value.set_sensitive(true);
            Ok::<_, String>((
                name.parse().map_err(|_| format!("`{name}` cannot be a header's name"))?,
                value,
            ))
        };
        // A redirect could lead to any other host.
        let config = Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0)
            .http_status_as_error(false);
        Ok(Self {
            agent: config.build().into(),
            base_url,
            credential: credential.map(header).transpose()?,
        })
    }

    /// The base URL, if it has no path.
    fn bare_host(&self) -> Option<String> {
        let url = self.base_url.as_deref()?;
        origin_of(url).filter(|origin| origin.eq_ignore_ascii_case(url.trim_end_matches('/')))
    }

    /// The path of the description's own URL, if the base URL replaces that and has none.
    pub fn dropped_path(&self, description: &Description) -> Option<String> {
        let url = self.bare_host().and(usual_server(description))?;
        let path = url.strip_prefix(&origin_of(&url)?)?.trim_end_matches('/');
        (!path.is_empty()).then(|| path.to_owned())
    }

    /// The URL that the operation's path is added to.
    pub(crate) fn server_of(
        &self,
        description: &Description,
        source: &Source<'_>,
    ) -> Result<String, String> {
        let usual = usual_server(description);
        let own = first_server(source.own)
            .or_else(|| first_server(source.item))
            .filter(|own| Some(own) != usual.as_ref());
        let base = match (self.bare_host(), usual) {
            (Some(origin), Some(path)) if !path.contains("//") => {
                Some(format!("{origin}/{}", path.trim_start_matches(['.', '/'])))
            }
            (_, usual) => self.base_url.clone().or(usual),
        };
        let url = match own {
            None => base,
            Some(own) if own.starts_with('/') => {
                base.as_deref().and_then(origin_of).map(|origin| origin + &own)
            }
            // Whoever points this at a test system must not reach the real one.
            Some(own) if self.base_url.is_some() && description.root().get("servers").is_some() => {
                return Err(format!(
                    "it has a server of its own, {own}, which --base-url does not replace"
                ));
            }
            own => self.base_url.clone().or(own),
        };
        let url = url
            .filter(|url| origin_of(url).is_some())
            .ok_or("its server has no full URL; give --base-url")?;
        Ok(url.trim_end_matches('/').to_owned())
    }

    pub(crate) fn call(
        &self,
        operation: &Operation,
        arguments: &Value,
    ) -> ToolResult<WithContent<Value>> {
        let mut request = request::build(operation, arguments)?;
        request.headers_mut().extend(self.credential.clone());
        // Many servers refuse a POST that does not say its length, even if that is zero.
        let has_length = !request.body().is_empty()
            || ["POST", "PUT", "PATCH"].contains(&operation.method.as_str());
        let sent =
            if has_length { self.agent.run(request) } else { self.agent.run(request.map(drop)) };
        // A request that fails may have taken effect all the same.
        let is_repeatable = operation.method.is_idempotent();
        let failure = |cause| match cause {
            ureq::Error::Timeout(_) => ToolError::timeout("the API did not answer in time"),
            cause => ToolError::upstream("the API did not answer").with_source(cause),
        };
        response::read(
            sent.map_err(|cause| failure(cause).retryable(is_repeatable))?,
            is_repeatable,
        )
    }
}

fn usual_server(description: &Description) -> Option<String> {
    first_server(description.root()).or_else(|| swagger::server(description.root()))
}

/// With the default of each variable.
fn first_server(owner: &Value) -> Option<String> {
    let server = &owner["servers"][0];
    let url = server["url"].as_str()?.trim_end_matches('/').to_owned();
    let variables = server["variables"].as_object().into_iter().flatten();
    Some(variables.fold(url, |url, (name, variable)| {
        url.replace(&format!("{{{name}}}"), &text(&variable["default"]))
    }))
}

fn origin_of(url: &str) -> Option<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.query().is_none())?;
    let scheme = uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
    // A password in it would be lent to callers without the checks that guard `API_AUTHORIZATION`.
    let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
    Some(format!("{scheme}://{authority}"))
}
