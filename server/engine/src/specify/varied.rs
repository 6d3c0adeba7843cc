//! The rows of a spec that no test states: what a patch changes on generated inputs, and what it leaves.

use regreen_backend::Words;
use regreen_backend::conventions::{steps_before, steps_that_expect};
use regreen_core::secrets::holds_a_secret;
use regreen_spec::{Outcome, Role, Scenario, State, can_write};

pub(super) const EXPLANATION: &str = "No test states the rows tagged as generated, so check them: those that reproduce give \
    the patch's new results, and those that preserve give old results that should stay.";

/// One call, with the old code's result and the patched code's.
#[derive(Clone)]
pub(crate) struct VariedRow {
    pub before: Words,
    pub after: Words,
    /// The failure has nothing to do with it, so the old result is the one to expect.
    pub should_stay: bool,
}

impl VariedRow {
    pub fn changes(&self) -> bool {
        self.before.key != self.after.key
    }

    /// `None` for one that cannot be written to a file.
    pub(super) fn as_a_scenario(&self) -> Option<(Scenario, Outcome)> {
        let Self { before, after, should_stay } = self;
        let (role, expected) = match self.changes() && !should_stay {
            true => (Some(Role::Reproduces), after),
            false => (Some(Role::Preserves), before),
        };
        let actions = [steps_before(&[expected]), steps_that_expect(&expected.input, expected)].concat();
        if !can_write(&actions) || actions.iter().any(|step| holds_a_secret(&step.code)) {
            return None;
        }
        let does =
            |words: &Words| format!("{} {}", if words.raises { "raises" } else { "returns" }, words.result);
        let state_of = |words: &Words| match words.key == expected.key {
            true => State::Passed,
            false => State::Failed(format!("it {}", does(words))),
        };
        let name = format!("{} {}", expected.shown.as_ref().unwrap_or(&expected.input), does(expected));
        let (now, with_patch) = (state_of(before), Some(state_of(after)));
        let outcome = Outcome {
            name: name.clone(),
            line: 0,
            role,
            now,
            on_reference: None,
            with_patch,
            generated: true,
        };
        Some((Scenario { name, line: 0, role, actions, lines: Vec::new() }, outcome))
    }
}
