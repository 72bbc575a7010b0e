//! Names, types, docs and options can come from a macro.

use litemcp::prelude::*;

macro_rules! lookup {
    ($(#[$doc:meta])* $function:ident as $name:literal, $state:ty => $result:ty) => {
        $(#[$doc])*
        #[tool(name = $name, title = $name)]
        fn $function(index: usize, all: $state) -> $result {
            all.get(index).copied().ok_or("out of range")
        }
    };
}

lookup!(
    /// Looks up a number.
    number as "look-up", &Vec<u8> => Result<u8, &'static str>
);

fn main() {
    let client =
        litemcp::testing::Client::new(ServerBuilder::auto().state(vec![7_u8]).build().unwrap());
    assert_eq!(client.call::<u8>("look-up", json!({"index": 0})).unwrap(), 7);
}
