//! The burden of proof. Thousands of tries against one assertion find an accident more often than the fix, so a patch
//! is a guess until the evidence is enough for how unlikely the patch was.

use std::collections::HashSet;

use regreen_backend::Distance;
use regreen_core::counted;
use regreen_search::Manner;

use super::circumstances::Circumstances;
use super::contrast::{Contrast, Pair};
use super::doubt::{Doubt, Suspicion};

/// The prior of a wrong operator, constant or name at one of the first suspects.
const COMMON_SLIP: f32 = 0.3;
/// The least prior at which one example confirms a patch, among few suspects and in lines that were just changed.
const BAR_AMONG_FEW: f32 = 0.1;
const BAR_IN_A_FRESH_EDIT: f32 = 0.03;
/// Code in service is as it is for a reason. One example justifies rewriting it only if the failure names the edit.
const BAR_FOR_A_REWRITE: f32 = 0.5;
/// By how much a further example lowers the bar, if it has a result of its own and if it repeats one.
const NEW_RESULT: f32 = 8.0;
const REPEATED_RESULT: f32 = 1.5;
/// A loop over inputs that all raise or all give `true` is one demand, however long it is.
const MOST_REPEATS: usize = 2;
/// A right patch moves a boundary, and a few variations land on it.
const TOLERATED_STRAYS: f32 = 0.03;

/// Whether the circumstances are enough, so that nothing need be run.
pub(super) fn is_self_evident(circumstances: Circumstances) -> bool {
    let is_likely_enough = !circumstances.old_code_is_trusted && circumstances.prior >= bar(circumstances);
    !circumstances.is_free_form && (is_a_common_slip(circumstances) || is_likely_enough)
}

pub(super) fn find_a_doubt(circumstances: Circumstances, contrast: &Contrast) -> Option<Doubt> {
    let doubt = |kind: Suspicion, pairs: Vec<&Pair>| {
        Some(Doubt { kind, inputs: pairs.into_iter().map(|it| it.input.clone()).collect() })
    };
    let family = || contrast.family.iter().chain(contrast.strays(Distance::Far)).collect();
    // These change just the inputs that are like the failing one.
    let is_narrow = matches!(circumstances.manner, Manner::MovesABoundary | Manner::HandlesAnError);
    if circumstances.old_code_is_trusted && !is_narrow {
        let let_through = contrast.neighbours.iter().filter(|it| it.is_let_through());
        let side_effects: Vec<&Pair> = contrast.unnoticed.iter().chain(let_through).collect();
        if !side_effects.is_empty() {
            return doubt(Suspicion::SideEffect, side_effects);
        }
        if strays_often(contrast) && !follows_a_rule(circumstances, contrast) {
            let strays = Vec::from_iter(contrast.strays(Distance::Near));
            return doubt(
                Suspicion::Strays { is_sweeping: 2 * strays.len() > near_inputs(contrast) },
                strays,
            );
        }
        if let Some((before, after)) = &contrast.unnoticed_within {
            let (test, function) = (&before.test, &before.function);
            let words =
                format!("in {test}, `{function}` gave `{}` and now gives `{}`", before.result, after.result);
            return doubt(Suspicion::SideEffectWithin(words), family());
        }
    }
    let is_likely_enough = circumstances.prior * strength(circumstances, contrast) >= bar(circumstances);
    // A model's patch is likely because it was written for the test, which says nothing of the test's like.
    if let Some(words) =
        contrast.unmended.as_ref().filter(|_| !is_likely_enough || circumstances.is_free_form)
    {
        return doubt(Suspicion::Partial(words.clone()), Vec::new());
    }
    if is_likely_enough
        || only_mends_a_crash(circumstances, contrast)
        || only_guards_an_edge(circumstances, contrast)
    {
        return None;
    }
    doubt(Suspicion::Luck { examples: contrast.examples.len() }, family())
}

/// What speaks for a patch that is in no doubt.
pub(super) fn support(circumstances: Circumstances, contrast: &Contrast) -> Vec<String> {
    let kept = contrast.neighbours.iter().filter(|it| !it.differs()).count();
    let mut reasons = Vec::new();
    if circumstances.mends_a_smell {
        reasons.push("it puts to use what the function left unused".into());
    }
    if contrast.examples.len() > 1 {
        reasons.push(format!("it mends {} that the tests make", counted(contrast.examples.len(), "call")));
    }
    if kept > 0 {
        let all = counted(contrast.neighbours.len(), "input");
        reasons.push(format!("it keeps the old result on {kept} of {all} like those that already worked"));
    }
    reasons
}

fn is_a_common_slip(circumstances: Circumstances) -> bool {
    let Circumstances { has_few_suspects, manner, prior, test_is_newer, .. } = circumstances;
    has_few_suspects && (manner == Manner::MovesABoundary || (prior >= COMMON_SLIP && !test_is_newer))
}

fn bar(circumstances: Circumstances) -> f32 {
    let Circumstances { has_few_suspects, old_code_is_trusted, test_is_newer, .. } = circumstances;
    let is_in_service = test_is_newer || (old_code_is_trusted && !has_few_suspects);
    if circumstances.is_in_a_fresh_edit {
        BAR_IN_A_FRESH_EDIT
    } else if is_in_service && only_rewrites(circumstances) {
        BAR_FOR_A_REWRITE
    } else if has_few_suspects {
        BAR_AMONG_FEW
    } else {
        COMMON_SLIP
    }
}

fn only_rewrites(circumstances: Circumstances) -> bool {
    circumstances.manner == Manner::Rewrites && !circumstances.mends_a_smell
}

fn distinct_results(contrast: &Contrast) -> usize {
    contrast.examples.iter().map(|it| &it.after).collect::<HashSet<_>>().len()
}

/// How many times harder the red tests are to satisfy by accident than a single example.
fn strength(circumstances: Circumstances, contrast: &Contrast) -> f32 {
    let results = distinct_results(contrast);
    let (new, repeated) = match contrast.examples.len() {
        0 => (0, circumstances.targets.saturating_sub(1).min(1)),
        count if circumstances.old_code_is_trusted => (results - 1, (count - results).min(MOST_REPEATS)),
        count => (results - 1, count - results),
    };
    NEW_RESULT.powi(new as i32) * REPEATED_RESULT.powi(repeated as i32)
}

fn near_inputs(contrast: &Contrast) -> usize {
    contrast.neighbours.iter().filter(|it| it.input.distance == Distance::Near).count()
}

fn strays_often(contrast: &Contrast) -> bool {
    contrast.strays(Distance::Near).count() as f32
        > (TOLERATED_STRAYS * near_inputs(contrast) as f32).max(1.0)
}

/// Whether an edge or the examples state a rule, which rightly holds for the variations that it fits too.
fn follows_a_rule(circumstances: Circumstances, contrast: &Contrast) -> bool {
    match distinct_results(contrast) {
        _ if circumstances.manner == Manner::GuardsAnEdge => true,
        0 | 1 => false,
        2 => circumstances.mends_a_smell,
        _ => !only_rewrites(circumstances),
    }
}

/// Where the old code had no answer, a patch has nothing to spoil, and the test says what the answer is.
fn only_mends_a_crash(circumstances: Circumstances, contrast: &Contrast) -> bool {
    let changed = || contrast.examples.iter().chain(&contrast.family);
    let crashed = circumstances.targets_crash && changed().all(|it| it.before.is_none());
    // A function that had already returned may have stored the value, which its watched results do not show.
    let may_be_unseen =
        only_rewrites(circumstances) && !circumstances.is_on_the_stack && contrast.neighbours.is_empty();
    // Code that is taken out may have done what no result shows, such as cleaning up.
    circumstances.manner == Manner::HandlesAnError
        || (crashed && !circumstances.only_removes && !may_be_unseen && contrast.keeps_all_else())
}

/// A function has few edges, so a guard for the one that the test passes in is no long shot.
fn only_guards_an_edge(circumstances: Circumstances, contrast: &Contrast) -> bool {
    circumstances.manner == Manner::GuardsAnEdge
        && circumstances.old_code_is_trusted
        && !contrast.examples.is_empty()
        && contrast.kept().next().is_some()
}

#[cfg(test)]
mod tests {
    use regreen_backend::Input;

    use super::*;

    const LONG_SHOT: Circumstances = Circumstances {
        prior: 0.02,
        is_free_form: false,
        has_few_suspects: true,
        manner: Manner::Rewrites,
        only_removes: false,
        mends_a_smell: false,
        is_in_a_fresh_edit: false,
        old_code_is_trusted: true,
        test_is_newer: false,
        targets_crash: false,
        is_on_the_stack: false,
        targets: 1,
    };

    /// An empty text stands for breaking down.
    fn pair(distance: Distance, before: &str, after: &str) -> Pair {
        let [before, after] = [before, after].map(|it| (!it.is_empty()).then(|| it.to_owned()));
        Pair { input: Input { call: String::new(), test: String::new(), seed: 0, distance }, before, after }
    }

    /// With a hundred neighbours that stay as they are.
    fn mending(results: &[(&str, &str)]) -> Contrast {
        Contrast {
            examples: results.iter().map(|(before, after)| pair(Distance::Own, before, after)).collect(),
            neighbours: vec![pair(Distance::Near, "1", "1"); 100],
            ..Contrast::default()
        }
    }

    fn suspicion(circumstances: Circumstances, contrast: &Contrast) -> Option<Suspicion> {
        find_a_doubt(circumstances, contrast).map(|it| it.kind)
    }

    #[test]
    fn an_unlikely_edit_needs_examples_with_results_of_their_own() {
        assert_eq!(suspicion(LONG_SHOT, &mending(&[("1", "7")])), Some(Suspicion::Luck { examples: 1 }));
        assert_eq!(suspicion(LONG_SHOT, &mending(&[("0", "1"); 3])), Some(Suspicion::Luck { examples: 3 }));
        assert_eq!(suspicion(LONG_SHOT, &mending(&[("1", "7"), ("2", "9")])), None);
    }

    #[test]
    fn the_bar_rises_with_the_suspects_and_falls_in_a_fresh_edit() {
        let (likely, one) = (Circumstances { prior: 0.2, ..LONG_SHOT }, mending(&[("1", "7")]));
        assert_eq!(suspicion(likely, &one), None);
        let among_many = Circumstances { has_few_suspects: false, ..likely };
        assert_eq!(suspicion(among_many, &one), Some(Suspicion::Luck { examples: 1 }));
        assert_eq!(suspicion(Circumstances { is_in_a_fresh_edit: true, ..among_many }, &one), None);
    }

    #[test]
    fn trusted_code_keeps_its_results_but_for_a_boundary() {
        let mut contrast = mending(&[("1", "7"), ("2", "9")]);
        contrast.neighbours[..2].fill(pair(Distance::Near, "1", "2"));
        assert_eq!(suspicion(LONG_SHOT, &contrast), None);
        contrast.neighbours[..10].fill(pair(Distance::Near, "1", "2"));
        assert_eq!(suspicion(LONG_SHOT, &contrast), Some(Suspicion::Strays { is_sweeping: false }));
        assert_eq!(suspicion(Circumstances { old_code_is_trusted: false, ..LONG_SHOT }, &contrast), None);
        contrast.neighbours.fill(pair(Distance::Near, "1", "2"));
        assert_eq!(suspicion(LONG_SHOT, &contrast), Some(Suspicion::Strays { is_sweeping: true }));
    }

    #[test]
    fn code_in_service_gains_a_case_more_easily_than_it_is_rewritten() {
        let rewrite = Circumstances { prior: 0.4, has_few_suspects: false, ..LONG_SHOT };
        let one = mending(&[("1", "7")]);
        assert_eq!(suspicion(rewrite, &one), Some(Suspicion::Luck { examples: 1 }));
        let repeats = mending(&[("0", "1"); 9]);
        assert_eq!(
            suspicion(Circumstances { prior: 0.2, ..rewrite }, &repeats),
            Some(Suspicion::Luck { examples: 9 })
        );
        assert_eq!(suspicion(rewrite, &mending(&[("1", "7"), ("2", "9")])), None);
        assert_eq!(suspicion(Circumstances { manner: Manner::AddsACase, ..rewrite }, &one), None);
        assert_eq!(suspicion(Circumstances { mends_a_smell: true, ..rewrite }, &one), None);
    }

    #[test]
    fn a_new_case_that_three_examples_state_may_fit_other_inputs_too() {
        let mut contrast = mending(&[("1", "7"), ("2", "9"), ("3", "11")]);
        contrast.neighbours[..10].fill(pair(Distance::Near, "1", "2"));
        let new_case = Circumstances { manner: Manner::AddsACase, ..LONG_SHOT };
        assert_eq!(suspicion(new_case, &contrast), None);
        assert_eq!(suspicion(LONG_SHOT, &contrast), Some(Suspicion::Strays { is_sweeping: false }));
        contrast.examples.pop();
        assert_eq!(suspicion(new_case, &contrast), Some(Suspicion::Strays { is_sweeping: false }));
    }

    #[test]
    fn a_guard_at_an_edge_needs_the_tests_own_call_and_calls_that_it_leaves_alone() {
        let (guard, one) =
            (Circumstances { manner: Manner::GuardsAnEdge, ..LONG_SHOT }, || mending(&[("1", "7")]));
        assert_eq!(suspicion(guard, &one()), None);
        assert!(suspicion(guard, &mending(&[])).is_some());
        assert!(suspicion(guard, &Contrast { neighbours: Vec::new(), ..one() }).is_some());
    }

    #[test]
    fn one_refused_input_that_is_now_accepted_is_a_side_effect() {
        let mut contrast = mending(&[("1", "7"), ("2", "9")]);
        contrast.neighbours.push(pair(Distance::Far, "raises TypeError", "None"));
        assert_eq!(suspicion(LONG_SHOT, &contrast), Some(Suspicion::SideEffect));
    }

    #[test]
    fn a_rewrite_away_from_a_crash_needs_more_than_watched_results() {
        let (away, watched) = (
            Circumstances { targets_crash: true, ..LONG_SHOT },
            Contrast { watched: 5, ..Contrast::default() },
        );
        assert_eq!(suspicion(away, &watched), Some(Suspicion::Luck { examples: 0 }));
        assert_eq!(suspicion(Circumstances { is_on_the_stack: true, ..away }, &watched), None);
        assert_eq!(suspicion(Circumstances { manner: Manner::AddsACase, ..away }, &watched), None);
    }

    #[test]
    fn mending_a_crash_is_enough_only_if_nothing_else_changes_and_nothing_like_it_remains() {
        let crashing = Circumstances { targets_crash: true, ..LONG_SHOT };
        let (crash, luck) = (|| mending(&[("", "7")]), Some(Suspicion::Luck { examples: 1 }));
        assert_eq!(suspicion(crashing, &crash()), None);
        assert_eq!(suspicion(crashing, &mending(&[("raises KeyError", "7")])), luck);
        assert_eq!(suspicion(crashing, &Contrast { neighbours: Vec::new(), ..crash() }), luck);
        assert_eq!(suspicion(LONG_SHOT, &crash()), luck);
        assert_eq!(suspicion(Circumstances { only_removes: true, ..crashing }, &crash()), luck);
        let neighbours = vec![pair(Distance::Far, "1", "2")];
        assert_eq!(suspicion(crashing, &Contrast { neighbours, ..crash() }), luck);
        let partial = find_a_doubt(crashing, &Contrast { unmended: Some("f(2)".into()), ..crash() }).unwrap();
        assert!(!partial.can_be_answered() && partial.reason(None).ends_with("f(2)"));
    }
}
