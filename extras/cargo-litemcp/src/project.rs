//! The Cargo package of the server, and how it is built.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};

use crate::wrapper;

const WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Cargo's options")]
pub struct Selection {
    /// The Cargo.toml [default: that of the current folder, or the nearest above]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The package, in a workspace
    #[arg(short, long)]
    package: Option<String>,
    /// The program, in a package that has several
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// The features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn all features on
    #[arg(long)]
    all_features: bool,
    /// Turn the default features off
    #[arg(long)]
    no_default_features: bool,
}

pub struct Project {
    pub package: Package,
    pub bin: String,
    pub workspace_root: PathBuf,
    pub target_folder: PathBuf,
    selection: Selection,
}

impl Selection {
    pub fn manifest(&self) -> Result<PathBuf> {
        if let Some(given) = &self.manifest_path {
            ensure!(given.is_file(), "there is no {}", given.display());
            return Ok(path::absolute(given)?);
        }
        let current = env::current_dir()?;
        let found =
            current.ancestors().map(|folder| folder.join("Cargo.toml")).find(|file| file.is_file());
        found.context("there is no Cargo.toml in this folder or above it; give `--manifest-path`")
    }

    pub fn read(&self) -> Result<Project> {
        let manifest = self.manifest()?;
        let output =
            cargo(&manifest, "metadata").args(["--no-deps", "--format-version", "1"]).output();
        let output = output.context("cannot run `cargo`")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?;
        let (package, bin) = self.choose(&metadata, &manifest)?;
        Ok(Project {
            package: package.clone(),
            bin: bin.to_owned(),
            workspace_root: metadata.workspace_root.clone().into(),
            target_folder: metadata.target_directory.clone().into(),
            selection: self.clone(),
        })
    }

    /// As `cargo run` would.
    fn choose<'m>(
        &self,
        metadata: &'m Metadata,
        manifest: &Path,
    ) -> Result<(&'m Package, &'m str)> {
        let is_own = |package: &Package| {
            fs::canonicalize(&package.manifest_path).ok() == fs::canonicalize(manifest).ok()
        };
        let is_virtual = !metadata.packages.iter().any(is_own);
        let is_chosen = |package: &&Package| {
            self.package
                .as_ref()
                .map_or_else(|| is_virtual || is_own(package), |name| *package.name == *name)
        };
        let mut programs = Vec::new();
        for package in metadata.packages.iter().filter(is_chosen) {
            let wanted = self.bin.as_ref().or(package.default_run.as_ref());
            let own = package
                .targets
                .iter()
                .filter(|target| target.is_bin() && wanted.is_none_or(|name| *name == target.name));
            programs.extend(own.map(|target| (package, &*target.name)));
        }
        match programs[..] {
            [only] => Ok(only),
            [] => bail!("{} has no such program", manifest.display()),
            _ => bail!(
                "choose a program with `--bin`: {}",
                programs.iter().map(|(_, bin)| *bin).collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

impl Project {
    pub fn folder(&self) -> &Path {
        self.package.manifest_path.parent().unwrap_or(&self.package.manifest_path).as_std_path()
    }

    /// `cargo build` for the program. The caller chooses the form of its messages.
    pub fn build(&self) -> Result<Command> {
        let (mut command, selection) =
            (cargo(self.package.manifest_path.as_std_path(), "build"), &self.selection);
        command.args(["--bin", &self.bin]).arg("--target-dir").arg(&self.target_folder);
        command.args(selection.features.iter().flat_map(|features| ["--features", features]));
        command.args(selection.all_features.then_some("--all-features"));
        command.args(selection.no_default_features.then_some("--no-default-features"));
        if self.target_folder != self.workspace_root.join("target")
            && env::var_os(WRAPPER).is_none()
        {
            let wrapper = wrapper::make(&self.target_folder, &self.workspace_root);
            command.env(WRAPPER, wrapper.context("cannot write to the target folder")?);
        }
        Ok(command)
    }
}

/// It runs in the package's folder, where Cargo and rustup look for their settings.
fn cargo(manifest: &Path, subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args([subcommand, "--color", "never", "--manifest-path"]).arg(manifest);
    command.current_dir(manifest.parent().unwrap_or(manifest)).stdin(Stdio::null());
    // A desktop host has a bare `PATH`, and `cargo install` has put this program beside Cargo.
    let own_folder = env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    let folders = env::var_os("PATH").unwrap_or_default();
    command.envs(
        env::join_paths(env::split_paths(&folders).chain(own_folder)).map(|all| ("PATH", all)),
    );
    // A relative one means the folder in which this program was started.
    command.envs(
        env::var_os("CARGO_TARGET_DIR")
            .and_then(|own| path::absolute(own).ok())
            .map(|own| ("CARGO_TARGET_DIR", own)),
    );
    command
}
