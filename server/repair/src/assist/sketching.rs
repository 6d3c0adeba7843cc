//! Having a model draft a case's revision of the sketch. It takes effect only if a person approves it.

use regreen_model::{Part, Prompt, Question, Role, Template, digest, fenced_in};
use regreen_sketch::{Revision, SKETCH, Sketch};
use regreen_trial::Result;

use super::clauses::clauses;
use super::counsel::Counsel;
use super::excerpts::fenced;
use crate::atlas::Atlas;
use crate::{Report, Request};

const MOST_IDS: usize = 100;

/// `symbols` are what the case calls. `None` without a model, or with a note on why its draft is of no use.
pub(crate) fn draft_a_clause(
    request: &Request,
    case: &str,
    symbols: &[String],
    sketch: &Sketch,
    report: &mut Report,
) -> Result<Option<Revision>> {
    if !request.engines.has(Role::Architect) {
        return Ok(None);
    }
    let lab = crate::secrets::open_a_lab(request.workspace.clone(), request)?;
    let (atlas, counsel) =
        (Atlas::new(&lab, request.graph.as_ref(), &request.cancel), Counsel::new(&lab, request));
    let privacy = counsel.privacy();
    let mut own = lab
        .snapshot()
        .files()
        .map(|(path, _)| path)
        .filter(|it| it.starts_with(regreen_sketch::CASES) || *it == SKETCH);
    if let Some(path) = own.find(|it| !privacy.may_send(it)) {
        report.note(format!(
            "{path} is ignored or looks secret, so the revision was drafted from the case alone."
        ));
        return Ok(None);
    }
    let sites = symbols.iter().flat_map(|name| atlas.graph.definitions(name));
    let places = sites
        .filter_map(|it| Some((atlas.relative(it.symbol.file())?.to_owned(), it.symbol.name().to_owned())));
    let mut evidence =
        clauses(&sketch.governing(&Vec::from_iter(places.chain([Default::default()]))), privacy);
    evidence.push(Part { heading: "The case", text: fenced("gherkin", case), rank: 0 });
    let ids: Vec<&str> = sketch.clauses().take(MOST_IDS).map(|it| &*it.id).collect();
    let scope: Vec<String> = symbols.iter().map(|it| format!("`{it}`")).collect();
    let or = |text: String, other: &str| if text.is_empty() { other.into() } else { text };
    let values = vec![
        ("ids", or(ids.join(", "), "(there is none yet)")),
        ("scope", or(scope.join(", "), "`FUNCTION`")),
    ];
    let question = Question {
        name: format!("clause-{}", digest(evidence.iter().map(|it| &*it.text))),
        role: Role::Architect,
        prompt: Prompt { template: Template::Sketcher, evidence, values, attempt: None },
        temperature: 0.2,
    };
    let revision = counsel.ask(&question, counsel.deadline())?.and_then(|reply| {
        let read = reply
            .answer()
            .and_then(|text| Revision::towards(&fenced_in(text), sketch).map_err(|problem| problem.message));
        let outcome =
            read.as_ref().map_or_else(|why| format!("discarded: {why}"), |it| format!("drafted `{}`", it.id));
        counsel.note(&question.name, Some(Role::Architect), &reply, outcome);
        read.map_err(|why| format!("Its reply is of no use: {}.", why.trim_end_matches('.')))
    });
    counsel.tell(report);
    Ok(revision
        .map_err(|why| {
            report.note(format!("The revision was drafted from the case, and not by the model. {why}"))
        })
        .ok())
}
