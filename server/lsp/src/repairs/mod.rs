//! The state of each test's repair. Nothing changes it but [`Repairs::change`] and [`Repairs::look_again`], which say
//! what must follow. Clients only draw it.

mod grounds;
mod offer;
mod repair;
#[cfg(test)]
mod tests;
mod view;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{Report, SpecReport};
use tower_lsp::lsp_types::{MessageType, Url};

use crate::documents::Documents;
use crate::marks::Finding;

pub(crate) use grounds::{Inputs, approved_cases};
pub(crate) use offer::{Kind, Offer, Project, shown};
pub(crate) use repair::{Open, Repair};

#[derive(Default)]
pub struct Repairs {
    all: HashMap<TestKey, Repair>,
    /// Offers and questions are numbered together.
    last_id: u64,
}

/// A test by its name, which unlike its line survives typing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestKey {
    pub file: PathBuf,
    pub path: Vec<String>,
}

/// A test, and where the client has it.
#[derive(Clone)]
pub struct Place {
    pub uri: Url,
    pub project: Project,
}

pub enum Change {
    /// The test was run. `None` if it passed.
    Ran(Option<Finding>),
    /// From now on only this job's findings count.
    Began {
        job: u64,
        place: Place,
        keeps_offers: bool,
    },
    Found(Found),
    /// The provisional patch has failed a gate.
    Withdrawn {
        job: u64,
        why: String,
    },
    Ended {
        job: u64,
    },
    Specified {
        place: Place,
        report: Arc<Report>,
    },
    /// The draft that was on show is kept in the project now.
    SpecMoved {
        from: PathBuf,
        to: SpecReport,
    },
    Chose(u64),
    /// The question stays open, and gives way to the guesses.
    Skipped,
    Answered,
    Dismissed,
    /// With the case that is to say why.
    CalledWrong {
        offer: u64,
        case: PathBuf,
    },
}

/// What a job has found so far.
pub struct Found {
    pub job: u64,
    pub report: Arc<Report>,
    pub is_final: bool,
    pub finding: Option<Finding>,
    /// The best first, without their numbers.
    pub offers: Vec<Offer>,
}

/// Who has changed a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// By an approval, an answer or a save: a patch that the new rules have not seen is judged again.
    UserOnPurpose,
    Anyone,
}

/// In the order in which they must happen.
pub enum Effect {
    NoteTaken(Offer),
    NoteTakenBack(Offer),
    Draw(Box<Repair>),
    /// The marks in this file have changed.
    Mark(PathBuf),
    Say(MessageType, String),
    Cancel(u64),
    RepairAgain(Url, TestKey),
}

impl Repairs {
    pub fn of(&self, test: &TestKey) -> Option<&Repair> {
        self.all.get(test)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Repair> {
        self.all.values()
    }

    /// One that is on offer or applied.
    pub fn offer(&self, id: u64) -> Option<(&Repair, &Offer)> {
        self.iter().find_map(|repair| Some((repair, repair.offer(id)?)))
    }

    pub fn change(&mut self, test: &TestKey, change: Change, documents: &Documents) -> Vec<Effect> {
        let repair = self.all.entry(test.clone()).or_insert_with(|| Repair::new(test.clone()));
        let (before, mut effects) = (repair.clone(), Vec::new());
        repair.take(change, &mut self.last_id, documents, &mut effects);
        repair.follow_the_text(None, documents, &mut effects);
        effects = with_what_shows(&before, repair, effects);
        repair.is_newly_specified = false;
        effects
    }

    /// After a file or a folder has changed. Without one, at everything.
    pub fn look_again(&mut self, place: Option<&Path>, author: Author, documents: &Documents) -> Vec<Effect> {
        let mut all = Vec::new();
        for repair in self.all.values_mut().filter(|it| it.has_something_to_follow()) {
            let (before, mut effects) = (repair.clone(), Vec::new());
            repair.follow_the_text(place, documents, &mut effects);
            if author == Author::UserOnPurpose {
                repair.follow_the_rules(&mut effects);
            }
            all.extend(with_what_shows(&before, repair, effects));
        }
        all
    }
}

/// The history is written before anything is drawn, and a message comes after.
fn with_what_shows(before: &Repair, now: &Repair, mut effects: Vec<Effect>) -> Vec<Effect> {
    let is_a_note = |it: &mut Effect| matches!(it, Effect::NoteTaken(_) | Effect::NoteTakenBack(_));
    let mut all = Vec::from_iter(effects.extract_if(.., is_a_note));
    if now.looks_unlike(before) {
        all.push(Effect::Draw(Box::new(now.clone())));
    }
    if before.cause() != now.cause() {
        let mut files =
            Vec::from_iter(before.cause().into_iter().chain(now.cause()).map(|it| it.file.clone()));
        files.dedup();
        all.extend(files.into_iter().map(Effect::Mark));
    }
    if before.finding() != now.finding() {
        all.push(Effect::Mark(now.test.file.clone()));
    }
    all.extend(effects);
    all
}
