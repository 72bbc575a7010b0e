//! A library that the program never names is not linked.

use litemcp::prelude::*;

fn main() {
    let (error, line) = (ServerBuilder::auto().build().unwrap_err(), line!());
    let expected = "`auto` found no `#[tool]`, `#[resource]` or `#[prompt]` function; \
                    if they are in a library crate, add `use that_crate as _;` to this one";
    assert_eq!(error.problems().collect::<Vec<_>>(), [format!("{}:{line}: {expected}", file!())]);
}
