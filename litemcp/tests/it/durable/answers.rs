//! An answer leads to one act, however often its client sends it.

use std::thread;

use litemcp::prelude::*;
use litemcp::store::Store;

use super::{Confirm, Counter};
use crate::support::{Link, PATIENCE, assert_says, builder, call, dispatch, failure, latest};

/// The next round of `message`, which says yes to whatever `reply` asks.
fn answering(message: &Value, reply: &Value) -> Value {
    let mut next = message.clone();
    next["params"]["requestState"] = reply["result"]["requestState"].clone();
    for key in reply["result"]["inputRequests"].as_object().unwrap().keys() {
        next["params"]["inputResponses"][key] =
            json!({"action": "accept", "content": {"yes": true}});
    }
    next
}

fn refund(refunds: &Counter) -> Tool {
    let refunds = refunds.clone();
    Tool::new("refund", "", move |(), ctx| {
        drop(ctx.elicit::<Confirm>("sure", "Sure?")?);
        ctx.once("refund", || Ok(json!(refunds.next())))
    })
}

#[test]
fn one_confirmation_is_one_refund_on_any_replica_and_without_shared_secrets() {
    type Make = fn(Tool) -> Tool;
    let asks_first: Make =
        |tool| tool.task().before_task(|(), ctx| ctx.elicit::<Confirm>("sure", "Sure?").map(drop));
    for (make, count) in [
        ((|tool| tool) as Make, 1),
        (Tool::task, 1),
        (asks_first, 1),
        (|tool| tool.idempotent(true), 6),
    ] {
        let (refunds, link) = (Counter::default(), Link::new());
        let replicas = [(); 3].map(|()| {
            builder().register(make(refund(&refunds))).store(link.another()).build().unwrap()
        });
        let first = latest(call("refund", json!({})));
        let second = answering(&first, &dispatch(&replicas[0], &first));
        let send = |n: usize| dispatch(&replicas[n % 3], &second);
        let mut replies = thread::scope(|scope| {
            [0, 1, 2, 3, 4]
                .map(|n| scope.spawn(move || send(n)))
                .map(|one| one.join().unwrap())
                .to_vec()
        });
        replies.push(send(5));
        assert_eq!(refunds.get(), count);
        for reply in
            replies.iter().filter(|reply| reply["result"]["structuredContent"]["result"].is_null())
        {
            assert_eq!(failure(reply)["code"], "conflict");
        }
    }
}

#[test]
fn an_earlier_round_repeats_no_step_and_leads_to_no_second_end() {
    let (steps, ends) = (Counter::default(), Counter::default());
    let (counted_steps, counted_ends) = (steps.clone(), ends.clone());
    let tool = Tool::new("move", "", move |(), ctx| {
        for key in ["first", "second"] {
            drop(ctx.elicit::<Confirm>(key, "Sure?")?);
        }
        ctx.once("reserve", || Ok(counted_steps.next()))?;
        drop(ctx.elicit::<Confirm>("third", "Sure?")?);
        Ok(json!(counted_ends.next()))
    });
    let server = builder().register(tool).build().unwrap();
    let mut rounds = vec![latest(call("move", json!({})))];
    for index in 0..3 {
        // Until a step has run, a round whose reply was lost can be sent again.
        let reply = dispatch(&server, &rounds[index]);
        assert!(
            index == 2
                || dispatch(&server, &rounds[index])["result"]["resultType"] == "input_required"
        );
        rounds.push(answering(&rounds[0], &reply));
    }
    assert_says(failure(&dispatch(&server, &rounds[2])), "used already");
    assert_eq!(dispatch(&server, &rounds[3])["result"]["structuredContent"]["result"], 1);
    for round in &rounds[1..] {
        assert_says(failure(&dispatch(&server, round)), "used already");
    }
    assert_eq!((steps.get(), ends.get()), (1, 1));
}

#[test]
fn an_answer_that_has_led_to_nothing_can_be_sent_again() {
    let runs = Counter::default();
    let tool = Tool::new("refund", "", move |(), ctx| {
        drop(ctx.elicit::<Confirm>("sure", "Sure?")?);
        if runs.next() == 1 { Err(ToolError::rate_limited("later")) } else { Ok("refunded") }
    });
    let server = builder().register(tool).build().unwrap();
    let first = latest(call("refund", json!({})));
    let second = answering(&first, &dispatch(&server, &first));
    let mut malformed = second.clone();
    malformed["params"]["inputResponses"]["sure"]["content"] = json!({});
    for (message, says) in [
        (&malformed, "does not fit"),
        (&second, "later"),
        (&second, "refunded"),
        (&second, "used already"),
    ] {
        assert_says(&dispatch(&server, message)["result"]["content"][0], says);
    }
}

#[test]
fn the_records_of_version_1_still_open() {
    let secret = "0123456789abcdef".repeat(4);
    let (refunds, link) = (Counter::default(), Link::new());
    let put = |key: &str, old: Option<&[u8]>, value: &str| {
        assert!(link.swap(key, old, Some(value.as_bytes()), PATIENCE).unwrap());
    };
    put("litemcp:test:secret:", None, &format!("v1.\"{secret}\""));
    let asker =
        builder().register(refund(&refunds)).request_state_secrets([secret]).build().unwrap();
    let server = builder().register(refund(&refunds)).store(link.clone()).build().unwrap();
    let first = latest(call("refund", json!({})));
    let second = answering(&first, &dispatch(&asker, &first));
    dispatch(&server, &second);

    let (key, spent, _) = link.contents().remove(0);
    assert_eq!((key.rsplit_once(':').unwrap().0, &*spent), ("litemcp:test:answers", "v1.null"));
    put(&key, Some(b"v1.null"), "v1.0");
    assert_eq!(dispatch(&server, &second)["result"]["structuredContent"]["result"], 2);
}
