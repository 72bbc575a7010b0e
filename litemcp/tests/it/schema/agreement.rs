//! Where serde and `schemars` disagree, the schema is corrected, or the call or the type is refused with the reason.
//! `tests/serde_attributes` tries the attributes in pairs.

use chrono::NaiveDate;
use litemcp::prelude::*;
use litemcp::schemars::from_schemars;
use litemcp::testing::Client;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::support::{Events, assert_says, builder, client, issues, published};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, JsonSchema)] $item)* };
}

types! {
    struct Purge<T, Table = String> { table: Table, #[serde(flatten)] filter: Option<T> }
    struct Window<T = u32> { from: T, to: T }
    #[serde(tag = "by", rename_all = "lowercase")]
    enum Filter { Age { days: u8 }, Before { date: NaiveDate } }
    struct Root<T> { value: T }
}

fn echo<T: Serialize + DeserializeOwned + JsonSchema + 'static>() -> Tool {
    Tool::new("echo", "", |arguments: T, _| Ok(json!(arguments))).input(from_schemars::<T>())
}

/// What the handler has got, or the issues. Every setting that bears on it must agree.
#[track_caller]
fn read<T: Serialize + DeserializeOwned + JsonSchema + 'static>(
    sent: &Value,
) -> Result<Value, Vec<String>> {
    let [strict, others @ ..] =
        [builder(), builder().allow_unknown_arguments(), builder().lenient()].map(|server| {
            client(server.register(echo::<T>())).call("echo", sent).map_err(|error| issues(&error))
        });
    assert!(others.iter().all(|other| *other == strict), "{strict:?}, but {others:?}");
    strict
}

#[test]
fn a_flattened_option_is_given_whole_or_not_at_all() {
    for whole in [json!({"table": "t"}), json!({"table": "t", "from": 5, "to": 6})] {
        assert_eq!(read::<Purge<Window>>(&whole), Ok(whole));
    }
    let half = json!({"table": "t", "from": 5});
    assert_eq!(
        read::<Purge<Window>>(&half).unwrap_err(),
        [r#"/to: is required when "from" is given"#]
    );
    let schema =
        published(&client(builder().register(echo::<Purge<Window>>())), "echo")["inputSchema"]
            .take();
    assert_eq!(schema["dependentRequired"], json!({"from": ["to"], "to": ["from"]}));

    let too_old = json!({"table": "t", "by": "age", "days": 300});
    assert_eq!(
        read::<Purge<Filter>>(&too_old).unwrap_err(),
        ["/days: expected at least 0 and at most 255, got 300"]
    );
    assert_says(
        &read::<Purge<Filter>>(&json!({"table": "t", "days": 3})).unwrap_err()[0],
        "/by: is required",
    );
}

#[test]
fn a_flattened_option_is_not_dropped_for_a_value_that_only_its_type_refuses() {
    types! {
        struct Since { since: Option<Even> }
        enum ByKey { Size(Even) }
        #[serde(try_from = "Window")] struct Ordered { from: u32, to: u32 }
        #[serde(try_from = "u8")] struct Even(u8);
    }
    impl TryFrom<u8> for Even {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            number.is_multiple_of(2).then_some(Self(number)).ok_or("is odd")
        }
    }
    impl TryFrom<Window> for Ordered {
        type Error = &'static str;

        fn try_from(Window { from, to }: Window) -> Result<Self, Self::Error> {
            (from <= to).then_some(Self { from, to }).ok_or("ends before it starts")
        }
    }
    for (refusal, expected) in [
        (read::<Purge<Window<Even>>>(&json!({"table": "t", "from": 2, "to": 3})), "/to: is odd"),
        (read::<Purge<Since>>(&json!({"table": "t", "since": 3})), "/since: is odd"),
        (read::<Purge<ByKey>>(&json!({"table": "t", "Size": 3})), "/Size: is odd"),
        (
            read::<Purge<Ordered>>(&json!({"table": "t", "from": 3, "to": 2})),
            "ends before it starts",
        ),
    ] {
        assert_says(&refusal.unwrap_err()[0], expected);
    }

    let mut list = vec![json!({"table": "t"}), json!({"table": "t", "Size": 2})]
        .into_iter()
        .cycle()
        .take(3000)
        .collect::<Vec<_>>();
    read::<Root<Vec<Purge<ByKey>>>>(&json!({"value": list})).unwrap();
    list[2001]["Size"] = json!(3);
    assert_eq!(
        read::<Root<Vec<Purge<ByKey>>>>(&json!({"value": list})).unwrap_err(),
        ["/value/2001/Size: is odd"]
    );
}

#[test]
fn that_holds_beside_a_type_which_refuses_every_sample() {
    types! { #[serde(try_from = "String")] struct Table(String); }
    impl TryFrom<String> for Table {
        type Error = &'static str;

        fn try_from(name: String) -> Result<Self, Self::Error> {
            name.starts_with("tbl_").then_some(Self(name)).ok_or("is no table")
        }
    }
    let read = read::<Purge<Window, Table>>;
    assert_eq!(
        read(&json!({"table": "tbl_a", "to": 5})).unwrap_err(),
        [r#"/from: is required when "to" is given"#]
    );
    for whole in [json!({"table": "tbl_a"}), json!({"table": "tbl_a", "from": 5, "to": 6})] {
        assert_eq!(read(&whole), Ok(whole));
    }
}

fn trimmed<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.map(|text| text.trim().to_owned()))
}

mod labelled {
    use super::*;

    /// Shows the label.
    #[tool]
    #[prompt]
    fn show(#[serde(deserialize_with = "trimmed")] label: Option<String>) -> String {
        format!("{label:?}")
    }
}

#[test]
fn an_option_with_a_function_of_its_own_can_be_left_out() {
    for server in [builder(), builder().lenient()] {
        let client = client(server.include(concat!(module_path!(), "::labelled")));
        for (sent, shown) in [(json!({}), "None"), (json!({"label": " a "}), r#"Some("a")"#)] {
            assert_eq!(client.call::<String>("show", &sent).unwrap(), shown);
            assert_eq!(json!(client.prompt("show", &sent).unwrap())[0]["content"]["text"], shown);
        }
        assert!(!published(&client, "show").to_string().contains("litemcp"));
    }
}

#[test]
fn a_tagged_variant_that_holds_a_value_takes_any_member() {
    types! { #[serde(tag = "area")] enum Area { Any(Value), Nowhere } }
    let any = json!({"value": {"area": "Any", "x": 1}});
    assert_eq!(read::<Root<Area>>(&any), Ok(any));
    let client = client(builder().register(echo::<Root<Area>>()));
    let error =
        client.call::<Value>("echo", json!({"value": {"area": "Nowhere", "x": 1}})).unwrap_err();
    assert_says(&issues(&error)[0], "/value/x: unknown name");
}

#[test]
fn a_typed_closure_needs_its_schema() {
    let greet = Tool::new("greet", "", |_: Root<Option<String>>, _| Ok(""));
    let brief = Prompt::new("brief", "", |_: Purge<Window>, _| Ok(""));
    for builder in [builder().register(greet), builder().register(brief)] {
        assert_says(
            builder.build().unwrap_err(),
            "add `.input(litemcp::schemars::from_schemars::<Args>())`",
        );
    }
    let any = Tool::new("any", "", |_: std::collections::BTreeMap<String, u8>, _| Ok(""));
    builder().register(any).build().unwrap();
}

#[test]
fn a_field_that_reads_another_type_than_it_publishes_is_refused_at_start_up() {
    fn from_text<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
    types! { struct Id { #[serde(deserialize_with = "from_text")] id: u64 } }
    let error = builder().register(echo::<Root<Vec<Id>>>()).build().unwrap_err();
    assert_says(&error, r#"refuses {"value":[{"id":0}]}"#);
    assert_says(&error, "#[schemars(with = ");
}

mod results {
    use super::*;

    #[expect(clippy::trivially_copy_pass_by_ref)]
    fn as_text<S: serde::Serializer>(id: &u64, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(id)
    }

    types! {
        struct Created { #[serde(serialize_with = "as_text")] id: u64 }
        #[serde(tag = "type", deny_unknown_fields)] struct Tagged { id: u64 }
        #[serde(tag = "type", deny_unknown_fields)] #[schemars(!deny_unknown_fields)] struct Mended { id: u64 }
    }

    /// Creates.
    #[tool]
    fn create() -> Created {
        Created { id: 7 }
    }

    /// Tags.
    #[tool]
    fn tag() -> Tagged {
        Tagged { id: 7 }
    }

    /// Follows the advice.
    #[tool]
    fn mended() -> Mended {
        Mended { id: 7 }
    }

    #[test]
    fn one_that_its_attributes_spoil_is_logged_with_the_fix() {
        let events = Events::default();
        let client: Client = client(events.watch(builder().include(module_path!())));
        for (tool, field, fix) in [
            ("create", "/id: ", "`#[schemars(with = "),
            ("tag", "/type: ", "`#[schemars(!deny_unknown_fields)]`"),
        ] {
            let error = client.call::<Value>(tool, ()).unwrap_err();
            assert!(error.message().starts_with("the tool has run, but") && !error.is_retryable());
            let logged = events.take().concat();
            assert!(logged.contains(field) && logged.contains(fix), "{logged}");
        }
        assert_eq!(client.call::<Value>("mended", ()).unwrap(), json!({"type": "Mended", "id": 7}));
    }
}
