//! Results for people.

use anstyle::{AnsiColor, Style};
use regreen_repair::{Gate, GateStatus, Outcome, Report};
use regreen_spec::State;
use regreen_trial::Error;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Styles text that may come from the user's project, in which a control character must stay harmless.
pub fn paint(style: Style, text: &str) -> String {
    let harmless = text.replace(|c: char| c.is_control() && !"\t\n\r".contains(c), "\u{fffd}");
    format!("{style}{harmless}{style:#}")
}

pub fn error(error: &Error) -> String {
    format!("{} {}", paint(RED.bold(), "error:"), paint(Style::new(), &error.to_string()))
}

pub fn repair(report: &Report) -> String {
    let mut sections = vec![headline(report)];
    if let Some(patch) = &report.patch {
        let author = patch.author.as_ref().map(|author| match patch.left_out {
            0 => format!("By {author}.\n"),
            count => format!("By {author}, less {count} of its changes that no gate needs.\n"),
        });
        let author = author.map(|author| paint(DIM, &author)).unwrap_or_default();
        sections.push(format!("{}\n{author}\n{}", paint(BOLD, &patch.summary), diff(&patch.diff())));
        sections.push(section("Gates", patch.gates.iter().map(gate)));
        sections.push(spec(report));
        sections
            .push(section("Blast radius", [paint(Style::new(), &patch.blast_radius.describe())].into_iter()));
        sections.push(section(
            "Also verified",
            report.alternatives.iter().map(|other| paint(Style::new(), &other.summary)),
        ));
        sections.push(suspects(report, 3));
    } else if report.outcome == Outcome::NotRepaired {
        sections.push(suspects(report, 8));
        sections.push(spec(report));
        let rejected = report.rejections.iter().take(5).map(|rejection| {
            let failed = rejection.gates.iter().filter(|gate| gate.status == GateStatus::Failed);
            format!(
                "{}\n    {}",
                paint(Style::new(), &rejection.summary),
                failed.map(gate).collect::<Vec<_>>().join("\n    ")
            )
        });
        sections.push(section("Rejected by a gate", rejected));
        sections.push(tried(report));
    }
    if matches!(report.outcome, Outcome::Repaired | Outcome::NotRepaired) {
        let (count, seconds) = (report.stats.candidates_tried(), report.stats.total.as_secs_f64());
        let attempts = report
            .attempts
            .iter()
            .map(|it| paint(Style::new(), &one_line(&format!("{}: {}", it.role, it.outcome))));
        sections.extend([section("Replies", attempts), unanswered(report)]);
        let lines = [format!("{count} candidates tried, {seconds:.2} s in all")]
            .into_iter()
            .chain(report.stats.cost());
        let lines = lines.chain([report.runner.clone(), format!("sandbox {}", report.sandbox)]);
        sections.push(section("Run", lines.map(|line| paint(DIM, &line))));
    }
    finish(sections, report)
}

pub fn prompts(report: &Report) -> String {
    let prompts = report.prompts.iter().map(|prompt| {
        let to = prompt.to.as_deref().unwrap_or("a model, once one is turned on");
        format!(
            "{}\n{}",
            paint(BOLD, &format!("=== {}, to {to}", prompt.name)),
            paint(Style::new(), &prompt.text)
        )
    });
    finish(prompts.chain([headline(report)]).collect(), report)
}

pub fn unanswered(report: &Report) -> String {
    section(
        "Prompts with no reply yet",
        report.unanswered.iter().map(|file| paint(CYAN, &file.to_string_lossy())),
    )
}

pub fn locate(report: &Report) -> String {
    finish(vec![headline(report), suspects(report, 10)], report)
}

fn finish(mut sections: Vec<String>, report: &Report) -> String {
    sections.push(footer("", &report.notes));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn headline(report: &Report) -> String {
    let colour = match report.outcome {
        Outcome::Repaired | Outcome::AlreadyGreen => GREEN,
        Outcome::NotRepaired => RED,
        Outcome::Flaky => YELLOW,
        Outcome::Located => Style::new(),
    };
    let failure =
        report.failure.iter().zip(&report.targets).map(|(failure, test)| match report.targets.len() {
            1 if report.outcome == Outcome::Repaired => format!("It failed with: {failure}\n"),
            _ => format!("{test}: {failure}\n"),
        });
    format!("{}\n{}", paint(colour.bold(), &report.message), paint(DIM, &failure.collect::<String>()))
}

pub fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("  {line}\n")).collect();
    if body.is_empty() { body } else { format!("{}\n{body}", paint(BOLD, title)) }
}

fn diff(diff: &str) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes() {
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => BOLD,
            [b'@', ..] => CYAN,
            [b'-', ..] => RED,
            [b'+', ..] => GREEN,
            _ => Style::new(),
        };
        paint(style, line) + "\n"
    };
    diff.split_terminator('\n').map(line).collect()
}

fn gate(gate: &Gate) -> String {
    let mark = match gate.status {
        GateStatus::Passed => paint(GREEN, "passed "),
        GateStatus::Failed => paint(RED, "failed "),
        GateStatus::Skipped => paint(YELLOW, "skipped"),
    };
    format!("{mark} {:<8} {}", gate.name, paint(Style::new(), &gate.detail))
}

fn suspects(report: &Report, most: usize) -> String {
    let lines = report.suspects.iter().take(most).map(|suspect| {
        let place = paint(CYAN, &format!("{}:{}", suspect.file, suspect.line));
        let why = paint(DIM, &format!("{}: {}", suspect.symbol, suspect.reasons.join("; ")));
        let code: String = suspect.code.chars().take(80).collect();
        format!("{:.2}  {place}  {}\n        {why}", suspect.score, paint(Style::new(), &code))
    });
    section("Suspects", lines)
}

fn spec(report: &Report) -> String {
    let Some(spec) = &report.spec else { return String::new() };
    let failing = spec.checked.scenarios.iter().filter_map(|scenario| match &scenario.now {
        State::Failed(how) => Some(paint(Style::new(), &one_line(&format!("{}, but {how}", scenario.name)))),
        _ => None,
    });
    let file = spec.file.iter().map(|file| paint(DIM, &file.to_string_lossy()));
    section("Spec", failing.take(3).chain([super::spec::verification(spec)]).chain(file))
}

fn tried(report: &Report) -> String {
    let mut families: Vec<(&&str, &usize)> = report.stats.tried.iter().collect();
    families.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let entries: Vec<String> =
        families.iter().map(|(name, count)| format!("{} {count}", name.replace('_', " "))).collect();
    section("Tried", entries.chunks(4).map(|row| row.join(", ")))
}

pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

pub fn footer(message: &str, notes: &[String]) -> String {
    let notes =
        notes.iter().map(|note| format!("{} {}\n", paint(YELLOW, "note:"), paint(Style::new(), note)));
    (!message.is_empty()).then(|| paint(Style::new(), message) + "\n").into_iter().chain(notes).collect()
}
