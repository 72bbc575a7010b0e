//! One heat: a fresh server on the first core, and `wrk` on the second.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::process::Process;
use crate::weight::program_path;
use crate::workload::Workload;
use crate::{FLOOR, OURS, workspace};

#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// Microseconds of the server's CPU, user and system, for each call.
    pub cpu: f64,
    pub p99_ms: f64,
    pub calls_per_second: f64,
    pub peak_kib: f64,
    /// The peak, less what the server held before its first call.
    pub added_kib: f64,
}

fn scratch(name: &str, contents: &str) -> PathBuf {
    let file = workspace().join("target").join(name);
    fs::write(&file, contents).unwrap();
    file
}

fn start(program: &str, workload: &Workload) -> Process {
    let setting = if program == FLOOR.1 {
        scratch("reply.json", &checked_reply(&start(OURS.1, workload), workload)).into_os_string()
    } else {
        workload.tools.to_string().into()
    };
    Process::start(|address| {
        let mut command = Command::new("taskset");
        command.args(["-c", "0"]).arg(program_path(program)).arg(address).arg(setting);
        command.args(workload.has_timeout.then_some("timeout"));
        command
    })
}

fn output(command: &mut Command, server: &Process, workload: &Workload) -> String {
    command.args(workload.headers.iter().flat_map(|header| ["-H", header]));
    let output =
        command.arg(format!("http://{}/mcp", server.address)).output().expect("curl and wrk");
    String::from_utf8(output.stdout).unwrap()
}

fn checked_reply(server: &Process, workload: &Workload) -> String {
    let body = format!("@{}", scratch("request.json", &workload.body).display());
    let reply = output(
        Command::new("curl").args([
            "-s",
            "--noproxy",
            "*",
            "-H",
            "Expect:",
            "--data-binary",
            &body,
        ]),
        server,
        workload,
    );
    assert!(workload.is_answered_by(&reply), "a wrong reply to {}: {reply:.500}", workload.name);
    reply
}

/// Linux counts it in hundredths of a second.
fn cpu_microseconds(server: &Process) -> f64 {
    let stat = server.read("stat");
    let user_and_system = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap() * 10_000.0).sum()
}

pub fn run(program: &str, workload: &Workload, seconds: u32) -> Figures {
    let server = start(program, workload);
    let idle_kib = server.status("VmRSS");
    checked_reply(&server, workload);

    let mut wrk = Command::new("taskset");
    wrk.args(["-c", "1", "wrk", "--threads=1", "--timeout=30s", "--script"])
        .arg(workspace().join("race/wrk.lua"));
    wrk.arg(format!("--connections={}", workload.connections))
        .arg(format!("--duration={seconds}s"));
    wrk.env("BODY_FILE", scratch("request.json", &workload.body));
    let before = cpu_microseconds(&server);
    let printed = output(&mut wrk, &server, workload);
    let cpu = cpu_microseconds(&server) - before;

    let numbers: Vec<f64> =
        printed.lines().last().unwrap().split(' ').map(|number| number.parse().unwrap()).collect();
    let [calls, microseconds, p99, 0.0] = numbers[..] else {
        panic!("{program} failed calls: {printed}")
    };
    let peak_kib = server.status("VmHWM");
    Figures {
        cpu: cpu / calls,
        p99_ms: p99 / 1000.0,
        calls_per_second: calls / microseconds * 1e6,
        peak_kib: peak_kib as f64,
        added_kib: (peak_kib - idle_kib) as f64,
    }
}
