//! The JSON Schema Test Suite, draft 2020-12, by its authors and under the MIT licence.

use std::collections::BTreeMap;
use std::fs;

use super::Judge;
use crate::support::{read_json, test_data};

/// The kinds of schema that `docs/schemas.md` says are refused.
const REFUSALS: [&str; 7] = [
    "`$dynamic",
    "only the root may have one",
    "points outside the document",
    "only JSON Schema 2020-12",
    "has a pattern that cannot be enforced",
    "breaks its own schema",
    "check its spelling",
];

/// Gives the number of answered cases, and that of the refused ones by kind.
fn run(folder: &str) -> (usize, BTreeMap<&'static str, usize>) {
    let (mut answered, mut refused) = (0, BTreeMap::new());
    let files = fs::read_dir(test_data(folder)).unwrap().map(|entry| entry.unwrap().path());
    // That one takes formats for annotations, and here they are enforced.
    let files = files.filter(|file| {
        file.extension().is_some_and(|e| e == "json") && !file.ends_with("format.json")
    });
    for group in files.flat_map(|file| read_json(&file).as_array().cloned().unwrap()) {
        let cases = group["tests"].as_array().unwrap();
        match Judge::new(&group["schema"]) {
            Ok(judge) => {
                for case in cases {
                    assert_eq!(
                        judge.allows(&case["data"]),
                        case["valid"],
                        "{}: {case}",
                        group["description"]
                    );
                }
                answered += cases.len();
            }
            Err(error) => {
                let kind = REFUSALS.into_iter().find(|kind| error.to_string().contains(kind));
                *refused.entry(kind.unwrap_or_else(|| panic!("{error}"))).or_default() +=
                    cases.len();
            }
        }
    }
    println!("answered {answered}, refused {refused:?}");
    (answered, refused)
}

#[test]
#[ignore = "needs the public test data in LITEMCP_TEST_DATA"]
fn no_verdict_is_wrong_and_few_schemas_are_refused() {
    let (answered, refused) = run("json-schema-test-suite");
    assert_eq!(answered + refused.values().sum::<usize>(), 1166);
    assert!(answered >= 1020);
}

#[test]
#[ignore = "needs the public test data in LITEMCP_TEST_DATA"]
fn every_case_on_formats_passes() {
    let (answered, refused) = run("json-schema-test-suite/format");
    assert!(answered > 100 && refused.is_empty());
}
