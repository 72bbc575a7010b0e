//! Tells whether any file that a build has read has changed since, without running Cargo.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

/// The time and size of a file, and on Unix the time of its last change of any kind. `None` if it is not there.
pub(super) type Stamp = Option<(SystemTime, u64, (i64, i64))>;

#[derive(Clone, Default)]
pub(super) struct Sources {
    /// Files, and folders that count with all that they hold.
    pub(super) places: Vec<PathBuf>,
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl Sources {
    pub(super) fn new(mut places: Vec<PathBuf>) -> Self {
        places.sort_unstable();
        places.dedup();
        Self { stamps: stamps(&places), places }
    }

    pub(super) fn have_changed(&self) -> bool {
        stamps(&self.places) != self.stamps
    }

    /// Whether a file was saved while a build ran, which `before` were taken for and which began at `start`.
    pub(super) fn changed_during(&self, before: &Self, start: SystemTime) -> bool {
        self.stamps.iter().any(|(path, stamp)| match before.stamps.get(path) {
            Some(earlier) => earlier != stamp,
            None => stamp.is_some_and(|(modified, ..)| modified >= start),
        })
    }

    /// Cargo misses a change that leaves a file older than the last build, as when a backup is moved back.
    pub(super) fn touch_those_made_older(&self, last_build: SystemTime) {
        for (path, old) in &self.stamps {
            let new = stamp(path);
            if new != *old && new.is_some_and(|(modified, ..)| modified < last_build) {
                // Best effort: a file that is not the user's to write was not changed by them either.
                let _ = File::options()
                    .write(true)
                    .open(path)
                    .and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
    }
}

fn stamps(places: &[PathBuf]) -> BTreeMap<PathBuf, Stamp> {
    let mut all = BTreeMap::new();
    for place in places {
        match fs::metadata(place) {
            Ok(metadata) if metadata.is_dir() => {
                let is_source = |entry: &walkdir::DirEntry| {
                    !entry.file_type().is_dir()
                        || !(entry.file_name() == ".git"
                            || entry.path().join("CACHEDIR.TAG").exists())
                };
                let files = WalkDir::new(place).into_iter().filter_entry(is_source).flatten();
                all.extend(
                    files
                        .filter(|entry| !entry.file_type().is_dir())
                        .map(|file| (file.path().to_owned(), stamp(file.path()))),
                );
            }
            metadata => _ = all.insert(place.clone(), metadata.ok().and_then(|own| stamp_of(&own))),
        }
    }
    all
}

pub(super) fn stamp(file: &Path) -> Stamp {
    stamp_of(&fs::metadata(file).ok()?)
}

fn stamp_of(metadata: &fs::Metadata) -> Stamp {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = (0, 0);
    Some((metadata.modified().ok()?, metadata.len(), changed))
}

/// The files in Cargo's list beside a program: its own sources, those of its path dependencies, and what build scripts watch.
pub(super) fn listed_beside(program: &Path) -> Option<Vec<PathBuf>> {
    let text = fs::read_to_string(program.with_extension("d")).ok()?;
    let (_, files) = text.lines().next()?.split_once(": ")?;
    let files = files.replace("\\ ", "\0");
    Some(
        files
            .split(' ')
            .filter(|file| !file.is_empty())
            .map(|file| file.replace('\0', " ").into())
            .collect(),
    )
}

/// Cargo runs a build script again for any file of its package, unless the script has named what it reads.
pub(super) fn reads_whole_package(out_dir: &Path) -> bool {
    let printed = fs::read(out_dir.with_file_name("output")).unwrap_or_default();
    !String::from_utf8_lossy(&printed).contains(":rerun-if-")
}
