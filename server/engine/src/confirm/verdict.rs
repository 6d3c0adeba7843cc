//! The outcome that the survivors and the vote add up to.

use regreen_core::counted;

use crate::gate::Survivor;
use crate::report::{Confidence, Level, Outcome, Patch, Question};
use crate::reproduce::Flakiness;

const MOST_GUESSES: usize = 3;

/// What the vote has found.
#[derive(Default)]
pub(crate) struct Election {
    /// Survivors behave differently, whether or not a question can tell them apart.
    pub is_contested: bool,
    /// The evidence does not show that the best one is right, whatever its rivals do.
    pub lacks_proof: bool,
    /// Sources that have not seen each other's work agree on it.
    pub is_backed: bool,
    /// What speaks against it, as a clause.
    pub flaw: Option<String>,
    /// The identities of those that have lost to it, and are no alternatives.
    pub outvoted: Vec<u64>,
    pub question: Option<Question>,
    pub confidence: Option<Confidence>,
}

/// Its fields are as in a [`crate::Report`].
#[derive(Default)]
pub(crate) struct Verdict {
    pub outcome: Outcome,
    pub message: String,
    pub flaky: Option<String>,
    pub patch: Option<Patch>,
    pub alternatives: Vec<Patch>,
    pub guesses: Vec<Patch>,
    pub question: Option<Question>,
    pub confidence: Option<Confidence>,
    pub notes: Vec<String>,
}

/// `None` without a survivor. `against_all` is a clause that speaks against any of them.
pub(crate) fn confirm(
    survivors: &[Survivor],
    election: &Election,
    against_all: Option<&str>,
    targets: &[String],
) -> Option<Verdict> {
    let (best, others) = survivors.split_first()?;
    let what = match targets {
        [one] => one.clone(),
        several => counted(several.len(), "test"),
    };
    let mut confidence = election.confidence.clone();
    // Then there is nothing to choose between the patches.
    let election = if against_all.is_some() { &Election::default() } else { election };
    if let Some(doubt) = against_all {
        let reasons = confidence.into_iter().flat_map(|it| it.reasons);
        confidence = Some(Confidence {
            level: Level::Low,
            reasons: [doubt.into()].into_iter().chain(reasons).collect(),
        });
    }
    let doubt_about = |place: usize| doubt_about(&survivors[place], place, election, confidence.as_ref());
    let doubts: Vec<Option<String>> = (0..survivors.len().min(MOST_GUESSES)).map(doubt_about).collect();
    let mut verdict = Verdict {
        confidence,
        question: election.question.clone(),
        notes: best.notes.clone(),
        ..Verdict::default()
    };

    if let Some(doubt) = &doubts[0] {
        let guess = |(survivor, own): (&Survivor, &Option<String>)| {
            survivor.patch.clone().with_doubt(own.clone().or(Some(doubt.clone())))
        };
        verdict.outcome = Outcome::Unconfirmed;
        verdict.guesses = survivors.iter().zip(&doubts).map(guess).collect();
        verdict.message = match verdict.guesses.len() {
            1 => format!("A patch turns {what} green, but nothing shows that it is right."),
            count => {
                format!("{count} patches turn {what} green, but nothing shows that one of them is right.")
            }
        };
    } else {
        let how = if best.patch.undoes_an_edit { " by undoing a recent edit" } else { "" };
        verdict.outcome = Outcome::Repaired;
        verdict.patch = Some(best.patch.clone());
        let is_as_good = |it: &&Survivor| {
            it.unrun.is_none() && it.misses == 0 && !election.outvoted.contains(&it.candidate.identity())
        };
        verdict.alternatives = others.iter().filter(is_as_good).map(|it| it.patch.clone()).collect();
        verdict.message = format!("Found a patch that turns {what} green{how}.");
    }
    Some(verdict)
}

impl Verdict {
    pub fn flaky(Flakiness { test, message }: Flakiness) -> Self {
        Self { outcome: Outcome::Flaky, message, flaky: Some(test), ..Self::default() }
    }
}

/// In one sentence, why the survivor at this place may be wrong.
fn doubt_about(
    survivor: &Survivor,
    place: usize,
    election: &Election,
    confidence: Option<&Confidence>,
) -> Option<String> {
    if survivor.unrun.is_some() {
        return survivor.unrun.clone();
    }
    if election.is_contested {
        let on_an_input = election.question.as_ref().and_then(|question| on_an_input(place, question));
        return on_an_input.or(Some("The tests also accept a patch that behaves differently.".into()));
    }
    let why = confidence.filter(|it| it.level == Level::Low)?.reasons.first()?;
    let mut letters = why.chars();
    Some(format!("{}{}.", letters.next()?.to_uppercase(), letters.as_str()))
}

fn on_an_input(place: usize, question: &Question) -> Option<String> {
    let own = question.choices.iter().find(|it| it.patches.contains(&place))?;
    let other = question.choices.iter().find(|it| !it.patches.is_empty() && !it.patches.contains(&place))?;
    Some(format!(
        "With it `{}` {}, and with another patch that passes the same tests it {}.",
        question.shown_input(),
        own.predicate(),
        other.predicate()
    ))
}
