//! A handler gets the value that the schema has passed, wherever serde would read it in another way.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use litemcp::prelude::*;
use litemcp::schemars::from_schemars;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::{assert_says, builder, client, issues};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, Deserialize, JsonSchema)] #[allow(dead_code)] $item)* };
}

types! {
    struct Root<T> { value: T }
    struct Line {
        #[serde(alias = "qty")] #[schemars(range(max = 10))] quantity: Option<u32>,
        #[serde(default)] #[schemars(skip)] hidden: u32,
    }
    struct Flat<T> { #[serde(flatten)] inner: T }
    #[serde(tag = "kind")] enum Tagged<T> { Only(T) }
    #[serde(untagged)] enum Either<A, B> { First(A), Second(B) }
    struct WithRest<T> { #[serde(flatten)] inner: T, #[serde(flatten)] rest: BTreeMap<String, u32> }
    struct Instant { #[schemars(range(max = 100))] amount: u32 }
    struct Reviewed { amount: u32, approver: String }
}

/// What the handler got, as `Debug` shows it, or the issues.
fn read_by<T>(server: ServerBuilder, value: &Value) -> Result<String, Vec<String>>
where
    T: Debug + DeserializeOwned + JsonSchema + 'static,
{
    let tool = Tool::new("read", "", |root: Root<T>, _| Ok(format!("{:?}", root.value)));
    let client = client(server.register(tool.input(from_schemars::<Root<T>>())));
    client.call("read", json!({"value": value})).map_err(|error| issues(&error))
}

/// The same with every setting that bears on it, which must all agree.
#[track_caller]
fn read<T>(value: &Value) -> Result<String, Vec<String>>
where
    T: Debug + DeserializeOwned + JsonSchema + 'static,
{
    let strict = read_by::<T>(builder(), value);
    for server in [builder().lenient(), builder().allow_unknown_arguments()] {
        assert_eq!(read_by::<T>(server, value).ok(), strict.clone().ok());
    }
    strict
}

#[test]
fn a_name_that_only_serde_knows_is_refused_in_every_kind_of_type() {
    fn check<T: Debug + DeserializeOwned + JsonSchema + 'static>(base: &Value) {
        let with = |name: &str, number: u32| {
            let mut value = base.clone();
            value[name] = json!(number);
            json!([base, value])
        };
        assert_says(read::<Vec<T>>(&with("quantity", 5)).unwrap(), "quantity: Some(5)");
        let mut among_others = with("qty", 5000);
        for name in ["a", "z"] {
            among_others[1][name] = json!(1);
        }
        let open = || builder().allow_unknown_arguments();
        assert_eq!(
            read_by::<Vec<T>>(open(), &among_others).unwrap_err(),
            ["/value/1/qty: this name is not in the schema"]
        );
        assert_says(read_by::<Vec<T>>(open(), &with("other", 1)).unwrap(), "quantity: None");
        for name in ["qty", "hidden"] {
            assert_says(&read::<Vec<T>>(&with(name, 5000)).unwrap_err()[0], "/value/1");
        }
    }
    check::<Line>(&json!({}));
    check::<Option<Flat<Flat<Line>>>>(&json!({}));
    check::<Tagged<Line>>(&json!({"kind": "Only"}));
    check::<Either<bool, Line>>(&json!({}));
    check::<WithRest<Line>>(&json!({}));
}

#[test]
fn a_number_is_not_rounded_in_any_kind_of_type() {
    fn check<F: Debug + DeserializeOwned + JsonSchema + 'static>(exact: u64) {
        let sent = |number: u64| json!({"kind": "Only", "value": number});
        assert_says(read::<Tagged<Root<F>>>(&sent(exact)).unwrap(), &format!("{exact}.0"));
        assert_says(
            &read::<Tagged<Root<F>>>(&sent(exact + 1)).unwrap_err()[0],
            "cannot be read exactly",
        );
        let refusal = read::<Flat<Root<Option<F>>>>(&json!({"value": exact + 1})).unwrap_err();
        assert_says(&refusal[0], &format!("/value/value: {} cannot be read exactly", exact + 1));
        read::<Either<F, u64>>(&json!(exact + 1)).unwrap_err();
        assert_eq!(read::<Either<u64, F>>(&json!(exact + 1)), Ok(format!("First({})", exact + 1)));
    }
    check::<f64>(1 << 53);
    check::<f32>(1 << 24);
    let any = read::<Flat<Root<serde_json::Number>>>(&json!({"value": u64::MAX}));
    assert_says(any.unwrap(), &u64::MAX.to_string());
}

#[test]
fn an_untagged_enum_whose_earlier_variant_takes_what_it_does_not_fit_is_refused_at_start_up() {
    #[track_caller]
    fn check<T: Debug + DeserializeOwned + JsonSchema + 'static>() {
        for server in [builder(), builder().lenient(), builder().allow_unknown_arguments()] {
            let tool =
                Tool::new("read", "", |_: Root<T>, _| Ok("")).input(from_schemars::<Root<T>>());
            assert_says(
                server.register(tool).build().unwrap_err(),
                "#[serde(deny_unknown_fields)]",
            );
        }
    }
    types! {
        struct Short(#[schemars(length(max = 3))] String);
        struct Mail(#[schemars(email)] String);
        struct Few(#[schemars(length(max = 1))] Vec<u8>);
        struct Small(#[schemars(range(max = 100))] u64);
    }
    type Payment = Either<Instant, Reviewed>;
    check::<Payment>();
    check::<Flat<Payment>>();
    check::<Vec<Option<Payment>>>();
    check::<Either<bool, Payment>>();
    check::<Either<Short, String>>();
    check::<Either<Mail, String>>();
    check::<Either<Few, Vec<u8>>>();
    check::<Either<Small, u64>>();
}

#[test]
fn where_no_sample_shows_that_the_call_is_refused() {
    // Serde also reads a struct from a list of its fields.
    let refusal = read::<Either<Instant, Vec<u32>>>(&json!([5000]));
    assert_says(&refusal.unwrap_err()[0], "#[serde(deny_unknown_fields)]");
    read::<Flat<Option<Instant>>>(&json!({"amount": 5000})).unwrap_err();
}

#[test]
fn an_untagged_enum_that_serde_reads_rightly_works() {
    types! {
        #[serde(deny_unknown_fields)] struct Closed { #[schemars(range(max = 100))] amount: u32 }
        #[serde(untagged)] enum Filter { Is { is: u8 }, All { all: Vec<Filter> }, Not { not: Box<Filter> } }
    }
    let large = json!({"amount": 5000, "approver": "x"});
    for (got, start) in [
        (read::<Either<Reviewed, Instant>>(&large), "First"),
        (read::<Either<Reviewed, Instant>>(&json!({"amount": 5})), "Second"),
        (read::<Either<Closed, Reviewed>>(&large), "Second"),
        (read::<Either<u8, u64>>(&json!(300)), "Second"),
        (read::<Either<url::Url, String>>(&json!("a/b")), "Second"),
        (read::<Either<chrono::NaiveDate, String>>(&json!("soon")), "Second"),
        (read::<Either<std::num::NonZeroU8, u8>>(&json!(0)), "Second"),
        (read::<Either<Instant, Vec<Instant>>>(&json!([{"amount": 1}])), "Second"),
        (read::<Filter>(&json!({"not": {"all": [{"is": 1}, {"not": {"is": 2}}]}})), "Not"),
    ] {
        assert!(got.as_ref().is_ok_and(|got| got.starts_with(start)), "{got:?}");
    }
}

#[test]
fn integer_keys_are_read_in_every_kind_of_type() {
    types! {
        struct Counts { counts: BTreeMap<u32, u32>, day: Option<chrono::NaiveDate> }
        struct Stock<T> { shop: String, #[serde(flatten)] inner: T }
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        struct Digits(#[schemars(regex(pattern = r"^\d+$"))] String);
    }
    let stock = json!({"shop": "a", "counts": {"1": 2}});
    assert_says(read::<Stock<Counts>>(&stock).unwrap(), "counts: {1: 2}");
    assert_says(
        read::<Stock<BTreeMap<i8, u8>>>(&json!({"shop": "a", "-1": 2})).unwrap(),
        "{-1: 2}",
    );
    assert_says(
        read::<Tagged<Counts>>(&json!({"kind": "Only", "counts": {"7": 2}})).unwrap(),
        "{7: 2}",
    );
    assert_eq!(read::<Either<BTreeMap<u8, u8>, Value>>(&json!({"1": 2})).unwrap(), "First({1: 2})");
    assert_eq!(read::<BTreeMap<u128, u8>>(&json!({"1": 2})).unwrap(), "{1: 2}");
    let digits = read::<Flat<Root<BTreeMap<Digits, u8>>>>(&json!({"value": {"1": 2, "02": 3}}));
    assert_says(digits.unwrap(), r#"Digits("02"): 3, Digits("1"): 2"#);
    read::<Stock<Counts>>(&json!({"shop": "a", "counts": {"1": 2, "01": 3}})).unwrap_err();
}

#[test]
fn a_pause_while_arguments_are_read_refuses_nothing() {
    /// Stands for a process that is stopped for a while, between two variants that fail.
    #[derive(Debug, JsonSchema)]
    struct Pausing(#[expect(dead_code)] u8);

    impl<'de> Deserialize<'de> for Pausing {
        fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
            std::thread::sleep(Duration::from_millis(400));
            u8::deserialize(input).map(Self)
        }
    }
    types! {
        #[serde(untagged)] enum Tree { Flag(bool), Leaf(Pausing), Branch(Vec<Tree>) }
    }
    let got = read_by::<Tree>(builder(), &json!([1, 2, 3]));
    assert_eq!(got.unwrap(), "Branch([Leaf(Pausing(1)), Leaf(Pausing(2)), Leaf(Pausing(3))])");
}
