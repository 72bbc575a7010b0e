//! The expansion needs no import, and can be inside a function.

fn main() {
    /// Doubles.
    #[litemcp::tool]
    fn double(n: u8) -> u8 {
        n * 2
    }

    let client = litemcp::testing::Client::new(litemcp::ServerBuilder::auto().build().unwrap());
    assert_eq!(
        client.call::<u8>("double", std::collections::BTreeMap::from([("n", 2)])).unwrap(),
        4
    );
}
