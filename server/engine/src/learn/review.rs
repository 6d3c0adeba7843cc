//! What a person is shown before they approve a case: the case, and what it does to the sketch.

use regreen_core::{Error, Result, Verb};
use regreen_sketch::{Case, CaseStatus, Revision, SKETCH, Sketch, WrongPatch, is_plain_data, missing_field};
use regreen_spec::{Scenario, Spec, State, functions_called, title};
use similar::TextDiff;

use super::answers::FROM_A_QUESTION;
use super::archive::Archive;
use super::correction::{HINT, UNKNOWN};
use super::rows::FROM_A_ROW;
use crate::assist::draft_a_clause;
use crate::deliver;
use crate::engines::Engines;
use crate::models::Transcript;
use crate::report::Report;
use crate::request::Request;
use crate::specify::try_wrong;
use crate::stored::{Feature, KeptCase, read_sketch};

const MOST_EXAMPLES: usize = 3;

pub struct Review {
    /// As it is on disk.
    pub case: KeptCase,
    /// As it would be approved.
    pub text: String,
    /// Of the sketch. Empty if that says it all already.
    pub diff: String,
    /// The sketch before and after.
    pub sketch: [String; 2],
    /// Its notes, and what a model was asked.
    pub report: Report,
    pub(super) revision: Revision,
    /// The revision that was drafted before the case was edited.
    pub(super) replaces: Option<Revision>,
    /// The names of the wrong patches that it was meant to reject, and does not.
    pub(super) escaped: Vec<String>,
}

impl Archive<'_> {
    /// Drafts a revision if the case has none that fits it. Nothing is written.
    pub fn review(&self, id: &str) -> Result<Review> {
        self.review_against(id, None)
    }

    pub(super) fn review_without_a_model(&self, id: &str) -> Result<Review> {
        Archive(&Request { engines: Engines::default(), ..self.0.clone() }).review(id)
    }

    /// `also` is a patch that it is meant to reject, though another case may stand for that.
    pub(super) fn review_against(&self, id: &str, also: Option<&WrongPatch>) -> Result<Review> {
        let (stored, mut notes, mut asked) = (self.stored()?, Vec::new(), Transcript::default());
        let case = stored.case(id)?.clone();
        let Feature { file, text, spec } = &case.feature;
        let mut steps = spec.scenarios.iter().flat_map(|it| it.actions.iter().zip(&it.lines));
        if let Some((_, line)) = steps.find(|(it, _)| it.verb == Verb::Returns && it.code == UNKNOWN) {
            let problem =
                "The right result is missing. Write it in place of the dots, and save the file.".into();
            return Err(Error::Spec { file: file.clone(), line: *line, problem });
        }
        if let Some((line, field)) = spec.scenarios.iter().find_map(|it| Some((it.line, missing_field(it)?)))
        {
            let problem = format!(
                "The expected value has no field `{field}`, so nothing could pass. Correct the name."
            );
            return Err(Error::Spec { file: file.clone(), line, problem });
        }
        let is_stale = Case(text).is_as_drafted() == [false, true];
        let replaces = case.revision.clone().filter(|_| is_stale && Case(text).was_approved());
        let sketch = self.sketch_without(replaces.as_ref(), &case, &stored)?;
        let meant = stored.wrong.iter().filter(|it| {
            it.patch.rejected_by.as_ref() == Some(&case.id) && case.stamp.status == CaseStatus::Pending
        });
        let mut meant = Vec::from_iter(also.into_iter().chain(meant.map(|it| &it.patch)));
        meant.dedup_by_key(|it| it.name());
        let (tempting, escaped) = self.tempting(&case, &meant, &mut notes)?;
        let (text, revision) = match case.revision.clone().filter(|_| !is_stale) {
            Some(revision) => (text.clone(), revision),
            None => {
                let (text, symbols) = (completed(&case.feature, tempting), functions_called(spec));
                let drafted;
                (drafted, asked) = draft_a_clause(self.0, &Case(&text).feature(), &symbols, &sketch)?;
                let revision = drafted.unwrap_or_else(|| from_the_case(spec, &symbols, &sketch));
                (Case(&text).with_revision(&revision), revision)
            }
        };
        let after = revision.made_in(&sketch);
        Sketch::parse(&after)
            .map_err(|problem| problem.in_file(&format!("With the revision in {file}, {SKETCH}")))?;
        notes
            .extend(stored.conflicts.iter().filter(|it| it.cases.contains(&case.id)).map(|it| it.describe()));
        let before = read_sketch(self.root())?.unwrap_or_default();
        Ok(Review {
            diff: diff(&before, &after),
            sketch: [before.text().into(), after],
            case,
            text,
            report: deliver::with_transcript(Report::default().with_notes(notes), asked),
            revision,
            replaces,
            escaped,
        })
    }

    /// Runs a case on the patches that it is meant to reject, and gives what the first of them returns, and the names
    /// of those that pass.
    fn tempting(
        &self,
        case: &KeptCase,
        patches: &[&WrongPatch],
        notes: &mut Vec<String>,
    ) -> Result<(Option<String>, Vec<String>)> {
        let has_them = case.rule == FROM_A_QUESTION;
        let tried = match (!patches.is_empty() && !has_them)
            .then(|| try_wrong(self.0, vec![case.feature.clone()], patches))
        {
            None => return Ok(Default::default()),
            Some(Ok(tried)) => tried,
            Some(Err(error @ (Error::Cancelled | Error::Spec { .. }))) => return Err(error),
            Some(Err(error)) => {
                notes.push(format!("It could not be tried on the wrong patch. {error}"));
                return Ok(Default::default());
            }
        };
        let (mut results, mut escaped) = (Vec::new(), Vec::new());
        for (patch, failures) in patches.iter().zip(tried) {
            match failures.as_ref().map(|it| it.first().map(|it| &it.state)) {
                Some(Some(State::Failed(how))) => {
                    results.extend(how.strip_prefix("it returns ").map(String::from))
                }
                Some(Some(state)) => {
                    notes.push(format!("With the wrong patch it {}. Correct the case.", state.describe()))
                }
                Some(None) => {
                    escaped.push(patch.name());
                    notes.push(format!(
                        "The wrong patch passes this case ({}). Choose an input that it gets wrong.",
                        patch.summary
                    ))
                }
                None => {}
            }
        }
        Ok((results.into_iter().find(|it| is_plain_data(it) && !it.contains(['`', '\n'])), escaped))
    }
}

impl Review {
    /// The case's own words.
    pub fn feature(&self) -> String {
        Case(&self.text).feature().trim_start_matches('\u{feff}').trim_end().replace("\r\n", "\n")
    }
}

pub(super) fn diff(before: &Sketch, after: &str) -> String {
    let [before, after] =
        [before.text(), after].map(|it| it.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let old = if before.is_empty() { "/dev/null".into() } else { format!("a/{SKETCH}") };
    TextDiff::from_lines(&before, &after).unified_diff().header(&old, &format!("b/{SKETCH}")).to_string()
}

/// Without regreen's hints, and with the tempting result if it has a single expectation and lacks one.
fn completed(Feature { text, spec, .. }: &Feature, tempting: Option<String>) -> String {
    let last = |it: &Scenario| Some((it.actions.last()?.clone(), *it.lines.last()?));
    let place = spec
        .scenarios
        .first()
        .filter(|it| spec.scenarios.len() == 1 && it.actions.iter().all(|it| it.verb != Verb::Not))
        .and_then(last);
    let mut completed = String::new();
    for (number, line) in (1..)
        .zip(text.split_inclusive('\n'))
        .filter(|(_, line)| !line.trim_start_matches('\u{feff}').starts_with(HINT))
    {
        completed += line;
        if let (Some((action, at)), Some(tempting)) = (&place, &tempting)
            && (action.verb, *at) == (Verb::Returns, number)
            && line.trim_start().starts_with("Then ")
            && line.trim_end().ends_with('`')
        {
            let (indent, ending) =
                (&line[..line.len() - line.trim_start().len()], &line[line.trim_end().len()..]);
            completed += &format!(
                "{}{indent}But not `{tempting}`{ending}",
                if ending.contains('\n') { "" } else { "\n" }
            );
        }
    }
    completed
}

/// The rule is the case's description, or else what it expects.
fn from_the_case(spec: &Spec, symbols: &[String], sketch: &Sketch) -> Revision {
    if !["", FROM_A_QUESTION, FROM_A_ROW].contains(&&*spec.description) {
        return Revision::stating(&spec.name, &spec.name, &spec.description, symbols, sketch);
    }
    let examples: Vec<String> =
        spec.scenarios.iter().take(MOST_EXAMPLES).map(|it| title(&it.actions, 200) + ".").collect();
    match symbols.first() {
        Some(name) => {
            Revision::stating(name, &format!("What `{name}` gives"), &examples.join(" "), symbols, sketch)
        }
        None => Revision::stating(&spec.name, &spec.name, &examples.join(" "), symbols, sketch),
    }
}
