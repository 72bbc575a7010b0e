//! The page that a call asks for.
//!
//! `Paged::new` gets no context, and must read its iterator before the handler returns. So the request is kept with
//! the thread that is in the handler.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;

use super::CURSOR;
use super::cursor::{Cursor, Digest, Secret};
use crate::dispatch::Call;
use crate::error::ToolError;
use crate::handler::{CallContext, Output};
use crate::json::{Entries, Json};
use crate::threads::lock;

pub(super) struct PageRequest {
    pub(super) bytes: usize,
    /// Whether middleware may change the page before the client gets it.
    pub(super) has_middleware: bool,
    pub(super) secret: Secret,
    /// Whether the handler has asked where to start.
    pub(super) knows_start: AtomicBool,
    pub(super) lookahead: Mutex<Lookahead>,
    /// For the first page, one that skips nothing.
    cursor: Result<Cursor, ToolError>,
}

/// Rows that end within a page may be only one batch of a query. So the handler runs once more, to see if any follow.
#[derive(Default)]
pub(super) struct Lookahead {
    pub(super) cursor: Option<Cursor>,
    /// While that run lasts: the page of the one before.
    pub(super) page: Option<Output>,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<PageRequest>>> = const { RefCell::new(None) };
}

/// It holds the request of an outer call, since a handler may call into a server itself.
pub(super) struct Entered(Option<Arc<PageRequest>>);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl PageRequest {
    pub(super) fn of<'c>(call: &Call<'c>) -> &'c Arc<Self> {
        let (context, own) = (call.context, &call.entry.definition.options.extensions);
        context.extensions.get_or_insert_with(|| {
            let is_local = context.shared.as_ref().is_some_and(|shared| shared.is_local);
            let make =
                || is_local.then(Secret::of_program).flatten().unwrap_or_else(Secret::random);
            let secret = context.state().unwrap_or_else(|_| own.get_or_insert_with(make));
            Arc::new(Self {
                bytes: context.shared.as_ref().map_or(usize::MAX, |shared| shared.page_bytes),
                has_middleware: context.per_call.has_middleware.load(Relaxed),
                cursor: cursor_of(call, secret),
                secret: secret.clone(),
                knows_start: false.into(),
                lookahead: Mutex::default(),
            })
        })
    }

    pub(super) fn enter(self: &Arc<Self>) -> Entered {
        Entered(CURRENT.replace(Some(Arc::clone(self))))
    }

    pub(super) fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Also says whether this run only looks ahead.
    pub(super) fn cursor(&self) -> Result<(Cursor, bool), ToolError> {
        match &*lock(&self.lookahead) {
            Lookahead { cursor: Some(cursor), page: Some(_) } => Ok((cursor.clone(), true)),
            _ => Ok((self.cursor.clone()?, false)),
        }
    }
}

impl CallContext {
    /// Where the page of a [`Paged::by_key`](crate::server::Paged::by_key) or
    /// [`Paged::from_upstream`](crate::server::Paged::from_upstream) begins: the last key that was sent, or a token.
    /// It is `None` for the first page. A client can read and forge it, as it can any argument.
    pub fn page_start<K: DeserializeOwned>(&self) -> Result<Option<K>, ToolError> {
        let Some(request) = self.extensions.get::<Arc<PageRequest>>() else { return Ok(None) };
        request.knows_start.store(true, Relaxed);
        let start = request.cursor()?.0.start.map(|start| serde_json::from_str(&start));
        start.transpose().map_err(|_| unknown_cursor())
    }
}

fn cursor_of(call: &Call<'_>, secret: &Secret) -> Result<Cursor, ToolError> {
    let (arguments, mut digest) =
        (call.entry.input.schema.without_defaults(call.json), Digest::default());
    let arguments = arguments.root();
    digest.add_text(call.name());
    for (name, value) in arguments.as_object().into_iter().flat_map(Entries::sorted) {
        if name != CURSOR {
            digest.add_text(name);
            digest.add(arguments.at(value));
        }
    }
    let sent = arguments.get(CURSOR).and_then(Json::as_str).filter(|text| !text.trim().is_empty());
    match sent.map(Cursor::parse) {
        None => Ok(Cursor { call: digest.finish(), ..Cursor::default() }.at(None)),
        Some(None) => Err(unknown_cursor()),
        Some(Some(cursor)) if cursor.call != digest.finish() => Err(refusal(
            "is from a call with other arguments; send those again, or leave it out to start again",
        )),
        Some(Some(cursor)) if cursor.secret.is_some_and(|name| name != secret.name()) => {
            Err(refusal("is from another process of this server; leave it out to start again"))
        }
        Some(Some(cursor)) if cursor.secret.is_some() => Ok(secret.mask(cursor)),
        Some(Some(cursor)) => Ok(cursor),
    }
}

pub(super) fn unknown_cursor() -> ToolError {
    refusal("must be the `next_cursor` of an earlier page; leave it out to start again")
}

fn refusal(why: &str) -> ToolError {
    ToolError::invalid_arguments(Vec::new()).with_issue(format!("/{CURSOR}"), why)
}
