//! A failure that comes of where or when the tests run: the hash order, the time zone, the locale or the date.

use std::time::SystemTime;

use regreen_backend::conventions::{Surroundings, years_in};
use regreen_core::{Frame, Result, file_of};
use regreen_syntax::{Edit, apply};
use regreen_workspace::{Revision, Step};

use super::finding::Finding;
use super::probe::{Prober, own_test};
use crate::report::CauseKind;
use crate::reproduce::orders_a_set;

/// The first of each is far from the others, so that one run shows whether the failure depends on it at all.
const ZONES: [&str; 8] = [
    "Asia/Kolkata",
    "UTC",
    "Europe/Berlin",
    "America/New_York",
    "America/Los_Angeles",
    "Asia/Tokyo",
    "Europe/London",
    "Australia/Sydney",
];
const LOCALES: [&str; 5] = ["de_DE.UTF-8", "en_US.UTF-8", "C", "en_GB.UTF-8", "fr_FR.UTF-8"];

pub(super) fn blamed(prober: &mut Prober, steps: &[Step]) -> Result<Option<Finding>> {
    if let Some(finding) = hash_order(prober) {
        return Ok(Some(finding));
    }
    let trials = [(Surroundings::TimeZone, "TZ", &ZONES[..]), (Surroundings::Locale, "LC_ALL", &LOCALES[..])];
    for (what, variable, values) in trials {
        let Some(place) = line_that_reads(prober, what) else { continue };
        if let Some(value) = green_value(prober, variable, values)? {
            let message = format!(
                "The test depends on {}: it passes with {variable}={value}. {}:{} reads it.",
                what.name(),
                place.file,
                place.line
            );
            return Ok(Some(Finding {
                green_in: Some((variable.into(), value.into())),
                ..at(&place, message)
            }));
        }
    }
    // A test that was just written is written for today.
    let is_new = steps.first().is_some_and(|it| it.commit.is_none() && !prober.has_the_test(&it.before));
    match line_that_reads(prober, Surroundings::Date).filter(|_| !is_new) {
        Some(place) => the_date(prober, &place),
        None => Ok(None),
    }
}

fn at(place: &Frame, message: String) -> Finding {
    Finding::at(CauseKind::Environment, &place.file, place.line, None, message)
}

fn hash_order(prober: &Prober) -> Option<Finding> {
    let mut failing = prober.red.failing.iter().filter(|_| !prober.red.hash_seeds.is_empty());
    let place = failing.find_map(|it| orders_a_set(prober.project.backend(), it))?;
    Some(at(
        &place,
        format!("The test depends on hash order, in which {}:{} takes a set.", place.file, place.line),
    ))
}

/// Among the lines that the first target ran, those outside the tests first.
fn line_that_reads(prober: &Prober, what: Surroundings) -> Option<Frame> {
    let mut files = Vec::from_iter(&prober.red.failing[0].lines);
    files.sort_by_key(|(path, _)| !prober.sources.may_patch(path));
    files.into_iter().find_map(|(path, ran)| {
        let source = prober.snapshot().parsed(path)?;
        let reads = |line: &&u32| {
            let step = source.tree.step_at(**line).filter(|it| !it.is(regreen_syntax::Kind::Docstring));
            step.is_some_and(|it| {
                it.own_nodes().any(|it| it.kind().is_expression() && what.is_read_by(it.text()))
            })
        };
        ran.keys().find(reads).map(|line| Frame { file: path.clone(), line: *line })
    })
}

fn green_value(prober: &mut Prober, variable: &str, values: &[&'static str]) -> Result<Option<&'static str>> {
    let (red, target) = (prober.red, &prober.red.targets[0]);
    let here = prober.project.baseline.peek(|run| run.results.get(target).map(|it| it.headline()));
    let here = here.or(red.failing[0].failure.as_ref().map(|it| it.headline()));
    let mut has_differed = false;
    for (tried, value) in values.iter().enumerate() {
        // Two others give the same failure, so it does not depend on the variable.
        if prober.is_spent() || (tried >= 2 && !has_differed) {
            break;
        }
        let run = prober.run(&Revision::default(), vec![(variable.into(), (*value).into())])?;
        if prober.passing_in(&run).contains(target) {
            return Ok(Some(value));
        }
        has_differed |= run.results.get(target).map(|it| it.headline()) != here;
    }
    Ok(None)
}

/// The clock cannot be turned back, but the test's own dates can be moved on.
fn the_date(prober: &mut Prober, place: &Frame) -> Result<Option<Finding>> {
    let target = &prober.red.targets[0];
    let Some((text, test)) = own_test(prober.project.backend(), target) else { return Ok(None) };
    let today: i32 =
        humantime::format_rfc3339(SystemTime::now()).to_string()[..4].parse().unwrap_or_default();
    let years: Vec<(usize, i32)> =
        years_in(&text).into_iter().filter(|it| test.range.contains(&it.0)).collect();
    let Some(latest) = years.iter().map(|it| it.1).max().filter(|it| *it <= today) else { return Ok(None) };
    for shift in Vec::from_iter((today - latest..=today + 1 - latest).chain(1..3).filter(|it| *it > 0)) {
        let edits = Vec::from_iter(
            years.iter().map(|(at, year)| Edit::replace(*at..at + 4, (year + shift).to_string())),
        );
        let change = prober.snapshot().change(file_of(target), &apply(&text, &edits))?;
        let run = prober
            .run(&Revision::default().with([(change.path, Some(change.content.into()))]), Vec::new())?;
        if prober.passing_in(&run).contains(target) {
            let message = format!(
                "The test depends on today's date, which {}:{} reads: it passes if its own dates are {} later. Give the test a fixed clock.",
                place.file,
                place.line,
                regreen_core::counted(shift as usize, "year")
            );
            let doubt_about_others = Some("it bends the code to a test that has aged".into());
            return Ok(Some(Finding { doubt_about_others, ..at(place, message) }));
        }
    }
    Ok(None)
}
