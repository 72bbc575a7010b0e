//! Every kind of content, from tools, resources and prompts.

use litemcp::prelude::*;

const PIXEL: &[u8] = include_bytes!("pixel.png");

/// Returns text.
#[tool]
fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Returns an image.
#[tool]
fn test_image_content() -> Content {
    Content::image(PIXEL, "image/png")
}

/// Returns a sound.
#[tool]
fn test_audio_content() -> Content {
    Content::audio(include_bytes!("silence.wav"), "audio/wav")
}

/// Returns a resource.
#[tool]
fn test_embedded_resource() -> Content {
    embedded_text("test://embedded-resource", "This is an embedded resource content.")
}

/// Returns text, an image and a resource.
#[tool]
fn test_multiple_content_types() -> Vec<Content> {
    let data =
        ResourceContents::text(r#"{"test":"data","value":123}"#).with_mime_type("application/json");
    let resource = Content::embedded("test://mixed-content-resource", data);
    vec!["Multiple content types test:".into(), test_image_content(), resource]
}

/// Always fails.
#[tool]
fn test_error_handling() -> Result<(), &'static str> {
    Err("This tool intentionally returns an error for testing")
}

/// Fixed text.
#[resource(uri = "test://static-text")]
fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// A fixed image.
#[resource(uri = "test://static-binary", mime_type = "image/png")]
fn static_binary() -> &'static [u8] {
    PIXEL
}

/// The data of one id.
#[resource(uri = "test://template/{id}/data")]
fn template_data(id: String) -> Value {
    json!({"id": id, "templateTest": true, "data": format!("Data for ID: {id}")})
}

/// Has no arguments.
#[prompt]
fn test_simple_prompt() -> &'static str {
    "This is a simple prompt for testing."
}

/// Repeats its arguments.
#[prompt(complete(arg1 = words))]
fn test_prompt_with_arguments(arg1: String, arg2: String) -> String {
    format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
}

/// Embeds the resource that it is given.
#[prompt]
fn test_prompt_with_embedded_resource(
    #[serde(rename = "resourceUri")] uri: String,
) -> Vec<Message> {
    let resource = embedded_text(&uri, "Embedded resource content for testing.");
    vec![Message::user(resource), Message::user("Please process the embedded resource above.")]
}

/// Shows an image.
#[prompt]
fn test_prompt_with_image() -> Vec<Message> {
    vec![Message::user(test_image_content()), Message::user("Please analyze the image above.")]
}

fn embedded_text(uri: &str, text: &str) -> Content {
    Content::embedded(uri, ResourceContents::text(text).with_mime_type("text/plain"))
}

#[expect(clippy::unnecessary_wraps, reason = "every completion has this signature")]
fn words(typed: &Completion, _: &CallContext) -> Result<Vec<String>, ToolError> {
    let all = ["paris", "park", "party"].map(String::from);
    Ok(all.into_iter().filter(|word| word.starts_with(typed.value())).collect())
}
