use std::fmt;

use super::Issue;

/// Why a result does not fit its output schema. It is the source of the error that withholds the result.
#[derive(Debug)]
pub(crate) struct Misfit(pub(crate) Vec<Issue>);

impl Misfit {
    /// A result may repeat the arguments, which are kept out of the log.
    pub(crate) fn without_values(&self) -> String {
        let describe = |issue: &Issue| {
            let expected = issue.message().split(", got ").next().unwrap_or_default();
            Issue::new(issue.masked_path(), expected.to_owned()).to_string()
        };
        self.0.iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Misfit {}
