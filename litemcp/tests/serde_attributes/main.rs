//! Serde's attributes, alone and in pairs: a value that fits the published schema reaches the handler whole, and a
//! near miss is refused at its path. A type for which that cannot hold is refused at start-up.
//!
//! Its hundreds of types are slow to compile, so it is a binary of its own.

mod types;
mod values;

use std::any::type_name;
use std::fmt::Write as _;

use litemcp::prelude::*;
use litemcp::schemars::from_schemars;
use litemcp::testing::Client;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::types::*;

const DRAWS: usize = 40;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Places<T> {
    nested: T,
    list: Vec<T>,
}

/// The tool writes its arguments out again.
fn echo<T: Serialize + DeserializeOwned + JsonSchema + 'static>() -> Tool {
    let echo = |arguments: T, _: &CallContext| Ok(serde_json::to_string(&arguments)?);
    Tool::new("echo", "Echoes", echo).input(from_schemars::<T>())
}

#[derive(Default)]
struct Report {
    /// One line for each type that is refused at start-up.
    refused: String,
    faults: Vec<String>,
    fitting: usize,
    near_misses: usize,
}

impl Report {
    fn check<T: Serialize + DeserializeOwned + JsonSchema + 'static>(&mut self) {
        let name = type_name::<T>().replace("serde_attributes::types::", "");
        let is_object = schemars::schema_for!(T).get("type").is_some_and(|name| name == "object");
        let mut tools = vec![echo::<Places<T>>()];
        tools.extend(is_object.then(echo::<T>));
        for tool in tools {
            match ServerBuilder::new("test", "1").register(tool).build() {
                Ok(server) => self.check_calls(&name, &Client::new(server)),
                Err(error) => return self.note_refusal(&name, &error.to_string()),
            }
        }
    }

    fn note_refusal(&mut self, name: &str, error: &str) {
        let fixes = [
            "`content`",
            "remove `deny_unknown_fields`",
            "rename one",
            "narrower type",
            "variant that fits first",
            "named member",
        ];
        let fix = fixes.iter().find(|fix| error.contains(*fix)).unwrap_or(&error);
        writeln!(self.refused, "{name}: {fix}").unwrap();
    }

    fn check_calls(&mut self, name: &str, client: &Client) {
        let schema = client.tools().unwrap()[0]["inputSchema"].take();
        let (oracle, mut random) =
            (jsonschema::validator_for(&schema).unwrap(), fastrand::Rng::with_seed(39));
        let (mut fault, mut fitting) = (None, 0);
        for _ in 0..DRAWS {
            let sent = values::draw(&schema, &mut random);
            let got = client.call::<String>("echo", &sent);
            if !oracle.is_valid(&sent) {
                fault = fault.or(got.ok().map(|_| format!("{sent} does not fit, and was taken")));
                continue;
            }
            fitting += 1;
            match got {
                Ok(text) if values::is_within(&sent, &text.parse().unwrap()) => {}
                other => fault = fault.or(Some(format!("{sent} fits, and became {other:?}"))),
            }
            let (path, missed) = values::near_miss(&sent, &mut random);
            if !oracle.is_valid(&missed) {
                self.near_misses += 1;
                let error = client.call::<String>("echo", &missed).err();
                let mut paths =
                    error.iter().flat_map(ToolError::issues).map(litemcp::error::Issue::path);
                // Where no tag says which variant was meant, the enum as a whole may be named, or its other members.
                let parent = path.rsplit_once('/').unwrap().0;
                let is_untagged = name.contains("ntagged") || name.contains("External");
                if !paths.any(|named| {
                    named == path
                        || is_untagged && (path.starts_with(named) || named.starts_with(parent))
                }) {
                    fault =
                        fault.or(Some(format!("{missed} is wrong at {path}, and gave {error:?}")));
                }
            }
        }
        self.fitting += fitting;
        let fault = fault.or((fitting == 0).then(|| format!("nothing fits {schema}")));
        self.faults.extend(fault.map(|fault| format!("{name}: {fault}")));
    }

    fn assert_right(&self, expected_refusals: &str) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
        assert!(self.refused == expected_refusals, "these are refused:\n{}", self.refused);
        assert!(
            self.fitting > 1000 && self.near_misses > 1000,
            "{} and {}",
            self.fitting,
            self.near_misses
        );
    }
}

/// Checks each type alone, and within each of the generic ones.
macro_rules! check_within_each {
    ($report:ident, $($inner:ty),*) => {$(
        $report.check::<$inner>();
        check_within_each!(@ $report, $inner, Flat FlatOption FlatDenying Internal Adjacent External Untagged PartlyUntagged Transparent);
    )*};
    (@ $report:ident, $inner:ty, $($outer:ident)*) => {$($report.check::<$outer<$inner>>();)*};
}

#[test]
fn attributes_of_fields_and_structs() {
    let mut report = Report::default();
    check_within_each!(
        report, Names, Defaults, Skips, Functions, Denying, Converted, Numbers, Wide, WithRest,
        Value
    );
    report.assert_right(include_str!("refused_structs.txt"));
}

#[test]
fn attributes_of_enums_and_variants() {
    let mut report = Report::default();
    check_within_each!(
        report,
        ByKind,
        ByKindAndContent,
        ByKey,
        ByShapeUntagged,
        OverlappingUntagged,
        Window,
        Purge,
        DenyingByKind
    );
    report.assert_right(include_str!("refused_enums.txt"));
}
