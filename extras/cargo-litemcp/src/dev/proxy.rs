//! Decides which process gets each message, and which requests wait.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use serde_json::json;

use super::build::{Builder, Program};
use super::client::{Client, OWN_ID, STATUS_TOOL};
use super::message::{LISTEN, Message, line_of, notification};
use super::scratch::Scratch;
use super::server::Server;
use super::{Event, log};

/// How long an urgent request waits for a build. Hosts give a server 10 seconds and more for several of them.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long a new process waits for an idle old one, which may hold a lock or a port.
const HANDOVER: Duration = Duration::from_secs(2);
/// A crash this soon after the last restart is followed by another start only when a request comes.
const LEAST_LIFE: Duration = Duration::from_secs(10);
/// Some hosts wait longer for a call that reports progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// A process that has not started within this, or ended, is killed.
const MAX_START_OR_END: Duration = Duration::from_secs(60);
/// How long an old process is kept for a task or a question that the host does not come back to.
const MAX_UNFINISHED: Duration = Duration::from_secs(15 * 60);
const MAX_WAITING: usize = 1024;

pub(super) struct Proxy {
    client: Client,
    builder: Builder,
    arguments: Vec<OsString>,
    events: SyncSender<Event>,
    waiting: VecDeque<Waiting>,
    /// The process of the last good build.
    current: Option<Server>,
    /// Earlier ones, which finish their calls, each with the time at which it was told to end.
    retired: Vec<(Server, Instant)>,
    started_count: u64,
    /// When the last process ended unasked, and why. That holds for each request which had come by then.
    crash: Option<(Instant, String)>,
    last_restart: Option<Instant>,
    has_input_ended: bool,
    /// It goes last, since the processes have their files in it.
    scratch: Scratch,
}

struct Waiting {
    message: Message,
    since: Instant,
    reports: u32,
}

/// What can become of a request now.
enum Readiness {
    Ready,
    Failed(String),
    NotYet,
}

impl Proxy {
    pub(super) fn new(
        name: String,
        arguments: Vec<OsString>,
        builder: Builder,
        scratch: Scratch,
        events: SyncSender<Event>,
    ) -> Self {
        let (waiting, current, retired, started_count, crash, last_restart) = Default::default();
        let client = Client::new(name, scratch.read_lists());
        Self {
            client,
            builder,
            arguments,
            events,
            waiting,
            current,
            retired,
            started_count,
            crash,
            last_restart,
            has_input_ended: false,
            scratch,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.client.is_gone
            || (self.has_input_ended
                && self.waiting.is_empty()
                && self.current.is_none()
                && self.retired.is_empty())
    }

    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::FromHost(Some(line)) => self.take_from_host(Message::new(line)),
            Event::FromHost(None) => self.has_input_ended = true,
            Event::Signal => self.client.is_gone = true,
            Event::FromServer(number, Some(line)) => {
                self.take_from_server(number, &Message::new(line));
            }
            Event::FromServer(number, None) => self.reap(number),
            Event::Built(built) => {
                self.builder.finish(*built);
                self.crash = None;
            }
        }
        self.advance();
    }

    pub(super) fn tick(&mut self) {
        if !self.has_input_ended && self.builder.is_due() {
            self.builder.start(self.scratch.folder());
        }
        self.client.notice_if_gone();
        for server in self.servers() {
            server.pass_prints_on();
            server.unfinished.retain(|_, heard| heard.elapsed() < MAX_UNFINISHED);
        }
        let starting = self
            .current
            .iter_mut()
            .filter(|server| server.unanswered_probes > 0)
            .map(|server| (server.started, server));
        let ending = self
            .retired
            .iter_mut()
            .filter(|(server, _)| server.is_ending())
            .map(|(server, since)| (*since, server));
        starting
            .chain(ending)
            .filter(|(since, _)| since.elapsed() > MAX_START_OR_END)
            .for_each(|(_, server)| server.kill());
        for waiting in self
            .waiting
            .iter_mut()
            .filter(|one| one.since.elapsed() > PROGRESS_INTERVAL * (one.reports + 1))
        {
            waiting.reports += 1;
            // The numbers stay below the server's own, which must be greater.
            let (token, progress) = (
                waiting.message.json()["params"]["_meta"]["progressToken"].take(),
                f64::from(waiting.reports) / 1e6,
            );
            if !token.is_null() {
                let params = json!({"progressToken": token, "progress": progress, "message": "Building the server"});
                self.client.send(&notification("notifications/progress", params));
            }
        }
        self.advance();
    }

    fn servers(&mut self) -> impl Iterator<Item = &mut Server> {
        self.current.iter_mut().chain(self.retired.iter_mut().map(|(server, _)| server))
    }

    fn take_from_host(&mut self, message: Message) {
        match (&message.id, &*message.method) {
            (Some(id), "") => {
                for server in self.servers().filter(|server| server.questions.contains(id)) {
                    server.questions.retain(|other| other != id);
                    server.send(&message.line);
                }
            }
            (Some(_), _) if self.waiting.len() >= MAX_WAITING => {
                self.client.send(&message.failure("Too many requests are waiting for the build."));
            }
            (Some(id), _) => {
                let name = message.continuation().unwrap_or_default();
                let owner = self
                    .servers()
                    .find(|one| !one.is_ending() && one.unfinished.contains_key(&name));
                if let Some(server) = owner {
                    server.send(&message.line);
                    server.open.insert(id.clone(), message);
                } else {
                    self.waiting.push_back(Waiting { message, since: Instant::now(), reports: 0 });
                }
            }
            (None, "notifications/cancelled") => {
                let id = message.json()["params"]["requestId"].to_string();
                self.waiting.retain(|one| one.message.id.as_ref() != Some(&id));
                self.client.end_listen(&id);
                for server in self.servers() {
                    server.open.remove(&id);
                    server.send(&message.line);
                }
            }
            (None, _) => self.current.iter().for_each(|server| server.send(&message.line)),
        }
    }

    fn take_from_server(&mut self, number: u64, message: &Message) {
        let is_current = self.current.as_ref().is_some_and(|server| server.number == number);
        let mut all =
            self.current.iter_mut().chain(self.retired.iter_mut().map(|(server, _)| server));
        let Some(server) = all.find(|server| server.number == number) else { return };
        match (&message.id, &*message.method) {
            (Some(id), "") if id[1..].starts_with(OWN_ID) => {
                server.unanswered_probes = server.unanswered_probes.saturating_sub(1);
                if is_current {
                    self.client.learn(&message.json());
                }
                if is_current && server.unanswered_probes == 0 {
                    self.scratch.save_lists(&self.client.lists);
                    self.client.announce_changes();
                }
            }
            // Each process ends its subscriptions as it ends itself.
            (Some(id), "") if self.client.has_listen(id) => {
                if is_current || self.has_input_ended {
                    self.client.end_listen(id);
                    self.client.send_line(&message.line);
                }
            }
            (Some(id), "") => match server.close(id, message) {
                Some(request) => self.client.pass_reply(&request, message),
                None if is_current => self.client.send_line(&message.line),
                None => {}
            },
            (None, "notifications/subscriptions/acknowledged")
                if !self.client.acknowledge(&message.json()) => {}
            // What the server prints before it takes its streams.
            (None, "malformed") => super::pass_on(message.line.clone()),
            (id, _) => {
                server.questions.extend(id.clone());
                self.client.send_line(&message.line);
            }
        }
    }

    fn reap(&mut self, number: u64) {
        let current = self.current.take_if(|server| server.number == number);
        let is_crash = current.is_some();
        let retired = self.retired.extract_if(.., |(server, _)| server.number == number).next();
        let Some(mut server) = current.or(retired.map(|(server, _)| server)) else { return };
        let cause = server.reap();
        for request in server.open.values() {
            let text = format!(
                "The server has crashed, so this call may or may not have taken effect {cause}"
            );
            self.client.send(&request.failure(&text));
        }
        if !is_crash {
            return;
        }
        let has_served = server.unanswered_probes == 0;
        log(if has_served { "the server has crashed" } else { "the server has not started" });
        if has_served && self.last_restart.is_none_or(|last| last.elapsed() > LEAST_LIFE) {
            self.last_restart = Some(Instant::now());
        } else {
            self.crash =
                Some((Instant::now(), format!("The server does not stay running {cause}")));
        }
    }

    /// Does all that has become possible.
    fn advance(&mut self) {
        let is_done = self.has_input_ended && self.waiting.is_empty();
        let latest =
            self.builder.last.as_ref().and_then(|last| last.outcome.as_ref().ok()).cloned();
        let is_outdated = |server: &mut Server| {
            is_done || latest.as_ref().is_some_and(|new| !Arc::ptr_eq(new, &server.program))
        };
        self.retired
            .extend(self.current.take_if(is_outdated).map(|server| (server, Instant::now())));
        for (server, since) in self.retired.iter_mut().filter(|(server, _)| !server.is_ending()) {
            if is_done || (server.open.is_empty() && server.unfinished.is_empty()) {
                server.tell_to_end();
                *since = Instant::now();
            }
        }
        let is_wanted = self
            .crash
            .as_ref()
            .is_none_or(|(at, _)| self.waiting.iter().any(|one| one.since > *at));
        let is_handing_over = self
            .retired
            .iter()
            .any(|(server, since)| server.is_ending() && since.elapsed() < HANDOVER);
        if let Some(program) =
            latest.filter(|_| self.current.is_none() && is_wanted && !is_done && !is_handing_over)
        {
            self.start(&program);
        }
        for waiting in std::mem::take(&mut self.waiting) {
            if let Some(still) = self.serve(waiting) {
                self.waiting.push_back(still);
            }
        }
    }

    fn start(&mut self, program: &Arc<Program>) {
        self.started_count += 1;
        match Server::start(program, &self.arguments, self.started_count, &self.events) {
            Ok(mut server) => {
                for message in self.client.introduction() {
                    server.unanswered_probes += usize::from(
                        message["id"].as_str().is_some_and(|id| id.starts_with(OWN_ID)),
                    );
                    server.send(&line_of(&message));
                }
                (self.current, self.crash) = (Some(server), None);
            }
            Err(why) => {
                self.crash = Some((Instant::now(), format!("The server cannot be started: {why}")));
            }
        }
    }

    fn readiness(&mut self, waiting: &Waiting) -> Readiness {
        if !self.builder.holds_for(waiting.since) {
            self.builder.start(self.scratch.folder());
            return Readiness::NotYet;
        }
        match (self.builder.last.as_ref().map(|last| &last.outcome), &self.current, &self.crash) {
            (Some(Err(report)), ..) => Readiness::Failed(report.clone()),
            (_, Some(server), _) if server.unanswered_probes == 0 => Readiness::Ready,
            (_, None, Some((at, why))) if *at >= waiting.since => Readiness::Failed(why.clone()),
            _ => Readiness::NotYet,
        }
    }

    /// Gives it back if it must wait on.
    fn serve(&mut self, waiting: Waiting) -> Option<Waiting> {
        let is_urgent = waiting.message.is_urgent();
        let readiness = if waiting.message.method == "ping" {
            Readiness::Ready
        } else {
            self.readiness(&waiting)
        };
        if matches!(readiness, Readiness::NotYet)
            && !(is_urgent && waiting.since.elapsed() >= PATIENCE)
        {
            return Some(waiting);
        }
        let request = waiting.message;
        let is_status = self.client.has_offered_status
            && request.method == "tools/call"
            && request.json()["params"]["name"] == STATUS_TOOL;
        match (readiness, self.current.as_mut().filter(|server| server.unanswered_probes == 0)) {
            (Readiness::Failed(why), _) if !is_urgent => self.client.send(&request.failure(&why)),
            _ if is_status => {
                let text = "The server has been built. If its tools do not appear, ask the user to restart the host.";
                self.client
                    .send(&request.reply(json!({"content": [{"type": "text", "text": text}]})));
            }
            // An urgent one runs no handler, so the process of an earlier build will do.
            (_, Some(server)) => {
                self.client.remember(&request);
                server.send(&request.line);
                if let Some(id) = request.id.clone().filter(|_| request.method != LISTEN) {
                    server.open.insert(id, request);
                }
            }
            (_, None) => {
                self.client.remember(&request);
                self.client.answer_for_server(&request);
                self.repeat_to_starting_server(&request);
            }
        }
        None
    }

    /// One that is still starting has had its introduction, which lacks this.
    fn repeat_to_starting_server(&mut self, request: &Message) {
        let (Some(server), mut again) = (&mut self.current, request.json()) else { return };
        if request.method != LISTEN {
            again["id"] = format!("{OWN_ID}late {}", again["id"]).into();
            server.unanswered_probes += 1;
        }
        server.send(&line_of(&again));
    }
}
