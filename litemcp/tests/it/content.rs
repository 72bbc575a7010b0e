//! Annotations of content blocks, blocks of a failed call, and characters that end lines.

use std::time::{Duration, SystemTime};

use litemcp::prelude::*;
use litemcp::protocol::Role;

use crate::support::{Running, assert_says, builder, call, client, dispatch, request};

fn annotated(block: Content) -> Content {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(784_111_777);
    block
        .with_audience([Role::User])
        .with_priority(0.25)
        .with_last_modified(time)
        .with_meta("shop/id", 7)
}

#[test]
fn each_kind_of_block_is_sent_and_read_with_its_annotations() {
    let blocks = [
        Content::text("a"),
        Content::image(b"a", "image/gif"),
        Content::link(ResourceLink::new("r://a", "a").with_size(1)),
        Content::embedded("r://a", ResourceContents::text("a")),
    ]
    .map(annotated);
    let sent = blocks.clone();
    let tool = Tool::new("all", "Gives all", move |(), _| Ok(sent.to_vec()));
    let read = client(builder().register(tool)).call_for_content("all", ()).unwrap();
    assert_eq!(read, blocks);
    let expected =
        json!({"audience": ["user"], "priority": 0.25, "lastModified": "1994-11-06T08:49:37.000Z"});
    assert!(
        read.iter().all(|block| *block.annotations() == expected && block.meta()["shop/id"] == 7)
    );

    let foreign = json!({"type": "resource_link", "uri": "r://a", "name": "a", "icons": [{"src": "i"}], "annotations": {"priority": 1}});
    assert_eq!(json!(serde_json::from_value::<Content>(foreign.clone()).unwrap()), foreign);
    let priorities = [f64::NAN, -1.0, 9.0].map(|priority| {
        Content::text("").with_priority(priority).annotations()["priority"].clone()
    });
    assert_eq!(priorities, [0.0, 0.0, 1.0]);
}

fn failing() -> Tool {
    let blocks =
        [annotated(Content::text("test a ... FAILED")), Content::image(b"GIF89a", "image/gif")];
    Tool::new("test", "Tests", move |(), _| {
        Err::<(), _>(ToolError::from("1 failed").with_content(blocks.clone()))
    })
}

#[test]
fn a_failed_call_sends_its_blocks_within_the_limit() {
    let reply = dispatch(&builder().register(failing()).build().unwrap(), call("test", json!({})));
    let (result, blocks) = (&reply["result"], &reply["result"]["content"]);
    assert_eq!(
        [&result["isError"], &blocks[0]["text"], &blocks[2]["text"], &blocks[3]["type"]],
        [&json!(true), &json!("1 failed"), &json!("test a ... FAILED"), &json!("image")]
    );
    assert_eq!(reply.to_string().matches("FAILED").count(), 1);

    // Codex shows its model only the structured value.
    let mut from_codex = call("test", json!({}));
    from_codex["params"]["_meta"] =
        json!({"io.modelcontextprotocol/clientInfo": {"name": "codex-mcp-client"}});
    let other = dispatch(&builder().register(failing()).build().unwrap(), from_codex);
    assert_eq!(other["result"]["structuredContent"]["error"]["content"], json!([blocks[2]]));
    assert_eq!(
        (other.to_string().matches("FAILED").count(), &other["result"]["content"][2]),
        (1, &blocks[3])
    );

    let error = client(builder().register(failing()).max_result_bytes(10))
        .call::<()>("test", ())
        .unwrap_err();
    assert_says(error.content()[0].as_text().unwrap(), "`max_result_bytes`");
}

#[test]
fn a_link_of_a_failed_call_becomes_text_for_the_revision_without_links() {
    let link = Content::link(ResourceLink::new("log://1", "log").with_title("The log"));
    let tool = Tool::new("test", "", move |(), _| {
        Err::<(), _>(ToolError::from("no").with_content([link.clone()]))
    });
    let server = Running::new(builder().register(tool));
    let block = |revision| {
        let reply =
            server.post(&[&format!("MCP-Protocol-Version: {revision}")], call("test", json!({})));
        reply.json()["result"]["content"][2].clone()
    };
    assert_eq!(block("2025-03-26"), json!({"type": "text", "text": "log: log://1\nThe log"}));
    assert_eq!(block("2024-11-05"), block("2025-03-26"));
    assert_eq!(block("2025-06-18")["type"], "resource_link");
}

#[cfg(feature = "tasks")]
#[test]
fn a_recorded_failure_keeps_its_blocks() {
    let client = client(builder().register(failing().retry_safe()));
    let [first, replay] = [(); 2].map(|()| {
        client.call::<()>("test", json!({"idempotency_key": "1"})).unwrap_err().content()
    });
    assert!(first.len() == 2 && first == replay, "{replay:?}");
}

#[test]
fn no_transport_sends_a_character_that_ends_a_line() {
    const TEXT: &str = "a\u{2028}b\u{2029}c\u{85}d é Å …";
    let echo = || {
        let plain = Prompt::new("plain", "Has only ASCII", |(), _| Ok(""));
        builder().register(plain).register(Tool::new("echo", TEXT, |(), ctx| {
            ctx.log(LogLevel::Error, TEXT);
            Ok(json!({TEXT: TEXT}))
        }))
    };
    let (server, message) = (Running::new(echo()), call("echo", json!({})));
    let (sender, lines) = std::sync::mpsc::channel();
    let send = move |line: &[u8]| sender.send(String::from_utf8(line.to_vec()).unwrap()).unwrap();
    let mut logged = message.clone();
    logged["params"]["_meta"]["io.modelcontextprotocol/logLevel"] = json!("info");
    echo()
        .build()
        .unwrap()
        .receive(logged.to_string().as_bytes())
        .notifications_to(send.clone())
        .reply_to(send);
    let plain = server.post(&[], &message);
    assert_eq!(plain.structured()[TEXT], TEXT);
    for sent in [
        plain.body,
        server.post(&[], request("tools/list", json!({}))).body,
        server.post(&[], json!({"jsonrpc": "2.0", "id": TEXT, "method": "prompts/list"})).body,
        server.post(&["Accept: text/event-stream"], &message).body,
        lines.try_recv().unwrap(),
        lines.try_recv().unwrap(),
    ] {
        assert!(
            !sent.contains(['\u{2028}', '\u{2029}', '\u{85}'])
                && sent.contains(r"a\u2028b\u2029c\u0085d é Å …"),
            "{sent}"
        );
    }
}

#[test]
fn a_block_reaches_the_client_as_serde_writes_it() {
    let mut random = fastrand::Rng::with_seed(43);
    let letters = [
        'a', 'b', ' ', '!', '#', ']', '"', '\\', '\n', '\r', '\t', '\0', '\u{1f}', '\u{7f}', 'é',
        '\u{a2}', '\u{2028}',
    ];
    for length in (0..100).chain([1023, 1024, 1025, 5000]) {
        let kinds = random.usize(1..=letters.len());
        let text: String = (0..length).map(|_| letters[random.usize(..kinds)]).collect();
        let blocks = vec![Content::text(&text).with_priority(0.5), Content::image(&text, &text)];
        let part = ResourceContents::text(&text).with_uri("r://a").with_mime_type("text/x");
        let (own_blocks, own_part) = (blocks.clone(), part.clone());
        let client = crate::support::client(
            crate::support::builder()
                .register(Tool::new("blocks", "", move |(), _| Ok(own_blocks.clone())))
                .register(Resource::new("r://a", "a", move |(), _| Ok(own_part.clone()))),
        );
        assert_eq!(client.call_for_content("blocks", ()).unwrap(), blocks);
        assert_eq!(client.read("r://a").unwrap(), [part]);
    }
}

#[test]
fn the_data_of_a_picture_that_was_read_stays_text() {
    let block = json!({"type": "image", "data": "YQ\"}\n\u{2028}==", "mimeType": "image/gif"});
    let read: Content = serde_json::from_value(block.clone()).unwrap();
    let tool = Tool::new("picture", "Gives it", move |(), _| Ok(read.clone()));
    let sent = client(builder().register(tool)).call_for_content("picture", ()).unwrap();
    assert_eq!(json!(sent), json!([block]));
}
