//! Decides which revision a message is held to. `docs/protocol.md` lists the rules.

use crate::error::Failure;
use crate::handler::Sender;
use crate::json::Json;
use crate::jsonrpc::{HEADER_MISMATCH, RpcError, UNSUPPORTED_PROTOCOL_VERSION};
use crate::protocol::{Revision, SUPPORTED_VERSIONS, meta};
use crate::text::{quoted, shorten};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Negotiated {
    pub(crate) revision: Revision,
    /// Whether a missing header or `_meta` field is an error.
    pub(crate) strict: bool,
}

impl Negotiated {
    pub(crate) const UNSTATED: Self =
        Self { revision: Revision::NEWEST_WITH_HANDSHAKE, strict: false };

    pub(crate) fn is_older(self) -> bool {
        self.revision.has_handshake()
    }

    /// Demands what the latest revision requires in the `_meta` of each request.
    pub(crate) fn check_meta(self, sent: Option<Json<'_>>) -> Result<(), Failure> {
        let field = |key| sent?.field(key);
        let missing = if !self.strict {
            return Ok(());
        } else if field(meta::PROTOCOL_VERSION).is_none() {
            meta::PROTOCOL_VERSION
        } else if field(meta::CLIENT_CAPABILITIES).and_then(Json::as_object).is_none() {
            meta::CLIENT_CAPABILITIES
        } else {
            return Ok(());
        };
        let message =
            format!("revision {} needs `{missing}` in `params._meta`", self.revision.as_str());
        Err(Failure::Malformed(RpcError::invalid_params(message)))
    }
}

pub(crate) fn negotiate(
    sender: &Sender,
    meta: Option<Json<'_>>,
    method: &str,
) -> Result<Negotiated, RpcError> {
    let head = sender.head.as_deref();
    let in_meta = meta.and_then(|meta| meta.field(meta::PROTOCOL_VERSION)).map(|version| {
        let wrong_type =
            || RpcError::invalid_params(format!("`{}` must be a string", meta::PROTOCOL_VERSION));
        version.as_str().ok_or_else(wrong_type)
    });
    let in_meta = in_meta.transpose()?;
    let mut headers = head.into_iter().flat_map(|head| head.elements("mcp-protocol-version"));
    let in_header = headers.next();
    if let Some(header) = in_header
        && let Some(other) = headers.chain(in_meta).find(|other| *other != header)
    {
        let (header, other) = (quoted(header), quoted(other));
        let message = format!(
            "the MCP-Protocol-Version header says {header}, but the request also says {other}"
        );
        return Err(RpcError::new(HEADER_MISMATCH, message));
    }
    let Some(version) = in_header.or(in_meta) else {
        // Over HTTP, the specification says to assume the one revision that had no header.
        let revision = head.map_or(Negotiated::UNSTATED.revision, |_| Revision::March2025);
        let agreed = sender.handshake.as_ref().map(|handshake| handshake.revision());
        let agreed = agreed.or_else(|| sender.sink.as_ref()?.agreed_revision());
        return Ok(Negotiated { revision: agreed.unwrap_or(revision), strict: false });
    };
    match Revision::parse(version) {
        Some(revision) => {
            Ok(Negotiated { revision, strict: in_header.is_some() && !revision.has_handshake() })
        }
        None if method == "initialize" => Ok(Negotiated::UNSTATED),
        None => {
            let message = format!("unsupported protocol version {}", quoted(version));
            let error = RpcError::new(UNSUPPORTED_PROTOCOL_VERSION, message)
                .with("supported", SUPPORTED_VERSIONS);
            Err(error.with("requested", &*shorten(version, 200)))
        }
    }
}
