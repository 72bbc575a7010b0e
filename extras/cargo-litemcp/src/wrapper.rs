//! Keeps two checkouts apart in one target folder.
//!
//! Cargo knows a workspace's crates by their relative paths, and so takes the other checkout's build for this one's. It does
//! tell apart the builds of different wrappers of `rustc`. So each checkout gets this program under a name of its own.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PREFIX: &str = "litemcp-rustc-";

/// The value for `RUSTC_WORKSPACE_WRAPPER`.
pub fn make(target: &Path, checkout: &Path) -> io::Result<PathBuf> {
    let (folder, hash) = (
        target.join("litemcp-wrappers"),
        BuildHasherDefault::<DefaultHasher>::new().hash_one(checkout),
    );
    let wrapper = folder.join(format!("{PREFIX}{hash:x}{}", env::consts::EXE_SUFFIX));
    if !wrapper.exists() {
        fs::create_dir_all(&folder)?;
        let (own, new) = (env::current_exe()?, tempfile::tempdir_in(folder)?);
        let copy = new.path().join("copy");
        fs::hard_link(&own, &copy).or_else(|_| fs::copy(&own, &copy).map(drop))?;
        fs::rename(copy, &wrapper)?;
    }
    Ok(wrapper)
}

/// Runs the compiler, if this program was started under such a name.
pub fn run() -> Option<ExitCode> {
    let mut words = env::args_os();
    Path::new(&words.next()?).file_name()?.to_str()?.strip_prefix(PREFIX)?;
    let status = Command::new(words.next()?).args(words).status();
    Some(if status.is_ok_and(|own| own.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
