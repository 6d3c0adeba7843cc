//! The Architect writes a feature, and the Engineer mends the steps that do not run.

use std::collections::HashMap;

use regreen_core::{Result, counted};
use regreen_model::{Prompt, Question, Reply, Role, Template, feature_in};
use regreen_spec::{is_gherkin, weakening};

use super::context::PromptContext;
use crate::gate::Verifier;
use crate::models::fenced;
use crate::specify::{Authored, SpecReview};

const MOST_DRAFTS: usize = 2;
const TEMPERATURE: f64 = 0.3;

pub(super) struct Drafting<'d, 'l> {
    context: &'d PromptContext<'l>,
    evidence: Vec<regreen_model::Part>,
    has_an_engineer: bool,
    drafts: usize,
    /// All that has been replied so far.
    replies: Vec<String>,
    /// The draft that the Engineer has, with its author and its review.
    mending: Option<(String, String, SpecReview)>,
    best: Option<Authored>,
    last_objection: Option<String>,
}

impl<'d, 'l> Drafting<'d, 'l> {
    /// `None` without specs, for a case, which is its own spec, or where a scenario could not run.
    pub fn new(verifier: &Verifier, context: &'d PromptContext<'l>) -> Option<Self> {
        (verifier.specs.is_some()
            && verifier.request.case.is_none()
            && !verifier.red.fails_to_import
            && !verifier.red.needs_fresh_processes)
            .then(|| Self {
                context,
                evidence: context.evidence(verifier, 0),
                has_an_engineer: verifier.request.engines.has(Role::Engineer),
                drafts: 1,
                replies: Vec::new(),
                mending: None,
                best: None,
                last_objection: None,
            })
    }

    /// For the Architect. `attempt` is its last feature, and why that was refuted.
    pub fn question(&self, attempt: Option<(String, String)>) -> Question {
        self.to(Role::Architect, Template::Architect, Vec::new(), attempt)
    }

    /// Gives the next question, and what became of the reply.
    pub fn hear(&mut self, reply: &Reply, verifier: &mut Verifier) -> Result<(Option<Question>, String)> {
        self.replies.push(reply.text.clone());
        let feature =
            reply.answer().and_then(|text| feature_in(text).ok_or("the reply holds no feature".into()));
        let mut review = |text: &str, author: &str| match &mut verifier.specs {
            Some(specs) => specs.review(text, author, &verifier.red.targets),
            None => Ok(SpecReview::default()),
        };
        let (text, review, outcome) = match (self.mending.take(), feature) {
            (Some((text, author, unmended)), feature) => {
                match feature.and_then(|new| weakening(&text, &new).map_or(Ok(new), Err)) {
                    Ok(mended) => (mended.clone(), review(&mended, &author)?, None),
                    Err(why) => (text, unmended, Some(format!("discarded: {why}"))),
                }
            }
            (None, Err(why)) => {
                let refuted = vec![format!("{}{}.", why[..1].to_uppercase(), &why[1..])];
                (
                    reply.text.chars().take(2000).collect(),
                    SpecReview { refuted, ..SpecReview::default() },
                    None,
                )
            }
            (None, Ok(text)) => {
                let review = review(&text, &reply.author)?;
                if !review.broken.is_empty() && self.has_an_engineer && is_gherkin(&text) {
                    let values =
                        vec![("feature", fenced("gherkin", &text)), ("problems", list(&review.broken))];
                    let outcome = format!("does not run: {}", review.broken[0]);
                    self.mending = Some((text, reply.author.clone(), review));
                    return Ok((Some(self.to(Role::Engineer, Template::Engineer, values, None)), outcome));
                }
                (text, review, None)
            }
        };
        let objections = [review.refuted, review.broken].concat();
        let outcome = outcome.or_else(|| Some(format!("refuted: {}", objections.first()?)));
        let outcome =
            outcome.unwrap_or_else(|| counted(review.sound.as_ref().map_or(0, Authored::size), "scenario"));
        // The later is the better informed, unless it has lost most of what the earlier had.
        let is_better = |new: &Authored| {
            objections.is_empty() || self.best.as_ref().is_none_or(|old| 2 * new.size() > old.size())
        };
        self.best = review.sound.filter(is_better).or(self.best.take());
        self.last_objection = objections.first().cloned();
        self.drafts += 1;
        let is_wanted = !objections.is_empty() && self.drafts <= MOST_DRAFTS;
        Ok((is_wanted.then(|| self.question(Some((fenced("gherkin", &text), list(&objections))))), outcome))
    }

    /// Hands what stands to the specs. False if nothing does.
    pub fn finish(self, verifier: &mut Verifier) -> bool {
        let unmended = self.mending.and_then(|(.., review)| review.sound);
        let best = self.best.or(unmended).filter(|it| it.checked(&HashMap::new()).is_some());
        if let (None, Some(why)) = (&best, self.last_objection) {
            verifier.models.note(format!("The model's spec was dropped. {why}"));
        }
        verifier.specs.as_mut().zip(best).map(|(specs, best)| specs.adopt(best)).is_some()
    }

    fn to(
        &self,
        role: Role,
        template: Template,
        values: Vec<(&'static str, String)>,
        attempt: Option<(String, String)>,
    ) -> Question {
        Question {
            name: self.context.name(&format!("{}-{}", role.name(), self.drafts), &self.replies),
            role,
            prompt: Prompt { template, evidence: self.evidence.clone(), values, attempt },
            temperature: TEMPERATURE,
        }
    }
}

fn list(items: &[String]) -> String {
    items.iter().take(8).map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}
