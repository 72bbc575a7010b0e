//! Speaks to the issuer over HTTP.

use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use super::OAuth;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: u64 = 1 << 20;

/// A URL's origin and its path without a final slash, if nobody on the way can change what it serves.
pub(super) fn split_secure(url: &str) -> Option<(String, String)> {
    let uri: Uri = url.parse().ok().filter(|_| !url.contains(['#', '"', '\\']))?;
    let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
    let host = authority.host().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let path = uri.path().trim_end_matches('/').to_owned();
    (scheme == "https" || (scheme == "http" && is_loopback))
        .then(|| (format!("{scheme}://{authority}"), path))
}

pub(super) struct Issuer {
    url: String,
    secure: Agent,
    /// Plain HTTP is trusted only while it stays on this machine.
    local: Agent,
}

impl Issuer {
    pub(super) fn new(settings: &OAuth) -> Result<Self, String> {
        let mut tls = TlsConfig::builder();
        if let Some(pem) = &settings.root_certificates {
            let certificate =
                |item| if let Ok(PemItem::Certificate(one)) = item { Some(one) } else { None };
            let roots: Vec<_> = parse_pem(pem).filter_map(certificate).collect();
            if roots.is_empty() {
                return Err("`root_certificates` holds no certificate in PEM".to_owned());
            }
            tls = tls.root_certs(RootCerts::new_with_certs(&roots));
        }
        let config = || Agent::config_builder().timeout_global(Some(TIMEOUT));
        Ok(Self {
            url: settings.issuer.clone(),
            secure: config().https_only(true).tls_config(tls.build()).build().into(),
            local: config().max_redirects(0).proxy(None).build().into(),
        })
    }

    /// A URL in its metadata. It tries the places of RFC 8414 and `OpenID` Connect, in the order that
    /// MCP gives.
    pub(super) fn discover(&self, member: &str) -> Result<String, String> {
        let (origin, path) = split_secure(&self.url).unwrap_or_default();
        let mut places = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut failures = Vec::new();
        for place in places {
            match self.get(&place) {
                Ok(metadata) => match metadata[member].as_str() {
                    Some(uri) if metadata["issuer"] == self.url => return Ok(uri.to_owned()),
                    Some(_) => {
                        failures.push(format!("{place} is for the issuer {}", metadata["issuer"]));
                    }
                    None => failures.push(format!("{place} has no `{member}`")),
                },
                Err(failure) => failures.push(failure),
            }
        }
        Err(failures.join("; "))
    }

    pub(super) fn get(&self, url: &str) -> Result<Value, String> {
        read(url, self.agent(url)?.get(url).call())
    }

    /// It follows no redirect, since the form holds a secret.
    pub(super) fn post(
        &self,
        url: &str,
        authorization: &str,
        form: [(&str, &str); 2],
    ) -> Result<Value, String> {
        let request = self.agent(url)?.post(url).config().max_redirects(0).build();
        read(
            url,
            request
                .header("Authorization", authorization)
                .header("Accept", "application/json")
                .send_form(form),
        )
    }

    fn agent(&self, url: &str) -> Result<&Agent, String> {
        let (origin, _) = split_secure(url).ok_or_else(|| format!("{url} is not an https URL"))?;
        Ok(if origin.starts_with("https") { &self.secure } else { &self.local })
    }
}

fn read(url: &str, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
    let body = response.and_then(|mut reply| {
        reply.body_mut().with_config().limit(MAX_DOCUMENT_BYTES).read_to_vec()
    });
    let body = body.map_err(|error| format!("{url}: {error}"))?;
    serde_json::from_slice(&body).map_err(|error| format!("{url}: {error}"))
}
