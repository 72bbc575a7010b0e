//! A recorded outcome passes the middleware at each delivery, and says that it is recorded.

use std::sync::{Arc, Mutex};

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::server::Output;
use litemcp::store::Memory;
use litemcp::testing::Client;

use super::{Confirm, Counter, MOMENT, await_status, get, insist, keyed, resuming, start};
use crate::support::{
    CAPABILITIES_KEY, Gate, Running, assert_says, builder, call, client, eventually, latest,
    request,
};

#[derive(Clone, Copy, Default, PartialEq)]
enum Access {
    #[default]
    Full,
    Redacted,
    Revoked,
}

#[derive(Clone, Default)]
struct Policy(Arc<Mutex<Access>>);

impl Policy {
    fn set(&self, access: Access) {
        *self.0.lock().unwrap() = access;
    }

    /// Its middleware signs each result with the argument `by`.
    fn server(&self) -> ServerBuilder {
        let (policy, runs) = (self.clone(), Counter::default());
        let tool = |name| {
            let runs = runs.clone();
            Tool::new(name, "", move |(), _| Ok(format!("secret {}", runs.next())))
        };
        let ask = Tool::new("ask", "", |(), ctx| {
            Ok(json!(ctx.elicit::<Confirm>("sure", "secret?")?.accepted().is_some()))
        });
        let tools = [
            tool("order").retry_safe(),
            tool("job").task(),
            tool("both").task().retry_safe(),
            ask.task(),
        ];
        tools.into_iter().fold(builder(), ServerBuilder::register).store(Memory::new()).around(
            move |call, next| {
                let access = *policy.0.lock().unwrap();
                if access == Access::Revoked {
                    return Err(ToolError::forbidden("revoked"));
                }
                let mut output = next.run(call)?;
                for text in output.texts_mut() {
                    *text += call.arguments()["by"].as_str().unwrap_or_default();
                    *text = text.replace(
                        "secret",
                        if access == Access::Full { "secret" } else { "******" },
                    );
                }
                Ok(output)
            },
        )
    }
}

fn signed(key: &str) -> Value {
    json!({"idempotency_key": key, "by": "!"})
}

#[test]
fn refusal_and_redaction_hold_at_every_delivery() {
    type Deliver = Box<dyn Fn() -> String>;
    let by_key = |tool: &'static str| {
        move |client: Client| -> Deliver {
            Box::new(move || {
                client.call(tool, signed("k")).unwrap_or_else(|error| error.to_string())
            })
        }
    };
    let started = |client: &Client| {
        let task = client
            .with_tasks()
            .request("tools/call", json!({"name": "job", "arguments": {"by": "!"}}));
        let id = task.unwrap()["taskId"].take();
        await_status(&client.with_tasks(), &id, "completed");
        id
    };
    let ways: [&dyn Fn(Client) -> Deliver; 4] = [
        &by_key("order"),
        &by_key("both"),
        &|client| {
            let id = started(&client);
            Box::new(move || {
                get(&client.with_tasks(), &id).unwrap()["result"]["content"][0]["text"]
                    .as_str()
                    .unwrap()
                    .to_owned()
            })
        },
        &|client| {
            let again = json!({"resume_task": started(&client), "by": "!"});
            Box::new(move || client.call("job", &again).unwrap_or_else(|error| error.to_string()))
        },
    ];
    for way in ways {
        let policy = Policy::default();
        policy.set(Access::Redacted);
        let deliver = way(client(policy.server()));
        for (access, text) in [
            (Access::Redacted, "****** 1!"),
            (Access::Full, "secret 1!"),
            (Access::Revoked, "revoked"),
            (Access::Redacted, "****** 1!"),
        ] {
            policy.set(access);
            assert_eq!(deliver(), text);
        }
    }
}

#[test]
fn a_listener_and_an_open_question_pass_the_middleware_too() {
    let policy = Policy::default();
    let server = Running::new(policy.server());
    let with_tasks = |message| {
        let mut message = latest(message);
        message["params"]["_meta"][CAPABILITIES_KEY]["extensions"] =
            json!({"io.modelcontextprotocol/tasks": {}});
        message
    };
    let send = |message| server.post(&[], with_tasks(message)).json();
    let get = |id: &Value| send(request("tasks/get", json!({"taskId": id})));
    let [job, ask] =
        ["job", "ask"].map(|tool| send(call(tool, json!({})))["result"]["taskId"].take());
    crate::support::eventually(|| {
        get(&job)["result"]["status"] == "completed"
            && get(&ask)["result"]["status"] == "input_required"
    });

    policy.set(Access::Redacted);
    let listen = request("subscriptions/listen", json!({"notifications": {"taskIds": [job]}}));
    let mut stream = server.connect().open_stream(with_tasks(listen));
    assert_eq!(
        [stream.event(), stream.event()][1]["params"]["result"]["content"][0]["text"],
        "****** 1"
    );
    policy.set(Access::Revoked);
    assert_eq!(get(&ask)["error"]["message"], "revoked");
}

#[test]
fn a_refusal_before_the_handler_is_not_recorded() {
    for tool in ["order", "both"] {
        let policy = Policy::default();
        let client = client(policy.server());
        policy.set(Access::Revoked);
        for key in ["same", "changed"] {
            assert_eq!(
                client.call::<String>(tool, signed(key)).unwrap_err().code(),
                ErrorCode::Forbidden
            );
        }
        policy.set(Access::Full);
        assert_eq!(client.call::<String>(tool, signed("same")).unwrap(), "secret 1!");
        assert_eq!(client.call::<String>(tool, keyed("changed")).unwrap(), "secret 2");
    }
}

struct Account;

/// Orders.
#[tool(retry_safe)]
fn order(_account: &Account) {}

#[test]
fn nor_is_the_failure_of_a_value_that_the_handler_borrows() {
    let attempts = Counter::default();
    let client =
        client(builder().include(module_path!()).state_per_call(move |_| match attempts.next() {
            1 => Err(ToolError::forbidden("no account")),
            2 => Ok(Account),
            _ => unreachable!(),
        }));
    assert_eq!(client.call::<()>("order", keyed("k")).unwrap_err().code(), ErrorCode::Forbidden);
    for _ in 0..2 {
        client.call::<()>("order", keyed("k")).unwrap();
    }
}

#[test]
fn middleware_that_has_asked_a_question_does_not_ask_again() {
    let job = Tool::new("job", "", |(), _| Ok("done")).task();
    let client = client(builder().register(job).around(|call, next| {
        drop(call.context().elicit::<Confirm>("sure", "Sure?")?);
        next.run(call)
    }));
    let willing = client.with_tasks().with_answer("sure", Answer::Accepted(json!({"yes": true})));
    assert_eq!(willing.call::<String>("job", ()).unwrap(), "done");
    await_status(&willing, &start(&willing, "job"), "input_required");
}

#[test]
fn a_replay_tells_the_model_that_it_is_one() {
    let fail = Tool::new("fail", "", |(), _| Err::<(), _>(ToolError::not_found("no stock")));
    let server = Running::new(Policy::default().server().register(fail.retry_safe()));
    for tool in ["order", "both", "fail"] {
        let [first, second] =
            [(); 2].map(|()| server.post(&[], call(tool, keyed("k"))).json()["result"].take());
        let (notice, rest) = second["content"].as_array().unwrap().split_last().unwrap();
        assert_eq!(
            (&json!(rest), &second["structuredContent"]),
            (&first["content"], &first["structuredContent"])
        );
        let (start, end) = notice["text"].as_str().unwrap().split_once(", from ").unwrap();
        assert_eq!(
            start,
            "This is the recorded outcome of an earlier call with this `idempotency_key`"
        );
        let (time, advice) = end.split_once(". ").unwrap();
        let time: chrono::DateTime<chrono::Utc> = time.parse().unwrap();
        assert!(std::time::SystemTime::from(time).elapsed().unwrap_or_default().as_secs() < 600);
        assert_says(advice, "A new action needs a new key.");
    }
}

#[test]
fn a_host_that_hides_text_blocks_gets_the_notice_in_the_value_if_its_schema_allows() {
    let tool = |name| Tool::new(name, "", |(), _| Ok(json!({"order": 1}))).retry_safe();
    let closed =
        json!({"type": "object", "properties": {"order": {}}, "additionalProperties": false});
    let closed = tool("closed").output(litemcp::schemars::from_json_schema(closed));
    let server =
        Running::new(builder().register(tool("open")).register(closed).store(Memory::new()));
    for (tool, host, has_notice) in [
        ("open", "claude-code/2", true),
        ("open", "curl/8", false),
        ("closed", "claude-code/2", false),
    ] {
        let send =
            || server.post(&[&format!("User-Agent: {host}")], call(tool, keyed(host))).json();
        let [first, second] =
            [send(), send()].map(|mut reply| reply["result"]["structuredContent"].take());
        assert_eq!((first, &second["order"]), (json!({"order": 1}), &json!(1)));
        assert_eq!(second["_notice"].is_string(), has_notice, "{tool} {host}");
    }
}

#[test]
fn a_handler_that_has_succeeded_does_not_run_again_when_middleware_fails_afterwards() {
    let (acts, deliveries) = (Counter::default(), Counter::default());
    let order = Tool::new("order", "", move |(), _| Ok(json!(acts.next())));
    let client = client(builder().register(order.retry_safe()).around(move |call, next| {
        let output = next.run(call)?;
        if deliveries.next() == 1 {
            Err(ToolError::rate_limited("the meter is busy"))
        } else {
            Ok(output)
        }
    }));
    assert_eq!(insist::<u32>(&client, "order", &keyed("k")).unwrap(), 1);
}

#[test]
fn a_task_whose_answer_comes_while_access_is_revoked_goes_on_once_it_is_back() {
    let policy = Policy::default();
    let client =
        client(policy.server()).with_answer("sure", Answer::<Value>::Declined).with_tasks();
    let id = start(&client, "ask");
    await_status(&client, &id, "input_required");
    policy.set(Access::Revoked);
    let answer = json!({"sure": {"action": "accept", "content": {"yes": true}}});
    client.request("tasks/update", json!({"taskId": id, "inputResponses": answer})).unwrap();
    eventually(|| get(&client, &id).is_err_and(|error| error.message().contains("revoked")));
    policy.set(Access::Full);
    assert_eq!(
        await_status(&client, &id, "completed")["result"]["structuredContent"]["result"],
        true
    );
}

#[test]
fn a_new_key_with_the_id_of_an_earlier_task_is_refused() {
    let client = client(Policy::default().server());
    let earlier = json!({"name": "both", "arguments": keyed("old")});
    let id = client.with_tasks().request("tools/call", earlier).unwrap()["taskId"].take();
    let error = client.call::<String>("both", json!({"idempotency_key": "new", "resume_task": id}));
    assert_says(error.unwrap_err(), "names the task of another `idempotency_key`");
}

#[test]
fn a_failed_task_that_middleware_answers_for_counts_as_collected() {
    let (gate, runs) = (Gate::default(), Counter::default());
    let (own_gate, own_runs) = (gate.clone(), runs.clone());
    let job = Tool::new("job", "", move |(), _| {
        own_runs.next();
        own_gate.pass();
        Err::<(), _>(ToolError::not_found("no stock"))
    });
    let server = builder().register(job.task()).task_patience(MOMENT);
    let client =
        client(server.around(|call, next| next.run(call).or_else(|_| Output::of_tool("sorry"))));
    let again = resuming(&client.call::<String>("job", ()).unwrap_err());
    gate.open();
    for arguments in [again, json!({})] {
        assert_eq!(insist::<String>(&client, "job", &arguments).unwrap(), "sorry");
    }
    assert_eq!(runs.get(), 2);
}

#[test]
fn a_task_ends_when_middleware_refuses_it_for_its_answer() {
    let job = Tool::new("job", "", |(), _| Ok("done")).task();
    let server = builder().register(job).around(|call, next| {
        let answer = call.context().elicit::<Confirm>("sure", "Sure?")?;
        answer
            .accepted()
            .ok_or_else(|| ToolError::forbidden("declined"))
            .and_then(|_| next.run(call))
    });
    let client = client(server).with_answer("sure", Answer::<Value>::Declined);
    for client in [client.clone(), client.clone(), client.with_tasks()] {
        assert_says(client.call::<String>("job", ()).unwrap_err(), "declined");
    }
}
