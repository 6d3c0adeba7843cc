//! `regreen sketch`.

use regreen_api::{Archive, Engines, IndexedProject, KeptCase, doubts_about, json, read_sketch};
use regreen_core::{Error, Result};
use regreen_sketch::{Clause, SKETCH, Scope, Shape};
use serde_json::{Value as Json, json};

use crate::answer::Answer;
use crate::arguments::{Common, SketchCommand};
use crate::bar::Bar;
use crate::text::{BOLD, DIM, footer, joined, paint, plain};
use crate::{case, repair};

pub fn run(command: &SketchCommand, common: &Common) -> Result<Answer> {
    match command {
        SketchCommand::Show { symbol } => show(symbol.as_deref(), common),
        SketchCommand::Rebuild { symbol, apply, effort, sources } => {
            let mut request = common.request(&[])?;
            effort.override_in(&mut request.workspace.settings);
            (request.seed, request.engines) = (effort.seed, Engines::choose(&sources.choice())?);
            let report = regreen_api::rebuild(&request, symbol, &Bar::new())?;
            let mut answer = repair::answer(&report, &request.workspace.root, common);
            match &report.patch {
                Some(patch) if *apply => repair::apply(&request, &report, patch, &mut answer),
                Some(_) => {
                    answer.text += "\nNothing was changed. Run again with --apply to write the patch.\n"
                }
                None if report.guesses.is_empty() => {}
                None => answer.text += &crate::screen::next_steps(&report),
            }
            Ok(answer)
        }
    }
}

fn show(symbol: Option<&str>, common: &Common) -> Result<Answer> {
    let request = common.request(&[])?;
    let root = &request.workspace.root;
    let (sketch, stored) = (read_sketch(root)?.unwrap_or_default(), Archive(&request).stored()?);
    let graph = IndexedProject::open(None, &common.options(), |_| {
        sketch.clauses().next().is_some() || symbol.is_some()
    })?
    .graph;
    let place = |site: regreen_graph::Site| {
        Some((request.workspace.relative(site.symbol.file().as_ref())?, site.symbol.name().to_owned()))
    };
    let clauses: Vec<&Clause> = match symbol
        .map(|name| (name, Vec::from_iter(graph.definitions(name).into_iter().filter_map(place))))
    {
        None => sketch.clauses().collect(),
        Some((name, places)) if places.is_empty() => {
            return Err(Error::NotFound(format!(
                "{} has no definition for {name}. Check the name.",
                root.display()
            )));
        }
        Some((_, places)) => sketch.governing(&places),
    };
    let cases_of =
        |clause: &Clause| Vec::from_iter(stored.cases.iter().filter(|it| it.clause() == Some(&clause.id)));
    let mut notes: Vec<String> =
        doubts_about(&sketch, &graph, root).iter().map(|it| it.in_file(SKETCH).to_string()).collect();
    notes.extend(stored.conflicts.iter().map(|it| it.describe()));
    let message = match (clauses.len(), symbol) {
        (0, Some(name)) => format!("No clause governs {name}."),
        (0, None) => format!("There is no clause in {SKETCH}. Write one, or approve a case."),
        _ => String::new(),
    };
    let text = clauses.iter().map(|it| written(it, &cases_of(it))).chain([footer(&message, &notes)]);
    let clauses: Json = clauses.iter().map(|it| fields(it, &cases_of(it))).collect();
    Ok(Answer {
        text: joined(text.collect()),
        json: json!({ "schema": 1, "file": SKETCH, "clauses": clauses, "notes": notes }),
        status: 0,
    })
}

/// How a patch is held to it.
fn checks(clause: &Clause, cases: &[&KeptCase]) -> Vec<&'static str> {
    let has_a_case = cases.iter().any(|it| it.is_approved());
    let all = [
        ("shapes", !clause.forbidden.is_empty()),
        ("paths", !clause.forbidden_paths.is_empty()),
        ("cases", has_a_case),
        ("model", clause.is_narrative(has_a_case)),
    ];
    all.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name).collect()
}

fn written(clause: &Clause, cases: &[&KeptCase]) -> String {
    let body = clause.text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(plain);
    let checks = match checks(clause, cases).join(", ").replace("model", "a model") {
        none if none.is_empty() => "Shown to the fixer, and not checked.".into(),
        some => format!("Checked by {some}."),
    };
    let lines = body.chain([paint(DIM, &checks)]).chain(cases.iter().map(|it| case::line(it)));
    paint(BOLD, &format!("{}: {}", clause.id, clause.title))
        + "\n"
        + &lines.map(|line| format!("  {line}\n")).collect::<String>()
}

fn fields(clause: &Clause, cases: &[&KeptCase]) -> Json {
    let scopes = |all: &[Scope]| all.iter().map(|it| &*it.text).collect::<Json>();
    let shapes = |all: &[Shape]| all.iter().map(|it| &*it.text).collect::<Json>();
    json!({
        "id": clause.id,
        "title": clause.title,
        "line": clause.line,
        "text": clause.text,
        "scope": scopes(&clause.scope),
        "anchors": clause.anchors,
        "forbid": shapes(&clause.forbidden),
        "permit": shapes(&clause.permitted),
        "forbid_paths": scopes(&clause.forbidden_paths),
        "prompts": clause.prompts,
        "checks": checks(clause, cases),
        "cases": cases.iter().map(|it| json::case_fields(it)).collect::<Json>(),
    })
}
