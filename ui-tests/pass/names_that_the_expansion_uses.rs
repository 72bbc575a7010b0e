//! A handler can have any name.

use litemcp::prelude::*;

macro_rules! named {
    ($($name:ident)*) => {$(
        /// Returns its argument.
        #[tool]
        fn $name($name: u8) -> u8 {
            $name
        }
    )*};
}

named!(arguments parameters state read sent ctx found value tool_result);

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    for name in client.tools().unwrap().iter().filter_map(|tool| tool["name"].as_str()) {
        assert_eq!(client.call::<u8>(name, json!({name: 1})).unwrap(), 1);
    }
}
