//! The race on stdio: a fresh server on the first core, and this program as its host on the second.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use crate::Racer;
use crate::report::leads;
use crate::results::Quartiles;
use crate::weight::{self, command_of};
use crate::workload::Workload;

pub const MARK: &str = "<!-- raced on stdio -->";

pub const RACERS: [Racer; 3] = [
    (crate::OURS.0, "ours-stdio"),
    ("`flymcprust` 0.1.1", "flymcprust-stdio"),
    ("`rmcp` 3.16", "rmcp-stdio"),
];
const ROUNDS: usize = 7;
const HEAT: Duration = Duration::from_secs(1);
/// A start takes about a millisecond, so each round takes the median of many.
const STARTS: usize = 21;

struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
    reply: String,
    calls: usize,
}

impl Server {
    fn start(program: &Path) -> Self {
        let mut command = Command::new(program);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(child.stdout.take().unwrap()),
            child,
            reply: String::new(),
            calls: 0,
        }
    }

    /// Sends `count` requests at once, each with an id of its own, and waits for all replies.
    fn ask(&mut self, workload: &Workload, count: usize) {
        let ids = self.calls..self.calls + count;
        let lines =
            ids.map(|id| workload.body.replacen("\"id\":1,", &format!("\"id\":{id},"), 1) + "\n");
        self.child.stdin.as_mut().unwrap().write_all(lines.collect::<String>().as_bytes()).unwrap();
        for _ in 0..count {
            self.reply.clear();
            self.replies.read_line(&mut self.reply).unwrap();
        }
        self.calls += count;
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A child starts on its parent's cores.
fn move_to(cores: &str) {
    let moved = Command::new("taskset").args(["-pc", cores, &process::id().to_string()]).output();
    assert!(moved.unwrap().status.success());
}

/// Microseconds of CPU for a call, and the peak of memory in MiB.
pub fn heat(program: &Path, workload: &Workload, at_once: usize) -> (f64, f64) {
    move_to("0");
    let mut server = Server::start(program);
    move_to("1");
    let started = Instant::now();
    while started.elapsed() < HEAT {
        server.ask(workload, at_once);
    }
    assert!(workload.is_answered_by(&server.reply), "{}: {:.500}", program.display(), server.reply);
    move_to("0,1");
    let cpu = crate::load::cpu_microseconds_in(&server.read("stat"));
    let status = server.read("status");
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    (cpu / server.calls as f64, peak.unwrap().parse::<f64>().unwrap() / 1024.0)
}

pub fn milliseconds_to_first_list(program: &Path, list: &Workload) -> f64 {
    let once = |_| {
        let (started, mut server) = (Instant::now(), Server::start(program));
        server.ask(list, 1);
        let elapsed = started.elapsed();
        assert!(list.is_answered_by(&server.reply), "{}: {:.500}", program.display(), server.reply);
        elapsed.as_secs_f64() * 1000.0
    };
    Quartiles::of((0..STARTS).map(once)).median()
}

pub fn race() -> String {
    for (_, program) in RACERS {
        weight::build(program);
    }
    let [add, quote, _, mut list] = Workload::shared();
    list.tools = 2;
    let run = |(_, program): Racer| {
        let program = &*command_of(program)[0];
        let ((cpu, memory), first_list) =
            (heat(program, &add, 1), milliseconds_to_first_list(program, &list));
        vec![cpu, heat(program, &add, 16).0, heat(program, &quote, 1).0, memory, first_list]
    };
    let rounds = [(); ROUNDS].map(|()| RACERS.map(run).to_vec());
    let running = [
        "`add`, µs",
        "`add`, 16 at once, µs",
        "`quote-20`, µs",
        "peak memory, MiB",
        "first list, ms",
    ];
    format!("\n{}", leads("Server CPU per call, and more", &running, &RACERS, &rounds))
}
