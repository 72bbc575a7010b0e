//! What a call has stored goes only to a request that could have produced it.

use std::collections::BTreeSet;

use litemcp::prelude::*;
use litemcp::store::Memory;

use super::{Confirm, Counter, MOMENT, keyed};
use crate::support::{
    CAPABILITIES_KEY, Gate, Running, assert_says, builder, call, client, eventually, failure,
    latest, request,
};

struct Tenant(String);

/// Where a program takes its tenant from.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Caller,
    Header,
    /// From the header, into the caller's data.
    Data,
    Cookie,
}

/// Each tool gives the secret of its tenant. `export` waits at the gate first.
fn serve(style: Style, acts: &Counter, gate: &Gate) -> Running {
    let tool = |name: &'static str| {
        let (acts, gate) = (acts.clone(), gate.clone());
        Tool::new(name, "", move |(), ctx| {
            let tenant = ctx.state_per_call::<Tenant>()?;
            match name {
                "export" => gate.pass(),
                "confirm" => drop(ctx.elicit::<Confirm>("sure", "Sure?")?),
                _ => {}
            }
            Ok(format!("secret {} of {}", acts.next(), tenant.0))
        })
    };
    let tools = [tool("order").retry_safe(), tool("export").task(), tool("confirm")];
    let server =
        tools.into_iter().fold(builder(), ServerBuilder::register).authenticate(move |head| {
            let (caller, tenant) =
                (Caller::new("user"), head.header("x-tenant").unwrap_or_default());
            Ok(match style {
                Style::Caller => caller.with_tenant(tenant),
                Style::Data => caller.with_data(Tenant(tenant.to_owned())),
                Style::Header | Style::Cookie => caller,
            })
        });
    let server = server.state_per_call(move |ctx| {
        // As a program does that passes its token on, and logs an id.
        let head = ctx.request().ok_or("no head")?;
        let _ = (head.bearer_token(), head.header("x-request-id"), head.header("x-b3-traceid"));
        let tenant = match style {
            Style::Data => ctx.caller().and_then(Caller::data).map(|Tenant(name)| &**name),
            Style::Cookie => head.header("cookie"),
            Style::Caller | Style::Header => head.header("x-tenant"),
        };
        Ok(Tenant(tenant.ok_or("no tenant")?.to_owned()))
    });
    Running::new(server.store(Memory::new()).task_patience(MOMENT))
}

/// Each request has a token and an id of its own.
fn send(server: &Running, tenant: &str, message: &Value) -> Value {
    let [token, id, trace] = ["Authorization: Bearer", "X-Request-Id:", "X-B3-TraceId:"]
        .map(|start| format!("{start} {}", fastrand::u64(..)));
    let [header, cookie] = ["X-Tenant", "Cookie"].map(|name| format!("{name}: {tenant}"));
    server.post(&[&header, &cookie, &token, &id, &trace], message).json()
}

fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().or(reply["error"]["message"].as_str()).unwrap()
}

#[test]
fn a_key_counts_in_one_tenant() {
    for (style, in_globex) in [
        (Style::Caller, "secret 2 of globex"),
        (Style::Header, "`with_tenant`"),
        (Style::Data, "`with_tenant`"),
        (Style::Cookie, "`with_tenant`"),
    ] {
        let server = serve(style, &Counter::default(), &Gate::default());
        for (tenant, says) in
            [("acme", "secret 1 of acme"), ("globex", in_globex), ("acme", "secret 1 of acme")]
        {
            assert_says(text(&send(&server, tenant, &call("order", keyed("1")))), says);
        }
    }
}

#[test]
fn a_task_stays_in_its_tenant() {
    for style in [Style::Caller, Style::Header] {
        let gate = Gate::default();
        let server = serve(style, &Counter::default(), &gate);
        let again = failure(&send(&server, "acme", &call("export", json!({}))))["details"].clone();
        gate.await_arrivals(1);
        let by_id = |method| {
            let mut message = latest(request(method, json!({"taskId": again["resume_task"]})));
            message["params"]["_meta"][CAPABILITIES_KEY]["extensions"] =
                json!({"io.modelcontextprotocol/tasks": {}});
            message
        };
        let foreign = [by_id("tasks/cancel"), by_id("tasks/get"), call("export", again.clone())];
        let refusal = if style == Style::Header { "`with_tenant`" } else { "may have expired" };
        for message in &foreign {
            assert_says(text(&send(&server, "globex", message)), refusal);
        }
        gate.open();
        eventually(|| {
            send(&server, "acme", &by_id("tasks/get"))["result"]["status"] == "completed"
        });
        for message in foreign.iter().chain([&call("export", json!({}))]) {
            assert!(!send(&server, "globex", message).to_string().contains("of acme"));
        }
        assert_eq!(
            text(&send(&server, "acme", &call("export", again.clone()))),
            "secret 1 of acme"
        );
    }
}

#[test]
fn a_confirmation_stays_in_its_tenant() {
    for (style, refusal) in [(Style::Caller, "another caller"), (Style::Header, "`with_tenant`")] {
        let server = serve(style, &Counter::default(), &Gate::default());
        let mut message = latest(call("confirm", json!({})));
        message["params"]["requestState"] =
            send(&server, "acme", &message)["result"]["requestState"].take();
        message["params"]["inputResponses"] =
            json!({"sure": {"action": "accept", "content": {"yes": true}}});
        assert_says(text(&send(&server, "globex", &message)), refusal);
        assert_eq!(text(&send(&server, "acme", &message)), "secret 1 of acme");
    }
}

#[test]
fn without_callers_whatever_names_the_user_keeps_a_key_from_another_and_never_causes_a_second_act()
{
    type Read = fn(&litemcp::http::RequestHead) -> Option<String>;
    let reads: [(&str, Read); 4] = [
        ("X-User:", |head| head.header("x-user").map(str::to_owned)),
        ("Authorization: Bearer", |head| head.bearer_token().map(str::to_owned)),
        ("X-User:", |head| head.clone().header("X-USER").map(str::to_owned)),
        ("X-User:", |head| {
            head.headers().find(|(name, _)| *name == "X-User").map(|(_, user)| user.to_owned())
        }),
    ];
    for (start, read) in reads {
        let acts = Counter::default();
        let counted = acts.clone();
        let order = Tool::new("order", "", move |(), ctx| {
            Ok(format!("{} {:?}", counted.next(), ctx.request().and_then(read)))
        });
        let server = Running::new(builder().register(order.retry_safe()).store(Memory::new()));
        let send = |user: &str| {
            server.post(&[&format!("{start} {user}")], call("order", keyed("1"))).json()
        };
        assert_eq!(text(&send("ann")), r#"1 Some("ann")"#);
        assert_says(failure(&send("bob")), "must read that header in `authenticate`");
        assert_eq!(text(&send("ann")), r#"1 Some("ann")"#);
        assert_eq!(acts.get(), 1);
    }
}

#[test]
fn the_key_to_pass_on_is_the_same_in_each_retry_and_in_nothing_else() {
    let seen = |server: &str, caller: Caller, tool: &str, key: &str| {
        let tell = |(), ctx: &CallContext| {
            Err::<(), _>(ToolError::rate_limited(ctx.idempotency_key().unwrap()))
        };
        let server =
            ServerBuilder::new(server, "1").register(Tool::new(tool, "", tell).retry_safe());
        let client = client(server).with_caller(caller);
        let [first, second] =
            [(); 2].map(|()| client.call::<()>(tool, keyed(key)).unwrap_err().to_string());
        assert_eq!(first, second);
        first
    };
    let ann = || Caller::new("ann");
    assert_eq!(seen("shop", ann(), "pay", "1"), seen("shop", ann(), "pay", "1"));
    let all = [
        seen("shop", ann(), "pay", "1"),
        seen("shop", ann(), "pay", "2"),
        seen("shop", ann(), "refund", "1"),
        seen("shop", Caller::new("bob"), "pay", "1"),
        seen("shop", ann().with_tenant("acme"), "pay", "1"),
        seen("shop", Caller::new(r#"["ann","acme"]"#), "pay", "1"),
        seen("desk", ann(), "pay", "1"),
    ];
    assert_eq!(BTreeSet::from(all).len(), 7);
}

#[test]
fn each_tenant_has_a_rate_limit_of_its_own() {
    for has_store in [false, true] {
        let server = crate::support::echo().rate_limit(1, std::time::Duration::from_secs(3600));
        let client = client(if has_store { server.store(Memory::new()) } else { server });
        let is_served = |tenant| {
            client
                .with_caller(Caller::new("a").with_tenant(tenant))
                .call::<Value>("echo", ())
                .is_ok()
        };
        assert_eq!(["acme", "globex", "acme"].map(is_served), [true, true, false]);
    }
}

#[cfg(feature = "tower")]
#[tokio::test]
async fn a_tenant_that_a_tower_layer_has_found_keeps_a_key_from_another() {
    use tower_service::Service;

    let order = Tool::new("order", "", |(), ctx| {
        Ok(json!(ctx.request().and_then(|head| head.extension::<String>())))
    });
    let server = builder().register(order.retry_safe()).store(Memory::new());
    let mut service = server.authenticate(|_| Ok(Caller::new("user"))).into_service().unwrap();
    for (tenant, says) in [("acme", "acme"), ("globex", "`with_tenant`"), ("acme", "acme")] {
        let request =
            http::Request::post("/mcp").header("host", "localhost").header("x-tenant", tenant);
        let request =
            request.header("x-forwarded-for", fastrand::u64(..)).extension(tenant.to_owned());
        let response = service
            .call(request.body(call("order", keyed("1")).to_string()).unwrap())
            .await
            .unwrap();
        let body = axum::body::to_bytes(axum::body::Body::new(response.into_body()), 1 << 20)
            .await
            .unwrap();
        assert_says(text(&serde_json::from_slice(&body).unwrap()), says);
    }
}

#[test]
fn a_caller_with_a_tenant_is_bound_to_no_header() {
    let order = Tool::new("order", "", |(), ctx| {
        Ok(json!(ctx.request().and_then(|head| head.header("x-device"))))
    });
    let server = builder().register(order.retry_safe()).store(Memory::new());
    let server = Running::new(server.authenticate(|_| Ok(Caller::new("user").with_tenant("acme"))));
    for device in ["X-Device: phone", "X-Device: laptop"] {
        assert_says(text(&server.post(&[device], call("order", keyed("1"))).json()), "phone");
    }
}
