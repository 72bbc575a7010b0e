//! A result can borrow from the state.

use litemcp::prelude::*;

struct Names(Vec<String>);

/// The first name.
#[tool]
fn first(names: &Names) -> &str {
    &names.0[0]
}

/// The names that are long enough.
#[tool]
fn long<'a>(names: &'a Names, letters: usize, _: &CallContext) -> Vec<&'a str> {
    names.0.iter().map(String::as_str).filter(|name| name.len() >= letters).collect()
}

fn main() {
    let client = litemcp::testing::Client::new(
        ServerBuilder::auto().state(Names(vec!["tea".to_owned()])).build().unwrap(),
    );
    assert_eq!(client.call::<String>("first", ()).unwrap(), "tea");
    assert_eq!(client.call::<Vec<String>>("long", json!({"letters": 3})).unwrap(), ["tea"]);
}
