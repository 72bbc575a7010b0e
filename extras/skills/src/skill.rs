//! Sorts files into skills, and checks those.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use litemcp::protocol::percent_encode;
use sha2::{Digest, Sha256};

use crate::Error;
use crate::frontmatter::Frontmatter;

pub(crate) const MAIN_FILE: &str = "SKILL.md";
const MAX_SKILL_FILES: usize = 512;
pub(crate) const MAX_SKILL_BYTES: usize = 16 << 20;
pub(crate) const MAX_TOTAL_BYTES: usize = 256 << 20;

/// By their paths within the folder, with `/` between the names.
pub(crate) type Files = BTreeMap<String, Cow<'static, [u8]>>;

#[derive(Debug)]
pub(crate) struct Library {
    /// By the URI of their `SKILL.md`.
    pub(crate) skills: BTreeMap<String, Skill>,
    pub(crate) files: Vec<File>,
}

#[derive(Debug)]
pub(crate) struct Skill {
    pub(crate) frontmatter: Frontmatter,
    /// The place of its `SKILL.md` in the library.
    pub(crate) main: usize,
    /// Their places in the library. Those of a skill within this one are among them.
    pub(crate) files: Vec<usize>,
}

pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) uri: String,
    pub(crate) bytes: Cow<'static, [u8]>,
    pub(crate) digest: String,
    /// The URIs of the skills that it belongs to, the outermost first. There is at least one.
    pub(crate) skills: Vec<String>,
    pub(crate) scopes: Vec<String>,
}

impl Library {
    /// Each file is in a skill. `folder` is only for errors.
    pub(crate) fn new(folder: &Path, files: Files) -> Result<Self, Error> {
        // The folder may itself be a skill, whose name then starts each path.
        let own = files
            .get(MAIN_FILE)
            .map(|bytes| Frontmatter::parse(&folder.join(MAIN_FILE), bytes, None));
        let start = own.transpose()?.map(|own| own.name + "/").unwrap_or_default();
        let mut files: Vec<_> = files
            .into_iter()
            .map(|(path, bytes)| File::new(format!("{start}{path}"), bytes))
            .collect();

        let mut folders: Vec<_> = (0..files.len())
            .filter_map(|place| {
                Some((files[place].path.strip_suffix("/SKILL.md")?.to_owned(), place))
            })
            .collect();
        folders.sort();
        let (mut skills, mut errors) = (BTreeMap::new(), Vec::new());
        for (path, main) in folders {
            let on_disk = folder.join(&files[main].path[start.len()..]);
            let parsed = Frontmatter::parse(&on_disk, &files[main].bytes, path.rsplit('/').next());
            let (uri, within) = (files[main].uri.clone(), path + "/");
            let first = files.partition_point(|file| file.path < within);
            let own: Vec<_> = (first..files.len())
                .take_while(|&place| files[place].path.starts_with(&within))
                .collect();
            if own.len() > MAX_SKILL_FILES
                || own.iter().map(|&place| files[place].bytes.len()).sum::<usize>()
                    > MAX_SKILL_BYTES
            {
                let why = format!(
                    "a skill can have at most {MAX_SKILL_FILES} files and {} MiB",
                    MAX_SKILL_BYTES >> 20
                );
                errors.push(Error::new(&on_disk, why));
            }
            for &place in &own {
                files[place].skills.push(uri.clone());
            }
            let Ok(mut frontmatter) = parsed.map_err(|error| errors.push(error)) else { continue };
            if let Some(text) = frontmatter.rewritten.take() {
                files[main].digest = digest(text.as_bytes());
                files[main].bytes = text.into_bytes().into();
            }
            skills.insert(uri, Skill { frontmatter, main, files: own });
        }
        let is_misnamed =
            |file: &&File| file.skills.is_empty() && file.path.to_lowercase().ends_with("skill.md");
        for file in files.iter().filter(is_misnamed) {
            errors.push(Error::new(
                &folder.join(&file.path),
                "it must be named SKILL.md, in capitals",
            ));
        }
        if !errors.is_empty() {
            return Err(Error::of_all(&errors));
        }
        if skills.is_empty() {
            return Err(Error::new(folder, "no folder in it has a SKILL.md"));
        }
        Ok(Self { skills, files })
    }

    /// Says whether any skill's path has that start.
    pub(crate) fn add_scopes(&mut self, start: &str, scopes: &[String]) -> bool {
        let files = self.files.iter_mut().filter(|file| file.path.starts_with(start));
        let mut has_skill = false;
        for file in files {
            file.scopes.extend_from_slice(scopes);
            has_skill |= file.skills.contains(&file.uri);
        }
        has_skill
    }
}

impl File {
    fn new(path: String, bytes: Cow<'static, [u8]>) -> Self {
        let names: Vec<_> = path.split('/').map(percent_encode).collect();
        let digest = digest(&bytes);
        Self {
            uri: format!("skill://{}", names.join("/")),
            path,
            bytes,
            digest,
            skills: Vec::new(),
            scopes: Vec::new(),
        }
    }

    /// `None` for a binary file.
    pub(crate) fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'))
    }

    /// An extension such as `.ts` is also that of a binary format, which is wrong for text.
    pub(crate) fn media_type(&self) -> &'static str {
        let guess = mime_guess::from_path(&self.path).first_raw();
        let is_textual = |guess: &&str| {
            ["text/", "json", "xml", "javascript"].iter().any(|part| guess.contains(part))
        };
        match self.text() {
            Some(_) => guess.filter(is_textual).unwrap_or("text/plain"),
            None => guess.unwrap_or("application/octet-stream"),
        }
    }
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.uri).finish_non_exhaustive()
    }
}
