//! Where each host keeps its servers, and in which form.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use clap::ValueEnum;
use serde_json::{Map, json};

use super::Members;
use super::entry::Entry;
use super::place::{Format, Place};
use crate::launch::find_program;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(name = "vscode", aliases = ["vs-code", "code"])]
    VsCode,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
}

impl Host {
    /// The files that it reads for all projects, or for the current folder. A new entry goes into the first.
    pub(super) fn places(self, is_project: bool) -> Vec<Place> {
        let format = match self {
            Self::Codex => Format::Toml,
            Self::Opencode => Format::Opencode,
            _ => Format::Json,
        };
        let first = if is_project { self.project_file() } else { self.user_file() };
        let Some(first) = first else { return Vec::new() };
        let place = |path| Place { path, format };
        match self {
            // It reads both, and this one overrides the other.
            Self::Opencode if first.with_extension("jsonc").exists() => {
                vec![place(first.with_extension("jsonc")), place(first)]
            }
            // Its older file is read only by one edition, in one profile, and not in a remote window.
            Self::VsCode => {
                let older = if is_project {
                    Some(first.with_file_name(".vscode"))
                } else {
                    settings_of_apps().map(|folder| folder.join("Code").join("User"))
                };
                let older = older.map(|folder| Place {
                    path: folder.join("mcp.json"),
                    format: Format::OlderVsCode,
                });
                [place(first)].into_iter().chain(older).collect()
            }
            _ => vec![place(first)],
        }
    }

    fn user_file(self) -> Option<PathBuf> {
        let home = env::home_dir;
        let own_folder = |variable, name| folder(variable).or_else(|| Some(home()?.join(name)));
        Some(match self {
            Self::ClaudeCode => {
                let older = own_folder("CLAUDE_CONFIG_DIR", ".claude")?.join(".config.json");
                let usual = folder("CLAUDE_CONFIG_DIR").or_else(home)?.join(".claude.json");
                if fs::metadata(&older).is_ok_and(|file| file.len() > 0) { older } else { usual }
            }
            Self::ClaudeDesktop => {
                let file = Path::new("Claude").join("claude_desktop_config.json");
                copy_of_msix_package(&file).or_else(|| Some(settings_of_apps()?.join(file)))?
            }
            Self::Codex => own_folder("CODEX_HOME", ".codex")?.join("config.toml"),
            Self::Cursor => home()?.join(".cursor").join("mcp.json"),
            Self::VsCode => own_folder("COPILOT_HOME", ".copilot")?.join("mcp-config.json"),
            Self::Gemini => {
                folder("GEMINI_CLI_HOME").or_else(home)?.join(".gemini").join("settings.json")
            }
            Self::Opencode => {
                own_folder("XDG_CONFIG_HOME", ".config")?.join("opencode").join("opencode.json")
            }
        })
    }

    fn project_file(self) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode | Self::VsCode => &[".mcp.json"],
            Self::Codex => &[".codex", "config.toml"],
            Self::Cursor => &[".cursor", "mcp.json"],
            Self::Gemini => &[".gemini", "settings.json"],
            Self::Opencode => &["opencode.json"],
        };
        Some(names.iter().fold(env::current_dir().ok()?, |path, name| path.join(name)))
    }

    /// Whether its program is on `PATH`, or it has left settings.
    pub(super) fn is_on_this_machine(self) -> bool {
        let program = match self {
            Self::ClaudeCode => "claude",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::VsCode => "code",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        };
        let has_left = |Place { path, .. }: &Place| {
            let own_folder =
                path.parent().filter(|folder| Some(*folder) != env::home_dir().as_deref());
            own_folder.unwrap_or(path).exists()
        };
        find_program(program).is_some() || self.places(false).iter().any(has_left)
    }

    /// `earlier` are arguments that stay as they stand in the file.
    pub(super) fn members(
        self,
        format: Format,
        entry: &Entry,
        earlier: Option<&[String]>,
    ) -> Result<Members, String> {
        let literal = |words: &[String]| -> Result<Vec<_>, _> {
            words.iter().map(|word| self.literal(format, word, false)).collect()
        };
        let arguments =
            earlier.map_or_else(|| literal(&entry.arguments), |kept| Ok(kept.to_vec()))?;
        let command = [literal(&entry.launch.0)?, arguments].concat();
        let (program, arguments) = (json!(command.first()), json!(command.get(1..)));
        let mut members = match self {
            Self::Opencode => vec![("type", json!("local")), ("command", json!(command))],
            Self::ClaudeCode | Self::Cursor | Self::VsCode => {
                vec![("type", json!("stdio")), ("command", program), ("args", arguments)]
            }
            Self::ClaudeDesktop | Self::Codex | Self::Gemini => {
                vec![("command", program), ("args", arguments)]
            }
        };
        let mut variables = Map::new();
        for (name, value) in &entry.variables {
            self.check_variable(name)?;
            let value =
                self.literal(format, value, true).map_err(|why| format!("in {name}, {why}"))?;
            variables.insert(name.clone(), value.into());
        }
        for name in &entry.inherited {
            let key = entry
                .stand_ins
                .iter()
                .find(|(own, _)| own == name)
                .map_or(name, |(_, other)| other);
            variables.extend(self.reference(format, name).map(|text| (key.clone(), text.into())));
        }
        if self == Self::Codex && !entry.inherited.is_empty() {
            members.push(("env_vars", json!(entry.inherited)));
        }
        if !variables.is_empty() {
            members.push((format.variables_key(), variables.into()));
        }
        Ok(members)
    }
}

fn folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn settings_of_apps() -> Option<PathBuf> {
    match env::consts::OS {
        "windows" => folder("APPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => folder("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config"))),
    }
}

/// Windows gives a packaged app its own copy of a file in `%APPDATA%`, and then hides the usual one from it.
fn copy_of_msix_package(file: &Path) -> Option<PathBuf> {
    let packages =
        fs::read_dir(folder("LOCALAPPDATA").filter(|_| cfg!(windows))?.join("Packages")).ok()?;
    let own =
        packages.flatten().filter(|one| one.file_name().to_string_lossy().starts_with("Claude_"));
    own.map(|one| one.path().join("LocalCache").join("Roaming").join(file))
        .find(|copy| copy.exists())
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
        })
    }
}
