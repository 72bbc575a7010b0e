//! What the parameters and options of an annotated function mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use litemcp::prelude::*;
use litemcp::server::Definition;
use litemcp::testing::Client;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Running, builder, call, client, dispatch, issues, names, published, request};

#[derive(Deserialize, JsonSchema)]
struct Point {
    /// Across.
    x: i8,
    y: Option<i8>,
}

/// Takes a struct.
#[tool]
fn whole(point: Point) -> i8 {
    point.x + point.y.unwrap_or(0)
}

/// Takes a struct by name.
#[tool]
fn marked(#[arg] point: Point) -> i8 {
    point.x
}

/// Takes a map.
#[tool]
fn map(counts: BTreeMap<String, u8>) -> usize {
    counts.len()
}

/// Takes two arguments.
///
///   Its indentation is kept.
#[tool(name = "named-arguments", title = "Named", read_only, open_world = false)]
fn named(
    /// What to repeat.
    #[schemars(length(min = 1))]
    #[serde(rename = "textToRepeat")]
    text: String,
    #[serde(default)] times: u8,
) -> String {
    text.repeat(times.into())
}

trait Clock: Send + Sync {
    fn hour(&self) -> u8;
}

impl Clock for u8 {
    fn hour(&self) -> u8 {
        *self
    }
}

struct Greeting(&'static str);
struct Shared(&'static str);

/// Borrows in every way.
#[tool]
fn borrowing(
    greeting: &Greeting,
    name: String,
    shared: &Shared,
    clock: &dyn Clock,
    ctx: &CallContext,
) -> String {
    let agent = ctx.request().and_then(|head| head.header("user-agent")).unwrap_or("nobody");
    format!("{} {name}{} It is {} for {agent}.", greeting.0, shared.0, clock.hour())
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Warm,
    Dry,
}

/// Asks for a letter.
#[prompt]
fn letter(
    /// Who gets it.
    to: String,
    words: Option<u32>,
    tone: Option<Tone>,
    signed: Option<bool>,
) -> String {
    format!("{to:?} {words:?} {tone:?} {signed:?}")
}

#[resource(uri = "files://{owner}/{+path}{?line}", ttl_ms = 60_000, cache_scope = "public")]
fn file(owner: String, path: String, line: Option<u32>) -> String {
    format!("{owner}|{path}|{line:?}")
}

#[resource(uri = "files://root/{+path}")]
fn root_file(path: String) -> String {
    format!("root's {path}")
}

#[resource(uri = "grid://{x}/{y}")]
fn cell(point: Point) -> String {
    format!("{} {:?}", point.x, point.y)
}

fn server() -> ServerBuilder {
    let clock: Arc<dyn Clock> = Arc::new(9);
    builder()
        .include(module_path!())
        .state(Greeting("Hello"))
        .state(Arc::new(Shared("!")))
        .state(clock)
}

fn text_of(client: &Client, uri: &str) -> Result<String, ToolError> {
    client.read(uri).map(|parts| parts[0].as_text().unwrap().to_owned())
}

#[test]
fn a_sole_struct_is_the_arguments_object() {
    let client = client(server());
    assert_eq!(client.call::<i8>("whole", json!({"x": 1, "y": 2})).unwrap(), 3);
    assert_eq!(
        published(&client, "whole")["inputSchema"]["properties"]["x"]["description"],
        "Across."
    );
}

#[test]
fn a_marked_struct_and_a_map_are_named_arguments() {
    let client = client(server());
    assert_eq!(client.call::<i8>("marked", json!({"point": {"x": 4}})).unwrap(), 4);
    assert_eq!(client.call::<usize>("map", json!({"counts": {"a": 1, "b": 2}})).unwrap(), 2);
}

#[test]
fn attributes_on_parameters_and_options_are_published_and_applied() {
    let client = client(server());
    let expected = json!({
        "name": "named-arguments",
        "title": "Named",
        "description": "Takes two arguments.\n\n  Its indentation is kept.",
        "annotations": {"readOnlyHint": true, "openWorldHint": false},
        "inputSchema": {
            "type": "object",
            "properties": {
                "textToRepeat": {"type": "string", "minLength": 1, "description": "What to repeat."},
                "times": {"type": "integer", "minimum": 0, "maximum": 255, "default": 0},
            },
            "required": ["textToRepeat"],
            "additionalProperties": false,
        },
    });
    assert_eq!(published(&client, "named-arguments"), expected);
    assert_eq!(
        client
            .call::<String>("named-arguments", json!({"textToRepeat": "ab", "times": 2}))
            .unwrap(),
        "abab"
    );
    let error = client.call::<String>("named-arguments", json!({"textToRepeat": ""})).unwrap_err();
    assert_eq!(issues(&error), ["/textToRepeat: expected at least 1 character, got 0"]);
}

#[test]
fn references_are_the_state_and_the_context() {
    let reply = Running::new(server())
        .post(&["User-Agent: tests"], call("borrowing", json!({"name": "you"})));
    assert_eq!(reply.json()["result"]["content"][0]["text"], "Hello you! It is 9 for tests.");
}

#[test]
fn prompt_arguments_are_parsed_from_strings() {
    let client = client(server());
    let text = |arguments| {
        client.prompt("letter", arguments).map(|all| all[0].content().as_text().unwrap().to_owned())
    };
    let filled = json!({"to": "20", "words": "20", "tone": "dry", "signed": "True"});
    assert_eq!(text(filled).unwrap(), r#""20" Some(20) Some(Dry) Some(true)"#);
    assert_eq!(text(json!({"to": "", "words": "", "tone": ""})).unwrap(), r#""" None None None"#);
    let error = text(json!({"to": "a", "words": "many"})).unwrap_err();
    assert_eq!(issues(&error), [r#"/words: expected an integer, got the string "many""#]);

    let arguments = &client.prompts().unwrap()[0]["arguments"];
    assert_eq!(names(arguments.as_array().unwrap()), ["to", "words", "tone", "signed"]);
    assert_eq!(
        arguments[0],
        json!({"name": "to", "description": "Who gets it.", "required": true})
    );
}

#[test]
fn uri_variables_are_matched_first_and_decoded_once() {
    let client = client(server());
    assert_eq!(text_of(&client, "files://a%2Fb/c/d%2520e?line=7").unwrap(), "a/b|c/d%20e|Some(7)");
    assert_eq!(text_of(&client, "files://zoë/100%").unwrap(), "zoë|100%|None");
    assert_eq!(text_of(&client, "grid://-3/4").unwrap(), "-3 Some(4)");
    assert_eq!(text_of(&client, "grid://300/4").unwrap_err().code(), ErrorCode::InvalidInput);
    for unmatched in
        ["grid://1", "grid://1/2/3", "grid:///2", "files://a/b?other=1", "files://%FF/b"]
    {
        assert_eq!(
            text_of(&client, unmatched).unwrap_err().code(),
            ErrorCode::NotFound,
            "{unmatched}"
        );
    }
}

#[test]
fn the_more_specific_template_wins() {
    assert_eq!(text_of(&client(server()), "files://root/etc/hosts").unwrap(), "root's etc/hosts");
}

#[test]
fn contents_are_private_and_fresh_unless_declared_otherwise() {
    let server = server().build().unwrap();
    for (uri, ttl, scope) in [("files://a/b", 60_000, "public"), ("grid://1/2", 0, "private")] {
        let result = &dispatch(&server, request("resources/read", json!({"uri": uri})))["result"];
        assert_eq!((&result["ttlMs"], &result["cacheScope"]), (&json!(ttl), &json!(scope)));
    }
}

#[test]
fn one_function_can_be_registered_alone() {
    assert_eq!(names(&client(builder().register(Definition::of(map))).tools().unwrap()), ["map"]);
}
