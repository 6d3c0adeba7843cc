//! One generated row of a spec, as a person has accepted or corrected it.

use regreen_core::{Action, Error, Result, Verb};
use regreen_spec::{Spec, can_write, title};

use super::archive::{Archive, case_text};
use crate::stored::{KeptCase, read_sketch};

pub(super) const FROM_A_ROW: &str = "No test covers this input, and a person said which result is right.";
const LONGEST_NAME: usize = 200;

impl Archive<'_> {
    /// Keeps the scenario on that line as an approved case. `result` takes the place of what it expects: a value,
    /// or `raises` and an error.
    pub fn settle_a_row(&self, spec: &Spec, line: u32, result: Option<&str>) -> Result<KeptCase> {
        self.refuse_a_program()?;
        read_sketch(self.root()).and_then(|_| self.stored())?;
        let row = spec.scenarios.iter().find(|it| it.line == line);
        let row =
            row.ok_or_else(|| Error::NotFound("The spec no longer has that row. Look at it again.".into()))?;
        let mut actions = row.actions.clone();
        if let Some(result) = result.map(str::trim) {
            actions.truncate(actions.iter().rposition(|it| it.verb == Verb::When).map_or(0, |at| at + 1));
            actions.push(match result.strip_prefix("raises ") {
                Some(error) => Action { verb: Verb::Raises, code: error.trim().into() },
                None => Action { verb: Verb::Returns, code: result.into() },
            });
        }
        let no_code = || {
            let given = result.unwrap_or_default();
            Error::Usage(format!(
                "`{given}` is no result, so nothing was kept. Write a value as code, or `raises` and an error."
            ))
        };
        if !can_write(&actions) {
            return Err(no_code());
        }
        let (name, description) = (title(&actions, LONGEST_NAME), [FROM_A_ROW.to_owned()]);
        let text = case_text(&name, &description, &spec.tests, &name, &actions);
        if !Spec::parse(&text).is_ok_and(|it| it.doubts().is_empty()) {
            return Err(no_code());
        }
        let id = self.keep(name.split('(').next().unwrap_or_default(), &text, [])?;
        self.approve(&self.review_without_a_model(&id)?)
    }
}
