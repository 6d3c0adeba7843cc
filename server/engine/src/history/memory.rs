//! A run's dealings with the history. A history that cannot be used costs a note, never a repair.

use std::path::Path;
use std::sync::{Mutex, OnceLock};

use regreen_audit::Gate;
use regreen_core::{Result, cache_folder, locked};
use regreen_memory::{Experience, Fate, History, KeptGate, Mistake, Run};
use regreen_search::Candidate;

use crate::report::{Outcome, Patch, Rejection, Report, fingerprint};
use crate::request::Request;
use crate::scheduler::Background;
use crate::snapshot::forget;

pub(crate) struct Memory {
    opened: Background<(Result<Mutex<History>, String>, Experience)>,
    /// The run's id, or why it has none.
    recorded: OnceLock<Result<i64, String>>,
}

impl Memory {
    /// Opens the history in the background, so that the work need not wait for it.
    pub fn open(request: &Request) -> Self {
        let (state, root) = (request.state.clone(), request.workspace.root.clone());
        let open = move || match History::open(&state, &root).and_then(|it| Ok((it.experience()?, it))) {
            Ok((experience, history)) => (Ok(Mutex::new(history)), experience),
            Err(error) => (Err(error.to_string()), Experience::default()),
        };
        Self { opened: Background::start(open), recorded: OnceLock::new() }
    }

    pub fn experience(&self) -> &Experience {
        &self.opened.wait().1
    }

    /// Whether a person has called it wrong.
    pub fn has_rejected(&self, candidate: &Candidate) -> bool {
        self.experience().rejected.contains_key(&fingerprint(candidate))
    }

    pub fn is_flaky(&self, test: &str) -> bool {
        self.experience().values_of(Experience::FLAKY).any(|flaky| flaky == test)
    }

    /// Gives the report its id in the history. Of several reports on one run, the first is kept.
    pub fn record(&self, command: &str, report: Report) -> Report {
        if report.outcome == Outcome::Located {
            return report;
        }
        match self.recorded.get_or_init(|| self.keep(command, &report)) {
            Ok(id) => Report { run: Some(*id), ..report },
            Err(why) => report.with_notes([format!("This run will not be remembered. {why}")]),
        }
    }

    fn keep(&self, command: &str, report: &Report) -> Result<i64, String> {
        let gate = |gate: &Gate| KeptGate {
            name: gate.name.into(),
            status: gate.status.name().into(),
            detail: gate.detail.clone(),
        };
        let run = Run {
            command: command.into(),
            outcome: report.outcome.name().into(),
            message: report.message.clone(),
            targets: report.targets.clone(),
            gates: report.gates().iter().map(gate).collect(),
            seconds: report.stats.total.max(report.stats.to_first_patch.unwrap_or_default()).as_secs_f64(),
            patch: report.patch.as_ref().map(Patch::kept),
            guesses: report.guesses.iter().map(Patch::kept).collect(),
            question: report.question.as_ref().map(|question| serde_json::json!(question)),
            ..Run::default()
        };
        let mistake = |Rejection { summary, files, gates }: &Rejection| {
            let gate = gates.iter().find(|gate| gate.has_failed())?;
            Some(Mistake {
                files: files.clone(),
                summary: summary.clone(),
                gate: gate.name.into(),
                detail: gate.detail.clone(),
            })
        };
        let mistakes: Vec<Mistake> = report.rejections.iter().filter_map(mistake).collect();
        let flaky = report.flaky.iter();
        let facts: Vec<_> = flaky
            .map(|test| (Experience::FLAKY, test.as_str()))
            .chain([(Experience::TEST_COMMAND, &*report.test_command)])
            .chain(report.caught.iter().map(|patch| (Experience::CAUGHT, &**patch)))
            .collect();
        let history = self.opened.wait().0.as_ref().map_err(String::clone)?;
        locked(history).record(&run, &mistakes, &facts).map_err(|error| error.to_string())
    }
}

/// Notes that a patch was taken in some way that regreen cannot undo.
pub fn note_taken(state: &Path, root: &Path, run: i64, patch: &Patch) -> Result<()> {
    History::open(state, root)?.take(run, &patch.kept(), &[])
}

/// Notes that such a patch is out of the code again. `tests` are those that it was for.
pub fn note_taken_back(state: &Path, root: &Path, run: i64, tests: &[String]) -> Result<()> {
    forget(&cache_folder(), root, tests);
    let history = History::open(state, root)?;
    match history.run(run)?.fate {
        Some(Fate::Taken) => history.settle(run, Some(Fate::Undone)),
        _ => Ok(()),
    }
}

/// Notes that a person has called a patch wrong, which need not be its run's first.
pub fn note_rejected(state: &Path, root: &Path, run: i64, patch: &Patch) -> Result<()> {
    let history = History::open(state, root)?;
    history.take(run, &patch.kept(), &[]).and_then(|()| history.settle(run, Some(Fate::Rejected)))
}
