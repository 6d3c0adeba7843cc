//! A repair on one screen: what broke and why, the patch, and the evidence in brief.

use regreen_api::json::question_id;
use regreen_api::{Outcome, Patch, Question, Report};
use regreen_audit::GateStatus;
use regreen_core::counted;
use regreen_core::secrets::shortened;

use crate::arguments::Detail;
use crate::evidence;
use crate::text::{
    BOLD, CYAN, DIM, GREEN, YELLOW, colour_of, diff, footer, guess, headline, joined, labelled, one_line,
    paint, plain, section, unanswered,
};

const MOST_NOTES: usize = 3;
const MOST_LINES_OF_A_GUESS: usize = 4;
const MOST_SUSPECTS: usize = 3;

pub fn repair(report: &Report, detail: Detail) -> String {
    let mut sections = vec![headline(report) + &place_of_the_fault(report)];
    sections.push(section("Causes", report.parts.iter().map(part)));
    match (&report.guesses[..], report.best_patch(), detail) {
        ([], Some(best), _) => sections.push(patch(best)),
        (guesses @ [_, _, ..], _, Detail::OneScreen) => sections.push(guesses_in_brief(guesses)),
        (guesses, ..) => {
            sections.extend((1..).zip(guesses).map(|(at, it)| guess(at, &it.summary, &it.diff(), &it.doubt)))
        }
    }
    let mut notes = report.notes.clone();
    if detail == Detail::OneScreen && notes.len() > MOST_NOTES {
        let more = notes.split_off(MOST_NOTES - 1).len();
        notes.push(format!("--verbose has {more} more."));
    }
    sections.push(match detail {
        Detail::OneScreen => evidence_in_brief(report),
        Detail::Verbose => evidence::in_full(report),
    });
    let views = report.views.iter().map(|it| plain(&it.sentence()));
    sections.extend([unanswered(report), section("A model's view, which approves nothing", views)]);
    notes.extend(report.offer_of_helpers());
    sections.push(footer("", &notes));
    sections.extend(report.question.iter().map(|it| choices(it, report)));
    joined(sections)
}

/// What the user can do with a repair that has written nothing.
pub fn next_steps(report: &Report) -> String {
    let mut steps = Vec::new();
    match report.run {
        Some(run) if report.patch.is_some() => {
            steps.push(format!("`regreen apply {run}` writes the patch, as --apply does at once."))
        }
        None if report.patch.is_some() => steps.push("Run again with --apply to write the patch.".into()),
        Some(run) if !report.guesses.is_empty() => {
            let answer = format!(
                "Answer with `regreen answer {} NUMBER`, or `none`, and repair again.",
                question_id(run)
            );
            steps.extend(report.question.is_some().then_some(answer));
            steps.push(format!("If you judge a guess right, `regreen apply {run} --guess N` writes it."));
        }
        _ => {}
    }
    if report.partial.is_some() || !report.guesses.is_empty() {
        let mended = report.parts.iter().filter(|it| it.patch.is_some());
        steps.extend(mended.map(|it| format!("`regreen repair {} --apply` mends that cause.", named(it))))
    }
    let outdated = report.parts.iter().filter(|it| it.outdated.is_some());
    // With no test named, it would also take in those that a slip has broken.
    let update = match outdated.clone().count() < report.parts.len() {
        true => format!("regreen update-test {}", Vec::from_iter(outdated.map(named)).join(" ")),
        false => "regreen update-test".into(),
    };
    steps.extend(report.outdated.iter().map(|_| match report.outcome {
        Outcome::Outdated => {
            format!(
                "`{update}` updates the expected values. If the change itself is wrong, mend or revert it."
            )
        }
        _ => format!("If you meant that change, `{update}` brings the test up to date instead."),
    }));
    match steps.is_empty() {
        true => String::new(),
        false => format!(
            "\n{}",
            labelled(CYAN, "next", &format!("Nothing was changed. {}", steps.join("\n      ")))
        ),
    }
}

/// Its targets, as the words of a command.
fn named(report: &Report) -> String {
    plain(&shlex::try_join(report.targets.iter().map(String::as_str)).unwrap_or_default())
}

/// Without a change to blame, the line that a confirmed patch mends is all that is known of the cause.
fn place_of_the_fault(report: &Report) -> String {
    let patch = report.patch.as_ref().filter(|_| report.cause.is_none() && report.parts.is_empty());
    let place = patch.and_then(Patch::place);
    place
        .map(|(file, line)| labelled(CYAN, "cause", &format!("The fault is at {file}:{line}.")))
        .unwrap_or_default()
}

fn part(part: &Report) -> String {
    let question = part.question.as_ref().zip(part.run).map(|(question, run)| {
        format!("\n    {} See `regreen answer {}`.", question.text(), question_id(run))
    });
    let (tests, said) =
        (regreen_core::listed(&part.targets), part.gist().to_owned() + &question.unwrap_or_default());
    format!("{}\n    {}", paint(colour_of(part.outcome), &tests), plain(&said))
}

fn patch(patch: &Patch) -> String {
    let author = patch.author.as_ref().map(|author| match patch.left_out {
        0 => format!("By {author}.\n"),
        count => format!("By {author}, less {count} of its changes that no gate needs.\n"),
    });
    let doubt = patch.doubt.iter().map(|it| labelled(YELLOW, "doubt", it));
    let (summary, author) = (paint(BOLD, &patch.summary), paint(DIM, &author.unwrap_or_default()));
    format!("{summary}\n{author}{}{}", diff(&patch.diff()), String::from_iter(doubt))
}

/// Only the lines that each changes, and no doubt twice.
fn guesses_in_brief(guesses: &[Patch]) -> String {
    let mut text = String::new();
    for (at, guess) in guesses.iter().enumerate() {
        let place = guess.place().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
        text += &format!(
            "{}  {}\n",
            paint(BOLD, &format!("Guess {}: {}", at + 1, guess.summary)),
            paint(CYAN, &place)
        );
        let mut lines = guess.changed_lines();
        // The first is the one that is most often taken, so it is never cut.
        let more = if at > 0 { lines.split_off(lines.len().min(MOST_LINES_OF_A_GUESS)).len() } else { 0 };
        text += &diff(&lines.join("\n"));
        if more > 0 {
            text += &paint(DIM, &format!("and {}; --verbose has them\n", counted(more, "more line")));
        }
        let is_new = guesses[..at].iter().all(|it| it.doubt != guess.doubt);
        text.extend(guess.doubt.iter().filter(|_| is_new).map(|it| labelled(YELLOW, "doubt", it)));
    }
    text
}

fn evidence_in_brief(report: &Report) -> String {
    let Some(best) = report.best_patch() else { return why_none(report) };
    let others = best.gates.iter().filter(|it| it.status == GateStatus::Passed && it.name != "suite").count();
    let (subject, suite) = (if report.guesses.is_empty() { "It" } else { "Guess 1" }, best.suite());
    let others = counted(others, "other check");
    let mut words = match best.leaves_a_test_red() {
        true => format!("{subject} breaks no test ({suite}), and passes {others}."),
        false => format!("{subject} passes the whole suite ({suite}) and {others}."),
    };
    if let Some(it) = report.confidence.as_ref().filter(|_| report.patch.is_some()) {
        let reason = it.reasons.first().map(|it| format!(": {it}")).unwrap_or_default();
        words += &format!("\n          Confidence is {}{reason}.", it.level.name());
    }
    labelled(if report.patch.is_some() { GREEN } else { YELLOW }, "evidence", &words)
        + &String::from_iter(report.stats.cost().map(|it| labelled(DIM, "cost", &it)))
}

fn why_none(report: &Report) -> String {
    if report.outcome != Outcome::NotRepaired {
        return String::new();
    }
    let suspects = report.suspects.iter().take(MOST_SUSPECTS).map(|it| {
        format!("{}  {}", paint(CYAN, &format!("{}:{}", it.file, it.line)), plain(&shortened(&it.code, 80)))
    });
    let nearest = report.rejections.first().and_then(|it| {
        let gate = it.gates.iter().find(|gate| gate.has_failed())?;
        Some(labelled(YELLOW, "rejected", &one_line(&format!("{}, since {}", it.summary, gate.detail))))
    });
    joined(vec![section("Look first at", suspects), nearest.unwrap_or_default(), evidence::replies(report)])
}

/// The question, and each result beside the patches that give it.
fn choices(question: &Question, report: &Report) -> String {
    let patches: Vec<&Patch> = report.offers().collect();
    let lines = (1..).zip(&question.choices).map(|(number, choice)| {
        let named = |at: &usize| Some(format!("guess {}: {}", at + 1, patches.get(*at)?.summary));
        let mut summaries: Vec<String> = choice.patches.iter().filter_map(named).collect();
        summaries.extend(choice.patches.is_empty().then(|| "as it is now".into()));
        format!("[{number}] {}  {}", plain(&choice.result()), paint(DIM, &summaries.join("; ")))
    });
    section(&question.text(), lines)
}
