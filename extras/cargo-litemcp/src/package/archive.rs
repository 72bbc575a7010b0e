//! Files in, an archive out. The same files give the same bytes.

use std::fmt::Write as _;
use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{DateTime, System, ZipWriter};

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
    mode: u32,
}

pub(super) struct Archive {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
}

impl Entry {
    pub(super) fn file(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), mode: 0o644 }
    }

    pub(super) fn program(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { mode: 0o755, ..Self::file(name, bytes) }
    }
}

impl Archive {
    pub(super) fn zip(name: String, entries: &[Entry]) -> Result<Self> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for entry in entries {
            // A mode counts only in an entry that says that it is from Unix.
            let options = SimpleFileOptions::default()
                .system(System::Unix)
                .last_modified_time(DateTime::default());
            zip.start_file(&entry.name, options.unix_permissions(entry.mode))?;
            zip.write_all(&entry.bytes)?;
        }
        Ok(Self { name, bytes: zip.finish()?.into_inner() })
    }

    /// As npm has it, with all files in the folder `package`.
    pub(super) fn tarball(name: String, entries: &[Entry]) -> Result<Self> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for entry in entries {
            let mut header = tar::Header::new_ustar();
            header.set_size(entry.bytes.len() as u64);
            header.set_mode(entry.mode);
            header.set_mtime(1);
            header.set_uid(0);
            header.set_gid(0);
            tar.append_data(&mut header, format!("package/{}", entry.name), &*entry.bytes)?;
        }
        Ok(Self { name, bytes: tar.into_inner()?.finish()? })
    }

    pub(super) fn sha256(&self) -> String {
        Sha256::digest(&self.bytes).iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    }
}
