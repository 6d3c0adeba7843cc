//! What broke the targets, and what follows from that for a patch.

use std::ops::Range;
use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::FileRole;
use regreen_search::{Candidate, edits_towards};
use regreen_syntax::apply;
use regreen_workspace::{Revision, Step};

use super::breakage::{Breakage, Part, named, text_without};
use super::intent::{Context, Intent};
use super::nature::{Nature, Novelty};
use super::new_check::NewCheck;
use super::probe::Prober;
use super::three_way::{Conflict, merged, patch_to};
use crate::edits::texts_of;
use crate::report::{CauseKind, RootCause};

/// A change of no more words than this is also taken back word by word.
const MOST_WORDS_TRIED_SINGLY: usize = 4;
/// How much of their text two versions of one line share.
const TWINS: f64 = 0.6;

#[derive(Clone)]
pub(crate) struct Finding {
    pub cause: RootCause,
    pub intent: Intent,
    /// No run has shown it yet.
    pub is_presumed: bool,
    /// The patches that the cause itself names, the best first. They are tried before any search.
    pub remedies: Vec<Remedy>,
    /// Why any other patch is only a guess, as a clause.
    pub doubt_about_others: Option<String>,
    /// Patches that bring the tests up to date with the change.
    pub updates: Vec<Candidate>,
    /// An environment in which the targets pass, and in which a patch must keep them green.
    pub green_in: Option<(String, String)>,
    pub(super) change: Option<Arc<Judged>>,
}

#[derive(Clone)]
pub(crate) struct Remedy {
    pub candidate: Candidate,
    /// Why it is right, and why it may not be. Each is a clause.
    pub reason: String,
    pub doubt: Option<String>,
}

/// A change that may be a slip or may have been meant.
pub(super) struct Judged {
    breakage: Breakage,
    novelty: Novelty,
    context: Context,
    is_data: bool,
}

impl Finding {
    pub(super) fn at(kind: CauseKind, file: &str, line: u32, step: Option<&Step>, message: String) -> Self {
        let commit = step.and_then(|it| it.commit.as_ref()).map(|it| it.id.clone());
        Self {
            cause: RootCause { kind, file: file.into(), line, commit, message },
            intent: Intent::Slip,
            is_presumed: false,
            remedies: Vec::new(),
            doubt_about_others: None,
            updates: Vec::new(),
            green_in: None,
            change: None,
        }
    }

    pub(super) fn of_a_change(prober: &Prober, mut breakage: Breakage) -> Self {
        breakage.parts.sort_by_cached_key(|it| (!it.alters_code(), it.distance, it.is_whole));
        let novelty = Novelty::of(&breakage);
        let context = Context::of(prober, &breakage, &novelty);
        let is_data = breakage.is_data(prober);
        let reversals = reversals(prober, &breakage);
        let path = breakage.parts[0].file.path.clone();
        let judged = Arc::new(Judged { breakage, novelty, context, is_data });
        let mut finding =
            Self { remedies: reversals, ..judged.finding(&judged.novelty, &judged.breakage.parts[0], false) };
        if is_data {
            finding.doubt_about_others = Some(may_only_hide(&path));
        }
        finding
    }

    /// Whether the remedies are better than anything that a search could find, and so go first.
    pub fn knows_better(&self) -> bool {
        self.change.as_ref().is_none_or(|it| it.is_data)
    }

    /// Whether it is no use to repair some of the targets by themselves.
    pub(super) fn holds_for_all_targets(&self) -> bool {
        match &self.change {
            Some(it) => {
                let is_one_thing = it.is_data || self.intent > Intent::Slip || it.breakage.parts.len() == 1;
                it.breakage.explains_all && it.breakage.was_green && is_one_thing
            }
            None => matches!(self.cause.kind, CauseKind::Refactoring | CauseKind::Merge),
        }
    }

    /// Whether a change has several parts, of which one could be a slip while another was meant.
    pub(super) fn may_hide_a_slip(&self) -> bool {
        self.change.as_ref().is_some_and(|it| {
            it.breakage.is_partly_in_the_tests || (self.intent > Intent::Slip && it.breakage.parts.len() > 1)
        })
    }

    /// Whether a run has shown that a change which brings nothing new breaks the targets.
    pub(super) fn is_surely_a_slip(&self) -> bool {
        let brings_nothing =
            |it: &Arc<Judged>| it.breakage.was_green && it.novelty.nature <= Nature::OffByOne;
        self.cause.kind == CauseKind::Slip && self.change.as_ref().is_some_and(brings_nothing)
    }

    /// Whether a patch to the code could be the right answer.
    pub fn calls_for_a_search(&self) -> bool {
        self.intent < Intent::Meant && !self.change.as_ref().is_some_and(|it| it.is_data)
    }

    /// No revision is known on which the test passes, so a patch elsewhere shows that the change is not to blame.
    pub fn is_only_suspected(&self) -> bool {
        self.change.as_ref().is_some_and(|it| it.is_only_suspected())
    }

    /// Today's lines of the breaking change.
    pub fn places(&self) -> Vec<(&str, Range<u32>)> {
        let parts = self.change.iter().flat_map(|it| &it.breakage.parts);
        parts.map(|it| (&*it.file.path, it.lines())).collect()
    }

    /// The path, today's line and the diff of each part of the breaking change, the likeliest first.
    pub fn hunks(&self) -> Vec<(&str, u32, String)> {
        let marked =
            |mark: char, text: String| String::from_iter(text.lines().map(|it| format!("{mark}{it}\n")));
        let parts = self.change.iter().flat_map(|it| &it.breakage.parts);
        parts
            .map(|it| (&*it.file.path, it.line, marked('-', it.old_text()) + &marked('+', it.new_text())))
            .collect()
    }

    /// The values and words that the change has replaced, each with its successor.
    pub fn replacements(&self) -> &[(String, String)] {
        self.change.as_ref().map_or(&[], |it| &it.novelty.replacements)
    }

    pub fn new_check(&self) -> Option<&NewCheck> {
        self.change.as_ref()?.context.new_check.as_ref()
    }

    /// A patch within the change shows which part of it breaks the test. `None` for one that lies elsewhere.
    pub fn in_view_of(&self, patch: &Candidate) -> Option<Self> {
        let judged = self.change.as_ref()?;
        let mut touched = Vec::new();
        for (file, edit) in patch.files.iter().flat_map(|file| file.edits.iter().map(move |it| (file, it))) {
            let range = edit.trimmed(file.source.text()).range;
            let [first, last] = [range.start, range.end].map(|at| file.source.tree.line_of(at));
            let holds = |it: &&Part| {
                it.file.path == file.source.path && it.lines().start <= last + 1 && first <= it.lines().end
            };
            let nearest = judged.breakage.parts.iter().filter(holds).min_by_key(|it| it.line.abs_diff(first));
            touched.extend(nearest.map(|part| (part, first)));
        }
        let (part, line) = touched.into_iter().min_by_key(|(part, _)| !part.alters_code())?;
        let texts = texts_of(patch);
        let taken_back = Novelty::taken_back_by(&texts);
        // Bringing an old value or line back beside the new one undoes the change just as well.
        let restores = |old: &String| {
            texts.iter().any(|it| it.after.matches(old).count() > it.before.matches(old).count())
        };
        let restores_a_value = judged.novelty.nature == Nature::Wording
            && !judged.context.crashes
            && judged.novelty.replacements.iter().any(|it| restores(&it.0));
        let doubles_a_line =
            texts.iter().flat_map(|it| it.added_lines().map(move |line| (it, line.1))).any(|(file, line)| {
                let is_its_twin =
                    |new: &str| file.after.contains(new) && strsim::normalized_levenshtein(line, new) > TWINS;
                part.old_text().lines().any(|it| it == line) && part.new_text().lines().any(is_its_twin)
            });
        let may_be_a_slip = judged.may_hold_a_slip(patch) && !restores_a_value && !doubles_a_line;
        let is_narrower = taken_back.nature < judged.novelty.nature && may_be_a_slip;
        let is_old =
            |it: &FileChange| it.added_lines().all(|(_, line)| part.file.before.contains(line.trim()));
        let is_in_a_rewrite = may_be_a_slip && !texts.iter().all(is_old);
        let mut narrowed =
            judged.finding(if is_narrower { &taken_back } else { &judged.novelty }, part, is_in_a_rewrite);
        narrowed.cause.line = line.clamp(part.lines().start, part.lines().end - 1);
        Some(Self { cause: narrowed.cause, intent: narrowed.intent, is_presumed: false, ..self.clone() })
    }
}

impl Judged {
    fn is_only_suspected(&self) -> bool {
        self.breakage.test_is_newer && !self.breakage.was_green
    }

    fn finding(self: &Arc<Self>, novelty: &Novelty, part: &Part, is_in_a_rewrite: bool) -> Finding {
        let (step, what) = (&self.breakage.step, part.describe());
        let (intent, sign) = self.context.intent(novelty, self.is_data);
        let which = named(step);
        let sign = sign.map(|it| format!(", and {it}")).unwrap_or_default();
        let (kind, message) = match intent {
            _ if self.is_only_suspected() => (
                CauseKind::Slip,
                format!("{which} adds both the test and the code that fails it, in {}.", part.file.path),
            ),
            Intent::Meant | Intent::Likely => {
                (CauseKind::Deliberate, format!("The test looks out of date. {which} {what}{sign}."))
            }
            _ if self.is_data => (CauseKind::Data, format!("{which} broke the test: it {what}.")),
            Intent::Unclear if self.context.leans_to_intent(novelty.nature, is_in_a_rewrite) => {
                (CauseKind::Deliberate, format!("{which} broke the test: it {what}."))
            }
            _ => (CauseKind::Slip, format!("{which} broke the test: it {what}.")),
        };
        let finding = Finding::at(kind, &part.file.path, part.line, Some(step), message);
        Finding { intent, change: Some(Arc::clone(self)), ..finding }
    }

    /// Any small edit to code that was only added may just switch it off. So may one to a new check, unless it
    /// moves a boundary.
    fn may_hold_a_slip(&self, patch: &Candidate) -> bool {
        if self.context.new_check.is_some() {
            return patch.manner() == regreen_search::Manner::MovesABoundary;
        }
        patch.undoes.is_some() || self.context.crashes || !self.novelty.only_adds
    }
}

/// The ways to take the breaking parts back in today's text, the smallest first.
fn reversals(prober: &Prober, breakage: &Breakage) -> Vec<Remedy> {
    let snapshot = prober.snapshot();
    let may_patch = |path: &str| {
        let is_data = matches!(prober.project.backend.role_of(path), FileRole::Data | FileRole::Other);
        prober.sources.may_patch(path) || (is_data && !prober.is_protected(path))
    };
    let earlier = breakage.culprit_files().into_iter().map(|file| {
        let today = Revision::default().text(&file.path, snapshot).filter(|_| may_patch(&file.path))?;
        let then = text_without(file, &breakage.parts);
        Some((file.path.clone(), merged(&file.after, &then, &today, Conflict::TakeTheirs)))
    });
    let whole = earlier.collect::<Option<Vec<_>>>().and_then(|texts| patch_to(snapshot, texts, "history"));
    let Some(whole) = whole else { return Vec::new() };
    let mut candidates = Vec::new();
    if let [file] = &whole.files[..]
        && (2..=MOST_WORDS_TRIED_SINGLY).contains(&file.edits.len())
    {
        for edit in &file.edits {
            let mut single = whole.clone();
            single.files[0].edits =
                edits_towards(&file.source, &apply(file.source.text(), std::slice::from_ref(edit)));
            candidates.push(single);
        }
    }
    candidates.push(whole);
    let remedy = |candidate: Candidate| Remedy {
        candidate: Candidate {
            undoes: Some(breakage.age()),
            family: regreen_search::Family::History,
            ..candidate
        },
        reason: "it only takes back the change that broke the test".into(),
        doubt: None,
    };
    candidates.into_iter().map(remedy).collect()
}

/// The doubt about a patch elsewhere, once the change to a file is known to break the tests.
pub(super) fn may_only_hide(path: &str) -> String {
    format!("it may only hide the change to {path}")
}
