//! Nothing that is published costs a server its tools. `.ci/clients` holds patterns to JavaScript.

use std::borrow::Cow;
use std::cell::RefCell;

use litemcp::prelude::*;
use litemcp::schemars::{from_json_schema, from_schemars};
use schemars::{JsonSchema, SchemaGenerator};

use super::differential::reference;
use super::generate;
use crate::support::{
    admitted, assert_says, builder, client, guarded, host_problems, issues, published,
};

thread_local! {
    static FIELD: RefCell<Value> = const { RefCell::new(Value::Null) };
}

/// A struct whose one field, `v`, has the schema in [`FIELD`].
struct Any;

impl JsonSchema for Any {
    fn schema_name() -> Cow<'static, str> {
        "Any".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "object", "properties": {"v": FIELD.with_borrow(Value::clone)}})
    }
}

/// What is published for a type whose own schema is `field`, and a client of a tool that takes it.
fn derived(field: &Value) -> (Value, litemcp::testing::Client) {
    FIELD.set(field.clone());
    let client = guarded(builder().allow_unknown_arguments(), from_schemars::<Any>());
    (published(&client, "echo")["inputSchema"]["properties"]["v"].take(), client)
}

fn problems_of(input: litemcp::Schema, output: litemcp::Schema) -> Vec<String> {
    host_problems(
        &builder()
            .register(Tool::new("t", "", |(), _| Ok(())).input(input).output(output))
            .build()
            .unwrap(),
    )
}

#[test]
fn a_pattern_in_rusts_syntax_is_published_in_that_of_clients() {
    for (written, ecma, matching, other) in [
        ("(?i)^a$", "^[aA]$", "A", "b"),
        ("(?i:[a-c])x", "(?:[a-cA-C])x", "Bx", "BX"),
        ("(?P<n>a)", "(a)", "a", "b"),
        (r"\Aa\z", "^a$", "a", "a\n"),
        ("(?s)^a.b$", r"^a[\s\S]b$", "a\nb", "ab"),
        ("(?m)^b$", r"(?<![^\n])b(?![^\n])", "a\nb\nc", "ab"),
        ("(?x) a b # and no more", "ab", "ab", "a b"),
        ("^[[:upper:]_]+$", "^[A-Z_]+$", "A_", "a"),
        (r"^a\-\:\x{e9}$", "^a-:é$", "a-:é", "a"),
        (r"^[\w-.]$", r"^[\w\-.]$", "-", ","),
        ("^[^]]{2}{2}}$", r"^(?:[^\]]{2}){2}\}$", "abcd}", "ab]d}"),
        (r"^\0\cJ[\b]$", r"^\0\cJ[\b]$", "\0\n\u{8}", "0Jb"),
    ] {
        let (schema, client) = derived(&json!({"pattern": written}));
        assert_eq!(schema["pattern"], ecma);
        assert_eq!(
            [matching, other].map(|text| admitted(&client, &json!({"v": text})).is_ok()),
            [true, false],
            "{written}"
        );
        assert_eq!(problems_of(from_schemars::<Any>(), from_schemars::<Any>()), [""; 0]);
    }
    let (schema, _) = derived(&json!({"patternProperties": {"(?i)a": {"type": "null"}}}));
    assert_eq!(schema, json!({"patternProperties": {"[aA]": {"type": "null"}}}));
}

#[test]
fn the_contract_check_names_a_pattern_that_clients_cannot_compile() {
    FIELD.set(json!({"pattern": r"\b{start}a"}));
    let by_hand = from_json_schema(
        json!({"type": "object", "patternProperties": {"(?i)a": {}}, "properties": {}}),
    );
    let [in_input, in_output] = &problems_of(by_hand, from_schemars::<Any>())[..] else { panic!() };
    assert_says(in_input, "at # of its input, the `pattern` (?i)a is no ECMA-262");
    assert_says(
        in_output,
        r"at #/properties/v of its output, the `pattern` \b{start}a is no ECMA-262",
    );
}

#[test]
fn the_contract_check_names_an_argument_that_a_host_refuses() {
    for (name, count) in
        [("$filter", 1), ("größe", 1), ("a b", 1), ("", 1), (&"a".repeat(65), 1), ("a.b-C_1", 0)]
    {
        let problems =
            problems_of(zod::object().opt(name, zod::string()).into(), zod::object().into());
        assert_eq!(
            problems
                .iter()
                .filter(|problem| problem.contains(&format!("argument `{name}`")))
                .count(),
            count
        );
    }
}

#[test]
fn no_list_under_type_survives_and_the_same_values_pass() {
    fn has_list(schema: &Value) -> bool {
        match schema {
            Value::Object(members) => schema["type"].is_array() || members.values().any(has_list),
            Value::Array(items) => items.iter().any(has_list),
            _ => false,
        }
    }
    let decimal = json!({"type": ["string", "number", "null"], "pattern": "^1", "minimum": 1, "description": "d"});
    let branches = json!([{"type": "string", "pattern": "^1"}, {"type": "number", "minimum": 1}, {"type": "null"}]);
    assert_eq!(derived(&decimal).0, json!({"anyOf": branches, "description": "d"}));

    let (mut random, mut with_lists) = (fastrand::Rng::with_seed(13), 0);
    for _ in 0..1500 {
        let raw = generate::schema(&mut random, 2, false);
        let (portable, _) = derived(&raw);
        assert!(!has_list(&portable), "{portable}");
        with_lists += usize::from(has_list(&raw));
        // A tuple gets an `items` that `unevaluatedItems` can see, which no Rust type combines.
        if has_list(&raw) && !raw.to_string().contains("unevaluatedItems") {
            let [before, after] = [&raw, &portable].map(reference);
            for value in (0..20).map(|_| generate::value(&mut random, 2)) {
                assert_eq!(
                    before.is_valid(&value),
                    after.is_valid(&value),
                    "{value}: {raw} became {portable}"
                );
            }
        }
    }
    assert!(with_lists > 200, "{with_lists}");
}

#[test]
fn a_local_time_has_no_unknown_format_and_a_wrong_one_is_shown_the_form() {
    /// Returns its arguments.
    #[tool]
    fn local(
        at: Option<chrono::NaiveDateTime>,
        times: Vec<chrono::NaiveTime>,
    ) -> (Option<chrono::NaiveDateTime>, Vec<chrono::NaiveTime>) {
        (at, times)
    }

    let client = client(builder().register(litemcp::server::Definition::of(local)));
    assert!(!published(&client, "local").to_string().contains("format"));
    let call =
        |at: &str, time: &str| client.call::<Value>("local", json!({"at": at, "times": [time]}));
    assert_eq!(
        call("2026-07-28T09:30:00.5", "09:30").unwrap(),
        json!(["2026-07-28T09:30:00.500", ["09:30:00"]])
    );
    for at in [
        "2026-07-28T09:30:00Z",
        "2026-07-28T09:30:00+02:00",
        "2026-02-30T09:30:00",
        "2026-07-28",
        "tomorrow",
    ] {
        let expected =
            "/at: expected a date and time without a time zone, such as 2026-07-28T09:30:00";
        assert_says(&issues(&call(at, "09:30").unwrap_err())[0], expected);
    }
    for time in ["09:30:00Z", "25:00"] {
        assert_says(
            &issues(&call("2026-07-28T09:30:00", time).unwrap_err())[0],
            "/times/0: expected a time without",
        );
    }
}
