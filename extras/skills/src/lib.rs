//! Serves [Agent Skills](https://agentskills.io) from a litemcp server: folders of instructions, which a host loads when its
//! agent needs them.
//!
//! ```no_run
//! use litemcp::prelude::*;
//! use litemcp_skills::Skills;
//!
//! fn main() -> std::io::Result<()> {
//!     ServerBuilder::auto().extension(Skills::from_dir("skills")?).bind("127.0.0.1:8080")?.serve()
//! }
//! ```
//!
//! The Skills extension of MCP (SEP-2640) is in beta, and may still change. This crate follows the specification in
//! [ext-skills](https://github.com/modelcontextprotocol/ext-skills) at commit `2905a4c7`, without its optional
//! `resources/directory/read`.

mod error;
mod folder;
mod frontmatter;
mod methods;
mod portable;
mod skill;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use litemcp::server::Extension;

pub use self::error::Error;
use self::skill::{Files, Library};

/// The skills in a folder, for [`ServerBuilder::extension`](litemcp::ServerBuilder::extension).
///
/// Each folder that has a `SKILL.md` is a skill, at any depth, and each of its files is a resource. The files are read once,
/// and kept in memory. A skill may have 512 files and 16 MiB, as the specification says, and all skills together 256 MiB.
#[derive(Debug)]
#[must_use]
pub struct Skills(Library);

impl Skills {
    /// Reads the skills in `folder`. Files whose names start with a dot are left out, and a link is an error.
    pub fn from_dir(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        Library::new(folder, folder::read(folder)?).map(Self)
    }

    /// Hides all skills from callers who lack any of these scopes.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.add_scopes("", &scopes.into_iter().map(Into::into).collect::<Vec<_>>());
        self
    }

    /// The same for the skills in one subfolder, such as `refunds` or `teams/billing`. It fails if there are none.
    pub fn scopes_of(
        mut self,
        subfolder: &str,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, Error> {
        let start = format!("{}/", subfolder.trim_matches('/'));
        if !self.0.add_scopes(&start, &scopes.into_iter().map(Into::into).collect::<Vec<_>>()) {
            return Err(Error::new(
                Path::new(subfolder),
                "no skill is there, so it cannot have scopes",
            ));
        }
        Ok(self)
    }
}

impl From<Skills> for Extension {
    fn from(Skills(library): Skills) -> Self {
        methods::extension(&Arc::new(library))
    }
}

/// Gives `Result<Skills, Error>` for a folder that is built into the program. Its path starts at the package's `Cargo.toml`.
///
/// Cargo builds anew when one of the files changes. It does not notice a file that is only added, unless `build.rs` prints
/// `cargo::rerun-if-changed=skills`.
///
/// ```
/// use litemcp::prelude::*;
///
/// let skills = litemcp_skills::embed!("../../examples/notes/skills")?;
/// let server = ServerBuilder::new("demo", "1.0.0").extension(skills).build()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[macro_export]
macro_rules! embed {
    ($folder:literal) => {
        $crate::__embedded($folder, &$crate::__files!($folder))
    };
}

#[doc(hidden)]
pub use litemcp_skills_embed::files as __files;

#[doc(hidden)]
pub fn __embedded(folder: &str, files: &[(&str, &'static [u8])]) -> Result<Skills, Error> {
    let files: Files =
        files.iter().map(|&(path, bytes)| (path.to_owned(), Cow::Borrowed(bytes))).collect();
    Library::new(Path::new(folder), files).map(Skills)
}
