//! The tools, the resource and the prompt.

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::{READ, WRITE};
use crate::store::{Note, Store};

#[derive(Serialize, JsonSchema)]
struct Saved {
    id: u32,
    /// Where to read it.
    uri: String,
}

/// Save a new note.
#[tool(destructive = false, open_world = false, scopes = [WRITE])]
fn add_note(
    #[schemars(length(min = 1, max = 200))] title: String,
    /// In Markdown.
    body: String,
    store: &Store,
    catalog: &Catalog,
) -> Result<Saved, ToolError> {
    let id = store.add(&title, &body)?;
    catalog.resource_list_changed();
    Ok(Saved { id, uri: uri(id) })
}

/// Replace the title or the body of a note.
#[tool(idempotent, open_world = false, scopes = [WRITE])]
fn update_note(
    id: u32,
    #[schemars(length(min = 1, max = 200))] title: Option<String>,
    body: Option<String>,
    store: &Store,
    catalog: &Catalog,
) -> Result<Saved, ToolError> {
    store.update(id, title.as_deref(), body.as_deref())?;
    catalog.resource_changed(&uri(id));
    Ok(Saved { id, uri: uri(id) })
}

/// Read one note in full.
#[tool(read_only, open_world = false, scopes = [READ])]
fn get_note(id: u32, store: &Store) -> Result<Note, ToolError> {
    store.get(id)
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Words, or beginnings of words, that must all be in the note. Leave it out to list all notes.
    #[serde(default)]
    #[schemars(length(max = 500))]
    query: String,
    /// The most notes in one page; 20 if absent.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u8>,
    /// The `next` of the previous page.
    before: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    notes: Vec<Note>,
    /// There are more: search again with this as `before`.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<u32>,
}

/// Search the notes, newest first.
#[tool(read_only, open_world = false, scopes = [READ])]
fn search_notes(search: Search, store: &Store) -> Result<Page, ToolError> {
    let limit = search.limit.unwrap_or(20);
    let mut notes =
        store.search(&search.query, search.before.unwrap_or(u32::MAX), u32::from(limit) + 1)?;
    let has_more = notes.len() > limit.into();
    notes.truncate(limit.into());
    Ok(Page { next: notes.last().filter(|_| has_more).map(|note| note.id), notes })
}

#[derive(Deserialize, JsonSchema)]
struct Confirmation {
    /// This cannot be undone.
    delete: bool,
}

#[derive(Serialize, JsonSchema)]
struct Deletion {
    /// False if the user chose to keep it.
    deleted: bool,
}

/// Delete a note, once the user has confirmed it.
#[tool(destructive, open_world = false, scopes = [WRITE])]
fn delete_note(
    id: u32,
    store: &Store,
    catalog: &Catalog,
    ctx: &CallContext,
) -> Result<Deletion, ToolError> {
    let question = format!("Delete the note \"{}\"?", store.get(id)?.title);
    let deleted =
        matches!(ctx.elicit("confirm", question)?, Answer::Accepted(Confirmation { delete: true }));
    if deleted {
        store.delete(id)?;
        catalog.resource_changed(&uri(id));
        catalog.resource_list_changed();
    }
    Ok(Deletion { deleted })
}

/// One note, as Markdown.
#[resource(uri = "notes://{id}", mime_type = "text/markdown", list = newest, complete(id = ids), scopes = [READ])]
fn note(id: u32, store: &Store) -> Result<String, ToolError> {
    let Note { title, body, .. } = store.get(id)?;
    Ok(format!("# {title}\n\n{body}"))
}

/// Ask for a summary of the notes on a topic.
#[prompt(scopes = [READ])]
fn summarize(topic: String, words: Option<u16>, store: &Store) -> Result<Vec<Message>, ToolError> {
    let mut messages = Vec::new();
    for Note { id, .. } in store.search(&topic, u32::MAX, 10)? {
        let contents = ResourceContents::text(note(id, store)?).with_mime_type("text/markdown");
        messages.push(Message::user(Content::embedded(uri(id), contents)));
    }
    let words = words.unwrap_or(100);
    messages.push(Message::user(format!("Summarize these notes on {topic} in {words} words.")));
    Ok(messages)
}

fn newest(ctx: &CallContext) -> Result<Vec<ResourceLink>, ToolError> {
    let notes = ctx.state::<Store>()?.search("", u32::MAX, 100)?;
    Ok(notes.into_iter().map(|note| ResourceLink::new(uri(note.id), note.title)).collect())
}

fn ids(typed: &Completion, ctx: &CallContext) -> Result<Vec<String>, ToolError> {
    let notes = ctx.state::<Store>()?.with_id_prefix(typed.value())?;
    Ok(notes.iter().map(|note| note.id.to_string()).collect())
}

fn uri(id: u32) -> String {
    format!("notes://{id}")
}
