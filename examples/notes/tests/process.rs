//! The notes server as a process: its tokens, its signals, and its file.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use litemcp::prelude::*;

struct Process {
    child: Child,
    url: String,
}

impl Process {
    fn start(folder: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_notes"));
        command
            .args(["http", "0"])
            .envs([("NOTES_READ_TOKEN", "read"), ("NOTES_WRITE_TOKEN", "write")]);
        let mut child = command.current_dir(folder).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url }
    }

    fn call(&self, token: &str, name: &str, arguments: &Value) -> Result<Value, ureq::Error> {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        let request = ureq::post(&self.url)
            .config()
            .proxy(None)
            .build()
            .header("Authorization", format!("Bearer {token}"));
        let mut reply: Value = request.send_json(message)?.body_mut().read_json()?;
        Ok(reply["result"]["structuredContent"].take())
    }

    fn add(&self, token: &str) -> Result<Value, ureq::Error> {
        self.call(token, "add_note", &json!({"title": "Tea", "body": "Buy oolong."}))
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn each_token_has_its_scopes() {
    let folder = tempfile::tempdir().unwrap();
    let server = Process::start(folder.path());
    assert!(matches!(server.add("wrong"), Err(ureq::Error::StatusCode(401))));
    assert_eq!(server.add("read").unwrap()["error"]["code"], "forbidden");
    assert_eq!(server.add("write").unwrap()["id"], 1);
    assert_eq!(server.call("read", "get_note", &json!({"id": 1})).unwrap()["title"], "Tea");
}

#[test]
fn a_write_that_was_acknowledged_survives_kill_9() {
    let folder = tempfile::tempdir().unwrap();
    let server = Process::start(folder.path());
    let write = || server.add("write").ok().map(|saved| saved["id"].clone());
    let mut acknowledged: Vec<_> = std::iter::from_fn(write).take(20).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| server.signal("KILL"));
        acknowledged.extend(std::iter::from_fn(write));
    });
    let restarted = Process::start(folder.path());
    assert!(acknowledged.len() >= 20);
    for id in acknowledged {
        assert_eq!(
            restarted.call("read", "get_note", &json!({"id": id})).unwrap()["body"],
            "Buy oolong."
        );
    }
}

#[test]
fn sigterm_and_ctrl_c_end_it_cleanly() {
    let folder = tempfile::tempdir().unwrap();
    for signal in ["TERM", "INT"] {
        let mut server = Process::start(folder.path());
        server.signal(signal);
        assert!(server.child.wait().unwrap().success(), "{signal}");
    }
}

#[test]
fn a_key_is_known_after_kill_9_and_to_a_second_process() {
    let folder = tempfile::tempdir().unwrap();
    let create = |server: &Process, key: u32| {
        let note = json!({"title": "Tea", "body": "", "idempotency_key": key.to_string()});
        server.call("write", "create_note", &note).unwrap()["id"].clone()
    };
    let [first, second] = [(); 2].map(|()| Process::start(folder.path()));
    let ids = std::thread::scope(|scope| {
        let all = [&first, &second].map(|server| {
            scope.spawn(move || (0..20).map(|key| create(server, key)).collect::<Vec<_>>())
        });
        all.map(|one| one.join().unwrap())
    });
    assert_eq!(ids, [(); 2].map(|()| (1..=20).map(Value::from).collect::<Vec<_>>()));
    first.signal("KILL");
    second.signal("KILL");
    let restarted = Process::start(folder.path());
    assert_eq!([create(&restarted, 19), create(&restarted, 20)], [20, 21]);
}

#[test]
fn it_is_ready_while_its_database_works() {
    let folder = tempfile::tempdir().unwrap();
    let server = Process::start(folder.path());
    let status = || {
        let request = ureq::get(server.url.replace("/mcp", "/ready")).config().proxy(None);
        request.http_status_as_error(false).build().call().unwrap().status()
    };
    let database = rusqlite::Connection::open(folder.path().join("notes.db")).unwrap();
    assert_eq!(status(), 200);
    database.execute_batch("ALTER TABLE notes RENAME TO lost").unwrap();
    assert_eq!(status(), 503);
    database.execute_batch("ALTER TABLE lost RENAME TO notes").unwrap();
    assert_eq!(status(), 200);
}

#[test]
fn the_command_line_and_http_have_the_same_notes() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_notes"));
    command
        .args(["call", "create_note", "title=1984", "body=Read it.", "idempotency_key=1"])
        .current_dir(&folder);
    for _ in 0..2 {
        let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
        assert!(printed.contains("notes://1"), "{printed}");
    }
    let server = Process::start(folder.path());
    assert_eq!(server.call("read", "get_note", &json!({"id": 1})).unwrap()["title"], "1984");
}

#[test]
fn list_shows_the_fields_of_items_and_what_a_result_may_lack() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_notes"));
    let printed = command.args(["list", "search_notes"]).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("Result items list of object items[].id integer"), "{printed}");
    assert!(words.contains("next_cursor string, optional"), "{printed}");
}
