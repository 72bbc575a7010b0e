//! Keeps what a server publishes in a file, and says what a change means for its callers.
//!
//! Version 1 of the file is a JSON object: `"litemcpContract": 1`, then `tools`, `resources`,
//! `resourceTemplates` and `prompts`, each an object of list entries by name or URI. An entry also
//! has its `scopes`, and the `inputSchema` that is enforced where the protocol publishes none.

mod change;
mod entries;
mod hosts;
mod keywords;
mod limits;
mod schemas;
mod unions;

use std::path::Path;
use std::{env, fmt, fs, io};

use serde_json::{Value, json};

pub use change::Change;

use crate::handler::Kind;
use crate::schema::traverse::take;
use crate::server::ServerCore;

const VERSION_KEY: &str = "litemcpContract";
const ACCEPT: &str = "LITEMCP_ACCEPT_CONTRACT";

/// Everything that a server publishes, to any caller. It displays as the text of its file.
///
/// ```no_run
/// use litemcp::{prelude::*, testing::Contract};
///
/// # let server = ServerBuilder::new("demo", "1.0.0").build()?;
/// let report = Contract::of(&server).check("tests/contract.json")?;
/// assert!(report.host_problems().is_empty(), "{report}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Contract {
    document: Value,
    report: Report,
}

impl Contract {
    /// What the server offers now.
    #[inline]
    pub fn of(server: &ServerCore) -> Self {
        let catalog = server.catalog();
        let all = catalog.snapshot();
        let (mut document, mut report) = (json!({VERSION_KEY: 1}), Report::default());
        let lists = [&all.tools, &all.resources, &all.templates, &all.prompts];
        for ((section, _), entries) in entries::SECTIONS.into_iter().zip(lists) {
            for entry in entries.entries() {
                let key = entry.definition.key();
                let mut listed: Value = serde_json::from_str(&entry.listing).unwrap_or_default();
                if entry.definition.kind == Kind::Tool {
                    if limits::is_for_model(&listed) {
                        report.tool_sizes.push((key.to_owned(), limits::bytes_for_model(&listed)));
                        report.warnings.extend(limits::of_tool(key, &listed));
                    }
                    report.host_problems.extend(hosts::problems(key, &listed));
                } else if entry.definition.kind == Kind::Prompt || entry.is_template() {
                    listed.as_object_mut().map(|members| take(members, "arguments"));
                    listed["inputSchema"] = catalog.input_schema(entry);
                }
                if !entry.definition.options.scopes.is_empty() {
                    listed["scopes"] = json!(entry.definition.options.scopes);
                }
                document[section][key] = listed;
            }
        }
        let instructions = server.0.settings.instructions.as_deref().unwrap_or_default();
        report.warnings.extend(limits::of_server(instructions, report.tool_sizes.len()));
        document.sort_all_objects();
        Self { document, report }
    }

    /// What its tools cost a model, and what hosts hold against them.
    #[inline]
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Fails if the file says anything else, with a list of the changes.
    ///
    /// With the environment variable `LITEMCP_ACCEPT_CONTRACT=1` it writes the file instead. A
    /// relative path in a test starts at its package.
    pub fn check(&self, file: impl AsRef<Path>) -> Result<Report, ContractError> {
        let file = file.as_ref();
        let failure = |problem: String, changes| ContractError {
            summary: format!("{}: {problem}", file.display()),
            changes,
            report: self.report.clone(),
        };
        let outcome = if env::var_os(ACCEPT).is_some_and(|value| value == "1") {
            let written = fs::create_dir_all(file.parent().unwrap_or(Path::new(".")));
            written
                .and_then(|()| fs::write(file, self.to_string()))
                .map(|()| Vec::new())
                .map_err(|why| why.to_string())
        } else {
            read(file).map(|kept| entries::compare(&kept, &self.document))
        };
        match outcome.map_err(|problem| failure(problem, Vec::new()))? {
            changes if changes.is_empty() => Ok(self.report.clone()),
            changes => Err(failure(
                format!("the contract has changed; run with {ACCEPT}=1 to accept this"),
                changes,
            )),
        }
    }
}

/// It is compared as JSON, so line ends and layout do not count.
#[inline]
fn read(file: &Path) -> Result<Value, String> {
    let text = fs::read_to_string(file).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            format!("there is no contract yet; run with {ACCEPT}=1 to write it")
        }
        _ => error.to_string(),
    })?;
    let kept: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("this is not JSON: {error}"))?;
    match &kept[VERSION_KEY] {
        version if *version == 1 => Ok(kept),
        Value::Null => Err(format!("this is no contract, since it has no `{VERSION_KEY}`")),
        version => Err(format!("this contract has version {version}, which needs a later litemcp")),
    }
}

impl fmt::Display for Contract {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:#}", self.document)
    }
}

/// What the tools of a [`Contract`] cost a model, and what hosts hold against them.
#[derive(Clone, Debug, Default)]
pub struct Report {
    tool_sizes: Vec<(String, usize)>,
    host_problems: Vec<String>,
    warnings: Vec<String>,
}

impl Report {
    /// The bytes that a model is sent for each tool: its name, description and input schema.
    pub fn tool_sizes(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.tool_sizes.iter().map(|(name, bytes)| (&**name, *bytes))
    }

    /// One sentence for each thing that a known host rejects. The wording may improve.
    #[inline]
    pub fn host_problems(&self) -> &[String] {
        &self.host_problems
    }

    /// One sentence for each size or count that passes a host's limit, and for each missing description.
    #[inline]
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Display for Report {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tool_sizes().try_for_each(|(name, bytes)| writeln!(f, "{bytes:>7} bytes  {name}"))?;
        self.host_problems
            .iter()
            .chain(&self.warnings)
            .try_for_each(|problem| writeln!(f, "warning: {problem}"))
    }
}

/// Why a [`Contract`] does not match its file. Its `Debug` output is the same plain list as its
/// `Display` output, so it reads well in a failed test.
#[derive(Clone)]
pub struct ContractError {
    summary: String,
    changes: Vec<Change>,
    report: Report,
}

impl ContractError {
    /// The changes, breaking ones first; none if the file could not be used.
    #[inline]
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl fmt::Display for ContractError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.summary)?;
        self.changes.iter().try_for_each(|change| writeln!(f, "  {change}"))?;
        write!(f, "\n{}", self.report)
    }
}

impl fmt::Debug for ContractError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ContractError {}
