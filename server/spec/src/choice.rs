//! Choosing a few varied facts out of all that the tests and the documentation expect.

use std::collections::HashSet;

use regreen_core::{Fact, Origin, Verb};

use crate::can_write;

const MOST_FAILING: usize = 6;
const MOST_PASSING: usize = 5;
/// Nothing else checks an example, so more of them are kept.
const MOST_EXAMPLES: usize = 12;
const MOST_FAILING_EXAMPLES: usize = 4;

/// The targets' failures, then passing assertions, then examples. The first is where the first target fails.
pub fn choose(mut facts: Vec<Fact>, targets: &[String]) -> Vec<Fact> {
    facts.iter_mut().for_each(|fact| fact.forms.retain(|form| can_write(form)));
    facts.retain(|fact| !fact.forms.is_empty());
    let outdated = outdated_examples(&facts);
    facts.retain(|fact| fact.origin == Origin::Test || !outdated.contains(&fact.source));
    // An example that a test repeats adds nothing, and the test keeps its place.
    let mut seen = HashSet::new();
    facts.retain(|fact| seen.insert(fact.forms[0].clone()));
    let pick = |origin: Origin, fails: bool, most: usize| {
        let is_wanted = |fact: &&Fact| {
            let is_expected = !fails || origin == Origin::Example || targets.contains(&fact.source);
            fact.origin == origin && fact.failure.is_some() == fails && is_expected
        };
        varied(facts.iter().filter(is_wanted).collect(), most)
    };
    let groups = [
        pick(Origin::Test, true, MOST_FAILING),
        pick(Origin::Test, false, MOST_PASSING),
        pick(Origin::Example, false, MOST_EXAMPLES),
        pick(Origin::Example, true, MOST_FAILING_EXAMPLES),
    ];
    groups.into_iter().flatten().cloned().collect()
}

/// What is documented by an example that a test contradicts: the same call passes in one and fails in the other.
fn outdated_examples(facts: &[Fact]) -> HashSet<String> {
    let call = |fact: &Fact| {
        let code = &fact.forms[0].iter().find(|action| action.verb == Verb::When)?.code;
        let callee = code[..code.find('(')?].rfind('.').map_or(0, |dot| dot + 1);
        Some(code[callee..].to_owned())
    };
    let of = |origin: Origin| facts.iter().filter(move |fact| fact.origin == origin);
    let tested: HashSet<_> =
        of(Origin::Test).filter_map(|fact| Some((call(fact)?, fact.failure.is_some()))).collect();
    let is_contradicted =
        |fact: &&Fact| call(fact).is_some_and(|call| tested.contains(&(call, fact.failure.is_none())));
    of(Origin::Example).filter(is_contradicted).map(|fact| fact.source.clone()).collect()
}

/// The first, and then each time the one that shows the most that is new, the shortest among equals.
fn varied(facts: Vec<&Fact>, most: usize) -> Vec<&Fact> {
    let (mut shown, mut chosen) = (HashSet::new(), Vec::new());
    while chosen.len() < most.min(facts.len()) {
        let merit = |at: &usize| {
            let length: usize = facts[*at].forms[0].iter().map(|action| action.code.len()).sum();
            let new = traits(facts[*at]).iter().filter(|it| !shown.contains(*it)).count();
            (*at == 0, new, std::cmp::Reverse((length, *at)))
        };
        let best =
            (0..facts.len()).filter(|at| !chosen.contains(at)).max_by_key(merit).expect("some are left");
        shown.extend(traits(facts[best]));
        chosen.push(best);
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|at| facts[at]).collect()
}

fn traits(fact: &Fact) -> [String; 5] {
    let code = |verb: Verb| fact.forms[0].iter().find(|action| action.verb == verb).map_or("", |it| &it.code);
    let (call, expected) = (code(Verb::When), fact.forms[0].last().map_or("", |action| &action.code));
    let shape: String =
        expected.chars().take(2).map(|c| if ('1'..='9').contains(&c) { '1' } else { c }).collect();
    [
        format!("test {}", fact.source.split('[').next().unwrap_or_default()),
        format!("callee {}", call.split('(').next().unwrap_or_default()),
        format!("size {}", call.len().max(1).ilog2()),
        format!("expects {shape}"),
        format!("fails {:?}", fact.failure),
    ]
}
