//! A repair as the description of a pull request.

use std::fmt::Write;
use std::path::Path;

use regreen_api::{Patch, Report};
use regreen_core::secrets::redact;
use regreen_core::{Error, Result};
use regreen_workspace::replace;
use serde_json::Value as Json;

const GATES: &str = "| gate | status | detail |\n|---|---|---|\n";

/// Fails before the repair for what would stop the report after it.
pub fn check_path(file: &Path) -> Result<()> {
    let has_a_folder = file.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir());
    let refuse = |why: &str| Err(Error::Usage(format!("The report cannot go to {}{why}", file.display())));
    let is_source = regreen_syntax::Grammar::of(&file.to_string_lossy()).is_some();
    if !has_a_folder || file.is_dir() || is_source {
        refuse(". Name a Markdown file in a folder that exists.")
    } else if file.is_file()
        && !std::fs::read_to_string(file).is_ok_and(|it| it.is_empty() || is_a_report(&it))
    {
        refuse(": that file is no earlier report, and would be lost. Name a new file.")
    } else {
        Ok(())
    }
}

fn is_a_report(text: &str) -> bool {
    text.starts_with("## No patch\n\n") || (text.starts_with("## ") && text.contains(GATES))
}

/// Gives what to tell a person, and a program.
pub fn write(file: &Path, report: &Report) -> Result<(String, Json)> {
    check_path(file)?;
    if file.exists() && !file.is_file() {
        // A pipe or a device, such as /dev/stdout.
        std::fs::write(file, redact(&page(report))).map_err(Error::io("write", file))?;
    } else {
        replace(&std::path::absolute(file).map_err(Error::io("write", file))?, &page(report))?;
    }
    Ok((format!("The report is in {}.", file.display()), file.to_string_lossy().into()))
}

fn page(report: &Report) -> String {
    let patch = report.best_patch();
    let title = patch.map_or("No patch", |patch| &patch.summary);
    let part = match report {
        _ if report.partial.is_some() => "Only in part: ",
        _ if !report.guesses.is_empty() => "Unconfirmed: ",
        _ => "",
    };
    let mut page = format!("## {part}{}\n\n{}\n", prose(title), prose(&report.message));
    let mut add = |heading: &str, body: String| {
        let _ = (!body.is_empty()).then(|| write!(page, "\n### {heading}\n\n{body}"));
    };
    let failure = report
        .failure
        .iter()
        .filter(|_| report.parts.is_empty())
        .map(|failure| fenced("text", &format!("{}\n{failure}", report.targets.join("\n"))));
    add("The failure", failure.collect());
    add(
        "The cause",
        report.cause.iter().filter(|_| report.parts.is_empty()).map(|it| prose(&it.message) + "\n").collect(),
    );
    let cause = |part: &Report| format!("- {}: {}\n", prose(&part.targets.join(", ")), prose(part.gist()));
    add("The causes", report.parts.iter().map(cause).collect());
    let shown = |patch: &Patch| {
        let doubt = patch.doubt.iter().map(|doubt| format!("**Doubt:** {}\n\n", prose(doubt)));
        doubt.chain([fenced("diff", &patch.diff())]).collect::<String>()
    };
    add("The patch", patch.filter(|_| report.guesses.is_empty()).map(shown).unwrap_or_default());
    for (number, guess) in (1..).zip(&report.guesses) {
        add(&format!("Guess {number}: {}", prose(&guess.summary)), shown(guess));
    }
    let spec = report.spec.iter().map(|it| &it.checked);
    add(
        "The spec",
        spec.map(|it| {
            format!("It is {}. {}\n\n{}", it.standing(), prose(&it.detail), fenced("gherkin", &it.text))
        })
        .collect(),
    );
    let rows: String = report
        .gates()
        .iter()
        .map(|gate| format!("| {} | {} | {} |\n", gate.name, gate.status.name(), prose(&gate.detail)))
        .collect();
    add("Gates", if rows.is_empty() { rows } else { format!("{GATES}{rows}") });
    let confidence = report
        .confidence
        .iter()
        .map(|it| format!("Confidence is {}: {}.", it.level.name(), it.reasons.join("; ")));
    let radius =
        report.patch.iter().map(|patch| format!("It could affect {}.", patch.blast_radius.describe()));
    let author = report.patch.iter().map(|patch| {
        format!("It was written by {}.", patch.author.as_deref().unwrap_or("regreen's search, with no model"))
    });
    let doubts = report
        .outdated
        .iter()
        .map(|it| it.why.clone())
        .chain(report.question.iter().map(|it| format!("Still open: {}", it.text())))
        .chain(report.views.iter().map(|it| it.sentence()));
    add(
        "Evidence",
        confidence
            .chain(doubts)
            .chain(radius)
            .chain(author)
            .map(|line| format!("- {}\n", prose(&line)))
            .collect(),
    );
    page
}

/// The project's text must not become markup, a link or a mention.
fn prose(text: &str) -> String {
    let escaped = |c: char| match c {
        '\n' | '\r' => " ".into(),
        '@' | '#' => format!("{c}&#8203;"),
        _ if "\\`*_[]<>|~&$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    let piece = |(at, piece): (usize, &str)| match at % 2 == 1
        && !piece.is_empty()
        && !piece.contains(['|', '\n', '\r'])
    {
        true => format!("`{piece}`"),
        false => piece.chars().map(escaped).collect(),
    };
    // An escape could hide a secret from the writer.
    redact(text).split('`').enumerate().map(piece).collect()
}

fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(3.max(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or_default()));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}
