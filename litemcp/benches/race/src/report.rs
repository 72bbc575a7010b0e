//! The figures as Markdown.

use crate::results::{Figure, Quartiles, Results};
use crate::{DURABLE, EVENT_LOOP, OURS, PEERS, Racer, TYPESCRIPT, everyone};

/// The tables stand between two of these in the page.
pub const MARK: &str = "<!-- written by the race -->";
pub const CALLS: [&str; 3] = ["add", "quote-20", "quote-2000"];
pub const CPU: Figure = |figures| figures.cpu;
const THROUGHPUT: Figure = |figures| figures.calls_per_second;

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let lines = [header.join(" | "), format!("---{}", " | ---:".repeat(header.len() - 1))];
    let lines = lines.into_iter().chain(rows.into_iter().map(|cells| cells.join(" | ")));
    lines.map(|line| ["| ", &line, " |\n"].concat()).collect()
}

/// Three digits are all that a run can tell.
pub fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

pub fn tables(results: &Results) -> String {
    let (usual, crowds) = ([&CALLS[..], &["list-100"]].concat(), ["add, 512", "quote-20, 512"]);
    let tables = [
        by_workload(results, "Server CPU, µs per call", &usual, CPU, Best::Least),
        by_workload(
            results,
            "p99 latency, ms",
            &[&usual[..], &crowds].concat(),
            |figures| figures.p99_ms,
            Best::Least,
        ),
        by_workload(
            results,
            "Calls per second",
            &[&["add"][..], &crowds].concat(),
            THROUGHPUT,
            Best::Most,
        ),
        by_workload(
            results,
            "Peak memory, MiB",
            &["add", "quote-2000", "add, 512"],
            |figures| figures.peak_kib / 1024.0,
            Best::Least,
        ),
        scaling(results),
        retries(results),
    ];
    format!("\n{}", tables.join("\n"))
}

#[derive(Clone, Copy)]
enum Best {
    Least,
    Most,
}

fn by_workload(
    results: &Results,
    title: &str,
    workloads: &[&'static str],
    figure: Figure,
    best: Best,
) -> String {
    let row = |label: &str, cell: &dyn Fn(&'static str) -> String| {
        let cells = workloads.iter().map(|workload| cell(workload));
        [label.to_owned()].into_iter().chain(cells).collect()
    };
    let rows = everyone().chain([TYPESCRIPT]).map(|(label, program)| {
        row(label, &|workload| {
            let heat = Some((program, workload)).filter(|&heat| results.has(heat));
            let mark = |heat| {
                if results.median(heat, |figures| figures.failures) > 0.0 {
                    " (with errors)"
                } else {
                    ""
                }
            };
            heat.map(|heat| rounded(results.median(heat, figure)) + mark(heat)).unwrap_or_default()
        })
    });
    let forms =
        [("lead over the best peer", OURS.1), ("the same, with `event_loop()`", EVENT_LOOP.1)];
    let leads = forms.map(|(label, ours)| {
        row(label, &|workload| {
            let ratios = PEERS.map(|(_, peer)| match best {
                Best::Least => results.ratio((peer, workload), (ours, workload), figure),
                Best::Most => results.ratio((ours, workload), (peer, workload), figure),
            });
            ratios.iter().min_by(|a, b| a.median().total_cmp(&b.median())).unwrap().to_string()
        })
    });
    table(&[&[title], workloads].concat(), rows.chain(leads))
}

/// Each round has the figures of each racer, by column. The least is the best, and the first racer is ours.
pub fn leads(title: &str, columns: &[&str], racers: &[Racer], rounds: &[Vec<Vec<f64>>]) -> String {
    let row = |label: &str, cell: &dyn Fn(usize) -> String| {
        [label.to_owned()].into_iter().chain((0..columns.len()).map(cell)).collect()
    };
    let figures = racers.iter().enumerate().map(|(racer, (label, _))| {
        row(label, &|column| {
            let median = Quartiles::of(rounds.iter().map(|round| round[racer][column])).median();
            if columns[column] == "crates" { median.to_string() } else { rounded(median) }
        })
    });
    let lead = row("lead over the best peer", &|column| {
        let ratios = (1..racers.len()).map(|peer| {
            Quartiles::of(rounds.iter().map(|round| round[peer][column] / round[0][column]))
        });
        let least = ratios.min_by(|a, b| a.median().total_cmp(&b.median())).unwrap();
        if rounds.len() > 1 { least.to_string() } else { format!("**{:.2}**", least.median()) }
    });
    table(&[&[title], columns].concat(), figures.chain([lead]))
}

fn retries(results: &Results) -> String {
    let plain = (DURABLE, "plain");
    let rows = ["memory", "SQLite", "Redis"].map(|store| {
        let ratios = [
            results.ratio((DURABLE, store), plain, CPU),
            results.ratio(plain, (DURABLE, store), THROUGHPUT),
        ];
        [vec![store.to_owned()], ratios.map(|ratio| ratio.to_string()).into()].concat()
    });
    table(&["A retry-safe `add` ÷ a plain one", "server CPU", "time"], rows)
}

fn scaling(results: &Results) -> String {
    let ours = |above, below, figure| results.ratio((OURS.1, above), (OURS.1, below), figure);
    let rows = [
        (
            "CPU on `add`, with a `tool_timeout` that is not hit ÷ without",
            ours("timeout", "add", CPU),
        ),
        ("CPU on `add`, with 1,000 tools ÷ with 2", ours("1000-tools", "add", CPU)),
        ("CPU, `quote-20000` ÷ `quote-2000`", ours("quote-20000, 4", "quote-2000, 4", CPU)),
        (
            "added memory, `quote-20000` ÷ `quote-2000`",
            ours("quote-20000, 4", "quote-2000, 4", |figures| figures.added_kib),
        ),
        (
            "CPU on `add`, with `tasks` and a store ÷ without",
            results.ratio((DURABLE, "plain"), (OURS.1, "add"), CPU),
        ),
    ];
    let rows = rows.map(|(what, ratio)| vec![what.to_owned(), ratio.to_string()]);
    table(&["How this one scales", "ratio"], rows)
}
