//! The state that a client holds between rounds is good for one caller and one call.

use std::time::{Duration, Instant};

use litemcp::prelude::*;
use litemcp::store::Store;

use super::questions::answering;
use crate::support::{Link, Running, assert_says, builder, call, dispatch, eventually, latest};

const OLD: &str = "the secret that was in use before the rotation";
const NEW: &str = "the secret that is in use after the rotation";

fn server() -> ServerBuilder {
    let ask = |(), ctx: &CallContext| {
        let carried: String = ctx.once("carried", || Ok("confidential".to_owned()))?;
        ctx.elicit_url("order", "Pay.", "https://example.com/pay").map(|_| carried)
    };
    builder()
        .register(Tool::new("ask", "", ask))
        .register(Tool::new("other", "", ask))
        .register(Prompt::new("ask", "", ask))
}

fn first_round() -> Value {
    latest(call("ask", json!({"a": 1, "b": 2})))
}

fn second_round(server: &ServerCore) -> Value {
    answering(&first_round(), &dispatch(server, first_round()))
}

#[track_caller]
fn assert_accepted(reply: &Value) {
    assert_eq!(reply["result"]["content"][0]["text"], "confidential", "{reply}");
}

#[track_caller]
fn assert_refused(reply: &Value) {
    assert_eq!(reply["error"]["code"], -32602, "{reply}");
    assert_says(reply, "`requestState` was altered, or made for another");
}

#[test]
fn it_is_encrypted_and_no_character_of_it_can_be_altered() {
    use base64::Engine;
    let server = server().build().unwrap();
    let message = second_round(&server);
    assert_accepted(&dispatch(&server, &message));

    let state = message["params"]["requestState"].as_str().unwrap();
    let bytes =
        base64::prelude::BASE64_STANDARD.decode(state.strip_prefix("v4.").unwrap()).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("confidential"));
    for (at, original) in state.char_indices() {
        for altered in [
            format!(
                "{}{}{}",
                &state[..at],
                if original == 'A' { 'B' } else { 'A' },
                &state[at + 1..]
            ),
            state[..at].to_owned(),
        ] {
            let mut message = message.clone();
            message["params"]["requestState"] = altered.into();
            assert_refused(&dispatch(&server, message));
        }
    }
}

#[test]
fn it_is_bound_to_the_method_the_name_and_the_arguments_but_not_to_their_spelling() {
    let server = server().build().unwrap();
    let changed = |pointer, value| {
        let mut message = second_round(&server);
        *message.pointer_mut(pointer).unwrap() = value;
        dispatch(&server, message)
    };
    assert_refused(&changed("/method", json!("prompts/get")));
    assert_refused(&changed("/params/name", json!("other")));
    assert_refused(&changed("/params/arguments/b", json!(3)));
    assert_accepted(&changed("/params/arguments", json!({"b": 2.0, "a": 1})));
}

#[test]
fn it_is_bound_to_its_caller() {
    let server = Running::new(
        server().authenticate(|head| Ok(Caller::new(head.bearer_token().ok_or("who?")?))),
    );
    let post = |token, message: &Value| {
        server.post(&[&format!("Authorization: Bearer {token}")], message).json()
    };
    let message = answering(&first_round(), &post("one", &first_round()));
    assert_refused(&post("two", &message));
    assert_accepted(&post("one", &message));
}

#[test]
fn it_expires() {
    let server = server().request_state_lifetime(Duration::from_millis(20)).build().unwrap();
    let message = second_round(&server);
    eventually(|| dispatch(&server, &message).to_string().contains("`requestState` has expired"));
}

#[test]
fn replicas_open_it_only_with_a_shared_secret_which_can_rotate() {
    let with = |secrets: &[&str]| server().request_state_secrets(secrets).build().unwrap();
    assert_refused(&dispatch(&server().build().unwrap(), second_round(&server().build().unwrap())));
    assert_accepted(&dispatch(&with(&[NEW, OLD]), second_round(&with(&[OLD]))));
    assert_accepted(&dispatch(&with(&[NEW]), second_round(&with(&[NEW, OLD]))));
    assert_refused(&dispatch(&with(&[NEW]), second_round(&with(&[OLD]))));
}

#[test]
fn replicas_without_a_secret_agree_on_one_in_their_store_even_after_it_is_emptied() {
    let link = Link::new();
    let replica = || server().store(link.another()).build().unwrap();
    let (old, other) = (replica(), replica());
    assert_accepted(&dispatch(&other, second_round(&old)));
    for (key, value, left) in link.contents() {
        link.swap(&key, Some(value.as_bytes()), None, left).unwrap();
    }
    let new = replica();
    assert_accepted(&dispatch(&old, second_round(&new)));
    assert_accepted(&dispatch(&new, second_round(&old)));
}

#[test]
fn rounds_that_renew_it_still_come_to_an_end() {
    const LIFETIME: Duration = Duration::from_millis(500);
    let server = server().request_state_lifetime(LIFETIME).build().unwrap();
    let started = Instant::now();
    let mut reply = dispatch(&server, first_round());
    // Each round leaves the question open, and so gets a fresh state.
    eventually(|| {
        let mut message = first_round();
        message["params"]["requestState"] = reply["result"]["requestState"].take();
        reply = dispatch(&server, message);
        reply.get("error").is_some()
    });
    assert_says(&reply, "`requestState` has expired");
    assert!(started.elapsed() > LIFETIME * 2, "the rounds did not renew it");
}

#[test]
fn each_version_of_the_format_still_opens() {
    let server = server().request_state_secrets([OLD]).build().unwrap();
    // Sealed with `OLD` and the longest lifetime.
    for sample in [include_str!("request_state_v3.txt"), include_str!("request_state_v4.txt")] {
        let sealed = json!({"result": {"requestState": sample.trim()}});
        assert_accepted(&dispatch(&server, answering(&first_round(), &sealed)));
    }
}

#[test]
fn a_state_cannot_pass_as_another_version() {
    let server = server().request_state_secrets([OLD]).build().unwrap();
    for (sample, other) in [
        (include_str!("request_state_v4.txt"), "v3."),
        (include_str!("request_state_v3.txt"), "v4."),
    ] {
        let sealed = json!({"result": {"requestState": format!("{other}{}", &sample.trim()[3..])}});
        assert_refused(&dispatch(&server, answering(&first_round(), &sealed)));
    }
}
