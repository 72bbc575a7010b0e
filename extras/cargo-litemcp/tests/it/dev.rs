use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::Workspace;

struct Host {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// All that was no reply to `ask`.
    heard: Vec<Value>,
}

impl Host {
    fn start(workspace: &Workspace, options: &[&str]) -> Self {
        Self::of(workspace.command(&["dev"]).args(options))
    }

    fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            heard: Vec::new(),
        }
    }

    fn send(&mut self, id: u32, method: &str, params: &Value) {
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn next(&mut self) -> Value {
        self.lines.next().unwrap().unwrap().parse().unwrap()
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(1, method, params);
        loop {
            match self.next() {
                mut reply if reply["id"] == 1 => return reply["result"].take(),
                other => self.heard.push(other),
            }
        }
    }

    fn call(&mut self, tool: &str) -> String {
        self.ask("tools/call", &json!({"name": tool}))["content"][0]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn starts(workspace: &Workspace) -> usize {
    fs::read(workspace.path("starts")).unwrap().len()
}

#[test]
fn a_call_never_runs_old_code() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &["--features", "loud", "--", "?"]);
    assert_eq!([host.call("say"), host.call("say")], ["one!?", "one!?"]);
    assert_eq!(starts(&workspace), 1);
    for word in ["two", "six"] {
        workspace.say(word, "say");
        assert_eq!(host.call("say"), format!("{word}!?"));
    }
    // A backup that is moved back.
    workspace.save("backup", "pub const WORD: &str = \"old\";\npub const TOOL: &str = \"say\";\n");
    fs::File::options()
        .write(true)
        .open(workspace.path("backup"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(9))
        .unwrap();
    fs::rename(workspace.path("backup"), workspace.path("words/src/lib.rs")).unwrap();
    assert_eq!(host.call("say"), "old!?");
}

#[test]
fn a_failed_build_answers_with_its_errors_and_the_next_carries_on() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    assert_eq!(host.call("say"), "one");
    workspace.save("words/src/lib.rs", "mod new;\npub use new::*;\n");
    workspace.save(
        "words/src/new.rs",
        &(0..200).map(|n| format!("pub const N{n}: u8 = \"\";\n")).collect::<Vec<_>>().concat(),
    );
    let report = host.call("say");
    assert!(
        report.contains("mismatched types")
            && report.contains("new.rs:1:")
            && report.ends_with("more errors are left out."),
        "{report}"
    );
    assert!(report.len() < 9000 && !report.contains('\u{1b}'));

    let manifest = fs::read_to_string(workspace.path("words/Cargo.toml")).unwrap();
    workspace.save("words/Cargo.toml", "[package");
    assert!(host.call("say").contains("Cargo.toml"));
    workspace.save("words/Cargo.toml", &manifest);
    workspace.save(
        "words/src/new.rs",
        "pub const WORD: &str = \"two\";\npub const TOOL: &str = \"say\";\n",
    );
    assert_eq!(host.call("say"), "two");
}

#[test]
fn an_older_client_keeps_its_session_and_hears_of_a_new_tool() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    host.call("say");
    assert_eq!(host.ask("initialize", &json!({}))["capabilities"]["tools"]["listChanged"], true);
    for (method, uri) in [
        ("resources/subscribe", "a"),
        ("resources/subscribe", "b"),
        ("resources/unsubscribe", "a"),
        ("tools/list", ""),
    ] {
        host.ask(method, &json!({"uri": uri}));
    }
    workspace.say("two", "say");
    assert_eq!(host.call("heard"), "initialize notifications/initialized resources/subscribe");
    assert_eq!(host.heard, [] as [Value; 0]);
    workspace.say("two", "shout");
    assert_eq!(host.next()["method"], "notifications/tools/list_changed");
    assert_eq!(host.ask("tools/list", &json!({}))["tools"][0]["name"], "shout");
}

#[test]
fn a_newer_client_keeps_its_subscription() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    host.call("say");
    host.ask("tools/list", &json!({}));
    host.send(9, "subscriptions/listen", &json!({"notifications": {"toolsListChanged": true}}));
    assert_eq!(host.next()["method"], "notifications/subscriptions/acknowledged");
    workspace.say("two", "shout");
    assert_eq!(host.call("heard"), "subscriptions/listen");
    let params = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": 9}});
    assert_eq!(
        host.heard,
        [json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed", "params": params})]
    );
}

#[test]
fn a_call_in_flight_ends_on_the_old_process_and_the_end_of_input_leaves_nothing() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    host.send(2, "tools/call", &json!({"name": "slow"}));
    eventually(|| workspace.path("begun").exists());
    workspace.say("two", "say");
    assert_eq!(host.call("say"), "two");
    workspace.save("go", "");
    assert_eq!(host.next()["result"]["content"][0]["text"], "one");

    workspace.say("six", "say");
    host.send(3, "tools/call", &json!({"name": "say"}));
    host.child.stdin = None;
    assert_eq!(host.next()["result"]["content"][0]["text"], "six");
    assert!(host.child.wait().unwrap().success());
    assert!(
        fs::read_dir(workspace.path("shared/litemcp-dev"))
            .unwrap()
            .all(|entry| entry.unwrap().path().is_file())
    );
}

#[test]
fn a_crash_answers_with_its_cause_and_starts_no_loop() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    for _ in 0..3 {
        let cause = host.call("crash");
        assert!(cause.contains("7). It has printed:\n\nthe saw has broken"), "{cause}");
        assert_eq!(host.call("say"), "one");
    }
    workspace.say("unstartable", "say");
    assert!(host.call("say").contains("the settings are wrong"));
    let before = starts(&workspace);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(starts(&workspace), before);
    workspace.say("two", "say");
    assert_eq!(host.call("say"), "two");
}

#[test]
fn a_slow_first_build_does_not_keep_the_host_waiting() {
    let workspace = Workspace::new();
    let script = "fn main() { for _ in 0..6000 { if std::fs::exists(\"../go\").unwrap() { break } std::thread::sleep(std::time::Duration::from_millis(10)) } }";
    workspace.save("app/build.rs", script);
    let mut host = Host::start(&workspace, &["--bin", "app"]);
    assert_eq!(
        host.ask("initialize", &json!({"protocolVersion": "2025-06-18"}))["protocolVersion"],
        "2025-06-18"
    );
    assert_eq!(host.ask("tools/list", &json!({}))["tools"][0]["name"], "wait_for_build");
    workspace.save("go", "");
    assert!(host.call("wait_for_build").contains("has been built"));
    assert_eq!(host.heard[0]["method"], "notifications/tools/list_changed");
    assert_eq!(host.call("heard"), "initialize notifications/initialized");

    // A host that follows no change gets the tools of the last run.
    drop(host);
    fs::remove_file(workspace.path("go")).unwrap();
    workspace.save("app/build.rs", &[script, "\n"].concat());
    assert_eq!(
        Host::start(&workspace, &["--bin", "app"]).ask("tools/list", &json!({}))["tools"][0]["name"],
        "say"
    );
    workspace.save("go", "");
    assert_eq!(
        fs::read_dir(workspace.path("shared/litemcp-dev"))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count(),
        1
    );
}

#[test]
fn the_saved_lists_of_version_1_are_read() {
    let workspace = Workspace::new();
    Host::start(&workspace, &[]).call("say");
    let saved = fs::read_dir(workspace.path("shared/litemcp-dev"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let file = { saved }.find(|path| path.extension().is_some()).unwrap();
    fs::write(file, r#"{"version":1,"lists":{"tools/list":[{"name":"kept"}]}}"#).unwrap();
    workspace.save("words/src/lib.rs", "broken");
    assert_eq!(
        Host::start(&workspace, &[]).ask("tools/list", &json!({}))["tools"],
        json!([{"name": "kept"}])
    );
}

#[test]
fn an_answer_goes_to_the_process_that_has_asked() {
    let workspace = Workspace::new();
    let mut host = Host::start(&workspace, &[]);
    let state = host.ask("tools/call", &json!({"name": "ask"}))["requestState"].take();
    workspace.say("two", "say");
    assert_eq!(host.call("say"), "two");
    let mut answer = || {
        host.ask("tools/call", &json!({"name": "ask", "requestState": state}))["content"][0]["text"]
            .take()
    };
    assert_eq!([answer(), answer()], ["one", "two"]);
}

#[test]
fn a_file_that_a_build_script_reads_without_saying_so_counts() {
    let workspace = Workspace::new();
    workspace.save("words/build.rs", r#"fn main() { println!("cargo::rustc-env=WORD={}", std::fs::read_to_string("word").unwrap()) }"#);
    workspace.save(
        "words/src/lib.rs",
        r#"pub const WORD: &str = env!("WORD"); pub const TOOL: &str = "say";"#,
    );
    workspace.save("words/word", "one");
    let mut host = Host::start(&workspace, &[]);
    assert_eq!(host.call("say"), "one");
    workspace.save("words/word", "two");
    assert_eq!(host.call("say"), "two");
}

#[test]
fn two_checkouts_with_one_target_folder_each_run_their_own_code() {
    let [first, second] = [(); 2].map(|()| Workspace::new());
    second.say("two", "say");
    let say = |workspace: &Workspace| {
        Host::of(workspace.command(&["dev"]).env("CARGO_TARGET_DIR", first.path("shared")))
            .call("say")
    };
    assert_eq!([&first, &second, &first].map(say), ["one", "two", "one"]);
}

#[test]
fn a_server_that_is_stuck_in_its_start_is_not_left_running() {
    let workspace = Workspace::new();
    let is_free = || fs::File::open(workspace.path("lock")).unwrap().try_lock().is_ok();
    let mut host = Host::start(&workspace, &[]);
    for is_mended in [true, false] {
        workspace.say("stuck", "say");
        eventually(|| fs::remove_file(workspace.path("begun")).is_ok());
        assert!(!is_free());
        if is_mended {
            workspace.say("two", "say");
            assert_eq!(host.call("say"), "two");
        } else {
            host.child.stdin = None;
        }
        eventually(is_free);
    }
}

#[cfg(unix)]
#[test]
fn it_ends_when_its_host_has_died_during_a_call() {
    let workspace = Workspace::new();
    let mut child =
        workspace.command(&["dev"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "slow"}});
    writeln!(child.stdin.take().unwrap(), "{call}").unwrap();
    eventually(|| workspace.path("begun").exists());
    child.stdout = None;
    let child = std::cell::RefCell::new(child);
    eventually(|| child.borrow_mut().try_wait().unwrap().is_some());
    workspace.save("go", "");
}
