//! Too much input or output costs only its own request, and never keeps the server alive.

use std::io::Write;

use serde_json::{Value, json};

use crate::host::{Host, call, text, variant};

const MAX_LINE_BYTES: usize = 8 << 20;

#[test]
fn no_line_is_longer_than_hosts_take() {
    let mut host = Host::of(&mut variant("trouble"));
    let mut flood = |form: &str, bytes: usize| {
        host.send(&call(1, "flood", &json!({"as": form, "bytes": bytes})));
        let line = host.lines.as_mut().unwrap().next().unwrap().unwrap();
        assert!(line.len() < MAX_LINE_BYTES, "{form}");
        line.parse::<Value>().unwrap()
    };
    assert_eq!(text(&flood("text", MAX_LINE_BYTES - 1000)).len(), MAX_LINE_BYTES - 1000);
    // Quotes are too long only once they have been escaped.
    for (form, bytes) in [("text", 11 << 20), ("text", MAX_LINE_BYTES - 10), ("quotes", 5 << 20)] {
        let reply = flood(form, bytes);
        assert!(
            reply["id"] == 1 && text(&reply).contains("(`max_line_bytes`); ask for less"),
            "{reply}"
        );
    }
    let failure = flood("error", 11 << 20);
    assert!(text(&failure).starts_with("no; the rest was left out"), "{failure}");
    assert_eq!(failure["result"]["structuredContent"]["error"]["code"], "conflict");
    assert_eq!(text(&flood("log", 11 << 20)), "logged");
    host.child.stdin = None;
    assert!(host.log().contains("sending a notification failed"));
}

#[test]
fn a_host_that_reads_nothing_does_not_keep_the_server_past_its_drain() {
    let large = |id| call(id, "flood", &json!({"bytes": 1 << 20}));
    for input in
        [large(1), (0..60).map(large).collect(), "{oops\n".repeat(5000), "{oops\n".repeat(300_000)]
    {
        let mut host = Host::of(&mut variant("hasty trouble"));
        // Past the bound on unread output, the server ends before it has read everything.
        let _ = host.child.stdin.take().unwrap().write_all(input.as_bytes());
        assert!(host.await_exit().success());
    }
}

#[test]
fn malformed_lines_do_not_block_the_reader() {
    let mut host = Host::start();
    // This is more than both pipes hold, so the write ends only if the server reads on.
    host.send(&"{oops\n".repeat(30_000));
    assert!((0..30_000).all(|_| host.next().unwrap()["error"]["code"] == -32700));
    host.assert_adds();
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_line_takes_no_more_memory_than_the_limit() {
    use std::process::{Command, Stdio};

    let mut capped = Command::new("sh");
    capped.args(["-c", "ulimit -v 1048576 && exec \"$0\"", crate::PROGRAM]);
    let mut host = Host::of(capped.stdin(Stdio::piped()).stdout(Stdio::piped()));
    let [list, string, nesting] = ["0,", "xx", "[["].map(|pair| pair.repeat(23_000_000));
    for (line, id) in [
        (format!(r#"{{"method":"ping","id":[{list}0]}}"#), json!(null)),
        (format!(r#"{{"method":"ping","id":"{string}"}}"#), json!(null)),
        (format!(r#"{{"{string}":1,"id":"last","method":"ping"}}"#), json!("last")),
        (format!(r#"{{"id":12,"params":{nesting}"#), json!(12)),
        (format!(r#"{{"params":{{"a":[{list}0],"id":7}}}}"#), json!(null)),
    ] {
        let refusal = host.ask(&(line + "\n"));
        assert!(refusal["id"] == id && text(&refusal).contains("`max_body_bytes`"), "{refusal}");
    }
    host.assert_adds();
}
