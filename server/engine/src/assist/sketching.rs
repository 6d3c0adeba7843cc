//! Having a model draft a case's revision of the sketch. It takes effect only if a person approves it.

use std::sync::Arc;

use regreen_core::{Result, digest_texts};
use regreen_model::{Part, Prompt, Question, Role, Template, fenced_in};
use regreen_sketch::{Revision, SKETCH, Sketch};

use super::clauses::clauses;
use crate::index::Index;
use crate::models::{Errand, ModelClient, Transcript, fenced};
use crate::request::Request;
use crate::snapshot::open_backend;

const MOST_IDS: usize = 100;

/// `symbols` are what the case calls. There is no revision without a model, or where a note says why.
pub(crate) fn draft_a_clause(
    request: &Request,
    case: &str,
    symbols: &[String],
    sketch: &Sketch,
) -> Result<(Option<Revision>, Transcript)> {
    if !request.engines.has(Role::Architect) {
        return Ok((None, Transcript::default()));
    }
    let backend = open_backend(request.workspace.clone(), request)?;
    let (index, models) = (
        Index::new(&*backend, request.graph.clone(), &request.cancel),
        ModelClient::new(Arc::clone(&backend), request),
    );
    let privacy = models.privacy();
    let mut own = backend
        .snapshot()
        .files()
        .map(|(path, _)| path)
        .filter(|it| it.starts_with(regreen_sketch::CASES) || *it == SKETCH);
    if let Some(path) = own.find(|it| !privacy.may_send(it)) {
        models.note(format!(
            "{path} is ignored or looks secret, so the revision was drafted from the case alone."
        ));
        return Ok((None, models.transcript()));
    }
    let sites = symbols.iter().flat_map(|name| index.graph.definitions(name));
    let places = sites
        .filter_map(|it| Some((index.relative(it.symbol.file())?.to_owned(), it.symbol.name().to_owned())));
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
        name: format!("clause-{}", digest_texts(evidence.iter().map(|it| &*it.text))),
        role: Role::Architect,
        prompt: Prompt { template: Template::Sketcher, evidence, values, turns: Vec::new() },
        temperature: 0.2,
    };
    let question = Errand::Model(question);
    let revision = models.ask(&models.with_all_the_time(), &question)?.and_then(|reply| {
        let read = reply
            .answer()
            .and_then(|text| Revision::towards(&fenced_in(text), sketch).map_err(|problem| problem.message));
        let outcome =
            read.as_ref().map_or_else(|why| format!("discarded: {why}"), |it| format!("drafted `{}`", it.id));
        models.conclude(&question, &reply, outcome);
        read.map_err(|why| format!("Its reply is of no use: {}.", why.trim_end_matches('.')))
    });
    if let Err(why) = &revision {
        models.note(format!("The revision was drafted from the case, and not by the model. {why}"));
    }
    Ok((revision.ok(), models.transcript()))
}
