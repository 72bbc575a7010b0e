//! As much of a JSON-RPC message as the proxy needs. The line itself is passed on as it is.

use serde::Deserialize;
use serde_json::{Value, json};

pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(super) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
pub(super) const LISTEN: &str = "subscriptions/listen";
/// Each method, the member of its result, and the kind whose change announces it.
pub(super) const LISTS: [(&str, &str, &str); 4] = [
    ("tools/list", "tools", "tools"),
    ("resources/list", "resources", "resources"),
    ("resources/templates/list", "resourceTemplates", "resources"),
    ("prompts/list", "prompts", "prompts"),
];

pub(super) struct Message {
    /// With its line end.
    pub(super) line: Vec<u8>,
    /// As JSON text. It is absent in a notification, and in a line that is malformed.
    pub(super) id: Option<String>,
    /// Empty in a response.
    pub(super) method: String,
}

#[derive(Default, Deserialize)]
struct Head {
    id: Option<Value>,
    #[serde(default)]
    method: String,
}

impl Message {
    pub(super) fn new(line: Vec<u8>) -> Self {
        let head =
            serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
        // The server is the one to refuse it.
        let Head { id, method } =
            head.unwrap_or_else(|_| Head { id: None, method: "malformed".to_owned() });
        Self { line, id: id.map(|id| id.to_string()), method }
    }

    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.line).unwrap_or_default()
    }

    pub(super) fn is_handshake(&self) -> bool {
        self.method == "initialize" || self.method == "server/discover"
    }

    /// The member of its result, if it asks for a list.
    pub(super) fn list_member(&self) -> Option<&'static str> {
        LISTS.iter().find(|(method, ..)| *method == self.method).map(|(_, member, _)| *member)
    }

    /// Whether a host gives up on the server if this takes long. Such a request runs no handler.
    pub(super) fn is_urgent(&self) -> bool {
        self.is_handshake()
            || self.list_member().is_some()
            || ["ping", "logging/setLevel", LISTEN].contains(&&*self.method)
    }

    /// The task or the open question that a request goes on with, or that a reply leaves unfinished.
    pub(super) fn continuation(&self) -> Option<String> {
        const PLACES: [&str; 6] = [
            "/params/requestState",
            "/params/taskId",
            "/params/arguments/resume_task",
            "/result/requestState",
            "/result/taskId",
            "/result/structuredContent/error/details/resume_task",
        ];
        let text = str::from_utf8(&self.line).ok()?;
        let json = ["requestState", "taskId", "resume_task"]
            .iter()
            .any(|word| text.contains(word))
            .then(|| self.json())?;
        let has_ended =
            matches!(json["result"]["status"].as_str(), Some("completed" | "failed" | "cancelled"));
        PLACES
            .iter()
            .find_map(|place| json.pointer(place)?.as_str())
            .filter(|_| !has_ended)
            .map(Into::into)
    }

    pub(super) fn reply(&self, mut result: Value) -> Value {
        let request = self.json();
        if request["params"]["_meta"].get(VERSION_KEY).is_some() {
            result["resultType"] = "complete".into();
        }
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    }

    /// A tool fails in a result, which its model reads.
    pub(super) fn failure(&self, text: &str) -> Value {
        if self.method == "tools/call" {
            return self
                .reply(json!({"content": [{"type": "text", "text": text}], "isError": true}));
        }
        json!({"jsonrpc": "2.0", "id": self.json()["id"], "error": {"code": -32603, "message": text}})
    }
}

pub(super) fn line_of(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}

pub(super) fn notification(method: &str, params: Value) -> Value {
    let mut message = json!({"jsonrpc": "2.0", "method": method});
    message["params"] = params;
    message
}
