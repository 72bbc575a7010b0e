//! The folders that the host works in.

use std::env;
use std::path::{Path, PathBuf};

use litemcp::elicitation::Root;
use litemcp::prelude::*;

use super::resolve::within;
use super::{Folder, Workspace};

/// These hold projects, but are none themselves.
const PARENTS: &str = "/home /Users /root /opt /tmp /var /var/tmp /var/lib /usr /usr/local /mnt /media /srv /Volumes \
    /private /private/tmp /private/var";
/// Nothing in these is a project.
const SYSTEM_TREES: &str = "/bin /sbin /lib /lib64 /etc /proc /sys /dev /boot /snap /nix /var/log /usr/bin /usr/sbin /usr/lib \
    /usr/libexec /usr/share /usr/local/bin /System /Library /Applications /private/etc";
const WINDOWS_TREES: [&str; 6] =
    ["SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData", "APPDATA", "LOCALAPPDATA"];

impl Workspace {
    /// The host's roots, or else the current folder. Give it to `state_per_call`.
    ///
    /// The roots of a client over HTTP are ignored. The current folder is refused if it is a home folder, a system
    /// folder or the root of a file system, since desktop hosts start their servers in such places.
    pub fn of_host(ctx: &CallContext) -> Result<Self, ToolError> {
        let roots = if ctx.is_local() { ctx.optional_roots("workspace")? } else { None };
        if let Some(roots) = roots.filter(|roots| !roots.is_empty()) {
            let folders: Vec<_> =
                roots.iter().filter_map(|root| Folder::open(&root.path()?).ok()).collect();
            if folders.is_empty() {
                let all = roots.iter().take(8).map(Root::uri).collect::<Vec<_>>().join(", ");
                let why = format!("none of the host's roots is a folder here: {all}");
                return Err(ToolError::not_found(why));
            }
            return Ok(Self(folders.into()));
        }
        // The shell's name for it may lead through a link.
        let is_here =
            |own: &PathBuf| dunce::canonicalize(own).ok() == dunce::canonicalize(".").ok();
        let here = env::var_os("PWD").map(PathBuf::from).filter(is_here).unwrap_or(".".into());
        let current = Folder::open(&here).or_internal("the current folder cannot be opened")?;
        if !is_project(&current.path) {
            return Err(ToolError::forbidden(format!(
                "the host has named no folder, and {} is no project's; ask the user to start the host in the folder to work in",
                current.path.display()
            )));
        }
        Ok(Self([current].into()))
    }
}

fn is_project(folder: &Path) -> bool {
    let real = |path: PathBuf| dunce::canonicalize(&path).unwrap_or(path);
    let (home, Some(parent)) = (env::home_dir().map(real), folder.parent()) else { return false };
    let of_windows =
        WINDOWS_TREES.into_iter().filter_map(env::var_os).map(|path| real(path.into()));
    let of_macos = home.iter().map(|home| home.join("Library"));
    let mut trees = SYSTEM_TREES.split(' ').map(PathBuf::from).chain(of_windows).chain(of_macos);
    // On Windows it lies in `LOCALAPPDATA`.
    let is_temporary = cfg!(windows) && within(parent, &real(env::temp_dir())).is_some();
    let is_of_system = !is_temporary && trees.any(|tree| within(folder, &tree).is_some());
    let holds_homes = ["/home", "/Users", r"C:\Users"].map(Path::new).contains(&parent);
    let is_home = holds_homes || home.is_some_and(|home| within(&home, folder).is_some());
    !is_home && !is_of_system && !PARENTS.split(' ').any(|one| folder == Path::new(one))
}
