//! What `dev` keeps in `litemcp-dev` of the target folder.
//!
//! Each run has a folder there for its copies of the program, since Windows cannot replace one that runs, and another
//! build may replace it anywhere. Beside those, a file has the lists that each server has given last.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

const LISTS_VERSION: u32 = 1;

pub(super) struct Scratch {
    /// Held for as long as this run lives. It is closed before its folder is removed.
    _lock: File,
    own: TempDir,
    lists: PathBuf,
}

impl Scratch {
    /// `server` tells it from the others that share the target folder.
    pub(super) fn new(target: &Path, server: impl Hash) -> io::Result<Self> {
        let all = target.join("litemcp-dev");
        fs::create_dir_all(&all)?;
        // No other run may find the new folder before it is locked.
        let starting = File::create(all.join("lock"))?;
        let _ = starting.lock();
        // A host kills its servers, and they then leave their folders.
        for other in fs::read_dir(&all)?.flatten().map(|entry| entry.path()) {
            if File::open(other.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(other);
            }
        }
        let own = tempfile::Builder::new().prefix("run-").tempdir_in(&all)?;
        let lock = File::create(own.path().join("lock"))?;
        let _ = lock.lock();
        let lists = all.join(format!(
            "{:x}.json",
            BuildHasherDefault::<DefaultHasher>::new().hash_one(server)
        ));
        Ok(Self { _lock: lock, own, lists })
    }

    pub(super) fn folder(&self) -> &Path {
        self.own.path()
    }

    /// By method. It is `null` if there are none, or they are of another version.
    pub(super) fn read_lists(&self) -> Value {
        let saved =
            fs::read_to_string(&self.lists).ok().and_then(|text| text.parse::<Value>().ok());
        saved
            .filter(|saved| saved["version"] == LISTS_VERSION)
            .map(|mut saved| saved["lists"].take())
            .unwrap_or_default()
    }

    pub(super) fn save_lists(&self, lists: &Value) {
        // Best effort: without them, a slow start only shows no tools at first.
        let _ =
            fs::write(&self.lists, json!({"version": LISTS_VERSION, "lists": lists}).to_string());
    }
}
