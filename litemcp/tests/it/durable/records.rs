//! What the store holds: its size, its format, and its age.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::store::Store;

use super::{Confirm, Counter, await_status, get, keyed, open_gate, start, work};
use crate::support::{Link, assert_says, builder, client};

const DAY: Duration = Duration::from_secs(24 * 3600);

#[test]
fn what_is_too_large_to_store_goes_only_to_a_caller_who_is_waiting_and_nothing_runs_twice() {
    let runs = Counter::default();
    let sized = |name| {
        let runs = runs.clone();
        Tool::new(name, "", move |(), _| Ok("x".repeat(runs.next() + (5 << 20))))
    };
    let tools = builder().register(sized("write").retry_safe()).register(sized("job").task());
    let waiting = client(tools.max_body_bytes(8 << 20));
    for (tool, run) in [("write", 1), ("job", 2)] {
        assert_eq!(waiting.call::<String>(tool, keyed("k")).unwrap().len(), run + (5 << 20));
    }
    let client = waiting.with_tasks();
    for (tool, count) in [("write", 2), ("job", 3)] {
        assert_says(
            client.call::<String>(tool, keyed("k")).unwrap_err(),
            "has run, but its result is lost: it is too large",
        );
        assert_eq!(runs.get(), count);
    }
    let long = json!({"text": "x".repeat(5 << 20)});
    assert_says(client.call::<String>("job", long).unwrap_err(), "too large to store");
    assert_eq!(runs.get(), 3);
}

#[test]
fn a_recorded_result_is_held_to_the_output_schema_of_today() {
    let link = Link::new();
    let build = |schema: litemcp::Schema| {
        let tool = work(&open_gate()).output(schema).task().retry_safe();
        client(builder().register(tool).store(link.another()))
    };
    assert_eq!(build(zod::integer().into()).call::<u32>("work", keyed("k")).unwrap(), 1);
    let today = build(zod::string().into());
    for client in [today.with_tasks(), today] {
        assert_says(
            client.call::<Value>("work", keyed("k")).unwrap_err(),
            "has run, but its recorded result does not fit",
        );
    }
}

#[test]
fn a_record_of_a_later_format_is_left_alone_and_one_that_has_expired_is_unknown() {
    let (gate, link) = (open_gate(), Link::new());
    let client = client(builder().register(work(&gate).task().retry_safe()).store(link.clone()))
        .with_tasks();
    let call = json!({"name": "work", "arguments": keyed("k")});
    let id = client.request("tools/call", call.clone()).unwrap()["taskId"].take();
    await_status(&client, &id, "completed");
    let (key, value, left) = link.contents().remove(0);
    assert!(key.starts_with("litemcp:test:call:") && left > DAY / 24 * 23 && left <= DAY);

    link.swap(&key, Some(value.as_bytes()), Some(b"v9.?"), DAY).unwrap();
    for result in [
        client.request("tools/call", call),
        get(&client, &id),
        client.request("tasks/cancel", json!({"taskId": id})),
    ] {
        assert_says(result.unwrap_err(), "a later release");
    }
    assert!(link.swap(&key, Some(b"v9.?"), None, DAY).unwrap());
    assert_says(get(&client, &id).unwrap_err(), "may have expired");
    assert_eq!(gate.arrivals(), 1);
}

fn sampled(store: impl Store, steps: &Counter) -> litemcp::testing::Client {
    let counted = steps.clone();
    let order = Tool::new("order", "", move |(), _| {
        Ok(WithContent::new(json!({"n": counted.next()}), ["placed".into()]))
    });
    let refuse = Tool::new("refuse", "", |(), _| Err::<(), _>(ToolError::not_found("no stock")));
    let counted = steps.clone();
    let job = Tool::new("job", "", move |arguments: Value, ctx| {
        let step = ctx.once("step", || Ok(counted.next()))?;
        Ok(json!([
            arguments,
            step,
            ctx.elicit::<Confirm>("sure", "Sure?")?.accepted().map(|answer| answer.yes)
        ]))
    });
    let export = Tool::new("export", "", |(), _| Ok("exported anew"));
    let tools = [order.retry_safe(), refuse.retry_safe(), job.task(), export.task()];
    client(tools.into_iter().fold(builder(), ServerBuilder::register).store(store))
        .with_caller(Caller::new("a"))
}

#[test]
fn the_records_of_each_version_still_open() {
    let caller = || Caller::new("a");
    for (sample, caller) in [
        (include_str!("records_v1.txt"), caller()),
        (include_str!("records_v2.txt"), caller().with_tenant("acme")),
        (include_str!("records_v3.txt"), caller()),
    ] {
        let (link, steps) = (Link::new(), Counter::default());
        let (id, records) = sample.split_once('\n').unwrap();
        for (key, value) in records.lines().filter_map(|line| line.split_once(' ')) {
            link.swap(key, None, Some(value.as_bytes()), DAY).unwrap();
        }
        assert_whole(&sampled(link, &steps).with_caller(caller), id, &steps);
    }
}

#[cfg(feature = "sqlite")]
#[test]
fn a_file_that_a_release_has_written_opens_whole() {
    assert_file_is_whole(
        include_bytes!("release-6578282.sqlite"),
        "2768a486bfe04fbd44cf5ed863e112662f21bd9193ce1b0b10f38a812e8eef75",
        "aa2982b350bd075f506c40234b890c55b84b71a1a6a45d0ca6a723e19469254f",
    );
    assert_file_is_whole(
        include_bytes!("release-7e6d3df.sqlite"),
        "19b3a205bbf099314fa2006ee10c412d3a67381ab33deb739e6b70ab045387e6",
        "7bf8d98117840aee1b38ff6a7dc88974d3d542bd43c42b7a69000f2c7839fde2",
    );
}

#[cfg(feature = "sqlite")]
fn assert_file_is_whole(bytes: &[u8], waiting_task: &str, ended_task: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (file, steps) = (folder.path().join("calls.db"), Counter::default());
    std::fs::write(&file, bytes).unwrap();
    // As if it had been written a moment ago.
    let rejuvenate = "UPDATE litemcp_values SET expiry = unixepoch() * 1000 + (substr(CAST(value AS TEXT), 4) ->> 'lifetimeMs')";
    assert_eq!(rusqlite::Connection::open(&file).unwrap().execute(rejuvenate, []), Ok(5));

    let client = sampled(litemcp::store::Sqlite::open(&file).unwrap(), &steps);
    assert_whole(&client, waiting_task, &steps);
    let ended = get(&client.with_tasks(), &json!(ended_task));
    assert_eq!(ended.unwrap()["result"]["content"][0]["text"], "exported");
    // A client without the extension had yet to collect this one.
    let again = super::resuming(&client.call::<String>("export", ()).unwrap_err());
    assert_eq!(client.call::<String>("export", again).unwrap(), "exported");
}

fn assert_whole(client: &litemcp::testing::Client, waiting_task: &str, steps: &Counter) {
    let (client, id) = (client.with_tasks(), json!(waiting_task));
    assert_eq!(client.call::<Value>("order", keyed("k")).unwrap(), json!({"n": 1}));
    assert_eq!(client.call_for_content("order", keyed("k")).unwrap()[1].as_text(), Some("placed"));
    assert_eq!(
        client.call::<()>("refuse", json!({"idempotency_key": "k", "n": 1})).unwrap_err().code(),
        ErrorCode::Conflict
    );
    assert_eq!(client.call::<()>("refuse", keyed("k")).unwrap_err().message(), "no stock");
    let responses = json!({"sure": {"action": "accept", "content": {"yes": true}}});
    client.request("tasks/update", json!({"taskId": id, "inputResponses": responses})).unwrap();
    assert_eq!(
        await_status(&client, &id, "completed")["result"]["structuredContent"]["result"],
        json!([{"n": 1}, 2, true])
    );
    assert_eq!(steps.get(), 0);
}

#[test]
fn arguments_that_were_stored_are_held_to_the_input_schema_of_today() {
    let link = Link::new();
    let old = sampled(link.clone(), &Counter::default()).with_tasks();
    let id = start(&old, "job");
    await_status(&old, &id, "input_required");
    let stricter = Tool::new("job", "", |(), _| Ok("ran"))
        .input(zod::object().field("n", zod::integer()))
        .task();
    let today =
        client(builder().register(stricter).store(link)).with_caller(Caller::new("a")).with_tasks();
    today
        .request(
            "tasks/update",
            json!({"taskId": id, "inputResponses": {"sure": {"action": "cancel"}}}),
        )
        .unwrap();
    assert_eq!(
        get(&today, &id).unwrap()["result"]["structuredContent"]["error"]["code"],
        "invalid_input"
    );
}
