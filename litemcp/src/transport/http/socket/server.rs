//! Accepts connections until it is told to stop.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::closer::POLL_INTERVAL;
use super::connection::{self, Connection};
use super::connections::{Connections, Room, all_busy, out_of_threads};
use super::scheduler::{Scheduler, ThreadForEach};
use super::spares::Spares;
use crate::catalog::Catalog;
use crate::threads::tokio;
use crate::threads::workers;
use crate::transport::http::Endpoint;
use crate::transport::http::response::Response;

/// At shutdown, a connection that was in use this recently may have a request on its way.
const IDLE_GRACE: Duration = Duration::from_millis(100);
/// After the drain deadline, the time to send the errors of the calls that it cut off.
const LAST_REPLIES: Duration = Duration::from_secs(1);
/// How long to wait for a closed connection to give back its descriptor and thread.
const SHORTAGE_PAUSE: Duration = Duration::from_millis(20);
const SHORTAGE_ATTEMPTS: usize = 5;
/// Of connections that have been accepted and have no thread yet.
const MAX_WAITING: usize = 512;

type Accepted = (TcpStream, SocketAddr);

/// A server that is bound to its address, from [`ServerBuilder::bind`](crate::ServerBuilder::bind).
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("demo", "1.0.0").bind("127.0.0.1:0")?;
/// println!("{}", server.url());
/// let handle = server.handle();
/// let serving = std::thread::spawn(move || server.serve());
///
/// handle.shutdown();
/// serving.join().unwrap()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "call `serve()` to answer requests"]
pub struct Server {
    /// One or more.
    listeners: Vec<TcpListener>,
    /// A user's socket may be shared with another process, and so is left to block.
    owns_listeners: bool,
    endpoint: Arc<Endpoint>,
    handle: ServerHandle,
}

/// Stops a [`Server`] from another thread. It is cheap to clone.
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("demo", "1.0.0").bind("127.0.0.1:0")?;
/// server.handle().shutdown();
/// server.serve()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct ServerHandle {
    address: SocketAddr,
    /// Where each listener can be reached.
    targets: Arc<[SocketAddr]>,
    /// How many threads may be blocked in `accept`.
    accepting: Arc<AtomicUsize>,
    is_leaving: Arc<AtomicBool>,
    drain_delay: Duration,
    connections: Arc<Connections>,
    spares: Arc<Spares>,
}

impl Server {
    #[cold]
    pub(crate) fn new(
        (first, others): (TcpListener, Vec<TcpListener>),
        owns_listeners: bool,
        mut endpoint: Endpoint,
    ) -> io::Result<Self> {
        let address = first.local_addr()?;
        endpoint.may_be_local = address.ip().to_canonical().is_loopback();
        let listeners: Vec<_> = [first].into_iter().chain(others).collect();
        let handle = ServerHandle {
            address,
            targets: listeners
                .iter()
                .map(|one| one.local_addr().map(reachable))
                .collect::<io::Result<_>>()?,
            accepting: Arc::default(),
            is_leaving: Arc::clone(&endpoint.is_leaving),
            drain_delay: endpoint.settings.drain_delay,
            connections: Connections::new()?,
            spares: Arc::new(Spares::new()?),
        };
        Ok(Self { listeners, owns_listeners, endpoint: Arc::new(endpoint), handle })
    }

    /// The address that it is bound to, with the port that the system chose for port 0.
    pub fn local_addr(&self) -> SocketAddr {
        self.handle.address
    }

    /// The URL that a client on this machine connects to.
    pub fn url(&self) -> String {
        format!("http://{}{}", reachable(self.handle.address), self.endpoint.settings.path)
    }

    /// The handle that stops it.
    pub fn handle(&self) -> ServerHandle {
        self.handle.clone()
    }

    /// The handle that changes what it offers.
    pub fn catalog(&self) -> Catalog {
        self.endpoint.dispatcher.catalog.clone()
    }

    /// Answers requests, and blocks until a [shutdown](ServerHandle::shutdown) has finished.
    ///
    /// Once it has started, no request and no shortage of descriptors or threads makes it return.
    /// Inside a Tokio runtime, use `serve_async`.
    #[cold]
    pub fn serve(self) -> io::Result<()> {
        let dispatcher = Arc::clone(&self.endpoint.dispatcher);
        tokio::blocking(|| {
            dispatcher.check_may_block()?;
            let _entered = dispatcher.shared.runtime.enter();
            self.accept_and_drain()
        })
    }

    /// Answers requests until `stop` is ready, and then until the shutdown has finished. It does not block the runtime.
    ///
    /// Dropping the future shuts the server down too, but does not wait for that.
    ///
    /// ```no_run
    /// use litemcp::prelude::*;
    ///
    /// #[tokio::main]
    /// async fn main() -> std::io::Result<()> {
    ///     let server = ServerBuilder::auto().bind("127.0.0.1:8080")?;
    ///     server.serve_async(tokio::signal::ctrl_c()).await
    /// }
    /// ```
    #[cfg(feature = "tokio")]
    pub async fn serve_async(self, stop: impl Future) -> io::Result<()> {
        let handle = self.handle();
        let serving = tokio::unblock(move || self.accept_and_drain());
        tokio::stop_when(serving, stop, move || handle.shutdown())
            .await
            .map_err(io::Error::other)?
    }

    fn accept_and_drain(self) -> io::Result<()> {
        let ServerHandle { connections, spares, .. } = &self.handle;
        let scheduler = match self.endpoint.settings.scheduler {
            Some(start) => start(&self.endpoint, connections)?,
            None => Box::new(ThreadForEach(Arc::clone(&self.endpoint))),
        };
        let scheduler = &*scheduler;
        thread::scope(|scope| {
            for listener in self.listeners.iter().skip(1) {
                let builder = thread::Builder::new().name("litemcp".to_owned());
                builder
                    .spawn_scoped(
                        scope,
                        workers::in_current_runtime(Box::new(|| self.accept(listener, scheduler))),
                    )
                    .inspect_err(|_| self.handle.stop())?;
            }
            self.listeners.first().inspect(|listener| self.accept(listener, scheduler));
            io::Result::Ok(())
        })?;
        spares.free_all();

        let deadline = self.endpoint.dispatcher.shutdown() + LAST_REPLIES;
        let now = Instant::now();
        for listener in &self.listeners {
            // The system has accepted these on our behalf, so their clients are already sending.
            listener.set_nonblocking(true)?;
            let waiting = std::iter::from_fn(|| listener.accept().ok());
            waiting
                .take(self.endpoint.settings.limits.max_connections)
                .for_each(|one| self.start(one, now, scheduler));
            // Another process may share the socket, and with it this mode.
            listener.set_nonblocking(false)?;
        }
        drop(self.listeners);

        connections.drain(IDLE_GRACE, deadline);
        self.endpoint
            .streams
            .await_end(LAST_REPLIES.min(deadline.saturating_duration_since(Instant::now())));
        self.endpoint.dispatcher.await_end(deadline);
        Ok(())
    }

    /// It returns when the drain begins.
    fn accept(&self, listener: &TcpListener, scheduler: &dyn Scheduler) {
        let ServerHandle { connections, spares, accepting, .. } = &self.handle;
        spares.refill();
        accepting.fetch_add(1, SeqCst);
        while !connections.draining.load(SeqCst) {
            let accepted =
                if spares.can_accept() { listener.accept() } else { Err(ErrorKind::Other.into()) };
            match accepted {
                Ok(first) if self.has_descriptors() => {
                    self.start_all(first, listener, scheduler);
                }
                Ok((stream, _)) => connections.closer.close(
                    Arc::new(stream),
                    Some(Response::busy("the server is out of file descriptors")),
                ),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset
                    ) => {}
                // A process that shares the socket has made it non-blocking.
                Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(POLL_INTERVAL),
                Err(_)
                    if connections.make_room(SHORTAGE_PAUSE) == Room::Made || spares.free_one() => {
                }
                Err(_) => {
                    connections.closer.shed();
                    thread::sleep(POLL_INTERVAL);
                }
            }
        }
        accepting.fetch_sub(1, SeqCst);
    }

    /// Accepting is quick and starting a thread is not, and the system queues only 128 connections. So
    /// all that are waiting are taken before each thread is started.
    fn start_all(&self, first: Accepted, listener: &TcpListener, scheduler: &dyn Scheduler) {
        let ServerHandle { connections, spares, .. } = &self.handle;
        let may_look = self.owns_listeners && listener.set_nonblocking(true).is_ok();
        let has_room = || {
            may_look && !connections.draining.load(SeqCst) && spares.refill() && spares.can_accept()
        };
        let mut waiting = VecDeque::from([(first, Instant::now())]);
        while let Some((accepted, arrived)) = waiting.pop_front() {
            let more = std::iter::from_fn(|| has_room().then(|| listener.accept().ok())?);
            let room = MAX_WAITING.saturating_sub(waiting.len() + 1);
            waiting.extend(more.take(room).map(|one| (one, Instant::now())));
            self.start(accepted, arrived, scheduler);
        }
        if may_look {
            let _ = listener.set_nonblocking(false);
        }
    }

    /// Whether the connection that has just been accepted leaves the spare descriptors whole.
    fn has_descriptors(&self) -> bool {
        while !self.handle.spares.refill() {
            if !self.make_room() {
                return false;
            }
        }
        true
    }

    /// Evicts an idle connection for one that has been accepted. It says `false` if every connection is busy.
    fn make_room(&self) -> bool {
        loop {
            match self.handle.connections.make_room(SHORTAGE_PAUSE) {
                Room::OnlyNewOnesIdle => thread::sleep(POLL_INTERVAL),
                room => return room == Room::Made,
            }
        }
    }

    fn start(&self, (stream, peer): Accepted, arrived: Instant, scheduler: &dyn Scheduler) {
        let (connections, limits) = (&self.handle.connections, &self.endpoint.settings.limits);
        if connection::configure(&stream, limits.io_timeout).is_err() {
            return;
        }
        let (stream, limit) = (Arc::new(stream), limits.max_connections);
        let Some(permit) = connections.acquire(Arc::clone(&stream), arrived, limit) else {
            return connections.closer.close(stream, Some(all_busy(limit)));
        };
        let mut has_evicted = false;
        for _ in 0..SHORTAGE_ATTEMPTS {
            let connection = Connection::new(Arc::clone(&permit), peer, limits.io_timeout);
            if scheduler.start(connection) {
                return;
            }
            // Marked busy, so that making room does not evict this very connection.
            permit.set_busy();
            has_evicted |= self.make_room();
            if !has_evicted {
                break;
            }
            thread::sleep(SHORTAGE_PAUSE);
            permit.set_new();
        }
        permit.close(Some(out_of_threads()));
    }
}

impl ServerHandle {
    /// Stops accepting, closes idle connections, ends subscriptions, and gives calls in flight
    /// until the [drain deadline](crate::ServerBuilder::drain_timeout). It returns at once;
    /// [`Server::serve`] returns when all that is done.
    ///
    /// With a [`drain_delay`](crate::ServerBuilder::drain_delay), only `/ready` changes at first.
    pub fn shutdown(&self) {
        if !self.is_leaving.swap(true, SeqCst) {
            let this = self.clone();
            workers::after(self.drain_delay, Box::new(move || this.stop()));
        }
    }

    fn stop(&self) {
        self.connections.draining.store(true, SeqCst);
        self.spares.free_all();
        let this = self.clone();
        workers::shared().run_or_block(Box::new(move || this.wake_acceptors()));
    }

    /// Only a connection wakes a thread that is blocked in `accept`. Another process that shares the socket may
    /// take that connection, so this goes on until each thread has woken.
    fn wake_acceptors(&self) {
        while self.accepting.load(SeqCst) > 0 {
            for target in &*self.targets {
                let attempt = TcpStream::connect_timeout(target, Duration::from_secs(1));
                if attempt.is_err_and(|error| error.kind() != ErrorKind::ConnectionRefused) {
                    self.connections.make_room(SHORTAGE_PAUSE);
                }
            }
            thread::sleep(SHORTAGE_PAUSE);
        }
    }
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl fmt::Debug for ServerHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerHandle").field("address", &self.address).finish_non_exhaustive()
    }
}
