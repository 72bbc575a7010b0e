//! One process of the server.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::build::{Program, last_words};
use super::message::Message;
use super::{Event, pass_on, read_lines};

/// Its file of prints is emptied past this.
const MAX_PRINTED_BYTES: u64 = 8 << 20;
const MAX_LAST_WORDS_BYTES: usize = 3000;

pub(super) struct Server {
    pub(super) number: u64,
    /// The host's requests that it has yet to answer, by id.
    pub(super) open: HashMap<String, Message>,
    /// The tasks and open questions that only it knows of, each with the time at which the host last heard of it.
    pub(super) unfinished: HashMap<String, Instant>,
    pub(super) started: Instant,
    /// The ids of its own requests to the host.
    pub(super) questions: Vec<String>,
    /// How many of the proxy's requests it has yet to answer. It gets no call before those.
    pub(super) unanswered_probes: usize,
    child: Child,
    /// Absent once it has been told to end.
    input: Option<Sender<Vec<u8>>>,
    /// Its standard error. Unlike a pipe, a file blocks nothing and loses nothing of a crash.
    printed: (NamedTempFile, File),
    pub(super) program: Arc<Program>,
}

impl Server {
    pub(super) fn start(
        program: &Arc<Program>,
        arguments: &[OsString],
        number: u64,
        events: &SyncSender<Event>,
    ) -> io::Result<Self> {
        let printed = NamedTempFile::new_in(program.folder.path())?;
        let mut command = Command::new(&program.path);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::options().append(true).open(&printed)?);
        let mut child = loop {
            match command.spawn() {
                // A child that was started during the copy holds the file open for a moment.
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                    thread::sleep(Duration::from_millis(5));
                }
                spawned => break spawned?,
            }
        };
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or(ErrorKind::BrokenPipe)?;
        read_lines(stdout, events.clone(), move |line| Event::FromServer(number, line))?;
        let (input, lines) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new()
            .spawn(move || lines.iter().try_for_each(|line| stdin.write_all(&line)))?;
        let (reader, program) = (printed.reopen()?, Arc::clone(program));
        let (open, unfinished, questions) = Default::default();
        Ok(Self {
            number,
            open,
            unfinished,
            started: Instant::now(),
            questions,
            unanswered_probes: 0,
            child,
            input: Some(input),
            printed: (printed, reader),
            program,
        })
    }

    pub(super) fn send(&self, line: &[u8]) {
        // If this fails, the end of its output is on its way.
        let _ = self.input.as_ref().map(|input| input.send(line.to_vec()));
    }

    pub(super) fn is_ending(&self) -> bool {
        self.input.is_none()
    }

    /// Ends its input, at which it finishes its work and exits. One that is stuck in its start would not notice.
    pub(super) fn tell_to_end(&mut self) {
        self.input = None;
        if self.unanswered_probes > 0 {
            self.kill();
        }
    }

    pub(super) fn kill(&mut self) {
        // It fails only if the process has ended.
        let _ = self.child.kill();
    }

    /// Takes the reply to a request of the host's, and gives that request.
    pub(super) fn close(&mut self, id: &str, reply: &Message) -> Option<Message> {
        let request = self.open.remove(id)?;
        let next = reply.continuation();
        // The reply to `tasks/update` says nothing of its task.
        if let Some(earlier) = request.continuation().filter(|_| request.method != "tasks/update") {
            self.unfinished.remove(&earlier);
        }
        self.unfinished.extend(next.map(|name| (name, Instant::now())));
        Some(request)
    }

    pub(super) fn pass_prints_on(&mut self) {
        const MOST_AT_ONCE: u64 = 256 << 10;
        let (reader, mut bytes) = (&mut self.printed.1, Vec::new());
        if Read::by_ref(reader)
            .take(MOST_AT_ONCE)
            .read_to_end(&mut bytes)
            .is_ok_and(|count| count > 0)
        {
            pass_on(bytes);
        }
        if reader.metadata().is_ok_and(|file| file.len() > MAX_PRINTED_BYTES) {
            let _ = reader.set_len(0).and_then(|()| reader.rewind());
        }
    }

    /// For one whose output has ended. Says how it has exited, and what it has printed last.
    pub(super) fn reap(&mut self) -> String {
        let until = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < until {
            thread::sleep(Duration::from_millis(1));
        }
        self.kill();
        let status =
            self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let words = last_words(self.printed.0.path(), MAX_LAST_WORDS_BYTES);
        self.pass_prints_on();
        if words.is_empty() {
            format!("({status}).")
        } else {
            format!("({status}). It has printed:\n\n{words}")
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.tell_to_end();
    }
}
