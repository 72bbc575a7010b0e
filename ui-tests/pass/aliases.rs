//! Types are told apart by what they are, not by how they are spelled.

use litemcp::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Point {
    x: u8,
}

type Arguments = Point;
type Text = String;
type Maybe = Option<u8>;
type Outcome<T> = std::result::Result<T, ToolError>;
type Context = CallContext;

/// Spells a number.
#[tool]
fn spell(point: Arguments, ctx: &Context) -> Outcome<Text> {
    if ctx.is_cancelled() { Err("too late".into()) } else { Ok(point.x.to_string()) }
}

#[resource(uri = "r://{id}")]
fn optional(id: u8, unlisted: Maybe) -> Text {
    format!("{id} {unlisted:?}")
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<String>("spell", json!({"x": 1})).unwrap(), "1");
    assert_eq!(client.tools().unwrap()[0].get("outputSchema"), None);
    assert_eq!(client.read("r://1").unwrap()[0].as_text(), Some("1 None"));
}
