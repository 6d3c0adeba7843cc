//! Ranking statements by how likely each is to hold the fault.

mod changes;
mod definitions;
mod nearness;
mod run;
mod scores;
mod shown;
mod spelling;

use regreen_search::Location;
use regreen_trial::Lab;

use crate::atlas::Atlas;
use crate::past::Past;
use crate::recall::Pass;
use crate::reproduce::Red;
use crate::sources::Sources;
use crate::{Signals, Suspect};
use nearness::Nearness;
pub(crate) use run::ochiai;
use scores::Scores;
pub(crate) use shown::shown;

const MOST_SUSPECTS: usize = 400;
/// Only so many files have their commits looked at.
const MOST_HISTORIES: usize = 40;

pub(crate) struct Ranked {
    pub location: Location,
    pub suspect: Suspect,
}

/// What localization has to go by.
pub(crate) struct Case<'c> {
    pub lab: &'c Lab,
    pub red: &'c Red,
    pub atlas: &'c Atlas,
    /// The sources with which a target last passed.
    pub pass: Option<&'c Pass>,
}

/// The most suspicious first, and the earlier versions of their files.
pub(crate) fn localize(case: &Case, signals: Signals, sources: &mut Sources) -> (Vec<Ranked>, Past) {
    let mut scores = Scores::default();
    run::spectrum(case.red, signals, sources, &mut scores);
    if signals == Signals::OchiaiAlone {
        return (scores.ranked(), Past::default());
    }
    let on_failing_lines = nearness::on_failing_lines(case);
    let nearness = Nearness::of(case, &on_failing_lines);
    nearness.stand_in_for_coverage(case, sources, &mut scores);
    if !case.lab.has_runtime() && case.red.failing.iter().all(|test| test.lines.is_empty()) {
        spelling::called_by_the_test(case, sources, &mut scores);
    }
    spelling::in_programs(case, sources, &mut scores);
    run::traceback(case.red, sources, &mut scores);
    nearness.weigh(case, &mut scores);
    definitions::defaults(&mut scores);
    definitions::constants(case, &on_failing_lines, sources, &mut scores);
    run::discount_set_up(case.red, &mut scores);
    definitions::never_entered(case, &on_failing_lines, sources, &mut scores);
    definitions::near_misses(case, sources, &mut scores);

    let files = scores.files();
    let suspects: Vec<&str> = files.iter().take(MOST_HISTORIES).map(String::as_str).collect();
    // With no suspect, the user's edits to any file are all that there is to try.
    let imported: Vec<&str> = match files.is_empty() {
        true => case.lab.snapshot().files().map(|(path, _)| path).collect(),
        false => case.red.import_lines.keys().map(String::as_str).collect(),
    };
    let past = Past::of(case.lab, sources, &suspects, &imported, case.pass);
    changes::weigh(&past, &mut scores);
    (scores.ranked(), past)
}
