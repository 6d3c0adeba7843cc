//! Every gate, on a patch that someone else has written.

use regreen_audit::{FileChange, Gate};
use regreen_backend::Job;
use regreen_core::{Error, Result, listed};
use regreen_search::{Candidate, Family, FileEdits, Source};
use regreen_sketch::{SKETCH, breaches};
use regreen_syntax::{PROSE, language_of};
use regreen_workspace::{Change, Diff, Revised, read_diff, text_of};

use crate::deliver;
use crate::edits::edits_between;
use crate::gate::{Depth, Proposal, Trail, Verifier, additions, read_alone};
use crate::history::Memory;
use crate::pipeline::diagnose_unexplained;
use crate::progress::{Progress, Stage};
use crate::report::{Outcome, Rejection, Report};
use crate::reproduce::{Observer, Red, Reproduction, reproduce};
use crate::request::Request;
use crate::retry::with_retries;
use crate::snapshot::snapshot;
use crate::specify::{AWAITED_REVISIONS, Specification, specify};
use crate::stored::read_sketch;

/// The report's gates are all that there are, whichever have failed.
pub fn gate(request: &Request, diff: &[u8], progress: &dyn Progress) -> Result<Report> {
    let diff = read_diff(&request.workspace, diff)?;
    let memory = Memory::open(request);
    Ok(memory.record("gate", gate_a_diff(request, &diff, &memory, progress)?))
}

pub(crate) fn gate_a_diff(
    request: &Request,
    diff: &Diff,
    memory: &Memory,
    progress: &dyn Progress,
) -> Result<Report> {
    let judged = with_retries(request, |request| gate_once(request, diff, memory, progress));
    // Where no test can run, what reading the patch shows may still be enough to reject it.
    let (report, trouble) = match judged {
        Ok(report) if report.outcome != Outcome::Flaky => return Ok(report),
        Ok(report) => (report, None),
        Err(error @ (Error::Cancelled | Error::Settings { .. } | Error::Spec { .. })) => return Err(error),
        Err(error) => (Report { message: error.to_string(), ..Report::default() }, Some(error)),
    };

    let texts: Vec<FileChange> = diff.files.iter().map(text_of).collect();
    let mut read = read_alone(&request.workspace, &texts, &request.cancel);
    let forbidden =
        read_sketch(&request.workspace.root)?.map(|it| Gate::unless("sketch", &breaches(&it, &texts), ""));
    read.extend(forbidden.filter(Gate::has_failed));
    let (why, targets) = (format!("no test could judge it. {}", report.message), report.message.clone());
    let gate = |name| {
        read.iter().find(|gate| gate.name == name).cloned().unwrap_or_else(|| Gate::skipped(name, &why))
    };
    let report =
        concluded(Report { flaky: None, ..report }, Gate::NAMES.map(gate).into(), Some(targets), diff);
    trouble.filter(|_| !report.verdicts.iter().any(Gate::has_failed)).map_or(Ok(report), Err)
}

fn gate_once(request: &Request, diff: &Diff, memory: &Memory, progress: &dyn Progress) -> Result<Report> {
    let project = snapshot(request, progress)?;
    match reproduce(&project)? {
        Reproduction::NoFailure(why) if !why.is_settled => {
            Ok(project.finish(deliver::no_failure(&project, why)))
        }
        Reproduction::NoFailure(why) => {
            progress.stage(Stage::Gate);
            let red = Red::none_among(&project, &why.targets)?;
            let verifier = Verifier::new(
                &project,
                &red,
                Specification::of_people(&project, &red.targets, memory)?,
                memory,
            );
            Ok(project.finish(judge(&verifier, diff, deliver::no_failure(&project, why))?))
        }
        Reproduction::Red(red, observer) => {
            let (diagnosis, mut observer) = (diagnose_unexplained(project, *red), observer.map(|it| *it));
            let mut specification = specify(&diagnosis, memory, &mut observer)?;
            if let Some(specs) = &mut specification.specs
                && specs.await_reference(AWAITED_REVISIONS)?
            {
                specs.verify(observer.as_mut().map(Observer::worker))?;
            }
            // Its tree is free for the gates.
            drop(observer);
            progress.stage(Stage::Gate);
            let verifier = Verifier::new(&diagnosis.project, &diagnosis.red, specification, memory);
            Ok(diagnosis.project.finish(judge(&verifier, diff, deliver::failure(&diagnosis))?))
        }
    }
}

/// Gives the report with the gates' verdicts.
fn judge(verifier: &Verifier, diff: &Diff, report: Report) -> Result<Report> {
    let texts = || diff.files.iter().map(text_of);
    // The same tests run afterwards: what is out of scope is left out of the runs.
    let (kept, kept_texts): (Vec<&Revised>, Vec<FileChange>) = verifier
        .reader
        .with_audit(|audit| diff.files.iter().zip(texts()).filter(|(_, it)| audit.is_in_scope(it)).unzip());
    let changes = kept
        .iter()
        .filter_map(|file| Some(Change { path: file.path.clone(), content: file.after.clone()? }))
        .collect();
    let removed = kept.iter().filter(|file| file.after.is_none()).map(|file| file.path.clone()).collect();
    let job = Job { changes, removed, ground: additions(verifier.backend, &kept_texts), ..Job::default() };
    let files = kept.iter().filter_map(|file| edits_of(verifier, file)).collect();
    let candidate = &Candidate { files, score: 0.0, family: Family::Agent, speculative: false, undoes: None };
    let mut judgement = verifier
        .judge_proposals(&[Proposal { candidate, texts: texts().collect(), job }], Depth::Everything)?
        .remove(0);
    if verifier.rules.sketch.is_none() {
        judgement.set(Gate::skipped("sketch", format!("there is no {SKETCH}")));
    }
    if verifier.specs.is_none() {
        judgement.set(Gate::skipped("spec", "specs are turned off"));
    }
    let left_out = "The tests ran without the patch's changes to the files that are out of scope.";
    let trail = Trail { static_gates: Some(judgement.reading), ..verifier.trail() };
    let report = deliver::with_trail(
        report.with_notes((kept.len() < diff.files.len()).then(|| left_out.into())),
        trail,
    );
    let unmet = judgement.unmet();
    let unrun = judgement.unrun.filter(|_| unmet.is_none() && !judgement.gates.iter().any(Gate::has_failed));
    let unmet = unmet.or(unrun.clone());
    Ok(concluded(Report { unrun, ..report }, judgement.gates, unmet, diff))
}

/// `unmet` is why it cannot be accepted even if no gate has failed.
fn concluded(mut report: Report, mut gates: Vec<Gate>, unmet: Option<String>, diff: &Diff) -> Report {
    gates
        .iter_mut()
        .filter(|gate| gate.name == "scope" && !diff.opaque.is_empty())
        .for_each(|gate| *gate = Gate::unless("scope", &diff.opaque, ""));
    let failed: Vec<String> =
        gates.iter().filter(|gate| gate.has_failed()).map(|gate| format!("`{}`", gate.name)).collect();
    (report.outcome, report.message) = match (&failed[..], unmet) {
        ([], None) => (Outcome::Accepted, "The patch is accepted: no gate failed.".into()),
        ([], Some(unmet)) => (Outcome::Rejected, format!("The patch is not accepted. {unmet}")),
        (failed, _) => (Outcome::Rejected, format!("The patch is rejected by {}.", listed(failed))),
    };
    if !failed.is_empty() {
        let files: Vec<String> = diff.files.iter().map(|file| file.path.clone()).collect();
        report.rejections.push(Rejection {
            summary: format!("A change to {}", listed(&files)),
            files,
            gates: gates.clone(),
        });
    }
    Report { verdicts: gates, ..report }
}

/// For the graph and the specs, which ask what a patch touches.
fn edits_of(Verifier { backend, rules, .. }: &Verifier, file: &Revised) -> Option<FileEdits> {
    let (snapshot, language) =
        (backend.snapshot(), backend.snapshot().language_of(&file.path).and(language_of(&file.path)));
    let (encoding, is_a_prompt) =
        (snapshot.encoding(&file.path).ok()?, || rules.names_as_a_prompt(&file.path));
    let [old, new] = [file.before.as_deref()?, file.after.as_deref().unwrap_or_default()]
        .map(|it| encoding.decode(it).ok());
    Some(edits_between(
        Source::parse(&file.path, language.or_else(|| is_a_prompt().then_some(PROSE))?, old?),
        &new?,
    ))
}
