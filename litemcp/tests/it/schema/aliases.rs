//! A name that only serde knows must not carry a value past its field's constraints.

use litemcp::prelude::*;

use crate::support::{builder, client, issues};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Page {
    #[serde(alias = "max")]
    #[schemars(range(max = 100))]
    limit: Option<u32>,
    #[serde(default)]
    #[schemars(skip)]
    hidden: u32,
}

/// Adds up what it got.
#[tool]
fn total(pages: Vec<Option<Page>>, note: String) -> String {
    let sizes = pages.into_iter().flatten().map(|page| page.limit.unwrap_or(0) + page.hidden);
    note + &sizes.sum::<u32>().to_string()
}

#[test]
fn such_a_name_is_refused_and_any_other_unknown_one_is_ignored() {
    for builder in [builder(), builder().lenient()] {
        let client = client(builder.include(module_path!()));
        let send = |page: Value| {
            let arguments = json!({"note": "\n=", "pages": [null, {"limit": 1}, page]});
            client.call::<String>("total", arguments).map_err(|error| issues(&error))
        };
        assert_eq!(send(json!({"limit": 2, "other": 9999})).unwrap(), "\n=3");
        for name in ["max", "hidden"] {
            let refusal = format!("/pages/2/{name}: this name is not in the schema");
            assert_eq!(send(json!({name: 9999})).unwrap_err(), [refusal]);
        }
    }
}
