//! Why a command has failed, and its exit status.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::screen::{ERROR, printable};
use crate::secret::redact;

pub(crate) struct Failure {
    pub(crate) message: String,
    status: u8,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 1 }
    }

    pub(crate) fn caused_by(error: &(dyn Error + 'static)) -> Self {
        Self::new(causes(error).join(": "))
    }

    /// The command line itself was wrong.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: 2 }
    }

    /// A name that is none of `known`, with the nearest one that is.
    pub(crate) fn unknown<'k>(
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'k str>,
    ) -> Self {
        const LEAST_LIKENESS: f64 = 0.8;
        let likeness =
            known.map(|other| (strsim::jaro(&name.to_lowercase(), &other.to_lowercase()), other));
        let nearest = likeness
            .filter(|(likeness, _)| *likeness > LEAST_LIKENESS)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let hint = nearest.map_or_else(
            || "`list` shows what there is".to_owned(),
            |(_, other)| format!("did you mean `{other}`?"),
        );
        Self::usage(format!("unknown {what} `{name}`; {hint}"))
    }

    pub(crate) fn report(&self) -> ExitCode {
        // If this fails, nobody is reading.
        let _ = writeln!(
            anstream::stderr(),
            "{ERROR}error:{ERROR:#} {}",
            printable(&redact(self.message.trim_end()))
        );
        self.status.into()
    }
}

/// The error itself, its source, the source of that, and so on.
pub(crate) fn causes(error: &(dyn Error + 'static)) -> Vec<String> {
    const MOST: usize = 16;
    let chain = std::iter::successors(Some(error), |&error| error.source()).take(MOST);
    let mut texts = chain.map(ToString::to_string).collect::<Vec<_>>();
    // An `io::Error` shows the text of its source as its own.
    texts.dedup();
    texts
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}
