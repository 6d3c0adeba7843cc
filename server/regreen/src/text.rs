//! The pieces of results for people, and the results that need no more than those.

use anstyle::{AnsiColor, Style};
use regreen_api::{Outcome, Report, SpecReport};
use regreen_audit::Gate;
use regreen_core::Error;
use regreen_spec::Verification;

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

pub fn plain(text: &str) -> String {
    paint(Style::new(), text)
}

pub fn error(error: &Error) -> String {
    format!("{} {}", paint(RED.bold(), "error:"), plain(&error.to_string()))
}

pub fn guess(number: usize, summary: &str, changes: &str, doubt: &Option<String>) -> String {
    let doubt = labelled(YELLOW, "doubt", doubt.as_deref().unwrap_or_default());
    format!("{}\n{}{doubt}", paint(BOLD, &format!("Guess {number}: {summary}")), diff(changes))
}

pub fn gate(report: &Report) -> String {
    finish(
        vec![
            paint(colour_of(report.outcome).bold(), &report.message) + "\n",
            section("Gates", report.gates().iter().map(verdict)),
            unanswered(report),
        ],
        report,
    )
}

pub fn update(report: &Report) -> String {
    finish(
        [headline(report)].into_iter().chain(report.best_patch().map(|patch| diff(&patch.diff()))).collect(),
        report,
    )
}

pub fn prompts(report: &Report) -> String {
    let prompts = report.prompts.iter().map(|prompt| {
        let to = prompt.to.as_deref().unwrap_or("a model, once one is turned on");
        format!("{}\n{}", paint(BOLD, &format!("=== {}, to {to}", prompt.name)), plain(&prompt.text))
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
    joined(sections)
}

pub fn joined(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn colour_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Repaired | Outcome::AlreadyGreen | Outcome::Accepted => GREEN,
        Outcome::NotRepaired | Outcome::Rejected => RED,
        Outcome::Unconfirmed | Outcome::Outdated | Outcome::Flaky | Outcome::Updated | Outcome::Skipped => {
            YELLOW
        }
        Outcome::Located => Style::new(),
    }
}

pub fn headline(report: &Report) -> String {
    let mut lines = paint(colour_of(report.outcome).bold(), &report.message) + "\n";
    if let Some((failure, test)) =
        report.failure.as_ref().zip(report.targets.first()).filter(|_| report.parts.is_empty())
    {
        let is_named = report.targets.len() == 1 && report.message.contains(test);
        let failure = if is_named { failure.clone() } else { format!("{test}: {failure}") };
        lines += &labelled(RED, "failure", &failure);
    }
    let cause =
        report.cause.iter().filter(|it| !report.message.starts_with(&it.message) && report.parts.is_empty());
    lines.extend(cause.map(|it| labelled(CYAN, "cause", &it.message)));
    lines
}

pub fn labelled(colour: Style, label: &str, text: &str) -> String {
    format!("{} {}\n", paint(colour.bold(), &format!("{label}:")), plain(text))
}

pub fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("  {line}\n")).collect();
    if body.is_empty() { body } else { format!("{}\n{body}", paint(BOLD, title)) }
}

pub fn diff(diff: &str) -> String {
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

pub fn verdict(gate: &Gate) -> String {
    gate_line(gate.status.name(), gate.name, &gate.detail)
}

pub fn gate_line(status: &str, name: &str, detail: &str) -> String {
    let colour = match status {
        "passed" => GREEN,
        "failed" => RED,
        _ => YELLOW,
    };
    format!("{} {name:<14} {}", paint(colour, &format!("{status:<7}")), plain(detail))
}

pub fn suspects(report: &Report, most: usize) -> String {
    let lines = report.suspects.iter().take(most).map(|suspect| {
        let place = paint(CYAN, &format!("{}:{}", suspect.file, suspect.line));
        let why = paint(DIM, &format!("{}: {}", suspect.symbol, suspect.reasons.join("; ")));
        let code = regreen_core::secrets::shortened(&suspect.code, 80);
        format!("{:.2}  {place}  {}\n        {why}", suspect.score, plain(&code))
    });
    section("Suspects", lines)
}

pub fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

pub fn footer(message: &str, notes: &[String]) -> String {
    let notes = notes.iter().map(|note| format!("{} {}\n", paint(YELLOW, "note:"), plain(note)));
    (!message.is_empty()).then(|| plain(message) + "\n").into_iter().chain(notes).collect()
}

pub fn verification(SpecReport { checked, .. }: &SpecReport) -> String {
    let colour = match checked.verification {
        Verification::Refuted => RED,
        Verification::Unverified => YELLOW,
        _ => GREEN,
    };
    format!(
        "{} {}",
        paint(colour.bold(), &format!("{}:", checked.standing())),
        paint(Style::new(), &checked.detail)
    )
}
