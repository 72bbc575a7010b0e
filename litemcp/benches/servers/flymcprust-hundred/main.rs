//! flymcprust on stdio, with 100 tools and two files.

#[path = "../files.rs"]
mod files;

use base64::prelude::{BASE64_STANDARD, Engine};
use flymcprust::prelude::*;
use flymcprust::spec::{ContentBlock, ImageContent};

include!(concat!(env!("OUT_DIR"), "/hundred.rs"));

/// Take a picture.
#[tool]
async fn picture() -> ContentBlock {
    let (data, mime_type) = (BASE64_STANDARD.encode(&*files::PICTURE), "image/png".into());
    ContentBlock::ImageContent(ImageContent::new(data, mime_type))
}

/// Read a source file.
#[tool]
async fn source() -> String {
    files::SOURCE.clone()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server =
        hundred!(Server::builder("race", "1.0.0")).tool::<picture>().tool::<source>().build()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(server.serve_stdio())?)
}
