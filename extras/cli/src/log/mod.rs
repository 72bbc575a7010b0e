//! `--log`: one line of JSON for each message, each cause and each printed line.
//!
//! A line has `v`, the version of this format, then `time` and `pid`, and then:
//!
//! | Member | Holds |
//! |---|---|
//! | `in`, `out` | a message; as a string if it is malformed or has been cut |
//! | `printed` | a line that the program has printed |
//! | `causes` | an error, its source, the source of that, and so on |
//! | `repeat` | the shell command that repeats a failed call |

mod file;
mod repeat;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;
use std::{mem, process};

use litemcp::server::MessageEvent;
use serde_json::Value;

use self::file::LogFile;
use self::repeat::Repeat;
use crate::failure::{Failure, causes};
use crate::screen::warn;
use crate::secret::{longest_spelling, redact};

/// Of one message, cause or printed line.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub(crate) struct Log {
    file: Mutex<LogFile>,
    repeat: Option<Repeat>,
    /// The start of a line that is being printed.
    printed: Mutex<Vec<u8>>,
}

/// Dropping it logs what is left of the prints.
struct CopyOfPrints(Option<Box<dyn Send>>, Arc<Log>);

impl Log {
    /// `None` on a full disk, which must not stop the server.
    pub(crate) fn open(path: &Path) -> Result<Option<Arc<Self>>, Failure> {
        let why = |error| format!("cannot open the log {}: {error}", path.display());
        match LogFile::open(path) {
            Ok(file) => {
                let (file, printed) = (Mutex::new(file), Mutex::default());
                Ok(Some(Arc::new(Self { file, repeat: Repeat::of_this_program(), printed })))
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                warn(&why(error));
                Ok(None)
            }
            Err(error) => Err(Failure::new(why(error))),
        }
    }

    pub(crate) fn copy_prints(self: &Arc<Self>) -> io::Result<Box<dyn Send>> {
        let own = Arc::clone(self);
        let copying = litemcp_stdio::copy_prints(move |piece| own.print(piece))?;
        Ok(Box::new(CopyOfPrints(Some(Box::new(copying)), Arc::clone(self))))
    }

    pub(crate) fn message(&self, &MessageEvent { received, sent, error, .. }: &MessageEvent<'_>) {
        let mut members = Vec::new();
        match (received, sent) {
            (_, Some(sent)) => members.push(("out", as_json(sent))),
            (Some(received), None) => members.push(("in", as_json(received))),
            (None, None) => {}
        }
        if let Some(error) = error {
            let causes = causes(error).into_iter().map(|cause| excerpt(cause.as_bytes()));
            members.push(("causes", causes.collect::<Value>().to_string()));
            let request = received.filter(|request| request.len() <= MAX_TEXT_BYTES);
            let command =
                request.and_then(|request| self.repeat.as_ref()?.command(&as_json(request)));
            members.extend(command.map(|command| ("repeat", Value::from(command).to_string())));
        }
        self.write(&members);
    }

    pub(crate) fn failure(&self, failure: &Failure) {
        self.write(&[("causes", Value::from([excerpt(failure.message.as_bytes())]).to_string())]);
    }

    /// Whole lines are logged, so that no secret is split between two.
    fn print(&self, piece: &[u8]) {
        let mut line = self.printed.lock().unwrap_or_else(PoisonError::into_inner);
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            let room = (MAX_TEXT_BYTES + 1).saturating_sub(line.len());
            line.extend(&part[..part.len().min(room)]);
            if part.ends_with(b"\n") {
                let text = excerpt(&mem::take(&mut *line));
                if !text.trim().is_empty() {
                    self.write(&[("printed", Value::from(text.trim_end()).to_string())]);
                }
            }
        }
    }

    fn write(&self, members: &[(&str, String)]) {
        let time = humantime::format_rfc3339_millis(SystemTime::now().max(SystemTime::UNIX_EPOCH));
        let mut line = format!(r#"{{"v":1,"time":"{time}","pid":{}"#, process::id());
        for (name, json) in members {
            line.extend([",\"", name, "\":", &inert(json)]);
        }
        line += "}\n";
        // Best effort: no call fails for its log.
        let _ = self.file.lock().unwrap_or_else(PoisonError::into_inner).append(line.as_bytes());
    }
}

impl Drop for CopyOfPrints {
    fn drop(&mut self) {
        self.0 = None;
        self.1.print(b"\n");
    }
}

/// The text within its bound, and without secrets.
fn excerpt(bytes: &[u8]) -> String {
    let mut text = redact(&String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT_BYTES)]));
    if bytes.len() > MAX_TEXT_BYTES {
        let most = text.len().saturating_sub(longest_spelling());
        text.truncate((0..=most).rfind(|&end| text.is_char_boundary(end)).unwrap_or_default());
        text += " [the rest is cut]";
    }
    text
}

/// A message as it was written, if that is JSON, and otherwise as a string.
fn as_json(message: &[u8]) -> String {
    let mut text = excerpt(message);
    match text.parse::<Value>() {
        Ok(parsed) if parsed.is_object() => {
            // A client may have escaped any character of a secret.
            let plain = text.contains("\\u").then(|| parsed.to_string());
            if let Some(plain) = plain.filter(|plain| redact(plain) != *plain) {
                let hidden = redact(&plain);
                return hidden.parse().unwrap_or(Value::String(hidden)).to_string();
            }
            // JSON has these only between its tokens.
            text.retain(|c| !"\t\n\r".contains(c));
            text
        }
        _ => Value::from(text).to_string(),
    }
}

/// Escapes what a terminal would obey, or a reader would take for a line end. JSON has these only in strings.
fn inert(json: &str) -> String {
    escape_in_strings(json, |c| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'))
}

/// Each character that `is_unsafe` must be in Unicode's first plane.
fn escape_in_strings(json: &str, is_unsafe: fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(json.len());
    for part in json.split_inclusive(is_unsafe) {
        match part.chars().next_back().filter(|&last| is_unsafe(last)) {
            Some(last) => {
                let escape = format!("\\u{:04x}", u32::from(last));
                safe.extend([&part[..part.len() - last.len_utf8()], &escape]);
            }
            None => safe += part,
        }
    }
    safe
}
