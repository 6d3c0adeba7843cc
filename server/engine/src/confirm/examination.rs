//! Gathering the evidence on one patch, and putting what it leaves open to a person.

use regreen_core::Result;
use regreen_search::Candidate;

use super::circumstances::Circumstances;
use super::contrast::{Contrast, Pair, inputs_in};
use super::doubt::Doubt;
use super::poll::{Outcomes, Poll};
use super::proof::{find_a_doubt, is_self_evident, support};
use super::question::ask_against_the_old_code;
use crate::diagnosis::Diagnosis;
use crate::report::Question;
use crate::reproduce::Red;
use crate::screen::Screening;

/// What the evidence says of a patch by itself, whatever its rivals do.
pub(crate) struct Examination {
    pub doubt: Option<Doubt>,
    /// What speaks for it, in clauses.
    pub support: Vec<String>,
    circumstances: Circumstances,
    /// `None` as long as the circumstances are enough.
    pub(super) contrast: Option<Contrast>,
}

/// A doubt in words, and the question that would settle it.
pub(crate) struct Objection {
    pub reason: String,
    /// Something that the reason shows speaks against the patch, and not just too little for it.
    pub is_a_flaw: bool,
    pub question: Option<Question>,
}

impl Examination {
    pub fn of<'l>(
        candidate: &Candidate,
        diagnosis: &Diagnosis,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        let circumstances = Circumstances::of(candidate, diagnosis);
        let mut found = Self { doubt: None, support: Vec::new(), circumstances, contrast: None };
        if !is_self_evident(circumstances) {
            let contrast = Contrast::of(candidate, &diagnosis.red, poll, screening)?;
            (found.doubt, found.support) =
                (find_a_doubt(circumstances, &contrast), support(circumstances, &contrast));
            found.contrast = Some(contrast);
        }
        let doubt = found.doubt.as_ref().map(|it| &it.kind);
        tracing::debug!(target: "regreen", "evidence on {}: {circumstances:?}, {:?}, {doubt:?}", candidate.summary(), found.support);
        Ok(found)
    }

    /// Whether it is in no doubt, in a few lines that no other test vouches for. There the likeliest edit is
    /// usually the slip, while in code that is in service the fix is as often an unlikely one.
    pub fn mends_new_code(&self) -> bool {
        self.doubt.is_none() && self.circumstances.has_few_suspects && !self.circumstances.old_code_is_trusted
    }

    pub fn is_grave(&self) -> bool {
        self.doubt.as_ref().is_some_and(Doubt::is_grave)
    }

    /// Whether it has a flaw that a less likely patch might lack.
    pub fn calls_for_another(&self) -> bool {
        self.doubt.as_ref().is_some_and(Doubt::is_a_flaw)
    }

    /// For each rival, whether it changes a result of trusted code that the examined patch keeps.
    pub fn spoilers_among<'l>(
        &mut self,
        examined: &Candidate,
        rivals: &[&Candidate],
        red: &Red,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Vec<bool>> {
        if rivals.is_empty() || !self.circumstances.old_code_is_trusted {
            return Ok(Vec::new());
        }
        if self.contrast.is_none() {
            self.contrast = Some(Contrast::of(examined, red, poll, screening)?);
        }
        let kept: Vec<&Pair> = self.contrast.iter().flat_map(Contrast::kept).collect();
        if kept.is_empty() {
            return Ok(Vec::new());
        }
        let (inputs, rivals) =
            (inputs_in(kept.iter().copied()), Vec::from_iter(rivals.iter().copied().map(Some)));
        let lists = poll.ask(screening, &rivals, |worker, batch| worker.evaluate(batch, &inputs))?;
        let spoils = |results: &Outcomes| {
            kept.iter().zip(results).any(|(pair, result)| result.is_some() && *result != pair.before)
        };
        Ok(lists.iter().map(spoils).collect())
    }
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
        let is_a_flaw = doubt.is_a_flaw() && (example.is_some() || doubt.inputs.is_empty());
        Ok(Self { reason: doubt.reason(example), is_a_flaw, question })
    }
}
