//! Questions in the middle of a call, round by round.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use litemcp::elicitation::{Answer, Capability, Sampling};
use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{
    CAPABILITIES_KEY, assert_says, builder, call, client, dispatch, failure, issues, latest,
};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Order {
    /// How many.
    #[schemars(range(min = 1), title = "Count")]
    count: u8,
    size: Option<Size>,
}

#[derive(Default)]
struct Counter(AtomicU32);

/// Asks for an order.
#[tool]
fn order(ctx: &CallContext) -> Result<String, ToolError> {
    Ok(match ctx.elicit::<Order>("order", "What will it be?")? {
        Answer::Accepted(Order { count, size }) => format!("{count} {size:?}"),
        other => format!("{other:?}"),
    })
}

#[prompt]
fn ordering(ctx: &CallContext) -> Result<String, ToolError> {
    order(ctx)
}

#[resource(uri = "r://order", ttl_ms = 1000, cache_scope = "public")]
fn ordered(ctx: &CallContext) -> Result<String, ToolError> {
    order(ctx)
}

/// Asks in every other way, in one round.
#[tool]
fn others(ctx: &CallContext) -> Result<String, ToolError> {
    let page = ctx.elicit_url("page", "Sign in.", "https://example.com/in");
    let reply =
        ctx.sample("model", &Sampling::new([Message::user("Hi.")], 5).system_prompt("Be brief."));
    let roots = ctx.roots("roots");
    Ok(format!("{:?} {:?} {}", page?, reply?.content().as_text(), roots?[0].uri()))
}

/// Drops the error that stands for its question.
#[tool]
fn careless(ctx: &CallContext) -> String {
    order(ctx).unwrap_or_default()
}

/// Counts once, and asks twice.
#[tool]
fn reserve(counter: &Counter, ctx: &CallContext) -> Result<u32, ToolError> {
    let ticket = ctx.once("ticket", || Ok(counter.0.fetch_add(1, SeqCst) + 100))?;
    for key in ["first", "second"] {
        let _ = ctx.elicit::<Order>(key, format!("Ticket {ticket}?"))?;
    }
    Ok(ticket)
}

/// Asks about a number that can change.
#[tool]
fn purge(counter: &Counter, ctx: &CallContext) -> Result<bool, ToolError> {
    Ok(ctx
        .elicit::<Order>("order", format!("Delete {} files?", counter.0.load(SeqCst)))?
        .accepted()
        .is_some())
}

/// Says what the client can do.
#[tool]
fn abilities(ctx: &CallContext) -> [bool; 4] {
    [Capability::Form, Capability::Url, Capability::Sampling, Capability::Roots]
        .map(|one| ctx.client_supports(one))
}

/// Asks for what no form can hold.
#[tool]
fn nested(ctx: &CallContext) -> Result<(), ToolError> {
    ctx.elicit::<Vec<Order>>("orders", "All of them?").map(drop)
}

fn server() -> ServerBuilder {
    builder().include(module_path!()).state(Counter::default())
}

/// The request of the round after `reply`, with an order as the answer.
pub fn answering(message: &Value, reply: &Value) -> Value {
    let mut next = message.clone();
    next["params"]["requestState"] = reply["result"]["requestState"].clone();
    next["params"]["inputResponses"] =
        json!({"order": {"action": "accept", "content": {"count": 2}}, "unasked": 1});
    next
}

#[test]
fn the_form_is_made_from_the_type() {
    let result = &dispatch(&server().build().unwrap(), latest(call("order", json!({}))))["result"];
    let properties = json!({
        "count": {"type": "integer", "minimum": 1, "maximum": 255, "title": "Count", "description": "How many."},
        "size": {"type": "string", "enum": ["small", "large"]},
    });
    let form = json!({"type": "object", "properties": properties, "required": ["count"]});
    let params = json!({"mode": "form", "message": "What will it be?", "requestedSchema": form});
    assert_eq!(result["resultType"], "input_required");
    assert_eq!(
        result["inputRequests"],
        json!({"order": {"method": "elicitation/create", "params": params}})
    );
}

#[test]
fn the_handler_gets_a_validated_answer_a_decline_or_a_cancel() {
    let client = client(server());
    let given = |answer| client.with_answer("order", answer).call::<String>("order", ());
    assert_eq!(
        given(Answer::Accepted(json!({"count": 2, "size": "large"}))).unwrap(),
        "2 Some(Large)"
    );
    assert_eq!(given(Answer::Accepted(json!({"count": "2", "size": ""}))).unwrap(), "2 None");
    assert_eq!(
        [Answer::Declined, Answer::Cancelled].map(|answer| given(answer).unwrap()),
        ["Declined", "Cancelled"]
    );
    let error = given(Answer::Accepted(json!({"count": 0}))).unwrap_err();
    assert_eq!(issues(&error), ["/count: expected at least 1 and at most 255, got 0"]);
}

#[test]
fn prompts_and_resources_ask_too_and_what_was_answered_is_not_cached() {
    let client = client(server()).with_answer("order", Answer::Accepted(json!({"count": 2})));
    assert_eq!(client.prompt("ordering", ()).unwrap(), [Message::user("2 None")]);
    let read = client.request("resources/read", json!({"uri": "r://order"})).unwrap();
    assert_eq!(
        (&read["contents"][0]["text"], &read["ttlMs"], &read["cacheScope"]),
        (&json!("2 None"), &json!(0), &json!("private"))
    );
}

#[test]
fn a_page_the_model_and_the_roots_can_share_one_round() {
    let reply = dispatch(&server().build().unwrap(), latest(call("others", json!({}))));
    assert_eq!(reply["result"]["inputRequests"].as_object().unwrap().len(), 3);
    let answers =
        [("page", Value::Null), ("model", json!("Hello.")), ("roots", json!(["file:///a"]))];
    let client = answers.into_iter().fold(client(server()), |client, (key, answer)| {
        client.with_answer(key, Answer::Accepted(answer))
    });
    assert_eq!(
        client.call::<String>("others", ()).unwrap(),
        r#"Accepted(()) Some("Hello.") file:///a"#
    );
}

#[test]
fn a_handler_that_swallows_the_error_still_asks() {
    let client = client(server()).with_answer("order", Answer::Declined);
    assert_eq!(client.call::<String>("careless", ()).unwrap(), "Declined");
}

#[test]
fn once_runs_in_one_round_only() {
    let client = client(server())
        .with_answer("first", Answer::Declined)
        .with_answer("second", Answer::Declined);
    assert_eq!([(); 2].map(|()| client.call::<u32>("reserve", ()).unwrap()), [100, 101]);
}

#[test]
fn an_answer_counts_only_for_the_question_that_was_shown() {
    let files = std::sync::Arc::new(Counter(3.into()));
    let server = builder().include(module_path!()).state(files.clone()).build().unwrap();
    let first = latest(call("purge", json!({})));
    let mut second = answering(&first, &dispatch(&server, &first));

    files.0.store(300, SeqCst);
    let again = dispatch(&server, &second);
    assert_eq!(again["result"]["inputRequests"]["order"]["params"]["message"], "Delete 300 files?");
    assert_eq!(
        dispatch(&server, answering(&first, &again))["result"]["structuredContent"],
        json!({"result": true})
    );

    second["params"]["requestState"].take();
    assert_eq!(dispatch(&server, second)["result"]["resultType"], "input_required");
}

#[test]
fn a_client_that_cannot_answer_is_told_what_it_lacks() {
    let server = server().build().unwrap();
    let mut message = latest(call("others", json!({})));
    message["params"]["_meta"][CAPABILITIES_KEY] = json!({"elicitation": {}, "roots": {}});
    let error = &dispatch(&server, &message)["error"];
    let lacking = json!({"elicitation": {"url": {}}, "sampling": {}});
    assert_eq!(
        (&error["code"], &error["data"]["requiredCapabilities"]),
        (&json!(-32021), &lacking)
    );

    message["params"]["name"] = json!("abilities");
    assert_eq!(
        dispatch(&server, message)["result"]["structuredContent"]["result"],
        json!([true, false, false, true])
    );
    assert_says(
        failure(&dispatch(&server, call("careless", json!({})))),
        "needs a client that speaks MCP 2026-07-28",
    );
}

#[test]
fn a_type_that_is_no_form_is_the_servers_fault() {
    let error = client(server()).call::<()>("nested", ()).unwrap_err();
    assert_eq!(error.code(), ErrorCode::Internal);
    assert_says(format!("{error:?}"), "cannot be a form");
}
