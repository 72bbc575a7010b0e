//! However a host stops its server, a write that has begun is finished.

use std::{fs, thread};

use serde_json::{Value, json};

use crate::host::{Host, cancel, request, text, variant};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Client {
    Waits,
    HasCancelled,
    HasGone,
    WasToldTimeout,
}

fn with_progress(id: usize, name: &str, arguments: &Value) -> String {
    request(
        id,
        "tools/call",
        &json!({"name": name, "arguments": arguments, "_meta": {"progressToken": 1}}),
    )
}

fn assert_write_finishes(server: &str, tool: &str, client: Client, stop: &dyn Fn(&mut Host)) {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut host) = (folder.path().join("writes"), Host::of(&mut variant(server)));
    let tool = if client == Client::WasToldTimeout { "write_twice_too_late" } else { tool };
    host.send(&with_progress(1, tool, &json!({"file": file})));
    assert_eq!(host.next().unwrap()["method"], "notifications/progress");
    match client {
        Client::Waits => {}
        Client::HasCancelled => {
            host.ask(&(cancel(1) + &request(2, "ping", &json!({}))));
        }
        Client::HasGone => host.lines = None,
        Client::WasToldTimeout => assert!(text(&host.next().unwrap()).contains("time limit")),
    }
    stop(&mut host);
    let reply = host.next().map(|reply| text(&reply).to_owned());
    let status = host.await_exit();
    assert_eq!(
        (fs::read_to_string(file).unwrap(), reply, status.code()),
        ("12".to_owned(), (client == Client::Waits).then(|| "written".to_owned()), Some(0)),
        "{server}, {tool}, {client:?}"
    );
}

fn assert_writes_finish(server: &str, stop: impl Fn(&mut Host) + Sync) {
    let tools =
        ["write_twice", "write_twice_async"].into_iter().take(if cfg!(unix) { 2 } else { 1 });
    thread::scope(|scope| {
        for tool in tools {
            for client in
                [Client::Waits, Client::HasCancelled, Client::HasGone, Client::WasToldTimeout]
            {
                let stop = &stop;
                scope.spawn(move || assert_write_finishes(server, tool, client, stop));
            }
        }
    });
}

#[test]
fn at_the_end_of_input() {
    assert_writes_finish("trouble", |host| host.child.stdin = None);
}

#[cfg(unix)]
mod signals {
    use super::*;
    use crate::host::call;

    #[test]
    fn after_those_of_claude_code() {
        assert_writes_finish("trouble", |host| {
            host.signal("INT");
            host.signal("TERM");
        });
    }

    #[test]
    fn when_serve_async_is_stopped() {
        assert_writes_finish("async trouble", |host| host.signal("INT"));
    }

    #[test]
    fn one_cancels_calls_at_once_and_drops_the_state() {
        for (name, tool) in [("INT", "count"), ("TERM", "count"), ("TERM", "job")] {
            let mut host = Host::of(&mut variant("trouble"));
            host.ask(&with_progress(1, tool, &json!({"to": u32::MAX})));
            host.signal(name);
            assert!(host.await_exit().success());
            // A job's request may see the interruption before it sees the shutdown, and then logs it.
            let log = host.log();
            let own = log.lines().filter(|line| !line.contains("`job` was interrupted"));
            assert_eq!(own.collect::<Vec<_>>(), ["stopped counting", "swept"], "{name}, {tool}");
        }
    }

    #[test]
    fn serve_async_starts_no_call_after_its_stop() {
        let folder = tempfile::tempdir().unwrap();
        let [early, late] = ["early", "late"].map(|name| folder.path().join(name));
        let mut host = Host::of(&mut variant("async trouble"));
        host.ask(&with_progress(1, "write_twice_async", &json!({"file": early})));
        host.signal("INT");
        // Only a reply that does not come shows that the stop has arrived.
        thread::sleep(std::time::Duration::from_millis(700));
        host.send(
            &(2..50).map(|id| call(id, "write_twice", &json!({"file": late}))).collect::<String>(),
        );
        assert!(host.await_exit().success());
        assert!(fs::read_to_string(early).unwrap() == "12" && !late.exists());
    }

    #[test]
    fn a_call_on_the_command_line_finishes_its_write() {
        for (tool, is_interrupted) in [("write_twice", true), ("write_twice_too_late", false)] {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("writes");
            let arguments = ["call", tool, &format!("file={}", file.display())];
            let mut host = Host::of(variant("trouble").args(arguments));
            while !file.exists() {
                assert!(host.child.try_wait().unwrap().is_none(), "{}", host.log());
                thread::sleep(std::time::Duration::from_millis(5));
            }
            if is_interrupted {
                host.signal("INT");
            }
            host.await_exit();
            assert_eq!(fs::read_to_string(file).unwrap(), "12", "{tool}");
        }
    }
}
