//! All that a model is told about a failure, each part with its rank.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use regreen_backend::Backend;
use regreen_backend::conventions::is_an_import_error;
use regreen_core::{Error, Place, Result, digest_texts, file_of, files_of, function_of, listed};
use regreen_memory::Mistake;
use regreen_model::Part;
use regreen_search::Age;
use regreen_syntax::Kind;
use similar::TextDiff;

use super::clauses::{anchors, clauses, prompt_file, prompt_files};
use super::excerpts::{Excerpt, definition_around};
use super::surroundings::Surroundings;
use crate::assist::excerpts;
use crate::diagnosis::Diagnosis;
use crate::gate::Verifier;
use crate::localize::{Past, Suspects};
use crate::models::{Privacy, fenced, plain};
use crate::reproduce::{Sources, slowest_failure};

const MOST_SUSPECTS: usize = 7;
/// So many take turns to be looked at first, and have their values watched.
pub(super) const MAIN_SUSPECTS: usize = 3;
const MOST_MISTAKES: usize = 5;
const MOST_FAILURES: usize = 3;
const LONGEST_DIFF: usize = 60;
const SUSPECTS: &str = "The suspects, the likeliest first";

pub(super) struct PromptContext<'l> {
    pub backend: &'l dyn Backend,
    pub diagnosis: &'l Diagnosis<'l>,
    pub privacy: Arc<Privacy>,
    pub sources: RefCell<Sources>,
    /// The code that may be patched, the likeliest first.
    pub shown: Vec<(String, RangeInclusive<u32>)>,
    pub import_error: Option<String>,
    /// The path and the text of each file of prose that may be patched.
    pub prompts: Vec<(String, String)>,

    /// What the sketch says of this code, and one case.
    rules: Vec<Part>,
    failures: Vec<Part>,
    suspects: Vec<SuspectCode>,
    background: Vec<Part>,
    /// Stands for the failure, and for the code that it ran.
    identity: String,
}

/// A whole definition that holds a suspect statement.
pub(super) struct SuspectCode {
    pub excerpt: Excerpt,
    pub symbol: String,
    line: u32,
    code: String,
    is_a_function: bool,
}

impl<'l> PromptContext<'l> {
    pub fn gather(verifier: &Verifier<'l>, diagnosis: &'l Diagnosis<'l>) -> Result<Self> {
        let (backend, red, Suspects { sources, ranked, past, .. }) =
            (verifier.backend, verifier.red, &diagnosis.suspects);
        let ran: BTreeSet<&str> =
            red.failing.iter().flat_map(|test| test.lines.keys()).map(String::as_str).collect();
        let privacy = Arc::clone(verifier.models.privacy());
        let mut suspects: Vec<SuspectCode> = Vec::new();
        for entry in ranked {
            let (crate::report::Suspect { file, line, code, .. }, location) =
                (&entry.suspect, &entry.location);
            if suspects.len() == MOST_SUSPECTS {
                break;
            } else if !privacy.may_send(file) {
                verifier
                    .models
                    .note(format!("{file} is ignored or looks secret, so no model or agent is shown it."));
            } else if !suspects.iter().any(|known| known.excerpt.holds(file, *line)) {
                let node = definition_around(location.source.tree.node(location.step));
                let (excerpt, is_a_function) = (Excerpt::of(file, node, *line), node.is(Kind::Function));
                suspects.push(SuspectCode {
                    excerpt,
                    symbol: node.symbol(),
                    line: *line,
                    code: code.clone(),
                    is_a_function,
                });
            }
        }
        let (failures, tests) = failures(verifier, &privacy);
        let mut around = Surroundings::of(verifier, &privacy, &suspects, &tests);
        let shown = suspects.iter().map(|suspect| &suspect.excerpt).chain(&around.excerpts);
        let mut shown: Vec<_> = shown
            .filter(|it| sources.may_patch(&it.file))
            .map(|it| (it.file.clone(), it.lines.clone()))
            .collect();
        let places = ranked.iter().map(|it| (it.suspect.file.clone(), it.suspect.symbol.clone()));
        let governing = verifier.rules.governing(&Vec::from_iter(
            places.chain(shown.iter().map(|(file, _)| (file.clone(), String::new()))),
        ));
        let prompts = prompt_files(&governing, backend, &privacy);
        shown.extend(prompts.iter().map(|(path, text)| (path.clone(), 1..=text.lines().count() as u32)));
        let mut rules = clauses(&governing, &privacy);
        rules.extend(anchors(verifier.rules, &governing, (backend, verifier.index), &privacy, None));
        rules.extend(prompts.iter().map(prompt_file));
        let files = Vec::from_iter(suspects.iter().take(MAIN_SUSPECTS).map(|it| it.excerpt.file.clone()));
        let case = verifier.cases.words_of(None, &files).filter(|(file, _)| privacy.may_send(file));
        rules.extend(case.map(|(_, words)| Part {
            heading: "A case that a patch must meet",
            text: fenced("gherkin", &words),
            rank: 1,
        }));
        // An anchor is shown once, and of a case's test file only the test.
        let is_shown_anyway = |part: &Part| rules.iter().any(|it| it.text.ends_with(&part.text));
        let is_a_cases =
            |part: &Part| verifier.request.case.is_some() && part.text.starts_with(file_of(&red.targets[0]));
        around.parts.retain(|part| !is_shown_anyway(part) && !is_a_cases(part));
        let background = [
            values(verifier, &suspects)?,
            recent_changes(past, &suspects),
            around.parts,
            past_mistakes(verifier, &suspects),
        ]
        .concat();
        let files = ran.into_iter().chain(red.targets.iter().map(|id| file_of(id)));
        let texts: Vec<String> =
            files.filter_map(|path| Some(backend.snapshot().source(path).ok()?.text)).collect();
        let mode = if verifier.specs.is_some() { "with specs" } else { "without specs" };
        // Not the targets: whether those after one that hangs are reached is a matter of timing.
        let selectors: Vec<String> = red.selectors.iter().map(ToString::to_string).collect();
        let identity = digest_texts(
            selectors
                .iter()
                .chain(&texts)
                .chain(rules.iter().map(|it| &it.text))
                .map(String::as_str)
                .chain([mode]),
        );
        let failure = red.failing[0].failure.as_ref();
        let import_error = failure.filter(|it| is_an_import_error(&it.kind)).map(|it| it.message.clone());
        Ok(Self {
            backend,
            privacy,
            sources: RefCell::new(sources.clone()),
            diagnosis,
            shown,
            import_error,
            prompts,

            rules,
            failures,
            suspects,
            background,
            identity,
        })
    }

    /// Each lane has another of the main suspects first.
    pub fn evidence(&self, verifier: &Verifier, lane: usize) -> Vec<Part> {
        let mut suspects: Vec<&SuspectCode> = self.suspects.iter().collect();
        if !suspects.is_empty() {
            suspects[..=self.first_for(lane)].rotate_right(1);
        }
        let suspects = (0..).zip(suspects).map(|(at, suspect): (u32, _)| {
            let rank = [0, 3, 3].get(at as usize).copied().unwrap_or(4 + at);
            Part { heading: SUSPECTS, text: suspect.excerpt.text.clone(), rank }
        });
        let may_quote = |file: &str| self.privacy.may_send(file);
        let specs = verifier.specs.iter().flat_map(|specs| specs.for_a_model(&may_quote));
        let specs = specs.map(|(heading, text)| Part { heading, text: fenced("gherkin", &text), rank: 1 });
        self.background
            .iter()
            .cloned()
            .chain(self.rules.clone())
            .chain(self.failures.clone())
            .chain(specs)
            .chain(suspects)
            .collect()
    }

    pub fn focus(&self, lane: usize) -> String {
        let Some(SuspectCode { excerpt, symbol, line, code, .. }) = self.suspects.get(self.first_for(lane))
        else {
            return String::new();
        };
        let within = if symbol.is_empty() { excerpt.file.clone() } else { format!("`{symbol}`") };
        let code = regreen_core::secrets::shortened(code, 120);
        format!(
            "Look first at {within}, where the tests' coverage points at line {line}, `{code}`; the fault may well be elsewhere."
        )
    }

    /// The name of the definition that a lane looks at first.
    pub fn first_suspect(&self, lane: usize) -> String {
        let name =
            |it: &SuspectCode| if it.symbol.is_empty() { it.excerpt.file.clone() } else { it.symbol.clone() };
        self.suspects.get(self.first_for(lane)).map(name).unwrap_or_default()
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
        [0, 1, 0, 2][lane % 4].min(self.suspects.len().saturating_sub(1))
    }
}

/// Also gives the tests' code.
fn failures(verifier: &Verifier, privacy: &Privacy) -> (Vec<Part>, Vec<Excerpt>) {
    let (mut parts, mut tests, mut functions) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, test) in (0..).zip(verifier.red.failing.iter().take(MOST_FAILURES)) {
        let failure = test
            .failure
            .as_ref()
            .map(|failure| excerpts::failure(verifier.backend, privacy, failure, |_| true));
        let code = excerpts::test(verifier, privacy, &test.id, test.failure.as_ref())
            .filter(|_| functions.insert(function_of(&test.id)));
        let text =
            [Some(format!("{} fails:", test.id)), failure, code.as_ref().map(|code| code.text.clone())];
        parts.push(Part {
            heading: "The failure",
            text: text.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
            rank: 2 * at,
        });
        tests.extend(code);
    }
    if let Some(more @ [_, ..]) = verifier.red.targets.get(MOST_FAILURES..) {
        parts.push(Part {
            heading: "The failure",
            text: format!("These must pass too: {}.", listed(more)),
            rank: 4,
        });
    }
    (parts, tests)
}

fn values(verifier: &Verifier, suspects: &[SuspectCode]) -> Result<Vec<Part>> {
    let (red, request) = (verifier.red, verifier.request);
    let functions = suspects.iter().filter(|suspect| suspect.is_a_function).take(MAIN_SUSPECTS);
    let functions: Vec<Place> =
        functions.map(|it| Place { file: it.excerpt.file.clone(), name: it.symbol.clone() }).collect();
    if functions.is_empty()
        || red.fails_to_import
        || red.needs_fresh_processes
        || !verifier.backend.can_inspect()
    {
        return Ok(Vec::new());
    }
    let test = &red.failing[0];
    let watch = || {
        let mut worker = verifier.backend.worker(
            &files_of(std::slice::from_ref(&test.id)),
            Vec::new(),
            request.seed,
            &request.cancel,
        )?;
        let Some(inspector) = worker.inspector() else { return Ok(Vec::new()) };
        inspector.watch(
            &test.id,
            &functions,
            0.5 + 4.0 * slowest_failure([(test.status, test.seconds)].into_iter()),
        )
    };
    let calls = match watch() {
        Err(Error::Runner { .. }) => Vec::new(),
        other => other?,
    };
    let part = Part {
        heading: "The last calls that the failing test made",
        text: fenced("", &calls.join("\n")),
        rank: 2,
    };
    Ok(Vec::from_iter(Some(part).filter(|_| !calls.is_empty())))
}

/// Those in the suspects' files.
fn past_mistakes(verifier: &Verifier, suspects: &[SuspectCode]) -> Vec<Part> {
    let is_shown = |file: &String| suspects.iter().any(|suspect| suspect.excerpt.file == *file);
    let relevant = verifier
        .memory
        .experience()
        .mistakes
        .iter()
        .filter(|it| !it.files.is_empty() && it.files.iter().all(is_shown));
    let line = |it: &Mistake| {
        format!(
            "- {}. The gate `{}` said: {}",
            it.summary,
            it.gate,
            regreen_core::secrets::shortened(&it.detail, 300)
        )
    };
    let lines: Vec<String> = relevant.take(MOST_MISTAKES).map(line).collect();
    let part =
        Part { heading: "Patches that were rejected in earlier repairs", text: lines.join("\n"), rank: 4 };
    Vec::from_iter(Some(part).filter(|_| !lines.is_empty()))
}

/// For each suspect's file, the newest change to a suspect.
fn recent_changes(past: &Past, suspects: &[SuspectCode]) -> Vec<Part> {
    let (mut parts, mut files) = (Vec::new(), HashSet::new());
    for version in &past.versions {
        let (path, old, new) = (&version.source.path, plain(&version.text), plain(version.source.text()));
        let diff = TextDiff::from_lines(&old, &new);
        let mut hunks = String::new();
        for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
            let mut lines = hunk.ops().iter().flat_map(|operation| operation.new_range());
            if lines.any(|line| {
                suspects.iter().take(MAIN_SUSPECTS).any(|it| it.excerpt.holds(path, line as u32 + 1))
            }) {
                hunks += &hunk.to_string();
            }
        }
        let when = match &version.age {
            Age::Unsaved | Age::Uncommitted => "not yet committed".into(),
            Age::Commit { id, .. } => format!("from commit {id} on"),
            Age::SinceGreen => "since the test last passed".into(),
        };
        if (1..=LONGEST_DIFF).contains(&hunks.lines().count()) && files.insert(path) {
            let text = format!("{path}, {when}:\n{}", fenced("diff", &hunks));
            parts.push(Part { heading: "Recent changes to the suspects", text, rank: 5 });
        }
    }
    parts
}
