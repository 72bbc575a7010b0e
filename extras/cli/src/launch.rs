//! How a host starts this program.

use std::ffi::OsStr;
use std::path::{self, Component, Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::failure::Failure;

const DEV_PROGRAM: &str = "cargo-litemcp";

/// A command, up to the server's own arguments.
pub(crate) struct Launch(pub(crate) Vec<String>);

impl Launch {
    /// Its full path, since a host has neither this folder nor this `PATH`. A runner's cache is deleted
    /// at some time, so a program in there is started through that runner.
    pub(crate) fn of_this_program() -> Result<Self, Failure> {
        let own = env::current_exe()?;
        if let Some(words) = through_npx(&own).or_else(|| through_uvx(&own)) {
            return Ok(Self(words));
        }
        // The links by which it was started are kept, since a package manager moves the file itself with each upgrade.
        let (typed, real) =
            (env::args_os().next().unwrap_or_default(), fs::canonicalize(&own).ok());
        let folders = [PathBuf::new()].into_iter().chain(search_path());
        let mut candidates = folders.filter_map(|folder| absolute(&folder.join(&typed)));
        let as_started =
            candidates.find(|path| real.is_some() && fs::canonicalize(path).ok() == real);
        Ok(Self(vec![text(as_started.as_ref().unwrap_or(&own).as_os_str())?]))
    }

    /// For a file that other machines read too: its name alone, if that is how `PATH` finds it, and a relative manifest.
    pub(crate) fn shared(mut self) -> Self {
        if let Some(program) = self.0.first_mut()
            && find_program(stem(program)).is_some_and(|found| found == Path::new(program))
        {
            *program = stem(program).to_owned();
        }
        let here = env::current_dir().unwrap_or_default();
        if let [_, _, flag, manifest, ..] = &mut self.0[..]
            && flag == "--manifest-path"
            && let Ok(within) = Path::new(manifest).strip_prefix(here)
        {
            *manifest = within.display().to_string();
        }
        self
    }

    /// Through `cargo litemcp dev`, for the package that `cargo run` has started.
    pub(crate) fn for_development(features: Option<&str>) -> Result<Self, Failure> {
        let folder = env::var_os("CARGO_MANIFEST_DIR").ok_or_else(|| {
            Failure::usage(
                "`--dev` needs the package's source; use `cargo run -- install HOST --dev`",
            )
        })?;
        let program = find_program(DEV_PROGRAM).ok_or_else(|| {
            Failure::new(format!(
                "`--dev` needs `{DEV_PROGRAM}`; install it with `cargo install --git <the URL of litemcp> {DEV_PROGRAM}`"
            ))
        })?;
        let manifest = text(Path::new(&folder).join("Cargo.toml").as_os_str())?;
        let (program, bin) = (text(program.as_os_str())?, program_name());
        let mut words = vec![&*program, "dev", "--manifest-path", &manifest, "--bin", &bin];
        words.extend(features.into_iter().flat_map(|features| ["--features", features]));
        Ok(Self(words.into_iter().chain(["--"]).map(Into::into).collect()))
    }

    /// The server's arguments, if `command` starts this program in any way.
    pub(crate) fn arguments_in<'c>(&self, command: &'c [String]) -> Option<&'c [String]> {
        let own = [env::current_exe().ok(), env::args_os().next().map(PathBuf::from)];
        let is_own = |word: &str| {
            own.iter().filter_map(|own| own.as_ref()?.to_str()).any(|own| stem(own) == stem(word))
        };
        let program = command.first()?;
        let last = match stem(program) {
            _ if command.starts_with(&self.0) => self.0.len() - 1,
            _ if is_own(program) => 0,
            DEV_PROGRAM
                if command.windows(2).any(|pair| pair[0] == "--bin" && is_own(&pair[1])) =>
            {
                command.iter().position(|word| word == "--").unwrap_or(command.len() - 1)
            }
            "npx" | "uvx" => {
                let package = command.iter().skip(1).position(|word| !word.starts_with('-'))? + 1;
                is_own(&command[package]).then_some(package)?
            }
            _ => return None,
        };
        command.get(last + 1..)
    }
}

/// npx, and its like in pnpm and Bun, install one package into a folder of its own.
fn through_npx(program: &Path) -> Option<Vec<String>> {
    let is_cache = |name: &str| ["_npx", "dlx"].contains(&name) || name.starts_with("bunx-");
    let modules = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last()?;
    names_in(modules).any(is_cache).then_some(())?;
    let manifest: Value =
        fs::read_to_string(modules.with_file_name("package.json")).ok()?.parse().ok()?;
    let all = manifest["dependencies"].as_object()?;
    // Of a launcher and the package for its system, the launcher has the shorter name.
    let package = all.keys().min_by_key(|name| name.len())?;
    Some(vec!["npx".to_owned(), "-y".to_owned(), package.clone()])
}

/// uvx makes an environment in its cache, where a package's `RECORD` lists its programs.
fn through_uvx(program: &Path) -> Option<Vec<String>> {
    let is_cache = |name: &str| name.starts_with("archive-v") || name.starts_with("environments-v");
    let environment = program.ancestors().nth(2).filter(|folder| names_in(folder).any(is_cache))?;
    let entries = |folder: PathBuf| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let libraries = entries(environment.join("lib")).chain([environment.join("Lib")]);
    let listed = format!("/{},", program.file_name()?.to_str()?);
    let package =
        libraries.flat_map(|library| entries(library.join("site-packages"))).find(|package| {
            fs::read_to_string(package.join("RECORD")).is_ok_and(|record| record.contains(&listed))
        })?;
    let package = package.file_name()?.to_str()?.split('-').next()?.replace('_', "-");
    let name = stem(program.to_str()?);
    let words =
        if package == name { vec!["uvx", name] } else { vec!["uvx", "--from", &package, name] };
    Some(words.into_iter().map(Into::into).collect())
}

fn names_in(path: &Path) -> impl Iterator<Item = &str> {
    path.iter().filter_map(OsStr::to_str)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let of_cargo = env::var_os("CARGO_HOME").map(|home| Path::new(&home).join("bin"));
    let folders = search_path().into_iter().chain(of_cargo).filter(|folder| folder.is_absolute());
    folders
        .map(|folder| folder.join([name, env::consts::EXE_SUFFIX].concat()))
        .find(|path| path.is_file())
}

fn stem(program: &str) -> &str {
    program.rsplit(path::is_separator).next().unwrap_or_default().trim_end_matches(".exe")
}

pub(crate) fn program_name() -> String {
    stem(&env::args_os().next().unwrap_or_default().to_string_lossy()).to_owned()
}

/// It starts from the shell's name for the current folder, which keeps the links that led there.
pub(crate) fn absolute(path: &Path) -> Option<PathBuf> {
    // No shell expands the `~` in `--log=~/file`, or in a host's settings.
    if let Ok(rest) = path.strip_prefix("~") {
        return Some(env::home_dir()?.join(rest));
    }
    let current = fs::canonicalize(".").ok();
    let of_shell = env::var_os("PWD").filter(|own| fs::canonicalize(own).ok() == current);
    let whole = path::absolute(Path::new(&of_shell.unwrap_or_default()).join(path)).ok()?;
    // A path that climbs out of this folder would break once the folder is gone.
    let climbs = cfg!(unix) && whole.components().any(|part| part == Component::ParentDir);
    Some(climbs.then(|| fs::canonicalize(&whole).ok()).flatten().unwrap_or(whole))
}

pub(crate) fn text(word: &OsStr) -> Result<String, Failure> {
    let text = word.to_str().map(str::to_owned);
    text.ok_or_else(|| {
        Failure::new(format!("{} is not Unicode, so no settings file can hold it", word.display()))
    })
}
