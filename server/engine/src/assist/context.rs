//! All that a model is told about a failure, each part with its rank.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use regreen_backend::conventions::is_an_import_error;
use regreen_backend::{Backend, FileRole};
use regreen_core::{Result, digest_texts, file_of, function_of};
use regreen_model::Part;
use regreen_syntax::PROSE;

use super::clauses::{anchors, clauses, prompt_file, prompt_files};
use super::excerpts::Excerpt;
use super::surroundings::Surroundings;
use super::suspects::{self, MAIN_SUSPECTS, SuspectCode, suspects_in};
use super::{failures, past};
use crate::diagnosis::Diagnosis;
use crate::explain::Finding;
use crate::gate::Verifier;
use crate::localize::Suspects;
use crate::models::{Privacy, fenced, plain};
use crate::reproduce::Sources;

/// So many failing tests come with their code, and so many more with a line.
const MOST_FAILURES: usize = 3;
const MOST_LISTED: usize = 6;
const LONGEST_DATA: usize = 3000;
const FAILURE: &str = "The failure";

pub(super) struct PromptContext<'l> {
    pub backend: &'l dyn Backend,
    pub diagnosis: &'l Diagnosis<'l>,
    pub privacy: Arc<Privacy>,
    pub sources: RefCell<Sources>,
    /// The code that may be patched, the likeliest first.
    pub shown: Vec<(String, RangeInclusive<u32>)>,
    pub import_error: Option<String>,
    /// The path and the text of each file that is no source, and may be patched all the same.
    pub prose: Vec<(String, String)>,

    /// The failure, its cause, and what the sketch says of this code.
    opening: Vec<Part>,
    suspects: Vec<SuspectCode>,
    background: Vec<Part>,
    /// Stands for the failure, and for the code that it ran.
    identity: String,
}

impl<'l> PromptContext<'l> {
    pub fn gather(
        verifier: &Verifier<'l>,
        diagnosis: &'l Diagnosis<'l>,
        finding: Option<&Finding>,
    ) -> Result<Self> {
        let Suspects { sources, ranked, past, .. } = &diagnosis.suspects;
        let (backend, red, privacy) = (verifier.backend, verifier.red, Arc::clone(verifier.models.privacy()));
        let suspects = suspects_in(ranked, verifier, &privacy);
        let excerpts = suspects::excerpts(&suspects);
        let functions = Vec::from_iter(suspects.iter().filter_map(SuspectCode::place).take(MAIN_SUSPECTS));
        let values = failures::values(verifier, &functions)?;
        let (mut opening, tests) = failing_tests(verifier, &privacy, &values.at_the_failure);
        let mut around = Surroundings::of(verifier, &privacy, &excerpts, &tests);
        let patchable = excerpts.iter().chain(&around.excerpts).filter(|it| sources.may_patch(&it.file));
        let mut shown = Vec::from_iter(patchable.map(|it| (it.file.clone(), it.lines.clone())));

        let places = ranked.iter().map(|it| (it.suspect.file.clone(), it.suspect.symbol.clone()));
        let places =
            Vec::from_iter(places.chain(shown.iter().map(|(file, _)| (file.clone(), String::new()))));
        let governing = verifier.rules.governing(&places);
        let mut prose = prompt_files(&governing, backend, &privacy);
        let mut rules = clauses(&governing, &privacy);
        rules.extend(anchors(verifier.rules, &governing, (backend, verifier.index), &privacy, None));
        rules.extend(prose.iter().map(prompt_file));
        let files = Vec::from_iter(suspects.iter().take(MAIN_SUSPECTS).map(|it| it.file().to_owned()));
        if let Some((_, words)) =
            verifier.cases.words_of(None, &files).filter(|(file, _)| privacy.may_send(file))
        {
            rules.push(Part {
                heading: "A case that a patch must meet",
                text: fenced("gherkin", &words),
                rank: 1,
            });
        }
        // An anchor is shown once, and of a case's test file only the test.
        let is_shown_anyway = |part: &Part| rules.iter().any(|it| it.text.ends_with(&part.text));
        let is_a_cases =
            |part: &Part| verifier.request.case.is_some() && part.text.starts_with(file_of(&red.targets[0]));
        around.parts.retain(|part| !is_shown_anyway(part) && !is_a_cases(part));
        let identity = identity(verifier, &rules);

        opening.extend(
            finding.map_or_else(|| past::recent_changes(past, &suspects), |it| past::cause(it, &privacy)),
        );
        if let Some((data, part)) = finding.and_then(|it| data_to_blame(it, backend, &privacy)) {
            prose.push(data);
            opening.push(part);
        }
        shown.extend(prose.iter().map(|(path, text)| (path.clone(), 1..=text.lines().count() as u32)));
        opening.extend(rules);
        let calls = (!values.calls.is_empty()).then(|| Part {
            heading: "The suspects' last calls in that test",
            text: fenced("", &values.calls.join("\n")),
            rank: 4,
        });
        let background =
            calls.into_iter().chain(around.parts).chain(past::mistakes(verifier, &suspects)).collect();
        let failure = red.failing[0].failure.as_ref();
        let import_error = failure.filter(|it| is_an_import_error(&it.kind)).map(|it| it.message.clone());
        let sources = RefCell::new(sources.clone());
        Ok(Self {
            backend,
            privacy,
            sources,
            diagnosis,
            shown,
            import_error,
            prose,
            opening,
            suspects,
            background,
            identity,
        })
    }

    /// Each lane has another of the main suspects first.
    pub fn evidence(&self, verifier: &Verifier, lane: usize) -> Vec<Part> {
        let may_quote = |file: &str| self.privacy.may_send(file);
        let specs = verifier.specs.iter().flat_map(|specs| specs.written_near(&may_quote));
        let specs = specs.map(|text| Part {
            heading: "Specs that a patch must meet",
            text: fenced("gherkin", text),
            rank: 1,
        });
        let mut parts = self.opening.clone();
        parts.extend(specs.chain(models_spec(verifier)));
        parts.extend(suspects::evidence(&self.suspects, self.first_for(lane)));
        parts.extend_from_slice(&self.background);
        parts
    }

    /// The name of the definition that a lane is shown first.
    pub fn first_suspect(&self, lane: usize) -> String {
        self.suspects.get(self.first_for(lane)).map(SuspectCode::name).unwrap_or_default()
    }

    pub fn suspect_files(&self) -> Vec<String> {
        let mut files: Vec<String> = Vec::new();
        for (file, _) in self.shown.iter().take(MAIN_SUSPECTS) {
            files.extend(Some(file).filter(|file| !files.contains(file)).cloned());
        }
        files
    }

    /// A question's name. It rests on what the prompt is about and not on its text, so that a recording outlasts
    /// a change to the wording.
    pub fn name(&self, question: &str, replies: &[String]) -> String {
        format!(
            "{question}-{}",
            digest_texts([&self.identity].into_iter().chain(replies).map(String::as_str))
        )
    }

    pub fn name_after_the_spec(&self, verifier: &Verifier, question: &str, replies: &[String]) -> String {
        let spec = verifier.specs.as_ref().and_then(|specs| specs.authored_text());
        self.name(question, &[spec.as_slice(), replies].concat())
    }

    /// The likeliest goes first twice as often as the others.
    fn first_for(&self, lane: usize) -> usize {
        [0, 0, 1, 2][lane % 4].min(self.suspects.len().saturating_sub(1))
    }
}

/// The Architect's feature, once it has been verified.
pub(super) fn models_spec(verifier: &Verifier) -> Option<Part> {
    let specs = verifier.specs.as_ref()?;
    let heading = match specs.authored_is_binding() {
        true => "The cause and the intended behaviour, which an earlier revision confirms",
        false => "The cause and the intended behaviour, as a colleague sees them",
    };
    Some(Part { heading, text: fenced("gherkin", &specs.authored_text()?), rank: 1 })
}

fn identity(verifier: &Verifier, rules: &[Part]) -> String {
    let red = verifier.red;
    let ran: BTreeSet<&str> =
        red.failing.iter().flat_map(|test| test.lines.keys()).map(String::as_str).collect();
    let files = ran.into_iter().chain(red.targets.iter().map(|id| file_of(id)));
    let texts =
        Vec::from_iter(files.filter_map(|path| Some(verifier.backend.snapshot().source(path).ok()?.text)));
    let mode = if verifier.specs.is_some() { "with specs" } else { "without specs" };
    // Not the targets: whether those after one that hangs are reached is a matter of timing.
    let selectors = Vec::from_iter(red.selectors.iter().map(ToString::to_string));
    let all = selectors.iter().chain(&texts).chain(rules.iter().map(|it| &it.text));
    digest_texts(all.map(String::as_str).chain([mode]))
}

/// Also gives the tests' code. `values` are those at the first failure.
fn failing_tests(verifier: &Verifier, privacy: &Privacy, values: &str) -> (Vec<Part>, Vec<Excerpt>) {
    let (mut parts, mut tests, mut functions, mut others) =
        (Vec::new(), Vec::new(), HashSet::new(), Vec::new());
    for test in &verifier.red.failing {
        let (failure, is_the_first) = (test.failure.as_ref(), parts.is_empty());
        if !is_the_first {
            others.push(failures::briefly(&test.id, failure));
        }
        if functions.len() == MOST_FAILURES || !functions.insert(function_of(&test.id)) {
            continue;
        }
        let code = failures::test(verifier, privacy, &test.id, failure);
        let mut text = Vec::new();
        if is_the_first {
            text.push(format!("{} fails:", test.id));
            text.extend(failure.map(|it| failures::failure(verifier.backend, privacy, it, |_| true)));
            text.extend((!values.is_empty()).then(|| format!("The values there:\n{}", fenced("", values))));
        }
        text.extend(code.as_ref().map(|it| it.text.clone()));
        if !text.is_empty() {
            parts.push(Part {
                heading: FAILURE,
                text: text.join("\n\n"),
                rank: [0, 5, 8][functions.len() - 1],
            });
        }
        tests.extend(code);
    }
    if let Some(first) = tests.first() {
        let text = failures::additions_beside(&tests, &first.file, verifier, privacy);
        parts.extend(text.map(|text| Part { heading: FAILURE, text, rank: 5 }));
    }
    let unlisted = verifier.red.targets.len().saturating_sub(1 + others.len().min(MOST_LISTED));
    others.truncate(MOST_LISTED);
    others.extend((unlisted > 0).then(|| format!("- and {unlisted} more")));
    if !others.is_empty() {
        parts.insert(
            1,
            Part { heading: FAILURE, text: format!("These fail too:\n{}", others.join("\n")), rank: 3 },
        );
    }
    (parts, tests)
}

/// Where the cause lies in a template, a query or other data: that file, and its lines around the cause.
fn data_to_blame(
    finding: &Finding,
    backend: &dyn Backend,
    privacy: &Privacy,
) -> Option<((String, String), Part)> {
    let (path, line) = (&finding.cause.file, finding.cause.line);
    let is_open = matches!(backend.role_of(path), FileRole::Data | FileRole::Other)
        && backend.snapshot().language_of(path).is_none()
        && regreen_audit::out_of_scope(path).is_none()
        && !backend.settings().protect.is_match(path);
    let source = backend.snapshot().parsed(path).filter(|_| is_open && privacy.may_send(path))?;
    let (tree, last) = (PROSE.parse(plain(source.text())), source.text().lines().count() as u32);
    let excerpt = Excerpt::nearest(path, &tree, 1..=last, |it| it.abs_diff(line), LONGEST_DATA, "");
    let part =
        Part { heading: "The file that holds the cause, which you may change", text: excerpt.text, rank: 1 };
    Some(((path.clone(), source.text().into()), part))
}
