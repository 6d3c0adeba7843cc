//! Every gate, on a patch that someone else has written.

use std::path::{Component, Path};
use std::sync::Arc;
use std::time::Instant;

use regreen_audit::FileChange;
use regreen_search::{Candidate, Family, FileEdits, Source};
use regreen_sketch::{SKETCH, breaches};
use regreen_syntax::{Edit, PROSE, language_of};
use regreen_trial::{Change, Error, Job, Result, Workspace};
use similar::{DiffTag, TextDiff};

use crate::diagnosis::{Bench, diagnose_or};
use crate::diff::{Diff, Found, Revised};
use crate::flow::seat;
use crate::gates::{Depth, additions, read_alone};
use crate::jury::{Jury, Proposal};
use crate::learn::read_sketch;
use crate::memory::Memory;
use crate::report::listed;
use crate::specify::{AWAITED_REVISIONS, Cases, Specs};
use crate::{Gate, Outcome, Progress, Rejection, Report, Request, Stage};

/// The report's gates are all that there are, whichever have failed.
pub fn gate(request: &Request, diff: &[u8], progress: &dyn Progress) -> Result<Report> {
    let diff = read_diff(&request.workspace, diff)?;
    Memory::during(request, "gate", |memory| audition(request, &diff, memory, progress))
}

pub(crate) fn read_diff(workspace: &Workspace, diff: &[u8]) -> Result<Diff> {
    let root = &workspace.root;
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    let prefix = root.strip_prefix(top).unwrap_or(root).join("").to_string_lossy().into_owned();
    Diff::read(diff, &prefix, |path| look(workspace, path))
}

pub(crate) fn seat_without_a_failure<'l>(
    bench: Bench<'l>,
    memory: &'l Memory,
    began: Instant,
) -> Result<Jury<'l>> {
    let specs = bench
        .request
        .workspace
        .settings
        .specs
        .then(|| Specs::of_people(bench.lab, bench.request))
        .transpose()?;
    Ok(Jury::new(bench, memory, specs, Cases::run(bench, memory, None)?, began))
}

pub(crate) fn audition(
    request: &Request,
    diff: &Diff,
    memory: &Memory,
    progress: &dyn Progress,
) -> Result<Report> {
    let began = Instant::now();
    let if_green = |bench: Bench, report: &mut Report| {
        progress.stage(Stage::Gate);
        judge(&seat_without_a_failure(bench, memory, began)?, diff, report)
    };
    let judged = diagnose_or(request, progress, Some(&if_green), |mut diagnosis, report| {
        std::thread::scope(|scope| {
            let mut jury = seat(&mut diagnosis, memory, report, began, scope)?;
            if let Some(specs) = &mut jury.specs
                && specs.await_reference(AWAITED_REVISIONS)?
            {
                specs.verify(diagnosis.setup.observer.as_mut().map(|observer| &mut observer.worker))?;
            }
            drop(diagnosis);
            progress.stage(Stage::Gate);
            judge(&jury, diff, report)
        })
    });
    // Where no test can run, what reading the patch shows may still be enough to reject it.
    let (mut report, trouble) = match judged {
        Ok(report) if report.outcome != Outcome::Flaky => return Ok(report),
        Ok(report) => (report, None),
        Err(error @ (Error::Cancelled | Error::Settings { .. } | Error::Spec { .. })) => return Err(error),
        Err(error) => (Report { message: error.to_string(), ..Report::default() }, Some(error)),
    };
    report.flaky = None;
    let texts: Vec<FileChange> = diff.files.iter().map(text_of).collect();
    let mut read = read_alone(&request.workspace, &texts, &request.cancel);
    let forbidden =
        read_sketch(&request.workspace.root)?.map(|it| Gate::unless("sketch", &breaches(&it, &texts), ""));
    read.extend(forbidden.filter(Gate::has_failed));
    let (why, targets) = (format!("no test could judge it. {}", report.message), report.message.clone());
    let gate = |name| {
        read.iter().find(|gate| gate.name == name).cloned().unwrap_or_else(|| Gate::skipped(name, &why))
    };
    conclude(Gate::NAMES.map(gate).into(), Some(targets), diff, &mut report);
    trouble.filter(|_| !report.verdicts.iter().any(Gate::has_failed)).map_or(Ok(report), Err)
}

fn judge(jury: &Jury, diff: &Diff, report: &mut Report) -> Result<()> {
    let texts = || diff.files.iter().map(text_of);
    // The same tests run afterwards: what is out of scope is left out of the runs.
    let (kept, kept_texts): (Vec<&Revised>, Vec<FileChange>) = jury
        .reader
        .with_audit(|audit| diff.files.iter().zip(texts()).filter(|(_, it)| audit.is_in_scope(it)).unzip());
    let changes = kept
        .iter()
        .filter_map(|file| Some(Change { path: file.path.clone(), content: file.after.clone()? }))
        .collect();
    let removed = kept.iter().filter(|file| file.after.is_none()).map(|file| file.path.clone()).collect();
    let job = Job { changes, removed, ground: additions(&kept_texts), ..Job::default() };
    let files = kept.iter().filter_map(|file| edits_of(jury, file)).collect();
    let candidate = &Candidate { files, score: 0.0, family: Family::Agent, speculative: false, undoes: None };
    let mut judgement = jury
        .judge_proposals(&[Proposal { candidate, texts: texts().collect(), job }], Depth::Everything)?
        .remove(0);
    if jury.rules.sketch.is_none() {
        judgement.set(Gate::skipped("sketch", format!("there is no {SKETCH}")));
    }
    if jury.specs.is_none() {
        judgement.set(Gate::skipped("spec", "specs are turned off"));
    }
    if kept.len() < diff.files.len() {
        report.note("The tests ran without the patch's changes to the files that are out of scope.".into());
    }
    jury.tell(report);
    report.stats.static_gates = Some(judgement.reading);
    let unmet = judgement.unmet();
    report.unrun =
        judgement.unrun.filter(|_| unmet.is_none() && !judgement.gates.iter().any(Gate::has_failed));
    let unmet = unmet.or(report.unrun.clone());
    conclude(judgement.gates, unmet, diff, report);
    Ok(())
}

/// `unmet` is why it cannot be accepted even if no gate has failed.
fn conclude(mut gates: Vec<Gate>, unmet: Option<String>, diff: &Diff, report: &mut Report) {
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
    report.verdicts = gates;
}

fn look(workspace: &Workspace, path: &str) -> Found {
    let place = workspace.root.join(path);
    let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let nearest = place.ancestors().find(|it| it.symlink_metadata().is_ok());
    match nearest.filter(|it| is_plain && it.canonicalize().is_ok_and(|real| real == *it)) {
        Some(nearest) if nearest != place && nearest.is_dir() => Found::Nothing,
        Some(_) if place.is_file() => std::fs::read(place).map_or(Found::OutOfReach, Found::File),
        _ => Found::OutOfReach,
    }
}

pub(crate) fn text_of(file: &Revised) -> FileChange {
    let [before, after] = [&file.before, &file.after]
        .map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
    FileChange::new(&file.path, &before, &after)
}

/// For the graph and the specs, which ask what a patch touches.
fn edits_of(Jury { lab, rules, .. }: &Jury, file: &Revised) -> Option<FileEdits> {
    let (snapshot, language) =
        (lab.snapshot(), lab.snapshot().language_of(&file.path).and(language_of(&file.path)));
    let (encoding, is_a_prompt) =
        (snapshot.encoding(&file.path).ok()?, || rules.names_as_a_prompt(&file.path));
    let [old, new] = [file.before.as_deref()?, file.after.as_deref().unwrap_or_default()]
        .map(|it| encoding.decode(it).ok());
    Some(edits_between(
        Source::parse(&file.path, language.or_else(|| is_a_prompt().then_some(PROSE))?, old?),
        &new?,
    ))
}

/// One for each run of lines that differ.
pub(crate) fn edits_between(source: Arc<Source>, new: &str) -> FileEdits {
    let (lines, start) = (TextDiff::from_lines(source.text(), new), |line: usize| {
        source.tree.line_range(line as u32 + 1).start
    });
    let added: Vec<&str> = new.split_inclusive('\n').collect();
    let changed = lines.ops().iter().filter(|it| it.tag() != DiffTag::Equal);
    let edits = changed
        .map(|it| {
            Edit::replace(
                start(it.old_range().start)..start(it.old_range().end),
                added.get(it.new_range()).unwrap_or_default().concat(),
            )
        })
        .collect();
    drop(lines);
    FileEdits { source, edits }
}
