//! Whether the patches that pass every gate are a repair, or only guesses.

use crate::survivors::Survivor;
use crate::{Level, Report};

pub(crate) const MOST_GUESSES: usize = 3;

/// In one sentence, why the survivor at this place may be wrong. `None` for a best one that is beyond doubt.
pub(crate) fn about(survivor: &Survivor, place: usize, report: &Report) -> Option<String> {
    let low = report.confidence.as_ref().filter(|it| it.level == Level::Low);
    let of_its_confidence =
        || low.and_then(|it| it.reasons.first()).map(|why| format!("Its confidence is low: {why}."));
    let of_its_rivals = || {
        let unasked = "The tests also accept a patch that behaves differently.";
        report.is_contested.then(|| on_an_input(place, report).unwrap_or_else(|| unasked.into()))
    };
    survivor.unrun.clone().or_else(of_its_rivals).or_else(of_its_confidence)
}

fn on_an_input(place: usize, report: &Report) -> Option<String> {
    let question = report.question.as_ref()?;
    let (own, others): (Vec<_>, Vec<_>) = question.choices.iter().partition(|it| it.patches.contains(&place));
    let verb = |raises: bool| if raises { "" } else { "returns " };
    let (own, other) = (own.first()?, others.first()?);
    Some(format!(
        "With it `{}` {}{}, and with another patch that passes the same tests it {}{}.",
        question.shown_input(),
        verb(own.words.raises),
        own.result(),
        verb(other.words.raises),
        other.result()
    ))
}
