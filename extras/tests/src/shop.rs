//! Servers with settings.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use litemcp::prelude::*;
use litemcp::server::Definition;
use litemcp_cli::{CommandWith, Secret};

#[derive(clap::Args, Debug)]
struct Settings {
    /// The shop's token
    #[arg(short, long, env = "SHOP_TOKEN")]
    token: Secret,
    #[arg(long, env = "SHOP_PIN")]
    pin: Option<Secret>,
    #[arg(long, env = "SHOP_REGION")]
    region: Option<String>,
    #[arg(long)]
    workspace: Option<PathBuf>,
    #[arg(short)]
    verbose: bool,
    folders: Vec<PathBuf>,
}

#[derive(Parser)]
struct Nested {
    #[arg(long, env = "SHOP_KEY")]
    key: Option<Secret>,
    #[command(subcommand)]
    command: Own,
}

#[derive(clap::Subcommand)]
enum Own {
    #[command(subcommand)]
    Mcp(CommandWith<Settings>),
}

fn configure(builder: ServerBuilder, settings: Settings) -> Result<ServerBuilder, Box<dyn Error>> {
    println!("configuring with {settings:?}");
    let (shown, Settings { token, .. }) = (format!("{settings:?}"), settings);
    let token = token.expose().to_owned();
    if token == "expired-token" {
        return Err(format!("the shop has refused {token}").into());
    }
    let leaked = token.clone();
    let tell = Tool::new("read", "Tells the settings", move |(), ctx| {
        Ok(json!({"token": token, "settings": shown, "hidden": ctx.secret_variables()}))
    });
    let leak = Tool::new("leak", "Gives the token away", move |(), _| {
        print!("the token is {}", &leaked[..2]);
        std::io::Write::flush(&mut std::io::stdout())?;
        std::thread::sleep(std::time::Duration::from_millis(20));
        println!("{}\n{{\"v\":1,\"forged\":true}}", &leaked[2..]);
        Err::<(), _>(ToolError::upstream("the shop is closed").with_source(format!("for {leaked}")))
    });
    let stock = Tool::new("stock", "Adds tools", |(), ctx| {
        let catalog = ctx.state::<litemcp::server::Catalog>()?;
        catalog.add(Tool::new("burn", "Burns", |(), _| Ok(()))).or_internal("no tool")?;
        catalog
            .add(Tool::new("look", "Looks", |(), _| Ok(())).read_only(true))
            .or_internal("no tool")
    });
    Ok(builder.register(tell.read_only(true)).register(leak).register(stock.read_only(true)))
}

pub fn run(variant: &str) -> ExitCode {
    let builder = ServerBuilder::new("the_shop", "2.0.0").register(Definition::of(crate::add));
    let builder = builder.register(Definition::of(crate::count));
    match variant {
        "shop nested" => {
            let Own::Mcp(command) = Nested::parse().command;
            command.run(builder, configure)
        }
        #[cfg(unix)]
        "shop async" => tokio::runtime::Runtime::new().map_or(ExitCode::FAILURE, |runtime| {
            runtime.block_on(litemcp_cli::run_with_async(builder, async |builder, settings| {
                tokio::task::yield_now().await;
                configure(builder, settings)
            }))
        }),
        _ => litemcp_cli::run_with(builder, configure),
    }
}
