//! No print blocks or fails a call, and a host that reads gets all of it.

use std::fmt::Write as _;

use serde_json::json;

use crate::host::{Host, call, text, variant};
use crate::run;

/// What the tool `shout` prints.
fn lines(count: usize) -> String {
    (0..count).fold(String::new(), |mut all, line| {
        writeln!(all, "{line:099}").unwrap();
        all
    })
}

#[test]
fn a_host_that_never_reads_blocks_neither_a_call_nor_the_exit() {
    let mut host = Host::of(&mut variant("trouble"));
    for count in [20_000, 100_000] {
        assert!(text(&host.ask(&call(1, "shout", &json!({"lines": count})))).contains("shouted"));
        assert_eq!(text(&host.ask(&call(2, "noisy", &json!({})))), "read 0 bytes");
        host.assert_adds();
    }
    host.child.stdin = None;
    assert!(host.await_exit().success());
}

#[test]
fn a_host_that_has_closed_standard_error_fails_no_call() {
    let mut host = Host::of(&mut variant("trouble"));
    host.child.stderr = None;
    assert!(text(&host.ask(&call(1, "shout", &json!({"lines": 3000})))).contains("shouted"));
}

#[cfg(unix)]
#[test]
fn a_full_standard_error_that_does_not_block_fails_no_call_and_loses_nothing() {
    let (log, stderr) = std::os::unix::net::UnixStream::pair().unwrap();
    stderr.set_nonblocking(true).unwrap();
    let mut host = Host::of(variant("trouble").stderr(std::os::fd::OwnedFd::from(stderr)));
    assert!(text(&host.ask(&call(1, "shout", &json!({"lines": 20_000})))).contains("shouted"));
    let mut printed = vec![0; 2_000_000];
    std::io::Read::read_exact(&mut &log, &mut printed).unwrap();
    assert!(printed == lines(20_000).as_bytes());
}

#[test]
fn a_host_that_reads_gets_everything_in_order_to_the_last_words() {
    let shout = call(1, "shout", &json!({"lines": 120_000, "then": "panic"}));
    let log = run(&mut variant("last words"), shout).stderr;
    let end = log.strip_prefix(&lines(120_000)).expect("lines are missing");
    let at = |words| end.find(words).unwrap_or_else(|| panic!("{words} is not in {end}"));
    assert!(
        at("panicked at") < at("tool `shout` failed")
            && at("tool `shout` failed") < at("the last words")
    );
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn what_a_handler_prints_before_it_exits_arrives() {
    for count in [1, 1, 1, 5000] {
        let ran = run(
            &mut variant("trouble"),
            call(1, "shout", &json!({"lines": count, "then": "exit"})),
        );
        assert!(ran.status == Some(3) && ran.stderr == lines(count), "{} bytes", ran.stderr.len());
    }
}

#[test]
fn a_host_that_reads_late_is_told_how_much_was_dropped() {
    let mut host = Host::of(&mut variant("trouble"));
    host.ask(&call(1, "shout", &json!({"lines": 120_000})));
    let mut stderr = host.child.stderr.take().unwrap();
    // Once the host is reading again, the server waits for it as it ends.
    let mut start = vec![0; 1 << 20];
    std::io::Read::read_exact(&mut stderr, &mut start).unwrap();
    host.child.stdin = None;
    let log = String::from_utf8(start).unwrap() + &std::io::read_to_string(stderr).unwrap();
    let (before, rest) = log.split_once("\nlitemcp: ").unwrap();
    let (count, after) = rest
        .split_once(" bytes were dropped here, since the host did not read them in time\n")
        .unwrap();
    let all = lines(120_000) + "swept\n";
    assert!(all.starts_with(before) && all.ends_with(after));
    // When the reply comes, the end of the prints may still be in the pipe before the queue, or in a read of it.
    assert!(after.len() <= (8 << 20) + (128 << 10) + 6);
    assert_eq!(before.len() + count.parse::<usize>().unwrap() + after.len(), all.len());
}
