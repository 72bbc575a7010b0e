use std::fmt;

use super::Issue;

/// Why a result does not fit its output schema. It is the source of the error that withholds the result.
#[derive(Debug)]
pub(crate) struct Misfit {
    pub(crate) issues: Vec<Issue>,
    /// Whether the schema was derived from the result's type, so that an attribute can make the two agree.
    pub(crate) is_derived: bool,
}

impl Misfit {
    /// A result may repeat the arguments, which are kept out of the log.
    pub(crate) fn without_values(&self) -> String {
        let describe = |issue: &Issue| {
            let expected = issue.message().split(", got ").next().unwrap_or_default();
            Issue::new(issue.masked_path(), expected.to_owned()).to_string()
        };
        self.issues.iter().map(describe).collect::<Vec<_>>().join("; ") + self.advice()
    }

    fn advice(&self) -> &'static str {
        let says = |words| self.issues.iter().any(|issue| issue.message().starts_with(words));
        if self.is_derived && says("unknown name") {
            "; if the struct has `#[serde(tag)]`, add `#[schemars(!deny_unknown_fields)]` to it"
        } else if self.is_derived && says("expected") {
            "; if the field has `serialize_with`, add `#[schemars(with = \"..\")]` with the type that is written"
        } else {
            ""
        }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &(self.issues.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
                + self.advice()),
        )
    }
}

impl std::error::Error for Misfit {}
