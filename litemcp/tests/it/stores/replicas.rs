//! Servers of one name on one store.

use litemcp::prelude::*;

use super::HOUR;
use crate::support::{
    Connection, Link, Running, builder, client, echo, eventually, latest, request,
};

fn admitted(replicas: &[&litemcp::testing::Client]) -> usize {
    let calls = replicas.iter().cycle().take(30).map(|replica| replica.call::<Value>("echo", ()));
    calls
        .filter(|result| {
            result.as_ref().inspect_err(|error| assert!(error.retry_after().is_some())).is_ok()
        })
        .count()
}

#[test]
fn they_admit_one_rate_limit_between_them() {
    let link = Link::new();
    let [a, b, c] = [(); 3].map(|()| client(echo().rate_limit(10, HOUR).store(link.another())));
    assert_eq!(admitted(&[&a, &b, &c]), 10);
    let known = [&a, &b].map(|one| one.with_caller(Caller::new("known")));
    assert_eq!(admitted(&known.each_ref()), 10);
    let namesake = client(echo().store(link).rate_limit(10, HOUR).name("other"));
    assert_eq!(admitted(&[&namesake]), 10);
}

#[test]
fn while_the_store_is_down_each_counts_for_itself() {
    let link = Link::new();
    let replica = client(echo().rate_limit(10, HOUR).store(link.clone()));
    link.cut(true);
    assert_eq!(admitted(&[&replica]), 10);
    link.cut(false);
    eventually(|| replica.call::<Value>("echo", ()).is_ok());
}

fn with_pages(link: &Link) -> Running {
    Running::new(
        builder().register(Resource::new("r://{n}", "page", |(), _| Ok(""))).store(link.clone()),
    )
}

fn listener(server: &Running) -> Connection {
    let wanted = json!({"resourcesListChanged": true, "resourceSubscriptions": ["r://1"]});
    let mut stream = server
        .connect()
        .open_stream(latest(request("subscriptions/listen", json!({"notifications": wanted}))));
    stream.event();
    stream
}

#[test]
fn a_listener_hears_once_of_a_change_on_any_replica() {
    let link = Link::new();
    let (near, far) = (with_pages(&link), with_pages(&link.another()));
    let mut stream = listener(&near);
    for origin in [&near, &far] {
        origin.catalog.resource_changed("r://2");
        origin.catalog.resource_changed("r://1");
        assert_eq!(stream.event()["params"]["uri"], "r://1");
        far.catalog.resource_list_changed();
        assert_eq!(stream.event()["method"], "notifications/resources/list_changed");
    }
}

#[test]
fn a_change_is_heard_after_either_side_has_been_cut_off() {
    for cuts_the_listener in [true, false] {
        let near_link = Link::new();
        let far_link = near_link.another();
        let (near, far) = (with_pages(&near_link), with_pages(&far_link));
        let (mut stream, mut witness) = (listener(&near), listener(&far));
        let link = if cuts_the_listener { near_link } else { far_link };
        link.cut(true);
        far.catalog.resource_changed("r://1");
        witness.event();
        std::thread::sleep(std::time::Duration::from_millis(100));
        link.cut(false);
        assert_eq!(stream.event()["params"]["uri"], "r://1");
    }
}

/// The limit on memory belongs to a process, so the test runs itself again under one.
#[cfg(all(target_os = "linux", feature = "tasks"))]
#[test]
fn background_work_that_gets_no_thread_starts_once_there_is_one() {
    use std::sync::{Arc, Mutex};
    use std::time::Duration;

    const STACK_BYTES: usize = 1 << 30;
    if std::env::var("RUST_MIN_STACK") != Ok(STACK_BYTES.to_string()) {
        let mut capped = std::process::Command::new("sh");
        capped
            .args(["-c", "ulimit -v 30000000 && exec \"$@\"", "sh"])
            .arg(std::env::current_exe().unwrap());
        capped.args(["--exact", std::thread::current().name().unwrap()]);
        let output = capped.env("RUST_MIN_STACK", STACK_BYTES.to_string()).output().unwrap();
        return crate::support::assert_says(String::from_utf8_lossy(&output.stdout), "1 passed");
    }
    let reserve = || {
        let mut memory = Vec::<u8>::new();
        memory.try_reserve_exact(STACK_BYTES / 2).ok().map(|()| memory)
    };
    let mut all_memory: Vec<_> = std::iter::from_fn(reserve).collect();
    all_memory.pop();
    let (all_memory, link) = (Arc::new(Mutex::new(all_memory)), Link::new());
    let (watched, near_link) = (link.clone(), link.another());
    let pay = Tool::new("pay", "", move |(), ctx| {
        all_memory.lock()?.clear();
        // A call with a time limit needs a thread, as most do that come while this one runs.
        client(echo().tool_timeout(HOUR)).call::<Value>("echo", ())?;
        // A renewal gives the record its whole lifetime again.
        let time_left = || watched.contents().into_iter().map(|(.., left)| left).sum::<Duration>();
        let mut before = time_left();
        eventually(|| std::mem::replace(&mut before, time_left()) < before);
        Ok(ctx.idempotency_key().is_some().to_string())
    });
    let page = Resource::new("r://{n}", "page", |(), _| Ok(""));
    let near =
        builder().register(pay.retry_safe()).register(page).task_lease(Duration::from_millis(300));
    let near = near.store(link).build().unwrap();
    let paid = crate::support::dispatch(
        &near,
        crate::support::call("pay", json!({"idempotency_key": "1"})),
    );
    assert_eq!(paid["result"]["content"][0]["text"], "true", "the lease was not renewed: {paid}");

    let (far, (outbox, inbox)) = (with_pages(&near_link), std::sync::mpsc::channel());
    let listen = latest(request(
        "subscriptions/listen",
        json!({"notifications": {"resourcesListChanged": true}}),
    ));
    std::thread::spawn(move || {
        let hear = move |message: &[u8]| {
            _ = outbox.send(String::from_utf8_lossy(message).contains("list_changed"));
        };
        near.receive(listen.to_string().as_bytes()).notifications_to(hear).reply_to(|_| {});
    });
    eventually(|| {
        far.catalog.resource_list_changed();
        inbox.try_iter().any(|is_change| is_change)
    });
}
