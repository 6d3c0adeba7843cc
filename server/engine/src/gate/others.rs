//! The project's suites in other languages. Each must do as well with a patch as without it.

use regreen_backend::{Backend, Ending, Job, Run};
use regreen_core::{Cancel, Error, Result};

use super::judgement::Objection;
use super::runs::{Entry, Gates};
use super::watcher::UntilRejected;
use crate::report::BlastRadius;
use crate::reproduce::Red;

/// What a suite says of a patch that it accepts.
#[derive(Default)]
pub(super) struct Passed {
    pub detail: String,
    /// Why that may not hold for the user.
    pub doubt: Option<String>,
}

impl Gates<'_> {
    pub(super) fn check_the_others(
        &self,
        entry: &Entry,
        radius: &BlastRadius,
        cancel: &Cancel,
    ) -> Result<Result<Passed, Objection>> {
        let (mut all, nothing_red) = (Passed::default(), Red::default());
        for baseline in self.baseline.others() {
            let (backend, job) = (baseline.backend(), Job { ground: Vec::new(), ..entry.job.clone() });
            let (name, could_reach) = (backend.runner().name(), could_reach(backend, &job));
            let trouble = match baseline.finished() {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => Some(error.to_string()),
                Ok(Run { ending: Some(Ending::Early { problem, .. }), .. }) => Some(format!("it {problem}")),
                Ok(_) => None,
            };
            if let Some(why) = trouble {
                all.detail += &format!("; the suite of {name} does not run, with or without the patch");
                let doubt = format!(
                    "The suite of {name} could reach the edit, and does not run here: {}.",
                    why.trim_end_matches('.')
                );
                all.doubt = all.doubt.or(could_reach.then_some(doubt));
                continue;
            }
            let gates = Gates::new(backend, &nothing_red, baseline, self.index, self.jobs);
            let run =
                backend.run(&job, &mut UntilRejected { scenarios: &[], ..gates.watcher(entry) }, cancel)?;
            if let Some(Err(error)) = &run.compiled {
                return Ok(Err((format!("for {name}, {error}"), None)));
            }
            match gates.check_suite(&run, cancel)? {
                // This suite's tests cannot screen candidates.
                Err((detail, _)) => return Ok(Err((detail, None))),
                Ok(detail) => all.detail += &format!("; with {name}, {detail}"),
            }
            let unknown = BlastRadius::default();
            let radius =
                if radius.affected.iter().any(|it| backend.snapshot().language_of(&it.file).is_some()) {
                    radius
                } else {
                    &unknown
                };
            if could_reach && all.doubt.is_none() {
                all.doubt = gates.doubt_about(&run, radius);
            }
        }
        Ok(Ok(all))
    }
}

/// The patch changes a file in its language, or one that its tests name.
fn could_reach(backend: &dyn Backend, job: &Job) -> bool {
    let snapshot = backend.snapshot();
    let changed = || job.changes.iter().map(|it| &it.path).chain(&job.removed);
    let names_one = |text: &str| changed().any(|path| text.contains(path.rsplit('/').next().unwrap_or(path)));
    let tests = snapshot
        .files()
        .filter(|(path, _)| snapshot.language_of(path).is_some_and(|it| it.is_test_path(path)));
    changed().any(|path| snapshot.language_of(path).is_some())
        || tests.filter_map(|(path, _)| snapshot.source(path).ok()).any(|file| names_one(&file.text))
}
