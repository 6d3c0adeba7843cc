//! The database: its format, its sharing between processes, and its size.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regreen_core::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

const FILE: &str = "history.sqlite";
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_RUNS_OF_A_PROJECT: u32 = 500;
const MOST_BYTES: i64 = 64 << 20;

/// A run's mistakes and written files go with it.
const SCHEMA: &str = "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL,
        time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
        details TEXT NOT NULL, patch TEXT, question TEXT, fate TEXT);
    CREATE INDEX runs_by_root ON runs (root, id);
    CREATE TABLE mistakes (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        files TEXT NOT NULL, summary TEXT NOT NULL, gate TEXT NOT NULL, detail TEXT NOT NULL);
    CREATE INDEX mistakes_by_run ON mistakes (run);
    CREATE TABLE applied (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, path TEXT NOT NULL, before BLOB, after BLOB NOT NULL);
    CREATE INDEX applied_by_run ON applied (run);
    CREATE TABLE facts (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, root TEXT NOT NULL, name TEXT NOT NULL,
        value TEXT NOT NULL, PRIMARY KEY (root, name, value));
    CREATE INDEX facts_by_run ON facts (run);";

/// One project's part of the database.
pub struct History {
    pub(crate) connection: Connection,
    pub(crate) root: String,
    file: PathBuf,
}

impl History {
    pub fn open(state: &Path, root: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(state).map_err(Error::io("create", state))?;
        let file = state.join(FILE);
        let until = Instant::now() + PATIENCE;
        // SQLite does not wait for a process that is making the same file.
        let (connection, format) = loop {
            match connect(&file) {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && Instant::now() < until =>
                {
                    std::thread::sleep(Duration::from_millis(5));
                }
                other => break other.map_err(|error| trouble(&file, &error))?,
            }
        };
        if format != FORMAT {
            let file = file.display();
            return Err(Error::Usage(format!(
                "{file} is in format {format}, and this regreen reads {FORMAT}. Upgrade regreen."
            )));
        }
        Ok(Self { connection, root: root.to_string_lossy().into_owned(), file })
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| trouble(&self.file, &error))
    }

    /// All of it or nothing, and it outlives the process from the moment that this returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.read(|connection| {
            let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let done = work(&transaction)?;
            self.prune()?;
            transaction.commit().map(|()| done)
        })
    }

    /// The oldest go first. Their pages are used again, so the file stops growing.
    fn prune(&self) -> rusqlite::Result<()> {
        let surplus = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE root = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2)";
        self.connection.execute(surplus, (&self.root, MOST_RUNS_OF_A_PROJECT))?;
        let used = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let oldest =
            "DELETE FROM runs WHERE id = (SELECT min(id) FROM runs) AND id < (SELECT max(id) FROM runs)";
        while self.connection.query_row(used, [], |row| row.get::<_, i64>(0))? > MOST_BYTES
            && self.connection.execute(oldest, [])? > 0
        {}
        Ok(())
    }
}

/// Also gives the file's format. One of another format is left untouched.
fn connect(file: &Path) -> rusqlite::Result<(Connection, u32)> {
    let mut connection = Connection::open(file)?;
    connection.busy_timeout(PATIENCE)?;
    // Closing would otherwise wait for the disk, at the end of every repair.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4000000;",
    )?;
    let format = |connection: &Connection| {
        connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
    };
    if format(&connection)? == 0 {
        connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if format(&transaction)? == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    format(&connection).map(|format| (connection, format))
}

fn trouble(file: &Path, error: &rusqlite::Error) -> Error {
    let remedy = match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => "Move it away to begin a new one.",
        Some(ErrorCode::DiskFull) => "Free some disk space.",
        Some(ErrorCode::DatabaseBusy) => "Close the program that holds it.",
        _ => "Check its permissions; XDG_STATE_HOME moves it.",
    };
    Error::Environment(format!("The history in {} cannot be used: {error}. {remedy}", file.display()))
}
