//! Builds each server alone and from nothing, and weighs it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crate::report::leads;
use crate::{DURABLE, EVENT_LOOP, FLOOR, OURS, PEERS, Racer, TYPESCRIPT, workspace};

pub const MARK: &str = "<!-- built by the race -->";

/// Each has its title, its rounds, and its servers with ours first.
const CLASSES: [(&str, usize, &[Racer]); 3] = [
    ("HTTP, no feature", 3, &[(OURS.0, "ours-bare"), ("`litemcp` 0.10", "namesake-bare")]),
    ("stdio, no feature", 1, &[(OURS.0, "ours-stdio-bare"), ("`sml_mcps` 0.5", "sml-stdio")]),
    ("stdio, typed", 1, &crate::stdio::RACERS),
];

fn target(program: &str) -> PathBuf {
    workspace().join("target/alone").join(program)
}

fn program_path(program: &str) -> PathBuf {
    target(program).join("release").join(program)
}

pub fn command_of(program: &str) -> Vec<PathBuf> {
    if program != TYPESCRIPT.1 {
        return vec![program_path(program)];
    }
    let folder = workspace().join("servers").join(program);
    vec![folder.join("node_modules/.bin/node"), folder.join("main.js")]
}

fn cargo(arguments: &[&str], program: &str) -> String {
    cargo_with(&[], arguments, program)
}

fn cargo_with(variables: &[(&str, &str)], arguments: &[&str], program: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    // Cargo builds a dependency from a registry or from git like this, but not one on a path, as ours is here.
    command.env("CARGO_INCREMENTAL", "0").envs(variables.iter().copied());
    command.args(arguments).current_dir(workspace()).env("CARGO_TARGET_DIR", target(program));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Those that race on HTTP.
pub fn build_all() {
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--no-package-lock", "--no-audit"]);
    assert!(
        npm.current_dir(workspace().join("servers").join(TYPESCRIPT.1)).status().unwrap().success()
    );
    for (_, program) in [OURS, EVENT_LOOP, FLOOR].into_iter().chain(PEERS) {
        build(program);
    }
    build(DURABLE);
}

/// The seconds of a build from nothing, under one of Cargo's own profiles.
pub fn time_build(program: &str, profile: &str) -> f64 {
    let _ = fs::remove_dir_all(target(&format!("{program}-timed")));
    let started = Instant::now();
    build_under_own_profile(program, profile, &[]);
    started.elapsed().as_secs_f64()
}

pub fn build_under_own_profile(program: &str, profile: &str, variables: &[(&str, &str)]) {
    let defaults = ["lto=false", "codegen-units=16", "strip=false"]
        .map(|own| format!("--config=profile.release.{own}"));
    let mut arguments = vec!["build", "--profile", profile, "--package", program, "--bin", program];
    arguments.extend(defaults.iter().map(String::as_str));
    cargo_with(variables, &arguments, &format!("{program}-timed"));
}

/// The last release build under Cargo's own profile without its symbols, and the megabytes of that.
pub fn stripped(program: &str) -> (PathBuf, f64) {
    let built = target(&format!("{program}-timed")).join("release").join(program);
    let copy = built.with_extension("stripped");
    assert!(Command::new("strip").arg(built).arg("-o").arg(&copy).status().unwrap().success());
    let bytes = fs::metadata(&copy).unwrap().len();
    (copy, bytes as f64 / 1e6)
}

/// Builds under Cargo's own profiles, as a user gets them. The servers take turns, so that a slow minute of the
/// machine costs each.
pub fn under_own_profiles() -> String {
    cargo(&["fetch"], FLOOR.1);
    let weigh = |&(_, program): &Racer| {
        let [debug, release] = ["dev", "release"].map(|profile| time_build(program, profile));
        vec![crates_of(program) as f64, stripped(program).1, debug, release]
    };
    let tables = CLASSES.map(|(title, rounds, racers)| {
        let rounds: Vec<_> = (0..rounds).map(|_| racers.iter().map(weigh).collect()).collect();
        leads(
            title,
            &["crates", "binary, MB", "debug build, s", "release build, s"],
            racers,
            &rounds,
        )
    });
    format!("\n{}", tables.join("\n"))
}

/// Those of the program and of its macros, without the server itself.
fn crates_of(package: &str) -> usize {
    let tree =
        cargo(&["tree", "--package", package, "--edges", "normal", "--prefix", "none"], package);
    let crates: BTreeSet<_> =
        tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    crates.len()
}

pub fn build(program: &str) {
    eprintln!("building {program}");
    let package = program.replace("-zod", "-bare");
    cargo(&["build", "--release", "--package", &package, "--bin", program], program);
}
