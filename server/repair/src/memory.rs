//! A run's dealings with the history. A history that cannot be used costs a note, never a repair.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use regreen_memory::{Experience, Fate, History, KeptGate, Mistake, Run};
use regreen_trial::Result;

use crate::{Gate, Outcome, Patch, Rejection, Report, Request};

pub(crate) struct Memory {
    state: PathBuf,
    root: PathBuf,
    opened: OnceLock<(Result<Mutex<History>, String>, Experience)>,
}

impl Memory {
    /// Opens the history beside the work, which so need not wait for it.
    pub fn during(
        request: &Request,
        command: &str,
        work: impl FnOnce(&Self) -> Result<Report>,
    ) -> Result<Report> {
        let memory = Self {
            state: request.state.clone(),
            root: request.workspace.root.clone(),
            opened: OnceLock::new(),
        };
        let mut report = std::thread::scope(|scope| {
            scope.spawn(|| memory.experience());
            work(&memory)
        })?;
        memory.record(command, &mut report);
        Ok(report)
    }

    pub fn experience(&self) -> &Experience {
        &self.opened().1
    }

    pub fn is_flaky(&self, test: &str) -> bool {
        self.experience().values_of(Experience::FLAKY).any(|flaky| flaky == test)
    }

    /// Once only, and not for what merely looks at a project.
    pub fn record(&self, command: &str, report: &mut Report) {
        if report.run.is_some() || command.is_empty() || report.outcome == Outcome::Located {
            return;
        }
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
        let history = self.opened().0.as_ref().map_err(String::clone);
        let kept = history.and_then(|it| {
            it.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .record(&run, &mistakes, &facts)
                .map_err(|error| error.to_string())
        });
        match kept {
            Ok(id) => report.run = Some(id),
            Err(why) => report.note(format!("This run will not be remembered. {why}")),
        }
    }

    fn opened(&self) -> &(Result<Mutex<History>, String>, Experience) {
        self.opened.get_or_init(|| {
            match History::open(&self.state, &self.root).and_then(|it| Ok((it.experience()?, it))) {
                Ok((experience, history)) => (Ok(Mutex::new(history)), experience),
                Err(error) => (Err(error.to_string()), Experience::default()),
            }
        })
    }
}

/// Notes that a patch was taken in some way that regreen cannot undo.
pub fn note_taken(state: &Path, root: &Path, run: i64, patch: &Patch) -> Result<()> {
    History::open(state, root)?.take(run, &patch.kept(), &[])
}

/// Notes that a person has called a patch wrong, which need not be its run's first.
pub fn note_rejected(state: &Path, root: &Path, run: i64, patch: &Patch) -> Result<()> {
    let history = History::open(state, root)?;
    history.take(run, &patch.kept(), &[]).and_then(|()| history.settle(run, Some(Fate::Rejected)))
}
