//! Choosing the regression set, by running every approved case on every known-wrong patch.

use std::collections::HashSet;

use regreen_core::Result;
use regreen_memory::{Experience, History};
use regreen_sketch::{CaseStatus, WrongPatch, cover};

use super::archive::Archive;
use crate::specify::{Failed, try_wrong};
use crate::stored::{KeptCase, KeptWrong, StoredCases};

pub struct Curation {
    pub stored: StoredCases,
    /// How many known-wrong patches the set rejects.
    pub rejected: usize,
    /// The files of those that no case rejects.
    pub escaped: Vec<String>,
    /// The files of those that no longer fit the code.
    pub stale: Vec<String>,
}

impl Archive<'_> {
    /// Notes in each known-wrong patch the case that stands for it. Those in the user's history join the project's.
    pub fn curate(&self) -> Result<Curation> {
        let stored = self.stored()?;
        let mut cases: Vec<&KeptCase> = stored.approved().collect();
        // The set changes no more than it must.
        cases.sort_by_key(|it| !it.is_in_the_set);
        let awaits_its_case = |patch: &WrongPatch| {
            stored.cases.iter().any(|it| {
                it.stamp.status == CaseStatus::Pending && patch.rejected_by.as_ref() == Some(&it.id)
            })
        };
        let mut seen = HashSet::new();
        let wrong: Vec<&KeptWrong> = stored
            .wrong
            .iter()
            .filter(|it| seen.insert(it.patch.name()) && !awaits_its_case(&it.patch))
            .collect();
        let patches: Vec<&WrongPatch> = wrong.iter().map(|it| &it.patch).collect();
        let tried = try_wrong(self.0, cases.iter().map(|it| it.feature.clone()).collect(), &patches)?;
        // A case that fails today fails with nearly any patch, and so shows nothing about another's.
        let rejecters = |(patch, failures): (&&WrongPatch, &Option<Vec<Failed>>)| {
            let counts =
                |it: &&Failed| it.passes_today || patch.rejected_by.as_ref() == Some(&cases[it.case].id);
            failures.iter().flatten().filter(counts).map(|it| it.case).collect()
        };
        let pinned: Vec<usize> = (0..cases.len()).filter(|at| cases[*at].stamp.is_pinned).collect();
        let chosen = cover(&patches.iter().zip(&tried).map(rejecters).collect::<Vec<_>>(), &pinned);
        let (mut escaped, mut stale) = (Vec::new(), Vec::new());
        for ((kept, case), failures) in wrong.iter().zip(&chosen).zip(&tried) {
            let case = case.map(|at| cases[at].id.clone());
            match &kept.file {
                Some(file) if failures.is_none() => stale.push(file.clone()),
                Some(file) => {
                    self.write(file, &WrongPatch::with_case(&kept.text, case.as_deref()))?;
                    if case.is_none() {
                        escaped.push(file.clone());
                    }
                }
                None if case.is_some() => {
                    self.keep_wrong(&WrongPatch { rejected_by: case, ..kept.patch.clone() })?
                }
                None => {}
            }
        }
        if stored.wrong.iter().any(|it| it.file.is_none()) {
            History::open(&self.0.state, self.root())?.forget(Experience::CAUGHT)?;
        }
        Ok(Curation { stored: self.stored()?, rejected: chosen.iter().flatten().count(), escaped, stale })
    }
}
