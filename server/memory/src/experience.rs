//! What past runs teach the next.

use std::collections::HashMap;

use regreen_core::Result;
use rusqlite::Row;

use crate::runs::{Mistake, parsed};
use crate::{Fate, History, KeptPatch};

const MOST_RECALLED: u32 = 100;

#[derive(Clone, Debug, Default)]
pub struct Experience {
    /// By a patch's fingerprint: the run in which a person rejected it.
    pub rejected: HashMap<String, i64>,
    /// By family: how many of its patches were taken, and kept.
    pub taken: HashMap<String, usize>,
    /// The newest first.
    pub mistakes: Vec<Mistake>,
    /// Each a name and a value, the newest first.
    pub facts: Vec<(String, String)>,
}

impl Experience {
    /// The names of facts.
    pub const FLAKY: &str = "flaky";
    /// A patch that a case has rejected.
    pub const CAUGHT: &str = "caught";
    pub const TEST_COMMAND: &str = "test_command";

    pub fn values_of(&self, fact: &str) -> impl Iterator<Item = &str> {
        self.facts.iter().filter(move |(name, _)| name == fact).map(|(_, value)| value.as_str())
    }
}

impl History {
    pub fn experience(&self) -> Result<Experience> {
        self.read(|connection| {
            let mut experience = Experience::default();
            let mut fates = connection.prepare("SELECT id, patch, fate FROM runs WHERE root = ?1 AND fate NOT NULL AND patch NOT NULL ORDER BY id")?;
            for found in fates.query_map([&self.root], |row| Ok((row.get(0)?, parsed(row, 1)?, parsed(row, 2)?)))? {
                let (id, KeptPatch { family, fingerprint, .. }, fate) = found?;
                match fate {
                    Fate::Taken => *experience.taken.entry(family).or_default() += 1,
                    Fate::Rejected => drop(experience.rejected.insert(fingerprint, id)),
                    Fate::Undone => {}
                }
            }
            let query = "SELECT files, summary, gate, detail FROM mistakes JOIN runs ON runs.id = run WHERE root = ?1
                GROUP BY files, summary, gate ORDER BY max(run) DESC LIMIT ?2";
            experience.mistakes = connection.prepare(query)?.query_map((&self.root, MOST_RECALLED), mistake_in)?.collect::<Result<_, _>>()?;
            let mut facts = connection.prepare("SELECT name, value FROM facts WHERE root = ?1 ORDER BY run DESC")?;
            experience.facts = facts.query_map([&self.root], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
            Ok(experience)
        })
    }

    pub fn forget(&self, fact: &str) -> Result<()> {
        self.write(|connection| {
            connection
                .execute("DELETE FROM facts WHERE root = ?1 AND name = ?2", (&self.root, fact))
                .map(drop)
        })
    }

    pub fn mistakes_of(&self, run: i64) -> Result<Vec<Mistake>> {
        let query = "SELECT files, summary, gate, detail FROM mistakes WHERE run = ?1";
        self.read(|connection| connection.prepare(query)?.query_map([run], mistake_in)?.collect())
    }
}

fn mistake_in(row: &Row) -> rusqlite::Result<Mistake> {
    Ok(Mistake { files: parsed(row, 0)?, summary: row.get(1)?, gate: row.get(2)?, detail: row.get(3)? })
}
