//! The Architect writes a feature, and the Engineer mends the steps that do not run.

use std::collections::HashMap;

use regreen_core::{Result, counted};
use regreen_model::{Prompt, Question, Reply, Role, Template, Turn, feature_in};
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
    /// How many scenarios the spec has that stands.
    adopted: Option<usize>,
    last_objection: Option<String>,
    /// What would make the spec better.
    pub next: Option<Question>,
}

impl<'d, 'l> Drafting<'d, 'l> {
    /// `None` without specs, for a case, which is its own spec, or where a scenario could not run.
    pub fn new(verifier: &Verifier, context: &'d PromptContext<'l>) -> Option<Self> {
        let Verifier { specs, request, red, .. } = verifier;
        if specs.is_none() || request.case.is_some() || !red.runs_in_a_worker() {
            return None;
        }
        let mut drafting = Self {
            context,
            evidence: context.evidence(verifier, 0),
            has_an_engineer: request.engines.has(Role::Engineer),
            drafts: 1,
            replies: Vec::new(),
            mending: None,
            adopted: None,
            last_objection: None,
            next: None,
        };
        drafting.next = Some(drafting.to_the_architect(None));
        Some(drafting)
    }

    pub fn has_a_spec(&self) -> bool {
        self.adopted.is_some()
    }

    pub fn why_dropped(self) -> Option<String> {
        self.last_objection.filter(|_| self.adopted.is_none())
    }

    /// Hands what stands to the specs. Gives whether anything new does, and what became of the reply.
    pub fn hear(&mut self, reply: &Reply, verifier: &mut Verifier) -> Result<(bool, String)> {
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
                let mut review = review(&text, &reply.author)?;
                if !review.broken.is_empty() && self.has_an_engineer && is_gherkin(&text) {
                    let values =
                        vec![("feature", fenced("gherkin", &text)), ("problems", list(&review.broken))];
                    let outcome = format!("does not run: {}", review.broken[0]);
                    let is_new = self.adopted.is_none() && self.adopt(review.sound.take(), verifier);
                    self.last_objection = review.broken.first().cloned();
                    self.mending = Some((text, reply.author.clone(), review));
                    self.next = Some(self.to(Role::Engineer, Template::Engineer, values, None));
                    return Ok((is_new, outcome));
                }
                (text, review, None)
            }
        };
        let objections = [review.refuted, review.broken].concat();
        let outcome = outcome.or_else(|| Some(format!("refuted: {}", objections.first()?)));
        let outcome =
            outcome.unwrap_or_else(|| counted(review.sound.as_ref().map_or(0, Authored::size), "scenario"));
        // The later is the better informed, unless it has lost most of what the earlier had.
        let is_better =
            |new: &Authored| objections.is_empty() || self.adopted.is_none_or(|old| 2 * new.size() > old);
        let is_new = self.adopt(review.sound.filter(is_better), verifier);
        self.last_objection = objections.first().cloned();
        self.drafts += 1;
        if !objections.is_empty() && self.drafts <= MOST_DRAFTS {
            self.next = Some(
                self.to_the_architect(Some(Turn::rejected(fenced("gherkin", &text), list(&objections)))),
            );
        }
        Ok((is_new, outcome))
    }

    fn adopt(&mut self, sound: Option<Authored>, verifier: &mut Verifier) -> bool {
        let sound = sound.filter(|it| it.checked(&HashMap::new()).is_some());
        let Some((specs, spec)) = verifier.specs.as_mut().zip(sound) else { return false };
        self.adopted = Some(spec.size());
        specs.adopt(spec);
        true
    }

    /// `refuted` is its last feature.
    fn to_the_architect(&self, refuted: Option<Turn>) -> Question {
        let test = self.context.diagnosis.red.failing[0].id.clone();
        self.to(Role::Architect, Template::Architect, vec![("test", test)], refuted)
    }

    fn to(
        &self,
        role: Role,
        template: Template,
        values: Vec<(&'static str, String)>,
        turn: Option<Turn>,
    ) -> Question {
        Question {
            name: self.context.name(&format!("{}-{}", role.name(), self.drafts), &self.replies),
            role,
            prompt: Prompt { template, evidence: self.evidence.clone(), values, turns: Vec::from_iter(turn) },
            temperature: TEMPERATURE,
        }
    }
}

fn list(items: &[String]) -> String {
    items.iter().take(8).map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}
