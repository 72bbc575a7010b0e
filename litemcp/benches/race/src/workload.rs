//! The requests, and the replies that they must get.

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    pub headers: Vec<String>,
    pub body: String,
    /// The `structuredContent` of a call, or the least length of a file's text; `None` for the list.
    pub expected: Option<Value>,
    pub tools: usize,
    pub connections: usize,
    pub setting: Setting,
    /// Those of the server, and of `wrk`.
    pub cores: [&'static str; 2],
}

/// What this litemcp is told beside its number of tools.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    None,
    Timeout,
    Memory,
    Sqlite,
    Redis,
}

impl Workload {
    /// What every server runs.
    pub fn shared() -> [Self; 4] {
        let list = Self { tools: 100, ..Self::request("list-100", "tools/list", json!({})) };
        [Self::add("add"), Self::quote("quote-20", 20), Self::quote("quote-2000", 2000), list]
    }

    /// What shows how this litemcp scales.
    pub fn own() -> [Self; 4] {
        [
            // Sixteen of these are more than one handler's share of `max_total_body_bytes`.
            Self { connections: 4, ..Self::quote("quote-20000, 4", 20_000) },
            Self { connections: 4, ..Self::quote("quote-2000, 4", 2000) },
            Self { tools: 1000, ..Self::add("1000-tools") },
            Self { setting: Setting::Timeout, ..Self::add("timeout") },
        ]
    }

    /// A picture of 1 MB, and a source file of 40 KB.
    pub fn files() -> [Self; 2] {
        [("picture", 1_333_336), ("source", 40_000)]
            .map(|(name, length)| Self::call(name, name, &json!({}), json!(length)))
    }

    /// With many connections, all opened at once.
    pub fn crowds() -> [Self; 2] {
        [Self::add("add, 512"), Self::quote("quote-20, 512", 20)]
            .map(|one| Self { connections: 512, ..one })
    }

    pub fn waiting() -> [Self; 2] {
        [("50 connections", 50), ("500 connections", 500)].map(|(name, connections)| Self {
            connections,
            cores: ["0,1"; 2],
            ..Self::add(name)
        })
    }

    /// A plain call, and a retry-safe one with a new key on each store.
    pub fn retries() -> [Self; 4] {
        let arguments = json!({"a": 1234, "b": 5678, "idempotency_key": "0b7e4c1a-52d3-4f6e-9a8b-c1d2e3NUMBER"});
        let once = |name, setting| Self {
            setting,
            ..Self::call(name, "add_once", &arguments, json!({"sum": 6912}))
        };
        [
            Self { setting: Setting::Memory, ..Self::add("plain") },
            once("memory", Setting::Memory),
            once("SQLite", Setting::Sqlite),
            once("Redis", Setting::Redis),
        ]
    }

    fn add(name: &'static str) -> Self {
        Self::call(name, "add", &json!({"a": 1234, "b": 5678}), json!({"sum": 6912}))
    }

    fn quote(name: &'static str, count: u64) -> Self {
        let (mut lines, mut priced, mut total) = (Vec::new(), Vec::new(), 0);
        for index in 0..count {
            let (sku, quantity, unit_cents) =
                (format!("SKU-{index:06}"), index % 20 + 1, 100 + index * 37 % 9000);
            let mut line = json!({"sku": sku, "quantity": quantity, "unit_cents": unit_cents});
            if index % 4 == 0 {
                line["note"] = json!("Leave it with the neighbour.");
            }
            lines.push(line);
            priced.push(json!({"sku": sku, "cents": quantity * unit_cents}));
            total += quantity * unit_cents;
        }
        let expected = json!({"customer": "Example Ltd", "lines": priced, "total_cents": total});
        Self::call(name, "quote", &json!({"customer": "Example Ltd", "lines": lines}), expected)
    }

    fn call(name: &'static str, tool: &str, arguments: &Value, expected: Value) -> Self {
        let mut call =
            Self::request(name, "tools/call", json!({"name": tool, "arguments": arguments}));
        call.headers.push(format!("Mcp-Name: {tool}"));
        Self { expected: Some(expected), ..call }
    }

    fn request(name: &'static str, method: &str, mut params: Value) -> Self {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "race", "version": "1.0.0"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let headers = [
            "Content-Type: application/json",
            "Accept: application/json, text/event-stream",
            "MCP-Protocol-Version: 2026-07-28",
            &format!("Mcp-Method: {method}"),
        ];
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        Self {
            name,
            headers: headers.map(String::from).into(),
            body,
            expected: None,
            tools: 2,
            connections: 16,
            setting: Setting::None,
            cores: ["0", "1"],
        }
    }

    /// Every server must do the same work: the result, and its copy as text.
    pub fn is_answered_by(&self, reply: &str) -> bool {
        let result = &serde_json::from_str::<Value>(reply).unwrap_or_default()["result"];
        let Some(expected) = &self.expected else {
            let is_whole = |tool: &Value| {
                let is_file = tool["name"] == "picture" || tool["name"] == "source";
                tool["inputSchema"].is_object() && (is_file || tool["outputSchema"].is_object())
            };
            return result["tools"]
                .as_array()
                .is_some_and(|all| all.len() == self.tools && all.iter().all(is_whole));
        };
        if let Some(length) = expected.as_u64() {
            let block = &result["content"][0];
            return block["data"]
                .as_str()
                .or(block["text"].as_str())
                .is_some_and(|text| text.len() as u64 >= length);
        }
        let text = serde_json::from_str::<Value>(
            result["content"][0]["text"].as_str().unwrap_or_default(),
        );
        result["structuredContent"] == *expected && text.is_ok_and(|text| text == *expected)
    }
}
