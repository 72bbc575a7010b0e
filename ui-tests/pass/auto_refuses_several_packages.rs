//! A dependency cannot slip a tool in.

use litemcp::prelude::*;

use ui_tests as _;

/// Is ours.
#[tool]
fn own() {}

fn main() {
    let error = ServerBuilder::auto().build().unwrap_err().to_string();
    for part in [
        "`auto` found functions in several packages: `ui-tests` 0.",
        "src/lib.rs:4), `ui-tests-tests` 0.0.0 (",
        "; choose with `ServerBuilder::new(name, version).include(\"crate_name\")`",
    ] {
        assert!(error.contains(part), "{error}");
    }
    let chosen = ServerBuilder::new("chosen", "1").include(module_path!()).build().unwrap();
    assert_eq!(litemcp::testing::Client::new(chosen).tools().unwrap().len(), 1);
}
