//! A server for a Cargo project. It works in the host's folder, and needs no settings.
//!
//! ```sh
//! cargo run -p project -- call search text='fn main' path=examples/project
//! cargo run -p project -- install claude-code
//! ```

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Mutex;

use litemcp::prelude::*;
use litemcp_local::{Finished, Workspace};

const MAX_MATCHES: usize = 100;
const MAX_LINE_CHARS: usize = 200;

/// List a folder. The name of a folder in it ends in `/`.
#[tool(read_only)]
fn list(
    /// The folder, or `.` for the project's own.
    path: String,
    workspace: &Workspace,
) -> Result<Paged<String>, ToolError> {
    Ok(Paged::new(workspace.list(path)?))
}

/// Find a text in the project's files, except for hidden ones and `target`.
#[tool(read_only)]
fn search(
    /// Exactly as it is written.
    text: String,
    /// The folder to search. By default, the whole project.
    path: Option<String>,
    workspace: &Workspace,
    ctx: &CallContext,
) -> Result<String, ToolError> {
    let start = path.map(|path| format!("{}/", path.trim_end_matches('/'))).unwrap_or_default();
    let (mut folders, mut found) = (vec![(workspace.list(&start)?, start)], Vec::new());
    while let Some((names, folder)) = folders.pop().filter(|_| !ctx.is_cancelled()) {
        for name in names.iter().filter(|name| !name.starts_with('.') && *name != "target/") {
            let path = format!("{folder}{name}");
            if name.ends_with('/') {
                folders.push((workspace.list(&path).unwrap_or_default(), path));
                continue;
            }
            // What is no text, or lies behind a link to the outside, has no matches.
            let contents = workspace.read_to_string(&path).unwrap_or_default();
            for (number, line) in
                (1..).zip(contents.lines()).filter(|(_, line)| line.contains(&text))
            {
                if found.len() == MAX_MATCHES {
                    return Ok(found.join("\n")
                        + "\nThere are more; search for a longer text, or in one folder.");
                }
                found.push(format!("{path}:{number}: {:.MAX_LINE_CHARS$}", line.trim()));
            }
        }
    }
    Ok(if found.is_empty() { "Nothing was found.".to_owned() } else { found.join("\n") })
}

/// Read a text file.
#[tool(read_only)]
fn read(
    /// The file.
    path: String,
    workspace: &Workspace,
) -> Result<Paged<String>, ToolError> {
    Ok(Paged::text(workspace.read_to_string(path)?))
}

/// Replace one passage of a file.
#[tool]
fn edit(
    /// The file.
    path: String,
    /// The passage, which must stand in the file exactly once.
    old: String,
    /// What takes its place.
    new: String,
    workspace: &Workspace,
) -> Result<String, ToolError> {
    // Calls run side by side, and two edits of one file must not undo each other.
    static EDITING: Mutex<()> = Mutex::new(());
    let _editing = EDITING.lock()?;
    let text = workspace.read_to_string(&path)?;
    let count = text.matches(&old).count();
    if count != 1 {
        return Err(ToolError::invalid_input("nothing was changed")
            .with_issue("/old", format!("stands {count} times in {path}")));
    }
    workspace.write(&path, text.replacen(&old, &new, 1))?;
    Ok(format!("Edited {path}."))
}

/// Run the project's tests.
#[tool(timeout_ms = 600_000)]
fn test(
    /// Run only the tests whose names hold this.
    #[schemars(regex(pattern = r"^[\w:]+$"))]
    name: Option<String>,
    workspace: &Workspace,
    ctx: &CallContext,
) -> Result<Finished, ToolError> {
    litemcp_local::run(
        ctx,
        Command::new("cargo")
            .args(["test", "--quiet"])
            .args(name)
            .current_dir(workspace.path_of(".")?),
    )
}

/// Searches, reads and edits a Cargo project, and runs its tests.
#[derive(clap::Args)]
struct Settings {
    /// The project, in place of the host's folder
    #[arg(long)]
    folder: Option<PathBuf>,
}

fn main() -> ExitCode {
    litemcp_cli::run_with(ServerBuilder::auto(), |builder, settings: Settings| {
        Ok(match settings.folder {
            Some(folder) => builder.state(Workspace::new([folder])?),
            None => builder.state_per_call(Workspace::of_host),
        })
    })
}
