//! A server's settings, and the options that every server has.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use crate::host::{Host, call, replies_of, request, text};
use crate::{run, shop, workshop};

fn tools_of(command: &mut Command) -> String {
    let replies = replies_of(command, request(1, "tools/list", &json!({})));
    let tools = replies[0]["result"]["tools"].as_array().unwrap().iter();
    tools.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_setting_comes_from_its_flag_or_its_variable() {
    let token = |command: &mut Command| run(command, "").json()["token"].take();
    assert_eq!(token(&mut shop("--token pa$word call read")), "pa$word");
    assert_eq!(token(shop("call read").env("SHOP_TOKEN", "two")), "two");
    assert_eq!(token(shop("mcp -tthree call read").env("WORKSHOP", "shop nested")), "three");
    if cfg!(unix) {
        assert_eq!(token(shop("-t four call read").env("WORKSHOP", "shop async")), "four");
    }
    let given = run(
        shop("a b --tools read call read").envs([("SHOP_TOKEN", "sesame"), ("COPY", "sesame")]),
        "",
    )
    .json();
    let shown = given["settings"].as_str().unwrap();
    assert!(shown.contains(r#"["a", "b"]"#) && shown.contains("token: [secret]"), "{shown}");
    assert!(
        ["COPY", "SHOP_TOKEN"]
            .iter()
            .all(|name| given["hidden"].as_array().unwrap().contains(&json!(name)))
    );
}

#[test]
fn a_form_sets_any_setting_and_an_empty_field_sets_none() {
    let form = [
        ("LITEMCP_SETTING_TOKEN", "sesame"),
        ("LITEMCP_SETTING_VERBOSE", "true"),
        ("LITEMCP_SETTING_REGION", ""),
        ("LITEMCP_SETTING_WORKSPACE", "${user_config.workspace}"),
    ];
    let given = run(shop("call read").envs(form), "").json();
    assert!(
        given["settings"]
            .as_str()
            .unwrap()
            .contains("region: None, workspace: None, verbose: true"),
        "{given}"
    );
}

#[test]
fn only_the_commands_that_serve_or_call_need_the_settings() {
    for line in ["", "stdio", "http 0", "call add a=1 b=2", "read a://b", "prompt p"] {
        run(&mut shop(line), "")
            .assert_failed(2, "--token, or the variable SHOP_TOKEN  The shop's token");
    }
    run(shop("stdio").env("SHOP_TOKEN", " "), "")
        .assert_failed(2, "SHOP_TOKEN is set, but is empty");
    assert_eq!(run(&mut shop("list --json"), "").json()["tools"].as_array().unwrap().len(), 2);
    run(&mut shop("check"), "").printed();
    for line in ["--help", "--version", "manifest", "install cursor --print"] {
        for token in [None, Some(("SHOP_TOKEN", "sesame"))] {
            let ran = run(shop(line).envs(token), "");
            let all = format!("{ran:?}");
            assert!(
                ran.status == Some(0) && !all.contains("sesame") && !all.contains("configuring"),
                "{all}"
            );
        }
    }
}

#[test]
fn the_closure_may_print_and_its_error_shows_no_secret() {
    assert_eq!(tools_of(&mut shop("--token sesame")), "add count leak read stock");
    run(&mut shop("--token expired-token stdio"), "")
        .assert_failed(1, "the shop has refused [secret]");
}

#[test]
fn options_choose_the_tools() {
    for (options, expected) in [
        ("--read-only", "add count read stock"),
        ("--tools add,*ea*", "add leak read"),
        ("--tools add --tools leak --read-only", "add"),
        ("--exclude-tools *ea*,count", "add stock"),
    ] {
        assert_eq!(tools_of(&mut shop(&format!("-t x {options}"))), expected);
    }
    for options in ["--tools add,reed", "--exclude-tools reed"] {
        run(&mut shop(&format!("-t x {options} stdio")), "")
            .assert_failed(2, "no tool matches `reed`");
    }
    run(&mut shop("-t x --tools= stdio"), "").assert_failed(2, "names no tool");
}

#[test]
fn a_tool_that_is_not_chosen_was_never_registered() {
    let mut host = Host::of(&mut shop("--token sesame --read-only"));
    let capabilities =
        host.ask(&request(1, "initialize", &json!({})))["result"]["capabilities"].take();
    assert!(capabilities.get("resources").is_none() && capabilities.get("prompts").is_none());
    let mut ask = |id, name| {
        host.send(&call(id, name, &json!({})));
        std::iter::from_fn(|| host.next()).find(|message| message["id"] == id).unwrap()
    };
    assert!(ask(2, "stock")["result"].is_object());
    assert!(ask(3, "look")["result"].is_object());
    for name in ["burn", "leak"] {
        assert!(text(&ask(4, name)).contains("unknown tool"), "{name}");
    }
}

#[test]
fn a_program_keeps_its_own_flags_and_gets_the_other_options() {
    let own = |words: &[&str]| tools_of(workshop(words).env("WORKSHOP", "own"));
    assert!(own(&["--read-only", "--log", "3", "stdio"]).contains("noisy"));
    assert_eq!(own(&["--tools", "add", "stdio"]), "add");
    assert_eq!(own(&["--root", "x", "--tools", "add"]), "add");
}

#[test]
fn the_manifest_declares_the_settings_and_holds_no_value() {
    let package = |command: &mut Command| {
        let ran = run(command.env("SHOP_REGION", "private"), "");
        assert!(!ran.stdout.contains("private"), "{ran:?}");
        ran.json()["packages"][0].take()
    };
    let declared = package(&mut shop("--token private --workspace /private /private manifest"));
    assert_eq!(
        declared["environmentVariables"][0],
        json!({"name": "SHOP_TOKEN", "description": "The shop's token", "format": "string", "isRequired": true, "isSecret": true})
    );
    assert_eq!(
        [&declared["packageArguments"][0]["name"], &declared["packageArguments"][1]["valueHint"]],
        ["--workspace", "folders"]
    );
    let nested = package(shop("--key private mcp manifest").env("WORKSHOP", "shop nested"));
    assert_eq!(
        [&nested["packageArguments"][0]["value"], &nested["packageArguments"][3]["value"]],
        ["mcp", "stdio"]
    );
    package(workshop(&["--root", "/private", "manifest"]).env("WORKSHOP", "own"));
}

/// Gives the whole response.
pub fn post(url: &str, headers: &str, body: &str) -> String {
    let mut stream =
        TcpStream::connect(url.trim_start_matches("http://").trim_end_matches("/mcp")).unwrap();
    write!(
        stream,
        "POST /mcp HTTP/1.0\r\nHost: localhost\r\n{headers}Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    io::read_to_string(stream).unwrap()
}

/// Gives the process, and its URL.
pub fn serve_http(command: &mut Command) -> (Host, String) {
    let mut child = command.spawn().unwrap();
    let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(url.starts_with("http://"), "{url}");
    (Host { child, lines: None }, url)
}

#[test]
fn http_is_open_to_the_network_only_if_told_so() {
    for address in ["0.0.0.0:0", "[::]:0"] {
        run(&mut shop(&format!("-t x http {address}")), "").assert_failed(2, "--allow-anyone");
    }
    // The check passes, and then another one stops the server before it binds.
    for more in ["--allow-anyone", "--bearer-token=t"] {
        let mut command = workshop(&["http", "0.0.0.0:0", more]);
        run(command.env("WORKSHOP", "forgetful"), "").assert_failed(1, "error");
    }
    run(workshop(&["http", "0", "--bearer-token=t"]).env("WORKSHOP", "open"), "")
        .assert_failed(2, "identifies its callers itself");

    let (_server, url) = serve_http(shop("-t x http 0").env("MCP_BEARER_TOKEN", "open"));
    let add = call(1, "add", &json!({"a": 1, "b": 2}));
    for (header, status) in [
        ("", "401"),
        ("Authorization: Bearer ope\r\n", "401"),
        ("Authorization: Bearer open\r\n", "200"),
    ] {
        assert_eq!(post(&url, header, &add).split(' ').nth(1), Some(status));
    }
}

#[test]
fn a_setting_after_the_command_is_sent_before_it() {
    for (line, flag) in
        [("list --read-only", "--read-only"), ("install codex --token=a", "--token")]
    {
        run(&mut shop(line), "").assert_failed(2, &format!("put '{flag}' before the command"));
    }
}
