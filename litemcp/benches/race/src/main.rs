//! Races litemcp against its peers, and writes the tables and the chart of `docs/performance.md`.
//!
//! `race [async|builds|http|hundred|stdio|weight] [again|short]` needs Linux, two cores, `wrk`, `taskset`, `curl`, `npm` and `redis-server`.
//! The first word chooses one part. `again` keeps what has been built. `short` does too, runs fewer rounds on HTTP, and only prints.

mod chart;
mod hundred;
mod load;
#[path = "../../process.rs"]
mod process;
mod report;
mod results;
mod stdio;
mod waiting;
mod weight;
mod workload;

use std::path::Path;
use std::{env, fs};

use crate::results::Results;
use crate::workload::Workload;

/// A server's label and its program.
pub type Racer = (&'static str, &'static str);

pub const FLOOR: Racer = ("floor", "floor");
pub const OURS: Racer = ("**litemcp** (this one)", "ours");
pub const EVENT_LOOP: Racer = ("**litemcp**, `event_loop()`", "ours-loop");
pub const PEERS: [Racer; 4] = [
    ("`litemcp` 0.10, derived schemas", "namesake"),
    ("`litemcp` 0.10, `zod`", "namesake-zod"),
    ("`flymcprust` 0.1.1", "on-flymcprust"),
    ("`rmcp` 3.16", "on-rmcp"),
];

/// It shows what people ask, and is never the best peer.
pub const TYPESCRIPT: Racer = ("TypeScript SDK 2.6, Node 22", "typescript");
pub const DURABLE: &str = "ours-durable";

fn everyone() -> impl Iterator<Item = Racer> {
    [FLOOR, OURS, EVENT_LOOP].into_iter().chain(PEERS)
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() {
    const PARTS: [&str; 5] = ["async", "http", "hundred", "stdio", "weight"];
    let words: Vec<_> = env::args().skip(1).collect();
    assert!(
        words.iter().all(|word| PARTS.contains(&&**word) || word == "again" || word == "short")
    );
    let has = |word: &str| words.iter().any(|given| given == word);
    let runs = |part| has(part) || !PARTS.into_iter().any(has);
    let is_from_nothing = !has("again") && !has("short");
    if runs("weight") && is_from_nothing {
        let tables = weight::under_own_profiles();
        println!("{tables}");
        write_between(weight::MARK, &tables);
    }
    if runs("stdio") {
        let tables = stdio::race();
        println!("{tables}");
        if !has("short") {
            write_between(stdio::MARK, &tables);
        }
    }
    if runs("hundred") {
        let table = hundred::race(is_from_nothing);
        println!("{table}");
        write_between(hundred::MARK, &table);
    }
    if runs("async") {
        let table = waiting::race();
        println!("{table}");
        if !has("short") {
            write_between(waiting::MARK, &table);
        }
    }
    if runs("http") {
        race_on_http(has("short"));
    }
}

fn race_on_http(is_short: bool) {
    let (rounds, seconds) = if is_short { (3, 1) } else { (7, 2) };
    weight::build_all();

    let (shared, own, crowds, retries) =
        (Workload::shared(), Workload::own(), Workload::crowds(), Workload::retries());
    let mut heats: Vec<_> = own.iter().map(|workload| (OURS.1, workload)).collect();
    for workload in shared.iter().chain(&crowds) {
        heats.extend(everyone().map(|(_, program)| (program, workload)));
    }
    heats.extend(shared.iter().map(|workload| (TYPESCRIPT.1, workload)));
    heats.extend(retries.iter().map(|workload| (DURABLE, workload)));
    let mut results = Results::default();
    for round in 1..=rounds {
        for &(program, workload) in &heats {
            let figures = load::run(program, workload, seconds);
            eprintln!("round {round}: {program} on {}: {figures:.1?}", workload.name);
            results.record((program, workload.name), figures);
        }
        // Nobody is always first, or always after the same one.
        heats.reverse();
    }

    let tables = report::tables(&results);
    println!("{tables}");
    if is_short {
        return;
    }
    fs::write(workspace().join("../../docs/performance.svg"), chart::draw(&results)).unwrap();
    write_between(report::MARK, &tables);
}

fn write_between(mark: &str, tables: &str) {
    let path = workspace().join("../../docs/performance.md");
    let page = fs::read_to_string(&path).unwrap();
    let [before, _, after] = page.split(mark).collect::<Vec<_>>()[..] else {
        panic!("the page needs two marks")
    };
    fs::write(path, [before, &format!("\n{tables}\n"), after].join(mark)).unwrap();
}
