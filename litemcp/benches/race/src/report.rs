//! The figures as Markdown.

use std::collections::BTreeMap;

use crate::results::{Figure, Results};
use crate::weight::{BARE, Weight};
use crate::{FLOOR, OURS, PEERS, everyone};

/// The tables stand between two of these in the page.
pub const MARK: &str = "<!-- written by the race -->";
pub const CALLS: [&str; 3] = ["add", "quote-20", "quote-2000"];
pub const CPU: Figure = |figures| figures.cpu;

fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let lines = [header.join(" | "), format!("---{}", " | ---:".repeat(header.len() - 1))];
    let lines = lines.into_iter().chain(rows.into_iter().map(|cells| cells.join(" | ")));
    lines.map(|line| ["| ", &line, " |\n"].concat()).collect()
}

/// Three digits are all that a run can tell.
pub fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

pub fn tables(results: &Results, weights: &BTreeMap<&str, Weight>) -> String {
    let tables = [
        by_workload(results, "Server CPU, µs per call", CPU),
        by_workload(results, "p99 latency, ms", |figures| figures.p99_ms),
        weight(results, weights),
        scaling(results),
    ];
    format!("\n{}", tables.join("\n"))
}

fn by_workload(results: &Results, title: &str, figure: Figure) -> String {
    let workloads = [&CALLS[..], &["list-100"]].concat();
    let row = |label: &str, cell: &dyn Fn(&'static str) -> String| {
        let cells = workloads.iter().map(|workload| cell(workload));
        [label.to_owned()].into_iter().chain(cells).collect()
    };
    let rows = everyone().map(|(label, program)| {
        row(label, &|workload| rounded(results.median((program, workload), figure)))
    });
    let closest = row("best peer ÷ this one", &|workload| {
        let ratios =
            PEERS.map(|(_, peer)| results.ratio((peer, workload), (OURS.1, workload), figure));
        ratios.iter().min_by(|a, b| a.median().total_cmp(&b.median())).unwrap().to_string()
    });
    table(&[&[title], &workloads[..]].concat(), rows.chain([closest]))
}

fn weight(results: &Results, weights: &BTreeMap<&str, Weight>) -> String {
    let rows = [OURS].into_iter().chain(PEERS).chain(BARE).map(|(label, program)| {
        let Weight { crates, megabytes, build_seconds } = weights[program];
        let heat = (program, "add");
        let peak = results.has(heat).then(|| results.median(heat, |figures| figures.peak_kib));
        vec![
            label.to_owned(),
            crates.to_string(),
            format!("{megabytes:.3}"),
            format!("{build_seconds:.0}"),
            peak.map(|kib| rounded(kib / 1024.0)).unwrap_or_default(),
        ]
    });
    table(&["Weight", "crates", "binary, MB", "clean build, s", "peak memory on `add`, MiB"], rows)
}

fn scaling(results: &Results) -> String {
    let ours = |above, below, figure| results.ratio((OURS.1, above), (OURS.1, below), figure);
    let crowded = |program| {
        results.ratio((program, "512-connections"), (program, "add"), |figures| {
            figures.calls_per_second
        })
    };
    let rows = [
        (
            "CPU on `add`, with a `tool_timeout` that is not hit ÷ without",
            ours("timeout", "add", CPU),
        ),
        ("CPU on `add`, with 1,000 tools ÷ with 2", ours("1000-tools", "add", CPU)),
        ("CPU, `quote-20000` ÷ `quote-2000`", ours("quote-20000", "quote-2000", CPU)),
        (
            "added memory, `quote-20000` ÷ `quote-2000`",
            ours("quote-20000", "quote-2000", |figures| figures.added_kib),
        ),
        ("calls per second on `add`, 512 connections ÷ 16", crowded(OURS.1)),
        ("the same for the floor", crowded(FLOOR.1)),
    ];
    let rows = rows.map(|(what, ratio)| vec![what.to_owned(), ratio.to_string()]);
    table(&["How this one scales", "ratio"], rows)
}
