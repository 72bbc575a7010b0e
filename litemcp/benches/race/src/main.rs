//! Races litemcp against its peers, and writes the tables and the chart of `docs/performance.md`.
//!
//! `race [ROUNDS] [SECONDS]` needs Linux, two cores, `wrk`, `taskset` and `curl`.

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

fn everyone() -> impl Iterator<Item = Racer> {
    [FLOOR, OURS].into_iter().chain(PEERS)
}

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() {
    let number = |index, default| {
        env::args().nth(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (rounds, seconds) = (number(1, 15), number(2, 2));
    let weights = weight::build_all();

    let (shared, own, crowd) = (Workload::shared(), Workload::own(), Workload::crowd());
    let heats = shared.iter().flat_map(|workload| everyone().map(move |racer| (racer, workload)));
    let scaling =
        own.iter().map(|workload| (OURS, workload)).chain([(FLOOR, &crowd), (OURS, &crowd)]);
    let mut heats: Vec<_> = scaling.chain(heats).collect();
    let mut results = Results::default();
    for round in 1..=rounds {
        for &((_, program), workload) in &heats {
            let figures = load::run(program, workload, seconds);
            eprintln!("round {round}: {program} on {}: {figures:.1?}", workload.name);
            results.record((program, workload.name), figures);
        }
        // Nobody is always first, or always after the same one.
        heats.reverse();
    }

    let tables = report::tables(&results, &weights);
    println!("{tables}");
    let docs = workspace().join("../../docs");
    fs::write(docs.join("performance.svg"), chart::draw(&results)).unwrap();
    let page = fs::read_to_string(docs.join("performance.md")).unwrap();
    let [before, _, after] = page.split(report::MARK).collect::<Vec<_>>()[..] else {
        panic!("the page needs two marks")
    };
    fs::write(
        docs.join("performance.md"),
        [before, &format!("\n{tables}\n"), after].join(report::MARK),
    )
    .unwrap();
}
