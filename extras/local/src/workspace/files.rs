//! Reading, writing and listing.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{self, Path};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cap_std::fs::{Dir, Metadata, OpenOptions};
#[cfg(unix)]
use cap_std::fs::{MetadataExt, OpenOptionsExt};

use crate::{Result, Workspace};

const MAX_READ_BYTES: u64 = 16 << 20;
const MAX_ENTRIES: usize = 100_000;

impl Workspace {
    /// Reads a file of up to 16 MiB. A pipe or a device is refused.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        self.with(path.as_ref(), read)
    }

    /// Like [`read`](Self::read), for UTF-8 text.
    pub fn read_to_string(&self, path: impl AsRef<Path>) -> Result<String> {
        self.with(path.as_ref(), |dir, inner| {
            String::from_utf8(read(dir, inner)?).map_err(|_| invalid("it is not UTF-8 text"))
        })
    }

    /// Replaces a file in one step and keeps its permissions, or makes it and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let typed = path.as_ref().to_string_lossy();
        self.with(path.as_ref(), |dir, inner| match typed.rsplit(path::is_separator).next() {
            Some("" | ".") => Err(invalid("it names a folder")),
            _ => write(dir, inner, contents.as_ref()),
        })
    }

    /// The sorted names in a folder of up to 100,000. That of a folder ends in `/`, and that of a link never does.
    pub fn list(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        self.with(path.as_ref(), |dir, inner| {
            let mut names = Vec::new();
            for entry in dir.read_dir(inner)? {
                if names.len() == MAX_ENTRIES {
                    return Err(invalid("it has more than 100,000 entries"));
                }
                let entry = entry?;
                let end = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
                names.push(entry.file_name().to_string_lossy().into_owned() + end);
            }
            names.sort_unstable();
            Ok(names)
        })
    }
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, why)
}

fn check_is_file(metadata: &Metadata) -> io::Result<()> {
    match metadata {
        _ if metadata.is_file() => Ok(()),
        _ if metadata.is_dir() => Err(invalid("it is a folder")),
        _ => Err(invalid("it is no plain file, but a pipe, a socket or a device")),
    }
}

fn read(dir: &Dir, path: &Path) -> io::Result<Vec<u8>> {
    // Just opening a device can have an effect, and opening a pipe waits for its writer.
    check_is_file(&dir.metadata(path)?)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    let file = dir.open_with(path, options.read(true))?;
    // Another process may have swapped it meanwhile.
    check_is_file(&file.metadata()?)?;
    let mut bytes = Vec::new();
    let is_whole = file.take(MAX_READ_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_READ_BYTES;
    is_whole.then_some(bytes).ok_or_else(|| invalid("it is larger than 16 MiB"))
}

fn write(dir: &Dir, path: &Path, contents: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    let name = path.file_name().ok_or_else(|| invalid("it is a folder"))?;
    let parent = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
    let is_file = |why: &io::Error| why.kind() == ErrorKind::AlreadyExists;
    dir.create_dir_all(&parent).or_else(|why| if is_file(&why) { Ok(()) } else { Err(why) })?;
    let parent = dir.open_dir(parent)?;
    let old = match parent.symlink_metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        old => Some(old?),
    };
    old.iter().try_for_each(check_is_file)?;
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::ReadOnlyFilesystem, "it is read-only"));
    }
    let temporary = format!(".litemcp-{}-{}.tmp", process::id(), WRITES.fetch_add(1, Relaxed));
    // One that a killed process with the same id has left.
    let _ = parent.remove_file(&temporary);
    let mut file = parent.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
    let replace = || {
        if let Some(old) = &old {
            // Best effort: only root can give a file away, and only root's would otherwise be out of its owner's reach.
            #[cfg(unix)]
            let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
            file.set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.sync_all()?;
        drop(file);
        parent.rename(&temporary, &parent, name)
    };
    replace().inspect_err(|_| _ = parent.remove_file(&temporary))
}
