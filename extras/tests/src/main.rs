//! The server that the tests start. `WORKSHOP` changes its settings.

mod local;
mod shop;
mod trouble;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::process::Command;
use std::sync::{Condvar, Mutex};
use std::time::Duration;
use std::{env, thread};

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Add two numbers.
#[tool(read_only)]
fn add(
    /// The first.
    a: f64,
    b: f64,
) -> f64 {
    a + b
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wood {
    Oak,
    Pine,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Size {
    width: u32,
    unit: Option<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Order {
    code: Option<String>,
    count: Option<i32>,
    urgent: Option<bool>,
    wood: Option<Wood>,
    tags: Option<Vec<String>>,
    lengths: Option<Vec<f64>>,
    size: Option<Size>,
    prices: Option<BTreeMap<String, u32>>,
    anything: Option<Value>,
    amount: Option<Amount>,
    points: Option<Vec<(u8, u8)>>,
    parts: Option<Vec<Size>>,
    payment: Option<Payment>,
    grid: Option<Vec<Vec<u8>>>,
    cube: Option<Vec<Vec<Vec<u8>>>>,
    filter: Option<Filter>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Payment {
    Card { number: String },
    Cash { cents: u32 },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "value", rename_all = "lowercase")]
enum Filter {
    Length(u32),
    Code(String),
}

/// As decimal types are published.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
enum Amount {
    Exact(String),
    Rounded(f64),
}

/// Give back what was sent.
#[tool(read_only)]
fn echo(order: Order) -> Order {
    order
}

/// List the shelves.
#[tool(read_only)]
fn shelves() -> Value {
    json!([{"name": "café \u{1b}[2J", "width": 80}, {"name": "low", "width": 120}])
}

#[derive(Serialize, JsonSchema)]
struct Dust {
    specks: u128,
    age: u8,
}

/// Count the dust.
#[tool(read_only)]
fn dust() -> Vec<Dust> {
    vec![Dust { specks: 123_456_789_012_345_678_901_234_567_890, age: 1 }]
}

/// List the nails.
#[tool(read_only)]
fn nails() -> Paged<u32> {
    Paged::new(0..)
}

/// Count up to a number, twenty steps a second.
#[tool(read_only)]
fn count(to: u32, ctx: &CallContext) -> u32 {
    for step in 1..=to {
        if ctx.is_cancelled() {
            eprintln!("stopped counting");
            break;
        }
        thread::sleep(Duration::from_millis(50));
        ctx.progress(step.into(), Some(to.into()), "counting");
    }
    to
}

/// The same, as a long job.
#[tool(task)]
fn job(to: u32, ctx: &CallContext) -> u32 {
    count(to, ctx)
}

/// Return once so many calls have come here.
#[tool(read_only)]
fn meet(calls: u32) -> Result<(), ToolError> {
    static ARRIVED: (Mutex<u32>, Condvar) = (Mutex::new(0), Condvar::new());
    *ARRIVED.0.lock()? += 1;
    ARRIVED.1.notify_all();
    drop(ARRIVED.1.wait_while(ARRIVED.0.lock()?, |arrived| *arrived < calls)?);
    Ok(())
}

/// Never return.
#[tool(read_only, timeout_ms = 100)]
fn stuck() {
    thread::sleep(Duration::MAX);
}

/// Print, and start a child that prints and reads.
#[tool]
fn noisy() -> Result<String, ToolError> {
    print!("working..");
    Command::new(env::current_exe()?).env("WORKSHOP", "child").status()?;
    println!();
    Ok(format!("read {} bytes", io::stdin().read_to_end(&mut Vec::new())?))
}

/// Start a child that outlives the server.
#[tool]
fn detach() -> Result<u32, ToolError> {
    let mut command = Command::new(env::current_exe()?);
    Ok(command
        .env("WORKSHOP", "daemon")
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()?
        .id())
}

/// Name the thread.
#[tool(read_only)]
fn thread_id() -> String {
    format!("{:?}", thread::current().id())
}

/// Tell who is calling.
#[tool(read_only, scopes = ["shop:admin"])]
fn whoami(ctx: &CallContext) -> String {
    ctx.caller().map_or("nobody", Caller::id).to_owned()
}

/// Fail for a reason that clients are not told.
#[tool]
fn broken() -> Result<(), ToolError> {
    let error = ToolError::from(io::Error::other("the saw is blunt"));
    Err(error
        .retry_after_ms(500)
        .with_details(json!({"saw": 2}))
        .with_content([Content::text("3 of 40 teeth are left")]))
}

#[derive(Deserialize, JsonSchema)]
struct Guest {
    name: String,
    age: Option<u8>,
}

/// Ask for the user's name, and greet them.
#[tool(read_only)]
fn greet(ctx: &CallContext) -> Result<String, ToolError> {
    Ok(match ctx.elicit("guest", "What is your name?")?.accepted() {
        Some(Guest { name, age: Some(age) }) => format!("Hello, {name} of {age}."),
        Some(Guest { name, age: None }) => format!("Hello, {name}."),
        None => "Hello.".to_owned(),
    })
}

/// The same, as a long job.
#[tool(task)]
fn greet_later(ctx: &CallContext) -> Result<String, ToolError> {
    greet(ctx)
}

/// One plan.
#[resource(uri = "plans://{name}")]
fn plan(name: String) -> String {
    name + " plan"
}

/// The logo.
#[resource(uri = "shop://logo", mime_type = "image/png")]
fn logo() -> ResourceContents {
    ResourceContents::bytes([0x89, 0, b'\n', 0xFF])
}

/// Ask for ideas.
#[prompt]
fn ideas(topic: String, how_many: u8) -> String {
    format!("Give me {how_many} ideas for {}.", { topic })
}

struct Broom;

impl Drop for Broom {
    fn drop(&mut self) {
        eprintln!("swept");
    }
}

/// A command line of the program's own.
#[derive(clap::Parser)]
struct Own {
    #[arg(long, global = true)]
    read_only: bool,
    #[arg(long)]
    root: Option<String>,
    #[command(subcommand)]
    command: Option<litemcp_cli::Command>,
    #[arg(long = "log")]
    verbosity: Option<u8>,
}

fn main() -> io::Result<std::process::ExitCode> {
    let builder =
        ServerBuilder::auto().retain(|item| item.name() != "later").max_body_bytes(1 << 20);
    Ok(litemcp_cli::run(match &*env::var("WORKSHOP").unwrap_or_default() {
        "child" => {
            print!("the child read {} bytes", io::stdin().read_to_end(&mut Vec::new())?);
            return Ok(0.into());
        }
        "daemon" => {
            thread::sleep(Duration::from_secs(5));
            return Ok(0.into());
        }
        "own" => {
            return Ok(<Own as clap::Parser>::parse().command.unwrap_or_default().run(builder));
        }
        name if name.starts_with("shop") => return Ok(shop::run(name)),
        name if name.starts_with("local") => return local::run(name),
        "guest" => builder.local_caller(Caller::new("guest")),
        "open" => builder.authenticate(|_| Ok(Caller::new("anyone"))),
        "chatty" => builder.on_call(|_| println!("a log line")),
        "skills" => builder.extension(litemcp_skills::Skills::from_dir(".")?),
        "watched" => builder.around(|call, next| next.run(call)),
        "tidy" => builder.state(Broom),
        "trouble" => trouble::tools(builder).state(Broom),
        "hasty trouble" => trouble::tools(builder).drain_timeout(Duration::from_millis(100)),
        #[cfg(unix)]
        "async trouble" => return trouble::serve_async(trouble::tools(builder)).map(|()| 0.into()),
        "last words" => {
            litemcp_stdio::serve(trouble::tools(builder))?;
            return Err(io::Error::other("the last words"));
        }
        "hasty" => builder.drain_timeout(Duration::from_millis(100)),
        "forgetful" => {
            builder.register(Tool::new("order", "Orders", |(), _| Ok("done")).retry_safe())
        }
        "unportable" => builder.register(Tool::new("shop.open", "Opens", |(), _| Ok("done"))),
        _ => builder,
    }))
}
