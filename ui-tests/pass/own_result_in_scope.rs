//! The names of the standard prelude may mean something else.

use litemcp::prelude::*;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Result {
    score: u8,
}

mod shadowed {
    #![allow(dead_code)]

    struct Result;
    struct Vec;
    struct String;
    struct Into;
    mod core {}

    #[litemcp::prompt(title = "Five", timeout_ms = 60_000)]
    fn five(n: u8) -> std::string::String {
        n.to_string()
    }
}

/// Returns a struct that is called `Result`.
#[tool]
fn grade() -> Result {
    Result { score: 5 }
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<Value>("grade", ()).unwrap(), json!({"score": 5}));
    assert_eq!(client.prompts().unwrap().len(), 1);
}
