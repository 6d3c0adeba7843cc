//! Measuring how often a warm verdict is the one that a fresh process gives.

use regreen_backend::{Job, Watcher};
use regreen_core::Result;
use regreen_memory::Experience;

use super::on_a_failure;
use crate::deliver;
use crate::generate::generate;
use crate::request::Request;
use crate::scheduler::in_parallel;
use crate::screen::{Screening, passes_in_a_process};

/// Candidates are drawn from this many of the search's first.
const POPULATION: usize = 400;

#[derive(Clone, Debug, Default)]
pub struct Agreement {
    pub sampled: usize,
    /// How many of them pass cold.
    pub passing: usize,
    /// Those on which the two verdicts differ, each with the warm one.
    pub disagreements: Vec<(String, bool)>,
}

/// Passing candidates are rare, and they are where a wrong verdict matters, so they may fill a quarter
/// of the sample. The rest is drawn evenly from those that failed warm.
pub fn sample_agreement(request: &Request, count: usize) -> Result<Agreement> {
    let mut agreement = Agreement::default();
    on_a_failure(request, &(), |diagnosis, observer| {
        let (backend, red) = (diagnosis.project.backend(), &diagnosis.red);
        let search = generate(diagnosis, &Experience::default()).into_result();
        let mut screening = Screening::new(diagnosis, search, None, observer);
        let mut verdicts = screening.verdicts(POPULATION.max(count))?;
        verdicts.sort_by_cached_key(|(candidate, _)| candidate.identity());
        fastrand::Rng::with_seed(request.seed).shuffle(&mut verdicts);
        let (passed, failed): (Vec<_>, Vec<_>) = verdicts.into_iter().partition(|(_, passed)| *passed);
        let sample: Vec<_> = passed.into_iter().take(count.div_ceil(4)).chain(failed).take(count).collect();
        let tests = &screening.planned_tests();
        let cold = |chunk: &[(regreen_search::Candidate, bool)]| -> Result<Vec<Option<bool>>> {
            let run = |job: &_, watcher: &mut dyn Watcher| backend.run(job, watcher, &request.cancel);
            chunk
                .iter()
                .map(|(candidate, _)| passes_in_a_process(backend, red, &Job::only(tests), candidate, run))
                .collect()
        };
        let chunks = sample.chunks(sample.len().div_ceil(request.workspace.settings.jobs()).max(1));
        let results = in_parallel(chunks, cold).into_iter().collect::<Result<Vec<_>>>()?;
        for ((candidate, warm), cold) in sample.iter().zip(results.concat()) {
            agreement.sampled += 1;
            agreement.passing += usize::from(cold == Some(true));
            if *warm != (cold == Some(true)) {
                agreement.disagreements.push((candidate.summary(), *warm));
            }
        }
        Ok(deliver::failure(diagnosis))
    })?;
    Ok(agreement)
}
