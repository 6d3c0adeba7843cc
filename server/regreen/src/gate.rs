//! `regreen gate`: a verdict on the working tree, or on a diff.

use regreen_api::{Engines, Outcome, Report, Request, TreeFinding, TreeVerdict, json};
use regreen_audit::GateStatus;
use regreen_core::{Result, counted};
use regreen_sketch::SKETCH;

use crate::annotations::annotations;
use crate::answer::{Answer, status_of};
use crate::arguments::{Common, Gate};
use crate::bar::Bar;
use crate::input::read_patch;
use crate::keys::confirm;
use crate::output::print;
use crate::signals::on_signals;
use crate::text::{self, CYAN, DIM, GREEN, RED, YELLOW, footer, joined, paint, plain, section};

const MOST_FINDINGS: usize = 10;
const MOST_UNTESTED: usize = 5;

pub fn run(arguments: &Gate, common: &Common) -> Result<Answer> {
    let request = request(arguments, common)?;
    if let Some(patch) = &arguments.patch {
        let report = regreen_api::gate(&request, &read_patch(patch)?, &Bar::new())?;
        return Ok(Answer {
            text: text::gate(&report),
            json: json::gate(&report),
            status: status_of(&report),
        });
    }
    let mut report = regreen_api::gate_tree(&request, &arguments.tree.comparison(), &Bar::new())?;
    if let Some(ids) = &arguments.tree.accept
        && (!common.can_ask() || is_confirmed(&request, &report, ids)?)
    {
        report = regreen_api::accept(&request, report, ids)?;
    }
    let mut text = shown(&report, arguments, common);
    if arguments.tree.github {
        text = annotations(&report) + &text;
    }
    Ok(Answer { text, json: json::gate(&report), status: status_of(&report) })
}

pub fn request(arguments: &Gate, common: &Common) -> Result<Request> {
    let mut request = match arguments.patch {
        Some(_) => common.request(&arguments.tests)?,
        None => common.options().request_here(&arguments.tests, on_signals())?,
    };
    request.workspace.settings.specs &= !arguments.no_spec;
    request.reference = arguments.reference.revision.clone();
    // A model has only the sketch to judge by.
    if request.workspace.root.join(SKETCH).exists() {
        request.engines = Engines::choose(&arguments.model.choice())?;
    }
    Ok(request)
}

/// A terminal is shown what it is about to accept, unless it has named each finding.
fn is_confirmed(request: &Request, report: &Report, ids: &[String]) -> Result<bool> {
    let routine = Vec::from_iter(report.tree.iter().flat_map(TreeVerdict::open).filter(|it| it.is_routine()));
    if !ids.is_empty() || routine.is_empty() {
        return Ok(true);
    }
    print(&String::from_iter(routine.iter().map(|it| finding(it))));
    confirm(&format!("\nAccept {}?", counted(routine.len(), "change")), &request.cancel)
}

fn shown(report: &Report, arguments: &Gate, common: &Common) -> String {
    let (tree, is_verbose) = (report.tree.clone().unwrap_or_default(), common.verbose);
    let colour = if report.outcome == Outcome::Accepted { GREEN } else { RED };
    let at_most = |most: usize, mut lines: Vec<String>| {
        if !is_verbose && lines.len() > most {
            let more = lines.split_off(most).len();
            lines.push(paint(DIM, &format!("and {more} more; --verbose lists all")) + "\n");
        }
        lines
    };
    let accepted = tree.accepted().map(|it| {
        plain(&format!("{} ({})", one_line(&it.describe()), it.accepted_by.as_deref().unwrap_or_default()))
    });
    let untested = tree
        .untested
        .iter()
        .map(|it| format!("{}  {}", paint(CYAN, &format!("{}:{}", it.file, it.line)), plain(&it.message)));
    let gates = report.gates().iter().filter(|it| {
        is_verbose
            || (it.status == GateStatus::Skipped && it.name == "sketch" && it.detail.contains("not judged"))
    });
    joined(vec![
        paint(colour.bold(), &one_line(&report.message)) + "\n",
        at_most(MOST_FINDINGS, tree.open().map(finding).collect()).concat(),
        section("Accepted in .regreen/accepted", accepted),
        section(
            "Could be wrong without a test noticing",
            at_most(MOST_UNTESTED, untested.collect()).into_iter().map(|it| it.trim_end().into()),
        ),
        section("Gates", gates.map(|it| text::gate_line(it.status.name(), it.name, &it.detail))),
        text::unanswered(report),
        footer(&next_step(&tree, arguments), &Vec::from_iter(report.notes.iter().map(|it| one_line(it)))),
    ])
}

fn finding(it: &TreeFinding) -> String {
    let id = it.id.iter().map(|id| paint(DIM, &format!("  [{id}]")));
    let place = paint(CYAN, &one_line(&format!("{}:{}", it.file, it.line)));
    format!(
        "{} {place}{}\n  {}\n",
        paint(YELLOW.bold(), it.gate),
        String::from_iter(id),
        plain(&one_line(&it.message))
    )
}

fn next_step(tree: &TreeVerdict, arguments: &Gate) -> String {
    let base = arguments.tree.base.as_ref().and(tree.base.as_ref()).map(|it| format!(" --base {}", &it[..7]));
    let command = format!(
        "regreen gate{}{} --accept",
        String::from_iter(base),
        if arguments.tree.staged { " --staged" } else { "" }
    );
    let mut steps = Vec::new();
    if tree.open().any(|it| it.gate == "suite" && it.test.is_some()) {
        steps.push("`regreen repair` looks for a patch.".into());
    }
    if tree.open().any(TreeFinding::is_routine) {
        steps.push(format!("If these changes are meant, a person can accept them once: {command}"));
    }
    if let Some(id) = tree.open().filter(|it| !it.is_routine()).find_map(|it| it.id.as_ref()) {
        steps.push(format!("If a rule is mistaken, a person can accept its finding: {command} {id}"));
    }
    if arguments.tree.accept.is_some() && tree.accepted().next().is_some() {
        steps.push("Run `git add .regreen/accepted`, and commit that with the change.".into());
    }
    steps.join("\n")
}

/// No text of the project may begin a line, where a CI runner could take it for a command.
fn one_line(text: &str) -> String {
    Vec::from_iter(text.split(['\n', '\r']).map(str::trim).filter(|it| !it.is_empty())).join(" ")
}
