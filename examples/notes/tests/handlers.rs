//! The notes server through `litemcp::testing`.

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::testing::{Client, Contract};
use notes::{Store, Tokens};

fn server(file: impl AsRef<std::path::Path>) -> ServerCore {
    notes::server(ServerBuilder::auto(), Store::open(file).unwrap(), Tokens::default())
        .build()
        .unwrap()
}

fn as_writer(server: ServerCore) -> Client {
    Client::new(server)
        .with_caller(Caller::new("writer").with_scopes(["notes:read", "notes:write"]))
}

fn with_notes(bodies: &[&str]) -> Client {
    let client = as_writer(server(":memory:"));
    for body in bodies {
        client.call::<Value>("add_note", json!({"title": "Note", "body": body})).unwrap();
    }
    client
}

/// The ids on all pages.
fn search(client: &Client, arguments: Value) -> Vec<u64> {
    let notes: Vec<Value> = client.call_paged("search_notes", arguments).unwrap();
    notes.iter().filter_map(|note| note["id"].as_u64()).collect()
}

#[test]
fn the_contract_holds() {
    let report = Contract::of(&server(":memory:")).check("tests/contract.json").unwrap();
    assert!(report.host_problems().is_empty(), "{report}");
}

#[test]
fn a_search_takes_words_as_people_type_them() {
    let client = with_notes(&["Buy green tea.", "The café's \"tea\" is NOT good.", "Call back."]);
    for (query, ids) in [
        ("TEA", vec![2, 1]),
        ("gre te", vec![1]),
        ("cafe", vec![2]),
        ("\"tea\" NOT good", vec![2]),
        ("(*", vec![]),
    ] {
        assert_eq!(search(&client, json!({"query": query})), ids, "{query}");
    }
}

#[test]
fn results_come_in_pages() {
    let client = with_notes(&[&*"green tea ".repeat(12); 450]);
    for query in ["", "tea"] {
        let first: Value = client.call("search_notes", json!({"query": query})).unwrap();
        assert!(first["next_cursor"].is_string());
        assert_eq!(search(&client, json!({"query": query})), (1..=450).rev().collect::<Vec<_>>());
    }
}

#[test]
fn an_update_shows_in_the_resource_and_in_the_index() {
    let client = with_notes(&["tea"]);
    client.call::<Value>("update_note", json!({"id": 1, "body": "coffee"})).unwrap();
    assert_eq!(client.read("notes://1").unwrap()[0].as_text(), Some("# Note\n\ncoffee"));
    assert_eq!(
        ["tea", "coffee"].map(|query| search(&client, json!({"query": query})).len()),
        [0, 1]
    );
    assert_eq!(
        client.call::<Value>("update_note", json!({"id": 2})).unwrap_err().code(),
        ErrorCode::NotFound
    );
}

#[test]
fn a_delete_asks_first() {
    let client = with_notes(&["tea"]);
    let delete = |answer| {
        client
            .with_answer("confirm", answer)
            .call::<Value>("delete_note", json!({"id": 1}))
            .unwrap()
    };
    assert_eq!(delete(Answer::Declined)["deleted"], false);
    assert_eq!(delete(Answer::Accepted(json!({"delete": false})))["deleted"], false);
    assert_eq!(delete(Answer::Accepted(json!({"delete": true})))["deleted"], true);
    assert_eq!(client.read("notes://1").unwrap_err().code(), ErrorCode::NotFound);
}

#[test]
fn notes_are_listed_completed_and_put_into_the_prompt() {
    let client = with_notes(&["tea"; 11]);
    assert_eq!(client.resources().unwrap().len(), 11 + 1, "the notes and the view");
    let typed = json!({"ref": {"type": "ref/resource", "uri": "notes://{id}"}, "argument": {"name": "id", "value": "1"}});
    assert_eq!(
        client.request("completion/complete", typed).unwrap()["completion"]["values"],
        json!(["1", "10", "11"])
    );
    let messages = client.prompt("summarize", json!({"topic": "tea", "words": "20"})).unwrap();
    assert_eq!(messages[10], Message::user("Summarize these notes on tea in 20 words."));
}

#[test]
fn a_database_of_version_1_opens_and_a_later_one_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes.db");
    std::fs::write(&file, include_bytes!("version-1.sqlite")).unwrap();
    assert_eq!(search(&as_writer(server(&file)), json!({"query": "oolong"})), [1]);

    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert_eq!(
        Store::open(&file).unwrap_err().to_string(),
        "it has format version 2, and this program knows 1"
    );
}

#[test]
fn only_an_admin_has_the_admin_tool_and_it_rolls_back_until_it_is_confirmed() {
    let writer = with_notes(&["tea"; 2]);
    let admin = writer.with_caller(Caller::new("admin").with_scopes(["notes:read", "notes:write"]));
    assert_eq!(admin.tools().unwrap().len(), writer.tools().unwrap().len() + 1);
    let delete_all = |client: &Client| client.call::<String>("admin_delete_all", ());
    assert!(delete_all(&writer).unwrap_err().message().starts_with("unknown tool"));

    assert_eq!(
        delete_all(&admin).unwrap_err().details().unwrap()["message"],
        "Delete all 2 notes?"
    );
    let declined = delete_all(&admin.with_answer("confirm", Answer::Declined));
    assert_eq!(declined.unwrap_err().code(), ErrorCode::Forbidden);
    assert_eq!(search(&writer, json!({"query": "tea"})), [2, 1]);

    let sure = admin.with_answer("confirm", Answer::Accepted(json!({"delete": true})));
    assert_eq!(delete_all(&sure).unwrap(), "Deleted 2 notes.");
    assert!(search(&writer, json!({})).is_empty());
}

#[test]
fn an_export_has_each_note_that_matches_for_both_kinds_of_client() {
    let client = with_notes(&[&["tea"; 150][..], &["coffee"]].concat());
    assert_eq!(client.call::<String>("export_notes", ()).unwrap().matches("# Note").count(), 151);
    assert_eq!(client.take_progress().last().map(|report| report.done), Some(151));
    let export = client.with_tasks().call::<String>("export_notes", json!({"query": "coffee"}));
    assert_eq!(export.unwrap(), "# Note\n\ncoffee");
}
