use std::path::Path;
use std::{fmt, io};

/// Why the skills cannot be served. It names each file, and the line if there is one.
pub struct Error(String);

impl Error {
    pub(crate) fn new(path: &Path, why: impl fmt::Display) -> Self {
        Self(format!("{}: {why}", path.display()))
    }

    /// A line for each.
    pub(crate) fn of_all(errors: &[Self]) -> Self {
        Self(errors.iter().map(|error| &*error.0).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) fn at_line(path: &Path, line: u64, why: impl fmt::Display) -> Self {
        Self(format!("{}:{line}: {why}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// This is what `main` prints when it returns one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}
