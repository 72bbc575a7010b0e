//! Races litemcp against its peers, and writes the tables and the chart of `docs/performance.md`.
//!
//! `race [weight|again|short]` needs Linux, two cores, `wrk`, `taskset`, `curl`, `npm` and `redis-server`. `weight` only
//! builds and weighs. The other two keep what has been built. `short` runs three brief rounds, and only prints.

mod chart;
mod load;
#[path = "../../process.rs"]
mod process;
mod report;
mod results;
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
    [FLOOR, OURS].into_iter().chain(PEERS)
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() {
    let mode =
        env::args().nth(1).inspect(|word| assert!(["weight", "again", "short"].contains(&&**word)));
    let is_short = mode.as_deref() == Some("short");
    let (rounds, seconds) = if is_short { (3, 1) } else { (7, 2) };
    let is_from_nothing = matches!(mode.as_deref(), None | Some("weight"));
    let weights = weight::build_all(is_from_nothing);
    if is_from_nothing {
        let tables = report::weight(&weights, &weight::time_bare_servers());
        println!("{tables}");
        write_between(report::WEIGHT_MARK, &tables);
    }
    if mode.as_deref() == Some("weight") {
        return;
    }
    weight::build_others();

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
