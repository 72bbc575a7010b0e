//! A child and all its descendants, on Unix.
//!
//! They are its process group. One that leaves the group, as a daemon does, is found on Linux by a variable that it has
//! inherited, or by its parent. A server that is killed can end nothing, so a small shell waits beside each child to do that.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{
    Pid, Signal, getpgid, kill_process, kill_process_group, test_kill_process_group,
};

/// It reads the group's id, and then waits for the end of its input, which comes when the server is gone.
const GUARD: &str = r#"
trap '' HUP INT TERM
read -r group
read -r _
for signal in TERM KILL; do
    [ -z "$group" ] || kill -s $signal -- "-$group"
    for file in $(grep -lsF "$1=" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s $signal "${file%/*}"; done
    [ $signal = KILL ] || sleep 1
done"#;

pub(super) struct Tree {
    child: Child,
    /// Absent on a system without a shell.
    guard: Option<Child>,
    /// The name of the variable.
    mark: String,
    /// Those that have been found, since one that has no mark loses its parent as that ends.
    found: Vec<Pid>,
}

impl Tree {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        static TREES: AtomicU64 = AtomicU64::new(0);
        let mark = format!("LITEMCP_RUN_{}_{}", process::id(), TREES.fetch_add(1, Relaxed));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD, "litemcp-guard", &mark]).current_dir("/").process_group(0);
        shell.env_clear().env("PATH", "/usr/bin:/bin").stdin(Stdio::piped());
        let mut guard = shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let child = command.process_group(0).env(&mark, "1").spawn();
        command.env_remove(&mark);
        let child = child.inspect_err(|_| guard.iter_mut().for_each(kill))?;
        if let Some(input) = guard.as_mut().and_then(|guard| guard.stdin.as_mut()) {
            // If this fails, the guard is gone.
            let _ = input.write_all(format!("{}\n", child.id()).as_bytes());
        }
        Ok(Self { child, guard, mark, found: Vec::new() })
    }

    /// Of the child alone.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Asks all of them to end, and after `grace` kills those that are left.
    pub(super) fn end(mut self, grace: Duration) {
        let until = Instant::now() + grace;
        let mut is_any_left = self.signal(Some(Signal::TERM));
        while is_any_left && Instant::now() < until {
            thread::sleep(Duration::from_millis(5));
            is_any_left = self.signal(None);
        }
        if is_any_left {
            self.signal(Some(Signal::KILL));
        }
        self.guard.iter_mut().chain([&mut self.child]).for_each(kill);
    }

    /// Says whether there is any to signal.
    fn signal(&mut self, signal: Option<Signal>) -> bool {
        // A child that has ended counts until it is reaped.
        let _ = self.child.try_wait();
        let group = Pid::from_child(&self.child);
        let mut others = HashSet::new();
        self.found.extend(self.marked());
        while let Some(pid) = self.found.pop() {
            self.found.extend(others.insert(pid).then(|| children(pid)).into_iter().flatten());
        }
        others.retain(|&other| getpgid(Some(other)).is_ok_and(|own| own != group));
        self.found.extend(&others);
        if let Some(signal) = signal {
            // Each fails only if there is nobody left.
            let _ = kill_process_group(group, signal);
            others.iter().map(|&other| kill_process(other, signal)).for_each(drop);
        }
        test_kill_process_group(group).is_ok() || !others.is_empty()
    }

    fn marked(&self) -> Vec<Pid> {
        let wanted = format!("{}=1", self.mark);
        let is_marked = |pid: &Pid| {
            let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            all.split(|&byte| byte == 0).any(|variable| variable == wanted.as_bytes())
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|one| Pid::from_raw(one.file_name().to_str()?.parse().ok()?));
        pids.filter(is_marked).collect()
    }
}

fn children(pid: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let all: String =
        threads.flat_map(|one| fs::read_to_string(one.path().join("children"))).collect();
    all.split(' ').filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

fn kill(child: &mut Child) {
    // It fails only for a child that has become another user's, as under `sudo`, and that cannot be waited for either.
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}
