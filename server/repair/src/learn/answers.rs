//! A person's answer to a repair's question, as an approved case.

use regreen_memory::History;
use regreen_sketch::WrongPatch;
use regreen_spec::{Draft, Role};
use regreen_syntax::Grammar;
use regreen_trial::{Action, Error, Result, Verb, Words};

use super::{Archive, KeptCase};
use crate::selector::file_of;
use crate::{Engines, Question, Request};

pub(super) const FROM_A_QUESTION: &str =
    "Patches that pass the tests differed on this input, and a person said which is right.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A position among the choices.
    Choice(usize),
    NoneOfThese,
}

impl Archive<'_> {
    /// The open question of a run.
    pub fn question(&self, run: i64) -> Result<Question> {
        let open = History::open(&self.0.state, self.root())?
            .run(run)?
            .question
            .and_then(|it| serde_json::from_value(it).ok());
        open.ok_or_else(|| {
            Error::NotFound(format!(
                "Run {run} has no open question. To change an answer, find it with `regreen case list`, reject it, and repair again."
            ))
        })
    }

    /// Closes the run's question, and keeps the patches that gave other results as wrong. Also gives the diff of
    /// the sketch, which only repeats the answer: no model has a hand in it.
    pub fn answer(
        &self,
        run: Option<i64>,
        question: &Question,
        answer: Answer,
    ) -> Result<(KeptCase, String)> {
        self.refuse_a_program()?;
        super::read_sketch(self.root()).and_then(|_| self.shelf())?;
        let function =
            question.input.rsplit_once('(').map_or("", |(head, _)| head.trim_start_matches("list("));
        let others = question.choices.iter().enumerate().filter(|(at, _)| answer != Answer::Choice(*at));
        let wrong =
            others.flat_map(|(_, choice)| &choice.code).filter_map(|text| WrongPatch::parse(text).ok());
        let id =
            self.keep(function.split('(').next().unwrap_or_default(), &feature_for(question, answer), wrong)?;
        let review = Archive(&Request { engines: Engines::default(), ..self.0.clone() }).review(&id)?;
        let case = self.approve(&review)?;
        // The case is what counts, and it is kept.
        let _ = run.map(|run| History::open(&self.0.state, self.root())?.close_question(run));
        Ok((case, review.diff))
    }
}

fn feature_for(question: &Question, answer: Answer) -> String {
    let (call, all) = (&question.input, question.choices.iter().map(|choice| &choice.words));
    let mut imports: Vec<&str> = all.clone().flat_map(|words| &words.imports).map(String::as_str).collect();
    imports.sort_unstable();
    imports.dedup();
    let act = |verb, code: String| Action { verb, code };
    let mut actions = Vec::from_iter(
        (!imports.is_empty())
            .then(|| act(Verb::Given, format!("from {} import {}", question.module, imports.join(", ")))),
    );
    actions.extend(question.choices[0].words.given.iter().cloned());
    let is_python =
        question.tests.iter().all(|it| Grammar::of(file_of(it)).is_none_or(|it| it == Grammar::Python));
    let (name, mut tempting) = match answer {
        Answer::Choice(at) => {
            let Words { result, raises, is_inexact, .. } = &question.choices[at].words;
            actions.extend(is_inexact.then(|| act(Verb::Given, "from math import isclose".into())));
            actions.push(act(Verb::When, call.clone()));
            actions.push(match (raises, is_inexact) {
                (true, _) => act(Verb::Raises, result.clone()),
                (_, true) => act(Verb::Holds, format!("isclose(result, {result})")),
                _ => act(Verb::Returns, result.clone()),
            });
            let wrong = all.enumerate().filter(|(other, words)| *other != at && !words.raises && !raises);
            (
                format!("{call} {} {result}", if *raises { "raises" } else { "returns" }),
                wrong.map(|(_, words)| &words.result).collect(),
            )
        }
        Answer::NoneOfThese if !is_python => {
            let results: Vec<&str> =
                all.filter(|words| !words.raises).map(|words| words.result.as_str()).collect();
            actions.push(act(Verb::When, call.clone()));
            actions.push(act(Verb::RaisesNothing, String::new()));
            actions.extend(results.iter().map(|result| act(Verb::Not, (*result).into())));
            (format!("{call} gives none of {}", results.join(", ")), Vec::new())
        }
        Answer::NoneOfThese => {
            // The right behaviour may well be an error.
            actions.push(act(
                Verb::When,
                format!("try:\n    result = {call}\nexcept Exception as error:\n    result = type(error)"),
            ));
            let results: Vec<&str> = all.map(|words| words.result.as_str()).collect();
            actions.push(act(Verb::Holds, format!("result not in [{}]", results.join(", "))));
            (format!("{call} gives none of {}", results.join(", ")), Vec::<&String>::new())
        }
    };
    let description = [FROM_A_QUESTION.to_owned()];
    let draft = Draft {
        name: &name,
        description: &description,
        tests: &question.tests,
        scenarios: vec![(&name, Role::Preserves, &actions)],
    };
    tempting.retain(|result| !result.contains('`'));
    draft.write().0.replacen("\n  @preserves", "", 1)
        + &tempting.iter().map(|result| format!("    But not `{result}`\n")).collect::<String>()
}
