//! npm packages: one for each system, and a launcher that depends on all of them, of which npm installs the one that fits.
//!
//! `cargo-npm` has the same layout, but its launcher passes no signal on.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::archive::{Archive, Entry};
use super::binary::{Libc, Os};
use super::{Release, without_nulls};

const LAUNCHER: &str = include_str!("launcher.js");

/// The launcher comes last, as it must be published.
pub(super) fn packages(release: &Release, name: &str) -> Result<Vec<Archive>> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_' | '.'))
    };
    let is_valid = name.strip_prefix('@').map_or(is_word(name), |scoped| {
        scoped.split_once('/').is_some_and(|(scope, own)| is_word(scope) && is_word(own))
    });
    ensure!(
        is_valid,
        "`{name}` is no name for npm; give `--npm-name`, in lower case, as NAME or @SCOPE/NAME"
    );

    let (mut all, mut dependencies, mut programs) = (Vec::new(), Map::new(), Map::new());
    for binary in &release.binaries {
        let (own, file) =
            (format!("{name}-{}", binary.system()), binary.file_name(&release.project.bin));
        let libc = match binary.os {
            Os::Linux(Libc::Glibc(_)) => Some(["glibc"]),
            Os::Linux(Libc::Musl) => Some(["musl"]),
            _ => None,
        };
        let members = json!({"os": [binary.platform()], "cpu": [binary.cpu()], "libc": libc, "preferUnplugged": true});
        all.push(package(release, &own, members, Entry::program(&file, &*binary.bytes))?);
        programs.insert(binary.system(), format!("{own}/{file}").into());
        dependencies.insert(own, release.version().into());
    }
    let launcher = Entry::program(
        "launcher.js",
        LAUNCHER.replace("__PROGRAMS__", &Value::Object(programs).to_string()),
    );
    let members = json!({"bin": {&release.project.bin: launcher.name}, "optionalDependencies": dependencies, "mcpName": release.declared.name()});
    all.push(package(release, name, members, launcher)?);
    Ok(all)
}

fn package(release: &Release, name: &str, mut members: Value, program: Entry) -> Result<Archive> {
    let (package, version) = (&release.project.package, release.version());
    let repository = release
        .declared
        .repository()
        .map(|url| json!({"type": "git", "url": format!("git+{url}.git")}));
    for (key, value) in [
        ("name", json!(name)),
        ("version", json!(version)),
        ("description", json!(release.declared.description())),
        ("license", json!(package.license)),
        ("homepage", json!(package.homepage)),
        ("repository", json!(repository)),
    ] {
        members[key] = value;
    }
    let own = [Entry::file("package.json", without_nulls(members)), program];
    let file = format!("{}-{version}.tgz", name.trim_start_matches('@').replace('/', "-"));
    Archive::tarball(file, &[&own[..], &release.documents].concat())
}
