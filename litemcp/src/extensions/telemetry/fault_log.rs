//! Tells the operator of the server's own failures, where no `on_call` hook does.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::dispatch::{AfterReply, Ended, Fault, Observer};
use crate::error::{ErrorCode, Misfit, ToolError};
use crate::text::{fit_for_log, on_one_line, shorten};
use crate::threads::{catch, lock};

const LINES_PER_WINDOW: usize = 20;
const WINDOW: Duration = Duration::from_secs(10);
const MAX_LINE_CHARS: usize = 2000;

#[derive(Default)]
pub(crate) struct FaultLog(Mutex<Window>);

#[derive(Default)]
struct Window {
    opened: Option<Instant>,
    failures: usize,
}

impl Observer for FaultLog {
    fn ended(&self, &Ended { inbound, error, .. }: &Ended<'_>) -> Option<AfterReply> {
        let (error, _entered) = (error?, inbound.enter_scope());
        // A resource is named by its template, since the variables in a URI are arguments.
        let subject = || match inbound.entry.get() {
            Some(entry) => format!("{:?}", entry.definition),
            None => fit_for_log(&inbound.method).into_owned(),
        };
        let _ = catch(|| self.note(&subject, error));
        None
    }

    fn fault(&self, fault: &Fault<'_>) {
        let _ = catch(|| self.note(&|| fault.subject.to_owned(), fault.error));
    }
}

impl FaultLog {
    /// Writes a line, unless the error is the client's own or has told the client all that is known.
    #[cold]
    fn note(&self, subject: &dyn Fn() -> String, error: &ToolError) {
        let is_own = match error.code() {
            ErrorCode::Internal => true,
            ErrorCode::Upstream | ErrorCode::Timeout | ErrorCode::RateLimited => {
                std::error::Error::source(error).is_some()
            }
            _ => false,
        };
        if !is_own {
            return;
        }
        let (count, left_out) = self.count();
        if left_out > 0 {
            write(&format!("{left_out} more failures were not logged"));
        }
        if count <= LINES_PER_WINDOW {
            let causes = error.causes().map(|cause| {
                cause.downcast_ref().map_or_else(|| cause.to_string(), Misfit::without_values)
            });
            let mut parts = vec![error.message().to_owned()];
            parts.extend(causes);
            // An `io::Error` shows the text of its source as its own.
            parts.dedup();
            write(&format!("{} failed: {}", subject(), parts.join(": ")));
        } else if count == LINES_PER_WINDOW + 1 {
            write(&format!("too many failures; logging pauses for up to {WINDOW:?}"));
        }
    }

    /// Gives this failure's number in its window, and how many a window that has just closed left out.
    fn count(&self) -> (usize, usize) {
        let (mut window, mut left_out) = (lock(&self.0), 0);
        if window.opened.is_none_or(|opened| opened.elapsed() >= WINDOW) {
            left_out = window.failures.saturating_sub(LINES_PER_WINDOW);
            *window = Window { opened: Some(Instant::now()), failures: 0 };
        }
        window.failures += 1;
        (window.failures, left_out)
    }
}

#[expect(clippy::print_stderr, reason = "the one place where the library prints")]
fn write(text: &str) {
    let short = shorten(text, MAX_LINE_CHARS);
    let line = on_one_line(&short);
    #[cfg(feature = "tracing")]
    if tracing::event_enabled!(target: "litemcp", tracing::Level::ERROR) {
        return tracing::error!(target: "litemcp", "{line}");
    }
    // One write keeps the line whole among other processes'. The macro lets a test capture it, but panics if
    // standard error is closed.
    let whole = format!("litemcp: {line}\n");
    let _ = catch(|| eprint!("{whole}"));
}
