//! The rows of a spec that no test states: what a patch changes on generated inputs, and what it leaves.

use regreen_backend::Words;
use regreen_backend::conventions::{steps_before, steps_that_expect};
use regreen_core::secrets::holds_a_secret;
use regreen_spec::{Outcome, Role, Scenario, State, can_write};

pub(super) const EXPLANATION: &str = "No test states the rows tagged as generated, so check them: those that reproduce give \
    the patch's new results, and those that preserve give old results that it keeps.";

/// One call, with the old code's result and the patched code's.
#[derive(Clone)]
pub(crate) struct VariedRow {
    pub before: Words,
    pub after: Words,
}

impl VariedRow {
    pub fn changes(&self) -> bool {
        self.before.key != self.after.key
    }

    /// `None` for one that cannot be written to a file.
    pub(super) fn as_a_scenario(&self) -> Option<(Scenario, Outcome)> {
        let Self { before, after } = self;
        let actions = [steps_before(&[after]), steps_that_expect(&after.input, after)].concat();
        if !can_write(&actions) || actions.iter().any(|step| holds_a_secret(&step.code)) {
            return None;
        }
        let does =
            |words: &Words| format!("{} {}", if words.raises { "raises" } else { "returns" }, words.result);
        let (role, now) = match self.changes() {
            true => (Some(Role::Reproduces), State::Failed(format!("it {}", does(before)))),
            false => (Some(Role::Preserves), State::Passed),
        };
        let name = format!("{} {}", after.shown.as_ref().unwrap_or(&after.input), does(after));
        let with_patch = Some(State::Passed);
        let outcome = Outcome { name: name.clone(), line: 0, role, now, on_reference: None, with_patch };
        Some((Scenario { name, line: 0, role, actions, lines: Vec::new() }, outcome))
    }
}
