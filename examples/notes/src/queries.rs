//! What is asked of the database.

use litemcp::prelude::*;
use rusqlite::{OptionalExtension, Params, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use crate::store::Transaction;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Note {
    pub(crate) id: u32,
    pub(crate) title: String,
    /// In search results, only the part around the match.
    pub(crate) body: String,
}

impl Transaction {
    pub(crate) fn add(&self, title: &str, body: &str) -> Result<u32, ToolError> {
        self.with(|db| {
            db.execute("INSERT INTO notes (title, body) VALUES (?, ?)", [title, body])?;
            db.query_row("SELECT last_insert_rowid()", [], |row| row.get(0))
        })
    }

    pub(crate) fn get(&self, id: u32) -> Result<Note, ToolError> {
        let sql = "SELECT id, title, body FROM notes WHERE id = ?";
        self.with(|db| db.query_row(sql, [id], note).optional())?.ok_or_else(|| missing(id))
    }

    pub(crate) fn update(
        &self,
        id: u32,
        title: Option<&str>,
        body: Option<&str>,
    ) -> Result<(), ToolError> {
        let sql =
            "UPDATE notes SET title = coalesce(?2, title), body = coalesce(?3, body) WHERE id = ?1";
        self.change(id, sql, params![id, title, body])
    }

    pub(crate) fn delete(&self, id: u32) -> Result<(), ToolError> {
        self.change(id, "DELETE FROM notes WHERE id = ?", [id])
    }

    /// Newest first, from below the id `before`. With no words, every note matches.
    pub(crate) fn search(
        &self,
        words: &str,
        before: u32,
        limit: u32,
    ) -> Result<Vec<Note>, ToolError> {
        // Each word is quoted, so that nothing that a user types is query syntax.
        let words = words
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty());
        let query: Vec<_> =
            words.map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect();
        if query.is_empty() {
            let sql = "SELECT id, title, substr(body, 1, 120) FROM notes WHERE id < ? ORDER BY id DESC LIMIT ?";
            return self.all(sql, [before, limit]);
        }
        let sql = "SELECT rowid, title, snippet(words, 1, '', '', '...', 20) FROM words \
                   WHERE words MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?";
        self.all(sql, params![query.join(" "), before, limit])
    }

    pub(crate) fn with_id_prefix(&self, digits: &str) -> Result<Vec<Note>, ToolError> {
        self.all(
            "SELECT id, title, '' FROM notes WHERE instr(id, ?) = 1 ORDER BY id LIMIT 101",
            [digits],
        )
    }

    /// Counts the notes that it has deleted.
    pub(crate) fn delete_all(&self) -> Result<usize, ToolError> {
        self.with(|db| db.execute("DELETE FROM notes", []))
    }

    fn all(&self, sql: &str, values: impl Params) -> Result<Vec<Note>, ToolError> {
        self.with(|db| db.prepare_cached(sql)?.query_map(values, note)?.collect())
    }

    fn change(&self, id: u32, sql: &str, values: impl Params) -> Result<(), ToolError> {
        if self.with(|db| db.execute(sql, values))? == 0 { Err(missing(id)) } else { Ok(()) }
    }
}

fn note(row: &Row<'_>) -> rusqlite::Result<Note> {
    Ok(Note { id: row.get(0)?, title: row.get(1)?, body: row.get(2)? })
}

fn missing(id: u32) -> ToolError {
    ToolError::not_found(format!("no note has the id {id}"))
}
