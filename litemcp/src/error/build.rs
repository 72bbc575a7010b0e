use std::{fmt, io};

/// Every mistake in a server's definitions and settings, each with the place where it was made.
///
/// Its `Debug` output is the same list as its `Display` output, so it reads well when `main`
/// returns it.
///
/// ```
/// use litemcp::prelude::*;
///
/// let error = ServerBuilder::new("demo", "1.0.0")
///     .tool("twice", "The first", |_| Ok(json!(1)))
///     .tool("twice", "The second", |_| Ok(json!(2)))
///     .build()
///     .unwrap_err();
/// assert!(error.to_string().contains("tool `twice`"));
/// ```
#[derive(Clone)]
pub struct BuildError {
    problems: Vec<String>,
}

impl BuildError {
    /// Fails if there is any problem.
    pub(crate) fn check(problems: Vec<String>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    /// One sentence for each mistake. The wording may improve between releases.
    pub fn problems(&self) -> impl ExactSizeIterator<Item = &str> {
        self.problems.iter().map(String::as_str)
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.problems.len();
        write!(f, "the MCP server has {count} problem{}:", if count == 1 { "" } else { "s" })?;
        self.problems.iter().try_for_each(|problem| write!(f, "\n  - {problem}"))
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The line end keeps the brace of a wrapping `io::Error` off the last problem.
        writeln!(f, "{self}")
    }
}

impl std::error::Error for BuildError {}

impl From<BuildError> for io::Error {
    fn from(error: BuildError) -> Self {
        Self::new(io::ErrorKind::InvalidInput, error)
    }
}
