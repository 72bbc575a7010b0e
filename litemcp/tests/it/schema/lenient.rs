//! `.lenient()` mends what it can without loss.

use litemcp::prelude::*;
use litemcp::schemars::from_schemars;
use litemcp::testing::Client;

use crate::support::{admitted, builder, guarded, published};

#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Filter {
    count: Option<u64>,
    exact: Option<bool>,
    text: Option<String>,
    ids: Option<Vec<u8>>,
    nested: Option<std::collections::BTreeMap<String, f64>>,
    anything: Option<Value>,
}

fn lenient() -> Client {
    guarded(builder().lenient(), from_schemars::<Filter>())
}

#[test]
fn it_is_off_by_default() {
    assert!(
        admitted(&guarded(builder(), from_schemars::<Filter>()), &json!({"count": "30"})).is_err()
    );
}

#[test]
fn text_becomes_the_value_that_it_spells_and_null_becomes_absence() {
    for (sent, seen) in [
        (
            json!({"count": "18446744073709551615", "exact": "true"}),
            json!({"count": u64::MAX, "exact": true}),
        ),
        (
            json!({"ids": "[1, \"2\"]", "nested": "{\"a\": 0.5}"}),
            json!({"ids": [1, 2], "nested": {"a": 0.5}}),
        ),
        (json!({"count": null, "text": null}), json!({})),
        (json!("{\"count\": 1}"), json!({"count": 1})),
        (
            json!({"count": "1", "text": "30", "anything": "[1]"}),
            json!({"count": 1, "text": "30", "anything": "[1]"}),
        ),
    ] {
        assert_eq!(admitted(&lenient(), &sent), Ok(seen));
    }
}

#[test]
fn what_would_lose_something_is_still_refused() {
    for sent in [
        json!({"count": "30.5"}),
        json!({"count": "030"}),
        json!({"count": "-1"}),
        json!({"exact": "yes"}),
        json!({"ids": 1}),
        json!({"text": 30}),
        json!({"nested": "{\"a\": 1, \"a\": 2}"}),
    ] {
        assert!(admitted(&lenient(), &sent).is_err(), "{sent}");
    }
}

#[test]
fn an_option_is_published_as_its_plain_type() {
    assert_eq!(
        published(&lenient(), "echo")["inputSchema"]["properties"]["text"],
        json!({"type": "string"})
    );
}

#[test]
fn null_is_kept_where_it_differs_from_the_default() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Query {
        #[serde(default = "ten")]
        limit: Option<u8>,
    }
    #[expect(clippy::unnecessary_wraps)]
    fn ten() -> Option<u8> {
        Some(10)
    }
    let limit = |query: Query| Ok(json!([query.limit]));
    let server = builder().lenient().tool_typed("limit", "", from_schemars::<Query>(), limit);
    let client = Client::new(server.build().unwrap());
    let seen = [json!({}), json!({"limit": null}), json!({"limit": "3"})]
        .map(|arguments| client.call::<(Option<u8>,)>("limit", arguments).unwrap().0);
    assert_eq!(seen, [Some(10), None, Some(3)]);
}
