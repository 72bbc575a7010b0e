//! A server on `litemcp-local`, and the children that it runs.

use std::io::{self, Read, Write};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs, thread};

use litemcp::prelude::*;
use litemcp_local::{Workspace, run as run_command};

/// This program in a role, or any other program.
fn command(arguments: &Value) -> Result<Command, ToolError> {
    if let Some(words) = arguments["words"].as_array() {
        let mut words = words.iter().filter_map(Value::as_str);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        return Ok(command);
    }
    let mut command = Command::new(env::current_exe()?);
    command.env("WORKSHOP", format!("local {}", arguments["role"].as_str().unwrap_or_default()));
    Ok(command)
}

fn server() -> ServerBuilder {
    let runner = |name| {
        Tool::new(name, "Runs", |arguments: Value, ctx| run_command(ctx, &mut command(&arguments)?))
    };
    let whole = |name| {
        Tool::new(name, "Measures", |arguments: Value, ctx| {
            let output = litemcp_local::output(ctx, &mut command(&arguments)?)?;
            let (code, stderr) = (output.status.code(), String::from_utf8(output.stderr)?);
            Ok(format!("{code:?} {} {stderr}", output.stdout.len()))
        })
    };
    let place = Tool::new("place", "Names the folder", |arguments: Value, ctx| {
        let workspace = ctx.state_per_call::<Workspace>()?;
        assert_eq!(workspace.folders().next(), Some(&*workspace.path_of(".")?));
        Ok(workspace.path_of(arguments["path"].as_str().unwrap_or("."))?.display().to_string())
    });
    let builder = ServerBuilder::new("local", "1.0.0")
        .state_per_call(Workspace::of_host)
        .secret_variables(["LOCAL_TOKEN"]);
    let builder = builder
        .register(runner("run"))
        .register(runner("look").read_only(true))
        .register(runner("job").task());
    let builder = builder
        .register(runner("hasty").timeout(Duration::from_secs(4)))
        .register(whole("whole"))
        .register(whole("hasty_whole").timeout(Duration::from_secs(4)))
        .register(place);
    #[cfg(unix)]
    let builder = builder.register(later::definition());
    builder.store(litemcp::store::Memory::new())
}

#[cfg(unix)]
mod later {
    use litemcp::prelude::*;

    pub fn definition() -> litemcp::server::Definition {
        litemcp::server::Definition::of(later)
    }

    /// Run a child, in an async handler.
    #[tool(read_only)]
    async fn later(role: String, ctx: &CallContext) -> Result<litemcp_local::Finished, ToolError> {
        litemcp_local::run_async(ctx, &mut super::command(&json!({"role": role}))?).await
    }
}

pub fn run(variant: &str) -> io::Result<ExitCode> {
    let again = |role: &str| {
        let mut command = Command::new(env::current_exe()?);
        command.env("WORKSHOP", role);
        io::Result::Ok(command)
    };
    match variant.trim_start_matches("local").trim() {
        "" => return Ok(litemcp_cli::run(server())),
        "bare" => litemcp_stdio::serve(server())?,
        "greeter" => {
            println!("\u{1b}[1mread {}\u{1b}[0m", io::stdin().read_to_end(&mut Vec::new())?);
            eprintln!(
                "10%\r99%\r{:?}",
                ["LOCAL_TOKEN", "LOCAL_OTHER"].map(|name| env::var(name).ok())
            );
            io::stdout().write_all(b"\x1b]0;title\x07caf\xe9\0\r\n\x1b]0;unended\nlast")?;
        }
        "failure" => {
            eprintln!("it broke");
            return Ok(3.into());
        }
        role @ ("flood" | "spill") => {
            println!("the start");
            let block = "0123456789abcde\n".repeat(1 << 16);
            (0..if role == "flood" { 1024 } else { 17 })
                .try_for_each(|_| io::stdout().write_all(block.as_bytes()))?;
            println!("the end");
        }
        role @ ("parent" | "leaver" | "hider") => {
            let mut child = again("local holder")?;
            if role == "hider" && cfg!(target_os = "linux") {
                child.env_clear().env("WORKSHOP", "local holder");
            }
            // On Linux it also leaves the group, as a daemon would.
            #[cfg(unix)]
            if role != "parent" && cfg!(target_os = "linux") {
                std::os::unix::process::CommandExt::process_group(&mut child, 0);
            }
            let mut child = child.spawn()?;
            while fs::metadata("held").is_err() {
                thread::sleep(Duration::from_millis(5));
            }
            println!("the grandchild runs");
            if role != "leaver" {
                child.wait()?;
            }
        }
        // It holds a lock for as long as it lives, and on Unix only notes SIGTERM.
        _ => {
            #[cfg(unix)]
            let mut signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])?;
            #[cfg(unix)]
            thread::spawn(move || signals.forever().try_for_each(|_| fs::write("asked", "")));
            let lock = fs::File::create("lock")?;
            lock.lock()?;
            fs::write("held", "")?;
            thread::sleep(Duration::from_secs(60));
        }
    }
    Ok(ExitCode::SUCCESS)
}
