//! `regreen eval`.

use regreen_core::Result;
use regreen_eval::{Measure, Options, evaluate};

use crate::answer::Answer;
use crate::arguments::{Common, Eval};
use crate::output::tell;
use crate::signals::on_signals;
use crate::text::plain;

pub fn run(arguments: &Eval, common: &Common) -> Result<Answer> {
    let measure = match arguments {
        Eval { locate: true, .. } => Measure::Suspects,
        Eval { causes: true, .. } => Measure::Causes,
        Eval { gates: true, .. } => Measure::Gates,
        Eval { specs: true, .. } => Measure::Specs,
        _ => Measure::Repairs,
    };
    let options = Options {
        measure,
        only: arguments.only.clone(),
        python: common.python.clone(),
        budget: arguments.effort.budget,
        jobs: arguments.effort.jobs,
        seed: arguments.effort.seed,
        sources: arguments.sources.choice(),
        repeats: arguments.repeats,
        agreement: arguments.agreement,
        against_no_spec: arguments.against_no_spec,
        answers_questions: arguments.answer,
        cancel: on_signals(),
        tell: |line| tell(&plain(line)),
    };
    let scores = evaluate(&arguments.manifest, &options)?;
    Ok(Answer { text: plain(&scores.text), json: scores.json, status: 0 })
}
