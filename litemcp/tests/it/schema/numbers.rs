//! A number reaches the handler exactly, or not at all.

use litemcp::prelude::*;

use super::{Judge, reference};
use crate::support::{assert_says, builder, dispatch, failure};

/// Shows what it got.
#[tool]
fn show(
    small: Option<u8>,
    big: Option<u64>,
    signed: Option<i64>,
    single: Option<f32>,
    double: Option<f64>,
) -> String {
    let shown =
        [small.map(|n| n.to_string()), big.map(|n| n.to_string()), signed.map(|n| n.to_string())];
    shown
        .into_iter()
        .chain([single.map(|n| format!("{n:?}")), double.map(|n| format!("{n:?}"))])
        .flatten()
        .collect()
}

fn send(members: &str) -> Value {
    let params = format!(r#"{{"name":"show","arguments":{{{members}}}}}"#);
    let server = builder().include(module_path!()).build().unwrap();
    dispatch(
        &server,
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#),
    )
}

#[test]
fn what_the_type_can_hold_arrives_unchanged() {
    for (members, seen) in [
        (r#""small":30.0"#, "30"),
        (r#""small":2.5e1"#, "25"),
        (r#""small":-0"#, "0"),
        (r#""big":18446744073709551615"#, "18446744073709551615"),
        (r#""signed":-9223372036854775808"#, "-9223372036854775808"),
        (r#""single":0.1"#, "0.1"),
        (r#""double":7"#, "7.0"),
        (r#""double":0.30000000000000004"#, "0.30000000000000004"),
        (r#""sm\u0061ll":1"#, "1"),
    ] {
        assert_eq!(send(members)["result"]["content"][0]["text"], seen, "{members}");
    }
}

#[test]
fn what_it_cannot_hold_is_refused_with_its_path() {
    for (members, path, reason) in [
        (r#""small":30.5"#, "/small", "expected an integer or null, got 30.5"),
        (r#""small":256"#, "/small", "at most 255"),
        (r#""big":18446744073709551616"#, "/big", "at most 18446744073709551615"),
        (r#""big":9007199254740993.0"#, "/big", "cannot be read exactly"),
        (r#""signed":-9223372036854775809"#, "/signed", "cannot be read exactly"),
        (r#""single":1e39"#, "/single", "at most 3.4028235e+38"),
        (r#""single":16777217"#, "/single", "cannot be read exactly"),
        (r#""double":9007199254740993"#, "/double", "cannot be read exactly"),
        (r#""small":1,"sm\u0061ll":2"#, "/small", "appears twice"),
        (r#""double":{"$serde_json::private::Number":"1"}"#, "/double", "got an object"),
    ] {
        let reply = send(members);
        let issue = &failure(&reply)["issues"][0];
        assert_eq!(issue["path"], path, "{members}");
        assert_says(&issue["message"], reason);
    }
    assert_says(&send(r#""double":1e999"#)["error"]["message"], "number out of range");
}

#[test]
fn every_bound_holds_at_its_very_edge() {
    let keywords = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let on_numbers = keywords.into_iter().flat_map(|keyword| {
        [json!(-1), json!(0), json!(2), json!(1.5), json!(u64::MAX)].map(|n| json!({keyword: n}))
    });
    let on_text =
        ["minLength", "maxLength"].into_iter().flat_map(|k| [0, 1, 2].map(|n| json!({k: n})));
    let numbers = [0, 1, 2, 3, u64::MAX - 1, u64::MAX].map(|n| json!(n));
    let texts = ["", "a", "é", "𝄞", "ab", "𝄞a", "abc"].map(|text| json!(text));
    for bound in on_numbers.chain(on_text) {
        let mut beside = bound.clone();
        beside["anyOf"] = json!([{}]);
        for schema in [json!({"anyOf": [bound, {"type": "null"}]}), beside, bound] {
            let (ours, theirs) = (Judge::new(&schema).unwrap(), reference(&schema));
            for value in numbers.iter().chain(&texts) {
                assert_eq!(ours.allows(value), theirs.is_valid(value), "{value} in {schema}");
            }
        }
    }
}
