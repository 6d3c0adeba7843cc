//! The whole suite, cold and unpatched, run in the background while the search goes on.
//! It confirms the targets, and tells the suite gate what was already red.

use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use regreen_backend::{Backend, Ending, Job, Run, Selector, Watcher};
use regreen_core::{Cancel, Collection, Error, Result, TestResult, locked};

use crate::forerun::Forerun;
use crate::known_suite::merge;
use crate::patience::Patience;

const QUICK_SUITE: f64 = 2.0;
/// A suite that takes longer from its start, builds included, is not worth waiting for in silence.
const SLOW_SUITE: Duration = Duration::from_secs(3);
/// How long a big suite leaves its core to the first candidates, unless somebody needs it sooner.
const HEAD_START: Duration = Duration::from_secs(8);

/// With so many, the whole suite need not wait for a core.
pub(crate) const PLENTY_OF_JOBS: usize = 4;
const POLL: Duration = Duration::from_millis(20);

pub(crate) struct Baseline {
    backend: Arc<dyn Backend>,
    state: Mutex<State>,
    changed: Condvar,
    began: Instant,
    cancel: Cancel,
    /// Those of the project's further suites.
    others: Vec<Baseline>,
    presumed: Option<Presumed>,
    /// What a session has begun on these very files.
    pub forerun: Option<Arc<Forerun>>,
}

/// What stands for a run of the whole suite.
#[derive(Clone)]
pub(crate) enum Presumed {
    /// Earlier results, and the files of tests that must run again.
    Known(Box<Run>, Vec<String>),
    /// Only as much runs as shows what these tests do. Any other is run when a gate must know.
    UpTo(Vec<Selector>),
}

#[derive(Default)]
struct State {
    run: Run,
    /// Once it is over.
    took: Option<Duration>,
    expects_a_gate: bool,
    /// Ends the run that is under way, and no later one.
    attempt: Option<Cancel>,
    aside_until: Option<Instant>,
    error: Option<Error>,
}

impl Baseline {
    pub fn new(backend: Arc<dyn Backend>, others: Vec<Arc<dyn Backend>>, cancel: &Cancel) -> Self {
        let cancel = cancel.child();
        let others = others.into_iter().map(|it| Self::new(it, Vec::new(), &cancel)).collect();
        Self {
            backend,
            state: Mutex::default(),
            changed: Condvar::new(),
            began: Instant::now(),
            cancel,
            others,
            presumed: None,
            forerun: None,
        }
    }

    /// It then counts as slow, so that a patch is shown at once.
    pub fn presume(&mut self, presumed: Presumed) {
        self.presumed = Some(presumed);
    }

    pub fn is_presumed(&self) -> bool {
        self.presumed.is_some()
    }

    pub fn may_be_stale(&self) -> bool {
        matches!(self.presumed, Some(Presumed::Known(..)))
    }

    /// Whether a session has just run these very files.
    pub fn is_known(&self) -> bool {
        matches!(&self.presumed, Some(Presumed::Known(_, files)) if files.is_empty())
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub fn others(&self) -> &[Self] {
        &self.others
    }

    pub fn run(&self) {
        match self.presumed.clone() {
            Some(presumed) => {
                let (run, error) = match self.complete(presumed) {
                    Ok(run) => (run, None),
                    Err(error) => (Run::default(), Some(error)),
                };
                *self.state() = State { run, took: Some(SLOW_SUITE), error, ..State::default() };
                self.changed.notify_all();
            }
            None => self.run_the_suite(),
        }
        self.others.iter().for_each(Self::run);
    }

    fn complete(&self, presumed: Presumed) -> Result<Run> {
        match presumed {
            Presumed::Known(run, files) if files.is_empty() => Ok(*run),
            Presumed::Known(mut run, files) => {
                merge(&mut run, run_files(self.backend(), files.clone(), &self.cancel)?, files);
                Ok(*run)
            }
            Presumed::UpTo(named) => {
                let mut run = Run { ending: Some(Ending::Complete), ..Run::default() };
                let ids = Vec::from_iter(named.iter().map(Selector::to_string));
                // An earlier test may end the process before their turn.
                for only in [None, Some(ids.clone())] {
                    if !named.iter().all(|it| run.results.keys().any(|id| it.matches_id(id))) {
                        let job = Job { only, may_stop_when_red: true, ..Job::only(&ids) };
                        merge(&mut run, run_unpatched(self.backend(), &job, &self.cancel)?, Vec::new());
                    }
                }
                Ok(run)
            }
        }
    }

    /// A test that outlasts `hang-timeout` is left unfinished, which is not yet a verdict.
    fn run_the_suite(&self) {
        struct Publisher<'a>(&'a Baseline, Patience);
        impl Watcher for Publisher<'_> {
            fn limit(&self, test: Option<&str>) -> Duration {
                self.1.limit(test)
            }

            fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
                match result {
                    Some(result) => drop(
                        self.0.state().run.results.insert(result.id.clone(), run.results[&result.id].clone()),
                    ),
                    None => self.0.state().run = run.clone(),
                }
                self.0.changed.notify_all();
                self.1.saw(run, result)
            }
        }
        let (outcome, mut state) = loop {
            let attempt = self.state().attempt.insert(self.cancel.child()).clone();
            let patience = Patience::new(self.backend(), self.backend.settings().hang_timeout);
            let outcome = self.backend.run(&Job::default(), &mut Publisher(self, patience), &attempt);
            let mut state = self.state();
            if outcome.is_ok() || !attempt.is_cancelled() || self.cancel.is_cancelled() {
                break (outcome, state);
            }
            while state.aside_until.is_some_and(|it| Instant::now() < it) && !self.cancel.is_cancelled() {
                state = self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
            }
        };
        match outcome {
            Ok(run) => state.run = run,
            Err(error) => state.error = Some(error),
        }
        state.took = Some(self.began.elapsed());
        self.changed.notify_all();
        self.ready_the_gate(state);
    }

    /// Whether it has not finished a test yet, and a second run could overlap it.
    pub fn has_not_begun(&self) -> bool {
        self.backend.settings().jobs() > 1
            && !self.is_presumed()
            && self.peek(|run| run.results.is_empty() && run.ending.is_none())
    }

    /// With few cores, stops the run, to start it again later. Beside the gate's run of the suite it then costs no
    /// more time than now, and a patch that is quickly found is offered much sooner.
    pub fn stand_aside(&self) {
        if self.backend.settings().jobs() < PLENTY_OF_JOBS {
            let mut state = self.state();
            state.aside_until = Some(Instant::now() + HEAD_START);
            state.attempt.iter().for_each(Cancel::cancel);
        }
    }

    pub fn go_on(&self) {
        self.state().aside_until = None;
        self.changed.notify_all();
    }

    pub fn expect_a_gate(&self) {
        let mut state = self.state();
        state.expects_a_gate = true;
        self.ready_the_gate(state);
    }

    /// Once the suite is over its core is idle, and with a quick suite the runner's start is most of a gate.
    fn ready_the_gate(&self, state: MutexGuard<'_, State>) {
        let is_due = state.took.is_some() && state.expects_a_gate;
        drop(state);
        if is_due && self.is_quick() && self.forerun.is_none() {
            self.backend.start_a_spare(&self.cancel);
        }
    }

    /// The tests of the unpatched suite, as soon as they are known.
    pub fn collection(&self) -> Result<Collection> {
        self.wait(None, |run| run.collection.as_ref().map(drop))?;
        self.peek(|run| run.collected().cloned())
    }

    /// Looks at the run as it stands.
    pub fn peek<T>(&self, look: impl FnOnce(&Run) -> T) -> T {
        look(&self.state().run)
    }

    /// Waits until `look` finds something, the run is over, or `patience` runs out.
    pub fn wait<T>(&self, patience: Option<Duration>, look: impl Fn(&Run) -> Option<T>) -> Result<Option<T>> {
        let until = patience.map(|patience| Instant::now() + patience);
        let mut state = self.state();
        loop {
            self.cancel.check()?;
            if let Some(error) = state.error.take() {
                // Whoever asks next must not take the run for an empty suite.
                state.error = Some(Error::Environment(error.to_string()));
                return Err(error);
            }
            let found = look(&state.run);
            if found.is_some() || state.took.is_some() || until.is_some_and(|until| Instant::now() >= until) {
                return Ok(found);
            }
            state.aside_until = None;
            state = self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Whether the suite is known to take little time. This may decide what runs when, and never a result.
    pub fn is_quick(&self) -> bool {
        self.peek(|run| {
            run.ending.is_some() && run.results.values().map(|r| r.seconds).sum::<f64>() < QUICK_SUITE
        })
    }

    /// Once it is over.
    pub fn took(&self) -> Option<Duration> {
        self.state().took
    }

    pub fn was_slow(&self) -> bool {
        self.took().is_some_and(|it| it >= SLOW_SUITE)
    }

    pub fn is_over(&self) -> bool {
        self.state().took.is_some()
    }

    /// Waits until that is known, or until the answer is no longer `wanted`.
    pub fn turns_out_slow(&self, wanted: &Cancel) -> bool {
        let mut state = self.state();
        while state.took.is_none() && self.began.elapsed() < SLOW_SUITE && !wanted.is_cancelled() {
            state = self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        !wanted.is_cancelled() && state.took.is_none_or(|took| took >= SLOW_SUITE)
    }

    pub fn finished(&self) -> Result<Run> {
        self.wait(None, |_| None::<()>)?;
        Ok(self.peek(Run::clone))
    }

    /// The results of all these tests, if the suite reaches them in time.
    pub fn results(&self, tests: &[String], patience: Duration) -> Result<Option<Vec<TestResult>>> {
        self.wait(Some(patience), |run| {
            tests
                .iter()
                .rev()
                .all(|id| run.results.contains_key(id))
                .then(|| tests.iter().map(|id| run.results[id].clone()).collect())
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}

/// With none, the whole suite.
pub(crate) fn run_files(backend: &dyn Backend, files: Vec<String>, cancel: &Cancel) -> Result<Run> {
    run_unpatched(backend, &Job { files, ..Job::default() }, cancel)
}

pub(crate) fn run_unpatched(backend: &dyn Backend, job: &Job, cancel: &Cancel) -> Result<Run> {
    let run = backend.run(job, &mut Patience::new(backend, backend.settings().hang_timeout), cancel)?;
    if run.collected()?.errors.is_empty() { run.complete() } else { Ok(run) }
}

/// What a user types to run these files, or the whole suite.
pub(crate) fn test_command(backend: &dyn Backend, files: &[String]) -> String {
    let command = backend.runner().plain_command(files);
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| {
        let word = word.to_string_lossy();
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    });
    words.collect::<Vec<_>>().join(" ")
}
