//! Carries a response from the handler's thread to the executor.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::threads::Claim;
use crate::transport::http::endpoint::{Flush, Outlet, ResponseWriter};
use crate::transport::http::response::ResponseHead;

/// While this much of a stream waits for the executor, its client counts as slow.
const MAX_QUEUED_BYTES: usize = 16 << 10;

/// The body of a [`Service`](super::Service)'s response. Dropping it cancels the call.
#[derive(Debug)]
pub struct ResponseBody(Content);

#[derive(Debug)]
enum Content {
    Whole(Option<Bytes>),
    /// With the number of bytes in the channel.
    Stream(mpsc::UnboundedReceiver<Bytes>, Arc<AtomicUsize>),
}

impl ResponseBody {
    pub(super) fn whole(bytes: Bytes) -> Self {
        Self(Content::Whole(Some(bytes).filter(|bytes| !bytes.is_empty())))
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = match &mut self.0 {
            Content::Whole(bytes) => Poll::Ready(bytes.take()),
            Content::Stream(events, queued) => events.poll_recv(cx).map(|next| {
                next.inspect(|bytes| {
                    queued.fetch_sub(bytes.len(), Relaxed);
                })
            }),
        };
        next.map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(self.0, Content::Whole(None))
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => {
                SizeHint::with_exact(bytes.as_ref().map_or(0, Bytes::len) as u64)
            }
            Content::Stream(..) => SizeHint::default(),
        }
    }
}

pub(super) fn into_http(head: &ResponseHead, body: ResponseBody) -> http::Response<ResponseBody> {
    let mut response = http::Response::new(body);
    *response.status_mut() =
        head.status.try_into().unwrap_or(http::StatusCode::INTERNAL_SERVER_ERROR);
    let content_type = head.content_type.map(|value| ("Content-Type", value));
    for (name, value) in
        head.headers.iter().map(|(name, value)| (*name, &**value)).chain(content_type)
    {
        if let (Ok(name), Ok(value)) = (name.parse::<http::HeaderName>(), value.parse()) {
            response.headers_mut().append(name, value);
        }
    }
    response
}

/// A reply that counts against the budget until the embedding server has let go of it.
struct Claimed {
    bytes: Vec<u8>,
    _claim: Option<Arc<Claim>>,
}

impl AsRef<[u8]> for Claimed {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn claimed(bytes: &[u8], claim: Option<Arc<Claim>>) -> Bytes {
    Bytes::from_owner(Claimed { bytes: bytes.to_vec(), _claim: claim })
}

/// The sending side of a streamed body.
struct Events {
    sender: mpsc::UnboundedSender<Bytes>,
    queued: Arc<AtomicUsize>,
}

impl Events {
    fn send(&self, bytes: Bytes) {
        self.queued.fetch_add(bytes.len(), Relaxed);
        let _ = self.sender.send(bytes);
    }
}

impl Outlet for Events {
    fn push(&mut self, bytes: &[u8], _is_last: bool) {
        self.send(Bytes::copy_from_slice(bytes));
    }

    fn flush(&mut self) -> Flush {
        match self.queued.load(Relaxed) {
            _ if self.sender.is_closed() => Flush::Closed,
            MAX_QUEUED_BYTES.. => Flush::Blocked,
            _ => Flush::Done,
        }
    }

    fn may_be_closed(&mut self) -> bool {
        self.sender.is_closed()
    }
}

pub(super) struct ChannelWriter {
    response: Option<oneshot::Sender<http::Response<ResponseBody>>>,
    events: Option<Events>,
    /// The request's permit among those in flight, until its response is complete.
    permit: Option<OwnedSemaphorePermit>,
}

impl ChannelWriter {
    pub(super) fn new(
        permit: OwnedSemaphorePermit,
    ) -> (Self, oneshot::Receiver<http::Response<ResponseBody>>) {
        let (response, awaited) = oneshot::channel();
        (Self { response: Some(response), events: None, permit: Some(permit) }, awaited)
    }

    fn start(&mut self, head: &ResponseHead, body: ResponseBody) {
        if let Some(response) = self.response.take() {
            let _ = response.send(into_http(head, body));
        }
    }
}

impl ResponseWriter for ChannelWriter {
    fn send(&mut self, head: &ResponseHead, body: &[u8], claim: Option<Arc<Claim>>) {
        self.permit = None;
        self.start(head, ResponseBody::whole(claimed(body, claim)));
    }

    fn open_stream(&mut self, head: &ResponseHead) {
        let ((sender, receiver), queued) = (mpsc::unbounded_channel(), Arc::default());
        self.events = Some(Events { sender, queued: Arc::clone(&queued) });
        self.start(head, ResponseBody(Content::Stream(receiver, queued)));
    }

    fn try_stream(&mut self, bytes: &[u8]) -> bool {
        let Some(events) = &mut self.events else { return true };
        let is_ready = !matches!(events.flush(), Flush::Blocked);
        if is_ready {
            events.push(bytes, false);
        }
        is_ready
    }

    fn end_stream(&mut self, bytes: &[u8], claim: Option<Arc<Claim>>) {
        self.permit = None;
        self.events.take().inspect(|events| events.send(claimed(bytes, claim)));
    }

    fn hand_over(&mut self, head: &ResponseHead) -> Option<Box<dyn Outlet>> {
        self.permit = None;
        self.open_stream(head);
        Some(Box::new(self.events.take()?))
    }

    fn is_closed(&mut self) -> bool {
        let is_closed = match &self.response {
            Some(response) => response.is_closed(),
            None => self.events.as_mut().is_none_or(Events::may_be_closed),
        };
        // A handler that goes on must not keep the place of a client that has left.
        self.permit.take_if(|_| is_closed);
        is_closed
    }
}
