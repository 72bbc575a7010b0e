//! `dev`: stands between a host and the server, and puts each new build in the old one's place.
//!
//! One thread, the [`Proxy`], makes all decisions. The others only read, write or build, and send it [`Event`]s.

mod build;
mod client;
mod message;
mod proxy;
mod scratch;
mod server;
mod sources;

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use self::build::{Builder, Built};
use self::proxy::Proxy;
use self::scratch::Scratch;
use crate::project::Selection;

/// How often the sources are looked at while no request comes.
const TICK: Duration = Duration::from_millis(250);
/// The rest of a longer line is dropped. That is far more than any server or host takes.
const MAX_LINE_BYTES: u64 = 128 << 20;
const MAX_QUEUED: usize = 64;

#[derive(clap::Args)]
pub struct Dev {
    /// What the server is started with
    #[arg(last = true)]
    arguments: Vec<OsString>,
    /// Build with optimizations
    #[arg(short, long)]
    release: bool,
    #[command(flatten)]
    selection: Selection,
}

enum Event {
    /// `None` is the end of its output.
    FromHost(Option<Vec<u8>>),
    /// With the number of the process.
    FromServer(u64, Option<Vec<u8>>),
    Built(Box<Built>),
    Signal,
}

impl Dev {
    pub fn run(self) -> Result<()> {
        let manifest = self.selection.manifest()?;
        // A mistake in Cargo.toml is reported like any other that fails the build.
        let project = self.selection.read().inspect_err(|error| log(&format!("{error:#}"))).ok();
        let target = project
            .as_ref()
            .map_or_else(|| manifest.with_file_name("target"), |own| own.target_folder.clone());
        let scratch = Scratch::new(
            &target,
            (&manifest, project.as_ref().map(|own| &own.bin), &self.arguments),
        )?;
        let (sender, events) = mpsc::sync_channel(MAX_QUEUED);
        let builder = Builder::new(self.selection, self.release, manifest, sender.clone());
        read_lines(io::stdin(), sender.clone(), Event::FromHost)?;

        let signals = sender.clone();
        ctrlc::set_handler(move || _ = signals.send(Event::Signal))?;

        let name = project.map_or_else(|| "server".to_owned(), |own| own.bin);
        let (mut proxy, mut next_tick) =
            (Proxy::new(name, self.arguments, builder, scratch, sender), Instant::now());
        while !proxy.is_over() {
            match events.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                Ok(event) => proxy.handle(event),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            }
            if Instant::now() >= next_tick {
                proxy.tick();
                next_tick = Instant::now() + TICK;
            }
        }
        Ok(())
    }
}

/// Sends each line that is not blank, and then `None`.
fn read_lines(
    input: impl Read + Send + 'static,
    events: SyncSender<Event>,
    event: impl Fn(Option<Vec<u8>>) -> Event + Send + 'static,
) -> io::Result<()> {
    let read = move || {
        let mut input = io::BufReader::with_capacity(64 << 10, input);
        loop {
            let mut line = Vec::new();
            if !matches!(input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line), Ok(1..))
            {
                return drop(events.send(event(None)));
            }
            if !line.ends_with(b"\n") {
                let _ = input.skip_until(b'\n');
                line.push(b'\n');
            }
            if !line.trim_ascii().is_empty() && events.send(event(Some(line))).is_err() {
                return;
            }
        }
    };
    thread::Builder::new().spawn(read).map(drop)
}

fn log(text: &str) {
    pass_on(format!("cargo litemcp: {text}\n").into_bytes());
}

/// Writes to standard error. Some hosts never read that, so what it does not take in time is dropped.
fn pass_on(bytes: Vec<u8>) {
    static QUEUE: OnceLock<SyncSender<Vec<u8>>> = OnceLock::new();
    let queue = QUEUE.get_or_init(|| {
        let (sender, queue) = mpsc::sync_channel::<Vec<u8>>(MAX_QUEUED);
        let _ = thread::Builder::new()
            .spawn(move || queue.iter().try_for_each(|bytes| io::stderr().write_all(&bytes)));
        sender
    });
    let _ = queue.try_send(bytes);
}
