//! `litemcp_local::run`.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::host::{Host, call, cancel, replies_of, request, text, variant};

fn reply_to(tool: &str, arguments: &Value) -> Value {
    let variables = [("LOCAL_TOKEN", "sesame"), ("LOCAL_OTHER", "plain")];
    replies_of(variant("local").envs(variables), call(1, tool, arguments)).remove(0)
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(15));
        thread::sleep(Duration::from_millis(5));
    }
}

/// A call whose grandchild holds a lock for a minute, unless it is killed.
struct Held(Host, TempDir);

impl Held {
    fn start(server: &str, tool: &str, role: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut host = Host::of(variant(server).current_dir(&folder));
        let params =
            json!({"name": tool, "arguments": {"role": role}, "_meta": {"progressToken": 1}});
        host.send(&request(1, "tools/call", &params));
        eventually(|| folder.path().join("held").exists());
        Self(host, folder)
    }

    fn reply(&mut self) -> Value {
        std::iter::from_fn(|| self.0.next()).find(|message| message["id"] == 1).unwrap()
    }

    #[track_caller]
    fn assert_ends(&self) {
        eventually(|| {
            File::options().write(true).open(self.1.path().join("lock")).unwrap().try_lock().is_ok()
        });
        assert!(
            cfg!(windows) || self.1.path().join("asked").exists(),
            "it was killed without being asked"
        );
    }
}

#[test]
fn output_is_clean_text_in_order_and_the_child_gets_no_input_and_no_secret() {
    for tool in ["run", if cfg!(unix) { "later" } else { "look" }] {
        let reply = reply_to(tool, &json!({"role": "greeter"}));
        assert_eq!(text(&reply), "read 0\n[None, Some(\"plain\")]\ncaf\u{fffd}\n\nlast");
    }
}

#[test]
fn a_failure_is_an_error_with_the_output() {
    let failed = reply_to("run", &json!({"role": "failure"}));
    assert!(failed["result"]["isError"] == true && text(&failed).ends_with("3)"), "{failed}");
    assert_eq!(failed["result"]["content"][2]["text"], "it broke");
    assert!(
        text(&reply_to("run", &json!({"words": ["no-such-program"]})))
            .starts_with("`no-such-program` is not installed")
    );
}

#[test]
fn for_parsing_the_streams_are_apart_and_the_output_is_whole() {
    let whole = |role| text(&reply_to("whole", &json!({"role": role}))).to_owned();
    assert_eq!(whole("greeter"), "Some(0) 48 [None, Some(\"plain\")]");
    assert_eq!(whole("failure"), "Some(3) 0 it broke");
    assert!(whole("spill").contains("has printed more than 16 MiB"));
}

#[test]
fn a_gigabyte_of_output_takes_little_memory_and_keeps_its_ends() {
    let mut server = variant("local");
    if cfg!(target_os = "linux") {
        server = std::process::Command::new("sh");
        server
            .args(["-c", "ulimit -d 131072 && exec \"$0\"", crate::PROGRAM])
            .env("WORKSHOP", "local");
        server.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    }
    let mut host = Host::of(&mut server);
    // Wine's pipes are slow.
    let (role, mebibytes) = if cfg!(windows) { ("spill", 17) } else { ("flood", 1024) };
    let reply = host.ask(&call(1, "run", &json!({"role": role})));
    let (start, rest) = text(&reply).split_once("\n[").unwrap();
    let (count, end) = rest.split_once(" bytes are left out here]").unwrap();
    assert!(
        start.starts_with("the start\n0123")
            && end.ends_with("cde\nthe end")
            && text(&reply).len() < 18_100
    );
    assert_eq!(
        start.len() + count.parse::<usize>().unwrap() + end.len() + 1,
        (mebibytes << 20) + "the start\nthe end\n".len()
    );
}

#[test]
fn a_cancelled_call_ends_its_grandchild_and_has_reported_progress() {
    for tool in ["run", "job", if cfg!(unix) { "later" } else { "look" }] {
        let mut held = Held::start("local", tool, "parent");
        std::iter::from_fn(|| held.0.next())
            .find(|message| message["params"]["message"] == "the grandchild runs")
            .unwrap();
        held.0.send(&cancel(1));
        held.assert_ends();
    }
}

#[test]
fn a_call_that_times_out_shows_the_output_so_far() {
    let mut held = Held::start("local", "hasty", "parent");
    let reply = held.reply();
    assert_eq!(reply["result"]["structuredContent"]["error"]["code"], "timeout");
    assert_eq!(reply["result"]["content"][2]["text"], "the grandchild runs", "{reply}");
    held.assert_ends();
}

#[test]
fn what_a_finished_child_leaves_running_ends_too() {
    let mut held = Held::start("local", "run", "leaver");
    assert_eq!(text(&held.reply()), "the grandchild runs");
    held.assert_ends();
}

#[test]
fn one_that_has_left_the_group_and_its_variables_ends_too() {
    let mut held = Held::start("local", "hasty_whole", "hider");
    let reply = held.reply().to_string();
    assert!(reply.contains("time limit") && reply.contains("the grandchild runs"), "{reply}");
    held.assert_ends();
}

#[test]
fn nothing_outlives_a_server_that_is_killed() {
    let mut held = Held::start("local", "run", "parent");
    held.0.child.kill().unwrap();
    held.assert_ends();
}

#[cfg(unix)]
#[test]
fn nothing_outlives_a_server_that_a_host_stops() {
    let ways: [&[&str]; 4] = [&["INT", "TERM", "KILL"], &["TERM"], &["input", "TERM"], &["output"]];
    thread::scope(|scope| {
        for (server, tool) in [("local", "run"), ("local", "later"), ("local bare", "look")] {
            scope.spawn(move || {
                for way in ways {
                    let mut held = Held::start(server, tool, "parent");
                    for step in way {
                        match *step {
                            "input" => held.0.child.stdin = None,
                            "output" => (held.0.child.stdin, held.0.lines) = (None, None),
                            signal => held.0.signal(signal),
                        }
                    }
                    held.assert_ends();
                }
            });
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn nor_does_a_daemon_in_a_session_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = Host::of(variant("local").current_dir(&folder));
    let script = "WORKSHOP='local holder' setsid -f \"$0\"; sleep 60";
    host.send(&call(1, "run", &json!({"words": ["sh", "-c", script, crate::PROGRAM]})));
    eventually(|| folder.path().join("held").exists());
    host.child.kill().unwrap();
    Held(host, folder).assert_ends();
}
