//! All that a repair has found, for `--verbose`.

use regreen_api::{Outcome, Patch, Report};
use regreen_core::counted;
use regreen_spec::State;

use crate::text::{DIM, joined, one_line, paint, plain, section, suspects, verdict, verification};

pub fn in_full(report: &Report) -> String {
    let mut sections = Vec::new();
    if let Some(patch) = report.best_patch() {
        let gates = if report.guesses.is_empty() { "Gates" } else { "Gates of guess 1" };
        sections.push(section(gates, patch.gates.iter().map(verdict)));
        sections.extend(report.confidence.iter().map(|it| {
            section(&format!("Confidence: {}", it.level.name()), it.reasons.iter().map(|it| plain(it)))
        }));
        sections.push(spec(report));
        sections.push(section("What it could affect", [plain(&patch.blast_radius.describe())].into_iter()));
        sections.push(section("Also verified", report.alternatives.iter().map(alternative)));
        sections.push(suspects(report, 3));
    } else if report.outcome == Outcome::NotRepaired {
        sections.extend([suspects(report, 8), spec(report), rejected(report), tried(report)]);
    }
    if matches!(report.outcome, Outcome::Repaired | Outcome::Unconfirmed | Outcome::NotRepaired) {
        sections.extend([replies(report), run(report)]);
    }
    joined(sections)
}

fn rejected(report: &Report) -> String {
    let lines = report.rejections.iter().take(5).map(|rejection| {
        let failed = rejection.gates.iter().filter(|gate| gate.has_failed());
        format!("{}\n    {}", plain(&rejection.summary), Vec::from_iter(failed.map(verdict)).join("\n    "))
    });
    section("Rejected by a gate", lines)
}

pub fn replies(report: &Report) -> String {
    let lines = report.attempts.iter().map(|it| {
        let name = it.name.rsplit_once('-').map_or(it.role, |(name, _)| name);
        plain(&one_line(&format!("{name}: {}", it.outcome)))
    });
    section("Replies", lines)
}

fn run(report: &Report) -> String {
    let (count, seconds) = (report.stats.candidates_tried(), report.stats.total.as_secs_f64());
    let mut lines = vec![format!("{} tried, {seconds:.2} s in all", counted(count, "candidate"))];
    lines.extend(report.stats.cost());
    lines.extend([report.runner.clone(), format!("sandbox {}", report.sandbox)]);
    section("Run", lines.iter().map(|line| paint(DIM, line)))
}

/// Its summary, and the lines that it would write.
fn alternative(patch: &Patch) -> String {
    let diff = patch.diff();
    let added = diff.lines().filter(|line| line.starts_with('+') && !line.starts_with("+++ "));
    let lines = added.take(4).map(|line| format!("\n    {}", paint(DIM, &format!("+ {}", line[1..].trim()))));
    plain(&patch.summary) + &lines.collect::<String>()
}

fn spec(report: &Report) -> String {
    let states_it = |title: &str| [" returns ", " raises ", " holds"].iter().any(|verb| title.contains(verb));
    let Some(spec) = &report.spec else { return String::new() };
    let (generated, stated): (Vec<_>, Vec<_>) = spec.checked.scenarios.iter().partition(|it| it.generated);
    let failing = stated.into_iter().filter_map(|scenario| match &scenario.now {
        State::Failed(how) => Some(plain(&one_line(&format!(
            "{}{}{} {how}",
            if states_it(&scenario.name) { "Expected: " } else { "" },
            scenario.name,
            if states_it(&scenario.name) { ", but" } else { ": as the code is," }
        )))),
        _ => None,
    });
    let file = spec.file.iter().map(|file| paint(DIM, &file.to_string_lossy()));
    section(
        "Spec",
        failing
            .take(3)
            .chain(generated.into_iter().map(generated_row))
            .chain([verification(spec)])
            .chain(file),
    )
}

fn generated_row(row: &regreen_spec::Outcome) -> String {
    let name = &row.name;
    plain(&one_line(&match (&row.now, &row.with_patch) {
        (State::Failed(how), _) => format!("Changes:  {name}; without the patch {how}"),
        (_, Some(State::Failed(how))) => format!("Breaks:   {name}; with the patch {how}"),
        _ => format!("Stays:    {name}"),
    }))
}

fn tried(report: &Report) -> String {
    let mut families: Vec<(&&str, &usize)> = report.stats.tried.iter().collect();
    families.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let entries: Vec<String> =
        families.iter().map(|(name, count)| format!("{} {count}", name.replace('_', " "))).collect();
    section("Tried", entries.chunks(4).map(|row| row.join(", ")))
}
