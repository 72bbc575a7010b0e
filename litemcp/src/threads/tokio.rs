//! Finds a Tokio runtime for `async fn` handlers, and avoids blocking the one that the caller is in.

use std::io;
use std::sync::OnceLock;

use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};

use crate::error::{ToolError, io_error};

/// The runtime that a server was built in, as a part of its state.
pub(crate) struct BuiltIn(pub(crate) Handle);

pub(crate) fn is_in_runtime() -> bool {
    Handle::try_current().is_ok()
}

/// The caller's runtime, if it keeps running while the caller's thread is blocked.
pub(crate) fn ambient() -> Option<Handle> {
    Handle::try_current()
        .ok()
        .filter(|handle| handle.runtime_flavor() == RuntimeFlavor::MultiThread)
}

/// Blocking such a runtime would stop every pool and client that was made in it.
pub(crate) fn refuse_to_block_single_thread() -> io::Result<()> {
    if is_in_runtime() && ambient().is_none() {
        return Err(io_error(io::ErrorKind::Other,
            "`serve()` would block this single-threaded Tokio runtime; use the multi-threaded one, \
             call it from `std::thread::spawn`, or mount the server with `into_service()`".to_owned(),
        ));
    }
    Ok(())
}

/// Lets the runtime replace this thread first, if it is a worker that a handler may be waiting for.
pub(crate) fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    let is_worker = tokio::task::try_id().is_some() && ambient().is_some();
    if is_worker { tokio::task::block_in_place(wait) } else { wait() }
}

/// The runtime for a server that was built outside any. It is started on first use.
pub(crate) fn own() -> Result<&'static Handle, ToolError> {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime.handle());
    }
    let built = Builder::new_multi_thread().thread_name("litemcp-io").enable_all().build();
    let built = built.map_err(ToolError::opaque)?;
    Ok(RUNTIME.get_or_init(|| built).handle())
}
