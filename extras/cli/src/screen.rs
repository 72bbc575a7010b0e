//! Where a command prints: styled text and tables for a terminal, plain bytes for anything else.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value;
use tabwriter::TabWriter;

use crate::failure::Failure;

pub(crate) const HEADING: Style = AnsiColor::Green.on_default().bold();
pub(crate) const NAME: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();

pub(crate) struct Screen {
    stdout: File,
    colors: ColorChoice,
    pub(crate) is_json: bool,
    pub(crate) is_terminal: bool,
}

impl Screen {
    /// What a handler prints then goes to standard error, and so cannot spoil a result.
    pub(crate) fn take(is_json: bool) -> io::Result<Self> {
        // This also readies a Windows console for colours.
        let colors = anstream::stdout().current_choice();
        let stdout = litemcp_stdio::take_stdout()?;
        Ok(Self { is_terminal: stdout.is_terminal(), stdout, colors, is_json })
    }

    /// `styled` is text of our own, in which all else is [`printable`].
    pub(crate) fn print(&self, styled: &str) -> Result<(), Failure> {
        let mut text = AutoStream::new(Vec::new(), self.colors);
        writeln!(text, "{}", styled.trim_end())?;
        self.write(&text.into_inner())
    }

    /// Prints a handler's text. Only a terminal gets it with its control characters escaped.
    pub(crate) fn print_text(&self, text: &str) -> Result<(), Failure> {
        let end = if text.ends_with('\n') { "" } else { "\n" };
        let text = if self.is_terminal { printable(text) } else { text.to_owned() };
        self.write((text + end).as_bytes())
    }

    pub(crate) fn print_json(&self, value: &Value) -> Result<(), Failure> {
        self.print_text(&format!("{value:#}"))
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        match (&self.stdout).write_all(bytes) {
            // As after `| head`.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}

/// Prints on standard error, which is for whatever is no result.
pub(crate) fn tell(styled: &str) {
    // If this fails, nobody is reading.
    let _ = writeln!(anstream::stderr(), "{styled}");
}

pub(crate) fn warn(text: &str) {
    tell(&format!("{WARNING}warning:{WARNING:#} {}", printable(text)));
}

/// Escapes what a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// The text on one line, in `style`, as a table needs it.
pub(crate) fn cell(text: &str, style: Style) -> String {
    format!("{style}{}{style:#}", printable(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Lines up rows of [`cell`]s.
pub(crate) fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    line_up(&mut rows.into_iter())
}

fn line_up(rows: &mut dyn Iterator<Item = Vec<String>>) -> String {
    let mut writer = TabWriter::new(Vec::new()).ansi(true).minwidth(0);
    for row in rows {
        // A write to memory cannot fail.
        let _ = writeln!(writer, "{}", row.join("\t"));
    }
    let lined_up = writer.into_inner().unwrap_or_default();
    String::from_utf8_lossy(&lined_up).lines().fold(String::new(), |mut all, line| {
        let _ = writeln!(all, "  {}", line.trim_end());
        all
    })
}

/// A string without its quotes, nothing for `null`, and any other value as JSON.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
