//! A server as people write them: 100 typed tools, a picture and a source file, on stdio and under Cargo's own profiles.

use std::time::Instant;

use crate::Racer;
use crate::report::leads;
use crate::stdio::{heat, milliseconds_to_first_list};
use crate::weight::{build_under_own_profile, stripped, time_build};
use crate::workload::Workload;

pub const MARK: &str = "<!-- raced with 100 tools -->";

const RACERS: [Racer; 3] = [
    (crate::OURS.0, "ours-hundred"),
    ("`flymcprust` 0.1.1", "flymcprust-hundred"),
    ("`rmcp` 3.16", "rmcp-hundred"),
];
const ROUNDS: usize = 3;

/// The seconds of a build after a change to the body of one tool.
fn rebuild(program: &str, profile: &str, edit: &str) -> f64 {
    let started = Instant::now();
    let incremental = if profile == "dev" { "1" } else { "0" };
    build_under_own_profile(
        program,
        profile,
        &[("EDIT", edit), ("CARGO_INCREMENTAL", incremental)],
    );
    started.elapsed().as_secs_f64()
}

pub fn race(is_from_nothing: bool) -> String {
    for (_, program) in RACERS {
        if is_from_nothing {
            time_build(program, "release");
        }
        rebuild(program, "dev", "");
    }
    let list = Workload { tools: 102, ..Workload::shared()[3].clone() };
    let [picture, source] = Workload::files();
    let run = |round: usize, (_, program): Racer| {
        let edit = format!("edit {round}");
        let [debug, release] = ["dev", "release"].map(|profile| rebuild(program, profile, &edit));
        let (binary, megabytes) = stripped(program);
        let [picture, source] = [&picture, &source].map(|file| heat(&binary, file, 1).0);
        vec![picture, source, milliseconds_to_first_list(&binary, &list), megabytes, debug, release]
    };
    let rounds: Vec<_> =
        (0..ROUNDS).map(|round| RACERS.map(|one| run(round, one)).to_vec()).collect();
    let columns = [
        "picture of 1 MB, µs",
        "source file of 40 KB, µs",
        "first list, ms",
        "binary, MB",
        "debug build after an edit, s",
        "release build after an edit, s",
    ];
    format!("\n{}", leads("100 tools", &columns, &RACERS, &rounds))
}
