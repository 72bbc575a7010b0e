//! HTTP/1.1 by RFC 9112, on byte slices. Whatever two parsers could read differently is refused.

mod chunked;
mod date;
mod head;
#[cfg(any(test, fuzzing))]
pub(crate) mod oracle;
mod reader;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use head::{BodyLength, Framing};
pub(crate) use reader::{Reader, Source};
pub(crate) use write::{BodyEnd, CONTINUE, write_head};
