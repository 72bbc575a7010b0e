//! A file of lines that several processes append to, within a bound.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::launch;

/// Of the file, and of the one that holds its earlier lines.
const MAX_BYTES: u64 = 16 << 20;
/// How many milliseconds a line waits for another process, which may have been stopped, before it is dropped.
const LOCK_ATTEMPTS: u32 = 250;

pub(super) struct LogFile {
    file: File,
    path: PathBuf,
    /// Where the earlier lines go. Absent for a device or a pipe.
    earlier: Option<PathBuf>,
    /// Whether the last line was dropped for the lock. The next one then does not wait.
    is_locked_out: bool,
}

impl LogFile {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let path = launch::absolute(path).ok_or(io::ErrorKind::InvalidFilename)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(&path)?;
        let is_file = file.metadata()?.is_file();
        #[cfg(unix)]
        if is_file {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        let mut earlier = path.clone().into_os_string();
        earlier.push(".1");
        Ok(Self { file, path, earlier: is_file.then(|| earlier.into()), is_locked_out: false })
    }

    pub(super) fn append(&mut self, line: &[u8]) -> io::Result<()> {
        if self.earlier.is_none() {
            return self.file.write_all(line);
        }
        // People delete a log to start afresh.
        if !self.path.exists() {
            *self = Self::open(&self.path)?;
        }
        self.lock()?;
        let written = self.append_while_locked(line);
        self.file.unlock().and(written)
    }

    fn lock(&mut self) -> io::Result<()> {
        for _ in 0..if self.is_locked_out { 1 } else { LOCK_ATTEMPTS } {
            match self.file.try_lock() {
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
                locked => {
                    self.is_locked_out = false;
                    return Ok(locked?);
                }
            }
        }
        self.is_locked_out = true;
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn append_while_locked(&mut self, line: &[u8]) -> io::Result<()> {
        let mut end = self.file.seek(SeekFrom::End(0))?;
        if end + line.len() as u64 > MAX_BYTES {
            // Best effort: on a full disk, the new lines matter more.
            let _ = self.copy_to_earlier();
            self.file.set_len(0)?;
            end = self.file.seek(SeekFrom::Start(0))?;
        }
        // Half a line would spoil the next one.
        self.file.write_all(line).inspect_err(|_| _ = self.file.set_len(end))
    }

    /// It is copied and not renamed, since other processes have it open.
    fn copy_to_earlier(&mut self) -> io::Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        let mut copy = NamedTempFile::new_in(earlier.parent().unwrap_or(earlier))?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy as &mut dyn Write)?;
        Ok(copy.persist(earlier).map(drop)?)
    }
}
