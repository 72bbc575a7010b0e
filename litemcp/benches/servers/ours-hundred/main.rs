//! This litemcp on stdio, with 100 tools and two files.

#[path = "../files.rs"]
mod files;

use litemcp::prelude::*;

include!(concat!(env!("OUT_DIR"), "/hundred.rs"));

/// Take a picture.
#[tool]
fn picture() -> Content {
    Content::image(&*files::PICTURE, "image/png")
}

/// Read a source file.
#[tool]
fn source() -> String {
    files::SOURCE.clone()
}

fn main() -> std::io::Result<()> {
    litemcp_stdio::serve(ServerBuilder::auto())
}
