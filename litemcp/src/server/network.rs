use super::ServerBuilder;
use crate::error::ToolError;
use crate::handler::{Output, ResourceOutput};
use crate::http::{HEALTH_PATH, READY_PATH, RequestHead};

/// # HTTP: paths, probes, origins and hosts
impl ServerBuilder {
    /// The path of the endpoint. The default is `/mcp`.
    #[track_caller]
    pub fn path(mut self, path: impl Into<String>) -> Self {
        let path = path.into();
        if !is_path(&path) || path.trim_end_matches('/') == HEALTH_PATH {
            self.refuse(
                "path",
                &format!("is `{path}`, but must be like `/mcp`, and not `{HEALTH_PATH}`"),
            );
        }
        self.http.path = path;
        self
    }

    /// Adds a check to `GET /ready`, which is 503 while one fails, the [store](Self::store) takes no write, or
    /// the server is shutting down. Whoever asks is told the error's message.
    pub fn ready(
        mut self,
        check: impl Fn() -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.http.pages.checks.push(Box::new(check));
        self
    }

    /// Answers `GET` at one more path, with what a resource can return: text, JSON, or contents with a
    /// media type. The code of an error gives the status.
    ///
    /// [`authenticate`](Self::authenticate) does not run for it, so keep the path from the public, or
    /// check the head yourself.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// let builder = ServerBuilder::new("demo", "1.0.0").route("/version", |_head| Ok(json!({"version": 1})));
    /// ```
    #[track_caller]
    pub fn route<R: ResourceOutput>(
        mut self,
        path: impl Into<String>,
        handler: impl Fn(&RequestHead) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let path = path.into();
        let own = path.trim_end_matches('/');
        let is_taken = [HEALTH_PATH, READY_PATH].contains(&own)
            || self.http.pages.routes.iter().any(|(other, _)| other == own);
        if !is_path(&path) || is_taken {
            self.refuse(
                "route",
                &format!("is `{path}`, but must be like `/metrics`, and not taken"),
            );
        }
        self.http.pages.add_route(own.to_owned(), move |head| Output::of_resource(handler(head)?));
        self
    }

    /// Lets pages of an origin such as `https://app.example.com` call the server, with CORS.
    ///
    /// Pages on loopback always may. `*` allows every page, which is safe only with authentication.
    #[track_caller]
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        let origin = origin.into();
        // As people copy it from the address bar; browsers send neither the slash nor a default port.
        let origin = origin.trim_end_matches('/');
        let default_port = if origin.starts_with("https:") { ":443" } else { ":80" };
        let origin = origin.strip_suffix(default_port).unwrap_or(origin);
        if origin != "*"
            && !origin.split_once("://").is_some_and(|(_, authority)| is_authority(authority))
        {
            self.refuse(
                "allow_origin",
                &format!("is `{origin}`, but must be like `https://app.example.com`"),
            );
        }
        self.http.origins.push(origin.to_owned());
        self
    }

    /// Serves requests whose `Host` is this name, with any port unless it has one.
    /// `.example.com` is that name and all below it, and `*` is any host.
    ///
    /// A server on loopback or in another framework serves only loopback names by default, against
    /// DNS rebinding. On another address it serves every name until this is first called.
    #[track_caller]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        let host = host.into();
        if host != "*" && !is_authority(host.strip_prefix('.').unwrap_or(&host)) {
            let forms = "`mcp.example.com`, or `.example.com` for all names below that";
            self.refuse("allow_host", &format!("is `{host}`, but must be like {forms}"));
        }
        self.http.hosts.push(host);
        self
    }
}

fn is_path(text: &str) -> bool {
    text.starts_with('/') && text.chars().all(|c| c.is_ascii_graphic() && c != '?' && c != '#')
}

fn is_authority(text: &str) -> bool {
    let with_port = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(text, |(host, _)| host);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => host.strip_suffix('.').unwrap_or(host).split('.').all(is_label),
    }
}
