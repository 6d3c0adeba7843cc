//! A wrong value in a file of data that no earlier revision shows, or that belongs to the tests.

use regreen_backend::FileRole;
use regreen_core::{Result, Value};
use regreen_search::whole_words;
use regreen_workspace::Revision;

use super::breakage::{Breakage, named};
use super::finding::{Finding, Remedy, may_only_hide};
use super::nature::Novelty;
use super::probe::Prober;
use super::three_way::patch_to;
use crate::report::CauseKind;

const MOST_TRIED: usize = 3;
const LARGEST_FILE: u64 = 256 << 10;

/// A file that the failing code names holds the value that the test got, and with the expected one the targets pass.
pub(super) fn holding_the_wrong_value(prober: &mut Prober) -> Result<Option<Finding>> {
    let (red, snapshot) = (prober.red, prober.snapshot());
    let compared = red.failing[0].failure.iter().flat_map(|it| &it.clues.compared);
    let [first, second] = &Vec::from_iter(compared.filter_map(spelt))[..] else { return Ok(None) };
    let code: Vec<String> = (red.involved().iter())
        .filter(|it| prober.sources.may_patch(it))
        .filter_map(|it| Some(snapshot.source(it).ok()?.text))
        .collect();
    let is_read = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        prober.project.backend.role_of(path) == FileRole::Data
            && !prober.is_protected(path)
            && code
                .iter()
                .any(|it| ['"', '\'', '`'].iter().any(|quote| it.contains(&format!("{name}{quote}"))))
    };
    let mut edited = Vec::new();
    for (path, _) in snapshot.files().filter(|(path, size)| *size <= LARGEST_FILE && is_read(path)) {
        let Some(text) = Revision::default().text(path, snapshot) else { continue };
        for (old, new) in [(first, second), (second, first)] {
            let places =
                whole_words(&text, old).map(|at| [&text[..at], new, &text[at + old.len()..]].concat());
            edited.extend(places.take(MOST_TRIED).map(|text| (path.to_owned(), text, old)));
        }
    }
    for (path, text, old) in edited.into_iter().take(MOST_TRIED) {
        let Some(candidate) = patch_to(snapshot, [(path.clone(), text)], "data") else { continue };
        if prober.passing_with(&candidate)?.len() < red.targets.len() {
            continue;
        }
        let line = candidate.files[0].source.tree.line_of(candidate.files[0].span().start);
        let remedy = Remedy {
            candidate,
            reason: "it mends the value where it comes from".into(),
            doubt: Some("only the test says that the value in the file is wrong".into()),
        };
        let message = format!("The value `{old}` that fails the test comes from {path}:{line}.");
        return Ok(Some(Finding {
            remedies: vec![remedy],
            doubt_about_others: Some(format!("it may only hide a wrong value in {path}")),
            ..Finding::at(CauseKind::Data, &path, line, None, message)
        }));
    }
    Ok(None)
}

/// A change that only adds to the tests' data is a new test, and no cause.
pub(super) fn of_the_tests(prober: &Prober, breakage: &Breakage) -> Option<Finding> {
    if !breakage.is_data(prober) || Novelty::of(breakage).only_adds {
        return None;
    }
    let (part, step) = (&breakage.parts[0], &breakage.step);
    let message = format!(
        "{} turns the test red: it {}. No repair changes the tests' own data.",
        named(step),
        part.describe()
    );
    Some(Finding {
        doubt_about_others: Some(may_only_hide(&part.file.path)),
        ..Finding::at(CauseKind::Data, &part.file.path, part.line, Some(step), message)
    })
}

/// Only text that needs no escaping in any format.
fn spelt(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) if !text.is_empty() && !text.contains(['"', '\'', '\\', '\n']) => {
            Some(text.clone())
        }
        other => other.number().map(|it| it.to_string()),
    }
}
