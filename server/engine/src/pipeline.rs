//! A repair, stage by stage. Each stage takes values and gives an owned one.
//!
//! ```text
//! snapshot → reproduce → explain → localize → specify → generate → screen → gate → confirm → deliver
//!                                                          ↑___________________________|
//! ```

mod short_way;

use regreen_core::Result;
use regreen_search::Search;

use crate::assist::{ask_for_views, search_and_ask};
use crate::deliver;
use crate::diagnosis::Diagnosis;
use crate::explain::{Cause, explain};
use crate::gate::Verifier;
use crate::generate::generate;
use crate::history::Memory;
use crate::localize::localize;
use crate::progress::Progress;
use crate::report::Report;
use crate::reproduce::{Observer, Red, Reproduction, Sources, reproduce};
use crate::request::Request;
use crate::retry::with_retries;
use crate::rounds::Rounds;
use crate::screen::{Pause, Screening};
use crate::snapshot::{Project, snapshot, snapshot_with};
use crate::specify::{failing_cases, specify};

pub(crate) const REPAIR: &str = "repair";

pub fn repair(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let memory = Memory::open(request);
    let report = match short_way::in_a_session(request, &memory, progress)? {
        Some(report) => report,
        None => {
            let request = Request { known_suite: None, ..request.clone() };
            with_retries(&request, |request| run(request, &memory, progress))?
        }
    };
    Ok(memory.record(REPAIR, report))
}

fn run(request: &Request, memory: &Memory, progress: &dyn Progress) -> Result<Report> {
    let project = snapshot_with(request, progress, |backend| short_way::is_likely(request, backend))?;
    let (mut project, quick) = short_way::without_a_worker(project, memory)?;
    match quick {
        Some(report) if request.alternatives.is_none() => return Ok(report),
        Some(report) => progress.verified(&memory.record(REPAIR, report)),
        None => {}
    }
    if project.baseline.is_presumed() {
        let began = project.began;
        drop(project);
        project = snapshot(request, progress)?;
        project.began = began;
    }
    let (red, observer) = match reproduce(&project)? {
        Reproduction::Red(red, observer) => (*red, observer.map(|it| *it)),
        Reproduction::NoFailure(why) => {
            let note = failing_cases(&project, &why, memory)?;
            return Ok(project.finish(deliver::no_failure(&project, why).with_notes(note)));
        }
    };
    let diagnosis = diagnose(project, red)?;
    if diagnosis.cause.is_for_other_runs(request) {
        return Ok(diagnosis.project.finish(deliver::located(&diagnosis, String::new())));
    }

    diagnosis.project.baseline.expect_a_gate();
    let mut rounds = prepare(&diagnosis, observer, memory)?;
    rounds.heed_the_cause()?;
    let deadline = request.deadline_for_models();
    if request.engines.can_ask() && rounds.is_open_to_a_model() {
        search_and_ask(&mut rounds, deadline)?;
    } else {
        rounds.search(&Pause::default())?;
    }
    rounds.settle_the_cause()?;
    ask_for_views(&mut rounds, deadline)?;
    if rounds.lacks_alternatives() {
        // The user need not wait for the alternatives to see the best patch.
        progress.verified(&memory.record(REPAIR, deliver::repair(&diagnosis, rounds.conclude()?)));
    }
    rounds.gate_alternatives()?;
    Ok(diagnosis.project.finish(deliver::repair(&diagnosis, rounds.conclude()?)))
}

pub(crate) fn diagnose(mut project: Project, red: Red) -> Result<Diagnosis> {
    project.learn_from(&red.involved(), &red.failing);
    let mut sources = Sources::new(&project, &red);
    let cause = explain(&project, &red, &mut sources)?;
    Ok(localized(project, red, cause, sources))
}

/// For a patch that is given, which needs no runs on earlier revisions.
pub(crate) fn diagnose_unexplained(mut project: Project, red: Red) -> Diagnosis {
    project.learn_from(&red.involved(), &red.failing);
    let mut sources = Sources::new(&project, &red);
    let cause = Cause::unexplained(&project, &red, &mut sources);
    localized(project, red, cause, sources)
}

fn localized(project: Project, red: Red, cause: Cause, sources: Sources) -> Diagnosis {
    let suspects = localize(&project, &red, sources, &cause.places());
    let diagnosis = Diagnosis { project, red, cause, suspects };
    diagnosis.project.progress.located(&deliver::failure(&diagnosis));
    diagnosis
}

/// Sets up the loop of screen, gate and confirm.
pub(crate) fn prepare<'l>(
    diagnosis: &'l Diagnosis,
    observer: Option<Observer>,
    memory: &'l Memory,
) -> Result<Rounds<'l>> {
    let search = generate(diagnosis, memory.experience());
    prepare_with(diagnosis, || search.into_result(), observer, memory)
}

fn prepare_with<'l>(
    diagnosis: &'l Diagnosis,
    search: impl FnOnce() -> Search,
    mut observer: Option<Observer>,
    memory: &'l Memory,
) -> Result<Rounds<'l>> {
    let specification = specify(diagnosis, memory, &mut observer)?;
    let screening = Screening::new(diagnosis, search(), Some(&specification), observer);
    let verifier = Verifier::for_a_repair(diagnosis, specification, memory);
    Ok(Rounds::new(diagnosis, screening, verifier))
}
