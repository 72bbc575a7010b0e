//! A support desk, with what hosts are known to stumble over: `desk ADDRESS`.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use chrono::NaiveDateTime;
use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Priority {
    /// Today.
    High,
    /// Some day.
    Low,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Contact {
    Mail { address: String },
    Phone { number: String, extension: Option<u16> },
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Ticket {
    #[schemars(regex(pattern = r"(?i)\At-(?P<number>[[:digit:]]+)\z"))]
    title: String,
    priority: Priority,
    contact: Contact,
    labels: BTreeMap<String, Vec<u32>>,
    refund: Option<Decimal>,
    due: NaiveDateTime,
}

/// Open a ticket.
#[tool]
fn open_ticket(ticket: Ticket) -> Ticket {
    ticket
}

/// Tell how much of the quota is left.
#[tool(read_only)]
fn quota() -> Result<u32, ToolError> {
    Err(ToolError::rate_limited("the quota is used up")
        .retry_after_ms(4711)
        .with_content([Content::text("the ledger says so")]))
}

/// Point to the handbook.
#[tool(read_only)]
fn handbook() -> Content {
    Content::link(
        ResourceLink::new("desk://menu/café/handbook", "handbook").with_title("The Desk Handbook"),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    close: bool,
}

/// Close all tickets, if the user agrees.
#[tool]
fn close_all(ctx: &CallContext) -> Result<&'static str, ToolError> {
    Ok(match ctx.elicit("confirm", "Close all tickets?")? {
        Answer::Accepted(Confirm { close: true }) => "the user was asked, and agreed",
        _ => "the user was asked, and did not agree",
    })
}

/// Rebuild the index, which takes longer than a call waits.
#[tool(task)]
fn reindex(ctx: &CallContext) -> String {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let run = RUNS.fetch_add(1, Relaxed) + 1;
    ctx.progress(1, Some(2), "shelves");
    std::thread::sleep(PATIENCE * 3 / 2);
    format!("run {run} has finished")
}

/// Order a chair.
#[tool(retry_safe)]
fn order_chair() -> Value {
    static ORDERS: AtomicU32 = AtomicU32::new(0);
    json!({"order": ORDERS.fetch_add(1, Relaxed) + 1})
}

/// List all rooms, which take 500 KB.
#[tool(read_only)]
fn rooms() -> Paged<Value> {
    Paged::new(
        (0..10_000)
            .map(|number| json!({"room": format!("R{number}R"), "note": "a \"quiet\" one, é"})),
    )
}

/// Count the open tickets.
#[tool(read_only, ui = "ui://desk/board")]
fn board() -> WithMeta<Value> {
    WithMeta::new(json!({"open": 12})).meta("desk/rows", "drawn for the view")
}

/// Redraw the board.
#[tool(read_only, ui_only)]
fn redraw() {}

#[resource(uri = "ui://desk/board")]
fn board_view() -> View {
    View::new("<!doctype html><title>Board</title>")
}

/// A page of the menu.
#[resource(uri = "desk://menu/café/{name}", list = pages)]
fn page(name: String) -> String {
    name
}

#[expect(clippy::unnecessary_wraps)]
fn pages(_: &CallContext) -> Result<Vec<ResourceLink>, ToolError> {
    let names = ["handbook", "thé", "a|b", "100%25", "a%2Fb"];
    Ok(names.map(|name| ResourceLink::new(format!("desk://menu/café/{name}"), name)).into())
}

/// Each of these is rewritten by a client that reads URIs as a browser does.
const FIXED_URIS: [&str; 8] = [
    "desk://Größe/ä",
    "DESK://upper/case",
    "desk://dots/./a/../b",
    "https://Example.com",
    "https://example.com:443/a?b='c'",
    "file://README.md",
    "file://localhost/etc/desk",
    "file:/one/slash",
];

fn main() -> std::io::Result<()> {
    let fixed = FIXED_URIS.map(|uri| Resource::new(uri, uri, move |(), _| Ok(uri)));
    let builder = fixed.into_iter().fold(ServerBuilder::auto(), ServerBuilder::register);
    let server = builder
        .legacy_sessions()
        .store(litemcp::store::Memory::new())
        .task_patience(PATIENCE)
        .bind(std::env::args().nth(1).unwrap_or_default())?;
    println!("{}", server.url());
    server.serve()
}
