//! One of several servers on a Redis: `replica ADDRESS REDIS_URL LEDGER`, or `replica check REDIS_URL`.
//!
//! Each act appends a line to the file `LEDGER`, which shows whether any has happened twice. The header
//! `X-Tenant` names the tenant, and `ALLOW_DATA_LOSS` in the environment accepts any Redis.

use std::error::Error;
use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;
use std::time::Duration;
use std::{env, thread};

use litemcp::prelude::*;
use litemcp::store::Redis;
use schemars::JsonSchema;
use serde::Deserialize;

struct Ledger(File);

/// The lines that one call appends, all at once or not at all.
#[derive(Default)]
struct Transaction(String);

/// No other act has the same one.
fn receipt(name: &str, ctx: &CallContext) -> String {
    let tenant = ctx.caller().and_then(Caller::tenant).map(|tenant| format!("{tenant}/"));
    format!("{}{name} {:x}", tenant.unwrap_or_default(), fastrand::u64(..))
}

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    yes: bool,
}

#[litemcp::handlers]
impl Ledger {
    fn act(&self, name: &str, ctx: &CallContext) -> Result<String, ToolError> {
        let receipt = receipt(name, ctx);
        (&self.0).write_all(format!("{receipt}\n").as_bytes())?;
        Ok(receipt)
    }

    /// Debit and credit, once. One time in ten, a service between the two is busy.
    #[tool(retry_safe)]
    fn write(
        name: String,
        pause_ms: u8,
        lines: &mut Transaction,
        ctx: &CallContext,
    ) -> Result<String, ToolError> {
        let debit = receipt(&format!("{name}:debit"), ctx);
        writeln!(lines.0, "{debit}")?;
        thread::sleep(Duration::from_millis(pause_ms.into()));
        if fastrand::u8(..10) == 0 {
            return Err(ToolError::rate_limited("the bank is busy"));
        }
        let credit = receipt(&name, ctx);
        writeln!(lines.0, "{credit}")?;
        Ok(credit)
    }

    /// Act once, slowly.
    #[tool(task, retry_safe)]
    fn job(&self, name: String, steps: u8, ctx: &CallContext) -> Result<String, ToolError> {
        let receipt = self.act(&name, ctx)?;
        survey(name, steps, ctx).map(|_| receipt)
    }

    /// Act, if the user agrees.
    #[tool]
    fn confirm(&self, name: String, ctx: &CallContext) -> Result<String, ToolError> {
        match ctx.elicit("sure", &name)?.accepted() {
            Some(Confirm { yes: true }) => self.act(&name, ctx),
            _ => Ok(format!("{name} kept")),
        }
    }
}

/// Take ten steps a second, any of which may be taken again.
#[tool(task, read_only)]
fn survey(name: String, steps: u8, ctx: &CallContext) -> Result<String, ToolError> {
    for step in 0..steps {
        ctx.once(&step.to_string(), || {
            thread::sleep(Duration::from_millis(100));
            Ok(())
        })?;
        ctx.progress(step.into(), Some(steps.into()), "");
    }
    Ok(name)
}

/// Announce a change of the page.
#[tool]
fn touch(catalog: &Catalog) {
    catalog.resource_changed("replica://page");
}

#[resource(uri = "replica://page")]
fn page() -> &'static str {
    "page"
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let redis = Redis::connect(arguments.get(1).ok_or("no URL")?)?;
    let [address, _, ledger] = &*arguments else {
        return Ok(litemcp::testing::check_store(&redis)?);
    };
    let redis =
        if env::var_os("ALLOW_DATA_LOSS").is_some() { redis.allow_data_loss() } else { redis };
    let ledger = File::options().create(true).append(true).open(ledger)?;
    let mut builder = ServerBuilder::new("replica", "1.0.0")
        .include("replica")
        .state(Ledger(ledger.try_clone()?))
        .transaction(
            |_| Ok(Transaction::default()),
            move |lines| Ok((&ledger).write_all(lines.0.as_bytes())?),
        )
        .authenticate(|head| {
            Ok(head.header("x-tenant").into_iter().fold(Caller::new("user"), Caller::with_tenant))
        })
        .store(redis)
        .legacy_sessions()
        .task_lease(Duration::from_secs(2))
        .task_patience(Duration::from_secs(1));
    if let Ok(calls) = env::var("CALLS_AN_HOUR") {
        builder = builder.rate_limit(calls.parse()?, Duration::from_hours(1));
    }
    let server = builder.bind(address)?;
    let handle = server.handle();
    ctrlc::set_handler(move || handle.shutdown())?;
    println!("{}", server.url());
    Ok(server.serve()?)
}
