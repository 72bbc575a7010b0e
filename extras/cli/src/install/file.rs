//! Reads a user's settings file, and replaces it in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct SettingsFile {
    /// The file itself, so that a link to it stays a link.
    path: PathBuf,
    /// Empty if there is no file yet.
    original: String,
    /// Without a byte order mark.
    pub(super) text: String,
}

impl SettingsFile {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let path = if path.is_symlink() {
            fs::canonicalize(path).map_err(|why| {
                io::Error::other(format!("it is a link that leads nowhere: {why}"))
            })?
        } else {
            path.to_owned()
        };
        let original = read_or_empty(&path)?;
        Ok(Self { path, text: original.trim_start_matches(BYTE_ORDER_MARK).to_owned(), original })
    }

    /// Says `false`, and leaves the file, if another program has changed it since it was read.
    /// A new file is for its owner alone, since such files come to hold keys.
    pub(super) fn replace(&self, text: &str) -> io::Result<bool> {
        let mut new = NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new(".")))?;
        if let Ok(old) = fs::metadata(&self.path) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            new.as_file().set_permissions(old.permissions())?;
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Under `sudo`, the file would otherwise become root's.
                // Only root may change an owner, so this can fail.
                let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
            }
        }
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        new.write_all([mark, text].concat().as_bytes())?;
        new.as_file().sync_all()?;
        let started = Instant::now();
        while read_or_empty(&self.path)? == self.original {
            let Err(failed) = new.persist(&self.path) else { return Ok(true) };
            // Windows replaces no file while another program has it open.
            if !cfg!(windows) || started.elapsed() > PATIENCE {
                return Err(failed.error);
            }
            new = failed.file;
            thread::sleep(Duration::from_millis(10));
        }
        Ok(false)
    }
}

/// For a file that is about to get a secret. On Windows, a home folder is its owner's already.
pub(super) fn make_private(file: &Path) -> Result<(), String> {
    #[cfg(unix)]
    if let Ok(old) = fs::metadata(file) {
        use std::os::unix::fs::PermissionsExt;
        let own = fs::Permissions::from_mode(old.permissions().mode() & 0o700);
        return fs::set_permissions(file, own).map_err(|why| format!("others can read it: {why}"));
    }
    let _ = file;
    Ok(())
}

/// Makes the file's folder, and keeps out any other run of `install` until the result is dropped.
/// The file itself cannot hold the lock, since it is replaced.
pub(super) fn lock(file: &Path) -> io::Result<File> {
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Windows cannot lock a folder, but gives each user their own for temporary files.
    let lock = if cfg!(windows) {
        let shared = std::env::temp_dir().join("litemcp-install.lock");
        File::options().write(true).create(true).truncate(false).open(shared)?
    } else {
        File::open(folder)?
    };
    // Best effort: some network file systems have no locks, and `replace` still looks for a change.
    let _ = lock.lock();
    Ok(lock)
}

fn read_or_empty(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read,
    }
}
