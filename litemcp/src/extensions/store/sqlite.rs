//! The store of one machine. Each step is one statement, which makes it atomic between processes. Swaps that come
//! at the same time share a commit.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

use super::{QUIET_INTERVAL, Store, milliseconds, time_left};
use crate::error::io_error;
use crate::threads::lock;

const VERSION: i64 = 1;
/// Before this version, two connections that write can corrupt a write-ahead log.
const SAFE_WAL_VERSION: i32 = 3_051_003;
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const MESSAGE_LIFETIME: Duration = Duration::from_secs(60);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// So that the first write after a long pause does not pay for all that has expired.
const ROWS_PER_SWEEP: usize = 10_000;
/// So many swaps may share one commit. The file is locked for other processes meanwhile.
const MAX_BATCH: usize = 64;

/// The outcome of a commit that several swaps share.
type Commit = Arc<OnceLock<io::Result<()>>>;

/// A [`Store`] in a `SQLite` file, which the processes of one machine may share. It is cheap to clone.
///
/// A value is on the disk before its write is acknowledged. Give it a file of its own: a handler that
/// holds a transaction on the same file would make the store wait. On Unix only its owner can read the file.
///
/// ```no_run
/// use litemcp::{prelude::*, store::Sqlite};
///
/// let builder = ServerBuilder::new("demo", "1.0.0").store(Sqlite::open("calls.db")?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sqlite(Arc<Connections>);

#[derive(Debug)]
struct Connections {
    values: Mutex<Link>,
    /// The swaps that are waiting for `values`.
    queued: AtomicUsize,
    /// For counts and messages, which are not worth waiting for the disk.
    passing: Mutex<Link>,
}

#[derive(Debug)]
struct Link {
    connection: Connection,
    tables: &'static [&'static str],
    next_sweep: Instant,
    /// Whether the write-ahead log still holds pages with values that have expired.
    has_stale_log: bool,
    /// Present while a transaction is open, which a queued swap will commit.
    batch: Option<Commit>,
}

impl Sqlite {
    /// Opens the file, or creates it.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let connections = || {
            keep_private(path)?;
            Ok(Connections {
                queued: 0.into(),
                values: Link::open(path, "FULL", &["litemcp_values"])?.into(),
                passing: Link::open(path, "NORMAL", &["litemcp_counts", "litemcp_messages"])?
                    .into(),
            })
        };
        connections().map(|both| Self(Arc::new(both))).map_err(|error: io::Error| {
            io_error(error.kind(), format!("cannot open the store {}: {error}", path.display()))
        })
    }

    /// The messages after the one with the id `last`, of all channels.
    fn messages_after(&self, last: i64) -> io::Result<Vec<(i64, String, Vec<u8>)>> {
        let sql =
            "SELECT id, channel, body FROM litemcp_messages WHERE id > ? ORDER BY id LIMIT 256";
        query(&self.0.passing, |db, _| {
            db.prepare_cached(sql)?.query_map([last], |row| row.try_into())?.collect()
        })
    }
}

impl Link {
    fn open(path: &Path, synchronous: &str, tables: &'static [&str]) -> io::Result<Self> {
        let mut connection = Connection::open(path).map_err(into_io)?;
        let started = Instant::now();
        let version = loop {
            match prepare(&mut connection, synchronous) {
                // Entering WAL mode does not wait for another process that is doing the same.
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && started.elapsed() < BUSY_TIMEOUT =>
                {
                    thread::sleep(POLL_INTERVAL);
                }
                result => break result.map_err(into_io)?,
            }
        };
        if version != VERSION {
            let why =
                format!("it has format {version}, and this release of litemcp knows {VERSION}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, why));
        }
        Ok(Self { connection, tables, next_sweep: started, has_stale_log: false, batch: None })
    }

    /// Runs `change` in the open transaction, or in a new one.
    fn add_to_batch(
        &mut self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<bool>,
    ) -> io::Result<(bool, Commit)> {
        if self.batch.is_none() {
            self.sweep_if_due();
            self.run("BEGIN IMMEDIATE")?;
        }
        let commit = Arc::clone(self.batch.get_or_insert_default());
        Ok((change(&self.connection).map_err(into_io)?, commit))
    }

    fn commit(&mut self) {
        let Some(commit) = self.batch.take() else { return };
        // This fails too if an error has already rolled the transaction back.
        let result = self.run("COMMIT").inspect_err(|_| _ = self.run("ROLLBACK"));
        commit.get_or_init(|| result);
    }

    fn run(&self, sql: &str) -> io::Result<()> {
        let mut statement = self.connection.prepare_cached(sql).map_err(into_io)?;
        statement.execute([]).map(drop).map_err(into_io)
    }

    /// A sweep that fails, as on a full disk, is left for the next.
    fn sweep_if_due(&mut self) {
        if Instant::now() >= self.next_sweep {
            self.commit();
            let _ = self.sweep(now());
            self.next_sweep = Instant::now() + SWEEP_INTERVAL;
        }
    }

    fn sweep(&mut self, now: i64) -> rusqlite::Result<()> {
        for table in self.tables {
            let expired =
                format!("SELECT rowid FROM {table} WHERE expiry <= ? LIMIT {ROWS_PER_SWEEP}");
            // Looking first takes no write lock.
            if !self.connection.prepare_cached(&expired)?.exists([now])? {
                continue;
            }
            self.connection
                .execute(&format!("DELETE FROM {table} WHERE rowid IN ({expired})"), [now])?;
            self.has_stale_log |= *table == "litemcp_values";
        }
        if self.has_stale_log {
            // A checkpoint holds the write lock while it waits for readers, such as a backup. So it must not wait.
            self.connection.busy_timeout(Duration::ZERO)?;
            let is_busy =
                self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
            self.connection.busy_timeout(BUSY_TIMEOUT)?;
            self.has_stale_log = is_busy?;
        }
        Ok(())
    }
}

/// Results and arguments are not encrypted. `SQLite` gives the files that it adds the mode of the first.
#[cfg(unix)]
fn keep_private(path: &Path) -> io::Result<()> {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    if path
        .to_str()
        .is_some_and(|name| name == ":memory:" || name.is_empty() || name.starts_with("file:"))
    {
        return Ok(());
    }
    // Opening a file that exists would drop the locks that this process has on it.
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        created => return created.map(drop),
    }
    // An earlier release has left its files at the default. Any other mode is the operator's choice.
    for suffix in ["", "-wal", "-shm"] {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        if fs::metadata(&name)
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o777 == 0o644)
        {
            // This fails for another user's file, which keeps its permissions.
            let _ = fs::set_permissions(&name, Permissions::from_mode(0o600));
        }
    }
    Ok(())
}

#[cfg(not(unix))]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
fn keep_private(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Gives the version of the file's format.
fn prepare(connection: &mut Connection, synchronous: &str) -> rusqlite::Result<i64> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let journal = if rusqlite::version_number() >= SAFE_WAL_VERSION { "WAL" } else { "TRUNCATE" };
    connection.pragma_update(None, "journal_mode", journal)?;
    // On macOS, a plain `fsync` does not reach the disk. What is deleted is overwritten.
    for setting in ["fullfsync", "checkpoint_fullfsync", "secure_delete"] {
        connection.pragma_update(None, setting, "ON")?;
    }
    connection.pragma_update(None, "synchronous", synchronous)?;
    let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    setup.execute_batch("CREATE TABLE IF NOT EXISTS litemcp_format (version INTEGER NOT NULL)")?;
    let found = setup.query_row("SELECT version FROM litemcp_format", [], |row| row.get(0));
    let found = found.optional()?;
    if found.is_none() {
        setup.execute_batch(include_str!("sqlite.sql"))?;
    }
    setup.commit().map(|()| found.unwrap_or(VERSION))
}

fn now() -> i64 {
    milliseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// `run` gets the time too.
fn query<T>(
    link: &Mutex<Link>,
    run: impl FnOnce(&Connection, i64) -> rusqlite::Result<T>,
) -> io::Result<T> {
    let mut link = lock(link);
    // Nobody may see a value before it is on the disk.
    link.commit();
    run(&link.connection, now()).map_err(into_io)
}

/// Like [`query`], and now and then it removes what has expired.
fn change<T>(
    link: &Mutex<Link>,
    run: impl FnOnce(&Connection, i64) -> rusqlite::Result<T>,
) -> io::Result<T> {
    let mut link = lock(link);
    link.sweep_if_due();
    run(&link.connection, now()).map_err(into_io)
}

fn into_io(error: rusqlite::Error) -> io::Error {
    let is_full = error.sqlite_error_code() == Some(ErrorCode::DiskFull);
    io::Error::new(if is_full { io::ErrorKind::StorageFull } else { io::ErrorKind::Other }, error)
}

impl Store for Sqlite {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        let sql = "SELECT value, expiry - ?2 FROM litemcp_values WHERE key = ?1 AND expiry > ?2";
        query(&self.0.values, |db, now| {
            let found = db
                .prepare_cached(sql)?
                .query_row(params![key, now], |row| Ok((row.get(0)?, time_left(row.get(1)?))));
            found.optional()
        })
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        let sql = match (old, new) {
            (None, None) => return Ok(self.read(key)?.is_none()),
            (None, Some(_)) => {
                "INSERT INTO litemcp_values VALUES (?1, ?2, ?3) \
                 ON CONFLICT (key) DO UPDATE SET value = ?2, expiry = ?3 WHERE expiry <= ?5"
            }
            (Some(_), Some(_)) => {
                "UPDATE litemcp_values SET value = ?2, expiry = ?3 \
                 WHERE key = ?1 AND value = ?4 AND expiry > ?5"
            }
            (Some(_), None) => {
                "DELETE FROM litemcp_values WHERE key = ?1 AND value = ?4 AND expiry > ?5"
            }
        };
        self.0.queued.fetch_add(1, SeqCst);
        let mut link = lock(&self.0.values);
        let added = link.add_to_batch(|db| {
            let now = now();
            Ok(db.prepare_cached(sql)?.execute(params![
                key,
                new,
                now + milliseconds(lifetime),
                old,
                now
            ])? == 1)
        });
        // Waiting for the disk takes most of the time, so the last of the queued swaps commits for all.
        let is_last = self.0.queued.fetch_sub(1, SeqCst) == 1;
        if is_last
            || !added.as_ref().is_ok_and(|(_, commit)| Arc::strong_count(commit) <= MAX_BATCH)
        {
            link.commit();
        }
        drop(link);
        let (has_swapped, commit) = added?;
        let shared = |error: &io::Error| io_error(error.kind(), error.to_string());
        commit.wait().as_ref().map(|()| has_swapped).map_err(shared)
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        let sql = "INSERT INTO litemcp_counts VALUES (?1, 1, ?2) ON CONFLICT (key) DO UPDATE \
                   SET count = iif(expiry > ?3, count + 1, 1), expiry = iif(expiry > ?3, expiry, ?2) \
                   RETURNING count, expiry - ?3";
        change(&self.0.passing, |db, now| {
            db.prepare_cached(sql)?
                .query_row(params![key, now + milliseconds(window), now], |row| {
                    Ok((row.get::<_, i64>(0)?.unsigned_abs(), time_left(row.get(1)?)))
                })
        })
    }

    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        let sql = "INSERT INTO litemcp_messages (channel, body, expiry) VALUES (?, ?, ?)";
        change(&self.0.passing, |db, now| {
            let expiry = now + milliseconds(MESSAGE_LIFETIME);
            db.prepare_cached(sql)?.execute(params![channel, message, expiry]).map(drop)
        })
    }

    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let sql =
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'litemcp_messages'";
        let mut last: i64 =
            query(&self.0.passing, |db, _| db.query_row(sql, [], |row| row.get(0)))?;
        while hear(None).is_continue() {
            // A server is subscribed for as long as it runs, so rows also go while nothing is written.
            for link in [&self.0.values, &self.0.passing] {
                lock(link).sweep_if_due();
            }
            let started = Instant::now();
            while started.elapsed() < QUIET_INTERVAL {
                let messages = self.messages_after(last)?;
                if messages.is_empty() {
                    thread::sleep(POLL_INTERVAL);
                }
                for (id, its_channel, body) in messages {
                    if id != last + 1 {
                        return Err(io::Error::other("messages have expired unheard"));
                    }
                    last = id;
                    if its_channel == channel && hear(Some(&body)).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }
}
