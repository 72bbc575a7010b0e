//! What the server says of itself, of its settings and of its tools. `litemcp-cli` prints it, with no local value.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::binary::{self, Binary};
use crate::project::Project;

const VERSION: u32 = 1;

#[derive(Deserialize)]
pub(super) struct Declared {
    /// The `server.json` for its crate.
    #[serde(skip)]
    pub(super) manifest: Value,
    /// The words before and after its settings.
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    pub(super) settings: Vec<Setting>,
    pub(super) tools: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct Setting {
    pub(super) id: String,
    pub(super) description: String,
    /// As the registry names it.
    pub(super) format: String,
    #[serde(default)]
    pub(super) choices: Vec<String>,
    /// The one through which a form sets it, unless it must be a word.
    pub(super) variable: String,
    pub(super) is_word: bool,
    pub(super) is_list: bool,
    pub(super) is_switch: bool,
    pub(super) is_file: bool,
    pub(super) is_folder: bool,
    pub(super) is_required: bool,
    pub(super) is_secret: bool,
}

impl Declared {
    /// Asks the one of `binaries` that runs here, or else a build for this machine.
    pub(super) fn read(
        project: &Project,
        binaries: &[Binary],
        subcommands: &[String],
        name: Option<&str>,
    ) -> Result<Self> {
        // A copy, since a program that CI has downloaded has lost its permissions.
        fs::create_dir_all(&project.target_folder)?;
        let folder = tempfile::tempdir_in(&project.target_folder)?;
        let program = match binaries.iter().find(|binary| binary.is_for_this_system()) {
            Some(binary) => {
                let copy = folder.path().join(binary.file_name(&project.bin));
                fs::write(&copy, &binary.bytes)?;
                #[cfg(unix)]
                fs::set_permissions(&copy, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
                copy
            }
            None => binary::build(project, &[])?,
        };
        let (mut command, package) = (Command::new(program), &project.package);
        command
            .args(subcommands)
            .args(["manifest", "--declared"])
            .args(name.iter().flat_map(|name| ["--name", name]));
        command
            .env("CARGO_PKG_NAME", &*package.name)
            .env("CARGO_PKG_VERSION", package.version.to_string());
        command.env("CARGO_PKG_DESCRIPTION", package.description.as_deref().unwrap_or_default());
        command.env("CARGO_PKG_REPOSITORY", package.repository.as_deref().unwrap_or_default());
        let output = command
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run the server")?;
        let advice =
            "it needs `litemcp-cli`, and if that is under a subcommand such as `mcp`, add `-- mcp`";
        let manifest = serde_json::from_slice::<Value>(&output.stdout).ok();
        let mut manifest = manifest
            .with_context(|| format!("the server has not answered `manifest`; {advice}"))?;
        let declared = manifest
            .as_object_mut()
            .and_then(|members| members.remove("_declared"))
            .unwrap_or_default();
        ensure!(
            declared["version"] == VERSION,
            "the server's `litemcp-cli` and this program are of different versions; update both"
        );
        Ok(Self { manifest, ..serde_json::from_value(declared)? })
    }

    pub(super) fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap_or_default()
    }

    pub(super) fn description(&self) -> &str {
        self.manifest["description"].as_str().unwrap_or_default()
    }

    pub(super) fn repository(&self) -> Option<&str> {
        self.manifest["repository"]["url"].as_str()
    }

    /// A package in `server.json`, with the variables and arguments of the crate's.
    pub(super) fn registry_entry(
        &self,
        registry: &str,
        runner: &str,
        name: &str,
        version: &str,
    ) -> Value {
        let mut entry = self.manifest["packages"][0].clone();
        for (key, value) in [
            ("registryType", registry),
            ("runtimeHint", runner),
            ("identifier", name),
            ("version", version),
        ] {
            entry[key] = value.into();
        }
        entry
    }
}
