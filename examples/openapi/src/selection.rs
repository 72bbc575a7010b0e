//! Which operations become tools.

use crate::description::Source;

// An operation must meet one value of each option that is given.
#[derive(clap::Args, Debug, Default)]
#[expect(missing_docs, reason = "clap would show a doc comment as the program's own")]
pub struct Selection {
    /// Only the operations with this tag
    #[arg(long)]
    pub tag: Vec<String>,
    /// Only the operations with this HTTP method
    #[arg(long)]
    pub method: Vec<String>,
    /// Hide a parameter or a form's field from the model, and never send it
    #[arg(long, value_name = "PARAMETER")]
    pub omit: Vec<String>,
}

impl Selection {
    pub(crate) fn takes(&self, source: &Source<'_>) -> bool {
        let meets = |values: &[String], test: &dyn Fn(&str) -> bool| {
            values.is_empty() || values.iter().any(|value| test(value))
        };
        meets(&self.tag, &|wanted| source.tags().any(|tag| tag.eq_ignore_ascii_case(wanted)))
            && meets(&self.method, &|wanted| source.method.as_str().eq_ignore_ascii_case(wanted))
    }
}
