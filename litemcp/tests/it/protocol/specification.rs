//! Replies against the schema files of the MCP specification, by its authors.

use litemcp::prelude::*;
use litemcp::protocol::{Icon, SUPPORTED_VERSIONS};

use crate::support::{LATEST, Running, echo, latest, post_with, read_json, request, test_data};

fn everything() -> ServerBuilder {
    let icon = || Icon::new("https://example.com/a.png").size("any").light_theme();
    let blocks = || {
        let link =
            ResourceLink::new("r://a", "a").with_title("A").with_description("The a.").with_size(1);
        let embedded = Content::embedded("r://a", ResourceContents::bytes([1]));
        [
            "text".into(),
            Content::image([1], "image/png"),
            Content::audio([1], "audio/wav"),
            Content::link(link),
            embedded,
        ]
    };
    let rich = Tool::new("rich", "Has everything", move |(), ctx| {
        ctx.progress(1, Some(2), "half");
        ctx.log(LogLevel::Error, "logged");
        Ok(WithContent::new(json!([1]), blocks()))
    });
    let template =
        Resource::new("r://t/{x}", "t", |(), _| Err::<String, _>(ToolError::upstream("down")));
    let prompt =
        Prompt::new("p", "A prompt", move |(), _| Ok(Vec::from(blocks().map(Message::user))));
    let builder = echo()
        .title("All")
        .icon(icon())
        .instructions("Try it.")
        .page_size(1)
        .register(
            rich.output(zod::array(zod::integer()))
                .read_only(true)
                .title("Rich")
                .icon(icon())
                .meta("k", 1),
        )
        .register(
            Resource::new("r://a", "a", |(), _| Ok("text"))
                .description("The a.")
                .mime_type("text/plain"),
        )
        .register(template.list(|_| Ok(vec![ResourceLink::new("r://t/1", "one")])))
        .register(
            prompt.input(zod::object().opt("tone", zod::enumeration(["dry"]).describe("How."))),
        );
    #[cfg(feature = "elicitation")]
    let builder = builder.register(Tool::new("ask", "Asks", |(), ctx| {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        struct Form {
            _id: uuid::Uuid,
            _count: Option<u8>,
        }
        let sampling = litemcp::elicitation::Sampling::new([Message::user("Hi.")], 1);
        drop((
            ctx.elicit::<Form>("a", "?"),
            ctx.elicit_url("b", "?", "https://example.com"),
            ctx.sample("c", &sampling),
        ));
        ctx.roots("d").map(drop)
    }));
    builder
}

struct Specification(Value);

impl Specification {
    fn of(version: &str) -> Self {
        Self(read_json(&test_data("mcp-schema").join(format!("{version}.json"))))
    }

    #[track_caller]
    fn check(&self, definition: &str, value: &Value) {
        let mut schema = self.0.clone();
        let folder = if schema.get("$defs").is_some() { "$defs" } else { "definitions" };
        schema["$ref"] = format!("#/{folder}/{definition}").into();
        let validator = jsonschema::validator_for(&schema).unwrap();
        validator
            .validate(value)
            .unwrap_or_else(|error| panic!("{value} is no {definition}: {error}"));
    }
}

/// Each request with the definition of its result, or with none if it fails.
fn exchanges(version: &str) -> Vec<(&'static str, Value, Option<&'static str>)> {
    let completion = json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "tone", "value": ""}});
    let mut all = vec![
        ("tools/list", json!({}), Some("ListToolsResult")),
        ("tools/list", json!({"cursor": "v1.ZWNobw=="}), Some("ListToolsResult")),
        (
            "tools/call",
            json!({"name": "rich", "_meta": {"progressToken": 1}}),
            Some("CallToolResult"),
        ),
        ("tools/call", json!({"name": "echo", "arguments": 1}), Some("CallToolResult")),
        ("tools/call", json!({"name": "none"}), None),
        ("resources/list", json!({}), Some("ListResourcesResult")),
        ("resources/templates/list", json!({}), Some("ListResourceTemplatesResult")),
        ("resources/read", json!({"uri": "r://a"}), Some("ReadResourceResult")),
        ("resources/read", json!({"uri": "r://t/1"}), None),
        ("prompts/list", json!({}), Some("ListPromptsResult")),
        ("prompts/get", json!({"name": "p"}), Some("GetPromptResult")),
        ("completion/complete", completion, Some("CompleteResult")),
        ("none", json!({}), None),
    ];
    if version == LATEST {
        all.push(("server/discover", json!({}), Some("DiscoverResult")));
        #[cfg(feature = "elicitation")]
        all.push(("tools/call", json!({"name": "ask"}), Some("InputRequiredResult")));
    } else {
        all.push(("initialize", json!({"protocolVersion": version}), Some("InitializeResult")));
        all.extend(
            ["ping", "logging/setLevel"].map(|method| (method, json!({}), Some("EmptyResult"))),
        );
    }
    all
}

#[test]
#[ignore = "needs the public test data in LITEMCP_TEST_DATA"]
fn every_reply_fits_the_schema_of_its_revision() {
    let server = Running::new(everything());
    // The test data has no schema of the oldest revision. An official client of it runs in `.ci/clients`.
    for &version in SUPPORTED_VERSIONS.iter().filter(|version| **version != "2024-11-05") {
        let specification = Specification::of(version);
        for (method, params, definition) in exchanges(version) {
            let (header, message) = match request(method, params) {
                message if version == LATEST => ("X-None: 1".to_owned(), latest(message)),
                message => (format!("MCP-Protocol-Version: {version}"), message),
            };
            let response =
                server.post(&[&header, "Accept: application/json, text/event-stream"], message);
            let mut events = response.events();
            let reply = events.pop().unwrap_or_else(|| response.json());
            for event in &events {
                specification.check("ServerNotification", event);
            }
            specification.check("JSONRPCMessage", &reply);
            assert_eq!(reply.get("error").is_some(), definition.is_none(), "{reply}");
            definition.inspect(|definition| specification.check(definition, &reply["result"]));
        }
    }
}

#[test]
#[ignore = "needs the public test data in LITEMCP_TEST_DATA"]
fn a_subscription_and_a_refusal_fit_the_latest_schema() {
    let (server, specification) = (Running::new(everything()), Specification::of(LATEST));
    specification.check("JSONRPCErrorResponse", &server.send(post_with(&[], "{")).json());

    let filter = json!({"toolsListChanged": true, "resourceSubscriptions": ["r://a"]});
    let mut stream = server
        .connect()
        .open_stream(latest(request("subscriptions/listen", json!({"notifications": filter}))));
    specification.check("SubscriptionsAcknowledgedNotification", &stream.event());
    server.catalog.remove_tool("echo");
    specification.check("ToolListChangedNotification", &stream.event());
    server.catalog.resource_changed("r://a");
    specification.check("ResourceUpdatedNotification", &stream.event());
    server.handle.shutdown();
    specification.check("SubscriptionsListenResult", &stream.event()["result"]);
}
