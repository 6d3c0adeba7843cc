//! A library that has changed under the project's code.

use regreen_audit::{Upgrade, is_manifest, upgrades};
use regreen_backend::conventions::{Deprecation, is_an_import_error};
use regreen_core::Failure;
use regreen_search::{Candidate, Family, FileEdits, whole_words};
use regreen_syntax::{Edit, Kind, Node, Role};
use regreen_workspace::Step;

use super::breakage::{Breakage, named};
use super::finding::{Finding, Remedy};
use super::probe::Prober;
use crate::report::CauseKind;

/// Where the build follows its manifest, the earlier manifest is green.
pub(super) fn upgraded(prober: &Prober, breakage: &Breakage) -> Option<Finding> {
    if !breakage.parts.iter().all(|it| is_manifest(&it.file.path)) {
        return None;
    }
    let all: Vec<Upgrade> = breakage.parts.iter().flat_map(|it| upgrades(&it.file)).collect();
    let upgrade = all.iter().find(|it| is_involved(prober, &it.package)).or(all.first())?;
    Some(finding(prober, Some((&breakage.step, upgrade)), String::new()))
}

/// Elsewhere the installed version stays, so the failure itself must point at the package.
pub(super) fn blamed(prober: &Prober, steps: &[Step]) -> Option<Finding> {
    let failure = prober.red.failing[0].failure.as_ref()?;
    for step in steps.iter().take_while(|it| prober.has_the_test(&it.before)) {
        for path in step.paths.iter().filter(|it| is_manifest(it)) {
            let all = upgrades(&prober.change_in(step, path));
            if let Some(upgrade) = all.iter().find(|it| is_involved(prober, &it.package)) {
                return Some(finding(prober, Some((step, upgrade)), String::new()));
            }
        }
    }
    let library = failure.clues.library.as_ref()?;
    let is_stated = Deprecation::in_a_message(&failure.message).is_some_and(|it| it.is_stated);
    // A name with no near spelling is no typo. In code that was just written, it is no upgrade either.
    let has_lost_a_name = failure.clues.missing_name.is_some()
        && failure.clues.spellings.is_empty()
        && (!library.is_standard || is_an_import_error(&failure.kind))
        && steps.first().is_none_or(|it| it.commit.is_some());
    (is_stated || has_lost_a_name)
        .then(|| finding(prober, None, format!("{} {}", library.name, library.version)))
}

/// Whether the failure comes from the package, names it, or lies in a file that does.
fn is_involved(prober: &Prober, package: &str) -> bool {
    let Some(failure) = &prober.red.failing[0].failure else { return false };
    let plain = |name: &str| name.to_lowercase().replace(['-', '.'], "_");
    if let Some(library) = &failure.clues.library {
        return plain(&library.name) == plain(package);
    }
    let name = plain(package.rsplit(':').next().unwrap_or(package));
    let names_it =
        |text: &str| whole_words(&plain(text).replace("_", " "), &name.replace('_', " ")).next().is_some();
    let imports = |path: &str| {
        let is_an_import =
            |it: &Node| it.is(Kind::Import) || (it.is(Kind::Call) && it.text().starts_with("require("));
        let source = prober.snapshot().parsed(path).filter(|_| prober.sources.may_patch(path));
        source
            .is_some_and(|it| it.tree.root().descendants().filter(is_an_import).any(|it| names_it(it.text())))
    };
    names_it(&failure.headline())
        || prober.red.involved().iter().chain(failure.frames.iter().map(|it| &it.file)).any(|it| imports(it))
}

fn finding(prober: &Prober, upgrade: Option<(&Step, &Upgrade)>, installed: String) -> Finding {
    let failure = prober.red.failing[0].failure.clone().unwrap_or_default();
    let frame = failure.frames.iter().rfind(|it| prober.sources.may_patch(&it.file));
    let place = frame.map(|it| format!(" The code fails at {}:{}.", it.file, it.line)).unwrap_or_default();
    let deprecation = Deprecation::in_a_message(&failure.message);
    let successor = deprecation.as_ref().and_then(|it| it.successor.as_ref());
    let advice =
        successor.map(|it| format!(" The library names `{it}` as the successor.")).unwrap_or_default();
    let finding = match upgrade {
        Some((step, Upgrade { package, from, to, path, line })) => {
            let message = format!("{} takes {package} from {from} to {to}.{place}{advice}", named(step));
            Finding::at(CauseKind::Dependency, path, *line, Some(step), message)
        }
        None => {
            let message =
                format!("The code uses what {installed} does not have, or has retired.{place}{advice}");
            let (file, line) = frame.or(failure.frames.last()).map_or(("", 1), |it| (&it.file, it.line));
            Finding::at(CauseKind::Dependency, file, line, None, message)
        }
    };
    Finding {
        remedies: deprecation.map(|it| successors(prober, &failure, &it)).unwrap_or_default(),
        doubt_about_others: Some("the library does not name it as the successor".into()),
        ..finding
    }
}

/// The retired name gives way to its successor, wherever the code spells it as the failing line does.
fn successors(prober: &Prober, failure: &Failure, deprecation: &Deprecation) -> Vec<Remedy> {
    let snapshot = prober.snapshot();
    let Some(new) = &deprecation.successor else { return Vec::new() };
    let last_name = |dotted: &str| dotted.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
    let old = failure.clues.missing_name.iter().chain(&deprecation.retired).map(|it| last_name(it));
    let old: Vec<String> = old.collect();
    let failing = failure.frames.iter().rfind(|it| prober.sources.may_patch(&it.file));
    let Some((frame, source)) = failing.and_then(|it| Some((it, snapshot.parsed(&it.file)?))) else {
        return Vec::new();
    };
    let is_retired = |node: &Node| {
        matches!(node.kind(), Kind::Name | Kind::Label) && old.iter().any(|it| it == node.text())
    };
    let Some(step) = source.tree.step_at(frame.line) else { return Vec::new() };
    let spelt = match step.own_nodes().find(is_retired) {
        Some(name) => {
            name.parent().filter(|it| it.is(Kind::Member) && name.role() == Role::Name).unwrap_or(name).text()
        }
        None => old.iter().find(|it| whole_words(step.text(), it).next().is_some()).map_or("", |it| it),
    };
    let owner = spelt.rfind(['.', ':']).map_or("", |at| &spelt[..=at]);
    let mut spellings = vec![format!("{owner}{}", last_name(new)), new.clone()];
    spellings.dedup();

    let candidate = |replacement: String| {
        // A bare name may mean something else in another file.
        let paths = snapshot
            .files()
            .map(|it| it.0)
            .filter(|it| *it == frame.file || (!owner.is_empty() && prober.sources.may_patch(it)));
        let edited = |path: &str| {
            let source = snapshot.parsed(path)?;
            let is_code = |at: &usize| {
                let node = source.tree.covering(*at..at + spelt.len());
                node.text() == spelt || node.is(Kind::Import)
            };
            let edit = |at: usize| Edit::replace(at..at + spelt.len(), &replacement);
            let edits: Vec<Edit> = whole_words(source.text(), spelt).filter(is_code).map(edit).collect();
            (!edits.is_empty()).then(|| FileEdits { source: source.clone(), edits })
        };
        let files: Vec<FileEdits> = paths.filter(|_| !spelt.is_empty()).filter_map(edited).collect();
        (!files.is_empty()).then(|| Candidate::of_files(files, Family::Template("successor")))
    };
    let doubt = (!deprecation.is_stated)
        .then(|| "the library only suggests the name because it is spelt alike".to_owned());
    let remedy = |candidate| Remedy {
        candidate,
        reason: "it uses the successor that the library names".into(),
        doubt: doubt.clone(),
    };
    spellings.into_iter().filter_map(candidate).map(remedy).collect()
}
