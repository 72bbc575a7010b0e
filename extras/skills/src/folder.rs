//! Reads the files of the skills in a folder, and nothing outside it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::skill::{Files, MAIN_FILE, MAX_SKILL_BYTES, MAX_TOTAL_BYTES};

pub(crate) fn read(folder: &Path) -> Result<Files, Error> {
    let paths = files_in(folder)?;
    let is_main =
        |path: &&PathBuf| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(MAIN_FILE));
    let skills: Vec<_> = paths.iter().filter(is_main).filter_map(|path| path.parent()).collect();
    if skills.is_empty() {
        let mut all = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        if let Some(hidden) = all.find(|entry| entry.file_name() == MAIN_FILE) {
            let why = "it is left out, since the name of a folder starts with a dot; give that folder itself, to serve its skills";
            return Err(Error::new(hidden.path(), why));
        }
    }
    let (mut files, mut total) = (Files::new(), 0);
    for path in paths.iter().filter(|path| skills.iter().any(|skill| path.starts_with(skill))) {
        let names: Option<Vec<_>> =
            path.strip_prefix(folder).unwrap_or(path).iter().map(OsStr::to_str).collect();
        let names = names.ok_or_else(|| Error::new(path, "its name is not UTF-8"))?;
        // One byte too many is enough to have the skill refused.
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_SKILL_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::new(path, error))?;
        total += bytes.len();
        files.insert(names.join("/"), bytes.into());
        if total > MAX_TOTAL_BYTES {
            return Err(Error::new(
                folder,
                format!("its skills have more than {} MiB", MAX_TOTAL_BYTES >> 20),
            ));
        }
    }
    Ok(files)
}

/// A link could lead out of the folder, or from an open skill into one with scopes.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry.map_err(|error| Error::new(folder, error))?;
        if entry.path_is_symlink() {
            return Err(Error::new(entry.path(), "this is a link; put a copy in its place"));
        }
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
