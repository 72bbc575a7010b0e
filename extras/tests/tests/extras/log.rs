//! `--log`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::host::{call, replies_of};
use crate::settings::{post, serve_http};
use crate::{run, shop};

const TOKEN: &str = "pa$\"wörd";

fn logged_to(file: &Path, command: &str) -> Command {
    let mut server = shop("--log");
    server.arg(file).args(["--token", TOKEN]).args(command.split(' '));
    server
}

fn lines_of(file: &Path) -> Vec<Value> {
    let text = fs::read_to_string(file).unwrap();
    assert!(!text.contains("wörd") && !text.contains("00f6rd"), "{text}");
    assert!(!text.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{2028}')));
    text.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn it_has_each_message_cause_and_print_and_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/log");
    let progress = json!({"name": "count", "arguments": {"to": 1}, "_meta": {"progressToken": 1}});
    let input = [
        call(1, "leak", &json!({})),
        call(2, "read", &json!({})),
        call(3, "add", &json!({"a": TOKEN, "b": "\u{2028}\u{9b}"})).replace('ö', "\\u00f6"),
        "{\"broken\r\u{1b}[2J\n".to_owned(),
        call(5, "nothing", &json!({"long": "x".repeat(100_000)})),
        crate::host::request(6, "tools/call", &progress),
    ];
    assert_eq!(replies_of(&mut logged_to(&file, "stdio"), input.concat()).len(), 6);
    let lines = lines_of(&file);
    let find = |pointer: &str, value: Value| {
        lines
            .iter()
            .find(|line| line.pointer(pointer) == Some(&value))
            .unwrap_or_else(|| panic!("{value} in {lines:?}"))
    };
    assert!(
        lines
            .iter()
            .all(|line| line["v"] == 1 && line["pid"].is_u64() && line.get("forged").is_none())
    );
    assert!(lines[0]["time"].as_str().unwrap().ends_with('Z') && lines[0].to_string().len() < 1000);
    assert_eq!(find("/out/id", json!(1))["causes"], json!(["the shop is closed", "for [secret]"]));
    assert_eq!(
        find("/out/id", json!(2))["out"]["result"]["structuredContent"]["token"],
        "[secret]"
    );
    assert_eq!(
        find("/in/id", json!(3))["in"]["params"]["arguments"],
        json!({"a": "[secret]", "b": "\u{2028}\u{9b}"})
    );
    find("/printed", json!("the token is [secret]"));
    find("/out/error/code", json!(-32700));
    find("/out/method", json!("notifications/progress"));
    let texts = lines.iter().filter_map(|line| line["in"].as_str()).collect::<Vec<_>>();
    assert!(
        texts[0].starts_with("{\"broken")
            && texts[1].ends_with("x [the rest is cut]")
            && texts[1].len() < 70_000
    );
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&file).unwrap()) & 0o777, 0o600);
}

#[test]
fn it_says_why_the_server_has_not_started() {
    let folder = tempfile::tempdir().unwrap();
    for (options, reason) in [("", "SHOP_TOKEN"), ("-t expired-token", "has refused [secret]")] {
        run(shop(&format!("--log log {options} stdio")).current_dir(&folder), "");
        assert!(lines_of(&folder.path().join("log")).last().unwrap().to_string().contains(reason));
    }
}

#[test]
fn on_http_it_has_refusals_and_no_credential() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log");
    let (_server, url) = serve_http(&mut logged_to(&file, "http 0 --bearer-token right"));
    post(&url, "Authorization: Bearer stolen\r\n", "{}");
    post(&url, "Origin: https://other.example\r\n", "{}");
    post(&url, "Authorization: Bearer right\r\n", "[");
    post(
        &url,
        "Authorization: Bearer right\r\nCookie: stolen\r\n",
        &call(1, "add", &json!({"a": 1})),
    );
    let all = Value::from(lines_of(&file)).to_string();
    for part in [
        "send the token",
        "`allow_origin`",
        r#""in":"[""#,
        "/b: is required",
        "call add --arguments",
    ] {
        assert!(all.contains(part), "{part} in {all}");
    }
    assert!(!all.contains("stolen") && !all.contains("right"), "{all}");
}

#[cfg(unix)]
#[test]
fn the_command_of_a_failed_call_repeats_it_and_runs_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (file, trap) = (
        folder.path().join("it's a log"),
        "'; touch caught; '$(touch caught)`touch caught`\\\n’!!",
    );
    let input =
        call(1, "add", &json!({"a": trap, "b": 1})) + &call(2, "x; touch caught", &json!({}));
    replies_of(logged_to(&file, "stdio").env("SHOP_REGION", "it's north"), input);
    let commands = |lines: Vec<Value>| {
        lines
            .iter()
            .filter_map(|line| Some(line["repeat"].as_str()?.to_owned()))
            .collect::<Vec<_>>()
    };
    let [command] = &commands(lines_of(&file))[..] else { panic!() };
    let mut shell = Command::new("sh");
    shell
        .args(["-c", command])
        .current_dir(&folder)
        .envs([("WORKSHOP", "shop"), ("SHOP_TOKEN", TOKEN)]);
    let printed = String::from_utf8(shell.output().unwrap().stderr).unwrap();
    assert!(printed.contains("`add` failed (invalid_input)") && printed.contains("it's north"));
    assert_eq!(commands(lines_of(&file)), [command.clone(), command.clone()]);
    assert!(!folder.path().join("caught").exists());
}

#[test]
fn several_processes_share_it_within_its_bound() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log");
    let ping = |id| crate::host::request(id, "ping", &json!({"padding": "x".repeat(30_000)}));
    let input: String = (0..200).map(ping).collect();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| run(&mut logged_to(&file, "stdio"), &input).printed());
        }
    });
    let files = [file.with_extension("1"), file];
    assert!(files.iter().all(|file| fs::metadata(file).unwrap().len() <= 16 << 20));
    let lines = files.iter().flat_map(|file| lines_of(file));
    assert_eq!(lines.filter(|line| line["in"].is_object()).count(), 600);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_no_call() {
    let replies = replies_of(
        &mut logged_to(Path::new("/dev/full"), "stdio"),
        call(1, "add", &json!({"a": 1, "b": 2})),
    );
    assert_eq!(replies[0]["result"]["structuredContent"]["result"], 3.0);
}

#[cfg(unix)]
#[test]
fn a_deleted_log_is_begun_again() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("log");
    let mut host = crate::host::Host::of(&mut logged_to(&file, "stdio"));
    host.ask(&call(1, "read", &json!({})));
    fs::remove_file(&file).unwrap();
    host.ask(&call(2, "read", &json!({})));
    assert!(fs::read_to_string(&file).unwrap().contains(r#""id":2"#));
}
