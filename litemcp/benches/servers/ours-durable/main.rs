//! One tool in two forms: `ours-durable ADDRESS TOOLS STORE`, with `memory`, a file, or a URL of Redis.

#[path = "../workload.rs"]
#[expect(dead_code, reason = "it has only `add`")]
mod workload;

use litemcp::prelude::*;
use litemcp::store::{Memory, Redis, Sqlite};
use workload::{Sum, Terms};

/// Add two numbers.
#[tool]
fn add(terms: Terms) -> Sum {
    workload::add(terms)
}

/// Add two numbers, once for each key.
#[tool(retry_safe)]
fn add_once(terms: Terms) -> Sum {
    workload::add(terms)
}

fn main() -> std::io::Result<()> {
    let builder = match std::env::args().nth(3).expect("a store") {
        store if store == "memory" => ServerBuilder::auto().store(Memory::new()),
        url if url.starts_with("redis:") => {
            ServerBuilder::auto().store(Redis::connect(url)?.allow_data_loss())
        }
        file => ServerBuilder::auto().store(Sqlite::open(file)?),
    };
    builder.bind(workload::address())?.serve()
}
