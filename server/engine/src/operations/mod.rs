//! What a front can ask for besides a plain repair. Each is made of the same stages.

mod agreement;
mod branch;
mod gate_diff;
mod readiness;
mod run_tests;
mod several_causes;
mod update_test;

use regreen_core::Result;
use regreen_model::Role;

use crate::assist::{ask_for_a_spec, first_prompts};
use crate::deliver;
use crate::diagnosis::{Diagnosis, NO_SUSPECTS};
use crate::explain::{Effort, investigate};
use crate::history::Memory;
use crate::pipeline::{diagnose, prepare};
use crate::progress::Progress;
use crate::report::Report;
use crate::reproduce::{Observer, Reproduction, reproduce};
use crate::request::Request;
use crate::retry::with_retries;
use crate::rounds::End;
use crate::snapshot::snapshot;
use crate::specify::Specs;

pub use agreement::{Agreement, sample_agreement};
pub use branch::{Branch, Committed};
pub use gate_diff::gate;
pub use readiness::{Readiness, try_the_tests};
pub use run_tests::run_tests;
pub use several_causes::repair_each_cause;
pub use update_test::update_expectation;

pub fn locate(request: &Request, progress: &dyn Progress) -> Result<Report> {
    on_a_failure(request, progress, |diagnosis, _| {
        let message = match diagnosis.suspects.shown.first() {
            Some(first) => format!("The first suspect is {}:{}.", first.file, first.line),
            None => NO_SUSPECTS.into(),
        };
        let Diagnosis { project, red, cause, suspects } = diagnosis;
        let finding = match &cause.finding {
            Some(it) if it.is_presumed => investigate(project, red, &suspects.sources, Effort::Full)?,
            known => known.clone(),
        };
        Ok(deliver::with_finding(deliver::located(diagnosis, message), finding.as_ref()))
    })
}

/// Unlike a repair, it waits for the whole search for a reference.
pub fn infer_spec(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let mut request = Request { seeks_a_reference: true, ..request.clone() };
    request.workspace.settings.specs = true;
    let memory = Memory::open(&request);
    on_a_failure(&request, progress, |diagnosis, observer| {
        let mut rounds = prepare(diagnosis, observer, &memory)?;
        rounds.end = Some(End::Off);
        rounds.verify_the_spec(usize::MAX)?;
        if request.engines.has(Role::Architect) {
            ask_for_a_spec(&mut rounds)?;
        }
        let specs = rounds.spec_reports(None)?;
        let message = match &specs.inferred {
            Some(spec) => spec.checked.detail.clone(),
            None => format!(
                "No spec could be inferred: {}.",
                rounds.verifier.specs.as_ref().map_or("", Specs::why_none)
            ),
        };
        Ok(deliver::with_specs(
            deliver::with_trail(deliver::located(diagnosis, message), rounds.verifier.trail()),
            specs,
        ))
    })
}

/// What a repair would send first. Nothing is sent.
pub fn prompts(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let memory = Memory::open(request);
    on_a_failure(request, progress, |diagnosis, observer| {
        let rounds = prepare(diagnosis, observer, &memory)?;
        let message = "Nothing was sent. A repair adds the search's guess, if it has one. Later prompts add further code, \
             the model's own replies, and the gates' output on them.";
        let report =
            Report { prompts: first_prompts(&rounds)?, ..deliver::located(diagnosis, message.into()) };
        Ok(deliver::with_transcript(report, rounds.verifier.models.transcript()))
    })
}

/// Gives `operation` the diagnosis, if the targets are steadily red.
fn on_a_failure(
    request: &Request,
    progress: &dyn Progress,
    mut operation: impl FnMut(&Diagnosis, Option<Observer>) -> Result<Report>,
) -> Result<Report> {
    with_retries(request, |request| {
        let project = snapshot(request, progress)?;
        match reproduce(&project)? {
            Reproduction::NoFailure(why) => Ok(project.finish(deliver::no_failure(&project, why))),
            Reproduction::Red(red, observer) => {
                let diagnosis = diagnose(project, *red)?;
                Ok(diagnosis.project.finish(operation(&diagnosis, observer.map(|it| *it))?))
            }
        }
    })
}
