//! Folders that a tool cannot leave.

mod files;
mod host;
mod resolve;

use std::io::ErrorKind::{InvalidFilename, InvalidInput, IsADirectory, NotADirectory};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use litemcp::{ErrorCode, ToolError};

use crate::Result;

/// One or more folders. Nothing outside them can be read, written, listed or found to exist through it.
///
/// Each method takes a path as a model writes it: relative to the first folder, absolute within any of them, or as a
/// `file://` URI. A link works if it leads to a place in the folders. Each error tells the model what was wrong.
#[derive(Clone, Debug)]
pub struct Workspace(Arc<[Folder]>);

#[derive(Debug)]
struct Folder {
    dir: Dir,
    /// With no link in it.
    path: PathBuf,
    /// As it was given, which may be through a link.
    alias: PathBuf,
}

impl Workspace {
    /// Opens the folders, of which there must be at least one.
    pub fn new(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> io::Result<Self> {
        let open = |given: &Path| {
            let named = |why| format!("cannot open the folder {}: {why}", given.display());
            Folder::open(given).map_err(|why| io::Error::new(why.kind(), named(why)))
        };
        let all = folders.into_iter().map(|given| open(given.as_ref()));
        let all = all.collect::<io::Result<Arc<[_]>>>()?;
        if all.is_empty() {
            return Err(io::Error::new(InvalidInput, "no folder was given"));
        }
        Ok(Self(all))
    }

    /// Gives the folder that holds `path`, and the path within that, for all that has no method here.
    ///
    /// No link leads out of a [`Dir`], even a later one. The path need not exist, and for a link names the link itself.
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<(&Dir, PathBuf)> {
        self.resolve(path.as_ref(), false).map(|(folder, inner)| (&folder.dir, inner))
    }

    /// The full path, for a child process, which nothing holds to the folders. `"."` gives the first folder.
    pub fn path_of(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let (folder, inner) = self.resolve(path.as_ref(), true)?;
        Ok(folder.path.join(inner).components().collect())
    }

    /// The full path of each folder.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|folder| &*folder.path)
    }

    fn outside(&self, path: &Path) -> ToolError {
        let all: Vec<_> = self.folders().map(Path::to_string_lossy).collect();
        let (path, all) = (shown(path), all.join(", "));
        ToolError::forbidden(format!("{path} is outside the folders that are allowed: {all}"))
    }

    /// Runs `work` in the folder of `path`, and words its error for the model.
    fn with<T>(&self, path: &Path, work: impl FnOnce(&Dir, &Path) -> io::Result<T>) -> Result<T> {
        let (folder, inner) = self.resolve(path, true)?;
        work(&folder.dir, &inner).map_err(|why| {
            let code = match why.kind() {
                // It comes from `cap-std`, when a link has appeared since the path was resolved.
                ErrorKind::PermissionDenied if why.raw_os_error().is_none() => {
                    return self.outside(path);
                }
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => ErrorCode::Forbidden,
                ErrorKind::NotFound => ErrorCode::NotFound,
                InvalidInput | InvalidFilename | IsADirectory | NotADirectory => {
                    ErrorCode::InvalidInput
                }
                _ => ErrorCode::Internal,
            };
            ToolError::new(code, format!("{}: {why}", shown(path)))
        })
    }
}

impl Folder {
    fn open(given: &Path) -> io::Result<Self> {
        let (path, alias) = (dunce::canonicalize(given)?, path::absolute(given)?);
        Ok(Self { dir: Dir::open_ambient_dir(&path, ambient_authority())?, path, alias })
    }
}

/// Quoted, on one line, and short.
fn shown(path: &Path) -> String {
    format!("`{:.200}`", path.to_string_lossy().replace(char::is_control, " "))
}
