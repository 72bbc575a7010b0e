//! The race of `async` handlers that wait 20 ms. The server and `wrk` share both cores.

use crate::report::{rounded, table};
use crate::results::{Figure, Results};
use crate::workload::Workload;
use crate::{Racer, load, weight};

pub const MARK: &str = "<!-- raced while waiting -->";

const OURS: Racer = (crate::OURS.0, "ours-async");
const PEER: Racer = ("`rmcp` 3.16", "rmcp-async");
const ROUNDS: usize = 5;
const SECONDS: u32 = 5;

pub fn race() -> String {
    let (workloads, mut results, mut racers) =
        (Workload::waiting(), Results::default(), [OURS.1, PEER.1]);
    for program in racers {
        weight::build(program);
    }
    for _ in 0..ROUNDS {
        for workload in &workloads {
            for program in racers {
                results.record((program, workload.name), load::run(program, workload, SECONDS));
            }
        }
        racers.reverse();
    }
    // Each with whether more is better.
    let figures: [(&str, Figure, bool); 4] = [
        ("calls per second", |figures| figures.calls_per_second, true),
        ("p99, ms", |figures| figures.p99_ms, false),
        ("CPU per call, µs", |figures| figures.cpu, false),
        ("peak memory, MiB", |figures| figures.peak_kib / 1024.0, false),
    ];
    let rows = workloads.iter().flat_map(|workload| {
        figures.map(|(name, figure, is_more_better)| {
            let [ours, peer] = [OURS.1, PEER.1].map(|program| (program, workload.name));
            let lead = if is_more_better {
                results.ratio(ours, peer, figure)
            } else {
                results.ratio(peer, ours, figure)
            };
            let [ours, peer] = [ours, peer].map(|heat| rounded(results.median(heat, figure)));
            vec![format!("{}: {name}", workload.name), ours, peer, lead.to_string()]
        })
    });
    format!("\n{}", table(&["A handler that waits", OURS.0, PEER.0, "lead"], rows))
}
