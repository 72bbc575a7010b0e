//! The host's side of the connection, which outlives each process: what the host has asked for, and has been told.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::message::{
    LISTEN, LISTS, Message, SUBSCRIPTION_KEY, VERSION_KEY, line_of, notification,
};

/// The start of the ids of the proxy's own requests.
pub(super) const OWN_ID: &str = "litemcp-dev:";
/// The one tool of a server that has never run.
pub(super) const STATUS_TOOL: &str = "wait_for_build";
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const LATEST_VERSION: &str = "2026-07-28";
const MAX_KEPT_REQUESTS: usize = 1024;

pub(super) struct Client {
    server_name: String,
    /// An older client's `initialize`, its log level and its subscriptions, in the order in which they are repeated.
    settings: BTreeMap<(u8, String), Value>,
    /// A newer client's subscriptions, by id, each with whether it has been acknowledged.
    listens: BTreeMap<String, (Value, bool)>,
    /// That of a newer client's last request for a list or a handshake.
    meta: Option<Value>,
    /// The items of each list by its method, as the latest process has given them.
    pub(super) lists: Value,
    /// The lists that the host has asked for, each as it was then.
    told: BTreeMap<String, Value>,
    pub(super) has_offered_status: bool,
    pub(super) is_gone: bool,
}

impl Client {
    pub(super) fn new(server_name: String, lists: Value) -> Self {
        let (settings, listens, meta, told) = Default::default();
        Self {
            server_name,
            settings,
            listens,
            meta,
            lists,
            told,
            has_offered_status: false,
            is_gone: false,
        }
    }

    pub(super) fn send_line(&mut self, line: &[u8]) {
        let mut out = io::stdout().lock();
        self.is_gone |= out.write_all(line).and_then(|()| out.flush()).is_err();
    }

    /// A host that has died has closed the output, which otherwise shows only at the next write.
    pub(super) fn notice_if_gone(&mut self) {
        #[cfg(unix)]
        {
            use rustix::event::{PollFd, PollFlags, Timespec, poll};
            let out = io::stdout();
            let mut watched = [PollFd::new(&out, PollFlags::OUT)];
            self.is_gone |= poll(&mut watched, Some(&Timespec::default())).is_ok()
                && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP);
        }
    }

    pub(super) fn send(&mut self, message: &Value) {
        self.send_line(&line_of(message));
    }

    /// Notes a request that is being served, if a later process must know of it.
    pub(super) fn remember(&mut self, request: &Message) {
        let is_setting =
            ["resources/subscribe", "resources/unsubscribe"].contains(&&*request.method);
        if !(request.is_urgent() || is_setting)
            || self.settings.len() + self.listens.len() >= MAX_KEPT_REQUESTS
        {
            return;
        }
        let json = request.json();
        let (meta, uri) = (&json["params"]["_meta"], json["params"]["uri"].to_string());
        if meta[VERSION_KEY] == LATEST_VERSION {
            self.meta = Some(meta.clone());
        }
        match &*request.method {
            "initialize" => (self.settings, self.meta) = ([((0, uri), json)].into(), None),
            "logging/setLevel" => _ = self.settings.insert((1, uri), json),
            "resources/subscribe" => _ = self.settings.insert((2, uri), json),
            "resources/unsubscribe" => _ = self.settings.remove(&(2, uri)),
            LISTEN => _ = self.listens.insert(json["id"].to_string(), (json, false)),
            _ if request.list_member().is_some() => {
                _ = self.told.insert(request.method.clone(), self.lists[&request.method].clone());
            }
            _ => {}
        }
    }

    pub(super) fn has_listen(&self, id: &str) -> bool {
        self.listens.contains_key(id)
    }

    pub(super) fn end_listen(&mut self, id: &str) {
        self.listens.remove(id);
    }

    /// Says whether this is the first acknowledgement of its subscription, and so is for the host.
    pub(super) fn acknowledge(&mut self, acknowledgement: &Value) -> bool {
        let listen =
            self.listens.get_mut(&acknowledgement["params"]["_meta"][SUBSCRIPTION_KEY].to_string());
        listen.is_some_and(|(_, is_acknowledged)| !std::mem::replace(is_acknowledged, true))
    }

    /// What a new process is sent first: all that the host has set up, and a request for each list.
    pub(super) fn introduction(&self) -> Vec<Value> {
        let mut all = Vec::new();
        for (number, request) in self.settings.values().enumerate() {
            let mut again = request.clone();
            again["id"] = format!("{OWN_ID}{number}").into();
            all.push(again);
            all.extend(
                (request["method"] == "initialize")
                    .then(|| notification("notifications/initialized", json!({}))),
            );
        }
        all.extend(self.listens.values().map(|(request, _)| request.clone()));
        let params = self.meta.as_ref().map_or(json!({}), |meta| json!({"_meta": meta}));
        all.extend(LISTS.map(|(method, ..)| json!({"jsonrpc": "2.0", "id": format!("{OWN_ID}{method}"), "method": method, "params": params})));
        all
    }

    /// Takes the reply to one of those.
    pub(super) fn learn(&mut self, reply: &Value) {
        let method = reply["id"].as_str().and_then(|id| id.strip_prefix(OWN_ID));
        if let Some((method, member, _)) = LISTS.iter().find(|(own, ..)| Some(*own) == method) {
            self.lists[method] = reply["result"].get(member).cloned().unwrap_or(json!([]));
        }
    }

    /// Tells the host of each list that is no longer as it has seen it.
    pub(super) fn announce_changes(&mut self) {
        let has_changed =
            |method: &str| self.told.get(method).is_some_and(|told| *told != self.lists[method]);
        let mut kinds: Vec<_> = LISTS
            .iter()
            .filter(|(method, ..)| has_changed(method))
            .map(|(.., kind)| *kind)
            .collect();
        kinds.dedup();
        self.told.iter_mut().for_each(|(method, told)| told.clone_from(&self.lists[method]));
        for kind in kinds {
            let wants = |request: &&Value| {
                request["params"]["notifications"][format!("{kind}ListChanged")] == true
            };
            let listeners = self.listens.values().map(|(request, _)| request).filter(wants);
            let mut all: Vec<_> = listeners
                .map(|request| json!({"_meta": {SUBSCRIPTION_KEY: request["id"]}}))
                .collect();
            all.extend(self.settings.keys().any(|(place, _)| *place == 0).then(|| json!({})));
            for params in all {
                self.send(&notification(&format!("notifications/{kind}/list_changed"), params));
            }
        }
    }

    /// Passes on a server's reply. Any list can change here, and can have been promised before the server was built.
    pub(super) fn pass_reply(&mut self, request: &Message, reply: &Message) {
        if request.is_handshake() {
            let mut reply = reply.json();
            if let Some(capabilities) =
                reply.pointer_mut("/result/capabilities").and_then(Value::as_object_mut)
            {
                capabilities.entry("tools").or_insert(json!({}));
                let listed = capabilities.iter_mut().filter(|(name, own)| {
                    own.is_object() && LISTS.iter().any(|(.., kind)| kind == name)
                });
                listed.for_each(|(_, own)| own["listChanged"] = true.into());
            }
            self.send(&reply);
        } else if request.list_member().is_some() && reply.json()["error"]["code"] == -32601 {
            self.answer_for_server(request);
        } else {
            self.send_line(&reply.line);
        }
    }

    /// Answers an urgent request while no server can, from the lists that one has given earlier.
    pub(super) fn answer_for_server(&mut self, request: &Message) {
        let params = request.json()["params"].take();
        self.has_offered_status |= self.lists.is_null();
        let changing = json!({"listChanged": true});
        let capabilities =
            json!({"logging": {}, "tools": changing, "resources": changing, "prompts": changing});
        let info = json!({"name": self.server_name, "version": "0.0.0"});
        let mut result = match (&*request.method, request.list_member()) {
            ("initialize", _) => {
                let version = HANDSHAKE_VERSIONS
                    .into_iter()
                    .find(|known| params["protocolVersion"] == *known);
                json!({"protocolVersion": version.unwrap_or(HANDSHAKE_VERSIONS[0]), "capabilities": capabilities, "serverInfo": info})
            }
            ("server/discover", _) => {
                let versions = [&[LATEST_VERSION][..], &HANDSHAKE_VERSIONS].concat();
                json!({"supportedVersions": versions, "capabilities": capabilities, "_meta": {"io.modelcontextprotocol/serverInfo": info}})
            }
            (LISTEN, _) => {
                let granted = json!({"notifications": params["notifications"], "_meta": {SUBSCRIPTION_KEY: request.json()["id"]}});
                let acknowledgement =
                    notification("notifications/subscriptions/acknowledged", granted);
                self.acknowledge(&acknowledgement);
                return self.send(&acknowledgement);
            }
            (method, Some(member)) => {
                json!({member: self.lists.get(method).cloned().unwrap_or_else(|| first_list(member))})
            }
            _ => json!({}),
        };
        if request.list_member().is_some() || request.method == "server/discover" {
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
        }
        self.send(&request.reply(result));
    }
}

/// Without a tool, a model could not learn why the first build has failed.
fn first_list(member: &str) -> Value {
    let description = "This server is being built for the first time. Wait for that, and see any errors. Its own tools appear afterwards.";
    let tool = json!({"name": STATUS_TOOL, "description": description, "inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": true}});
    if member == "tools" { json!([tool]) } else { json!([]) }
}
