//! A worker that waits for the next save, and finds a slip in it before a cold run has begun its tests.
//! It may be wrong, so what it finds is only shown as provisional.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use regreen_audit::is_test_file;
use regreen_backend::{Backend, FileRole, Run};
use regreen_core::{Cancel, Result, file_of, timed};
use regreen_search::{Age, Candidate, Family, FileEdits, PastVersion, edits_towards};

use super::foresight::Foresight;
use super::noticeable::noticeable;
use crate::explain::slips_in;
use crate::known_suite::Contents;
use crate::request::Request;
use crate::scheduler::{Background, side_by_side};
use crate::screen::Lookout;

/// After so long without a save, the worker ends.
const LONGEST_IDLE: Duration = Duration::from_secs(600);
/// How long a check waits for the worker, which may tell it where to begin.
const HEAD_START: Duration = Duration::from_millis(200);
const HEAD_START_WITH_BUILDS: Duration = Duration::from_millis(1200);
/// So many bytes of tests are loaded, or where each file takes a process, so many files.
const MOST_BYTES: u64 = 512 << 10;
const MOST_DEAR_FILES: usize = 2;
const MOST_WAYS_BACK: usize = 12;

pub(super) struct Standby {
    /// The project as the worker has it.
    backend: Arc<dyn Backend>,
    files: Contents,
    test_files: Vec<String>,
    /// What differed from that at the last check which found nothing new red.
    green: BTreeMap<String, String>,
    /// Whether the worker has started, once that is known.
    has_started: Arc<OnceLock<bool>>,
    cancel: Cancel,
    // Dropped in this order: the thread ends when nobody can ask it.
    questions: Sender<Question>,
    thread: Background<()>,
}

struct Question {
    change: Candidate,
    ways_back: Vec<Candidate>,
    answers: Sender<Option<Answer>>,
}

#[derive(Clone)]
struct Answer {
    test: String,
    way_back: usize,
    /// Set a little later, if the test fails each time.
    is_steady: Arc<OnceLock<()>>,
}

/// A test that the save breaks each time, and the small patch that gives the last green text back.
pub(super) type Restoration = (String, Candidate);

impl Standby {
    /// `near` are the files of tests, the likeliest to matter first.
    pub fn start(
        backend: Arc<dyn Backend>,
        files: Contents,
        near: Vec<String>,
        run: &Run,
        seed: u64,
    ) -> Self {
        let test_files = worth_loading(&*backend, near);
        let collected = run.collection.iter().flat_map(|it| &it.tests).map(|it| &it.id);
        let passed: BTreeSet<&String> = run.passed().collect();
        let place = |id: &String| test_files.iter().position(|it| it == file_of(id));
        let mut tests =
            Vec::from_iter(collected.filter(|id| passed.contains(id) && place(id).is_some()).cloned());
        tests.sort_by_cached_key(place);

        let (cancel, has_started, (questions, asked)) =
            (Cancel::default(), Arc::new(OnceLock::new()), channel());
        let thread = Background::start({
            let (backend, files) = (Arc::clone(&backend), test_files.clone());
            let (cancel, has_started) = (cancel.clone(), Arc::clone(&has_started));
            move || {
                let begin = || Lookout::begin(backend.worker(&files, Vec::new(), seed, &cancel)?, &tests);
                let lookout = timed(format_args!("standby: start"), begin);
                has_started.get_or_init(|| lookout.is_ok());
                if let Err(why) = lookout.and_then(|it| answer(it, &asked)) {
                    tracing::debug!(target: "regreen", "no standby: {why}");
                }
            }
        });
        Self { backend, files, test_files, green: BTreeMap::new(), has_started, cancel, questions, thread }
    }

    pub fn is_starting(&self) -> bool {
        self.has_started.get().is_none()
    }

    /// Takes note of a state in which nothing new is red. False if a new worker would do better.
    pub fn follow(&mut self, now: &dyn Backend, files: &Contents, near: &[String]) -> bool {
        let Some(texts) = self.differences(now, files) else { return false };
        self.green = texts;
        let has_ended = self.thread.is_done() && self.has_started.get() == Some(&true);
        !has_ended
            && near.first().is_none_or(|it| self.test_files.contains(it))
            && self.as_a_change(&self.green, "").is_some_and(|it| Lookout::can_take(&it))
    }

    /// Looks for a slip in the saved file, and tells of one that is found before `work` is over.
    /// `work` can see the test as soon as it is found.
    pub fn beside<T>(
        &self,
        saved: &str,
        (now, files): (&dyn Backend, &Contents),
        request: &Request,
        tell: &(dyn Fn(Foresight) + Sync),
        work: impl FnOnce(&OnceLock<String>) -> T,
    ) -> (T, Option<Restoration>) {
        let ((answers, answered), likely) = (channel(), &OnceLock::new());
        let Some(patches) = self.ask(saved, now, files, answers.clone()) else { return (work(likely), None) };
        let show = |answer: Answer| {
            likely.get_or_init(|| answer.test.clone());
            let so_far = "a test that the save breaks passed with it in screening";
            tell(Foresight::new(&answer.test, &patches[answer.way_back], so_far, now, request)?);
            Some(answer)
        };
        let head_start = if now.costs().builds_batches { HEAD_START_WITH_BUILDS } else { HEAD_START };
        let (shown, outcome) = match answered.recv_timeout(head_start) {
            Ok(found) => (found.and_then(show), work(likely)),
            Err(_) => side_by_side(
                move || answered.recv().ok()?.and_then(show),
                || {
                    let outcome = work(likely);
                    answers.send(None).unwrap_or_default();
                    outcome
                },
            ),
        };
        let steady = shown.filter(|it| it.is_steady.get().is_some());
        let restoration = steady.map(|it| (it.test, patches[it.way_back].clone()));
        (outcome, restoration.filter(|(_, it)| Some(it.files[0].new_text()) == self.green_text(saved)))
    }

    fn green_text(&self, path: &str) -> Option<String> {
        self.green.get(path).cloned().or_else(|| Some(self.backend.snapshot().source(path).ok()?.text))
    }

    /// Gives the patches that the answer counts.
    fn ask(
        &self,
        saved: &str,
        now: &dyn Backend,
        files: &Contents,
        answers: Sender<Option<Answer>>,
    ) -> Option<Vec<Candidate>> {
        let mut texts = self.differences(now, files)?;
        let change = self.as_a_change(&texts, saved).filter(|_| texts.contains_key(saved))?;
        let text = self.green_text(saved)?;
        let source = now.snapshot().parsed(saved).filter(|it| !it.tree.has_errors())?;
        let mut patches = slips_in(&PastVersion { source, text, age: Age::SinceGreen });
        patches.truncate(MOST_WAYS_BACK);
        let as_the_worker_has_it = |patch: &Candidate| {
            texts.insert(saved.into(), patch.files[0].new_text());
            self.as_a_change(&texts, saved)
        };
        let ways_back = patches.iter().map(as_the_worker_has_it).collect::<Option<_>>()?;
        let is_worth_asking = !patches.is_empty() && !now.settings().protect.is_match(saved);
        is_worth_asking.then(|| self.questions.send(Question { change, ways_back, answers }).ok())??;
        Some(patches)
    }

    /// The texts that differ from the worker's. `None` if one of them is not the project's code.
    fn differences(&self, now: &dyn Backend, files: &Contents) -> Option<BTreeMap<String, String>> {
        let with_its_text = |path: String| code_in(now, &path).map(|text| (path, text));
        noticeable(self.files.differences(files), now).into_iter().map(with_its_text).collect()
    }

    /// The edits that give the worker's files these texts, those of one file first.
    fn as_a_change(&self, texts: &BTreeMap<String, String>, first: &str) -> Option<Candidate> {
        let edits = |(path, text): (&String, &String)| {
            let source = self.backend.snapshot().parsed(path)?;
            Some(FileEdits { edits: edits_towards(&source, text), source })
        };
        let mut files = texts.iter().map(edits).collect::<Option<Vec<_>>>()?;
        files.sort_by_key(|it| it.source.path != first);
        Some(Candidate::of_files(files, Family::History))
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// A file's text, if it is of the project's code and no test.
pub(super) fn code_in(backend: &dyn Backend, path: &str) -> Option<String> {
    let is_code = backend.role_of(path) == FileRole::Source && !is_test_file(path);
    Some(is_code.then(|| backend.snapshot().source(path))?.ok()?.text)
}

fn answer(mut lookout: Lookout, asked: &Receiver<Question>) -> Result<()> {
    while let Ok(Question { change, ways_back, answers }) = asked.recv_timeout(LONGEST_IDLE) {
        let found = timed(format_args!("standby: look"), || lookout.find(&change, &ways_back))?;
        let answer = found.map(|(test, way_back)| Answer { test, way_back, is_steady: Arc::default() });
        answers.send(answer.clone()).unwrap_or_default();
        if let Some(Answer { test, is_steady, .. }) = answer
            && lookout.always_breaks(&change, &test)?
        {
            is_steady.get_or_init(|| ());
        }
    }
    Ok(())
}

fn worth_loading(backend: &dyn Backend, mut near: Vec<String>) -> Vec<String> {
    let mut bytes = 0;
    let has_room = |path: &&String| {
        let had_room = bytes < MOST_BYTES;
        bytes += backend.snapshot().folder().join(path).metadata().map_or(0, |it| it.len());
        had_room
    };
    let most = near.iter().take_while(has_room).count();
    near.truncate(if backend.costs().can_share_a_process { most } else { MOST_DEAR_FILES });
    near
}
