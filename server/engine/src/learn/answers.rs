//! A person's answer to a repair's question, as an approved case.

use regreen_backend::Words;
use regreen_backend::conventions::{steps_before, steps_that_expect, steps_that_rule_out};
use regreen_core::{Error, Result};
use regreen_memory::History;
use regreen_sketch::WrongPatch;

use super::archive::{Archive, case_text};
use crate::report::Question;
use crate::stored::{KeptCase, read_sketch};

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
        read_sketch(self.root()).and_then(|_| self.stored())?;
        let function =
            question.input.rsplit_once('(').map_or("", |(head, _)| head.trim_start_matches("list("));
        let others = question.choices.iter().enumerate().filter(|(at, _)| answer != Answer::Choice(*at));
        let wrong =
            others.flat_map(|(_, choice)| &choice.code).filter_map(|text| WrongPatch::parse(text).ok());
        let id =
            self.keep(function.split('(').next().unwrap_or_default(), &feature_for(question, answer), wrong)?;
        let review = self.review_without_a_model(&id)?;
        let case = self.approve(&review)?;
        // The case is what counts, and it is kept.
        let _ = run.map(|run| History::open(&self.0.state, self.root())?.close_question(run));
        Ok((case, review.diff))
    }
}

fn feature_for(question: &Question, answer: Answer) -> String {
    let call = &question.input;
    let all: Vec<&Words> = question.choices.iter().map(|choice| &choice.words).collect();
    let mut actions = steps_before(&all);
    let mut tempting = Vec::new();
    let name = match answer {
        Answer::Choice(at) => {
            let Words { result, raises, .. } = all[at];
            actions.extend(steps_that_expect(call, all[at]));
            let wrong =
                all.iter().enumerate().filter(|(other, words)| *other != at && !words.raises && !raises);
            tempting.extend(wrong.map(|(_, words)| &words.result).filter(|result| !result.contains('`')));
            format!("{call} {} {result}", if *raises { "raises" } else { "returns" })
        }
        Answer::NoneOfThese => {
            let (steps, results) = steps_that_rule_out(call, &all, &question.tests);
            actions.extend(steps);
            format!("{call} gives none of {}", results.join(", "))
        }
    };
    let but_not: String = tempting.iter().map(|result| format!("    But not `{result}`\n")).collect();
    case_text(&name, &[FROM_A_QUESTION.to_owned()], &question.tests, &name, &actions) + &but_not
}
