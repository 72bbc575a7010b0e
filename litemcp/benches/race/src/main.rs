//! Races litemcp against its peers, and writes the tables and the chart of `docs/performance.md`.
//!
//! `race [ROUNDS] [SECONDS]` needs Linux, two cores, `wrk`, `taskset` and `curl`.

mod chart;
mod load;
#[path = "../../process.rs"]
mod process;
mod report;
mod weight;
mod workload;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use crate::load::Figures;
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

/// The median of each figure, by program and workload.
pub type Medians = BTreeMap<(&'static str, &'static str), Figures>;

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() {
    let number = |index, default| {
        env::args().nth(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (rounds, seconds) = (number(1, 7), number(2, 2));
    let weights = weight::build_all();

    let (shared, own) = (Workload::shared(), Workload::own());
    let everyone = [FLOOR, OURS].into_iter().chain(PEERS);
    let heats =
        shared.iter().flat_map(|workload| everyone.clone().map(move |racer| (racer, workload)));
    let mut heats: Vec<_> = own.iter().map(|workload| (OURS, workload)).chain(heats).collect();
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for round in 1..=rounds {
        for &((_, program), workload) in &heats {
            let figures = load::run(program, workload, seconds);
            eprintln!("round {round}: {program} on {}: {figures:.1?}", workload.name);
            runs.entry((program, workload.name)).or_default().push(figures);
        }
        // Nobody is always first, or always after the same one.
        heats.reverse();
    }
    let medians: Medians =
        runs.into_iter().map(|(heat, figures)| (heat, Figures::median(&figures))).collect();

    let tables = report::tables(&medians, &weights);
    println!("{tables}");
    let docs = workspace().join("../../docs");
    fs::write(docs.join("performance.svg"), chart::draw(&medians)).unwrap();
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
