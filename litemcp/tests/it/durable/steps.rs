//! Many steps: each is in the store before the next begins, and none writes all the earlier ones again.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::store::Store;

use super::{Counter, MOMENT, await_status, keyed, open_gate, start};
use crate::support::{Gate, Link, builder, client, eventually};

/// Runs `count` steps, and waits at the gate before the last hundred.
fn stepping(count: usize, steps: &Counter, gate: &Gate) -> Tool {
    let (steps, gate) = (steps.clone(), gate.clone());
    Tool::new("job", "", move |(), ctx| {
        let mut sum = 0;
        for step in 0..count {
            (step + 100 == count).then(|| gate.pass());
            sum += ctx.once(&format!("step {step}"), || Ok((steps.next(), step)))?.1;
        }
        Ok(json!(sum))
    })
}

#[test]
fn a_task_that_moves_skips_every_one_of_many_steps() {
    for count in [150, 1000, 1003] {
        let (steps, gate, link, runs) =
            (Counter::default(), Gate::default(), Link::new(), Counter::default());
        let replica = |gate: &Gate, link: &Link| {
            let (tool, runs) =
                (stepping(count, &steps, gate).task().idempotent(true), runs.clone());
            let server = builder().register(tool).store(link.clone()).task_lease(MOMENT * 20);
            client(
                server.on_call(move |event| _ = (event.method == "tasks/run").then(|| runs.next())),
            )
            .with_tasks()
        };
        let (paused, other) = (replica(&gate, &link), replica(&open_gate(), &link.another()));
        let id = start(&paused, "job");
        gate.await_arrivals(1);
        link.cut(true);
        let ended = await_status(&other, &id, "completed");
        assert_eq!(ended["result"]["structuredContent"]["result"], (0..count).sum::<usize>());
        assert_eq!(steps.get(), count);

        // The first run was only slow. It learns of its loss with its next step.
        link.cut(false);
        gate.open();
        eventually(|| runs.get() == 2);
        assert!(steps.get() <= count + 1);
    }
}

#[test]
fn ten_times_the_steps_write_about_ten_times_the_bytes_and_leave_one_record() {
    let [few, many] = [500, 5000].map(|count| {
        let link = Link::new();
        let tool = stepping(count, &Counter::default(), &open_gate()).retry_safe();
        client(builder().register(tool).store(link.clone()))
            .call::<usize>("job", keyed("k"))
            .unwrap();
        eventually(|| link.contents().len() == 1);
        link.bytes_written()
    });
    assert!(many < 15 * few, "{few} and {many}");
}

#[test]
fn a_journal_of_version_1_still_opens() {
    let (name, secret, link) = ("a".repeat(32), "b".repeat(32), Link::new());
    let record = json!({
        "tool": "job", "secret": secret, "arguments": "{}", "updated": 7, "state": {"running": null},
        "carried": {"once": {"long": "x".repeat(5000)}},
    });
    let entry = r#"v1.{"questions":{},"once":{"step 0":[0,41]}}"#.to_owned();
    for (suffix, value) in [("", format!("v3.{record}")), (":7:0", entry)] {
        let key = format!("litemcp:test:call:{name}{suffix}");
        link.swap(&key, None, Some(value.as_bytes()), Duration::from_secs(600)).unwrap();
    }
    let steps = Counter::default();
    let tool = stepping(2, &steps, &open_gate()).task().idempotent(true);
    let client = client(builder().register(tool).store(link)).with_tasks();
    let ended = await_status(&client, &json!(name + &secret), "completed");
    assert_eq!((&ended["result"]["structuredContent"]["result"], steps.get()), (&json!(42), 1));
}
