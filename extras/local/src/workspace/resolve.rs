//! Finds the folder that a path leads into.
//!
//! `cap-std` refuses each absolute link, and each that passes through the outside. So links are followed here, and only
//! those within the folders, which tells nothing of the rest. Safety does not rest on this: what it gives is opened
//! through a `Dir`.

use std::env;
use std::path::{Component, Path, PathBuf};

use litemcp::ToolError;
use litemcp::elicitation::Root;

use super::{Folder, Workspace, shown};
use crate::Result;

/// As on Linux.
const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;

impl Workspace {
    /// The path that it gives is relative to the folder, and never empty. `last` has it follow a link at the end too.
    pub(super) fn resolve(&self, typed: &Path, last: bool) -> Result<(&Folder, PathBuf)> {
        let invalid = |why| ToolError::invalid_input(format!("{} {why}", shown(typed)));
        if typed.as_os_str().len() > MAX_PATH_BYTES {
            return Err(invalid("is too long for a path"));
        }
        let both = self.0.first().zip(expand(typed));
        let mut path =
            both.map(|(first, path)| first.path.join(path)).ok_or_else(|| self.outside(typed))?;
        for _ in 0..=MAX_LINKS {
            let has_link;
            (path, has_link) = self.follow_first_link(&path, last);
            if !has_link {
                let (folder, inner) = self.folder_of(&path).ok_or_else(|| self.outside(typed))?;
                return Ok((folder, if inner.as_os_str().is_empty() { ".".into() } else { inner }));
            }
        }
        Err(invalid("has too many links"))
    }

    /// Puts the target in the place of the first link, and says whether there was one. If not, no `..` is left.
    fn follow_first_link(&self, path: &Path, last: bool) -> (PathBuf, bool) {
        let (mut walked, mut rest) = (PathBuf::new(), dunce::simplified(path).components());
        while let Some(part) = rest.next() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = walked.pop(),
                _ => walked.push(part),
            }
            let is_alias = |folder: &&Folder| {
                within(&walked, &folder.alias).is_some_and(|inner| inner.as_os_str().is_empty())
            };
            if let Some(folder) = self.0.iter().find(is_alias) {
                walked.clone_from(&folder.path);
            } else if let Some((folder, inner)) = self.folder_of(&walked)
                && (last || rest.clone().next().is_some())
                && let Ok(target) = folder.dir.read_link_contents(inner)
            {
                walked.pop();
                return (walked.join(target).join(rest), true);
            }
        }
        (walked, false)
    }

    fn folder_of(&self, path: &Path) -> Option<(&Folder, PathBuf)> {
        self.0.iter().find_map(|folder| Some((folder, within(path, &folder.path)?)))
    }
}

/// Reads a `file:` URI and a leading `~`.
fn expand(typed: &Path) -> Option<PathBuf> {
    let is_uri =
        |text: &&str| text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("file:/"));
    match (typed.to_str().filter(is_uri), typed.strip_prefix("~")) {
        (Some(uri), _) => Root::new(uri).path(),
        (None, Ok(rest)) => Some(env::home_dir()?.join(rest)),
        (None, Err(_)) => Some(typed.to_owned()),
    }
}

/// What follows `folder` in `path`. Windows ignores case.
pub(super) fn within(path: &Path, folder: &Path) -> Option<PathBuf> {
    let mut rest = path.components();
    let is_same = |own: Component<'_>, other: Component<'_>| {
        own == other || (cfg!(windows) && own.as_os_str().eq_ignore_ascii_case(other))
    };
    folder
        .components()
        .all(|own| rest.next().is_some_and(|other| is_same(own, other)))
        .then(|| rest.collect())
}
