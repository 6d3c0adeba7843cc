//! Leaving out the hunks that no gate needs.

use std::collections::HashSet;

use regreen_core::{Result, words_in};
use regreen_search::Candidate;
use regreen_spec::State;
use regreen_syntax::{Kind, Node, Role, Tree};

use super::hunks::Hunks;
use crate::gate::{Depth, Judgement, Verifier};

/// Of the targets alone.
const MOST_RUNS: usize = 24;
const MOST_SUITES: usize = 3;

/// The smallest patch that does what the whole did in `screened`, every gate's verdict on it, and how many hunks went.
pub(super) fn minimise(
    verifier: &Verifier,
    patch: &Hunks,
    screened: &Judgement,
) -> Result<(Candidate, Judgement, usize)> {
    let all: Vec<usize> = (0..patch.count()).collect();
    let mut known = unbound(&patch.trees(&all));
    known.extend(unbound(&patch.trees(&[])));
    let mut minimiser = Minimiser { verifier, patch, screened, known, lessons: Vec::new(), runs: 0 };
    // A case is one example of a rule, and the hunks that it does not need may be the rest of that rule.
    for _ in (0..MOST_SUITES).filter(|_| verifier.request.case.is_none()) {
        let kept = minimiser.fewest(&all)?;
        if kept == all {
            break;
        }
        let candidate = patch.only(&kept);
        let judgement = verifier.judge_one(&candidate, Depth::Suite)?;
        if judgement.is_accepted() {
            return Ok((candidate, judgement, all.len() - kept.len()));
        }
        let Some(culprit) = judgement.culprit.filter(|it| !minimiser.lessons.contains(&it.test)) else {
            break;
        };
        minimiser.lessons.push(culprit.test);
        if !minimiser.is_enough(&all)? {
            break;
        }
    }
    Ok((patch.whole(), verifier.judge_one(&patch.whole(), Depth::Suite)?, 0))
}

struct Minimiser<'m, 'l> {
    verifier: &'m Verifier<'l>,
    patch: &'m Hunks,
    screened: &'m Judgement,
    /// The names that come from elsewhere, with the whole patch or with none of it.
    known: HashSet<String>,
    /// The tests of the suite that need some hunk.
    lessons: Vec<String>,
    runs: usize,
}

impl Minimiser<'_, '_> {
    /// Leaves out runs of hunks, ever shorter ones, and then single hunks for as long as one goes.
    fn fewest(&mut self, all: &[usize]) -> Result<Vec<usize>> {
        let (mut kept, mut width) = (all.to_vec(), all.len().div_ceil(2));
        loop {
            let (before, mut end) = (kept.len(), kept.len());
            while end > 0 {
                let start = end.saturating_sub(width);
                let fewer = [&kept[..start], &kept[end..]].concat();
                if !fewer.is_empty() && self.is_enough(&fewer)? {
                    kept = fewer;
                }
                end = start;
            }
            if width <= 1 && kept.len() == before {
                return Ok(kept);
            }
            width = width.div_ceil(2);
        }
    }

    fn is_enough(&mut self, kept: &[usize]) -> Result<bool> {
        // No test may run the line that needs an import or a helper, and it must not lose them for that.
        if self.runs >= MOST_RUNS || !unbound(&self.patch.trees(kept)).is_subset(&self.known) {
            return Ok(false);
        }
        self.runs += 1;
        let judgement = self.verifier.judge_one(&self.patch.only(kept), Depth::Targets(&self.lessons))?;
        let mut passed = self.screened.scenarios.iter().filter(|(_, state)| **state == State::Passed);
        Ok(judgement.failed().is_none()
            && passed.all(|(id, _)| judgement.scenarios.get(id) == Some(&State::Passed)))
    }
}

/// The names and members that these files read and do not define, a function's variables by that function.
fn unbound(trees: &[Tree]) -> HashSet<String> {
    let (mut read, mut bound): (Vec<Node>, HashSet<(usize, String, &str)>) = Default::default();
    let mut members: HashSet<&str> = HashSet::new();
    let place = |tree: &Tree| std::ptr::from_ref(tree) as usize;
    for node in trees.iter().flat_map(|tree| tree.root().descendants()) {
        let defines =
            node.role() == Role::Name && (node.parent_is(Kind::Function) || node.parent_is(Kind::Class));
        let is_a_member = node.is(Kind::Label) && node.parent_is(Kind::Member);
        let scope = || if defines { node.parent()?.parent() } else { Some(node) }.map(Node::symbol);
        if node.is(Kind::Import) {
            let words: Vec<&str> = words_in(node.text()).collect();
            bound.extend(words.iter().map(|word| (place(node.tree()), node.symbol(), *word)));
            read.push(node);
        } else if defines || (node.is(Kind::Name) && node.is_target()) {
            bound.insert((place(node.tree()), scope().unwrap_or_default(), node.text()));
            members.insert(node.text());
        } else if is_a_member && node.parent().is_some_and(Node::is_target) {
            members.insert(node.text());
        } else if node.is(Kind::Name)
            || is_a_member
            || node.parent_is(Kind::NamedArgument) && node.is(Kind::Label)
        {
            read.push(node);
        }
    }
    let mut unbound = HashSet::new();
    for node in read {
        let scopes = || node.ancestors().map(Node::symbol);
        let words = words_in(node.text());
        match node.kind() {
            Kind::Name if scopes().any(|scope| bound.contains(&(place(node.tree()), scope, node.text()))) => {
            }
            Kind::Name => drop(unbound.insert(format!("{}:{}", node.symbol(), node.text()))),
            _ => unbound.extend(words.filter(|word| !members.contains(word)).map(String::from)),
        }
    }
    unbound
}
