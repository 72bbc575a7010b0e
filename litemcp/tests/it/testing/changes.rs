//! Each kind of change, and whether it can break a caller.

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;
use litemcp::server::Definition;

use super::{contract, file_with};
use crate::schema::{generate, reference};
use crate::support::{assert_says, builder};

const SAFE: bool = false;
const BREAKS: bool = true;

fn tool() -> Tool {
    Tool::new("t", "A tool", |(), _| Ok(()))
}

/// Whether any change is breaking, and the list; `None` if there is no change.
fn compare(old: impl Into<Definition>, new: impl Into<Definition>) -> Option<(bool, String)> {
    let serving =
        |definition| contract(builder().authenticate(|_| Err("no".into())).register(definition));
    let file = file_with(&serving(old.into()).to_string());
    let outcome = serving(new.into()).check(&file);
    std::fs::remove_file(file).unwrap();
    outcome.err().map(|error| {
        (error.changes().iter().any(litemcp::testing::Change::is_breaking), error.to_string())
    })
}

fn as_input(schema: &Value) -> Tool {
    tool().input(from_json_schema(schema.clone()))
}

fn as_output(schema: &Value) -> Tool {
    tool().output(from_json_schema(schema.clone()))
}

fn holding(property: &Value) -> Value {
    json!({"type": "object", "properties": {"a": property}})
}

#[track_caller]
fn assert_verdicts(old: &Value, new: &Value, [input, output]: [bool; 2], words: &str) {
    for (side, place, expected) in
        [("input", as_input as fn(&Value) -> Tool, input), ("output", as_output, output)]
    {
        let (breaks, list) = compare(place(old), place(new)).unwrap();
        assert_eq!(breaks, expected, "{side}: {list}");
        assert_says(&list, &format!("tool `t`: {side}"));
        assert_says(&list, words);
    }
}

#[test]
fn allowing_less_breaks_an_input_and_allowing_more_breaks_an_output() {
    let variant = |name: &str| json!({"type": "object", "properties": {"kind": {"const": name}}, "required": ["kind"]});
    for (wide, narrow, words) in [
        (json!({"maximum": 10}), json!({"maximum": 5}), "/a: `maximum` went from"),
        (json!({"minimum": 1}), json!({"minimum": 1.5}), "`minimum` went from"),
        (json!({}), json!({"exclusiveMinimum": 0}), "`exclusiveMinimum`"),
        (json!({"maxLength": 2}), json!({"maxLength": 1}), "`maxLength`"),
        (json!({"minItems": 1}), json!({"minItems": 2}), "`minItems`"),
        (json!({"type": "number"}), json!({"type": "integer"}), "`type`"),
        (json!({"enum": ["a", "b"]}), json!({"enum": ["b"]}), "`enum`"),
        (json!({}), json!({"format": "email"}), "`format`"),
        (json!({}), json!({"pattern": "^a"}), "`pattern`"),
        (json!({}), json!({"uniqueItems": true}), "`uniqueItems`"),
        (
            json!({"anyOf": [{"type": "string"}, {"type": "null"}]}),
            json!({"type": "string"}),
            "be null",
        ),
        (json!({"items": {"maximum": 2}}), json!({"items": {"maximum": 1}}), "/a/*: `maximum`"),
        (json!({"prefixItems": [{}]}), json!({"prefixItems": [{"maximum": 1}]}), "/a/0: `maximum`"),
        (json!({}), json!({"additionalProperties": false}), "allowed"),
        (
            json!({"properties": {"b": {}}}),
            json!({"properties": {"b": {}}, "required": ["b"]}),
            "/a/b: is no",
        ),
        (json!({"oneOf": [variant("x"), variant("y")]}), json!({"oneOf": [variant("y")]}), "form"),
    ] {
        assert_verdicts(&holding(&wide), &holding(&narrow), [BREAKS, SAFE], words);
        assert_verdicts(&holding(&narrow), &holding(&wide), [SAFE, BREAKS], words);
    }
}

#[test]
fn a_property_that_comes_or_goes() {
    let (none, optional) = (json!({"type": "object", "properties": {}}), holding(&json!({})));
    let with = |mut schema: Value, keyword: &str, value: Value| {
        schema[keyword] = value;
        schema
    };
    let (required, closed) = (with(optional.clone(), "required", json!(["a"])), |s: &Value| {
        with(s.clone(), "additionalProperties", json!(false))
    });
    assert_verdicts(&none, &optional, [SAFE, SAFE], "/a: added");
    assert_verdicts(&none, &required, [BREAKS, SAFE], "/a: added");
    assert_verdicts(&closed(&none), &closed(&optional), [SAFE, BREAKS], "/a: added");
    assert_verdicts(&optional, &none, [BREAKS, BREAKS], "/a: removed");
    assert_verdicts(&required, &none, [BREAKS, BREAKS], "/a: removed");
    assert_verdicts(&required, &optional, [SAFE, BREAKS], "/a: is no longer required");
}

#[test]
fn words_are_safe_and_what_cannot_be_judged_is_not() {
    for (old, new, verdict, words) in [
        (json!({"description": "a"}), json!({"description": "b"}), SAFE, "`description`"),
        (json!({"enum": [1, 2]}), json!({"enum": [2, 1]}), SAFE, "`enum`"),
        (json!({"default": 1}), json!({"default": 2}), BREAKS, "`default`"),
        (json!({"type": "string"}), json!({"type": "integer"}), BREAKS, "`type`"),
        (json!({"pattern": "^a"}), json!({"pattern": "^[ab]"}), BREAKS, "`pattern`"),
        (json!({"not": {"maximum": 1}}), json!({"not": {"maximum": 2}}), BREAKS, "`not`"),
        (
            json!({"oneOf": [{"minimum": 0}]}),
            json!({"oneOf": [{"minimum": 0}, {"maximum": 9}]}),
            BREAKS,
            "`oneOf`",
        ),
    ] {
        assert_verdicts(&holding(&old), &holding(&new), [verdict; 2], words);
    }
}

#[test]
fn a_recursive_type_is_compared_in_its_definition() {
    let tree = |max: u8| {
        let mut schema = holding(&json!({"$ref": "#/$defs/Tree"}));
        schema["$defs"]["Tree"] = json!({"items": {"$ref": "#/$defs/Tree"}, "maxItems": max});
        schema
    };
    assert_verdicts(&tree(2), &tree(1), [BREAKS, SAFE], "type `Tree`");
}

#[test]
fn a_promise_that_is_lost_breaks_and_one_that_is_gained_does_not() {
    type Make = fn() -> Tool;
    let object = zod::object;
    let rows: [(Make, Make, _); 5] = [
        (|| tool().read_only(true), tool, "is no longer read-only"),
        (|| tool().idempotent(true), tool, "is no longer idempotent"),
        (|| tool().destructive(false), || tool().destructive(true), "is no longer non-destructive"),
        (|| tool().open_world(false), tool, "is no longer confined"),
        (|| tool().scopes(["a"]), || tool().scopes(["a", "b"]), "`scopes` went from"),
    ];
    for (promising, other, words) in rows {
        let (breaks, list) = compare(promising(), other()).unwrap();
        assert!(breaks && list.contains(words), "{list}");
        assert!(!compare(other(), promising()).unwrap().0, "{words}");
    }
    assert!(
        compare(tool().output(object()), tool()).unwrap().0
            && compare(tool(), tool().output(object())).unwrap().0
    );
    assert!(compare(tool().meta("k", 1), tool().meta("k", 2)).unwrap().0);
    assert!(!compare(tool(), tool().title("New")).unwrap().0);
}

#[test]
fn prompts_and_resources_are_part_of_it() {
    let prompt = |max| {
        Prompt::new("p", "", |(), _| Ok(""))
            .input(zod::object().field("n", zod::integer().max(max)))
    };
    let resource = |uri: &str| Resource::new(uri, "r", |(), _| Ok(""));
    for (outcome, line) in [
        (
            compare(prompt(9), prompt(5)),
            "breaking  prompt `p`: input/n: `maximum` went from 9 to 5",
        ),
        (compare(resource("r://a"), resource("r://{a}")), "breaking  resource `r://a`: removed"),
        (compare(resource("r://a"), resource("r://{a}")), "safe      template `r://{a}`: added"),
        (
            compare(resource("r://a"), resource("r://a").mime_type("text/csv")),
            "breaking  resource `r://a`: `mimeType` is new",
        ),
    ] {
        assert_says(outcome.unwrap().1, line);
    }
}

#[test]
fn no_change_that_is_called_safe_loses_a_valid_input() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut safe = 0;
    for _ in 0..3000 {
        let mut old = generate::document(&mut random);
        old =
            json!({"type": "object", "properties": {"a": old["allOf"][0]}, "$defs": old["$defs"]});
        let mut new = old.clone();
        generate::mutate(&mut random, &mut new);
        if builder().register(as_input(&new)).build().is_err() || !jsonschema::meta::is_valid(&new)
        {
            continue;
        }
        // A new optional property of an open object is taken to be safe, as nobody has sent it.
        let Some((SAFE, list)) =
            compare(as_input(&old), as_input(&new)).filter(|(_, list)| !list.contains(": added"))
        else {
            continue;
        };
        safe += 1;
        let (before, after) = (reference(&old), reference(&new));
        for value in (0..100).map(|_| json!({"a": generate::value(&mut random, 3)})) {
            assert!(
                !before.is_valid(&value) || after.is_valid(&value),
                "{value}\n{old}\n{new}\n{list}"
            );
        }
    }
    assert!(safe > 50, "{safe}");
}
