//! Deciding how far a feature that regreen is handed can be trusted.

use std::collections::HashMap;

use regreen_backend::{Backend, Job};
use regreen_core::{Lines, Result, files_of, function_of};
use regreen_spec::{Checked, FOLDER, Record, Role, Spec, State, Store, Verification};

use super::commands::{SpecFile, feature, start};
use super::coverage::{functions_in, is_source, place_of, watched};
use super::engineer::{ScenarioTime, Tried, try_on_reference};
use super::gate::named;
use super::reference::Wanted;
use super::written::{Written, backend_for};
use crate::patience::Patience;
use crate::reproduce::Observer;
use crate::request::Request;
use crate::specify::{engineer, reference};

pub(super) const APPROVED: &str = "A person has accepted it.";

/// Who vouches for a feature's expectations.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Approved,
    /// Each of its scenarios is one that regreen inferred.
    Observed,
    Nobody,
}

pub(super) fn record(backend: &dyn Backend, written: &Written, checked: Checked) -> Record {
    let mut about = watched(
        backend,
        &written.feature.spec.tests.iter().filter_map(|id| place_of(id)).collect::<Vec<_>>(),
    );
    about.extend(functions_in(backend, written.scenarios.iter().map(|it| &it.observed.lines)));
    Record { checked, about, covers: Vec::new(), inferred: None, author: None }
}

/// `is_offered` says that a person is about to approve it.
pub(super) fn verify(request: &Request, file: &SpecFile, is_offered: bool) -> Result<Record> {
    let is_kept = file.path.starts_with(request.workspace.root.join(FOLDER));
    let is_approved = is_kept || is_offered;
    let feature = feature(request, file)?;
    let backend = &*backend_for(&feature, request)?;
    let (mut observer, beside) = start(backend, request, &feature)?;
    let seconds = request.workspace.settings.hang_timeout.as_secs_f64();
    let patience = ScenarioTime::UntilAHang(seconds);
    let mut written = Written::run(feature, &mut *observer.worker, &beside, patience)?;
    let standing = standing(request, &written.feature.spec, is_approved);
    let ran = written
        .scenarios
        .iter()
        .flat_map(|it| it.observed.lines.keys())
        .chain(observer.collection.import_lines.keys());
    let sources: Vec<String> = ran.filter(|path| is_source(path)).cloned().collect();
    let is_mended = written
        .scenarios
        .iter()
        .any(|it| it.scenario.role == Some(Role::Reproduces) && it.now == State::Passed);
    let fails = || written.scenarios.iter().filter(|it| matches!(it.now, State::Failed(_)));
    let searches =
        request.reference.is_none() && fails().count() > 0 && reference::is_possible(backend, &sources);
    let red = if searches || (is_approved && is_mended) {
        red_tests(backend, request, &mut observer, &written)?
    } else {
        Vec::new()
    };
    let mut refutation = refutation(&written.scenarios, standing, !red.is_empty());
    let mut found = None;
    if refutation.is_none() && (searches || request.reference.is_some()) {
        let files = files_of(&[&observer.files[..], &red].concat());
        let generated = engineer::files_of_scenarios(fails().filter(|_| red.is_empty()));
        let tests = generated.iter().flat_map(|file| file.tests.clone()).chain(red).collect();
        let wanted = Wanted { files, tests, generated, patience: seconds, sources, ..Wanted::default() };
        found = reference::find(backend, request, &wanted, &request.cancel, || ())?;
    }
    let mut verdict = match standing {
        Standing::Approved => (Verification::Approved, APPROVED.to_owned()),
        Standing::Observed => (
            Verification::Observed,
            "Every expectation comes from the project's tests or documented examples.".into(),
        ),
        Standing::Nobody => (
            Verification::Unverified,
            "It fails on the bug, but no reference confirms it. Name one with --reference, or approve it."
                .into(),
        ),
    };
    if let Some(reference) = &mut found {
        let has_failures = fails().count() > 0;
        try_on_reference(&mut *reference.worker, written.scenarios.iter_mut(), patience)?;
        let departing = (written.scenarios.iter())
            .filter_map(|it| Some((it, it.on_reference.as_ref().filter(|state| **state != State::Passed)?)))
            .min_by_key(|(it, _)| it.now == State::Passed);
        match departing {
            None if has_failures => verdict = (Verification::Sandwich, reference::sandwich(&reference.name)),
            None => {}
            // A person, or the documentation, may be describing a change that came after a revision we chose.
            Some((it, state)) => {
                let how = format!("On {}, {} {}.", reference.name, named(it), state.describe());
                if reference.is_named || standing == Standing::Nobody {
                    refutation = Some(how);
                } else if !is_kept && it.now != State::Passed {
                    refutation =
                        Some(format!("{how} If it states new behaviour, put the file in {FOLDER} yourself."));
                } else {
                    verdict.1 += &format!(" {how}");
                }
            }
        }
    }
    let (verification, detail) = refutation.map_or(verdict, |why| (Verification::Refuted, why));
    let checked = written.checked(verification, detail, &HashMap::new());
    Ok(record(backend, &written, Checked { reference: found.map(|reference| reference.name), ..checked }))
}

/// An approved spec outlives its bug: it may pass while no test is red, and fail when the code regresses.
fn refutation(scenarios: &[Tried], standing: Standing, has_a_bug: bool) -> Option<String> {
    let is_approved = standing == Standing::Approved;
    let of_one = |it: &Tried| match (&it.now, it.scenario.role) {
        (State::Broken(_), _) => Some(format!("{} {}.", named(it), it.now.describe())),
        (State::Passed, Some(Role::Reproduces)) if !is_approved || has_a_bug => {
            Some(format!("{} is tagged @reproduces, but passes on the code as it is.", named(it)))
        }
        (State::Failed(how), Some(Role::Preserves)) if !is_approved => {
            Some(format!("{} is tagged @preserves, but fails on the code as it is: {how}.", named(it)))
        }
        _ => None,
    };
    let shows_no_bug = !is_approved && scenarios.iter().all(|it| it.now == State::Passed);
    let why = || shows_no_bug.then(|| "It passes on the code as it is, so it shows no bug.".into());
    scenarios.iter().find_map(of_one).or_else(why)
}

fn standing(request: &Request, spec: &Spec, is_approved: bool) -> Standing {
    let drafts = Store::new(&request.state, &request.workspace.root).all().into_iter();
    let inferred: Vec<_> = drafts
        .filter(|kept| kept.record.author.is_none())
        .filter_map(|kept| Spec::parse(&kept.record.inferred?).ok())
        .flat_map(|it| it.scenarios)
        .collect();
    match spec.scenarios.iter().all(|own| inferred.iter().any(|it| it.actions == own.actions)) {
        _ if is_approved => Standing::Approved,
        true => Standing::Observed,
        false => Standing::Nobody,
    }
}

/// Of the tests that the feature names, or else of all that run a line of source which it runs.
fn red_tests(
    backend: &dyn Backend,
    request: &Request,
    observer: &mut Observer,
    written: &Written,
) -> Result<Vec<String>> {
    if !backend.costs().is_streamed() && observer.collection.tests.is_empty() {
        let mut patience = Patience::new(backend, backend.settings().hang_timeout);
        let job = Job { files: observer.files.clone(), ..Job::default() };
        observer.collection = backend.run(&job, &mut patience, &request.cancel)?.collected()?.clone();
    }
    let is_named = |id: &&String| written.feature.spec.tests.iter().any(|test| test == function_of(id));
    let mut tests: Vec<String> =
        observer.collection.tests.iter().map(|test| &test.id).filter(is_named).cloned().collect();
    let mut spare;
    let observer = match tests.is_empty() {
        false => observer,
        true => {
            let mut patience = Patience::new(backend, backend.settings().hang_timeout);
            let results = backend.run(&Job::default(), &mut patience, &request.cancel)?.results;
            tests = results
                .into_values()
                .filter(|result| result.status.is_red())
                .map(|result| result.id)
                .collect();
            tests.sort_unstable();
            if tests.is_empty() {
                return Ok(tests);
            }
            spare = Observer::start(backend, request, files_of(&tests))?;
            &mut spare
        }
    };
    let is_shared = |ran: &Lines| {
        let mut lines = ran
            .iter()
            .filter(|(file, _)| is_source(file))
            .flat_map(|(file, lines)| lines.keys().map(move |line| (file, line)));
        lines.any(|(file, line)| {
            written
                .scenarios
                .iter()
                .any(|it| it.observed.lines.get(file).is_some_and(|own| own.contains_key(line)))
        })
    };
    let seen = observer.glance(&tests)?.tests.into_iter();
    Ok(seen.filter(|test| test.status.is_red() && is_shared(&test.lines)).map(|test| test.id).collect())
}
