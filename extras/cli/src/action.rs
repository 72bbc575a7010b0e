//! The commands, as clap reads them.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::arguments::Arguments;
use crate::install::{Install, Uninstall};
use crate::manifest::Manifest;
use crate::serve::Http;

#[derive(Clone, Default, Subcommand)]
pub(crate) enum Action {
    /// Serve the host that has started this program
    #[default]
    Stdio,
    /// Serve HTTP until Ctrl-C or SIGTERM, and print the URL
    Http(Http),
    /// Show the tools, resources and prompts, or one of them in full
    List {
        name: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Call a tool
    Call {
        tool: String,
        #[command(flatten)]
        arguments: Arguments,
        #[command(flatten)]
        format: Format,
    },
    /// Read a resource
    Read {
        uri: String,
        #[command(flatten)]
        format: Format,
    },
    /// Get a prompt
    Prompt {
        name: String,
        #[command(flatten)]
        arguments: Arguments,
        #[command(flatten)]
        format: Format,
    },
    /// Report what hosts would cut, drop or refuse, and what the tools cost a model
    Check {
        /// Also compare what the server publishes with this contract file
        contract: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Register this program with a host, or show where it is registered
    Install(Install),
    /// Remove this program from a host
    Uninstall(Uninstall),
    /// Print the server.json of the MCP registry
    Manifest(Manifest),
    #[command(skip)]
    Version,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print the plain JSON result
    #[arg(long)]
    json: bool,
}

/// What a command does about the server's settings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SettingsUse {
    Required,
    /// It uses them if none is missing.
    IfGiven,
    Never,
}

impl Action {
    pub(crate) fn settings_use(&self) -> SettingsUse {
        match self {
            Self::List { .. } | Self::Check { .. } => SettingsUse::IfGiven,
            Self::Install(_) | Self::Uninstall(_) | Self::Manifest(_) | Self::Version => {
                SettingsUse::Never
            }
            _ => SettingsUse::Required,
        }
    }

    pub(crate) fn prints_json(&self) -> bool {
        match self {
            Self::List { format, .. }
            | Self::Call { format, .. }
            | Self::Read { format, .. }
            | Self::Prompt { format, .. }
            | Self::Check { format, .. } => format.json,
            _ => false,
        }
    }
}
