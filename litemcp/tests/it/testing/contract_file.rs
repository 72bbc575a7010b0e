//! The file of a contract, and its report.

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

use super::{contract, file_with};
use crate::support::{assert_says, builder, client, echo, published};

const VERSION_1: &str = r#"{
  "litemcpContract": 1,
  "tools": {
    "echo": {
      "description": "Repeats its arguments",
      "inputSchema": {
        "properties": {},
        "type": "object"
      },
      "name": "echo"
    }
  }
}
"#;

#[test]
fn it_is_versioned_json_with_sorted_keys() {
    assert_eq!(contract(echo()).to_string(), VERSION_1);
}

#[test]
fn a_checkout_on_windows_compares_the_same() {
    contract(echo())
        .check(file_with(&format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))))
        .unwrap();
}

#[test]
fn a_file_that_cannot_be_used_fails_with_the_reason() {
    for (file, reason) in [
        (
            "no/such/file.json".into(),
            "there is no contract yet; run with LITEMCP_ACCEPT_CONTRACT=1",
        ),
        (file_with("<<<<<<< HEAD"), "this is not JSON"),
        (file_with("[]"), "this is no contract"),
        (file_with(r#"{"litemcpContract": 2}"#), "version 2, which needs a later litemcp"),
    ] {
        assert_says(contract(echo()).check(file).unwrap_err(), reason);
    }
}

#[test]
fn a_failure_is_a_plain_list_with_the_breaking_changes_first() {
    let file = file_with(VERSION_1);
    let error = contract(builder().tool("add", "", |_| Ok(json!(1)))).check(&file).unwrap_err();
    let expected = format!(
        "{}: the contract has changed; run with LITEMCP_ACCEPT_CONTRACT=1 to accept this\n  \
         breaking  tool `echo`: removed\n  safe      tool `add`: added\n\n     79 bytes  add\n",
        file.display(),
    );
    assert_eq!(format!("{error:?}"), expected);
}

#[test]
fn the_report_has_the_size_of_each_tool_in_the_list() {
    let report = contract(echo()).check(file_with(VERSION_1)).unwrap();
    assert_eq!(
        report.tool_sizes().collect::<Vec<_>>(),
        [("echo", published(&client(echo()), "echo").to_string().len())]
    );
    assert!(report.host_problems().is_empty());
}

#[test]
fn the_report_has_what_known_hosts_reject() {
    let with = |property: Value| json!({"type": "object", "properties": {"a": property}});
    for (name, schema, problem) in [
        ("a.b", with(json!({})), "Claude hosts withhold all tools"),
        ("t", json!({"type": "object"}), "OpenAI refuses"),
        (
            "t",
            json!({"type": "object", "properties": {}, "anyOf": [{}]}),
            "Anthropic refuses `anyOf`",
        ),
        ("t", with(json!(true)), "at #/properties/a of its input, Claude Code drops every tool"),
        ("t", with(json!({"$ref": "#"})), "lose or reject `$ref`"),
        ("t", with(json!({"type": ["string", "null"]})), "a list under `type`"),
        ("t", with(json!({"default": null})), "Gemini refuses"),
        ("t", with(json!({"oneOf": [{"const": 1}]})), "`oneOf` of `const`"),
        ("t", with(json!({"format": "uint32"})), "a numeric `format`"),
        ("t", with(json!({"type": "array", "prefixItems": [{}]})), "VS Code demands"),
    ] {
        let contract =
            contract(builder().tool_typed(name, "", from_json_schema(schema), |()| Ok(json!(1))));
        let report = contract.check(file_with(&contract.to_string())).unwrap();
        assert_eq!(report.host_problems().len(), 1, "{report}");
        assert_says(report, problem);
    }
}

#[test]
fn the_variable_writes_the_file_anew() {
    const FILE: &str = "FILE_TO_ACCEPT_INTO";
    // A test cannot set a variable safely, so it runs itself again as a process that has it.
    if let Some(file) = std::env::var_os(FILE) {
        contract(echo()).check(file).unwrap();
        return;
    }
    let file = file_with("stale");
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again
        .arg("the_variable_writes_the_file_anew")
        .env(FILE, &file)
        .env("LITEMCP_ACCEPT_CONTRACT", "1");
    assert!(again.output().unwrap().status.success());
    assert_eq!(std::fs::read_to_string(file).unwrap(), VERSION_1);
}
