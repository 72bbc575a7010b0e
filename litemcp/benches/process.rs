//! A server as a child process, and what Linux knows of it. The race and the stress run share it.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

pub struct Process {
    child: Child,
    pub address: SocketAddr,
}

impl Process {
    /// `command` is given a free address on loopback. This returns once the server listens there.
    pub fn start(command: impl FnOnce(&str) -> Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut child = command(&address.to_string()).spawn().expect("a server to run");
        while TcpStream::connect(address).is_err() {
            assert!(child.try_wait().unwrap().is_none(), "the server has ended");
            thread::sleep(Duration::from_millis(5));
        }
        Self { child, address }
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).expect("a running server")
    }

    /// A number from its status: `VmRSS` and `VmHWM` in KiB, or `Threads`.
    pub fn status(&self, name: &str) -> u64 {
        let status = self.read("status");
        let value =
            status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1));
        value.expect("a running server").parse().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
