//! The figures as Markdown.

use std::collections::BTreeMap;

use crate::load::Figures;
use crate::weight::{BARE, Weight};
use crate::{FLOOR, Medians, OURS, PEERS};

/// The tables stand between two of these in the page.
pub const MARK: &str = "<!-- written by the race -->";
pub const CALLS: [&str; 3] = ["add", "quote-20", "quote-2000"];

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

pub fn tables(medians: &Medians, weights: &BTreeMap<&str, Weight>) -> String {
    let workloads = [&CALLS[..], &["list-100"]].concat();
    let per_workload = |title, figure: fn(&Figures) -> f64| {
        let row = |label: &str, cell: &dyn Fn(&'static str) -> String| {
            [label.to_owned()]
                .into_iter()
                .chain(workloads.iter().map(|workload| cell(workload)))
                .collect()
        };
        let of = |program, workload| figure(&medians[&(program, workload)]);
        let rows = [FLOOR, OURS]
            .into_iter()
            .chain(PEERS)
            .map(|(label, program)| row(label, &|w| rounded(of(program, w))));
        let best = |workload| {
            PEERS.map(|(_, peer)| of(peer, workload)).into_iter().fold(f64::MAX, f64::min)
        };
        let ratio =
            row("best peer ÷ this one", &|w| format!("**{:.2}**", best(w) / of(OURS.1, w)));
        table(&[&[title], &workloads[..]].concat(), rows.chain([ratio]))
    };

    let weight = [OURS].into_iter().chain(PEERS).chain(BARE).map(|(label, program)| {
        let Weight { crates, megabytes, build_seconds } = weights[program];
        let peak = medians.get(&(program, "add")).map(|figures| rounded(figures.peak_kib / 1024.0));
        vec![
            label.to_owned(),
            crates.to_string(),
            format!("{megabytes:.3}"),
            format!("{build_seconds:.0}"),
            peak.unwrap_or_default(),
        ]
    });

    let ours = |workload| medians[&(OURS.1, workload)];
    let (add, large, huge) = (ours("add"), ours("quote-2000"), ours("quote-20000"));
    let scaling = [
        (
            "CPU on `add`, with a `tool_timeout` that is not hit ÷ without",
            ours("timeout").cpu / add.cpu,
        ),
        ("CPU on `add`, with 1,000 tools ÷ with 2", ours("1000-tools").cpu / add.cpu),
        ("CPU, `quote-20000` ÷ `quote-2000`", huge.cpu / large.cpu),
        ("added memory, `quote-20000` ÷ `quote-2000`", huge.added_kib / large.added_kib),
        (
            "calls per second on `add`, 512 connections ÷ 16",
            ours("512-connections").calls_per_second / add.calls_per_second,
        ),
    ];
    [
        per_workload("Server CPU, µs per call", |figures| figures.cpu),
        per_workload("p99 latency, ms", |figures| figures.p99_ms),
        table(
            &["Weight", "crates", "binary, MB", "clean build, s", "peak memory on `add`, MiB"],
            weight,
        ),
        table(
            &["How this one scales", "ratio"],
            scaling.map(|(what, ratio)| vec![what.to_owned(), format!("{ratio:.2}")]),
        ),
    ]
    .iter()
    .fold(String::new(), |all, table| all + "\n" + table)
}
