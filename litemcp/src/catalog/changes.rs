use crate::handler::{Definition, Kind};

/// Several changes, for [`Catalog::apply`](super::Catalog::apply). They are made in their order.
///
/// ```
/// use litemcp::{prelude::*, server::Changes};
///
/// let server = ServerBuilder::new("demo", "1.0.0").tool("sign_in", "Signs in", |_| Ok(json!({}))).build()?;
/// let sign_out = Tool::new("sign_out", "Signs out", |(), _| Ok(()));
/// server.catalog().apply(Changes::new().remove_tool("sign_in").add(sign_out))?;
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "give them to `Catalog::apply`"]
pub struct Changes(pub(super) Vec<Edit>);

#[derive(Debug)]
pub(super) enum Edit<T = Definition> {
    Put { item: T, replaces: bool },
    Remove(Kind, String),
}

impl Changes {
    /// No change yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tool, resource or prompt, whose name or URI must be free.
    #[expect(clippy::should_implement_trait, reason = "it has the name of the catalog's method")]
    pub fn add(self, definition: impl Into<Definition>) -> Self {
        self.then(Edit::Put { item: definition.into(), replaces: false })
    }

    /// Puts it in the place of the one with its name or URI, if there is one.
    pub fn replace(self, definition: impl Into<Definition>) -> Self {
        self.then(Edit::Put { item: definition.into(), replaces: true })
    }

    /// Removes a tool, if there is one.
    pub fn remove_tool(self, name: &str) -> Self {
        self.then(Edit::Remove(Kind::Tool, name.to_owned()))
    }

    /// Removes a resource or a template, by the URI that it was defined with.
    pub fn remove_resource(self, uri: &str) -> Self {
        self.then(Edit::Remove(Kind::Resource, uri.to_owned()))
    }

    /// Removes a prompt, if there is one.
    pub fn remove_prompt(self, name: &str) -> Self {
        self.then(Edit::Remove(Kind::Prompt, name.to_owned()))
    }

    fn then(mut self, edit: Edit) -> Self {
        self.0.push(edit);
        self
    }
}
