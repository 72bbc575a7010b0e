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
fn text_becomes_the_value_that_it_spells() {
    for (sent, seen) in [
        (
            json!({"count": "18446744073709551615", "exact": "true"}),
            json!({"count": u64::MAX, "exact": true}),
        ),
        (
            json!({"ids": "[1, \"2\"]", "nested": "{\"a\": 0.5}"}),
            json!({"ids": [1, 2], "nested": {"a": 0.5}}),
        ),
        (json!({"count": null, "text": null}), json!({"count": null, "text": null})),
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

#[test]
fn a_models_ways_to_say_nothing_mean_absent_unless_the_value_may_be_meant() {
    let schema = zod::object()
        .opt("n", zod::integer())
        .opt("list", zod::array(zod::string()).min(1))
        .opt("level", zod::enumeration(["low", "high"]))
        .opt("at", zod::string().datetime())
        .opt("text", zod::string().min(5))
        .opt("inner", zod::object().opt("on", zod::boolean()).field("id", zod::integer()));
    let client = guarded(builder().lenient(), schema);
    for blank in [
        json!(null),
        json!(""),
        json!(" "),
        json!("null"),
        json!("None"),
        json!("N/A"),
        json!({}),
        json!([]),
    ] {
        assert_eq!(admitted(&client, &json!({"n": blank})), Ok(json!({})), "{blank}");
        assert_eq!(
            admitted(&client, &json!({"inner": {"id": 1, "on": blank}})),
            Ok(json!({"inner": {"id": 1}}))
        );
        assert!(admitted(&client, &json!({"inner": {"id": blank}})).is_err(), "{blank}");
    }
    assert_eq!(
        admitted(&client, &json!({"list": "", "level": "", "at": "null", "inner": ""})),
        Ok(json!({}))
    );
    for meant in [
        json!({"text": ""}),
        json!({"text": "none"}),
        json!({"level": "none"}),
        json!({"list": []}),
        json!({"inner": {}}),
    ] {
        assert!(admitted(&client, &meant).is_err(), "{meant}");
    }
    assert_eq!(admitted(&lenient(), &json!({"count": "", "text": ""})), Ok(json!({"text": ""})));
}

#[test]
#[expect(clippy::option_option)]
fn a_handler_that_tells_null_from_absent_sees_what_it_would_without_it() {
    #[derive(serde::Deserialize, schemars::JsonSchema, Debug)]
    struct Patch {
        #[serde(default, deserialize_with = "present")]
        assignee: Option<Option<String>>,
        #[serde(default)]
        weight: u8,
        then: Option<Box<Patch>>,
    }
    fn present<'de, D: serde::Deserializer<'de>>(
        input: D,
    ) -> Result<Option<Option<String>>, D::Error> {
        serde::Deserialize::deserialize(input).map(Some)
    }
    let show = |patch: Patch| {
        Ok(json!(format!(
            "{:?} {} {:?}",
            patch.assignee,
            patch.weight,
            patch.then.map(|next| next.assignee)
        )))
    };
    let client = Client::new(
        builder().lenient().tool_typed("show", "", from_schemars::<Patch>(), show).build().unwrap(),
    );
    for (sent, seen) in [
        (json!({}), "None 0 None"),
        (json!({"assignee": null}), "Some(None) 0 None"),
        (json!({"assignee": null, "weight": "2"}), "Some(None) 2 None"),
        (json!({"weight": null, "then": {"assignee": null}}), "None 0 Some(Some(None))"),
    ] {
        assert_eq!(client.call::<String>("show", sent).unwrap(), seen);
    }
}

#[test]
fn one_value_is_taken_where_a_list_is_wanted() {
    let lists = zod::object()
        .opt("tags", zod::nullable(zod::array(zod::string())))
        .opt("ids", zod::array(zod::integer()))
        .opt("points", zod::array(zod::object().field("x", zod::integer())));
    let client = crate::support::guarded(crate::support::builder().lenient(), lists);
    let got = |sent| crate::support::admitted(&client, &sent);
    assert_eq!(
        got(json!({"tags": "5", "ids": "5", "points": {"x": "1"}})),
        Ok(json!({"tags": ["5"], "ids": [5], "points": [{"x": 1}]}))
    );
    assert_eq!(
        got(json!({"tags": "[\"a\"]", "ids": 5, "points": ""})),
        Ok(json!({"tags": ["a"], "ids": [5]}))
    );
    // A list that is cut short is no tag.
    got(json!({"tags": "[\"a\", "})).unwrap_err();
}

#[test]
fn a_word_for_nothing_stays_where_it_can_be_a_name() {
    let lists = zod::object()
        .opt("names", zod::array(zod::string()))
        .opt("ids", zod::array(zod::integer()));
    let tool = Tool::new("t", "", |arguments: Value, _| Ok(arguments)).input(lists);
    let client = Client::new(builder().lenient().register(tool).build().unwrap());
    let call = |word| client.call::<Value>("t", json!({"names": word, "ids": word})).unwrap();
    assert_eq!(["none", "nil"].map(call), [json!({"names": ["none"]}), json!({"names": ["nil"]})]);
    assert_eq!(["", "null", "undefined"].map(call), [json!({}), json!({}), json!({})]);
}
