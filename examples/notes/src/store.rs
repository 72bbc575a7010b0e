//! The database, and the transaction that each call has on it.

use std::error::Error;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};

use litemcp::prelude::*;
use rusqlite::{Connection, TransactionBehavior};

/// The notes, in one `SQLite` file. Its one connection is lent to one call at a time.
#[derive(Clone, Debug)]
pub struct Store {
    idle: Arc<Mutex<mpsc::Receiver<Connection>>>,
    give_back: mpsc::Sender<Connection>,
}

/// It rolls back when it is dropped, unless it has been committed.
pub(crate) struct Transaction {
    /// Absent only while it is being dropped.
    connection: Option<Connection>,
    give_back: mpsc::Sender<Connection>,
}

impl Store {
    /// Creates the file if there is none. `:memory:` is a store that is not kept.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Box<dyn Error>> {
        let mut connection = Connection::open(file)?;
        // A write is on the disk before it is acknowledged.
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
        let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        match setup.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => setup.execute_batch(include_str!("schema.sql"))?,
            1 => {}
            other => {
                return Err(
                    format!("it has format version {other}, and this program knows 1").into()
                );
            }
        }
        setup.commit()?;
        let (give_back, idle) = mpsc::channel();
        give_back.send(connection)?;
        Ok(Self { idle: Arc::new(Mutex::new(idle)), give_back })
    }

    pub(crate) fn begin(&self) -> Result<Transaction, ToolError> {
        let connection = self.idle.lock()?.recv().ok();
        let transaction = Transaction { connection, give_back: self.give_back.clone() };
        transaction.with(|db| db.execute_batch("BEGIN IMMEDIATE"))?;
        Ok(transaction)
    }
}

impl Transaction {
    pub(crate) fn commit(self) -> Result<(), ToolError> {
        self.with(|db| db.execute_batch("COMMIT"))
    }

    pub(crate) fn with<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, ToolError> {
        query(self.connection.as_ref().ok_or("the database is closed")?)
            .or_internal("the database failed")
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            // After a commit there is nothing to roll back, which is an error of no account.
            let _ = connection.execute_batch("ROLLBACK");
            let _ = self.give_back.send(connection);
        }
    }
}
