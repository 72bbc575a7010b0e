//! The program, on stdio and on HTTP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::mock;

const LIBRARY: &str = "tests/it/library.json";
const CALL: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_books_id","arguments":{"id":"a"}}}"#;

fn openapi(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_openapi"));
    command.args(arguments).env("API_AUTHORIZATION", "sesame").env_remove("OPENAPI_TOKEN");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[test]
fn it_serves_stdio() {
    let mut child =
        openapi(&[LIBRARY, "--base-url", &mock(), "--auth-header", "X-Key"]).spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "{CALL}").unwrap();
    let reply = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(reply.contains("GET /v1/books/a") && reply.contains("x-key: sesame"), "{reply}");
}

#[test]
fn install_registers_the_options_before_it() {
    let file = std::path::absolute(LIBRARY).unwrap();
    let words = [file.to_str().unwrap(), "--base-url", "http://127.0.0.1", "--omit", "install"];
    let printed = openapi(&[LIBRARY])
        .args(&words[1..])
        .args(["install", "cursor", "--name", "a", "--print"])
        .output();
    let settings: serde_json::Value = serde_json::from_slice(&printed.unwrap().stdout).unwrap();
    assert_eq!(
        settings["mcpServers"]["a"]["args"],
        serde_json::json!([&words[..], &["stdio"]].concat())
    );
}

#[test]
fn the_options_of_every_server_choose_its_tools() {
    let names = |options: &[&str]| {
        let listed = openapi(&[LIBRARY, "--base-url", "http://127.0.0.1"])
            .args(options)
            .args(["list", "--json"])
            .output();
        let all: serde_json::Value = serde_json::from_slice(&listed.unwrap().stdout).unwrap();
        all["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(&["--tools", "get_books_i*"]), ["get_books_id"]);
    let reading = names(&["--read-only"]);
    assert!(reading.contains(&"get_books_id".to_owned()) && reading.len() < names(&[]).len());
}

#[test]
fn it_lends_its_credential_only_on_loopback_or_to_callers_with_a_token() {
    let url = mock();
    for address in ["0.0.0.0:0", "[::]:0"] {
        let refused = openapi(&[LIBRARY, "--base-url", &url, "http", address])
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            !refused.status.success()
                && String::from_utf8_lossy(&refused.stderr).contains("set MCP_BEARER_TOKEN")
        );
    }
    let in_url = url.replace("://", "://user:password@");
    let refused = openapi(&[LIBRARY, "--base-url", &in_url, "list"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("belongs in API_AUTHORIZATION"));

    let mut child = openapi(&[LIBRARY, "--base-url", &url, "http", "0"])
        .env("MCP_BEARER_TOKEN", "open")
        .spawn()
        .unwrap();
    let own = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let post = |token| {
        ureq::post(&own)
            .header("Authorization", token)
            .content_type("application/json")
            .send(CALL)
            .is_ok()
    };
    let accepted = ["Bearer open", "Bearer sesame"].map(post);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(accepted, [true, false]);
}
