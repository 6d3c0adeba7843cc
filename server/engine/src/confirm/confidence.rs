//! How sure regreen is that a patch does what was meant, and why. That it passes the gates is never in doubt.

use regreen_core::counted;

use super::poll::ENOUGH_INPUTS;
use super::vote::Votes;
use crate::gate::Verifier;
use crate::report::{Confidence, Level};

/// For the best survivor. One doubt outweighs all that speaks for it.
/// `departures` counts the inputs on which it differs from the reference, if they were compared.
/// `unverified` counts the rivals that there was no time to gate. `objection` and `support` are from its
/// examination. Among many suspects accidents agree with each other, so there agreement is worth less.
pub(crate) fn confidence_in_the_best(
    verifier: &Verifier,
    votes: Votes,
    departures: Option<usize>,
    unverified: usize,
    objection: Option<&str>,
    support: &[String],
    has_few_suspects: bool,
) -> Confidence {
    let (is_like_the_reference, departures) = (departures == Some(0), departures.unwrap_or(0));
    let Votes { agreeing, rival_groups, outvoted, unheard, inputs, backing } = votes;
    let (mut reasons, generated) = (Vec::new(), counted(inputs, "generated input"));
    let mut say =
        |holds: bool, level: Level, reason: String| reasons.extend(holds.then_some((level, reason)));
    let (misses, unknown) = verifier.survivors.best().map_or((0, 0), |best| (best.misses, best.unknown));
    let restores =
        verifier.survivors.best().is_some_and(|best| verifier.restores_a_green_revision(&best.candidate));
    say(
        restores,
        if departures == 0 { Level::High } else { Level::Medium },
        "it only restores code with which the test passes".into(),
    );
    // Likeness to the old code says nothing for a patch once a person has said that the old code is wrong.
    say(
        verifier.has_lost_the_way_back && !verifier.cases.has_a_say(),
        Level::Low,
        "you rejected the patch that gives the earlier code back, and nothing shows how this one should behave".into(),
    );
    say(objection.is_some(), Level::Low, objection.unwrap_or_default().into());
    say(
        unverified > 0 && !restores,
        Level::Low,
        format!("the budget ended before {} to behave could be verified", counted(unverified, "other way")),
    );
    say(
        rival_groups > 0 && !restores,
        Level::Low,
        format!("the tests also accept {} to behave", counted(rival_groups, "other way")),
    );
    say(
        outvoted > 0,
        Level::Medium,
        format!("it is far likelier than {} to behave that the tests accept", counted(outvoted, "other way")),
    );
    say(misses > 0, Level::Low, format!("it fails {} of the model's spec", counted(misses, "scenario")));
    say(
        verifier.red.targets.iter().any(|test| verifier.memory.is_flaky(test)),
        Level::Low,
        "the test was flaky in an earlier run".into(),
    );
    say(
        is_like_the_reference,
        Level::High,
        "it behaves like the revision on which the test passed, on every generated input".into(),
    );
    say(
        departures > 0,
        Level::Medium,
        format!(
            "it differs from the revision on which the test passed on {}",
            counted(departures, "generated input")
        ),
    );
    say(verifier.cases.has_a_say(), Level::Medium, "it gives what you have approved".into());
    support.iter().for_each(|reason| say(objection.is_none(), Level::Medium, reason.clone()));
    let is_backed_twice = backing.scenarios > 0 && (backing.has_the_search || backing.replies > 1);
    for reason in backing.reasons() {
        say(true, if is_backed_twice { Level::High } else { Level::Medium }, reason);
    }
    let is_heard = inputs >= ENOUGH_INPUTS && unheard + outvoted == 0;
    // The many ways to switch a piece of code off all agree with each other.
    let only_removes = !is_like_the_reference
        && verifier
            .survivors
            .best()
            .is_some_and(|it| it.candidate.undoes.is_none() && it.candidate.only_removes());
    say(only_removes, Level::Medium, "it only removes code, and no test asks for what that code did".into());
    say(
        agreeing > 1,
        if is_heard && departures == 0 && !only_removes && has_few_suspects {
            Level::High
        } else {
            Level::Medium
        },
        match inputs {
            0 => format!("{agreeing} independent candidates came to this same patch"),
            _ => format!("{agreeing} independent candidates behave like it on {generated}"),
        },
    );
    say(
        unheard > 0,
        Level::Medium,
        match verifier.backend.sandbox().is_closed() {
            true => format!(
                "{} that the tests accept could not be compared with it",
                counted(unheard, "other candidate")
            ),
            false => "without a closed sandbox, no input was generated to compare the candidates".into(),
        },
    );
    say(
        agreeing == 1
            && rival_groups + outvoted + unheard == 0
            && !is_like_the_reference
            && !restores
            && support.is_empty()
            && !backing.is_independent()
            && objection.is_none(),
        Level::Medium,
        "no rival passed, but nothing independent of it confirms it".into(),
    );
    say(
        unknown > 0,
        Level::Medium,
        format!("{} that it adds could not be looked up", counted(unknown, "name")),
    );
    let levels = || reasons.iter().map(|(level, _)| *level);
    let level = if levels().any(|it| it == Level::Low) {
        Level::Low
    } else {
        levels().max().unwrap_or(Level::Medium)
    };
    reasons.sort_by_key(|(its, _)| *its != Level::Low);
    Confidence { level, reasons: reasons.into_iter().map(|(_, reason)| reason).collect() }
}
