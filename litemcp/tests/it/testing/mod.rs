//! `litemcp::testing` itself.

mod changes;
mod client;
mod contract_file;

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use litemcp::prelude::*;
use litemcp::testing::Contract;

fn contract(builder: ServerBuilder) -> Contract {
    Contract::of(&builder.build().unwrap())
}

fn file_with(text: &str) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!("contract-{}-{}.json", std::process::id(), COUNT.fetch_add(1, Relaxed));
    let file = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&file, text).unwrap();
    file
}
