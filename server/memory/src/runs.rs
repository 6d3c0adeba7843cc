//! Past runs, and what became of their patches.

use std::ops::Range;
use std::path::PathBuf;

use regreen_core::secrets::{redact, redact_json};
use regreen_core::{Error, Result};
use rusqlite::OptionalExtension;
use rusqlite::Row;
use rusqlite::types::Type;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::History;

const MOST_MISTAKES: usize = 20;
const COLUMNS: &str = "SELECT id, time, details, patch, question, fate FROM runs";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// These five have columns of their own. The store gives the first two.
    #[serde(skip)]
    pub id: i64,
    #[serde(skip)]
    pub time: String,
    #[serde(skip)]
    pub patch: Option<KeptPatch>,
    /// While it is open.
    #[serde(skip)]
    pub question: Option<Json>,
    #[serde(skip)]
    pub fate: Option<Fate>,
    /// `repair` or `gate`.
    pub command: String,
    pub outcome: String,
    pub message: String,
    pub targets: Vec<String>,
    pub gates: Vec<KeptGate>,
    /// Of a run that confirmed no patch, the best first.
    pub guesses: Vec<KeptPatch>,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptPatch {
    pub summary: String,
    pub diff: String,
    pub family: String,
    /// The same for the same change to the same lines.
    pub fingerprint: String,
    /// Set for a guess.
    pub doubt: Option<String>,
    /// What it takes to write it later.
    pub files: Vec<KeptFile>,
    /// The files that its verdict rests on most, each with its digest.
    pub grounds: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptFile {
    pub path: String,
    /// Of the bytes that were verified. `None` if the file is new.
    pub digest: Option<String>,
    /// In the file's order.
    pub splices: Vec<Splice>,
    /// The digests of its lines that hold a secret, which a later process could not tell.
    pub secret_lines: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Splice {
    pub range: Range<usize>,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptGate {
    pub name: String,
    pub status: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Written by `--apply`, accepted in an editor, or committed to a branch.
    Taken,
    /// Taken back, with nothing held against it.
    Undone,
    /// A person has said that it is wrong.
    Rejected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhichRun {
    Numbered(i64),
    LastRepair,
    LastApplied,
}

/// A file that regreen wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    pub path: String,
    /// `None` if it is new.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

impl Run {
    /// The patch, or else the best guess.
    pub fn offered(&self) -> Option<&KeptPatch> {
        self.patch.as_ref().or(self.guesses.first())
    }
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Taken => "taken",
            Self::Undone => "undone",
            Self::Rejected => "rejected",
        }
    }
}

impl History {
    /// Gives the run's id. A fact is a name and a value, and lasts as long as the last run that saw it.
    pub fn record(&self, run: &Run, mistakes: &[Mistake], facts: &[(&str, &str)]) -> Result<i64> {
        self.write(|connection| {
            let (patch, question) = (run.patch.as_ref().map(text), run.question.as_ref().map(text));
            connection.execute(
                "INSERT INTO runs (root, details, patch, question) VALUES (?1, ?2, ?3, ?4)",
                (&self.root, text(run), patch, question),
            )?;
            let id = connection.last_insert_rowid();
            for Mistake { files, summary, gate, detail } in mistakes.iter().take(MOST_MISTAKES) {
                connection.execute(
                    "INSERT INTO mistakes VALUES (?1, ?2, ?3, ?4, ?5)",
                    (id, text(files), redact(summary), gate, redact(detail)),
                )?;
            }
            for (name, value) in facts {
                connection.execute(
                    "INSERT OR REPLACE INTO facts VALUES (?1, ?2, ?3, ?4)",
                    (id, &self.root, name, redact(value)),
                )?;
            }
            Ok(id)
        })
    }

    /// The newest first.
    pub fn runs(&self, most: u32) -> Result<Vec<Run>> {
        let query = format!("{COLUMNS} WHERE root = ?1 ORDER BY id DESC LIMIT ?2");
        self.read(|connection| connection.prepare(&query)?.query_map((&self.root, most), run_in)?.collect())
    }

    pub fn run(&self, id: i64) -> Result<Run> {
        let query = format!("{COLUMNS} WHERE root = ?1 AND id = ?2");
        let found =
            self.read(|connection| connection.query_row(&query, (&self.root, id), run_in).optional())?;
        found.ok_or_else(|| {
            Error::NotFound(format!(
                "{} has no run {id}. `regreen history` lists those that it has.",
                self.root
            ))
        })
    }

    /// The root that a run belongs to, if that is this one or lies inside it.
    pub fn root_of(&self, run: WhichRun) -> Result<Option<PathBuf>> {
        let choice = match run {
            WhichRun::Numbered(id) => format!("id = {id}"),
            WhichRun::LastRepair => "details ->> 'command' = 'repair' ORDER BY id DESC".into(),
            WhichRun::LastApplied => {
                "id IN (SELECT run FROM applied) ORDER BY (SELECT max(rowid) FROM applied WHERE run = id) DESC".into()
            }
        };
        let query = format!("SELECT root FROM runs WHERE instr(root || '/', ?1 || '/') = 1 AND {choice}");
        let root = self.read(|connection| {
            connection.query_row(&query, [&self.root], |row| row.get::<_, String>(0)).optional()
        })?;
        Ok(root.map(PathBuf::from))
    }

    /// Notes that a patch of this run was taken, which need not be its first. `files` are for [`Self::last_applied`].
    pub fn take(&self, id: i64, patch: &KeptPatch, files: &[Applied]) -> Result<()> {
        self.write(|connection| {
            connection.execute(
                "UPDATE runs SET patch = ?2, fate = ?3 WHERE id = ?1",
                (id, text(patch), text(Fate::Taken)),
            )?;
            let mut insert = connection.prepare("INSERT INTO applied VALUES (?1, ?2, ?3, ?4)")?;
            files
                .iter()
                .try_for_each(|file| insert.execute((id, &file.path, &file.before, &file.after)).map(drop))
        })
    }

    /// Unless it is taken, the run's patch can no longer be undone.
    pub fn settle(&self, id: i64, fate: Option<Fate>) -> Result<()> {
        self.write(|connection| {
            // A fate is that of a patch, which among guesses is the best unless another was chosen.
            let update =
                "UPDATE runs SET fate = ?2, patch = coalesce(patch, details -> '$.guesses[0]') WHERE id = ?1";
            connection.execute(update, (id, fate.map(text)))?;
            connection
                .execute("DELETE FROM applied WHERE run = ?1 AND ?2", (id, fate != Some(Fate::Taken)))
                .map(drop)
        })
    }

    pub fn close_question(&self, id: i64) -> Result<()> {
        self.write(|connection| {
            connection.execute("UPDATE runs SET question = NULL WHERE id = ?1", [id]).map(drop)
        })
    }

    /// The run whose files were written last, and not yet taken back.
    pub fn last_applied(&self) -> Result<Option<(i64, Vec<Applied>)>> {
        self.read(|connection| {
            let newest = "SELECT run FROM applied JOIN runs ON runs.id = run WHERE root = ?1 ORDER BY applied.rowid DESC LIMIT 1";
            let Some(id) = connection.query_row(newest, [&self.root], |row| row.get(0)).optional()? else { return Ok(None) };
            let mut files = connection.prepare("SELECT path, before, after FROM applied WHERE run = ?1")?;
            let files = files.query_map([id], |row| Ok(Applied { path: row.get(0)?, before: row.get(1)?, after: row.get(2)? }))?;
            Ok(Some((id, files.collect::<Result<_, _>>()?)))
        })
    }
}

/// As a column holds it.
pub(crate) fn text(value: impl Serialize) -> String {
    let mut value = json!(value);
    redact_json(&mut value);
    value.to_string()
}

/// A column that holds JSON, or nothing.
pub(crate) fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text: Option<String> = row.get(column)?;
    let unreadable = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    };
    serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(unreadable)
}

fn run_in(row: &Row) -> rusqlite::Result<Run> {
    let (patch, question, fate) = (parsed(row, 3)?, parsed(row, 4)?, parsed(row, 5)?);
    Ok(Run { id: row.get(0)?, time: row.get(1)?, patch, question, fate, ..parsed(row, 2)? })
}

/// A candidate that a gate caught.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub files: Vec<String>,
    pub summary: String,
    pub gate: String,
    pub detail: String,
}
