//! One settings file of a host.

use std::path::PathBuf;

use super::Members;
use super::file::{self, SettingsFile};
use super::json::Json;
use super::toml::Toml;
use crate::failure::Failure;

/// How often an edit starts again because the host has written the file meanwhile.
const ATTEMPTS: usize = 3;

/// A settings file in one format, which has a table of servers by name.
pub(super) trait Servers: ToString {
    fn names(&self) -> Vec<String>;

    /// The program and its arguments. `None` if there is no such entry, and empty if it starts no program.
    fn command_of(&self, name: &str) -> Option<Vec<String>>;

    /// Whether the entry's member `key` is a table that has `variable`.
    fn has_variable(&self, name: &str, key: &str, variable: &str) -> bool;

    /// Members that are not given stay, also within a member that is an object.
    fn set(&mut self, name: &str, members: &Members) -> Result<(), String>;

    fn remove(&mut self, name: &str);
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    Toml,
    Opencode,
    OlderVsCode,
}

#[derive(Clone)]
pub(super) struct Place {
    pub(super) path: PathBuf,
    pub(super) format: Format,
}

impl Format {
    pub(super) fn parse(self, text: &str) -> Result<Box<dyn Servers>, String> {
        Ok(match self {
            Self::Toml => Box::new(Toml::parse(text, "mcp_servers")?),
            Self::Json => Box::new(Json::parse(text, "mcpServers")?),
            Self::Opencode => Box::new(Json::parse(text, "mcp")?),
            Self::OlderVsCode => Box::new(Json::parse(text, "servers")?),
        })
    }

    pub(super) fn variables_key(self) -> &'static str {
        if self == Self::Opencode { "environment" } else { "env" }
    }
}

impl Place {
    /// `None` if it is not understood.
    pub(super) fn read(&self) -> Option<Box<dyn Servers>> {
        self.format.parse(&SettingsFile::read(&self.path).ok()?.text).ok()
    }

    /// Says whether the file has changed.
    pub(super) fn edit(
        &self,
        change: &mut dyn FnMut(&mut dyn Servers) -> Result<(), String>,
    ) -> Result<bool, Failure> {
        let mut edited = || {
            let _lock = file::lock(&self.path).map_err(|why| why.to_string())?;
            for _ in 0..ATTEMPTS {
                let file = SettingsFile::read(&self.path).map_err(|why| why.to_string())?;
                let mut servers = self.format.parse(&file.text)?;
                let before = servers.to_string();
                change(&mut *servers)?;
                let after = servers.to_string();
                if after == before || file.replace(&after).map_err(|why| why.to_string())? {
                    return Ok(after != before);
                }
            }
            Err("another program keeps changing it; try again".to_owned())
        };
        edited().map_err(|why| self.left_untouched(&why))
    }

    pub(super) fn left_untouched(&self, why: &str) -> Failure {
        Failure::new(format!("{} was left untouched: {why}", self.path.display()))
    }
}
