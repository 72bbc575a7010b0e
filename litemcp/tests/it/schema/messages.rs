//! A model can mend its call from the refusal alone.

use litemcp::prelude::*;
use litemcp::schemars::{from_json_schema, from_schemars};
use schemars::JsonSchema;

use crate::support::{admitted, builder, guarded};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Payment {
    Card { number: String, month: u8 },
    Transfer { iban: String },
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
#[serde(rename_all = "lowercase")]
enum Speed {
    Standard,
    Express,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Order {
    #[schemars(email)]
    contact: String,
    #[schemars(length(min = 1), inner(range(min = 1, max = 9)))]
    quantities: Vec<u8>,
    max_delay: Option<u8>,
    speed: Option<Speed>,
    payment: Option<Payment>,
}

fn refusal(changes: Value) -> Vec<String> {
    let mut order = json!({"contact": "a@example.com", "quantities": [1]});
    order
        .as_object_mut()
        .unwrap()
        .extend(serde_json::from_value::<serde_json::Map<_, _>>(changes).unwrap());
    let mut issues = admitted(&guarded(builder(), from_schemars::<Order>()), &order).unwrap_err();
    issues.sort();
    issues
}

#[test]
fn every_problem_comes_at_once_with_its_path_what_was_expected_and_what_came() {
    let changes = json!({"contact": "nobody", "quantities": [1, 0, "2"], "maxDelay": 1, "speed": "expres", "zzz": 1});
    assert_eq!(
        refusal(changes),
        [
            r#"/contact: expected an email address, got the string "nobody""#,
            r#"/maxDelay: unknown name; did you mean "max_delay"?"#,
            "/quantities/1: expected at least 1 and at most 9, got 0",
            r#"/quantities/2: expected an integer, got the string "2""#,
            r#"/speed: expected one of "standard", "express", got the string "expres"; did you mean "express"?"#,
            r#"/zzz: unknown name; the known ones are "contact", "max_delay", "payment", "quantities", "speed""#,
        ],
    );
}

#[test]
fn a_tagged_union_reports_the_branch_that_was_meant() {
    assert_eq!(
        refusal(json!({"payment": {"kind": "card", "month": "May"}})),
        [
            r#"/payment/month: expected an integer, got the string "May""#,
            "/payment/number: is required; expected a string"
        ],
    );
    assert_eq!(
        refusal(json!({"payment": {"kind": "cash"}})),
        [
            r#"/payment/kind: expected one of "card", "transfer", got the string "cash"; did you mean "card"?"#
        ],
    );
    assert_eq!(
        refusal(json!({"payment": {}})),
        [r#"/payment/kind: is required; expected one of "card", "transfer""#]
    );
}

#[test]
fn messages_are_capped_in_number_and_in_length() {
    let many = refusal(json!({"quantities": vec![0; 10_000]}));
    assert_eq!((many.len(), &*many[20]), (21, "more problems are not listed"));
    let long = "x".repeat(100_000);
    assert!(refusal(json!({"contact": long, &long: 1})).iter().all(|issue| issue.len() < 400));
}

#[test]
fn the_rarer_keywords_have_plain_words_too() {
    for (schema, value, message) in [
        (json!({"multipleOf": 0.1}), json!(0.35), "/v: expected a multiple of 0.1, got 0.35"),
        (
            json!({"pattern": "^a"}),
            json!("b"),
            r#"/v: expected a string that matches ^a, got the string "b""#,
        ),
        (
            json!({"uniqueItems": true}),
            json!([1, 1.0]),
            "/v/1: repeats item 0; the items must all differ",
        ),
        (
            json!({"contains": {"const": 1}}),
            json!([2]),
            "/v: expected at least 1 matching item, got 0; a match is 1",
        ),
        (json!({"not": {"type": "null"}}), json!(null), "/v: must not be null, got null"),
        (
            json!({"dependentRequired": {"a": ["b"]}}),
            json!({"a": 1}),
            r#"/v/b: is required when "a" is given"#,
        ),
        (
            json!({"propertyNames": {"maxLength": 1}}),
            json!({"a/b": 1}),
            "/v/a~1b: this name is not allowed: expected at most 1 character, got 3",
        ),
        (
            json!({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}),
            json!({}),
            r#"/v: expected an object with "a" or an object with "b", got an empty object"#,
        ),
    ] {
        let client = guarded(
            builder(),
            from_json_schema(json!({"type": "object", "properties": {"v": schema}})),
        );
        assert_eq!(admitted(&client, &json!({"v": value})).unwrap_err(), [message]);
    }
}
