//! Ranking statements by how likely each is to hold the fault.

mod changes;
mod definitions;
mod nearness;
mod past;
mod run;
mod scores;
mod shapes;
mod shown;
mod spelling;
mod titles;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use regreen_backend::Backend;
use regreen_core::timed;
use regreen_search::Location;

use crate::index::Index;
use crate::progress::Stage;
use crate::report::Suspect;
use crate::reproduce::{Red, Sources};
use crate::request::Signals;
use crate::snapshot::{Pass, Project};
use nearness::Nearness;
use scores::Scores;

pub(crate) use past::{Past, Revisions};
pub(crate) use run::ochiai;
pub(crate) use shown::shown;

const MOST_SUSPECTS: usize = 400;
/// With no more suspects than this, few edits are as likely as a common slip, and so few can pass by accident.
const FEW_SUSPECTS: usize = 25;
/// Only so many files have their commits looked at.
const MOST_HISTORIES: usize = 40;

pub(crate) struct Ranked {
    pub location: Location,
    pub suspect: Suspect,
    /// Takes the place of its score where a person or a model is shown it.
    pub shown_score: f32,
}

/// What localization has to go by.
pub(crate) struct Inputs<'c> {
    pub backend: &'c dyn Backend,
    pub red: &'c Red,
    pub index: &'c Index,
    /// The sources with which a target last passed.
    pub pass: Option<&'c Pass>,
    /// The lines of the change that breaks the targets.
    pub culprits: &'c [(&'c str, Range<u32>)],
}

pub(crate) struct Suspects {
    /// The most suspicious first.
    pub ranked: Vec<Ranked>,
    /// Those that a person is shown.
    pub shown: Vec<Suspect>,
    pub sources: Sources,
    /// The earlier versions of their files.
    pub past: Past,
}

impl Suspects {
    pub fn are_few(&self) -> bool {
        self.ranked.len() <= FEW_SUSPECTS
    }
}

pub(crate) fn localize(
    project: &Project,
    red: &Red,
    mut sources: Sources,
    culprits: &[(&str, Range<u32>)],
) -> Suspects {
    project.progress.stage(Stage::Localize);
    let pass = project.last_pass(&red.targets);
    let inputs =
        Inputs { backend: project.backend(), red, index: project.index(), pass: pass.as_ref(), culprits };
    let (ranked, past) =
        timed(format_args!("localize"), || rank(&inputs, project.request.signals, &mut sources));
    Suspects { shown: shown(&ranked, &BTreeMap::new()), ranked, sources, past }
}

fn rank(inputs: &Inputs, signals: Signals, sources: &mut Sources) -> (Vec<Ranked>, Past) {
    let mut scores = Scores::default();
    run::spectrum(inputs.red, signals, sources, &mut scores);
    if signals == Signals::OchiaiAlone {
        return (scores.ranked(), Past::default());
    }
    let on_failing_lines = nearness::on_failing_lines(inputs);
    let nearness = Nearness::of(inputs, &on_failing_lines);
    nearness.stand_in_for_coverage(inputs, sources, &mut scores);
    if !inputs.backend.costs().is_streamed() && inputs.red.failing.iter().all(|test| test.lines.is_empty()) {
        spelling::called_by_the_test(inputs, sources, &mut scores);
    }
    spelling::in_programs(inputs, sources, &mut scores);
    run::traceback(inputs.red, sources, &mut scores);
    nearness.weigh(inputs, &mut scores);
    definitions::defaults(&mut scores);
    definitions::constants(inputs, &on_failing_lines, sources, &mut scores);
    run::discount_set_up(inputs.red, &mut scores);
    definitions::never_entered(inputs, &on_failing_lines, sources, &mut scores);
    definitions::near_misses(inputs, sources, &mut scores);
    values::weigh(inputs.red, &mut scores);
    changes::add_the_culprits(inputs.culprits, sources, &mut scores);

    let files = scores.files();
    let suspects: Vec<&str> = files.iter().take(MOST_HISTORIES).map(String::as_str).collect();
    // With no suspect, the user's edits to any file are all that there is to try.
    let imported: Vec<&str> = match files.is_empty() {
        true => inputs.backend.snapshot().files().map(|(path, _)| path).collect(),
        false => inputs.red.import_lines.keys().map(String::as_str).collect(),
    };
    let past = Past::of(inputs.backend, sources, &suspects, &imported, inputs.pass);
    let shows_an_edit = changes::weigh(&past, &mut scores) || !inputs.culprits.is_empty();
    let mut ranked = scores.ranked();
    if !shows_an_edit && ranked.len() > FEW_SUSPECTS {
        shapes::weigh(inputs.red, &mut ranked);
    }
    (ranked, past)
}
