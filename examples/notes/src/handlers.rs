//! The tools, the resources and the prompt.

use litemcp::elicitation::Answer;
use litemcp::prelude::*;

use crate::access::{READ, WRITE};
use crate::queries::Note;
use crate::shapes::{Confirmation, Deletion, Saved, Search};
use crate::store::{Store, Transaction};

/// The service, as one call has it.
pub(crate) struct Notes {
    pub(crate) db: Transaction,
    catalog: Catalog,
}

#[litemcp::handlers]
impl Notes {
    pub(crate) fn begin(ctx: &CallContext) -> Result<Self, ToolError> {
        Ok(Self { db: ctx.state::<Store>()?.begin()?, catalog: ctx.state::<Catalog>()?.clone() })
    }

    /// Save a new note.
    #[tool(destructive = false, open_world = false, scopes = [WRITE])]
    fn add_note(
        &self,
        #[schemars(length(min = 1, max = 200))] title: String,
        /// In Markdown.
        body: String,
    ) -> Result<Saved, ToolError> {
        let id = self.db.add(&title, &body)?;
        self.catalog.resource_list_changed();
        Ok(Saved { id, uri: uri(id) })
    }

    /// Save a new note, in a way that is safe to retry. Prefer this to `add_note`.
    #[tool(retry_safe, destructive = false, open_world = false, scopes = [WRITE])]
    fn create_note(
        &self,
        #[schemars(length(min = 1, max = 200))] title: String,
        /// In Markdown.
        body: String,
    ) -> Result<Saved, ToolError> {
        self.add_note(title, body)
    }

    /// Export the notes as one Markdown document, newest first. It can take a while.
    #[tool(task, read_only, open_world = false, scopes = [READ])]
    fn export_notes(
        /// Words that must all be in a note. Leave it out to export all notes.
        #[schemars(length(max = 500))]
        query: Option<String>,
        store: &Store,
        ctx: &CallContext,
    ) -> Result<String, ToolError> {
        let (mut sections, mut before) = (Vec::new(), u32::MAX);
        while !ctx.is_cancelled() {
            // A transaction for each page, so that other calls have their turns.
            let db = store.begin()?;
            let page = db.search(query.as_deref().unwrap_or_default(), before, 100)?;
            let Some(last) = page.last() else { break };
            before = last.id;
            for found in page {
                sections.push(markdown(db.get(found.id)?));
            }
            ctx.progress(sections.len() as u64, None, "notes exported");
        }
        Ok(sections.join("\n\n"))
    }

    /// Replace the title or the body of a note.
    #[tool(idempotent, open_world = false, scopes = [WRITE])]
    fn update_note(
        &self,
        id: u32,
        #[schemars(length(min = 1, max = 200))] title: Option<String>,
        body: Option<String>,
    ) -> Result<Saved, ToolError> {
        self.db.update(id, title.as_deref(), body.as_deref())?;
        self.catalog.resource_changed(&uri(id));
        Ok(Saved { id, uri: uri(id) })
    }

    /// Read one note in full.
    #[tool(read_only, open_world = false, scopes = [READ])]
    fn get_note(&self, id: u32) -> Result<Note, ToolError> {
        self.db.get(id)
    }

    /// Search the notes, newest first.
    #[tool(read_only, ui = "ui://notes/search", open_world = false, scopes = [READ])]
    fn search_notes(&self, search: Search, ctx: &CallContext) -> Result<Paged<Note>, ToolError> {
        let before = ctx.page_start()?.unwrap_or(u32::MAX);
        Ok(Paged::by_key(self.db.search(&search.query, before, 1000)?, |note| note.id))
    }

    /// Delete a note, once the user has confirmed it.
    #[tool(destructive, open_world = false, scopes = [WRITE])]
    fn delete_note(&self, id: u32, ctx: &CallContext) -> Result<Deletion, ToolError> {
        let deleted = confirms(ctx, format!("Delete the note \"{}\"?", self.db.get(id)?.title))?;
        if deleted {
            self.db.delete(id)?;
            self.catalog.resource_changed(&uri(id));
            self.catalog.resource_list_changed();
        }
        Ok(Deletion { deleted })
    }

    /// Delete all notes, once the user has confirmed it.
    #[tool(destructive, open_world = false, scopes = [WRITE])]
    fn admin_delete_all(&self, ctx: &CallContext) -> Result<String, ToolError> {
        // Deleting first is safe: an open question and an error both roll it back.
        let count = self.db.delete_all()?;
        if !confirms(ctx, format!("Delete all {count} notes?"))? {
            return Err(ToolError::forbidden("the user chose to keep them"));
        }
        self.catalog.resource_list_changed();
        Ok(format!("Deleted {count} notes."))
    }

    /// One note, as Markdown.
    #[resource(uri = "notes://{id}", mime_type = "text/markdown", list = Self::newest, complete(id = Self::ids), scopes = [READ])]
    fn note(&self, id: u32) -> Result<String, ToolError> {
        self.db.get(id).map(markdown)
    }

    /// The results of a search, as cards.
    #[resource(uri = "ui://notes/search", scopes = [READ])]
    fn search_view() -> View {
        View::new(include_str!("search.html")).with_bridge().prefers_border(true)
    }

    /// Ask for a summary of the notes on a topic.
    #[prompt(scopes = [READ])]
    fn summarize(&self, topic: String, words: Option<u16>) -> Result<Vec<Message>, ToolError> {
        let mut messages = Vec::new();
        for Note { id, .. } in self.db.search(&topic, u32::MAX, 10)? {
            let contents = ResourceContents::text(self.note(id)?).with_mime_type("text/markdown");
            messages.push(Message::user(Content::embedded(uri(id), contents)));
        }
        let words = words.unwrap_or(100);
        messages.push(Message::user(format!("Summarize these notes on {topic} in {words} words.")));
        Ok(messages)
    }

    fn newest(&self, _: &CallContext) -> Result<Vec<ResourceLink>, ToolError> {
        let notes = self.db.search("", u32::MAX, 100)?;
        Ok(notes.into_iter().map(|note| ResourceLink::new(uri(note.id), note.title)).collect())
    }

    fn ids(&self, typed: &Completion, _: &CallContext) -> Result<Vec<String>, ToolError> {
        Ok(self.db.with_id_prefix(typed.value())?.iter().map(|note| note.id.to_string()).collect())
    }
}

fn confirms(ctx: &CallContext, question: String) -> Result<bool, ToolError> {
    Ok(matches!(ctx.elicit("confirm", question)?, Answer::Accepted(Confirmation { delete: true })))
}

fn markdown(Note { title, body, .. }: Note) -> String {
    format!("# {title}\n\n{body}")
}

fn uri(id: u32) -> String {
    format!("notes://{id}")
}
