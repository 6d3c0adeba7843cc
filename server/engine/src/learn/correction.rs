//! "This patch is wrong": a pending case for a person to complete, with the patch kept beside it.

use regreen_audit::FileChange;
use regreen_backend::conventions::steps_that_call;
use regreen_core::{Action, Error, Result, Verb, function_of, listed};
use regreen_memory::{Fate, History};
use regreen_sketch::{WrongPatch, touched};
use regreen_spec::{Spec, Store};
use regreen_workspace::{read_diff, text_of};

use super::archive::{Archive, case_text};
use crate::stored::KeptCase;

/// Stands for the result that only the person knows.
pub(super) const UNKNOWN: &str = "...";
pub(super) const HINT: &str = "# To do:";

impl Archive<'_> {
    /// For the patch of a run in the history, which is then not offered again.
    pub fn correct_a_run(&self, id: i64) -> Result<KeptCase> {
        let history = History::open(&self.0.state, self.root())?;
        let run = history.run(id)?;
        let none = || {
            Error::Usage(format!(
                "Run {id} offered no patch. For a diff of your own, use `regreen case add FILE --wrong DIFF`."
            ))
        };
        let patch = run.offered().ok_or_else(none)?;
        let changes = self.changes_in(patch.diff.as_bytes()).map_err(|_| {
            Error::Usage(format!(
                "The patch of run {id} no longer fits the code. If it is applied, run `regreen undo` first."
            ))
        })?;
        let case = self.correct(&patch.summary, &changes, &run.targets)?;
        history.settle(id, Some(Fate::Rejected))?;
        Ok(case)
    }

    /// `tests` are the ids of those that the patch was for.
    pub fn correct(&self, summary: &str, changes: &[FileChange], tests: &[String]) -> Result<KeptCase> {
        self.stored()?;
        let mut tests: Vec<String> =
            tests.iter().filter(|it| it.contains("::")).map(|it| function_of(it).into()).collect();
        tests.dedup();
        let (wrong, places) = (WrongPatch::of(summary, changes), touched(changes));
        let (path, symbol) = places
            .iter()
            .find(|(_, symbol)| !symbol.is_empty())
            .or(places.first())
            .cloned()
            .unwrap_or_default();
        let mut actions = self.call_of(&tests).unwrap_or_else(|| steps_that_call(&path, &symbol));
        actions.push(Action { verb: Verb::Returns, code: UNKNOWN.into() });
        let subject = if symbol.is_empty() { &path } else { &symbol };
        let name = format!("A rule of {subject}");
        let hints = [
            format!("this patch is wrong: {}.", wrong.summary),
            "change the call to one that it gets wrong, and write the right result in place of the dots.".into(),
            "name the rule after `Feature:`, and state it on the line below. Then save, and approve the case.".into(),
        ];
        let text = hints.map(|it| format!("{HINT} {it}\n")).concat()
            + &case_text(&name, &[], &tests, "Where the patch goes wrong", &actions);
        let id = self.keep(subject, &text, [wrong])?;
        self.stored()?.case(&id).cloned()
    }

    pub(super) fn wrong_in(&self, diff: &[u8]) -> Result<WrongPatch> {
        let changes = self.changes_in(diff)?;
        Ok(WrongPatch::of(
            &format!("A change to {}", listed(&Vec::from_iter(changes.iter().map(|it| &it.path)))),
            &changes,
        ))
    }

    fn changes_in(&self, diff: &[u8]) -> Result<Vec<FileChange>> {
        Ok(read_diff(&self.0.workspace, diff)?.files.iter().map(text_of).collect())
    }

    /// The steps up to the call that fails, from the spec that was inferred for one of these tests.
    fn call_of(&self, tests: &[String]) -> Option<Vec<Action>> {
        let drafts = Store::new(&self.0.state, self.root()).all().into_iter();
        let mut specs = drafts.filter_map(|kept| Spec::parse(&kept.record.inferred?).ok());
        let mut actions =
            specs.find(|it| it.tests.iter().any(|it| tests.contains(it)))?.scenarios.remove(0).actions;
        actions.truncate(actions.iter().rposition(|it| it.verb == Verb::When)? + 1);
        Some(actions)
    }
}
