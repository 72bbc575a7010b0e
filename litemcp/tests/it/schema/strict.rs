//! Each object of a derived schema is closed, and every right value passes.

use std::collections::BTreeMap;

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::{builder, client, issues};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize, JsonSchema)] $item)* };
}

types! {
    struct Change { state: String, #[serde(alias = "back")] refund: Option<String> }
    #[serde(tag = "kind")]
    enum Tagged { Unit, Inline { n: u8 }, Wrapped(Change), Nested(Tree) }
    enum External { Inline { n: u8 }, Pair(Change, Change) }
    #[serde(untagged)]
    enum Untagged { Change(Change), List(Vec<Untagged>) }
    struct Tree { children: Vec<Tree> }
    struct Flat { id: u8, #[serde(flatten)] change: Change, #[serde(flatten)] tagged: Option<Tagged> }
    struct Open { id: u8, #[serde(flatten)] rest: BTreeMap<String, Value> }
    struct All {
        change: Option<Change>,
        by_name: BTreeMap<String, Change>,
        tagged: Vec<Tagged>,
        external: Vec<External>,
        untagged: Untagged,
        tree: Tree,
        flat: Vec<Flat>,
        open: Open,
        any: Value,
    }
}

/// Takes them all.
#[tool]
fn strict(_all: All) {}

/// Takes them all, and more.
#[tool(allow_unknown_arguments)]
fn open(_all: All) {}

fn sample() -> Value {
    let (change, tree) = (json!({"state": "closed"}), json!({"children": [{"children": []}]}));
    json!({
        "change": change,
        "by_name": {"a": change},
        "tagged": [{"kind": "Unit"}, {"kind": "Inline", "n": 1}, {"kind": "Wrapped", "state": ""}, {"kind": "Nested", "children": [tree]}],
        "external": [{"Inline": {"n": 1}}, {"Pair": [change, change]}],
        "untagged": [[change]],
        "tree": tree,
        "flat": [{"id": 1, "state": ""}, {"id": 1, "state": "", "kind": "Inline", "n": 1}],
        "open": {"id": 1},
        "any": {"a": {}},
    })
}

/// The JSON Pointer of each object in `value`.
fn objects(value: &Value, place: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(members) => {
            members.iter().map(|(name, inner)| (name.clone(), inner)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, inner)| (index.to_string(), inner)).collect()
        }
        _ => Vec::new(),
    };
    let below =
        inner.into_iter().flat_map(|(step, inner)| objects(inner, &format!("{place}/{step}")));
    value.is_object().then(|| place.to_owned()).into_iter().chain(below).collect()
}

#[test]
fn an_unknown_name_is_refused_in_every_object_but_a_map() {
    for server in [builder(), builder().lenient()] {
        let client = client(server.include(module_path!()));
        client.call::<()>("strict", sample()).unwrap();
        for (place, name) in
            objects(&sample(), "").iter().flat_map(|place| [(place, "refnud"), (place, "back")])
        {
            let mut arguments = sample();
            arguments.pointer_mut(place).unwrap()[name] = json!("5");
            let result = client.call::<()>("strict", &arguments);
            if place == "/open" || place.starts_with("/any") {
                result.unwrap();
            } else {
                let issues = issues(&result.expect_err(place));
                assert!(issues[0].starts_with(&format!("{place}/{name}: ")), "{place}: {issues:?}");
            }
        }
    }
}

#[test]
fn the_slip_is_named_unless_the_tool_or_the_server_is_open() {
    let mut arguments = sample();
    arguments["change"]["refnud"] = json!("5");
    let strict = client(builder().include(module_path!()));
    assert_eq!(
        issues(&strict.call::<()>("strict", &arguments).unwrap_err()),
        [r#"/change/refnud: unknown name; did you mean "refund"?"#]
    );
    strict.call::<()>("open", &arguments).unwrap();

    arguments["other"] = json!(1);
    let open = || builder().allow_unknown_arguments().include(module_path!());
    client(open()).call::<()>("strict", &arguments).unwrap();
}

#[test]
fn a_misspelt_switch_does_not_reach_a_destructive_tool() {
    types! {
        struct Options { #[serde(default)] dry_run: bool, older_than_days: Option<u32> }
        struct Purge { options: Options }
    }
    let purge = Tool::new("purge", "", |_: Purge, _| Ok("purged"));
    let client =
        client(builder().register(purge.input(litemcp::schemars::from_schemars::<Purge>())));
    let error =
        client.call::<String>("purge", json!({"options": {"dryRun": true, "older_than": 30}}));
    assert_eq!(
        issues(&error.unwrap_err()),
        [
            r#"/options/dryRun: unknown name; did you mean "dry_run"?"#,
            r#"/options/older_than: unknown name; did you mean "older_than_days"?"#,
        ]
    );
}
