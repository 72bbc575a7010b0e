//! A built program, and the system that its own header says it is for.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Message;
use goblin::elf::{self, Elf};
use goblin::mach::{Mach, cputype};
use goblin::{Object, pe};

use crate::project::Project;

/// The starts of the names of the libraries that each Linux has.
const COMMON_LIBRARIES: [&str; 10] = [
    "ld-linux",
    "libc.",
    "libdl.",
    "libgcc_s.",
    "libm.",
    "libpthread.",
    "librt.",
    "libstdc++.",
    "libutil.",
    "libz.",
];

pub(super) struct Binary {
    pub(super) bytes: Vec<u8>,
    pub(super) os: Os,
    pub(super) is_arm: bool,
    /// Whether it needs a library that its user may not have.
    pub(super) has_other_libraries: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Os {
    Linux(Libc),
    Mac,
    Windows,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Libc {
    /// It is linked statically, and so runs on any Linux.
    None,
    /// With the minor number of the oldest version that it runs on.
    Glibc(u32),
    Musl,
}

impl Binary {
    pub(super) fn read(file: &Path) -> Result<Self> {
        let read = || {
            let (bytes, mut others) = (fs::read(file)?, Vec::new());
            let (os, is_x86_64, is_arm) = match Object::parse(&bytes)? {
                Object::Elf(own) => {
                    others.extend(
                        own.libraries
                            .iter()
                            .filter(|name| {
                                !COMMON_LIBRARIES.iter().any(|start| name.starts_with(start))
                            })
                            .map(ToString::to_string),
                    );
                    let machine = own.header.e_machine;
                    (
                        Os::Linux(libc_of(&own)),
                        machine == elf::header::EM_X86_64,
                        machine == elf::header::EM_AARCH64,
                    )
                }
                Object::Mach(Mach::Binary(own)) => (
                    Os::Mac,
                    own.header.cputype == cputype::CPU_TYPE_X86_64,
                    own.header.cputype == cputype::CPU_TYPE_ARM64,
                ),
                Object::PE(own) => {
                    let machine = own.header.coff_header.machine;
                    (
                        Os::Windows,
                        machine == pe::header::COFF_MACHINE_X86_64,
                        machine == pe::header::COFF_MACHINE_ARM64,
                    )
                }
                _ => bail!("it is no program for one system"),
            };
            ensure!(is_x86_64 || is_arm, "only x86-64 and 64-bit Arm can be packaged");
            if !others.is_empty() {
                eprintln!(
                    "warning: {} needs {}, which its users may not have; link that statically",
                    file.display(),
                    others.join(" and ")
                );
            }
            Ok(Self { bytes, os, is_arm, has_other_libraries: !others.is_empty() })
        };
        read().with_context(|| format!("cannot pack {}", file.display()))
    }

    /// As Node.js names it, like the bundles.
    pub(super) fn platform(&self) -> &'static str {
        match self.os {
            Os::Linux(_) => "linux",
            Os::Mac => "darwin",
            Os::Windows => "win32",
        }
    }

    pub(super) fn cpu(&self) -> &'static str {
        if self.is_arm { "arm64" } else { "x64" }
    }

    pub(super) fn system(&self) -> String {
        format!("{}-{}", self.platform(), self.cpu())
    }

    pub(super) fn file_name(&self, stem: &str) -> String {
        if self.os == Os::Windows { format!("{stem}.exe") } else { stem.to_owned() }
    }

    pub(super) fn is_for_this_system(&self) -> bool {
        let is_own_os = match self.os {
            Os::Linux(_) => cfg!(target_os = "linux"),
            Os::Mac => cfg!(target_os = "macos"),
            Os::Windows => cfg!(windows),
        };
        is_own_os && std::env::consts::ARCH == if self.is_arm { "aarch64" } else { "x86_64" }
    }
}

fn libc_of(program: &Elf<'_>) -> Libc {
    // No Rust program runs on an older one.
    const OLDEST_GLIBC: u32 = 17;
    let mut newest = OLDEST_GLIBC;
    for library in program.verneed.iter().flatten() {
        // A weak need does not keep the program from starting.
        for need in library.iter().filter(|need| need.vna_flags & elf::symver::VER_FLG_WEAK == 0) {
            let version = program
                .dynstrtab
                .get_at(need.vna_name)
                .and_then(|name| name.strip_prefix("GLIBC_2."));
            newest = newest.max(
                version.and_then(|version| version.split('.').next()?.parse().ok()).unwrap_or(0),
            );
        }
    }
    match program.interpreter {
        None => Libc::None,
        Some(loader) if loader.contains("musl") => Libc::Musl,
        Some(_) => Libc::Glibc(newest),
    }
}

/// Has Cargo build the program, and gives its file.
pub(super) fn build(project: &Project, options: &[&str]) -> Result<PathBuf> {
    let mut command = project.build()?;
    command
        .args(options)
        .args(["--message-format", "json-render-diagnostics"])
        .stderr(Stdio::inherit());
    let output = command.output().context("cannot run `cargo`")?;
    let programs =
        Message::parse_stream(&*output.stdout).flatten().filter_map(|message| match message {
            Message::CompilerArtifact(artifact) => artifact.executable,
            _ => None,
        });
    Ok(programs
        .last()
        .filter(|_| output.status.success())
        .context("the server does not build")?
        .into())
}
