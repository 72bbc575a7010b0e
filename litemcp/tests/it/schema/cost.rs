//! Inputs that would not finish in a lifetime if the cost were exponential, or in a test run if it
//! were quadratic.

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

use super::Judge;
use crate::support::{admitted, builder, guarded};

#[test]
fn combinators_that_double_at_each_level_are_walked_once() {
    for combinator in ["allOf", "anyOf", "oneOf"] {
        let level = |n: usize| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (n.to_string(), json!({combinator: [next, next], "unevaluatedProperties": false}))
        };
        let mut levels: Value = (0..60).map(level).collect();
        levels["60"] = json!({"required": ["a"]});
        assert!(
            !Judge::new(&json!({"$ref": "#/$defs/0", "$defs": levels}))
                .unwrap()
                .allows(&json!({"b": 1}))
        );
    }
}

#[test]
fn a_recursive_union_is_walked_once_to_judge_explain_mend_and_fill() {
    let branch = |name| json!({"properties": {"next": {"$ref": "#"}, "n": {"type": "integer", "default": 0}}, "required": [name]});
    let schema = from_json_schema(json!({"type": "object", "anyOf": [branch("a"), branch("b")]}));
    let chain = |last: Value| {
        (0..100).fold(json!({"b": 1, "n": last}), |next, _| json!({"b": 1, "next": next}))
    };
    let client = guarded(builder().lenient(), schema);
    assert_eq!(admitted(&client, &chain(json!("1"))).unwrap()["next"]["n"], 0);
    assert_eq!(admitted(&client, &chain(json!("x"))).unwrap_err().len(), 1);
}

#[test]
fn many_items_and_many_keys_are_not_compared_in_pairs() {
    let items: Value = (0..150_000).map(|n| json!([n])).collect();
    assert!(Judge::new(&json!({"uniqueItems": true})).unwrap().allows(&items));
    let keys: Value = (0..150_000).map(|n| (n.to_string(), n)).collect();
    assert!(
        Judge::new(&json!({"additionalProperties": {"type": "integer"}})).unwrap().allows(&keys)
    );
}

#[test]
fn a_pattern_does_not_backtrack() {
    assert!(
        !Judge::new(&json!({"pattern": "^(a+)+$"}))
            .unwrap()
            .allows(&json!("a".repeat(10_000) + "!"))
    );
}
