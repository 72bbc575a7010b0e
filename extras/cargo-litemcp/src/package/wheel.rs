//! A wheel that holds only the program. `maturin` makes the same kind, but cannot pack a program that was built elsewhere.

use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use cargo_metadata::semver::Version;
use sha2::{Digest, Sha256};

use super::Release;
use super::archive::{Archive, Entry};
use super::binary::{Binary, Libc, Os};

pub(super) fn wheel(
    release: &Release,
    binary: &Binary,
    name: &str,
    version: &str,
) -> Result<Archive> {
    let parts: Vec<_> = name.split(['-', '_', '.']).collect();
    let is_valid = parts
        .iter()
        .all(|part| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric()));
    ensure!(is_valid, "`{name}` is no name for a Python package; give `--pypi-name`");
    let (stem, tags) =
        (format!("{}-{version}", parts.join("_").to_lowercase()), platform_tags(binary));

    let mut metadata = format!(
        "Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nDescription-Content-Type: text/markdown\n"
    );
    let repository = release.declared.repository().map(|url| format!("Repository, {url}"));
    let fields = [
        ("Summary", Some(release.declared.description())),
        ("License", release.project.package.license.as_deref()),
        ("Project-URL", repository.as_deref()),
    ];
    for (field, value) in fields {
        value
            .map(|value| writeln!(metadata, "{field}: {}", value.replace(['\r', '\n'], " ")))
            .transpose()?;
    }
    let mut about =
        "Wheel-Version: 1.0\nGenerator: cargo-litemcp\nRoot-Is-Purelib: false\n".to_owned();
    tags.iter().try_for_each(|tag| writeln!(about, "Tag: py3-none-{tag}"))?;

    let info = |file: &str| format!("{stem}.dist-info/{file}");
    // `uvx NAME` runs the program that has the package's name.
    let mut entries = vec![
        Entry::program(format!("{stem}.data/scripts/{}", binary.file_name(name)), &*binary.bytes),
        Entry::file(info("METADATA"), format!("{metadata}\n{}", release.readme)),
        Entry::file(info("WHEEL"), about),
    ];
    entries.extend(
        release
            .documents
            .iter()
            .map(|document| Entry::file(info(&document.name), &*document.bytes)),
    );
    let mut record = String::new();
    for Entry { name, bytes, .. } in &entries {
        writeln!(
            record,
            "{name},sha256={},{}",
            BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)),
            bytes.len()
        )?;
    }
    entries.push(Entry::file(info("RECORD"), format!("{record}{},,\n", info("RECORD"))));
    Archive::zip(format!("{stem}-py3-none-{}.whl", tags.join(".")), &entries)
}

fn platform_tags(binary: &Binary) -> Vec<String> {
    let cpu = if binary.is_arm { "aarch64" } else { "x86_64" };
    let tags = match (binary.os, binary.is_arm) {
        // It promises nothing, and so the index refuses it.
        (Os::Linux(_), _) if binary.has_other_libraries => format!("linux_{cpu}"),
        (Os::Linux(Libc::None), _) => format!("manylinux_2_17_{cpu} musllinux_1_1_{cpu}"),
        (Os::Linux(Libc::Glibc(minor)), _) => format!("manylinux_2_{minor}_{cpu}"),
        (Os::Linux(Libc::Musl), _) => format!("musllinux_1_2_{cpu}"),
        // The oldest that Rust builds for.
        (Os::Mac, true) => "macosx_11_0_arm64".to_owned(),
        (Os::Mac, false) => "macosx_10_12_x86_64".to_owned(),
        (Os::Windows, true) => "win_arm64".to_owned(),
        (Os::Windows, false) => "win_amd64".to_owned(),
    };
    tags.split(' ').map(Into::into).collect()
}

/// As Python writes it.
pub(super) fn version(Version { major, minor, patch, pre, .. }: &Version) -> Result<String> {
    let (stage, number) =
        pre.split_at(pre.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(pre.len()));
    let number = Some(number.trim_start_matches('.'))
        .filter(|number| !number.is_empty())
        .map_or(Ok(0), str::parse::<u64>);
    let suffix = match (stage, number) {
        _ if pre.is_empty() => String::new(),
        ("alpha", Ok(number)) => format!("a{number}"),
        ("beta", Ok(number)) => format!("b{number}"),
        ("rc", Ok(number)) => format!("rc{number}"),
        ("dev", Ok(number)) => format!(".dev{number}"),
        _ => {
            bail!("Python has no version like `-{pre}`; use alpha, beta, rc or dev, with a number")
        }
    };
    Ok(format!("{major}.{minor}.{patch}{suffix}"))
}
