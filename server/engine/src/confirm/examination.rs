//! Gathering the evidence on one patch, and putting what it leaves open to a person.

use regreen_core::Result;
use regreen_search::Candidate;

use super::circumstances::Circumstances;
use super::contrast::Contrast;
use super::poll::Poll;
use super::proof::{Doubt, find_a_doubt, is_self_evident, support};
use super::question::ask_against_the_old_code;
use crate::diagnosis::Diagnosis;
use crate::report::Question;
use crate::screen::Screening;

/// What the evidence says of a patch by itself, whatever its rivals do.
#[derive(Default)]
pub(crate) struct Examination {
    pub doubt: Option<Doubt>,
    /// What speaks for it, in clauses.
    pub support: Vec<String>,
}

/// A doubt in words, and the question that would settle it.
pub(crate) struct Objection {
    pub reason: String,
    pub question: Option<Question>,
}

pub(crate) fn examine<'l>(
    candidate: &Candidate,
    diagnosis: &Diagnosis,
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Examination> {
    let circumstances = Circumstances::of(candidate, diagnosis);
    if is_self_evident(circumstances) {
        return Ok(Examination::default());
    }
    let contrast = Contrast::of(candidate, &diagnosis.red, poll, screening)?;
    Ok(Examination { doubt: find_a_doubt(circumstances, &contrast), support: support(&contrast) })
}

impl Objection {
    pub fn to<'l>(
        candidate: &Candidate,
        doubt: &Doubt,
        targets: &[String],
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        let question = ask_against_the_old_code(candidate, &doubt.inputs, targets, poll, screening)?;
        let example = question.as_ref().map(|question| {
            let [after, before] = [0, 1].map(|at| question.choices[at].predicate());
            format!("`{}` {after} with it, and {before} without", question.shown_input())
        });
        Ok(Self { reason: doubt.reason(example), question })
    }
}
