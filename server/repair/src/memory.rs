//! A run's dealings with the history. A history that cannot be used costs a note, never a repair.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use regreen_memory::{Applied, Experience, Fate, History, KeptGate, Mistake, Run};
use regreen_trial::{Error, Result};

use crate::report::listed;
use crate::{Gate, Outcome, Patch, Rejection, Report, Request, writing};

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
        let flaky = report
            .targets
            .iter()
            .filter(|test| report.outcome == Outcome::Flaky && report.message.contains(*test));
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

/// Writes a run's patch so that it can be undone. What it replaces is kept first, in case regreen is killed.
pub fn apply(request: &Request, run: Option<i64>, patch: &Patch) -> Result<()> {
    let (root, files) = (&request.workspace.root, patch.applied()?);
    let _alone = writing::turn_in(root);
    patch.grounds.check(root)?;
    let history = run.and_then(|run| {
        let history = History::open(&request.state, root).ok()?;
        history.take(run, &patch.kept(), &files).ok().map(|()| (history, run))
    });
    // The error that stopped the writing is the one to tell.
    patch.apply(root).inspect_err(|_| drop(history.map(|(history, run)| history.settle(run, None))))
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

/// Takes back the last patch that was applied, and keeps later edits to its files. Gives its run.
pub fn undo(state: &Path, root: &Path, fate: Fate) -> Result<Run> {
    let (history, _alone) = (History::open(state, root)?, writing::turn_in(root));
    let nothing = || {
        Error::NotFound(
            "There is nothing to undo: no patch that --apply wrote here is still in place.".into(),
        )
    };
    let (run, files) = history.last_applied()?.ok_or_else(nothing)?;
    let (mut restored, mut removed, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
    for Applied { path, before, after } in files {
        match (fs::read(root.join(&path)).ok(), before) {
            (now, before) if now == before => {}
            (Some(now), None) if now == after => removed.push(root.join(path)),
            (Some(now), Some(before)) => match diffy::merge_bytes(&after, &now, &before) {
                Ok(merged) => restored.push(Applied { path, before: Some(now), after: merged }),
                Err(_) => conflicts.push(path),
            },
            _ => conflicts.push(path),
        }
    }
    if !conflicts.is_empty() {
        return Err(Error::Usage(format!(
            "The patch's lines in {} have changed since, so nothing was undone. `regreen history {run}` shows the patch, to take back by hand.",
            listed(&conflicts)
        )));
    }
    writing::write(root, &restored)?;
    removed.iter().try_for_each(|path| fs::remove_file(path).map_err(Error::io("remove", path)))?;
    history.settle(run, Some(fate))?;
    history.run(run)
}
