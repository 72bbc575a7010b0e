//! The server as a `tower::Service`.

mod body;

use std::convert::Infallible;
use std::fmt;
use std::future::poll_fn;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Buf;
use http_body::Body;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

pub use body::ResponseBody;

use self::body::{ChannelWriter, into_http};
use super::Endpoint;
use super::body_limit::BodyLimit;
use super::endpoint::{Admitted, health};
use super::response::Response;
use crate::catalog::Catalog;
use crate::json::JsonWriter;
use crate::protocol::RequestHead;
use crate::threads::deadline_after;
use crate::threads::tokio::{blocking, can_block_in_place};
use std::sync::atomic::Ordering::Relaxed;

/// A server to mount in axum, hyper or any other stack that takes a `tower::Service`, from
/// [`ServerBuilder::into_service`](crate::ServerBuilder::into_service).
///
/// It follows the same rules as the built-in server and expects the same paths, but takes `/` for the
/// endpoint too, as a nesting router leaves it. Hooks and handlers run on threads of their own, within
/// the request's runtime and span, so they never block the executor. `max_connections` bounds the
/// requests in flight; the limits on heads, on idle connections and on the time to send a request
/// are the embedding server's to keep. A `SocketAddr` in the request's extensions is its peer.
///
/// ```
/// use litemcp::prelude::*;
///
/// let mcp = ServerBuilder::new("demo", "1.0.0").tool("one", "Gives 1", |_| Ok(json!(1))).into_service()?;
/// let app: axum::Router = axum::Router::new().route_service("/mcp", mcp);
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Clone)]
pub struct Service {
    endpoint: Arc<Endpoint>,
    threads: Arc<Semaphore>,
    _end: Arc<EndOfService>,
}

/// Waits for the server's work when the last clone of the service is dropped, since the program may then end.
struct EndOfService(Arc<Endpoint>);

impl Drop for EndOfService {
    fn drop(&mut self) {
        let (dispatcher, wait) = (&self.0.dispatcher, WaitForWork(Arc::clone(&self.0)));
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return drop(wait) };
        // A runtime that is ending drives no timer and no socket, so an `async` handler must finish before that.
        if self.0.is_leaving.load(Relaxed) && dispatcher.catalog.is_async() && can_block_in_place()
        {
            blocking(|| drop(wait));
        } else if dispatcher.has_writers()
            || self.0.is_leaving.load(Relaxed)
            || !dispatcher.lifecycles().is_empty()
        {
            // A runtime waits for its blocking threads as it ends.
            runtime.spawn_blocking(move || drop(wait));
        }
    }
}

/// Waits as it is dropped, since a runtime that is ending drops a job without running it.
struct WaitForWork(Arc<Endpoint>);

impl Drop for WaitForWork {
    fn drop(&mut self) {
        let dispatcher = &self.0.dispatcher;
        if self.0.is_leaving.load(Relaxed) {
            dispatcher.await_end(dispatcher.shutdown());
        } else {
            let limit = deadline_after(Instant::now(), dispatcher.settings.drain_timeout);
            dispatcher.wait_while(limit, &|| dispatcher.has_writers());
        }
        // The observers get a moment to catch up.
        dispatcher.await_extensions(Instant::now() + Duration::from_secs(1));
    }
}

impl Service {
    pub(crate) fn new(mut endpoint: Endpoint) -> Self {
        endpoint.may_be_nested = true;
        let limit = endpoint.settings.limits.max_connections.min(Semaphore::MAX_PERMITS);
        let endpoint = Arc::new(endpoint);
        let end = Arc::new(EndOfService(Arc::clone(&endpoint)));
        Self { endpoint, threads: Arc::new(Semaphore::new(limit)), _end: end }
    }

    /// The handle that changes what this server offers.
    pub fn catalog(&self) -> Catalog {
        self.endpoint.dispatcher.catalog.clone()
    }

    /// Ends the open subscriptions, which a graceful shutdown would otherwise wait for.
    pub fn end_subscriptions(&self) {
        self.catalog().listeners().end_all();
    }

    /// Ends the subscriptions, and gives calls until the
    /// [drain deadline](crate::ServerBuilder::drain_timeout), so that a graceful shutdown has an
    /// end. It returns at once. With a [`drain_delay`](crate::ServerBuilder::drain_delay), only `/ready`
    /// changes at first.
    ///
    /// Tasks, and handlers that may write, are waited for when the last clone of the service is dropped.
    pub fn shutdown(&self) {
        self.endpoint.is_leaving.store(true, Relaxed);
        let dispatcher = Arc::clone(&self.endpoint.dispatcher);
        let drain = Box::new(move || _ = dispatcher.shutdown());
        crate::threads::workers::after(self.endpoint.settings.drain_delay, drain);
    }

    /// Shuts down with no delay, and waits for tasks and for handlers that may write, also those whose clients
    /// have left. Await it once your own server has stopped, so that `async` handlers still have their runtime.
    pub async fn finish(&self) {
        self.endpoint.is_leaving.store(true, Relaxed);
        let wait = WaitForWork(Arc::clone(&self.endpoint));
        // If the job is not run, it is dropped, which waits too.
        let _ = tokio::task::spawn_blocking(move || drop(wait)).await;
    }

    async fn respond(
        self,
        head: RequestHead,
        body: impl Body,
    ) -> Result<http::Response<ResponseBody>, Response> {
        let request = self.check_head(head).await?;
        let budget = self.endpoint.body_limit();
        let body = collect(body, &budget).await.map_err(|refusal| request.refuse(refusal))?;
        let permit = self.permit().map_err(|refusal| request.refuse(refusal))?;
        let (writer, response) = ChannelWriter::new(permit);
        let endpoint = Arc::clone(&self.endpoint);
        self.off_executor(move || {
            endpoint.answer(request, &body, &budget, writer, &mut JsonWriter::default());
        })?;
        response.await.map_err(|_| lost())
    }

    async fn check_head(&self, head: RequestHead) -> Result<Admitted, Response> {
        let settings = &self.endpoint.settings;
        let may_run_hook = settings.authenticator.is_some()
            || (settings.pages.has_hooks() && head.method() != "POST");
        if !may_run_hook || health(head.method(), head.path()).is_some() {
            return self.endpoint.check_head(head);
        }
        let (endpoint, permit) = (Arc::clone(&self.endpoint), self.permit()?);
        let (verdict, awaited) = oneshot::channel();
        self.off_executor(move || {
            let admitted = endpoint.check_head(head);
            drop(permit);
            let _ = verdict.send(admitted);
        })?;
        awaited.await.map_err(|_| lost())?
    }

    fn off_executor(&self, job: impl FnOnce() + Send + 'static) -> Result<(), Response> {
        let job = crate::threads::workers::in_current_span(Box::new(job));
        let started = self.endpoint.dispatcher.workers.run(job);
        started.map_err(|_| Response::busy("the server is out of threads"))
    }

    fn permit(&self) -> Result<OwnedSemaphorePermit, Response> {
        let limit = self.endpoint.settings.limits.max_connections;
        let busy =
            |_| Response::busy(format!("{limit} requests are in flight (`max_connections`)"));
        Arc::clone(&self.threads).try_acquire_owned().map_err(busy)
    }
}

fn lost() -> Response {
    Response::refusal(500, "internal error")
}

async fn collect(body: impl Body, budget: &BodyLimit) -> Result<Vec<u8>, Response> {
    budget.check_size(body.size_hint().lower())?;
    let (mut body, mut bytes) = (pin!(body), Vec::new());
    while let Some(frame) = poll_fn(|cx| body.as_mut().poll_frame(cx)).await {
        let frame = frame
            .map_err(|_| Response::refusal(400, "the request ended before it was complete"))?;
        if let Ok(mut data) = frame.into_data() {
            budget.grow_to(bytes.len().saturating_add(data.remaining()))?;
            bytes.extend_from_slice(&data.copy_to_bytes(data.remaining()));
        }
    }
    Ok(bytes)
}

fn head_of(parts: http::request::Parts) -> RequestHead {
    let target = parts.uri.path_and_query().map_or("/", http::uri::PathAndQuery::as_str);
    let mut head = RequestHead::new(parts.method.as_str(), target, 512);
    for (name, value) in &parts.headers {
        head.push_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
    }
    // HTTP/2 carries the host in the URI.
    if let (None, Some(authority)) = (head.header("host"), parts.uri.authority()) {
        head.push_header("host", authority.as_str());
    }
    head.peer = parts.extensions.get::<SocketAddr>().copied();
    head.extensions = Some(Arc::new(AssertUnwindSafe(parts.extensions)));
    head
}

impl<B> tower_service::Service<http::Request<B>> for Service
where
    B: Body<Data: Send> + Send + 'static,
{
    type Response = http::Response<ResponseBody>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let (parts, body) = request.into_parts();
        let response = self.clone().respond(head_of(parts), body);
        let endpoint = Arc::clone(&self.endpoint);
        Box::pin(async move {
            Ok(response.await.unwrap_or_else(|response| {
                endpoint.report(&response);
                into_http(&response.head, ResponseBody::whole(response.body.into()))
            }))
        })
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service")
            .field("path", &self.endpoint.settings.path)
            .finish_non_exhaustive()
    }
}
