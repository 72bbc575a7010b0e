//! Tools that print, give or take too much, or write while the server stops.
use std::io::Write;
use std::time::Duration;
use std::{fs, process, thread};

use litemcp::prelude::*;

pub fn tools(builder: ServerBuilder) -> ServerBuilder {
    let number = |args: &Value, name| usize::try_from(args[name].as_u64().unwrap()).unwrap();
    let flood = Tool::new("flood", "Gives too much", move |args: Value, ctx| {
        let text = "x".repeat(number(&args, "bytes"));
        match args["as"].as_str() {
            Some("log") => ctx.log(LogLevel::Error, text),
            Some("error") => {
                return Err(ToolError::conflict("no").with_content([Content::text(text)]));
            }
            Some("quotes") => return Ok(text.replace('x', "\"")),
            _ => return Ok(text),
        }
        Ok("logged".to_owned())
    });
    let hang = |name| {
        Tool::new(name, "Never returns", |(), _| {
            thread::sleep(Duration::MAX);
            Ok(())
        })
        .read_only(true)
    };
    let write_twice = |name| {
        Tool::new(name, "Writes twice", |args: Value, ctx| {
            append(&args, "1");
            ctx.progress(1, None, "");
            thread::sleep(PAUSE);
            append(&args, "2");
            Ok("written")
        })
    };
    builder
        .register(flood.read_only(true))
        .register(hang("hang"))
        .register(hang("hang_briefly").timeout(Duration::from_millis(300)))
        .register(write_twice("write_twice"))
        .register(write_twice("write_twice_too_late").timeout(Duration::from_millis(100)))
        .tool("shout", "Prints numbered lines of 100 bytes", move |args| {
            (0..number(args, "lines")).for_each(|line| println!("{line:099}"));
            match args["then"].as_str() {
                Some("panic") => panic!("the last straw"),
                Some("exit") => process::exit(3),
                _ => Ok(json!("shouted")),
            }
        })
        .register(Tool::new("chime", "Gives blocks that older revisions lack", |(), _| {
            Ok(vec![
                Content::audio(b"RIFF", "audio/wav"),
                Content::link(ResourceLink::new("bell://1", "bell")),
            ])
        }))
}

/// Longer than the second that a server gives read-only calls as it ends.
const PAUSE: Duration = Duration::from_millis(1600);

fn append(args: &Value, text: &str) {
    let file = fs::File::options().create(true).append(true).open(args["file"].as_str().unwrap());
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

/// Serves with `serve_async` until Ctrl-C.
#[cfg(unix)]
#[tokio::main]
pub async fn serve_async(builder: ServerBuilder) -> std::io::Result<()> {
    let mut ctrl_c = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    litemcp_stdio::serve_async(builder, async move { ctrl_c.recv().await }).await
}

/// Write twice, and await in between.
#[cfg(unix)]
#[tool]
async fn write_twice_async(file: String, ctx: &CallContext) -> &'static str {
    let args = json!({"file": file});
    append(&args, "1");
    ctx.progress(1, None, "");
    tokio::time::sleep(PAUSE).await;
    append(&args, "2");
    "written"
}
