//! `litemcp-stdio`. `.ci/clients` drives it with the official clients and real hosts too.

use serde_json::{Value, json};
use std::collections::BTreeSet;

use crate::host::{Host, call, cancel, replies_of, request, text, variant};
use crate::{run, workshop};

fn initialize() -> String {
    request(
        0,
        "initialize",
        &json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}}),
    )
}

fn latest() -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}})
}

fn replies_to(input: impl Into<String>) -> Vec<Value> {
    replies_of(&mut workshop(&[]), input)
}

#[test]
fn lines_are_read_as_people_save_them() {
    let add = call(1, "add", &json!({"a": 2, "b": 3})).trim_end().to_owned();
    for input in [add.clone(), format!("\n \r\n{add}\r\n\n"), format!("\u{feff}{add}\n")] {
        let [reply] = &replies_to(input)[..] else { panic!("not one reply") };
        assert_eq!(reply["result"]["structuredContent"]["result"], 5.0);
    }
}

#[test]
fn a_bad_line_costs_only_itself() {
    let long = "x".repeat(3 << 20);
    let id_first = format!("{{\"id\":1,\"method\":\"ping\",\"params\":{{\"a\":\"{long}\"}}}}\n");
    for (line, id, reason) in [
        ("{oops\n".to_owned(), Value::Null, "not valid JSON"),
        (
            "{\"id\":1,\"method\":\"ping\",\"params\":{\"a\":NaN}}\n".to_owned(),
            json!(1),
            "not valid JSON",
        ),
        ("[1]\n".to_owned(), Value::Null, "batches"),
        (format!("{long}\n"), Value::Null, "1048576 bytes at most"),
        (id_first, json!(1), "`max_body_bytes`"),
        (
            call(1, "echo", &json!({"code": long, "anything": {"id": 7}})),
            json!(1),
            "`max_body_bytes`",
        ),
    ] {
        let replies = replies_to(line + &call(2, "whoami", &json!({})));
        let [refusal, reply] = &replies[..] else { panic!("{replies:?}") };
        assert!(refusal["id"] == id && text(refusal).contains(reason), "{refusal}");
        assert_eq!(text(reply), "local");
    }
}

#[test]
fn the_limit_is_exact_with_either_line_end() {
    let ping = |size: usize| {
        let line = request(1, "ping", &json!({})).trim_end().to_owned();
        " ".repeat(size - line.len()) + &line
    };
    for end in ["\n", "\r\n", ""] {
        for (size, member) in
            [(1 << 20, "result"), ((1 << 20) + 1, "error"), ((1 << 20) + 2, "error")]
        {
            let replies = replies_to(ping(size) + end);
            assert!(
                matches!(&replies[..], [only] if only["id"] == 1 && only.get(member).is_some()),
                "{size} {end:?}: {replies:?}"
            );
        }
    }
}

#[test]
fn an_answer_that_cannot_be_read_fails_its_call() {
    for (name, reason) in
        [("x".repeat(2 << 20), "a line can have"), ("\\ud83d".to_owned(), "not valid JSON")]
    {
        let mut host = Host::start();
        host.ask(&initialize());
        let id = host.ask(&call(1, "greet", &json!({})))["id"].take();
        let result = format!("{{\"action\":\"accept\",\"content\":{{\"name\":\"{name}\"}}}}");
        let reply = host.ask(&format!("{{\"result\":{result},\"jsonrpc\":\"2.0\",\"id\":{id}}}\n"));
        assert!(reply["id"] == 1 && text(&reply).contains(reason), "{reply}");
    }
}

#[test]
fn a_cancelled_call_withdraws_its_question_and_a_late_answer_gets_no_reply() {
    let mut host = Host::start();
    host.ask(&initialize());
    let id = host.ask(&call(1, "greet", &json!({})))["id"].take();
    let withdrawal = host.ask(&cancel(1));
    assert!(
        withdrawal["method"] == "notifications/cancelled"
            && withdrawal["params"]["requestId"] == id
    );
    host.send(&format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": id, "result": {"action": "decline"}})
    ));
    assert_eq!(host.ask(&request(2, "ping", &json!({})))["id"], 2);
}

#[cfg(unix)]
#[test]
fn streams_that_are_left_non_blocking_work() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;

    let (mut host, server) = std::os::unix::net::UnixStream::pair().unwrap();
    server.set_nonblocking(true).unwrap();
    let [stdin, stdout] = [server.try_clone().unwrap(), server].map(OwnedFd::from);
    let _server =
        Host { child: workshop(&[]).stdin(stdin).stdout(stdout).spawn().unwrap(), lines: None };
    let (mut replies, code) =
        (BufReader::new(host.try_clone().unwrap()).lines(), "x".repeat(900_000));
    for id in 0..2 {
        host.write_all(call(id, "echo", &json!({"code": code})).as_bytes()).unwrap();
        let reply: Value = replies.next().unwrap().unwrap().parse().unwrap();
        assert!(reply["result"]["structuredContent"]["code"] == code);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reply_that_cannot_be_written_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    run(workshop(&[]).stdout(full), request(1, "ping", &json!({})))
        .assert_failed(1, "cannot write");
}

#[test]
fn what_tools_and_their_children_print_or_read_is_not_the_protocol() {
    let pings: String =
        (2..500).map(|id| request(id, "ping", &json!({"padding": "x".repeat(1000)}))).collect();
    let ran = run(&mut workshop(&[]), call(1, "noisy", &json!({})) + &pings);
    assert!(
        ran.stderr.contains("working..") && ran.stderr.contains("the child read 0 bytes"),
        "{}",
        ran.stderr
    );
    let replies: Vec<Value> = ran.printed().lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(replies.len(), 499);
    assert_eq!(text(replies.iter().find(|reply| reply["id"] == 1).unwrap()), "read 0 bytes");
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_holds_none_of_the_protocols_pipes() {
    let mut host = Host::start();
    let daemon =
        host.ask(&call(1, "detach", &json!({})))["result"]["structuredContent"]["result"].take();
    let pipes = |process: String| -> BTreeSet<_> {
        let all = std::fs::read_dir(format!("/proc/{process}/fd")).unwrap();
        all.filter_map(|one| std::fs::read_link(one.ok()?.path()).ok())
            .filter(|target| target.to_string_lossy().starts_with("pipe:"))
            .collect()
    };
    let (ours, servers, daemons) =
        (pipes("self".to_owned()), pipes(host.child.id().to_string()), pipes(daemon.to_string()));
    std::process::Command::new("sh").args(["-c", &format!("kill {daemon}")]).status().unwrap();
    let inherited = std::fs::read_link("/proc/self/fd/0").into_iter().collect();
    let of_the_host = &(&ours & &servers) - &inherited;
    assert!(
        of_the_host.len() >= 3
            && of_the_host.intersection(&daemons).count() + 3 <= of_the_host.len(),
        "{of_the_host:?} {daemons:?}"
    );
}

#[test]
fn what_was_read_is_served_after_the_end_of_input() {
    for _ in 0..10 {
        assert_eq!(
            replies_to(call(1, "job", &json!({"to": 1})))[0]["result"]["structuredContent"]["result"],
            1
        );
    }
    let listen = request(
        2,
        "subscriptions/listen",
        &json!({"notifications": {"toolsListChanged": true}, "_meta": latest()}),
    );
    let replies = replies_to(listen + &call(1, "count", &json!({"to": 40})));
    assert_eq!(replies[0]["result"]["structuredContent"]["result"], 40);
    assert_eq!(replies[1]["result"]["resultType"], "complete");
}

#[test]
fn the_servers_state_is_dropped_at_the_end_of_input() {
    for calls in 0..5 {
        let input: String = (0..calls).map(|id| call(id, "count", &json!({"to": 1}))).collect();
        let ran = run(workshop(&[]).env("WORKSHOP", "tidy"), input);
        assert!(ran.stderr.contains("swept"), "{ran:?}");
    }
}

#[test]
fn a_request_with_the_members_of_a_response_holds_up_no_other() {
    let meet = |id| call(id, "meet", &json!({"calls": 2}));
    let first = meet(1).replacen('{', r#"{"error":null,"id":1,"#, 1).replace(r#","id":1}"#, "}");
    let replies = replies_to(first + &meet(2));
    assert!(
        replies.len() == 2 && replies.iter().all(|reply| reply["result"].is_object()),
        "{replies:?}"
    );
}

#[test]
fn past_the_drain_a_call_is_answered_for_and_a_cancelled_one_is_not() {
    let endless = json!({"to": u32::MAX});
    let input = [call(1, "count", &endless), call(2, "count", &endless), cancel(1)].concat();
    let replies = replies_of(workshop(&[]).env("WORKSHOP", "hasty"), input);
    assert!(
        matches!(&replies[..], [only] if only["id"] == 2 && text(only).contains("shut down")),
        "{replies:?}"
    );
}

#[test]
fn neither_an_open_question_nor_a_stuck_handler_outlasts_the_input() {
    let replies = replies_to(
        [initialize(), call(1, "greet", &json!({})), call(2, "stuck", &json!({}))].concat(),
    );
    assert!(text(&replies[1]).contains("input ended"), "{replies:?}");
    assert!(text(&replies[2]).contains("time limit"), "{replies:?}");
}

#[test]
fn calls_are_cancelled_when_the_host_has_gone() {
    for name in ["count", "job"] {
        let mut host = Host::start();
        // It would finish within the drain, if that were waited for.
        let params = json!({"name": name, "arguments": {"to": 300}, "_meta": {"progressToken": 1}});
        assert_eq!(
            host.ask(&request(1, "tools/call", &params))["method"],
            "notifications/progress"
        );
        (host.lines, host.child.stdin) = (None, None);
        let stderr = std::io::read_to_string(host.child.stderr.take().unwrap()).unwrap();
        assert!(
            stderr.contains("stopped counting") && host.child.wait().unwrap().success(),
            "{name}: {stderr}"
        );
    }
}

#[test]
fn calls_run_side_by_side_up_to_the_limits_of_http() {
    let calls =
        |count| (0..count).map(|id| call(id, "meet", &json!({"calls": count}))).collect::<String>();
    let replies = replies_to(calls(512));
    assert!(
        replies.len() == 512
            && replies.iter().all(|reply| reply["result"].get("isError").is_none())
    );

    let mut host = Host::of(&mut variant("trouble"));
    assert!(text(&host.ask(&calls(513))).contains("`max_calls_per_handler`"));
    host.assert_adds();
    let refusal =
        host.ask(&(1000..1513).map(|id| call(id, "hang", &json!({}))).collect::<String>());
    assert!(
        refusal["id"] == 1512 && text(&refusal).contains("1024 requests are running"),
        "{refusal}"
    );
    assert!(host.ask(&request(2000, "ping", &json!({})))["result"].is_object());
}

#[test]
fn a_burst_of_slow_calls_is_slowed_down_and_not_refused() {
    let replies =
        replies_to((0..1500).map(|id| call(id, "count", &json!({"to": 4}))).collect::<String>());
    assert!(
        replies.len() == 1500
            && replies.iter().all(|reply| reply["result"].get("isError").is_none())
    );
}

#[test]
fn hung_calls_that_nobody_waits_for_shut_out_no_other_tool() {
    let calls = |name| (0..256).map(|id| call(id, name, &json!({}))).collect::<String>();
    let mut host = Host::of(&mut variant("trouble"));
    host.send(&(calls("hang") + &(0..256).map(cancel).collect::<String>()));
    host.assert_adds();
    host.send(&calls("hang_briefly"));
    assert!((0..256).all(|_| host.next().unwrap()["result"]["isError"] == true));
    host.assert_adds();
}

#[test]
fn a_client_of_2024_is_sent_only_blocks_that_it_knows() {
    for (version, types) in [
        ("2024-11-05", ["text", "text"]),
        ("2025-03-26", ["audio", "text"]),
        ("2025-06-18", ["audio", "resource_link"]),
    ] {
        let mut host = Host::of(&mut variant("trouble"));
        let agreed = host.ask(&request(0, "initialize", &json!({"protocolVersion": version})));
        assert_eq!(agreed["result"]["protocolVersion"], version);
        let blocks = host.ask(&call(1, "chime", &json!({})))["result"]["content"].take();
        assert_eq!([&blocks[0]["type"], &blocks[1]["type"]], types);
    }
}

#[test]
fn a_host_may_send_all_before_it_reads() {
    let mut host = Host::start();
    host.send(&(0..3000).map(|id| call(id, "add", &json!({"a": id, "b": 1}))).collect::<String>());
    let results = (0..3000).map(|_| host.ask(""));
    assert_eq!(
        results
            .filter(|reply| reply["result"]["structuredContent"]["result"].as_f64()
                == reply["id"].as_f64().map(|id| id + 1.0))
            .count(),
        3000
    );
}

#[test]
fn a_slow_call_holds_up_no_later_message_even_after_a_pause() {
    let mut host = Host::start();
    for id in 0..3 {
        assert_eq!(host.ask(&request(9, "ping", &json!({})))["id"], 9);
        // The supervisor falls asleep.
        std::thread::sleep(std::time::Duration::from_millis(20));
        host.send(&call(id, "meet", &json!({"calls": 9})));
    }
    assert_eq!(host.ask(&request(9, "ping", &json!({})))["id"], 9);
}

#[test]
fn calls_share_a_few_threads() {
    let mut host = Host::start();
    let threads: BTreeSet<_> =
        (0..200).map(|id| text(&host.ask(&call(id, "thread_id", &json!({})))).to_owned()).collect();
    assert!(threads.len() <= 20, "{threads:?}");
}

#[test]
fn the_local_caller_can_be_given_fewer_scopes() {
    let replies = replies_of(workshop(&[]).env("WORKSHOP", "guest"), call(1, "whoami", &json!({})));
    assert_eq!(replies[0]["result"]["structuredContent"]["error"]["code"], "forbidden");
}

#[test]
fn a_server_that_would_forget_its_keys_does_not_start() {
    run(workshop(&[]).env("WORKSHOP", "forgetful"), "").assert_failed(1, ".store(");
}
