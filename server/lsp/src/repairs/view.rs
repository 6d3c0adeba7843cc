//! What a repair's state means to the user: how it stands, and what they can do next.

use std::sync::Arc;

use regreen_api::Outcome;
use serde_json::json;
use tower_lsp::lsp_types::Command;

use super::offer::{Kind, Offer};
use super::repair::Repair;
use crate::commands::{APPLY, CHOOSE, CORRECT, DISMISS, REPAIR, TAKE_BACK, UPDATE_TEST, command};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Working,
    Question,
    /// The offer in view can be applied.
    Ready,
    Applied,
    Stale,
    Outdated,
    /// There is a verdict, and no patch.
    Concluded,
    Idle,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Question => "question",
            Self::Ready => "ready",
            Self::Applied => "applied",
            Self::Stale => "stale",
            Self::Outdated => "outdated",
            Self::Concluded => "concluded",
            Self::Idle => "idle",
        }
    }
}

impl Repair {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    pub fn in_view(&self) -> Option<&Offer> {
        self.applied().or_else(|| self.offer(self.chosen?))
    }

    pub fn status(&self) -> Status {
        match self.in_view() {
            _ if self.applied.is_some() => Status::Applied,
            _ if self.question().is_some_and(|it| !it.is_skipped) => Status::Question,
            Some(offer) if offer.is_current => Status::Ready,
            _ if self.is_busy() => Status::Working,
            Some(_) => Status::Stale,
            None if self.is_outdated() => Status::Outdated,
            None if self.has_a_verdict => Status::Concluded,
            None => Status::Idle,
        }
    }

    /// It may be the test that is wrong.
    pub fn is_outdated(&self) -> bool {
        self.report.outdated.is_some() && self.has_a_verdict && self.finding().is_some()
    }

    /// A few words for a status line.
    pub fn news(&self) -> &'static str {
        let is_wrong = self.applied.as_ref().is_some_and(|it| it.is_wrong);
        match (self.status(), self.in_view().map(|it| it.kind)) {
            (Status::Question, _) => "a question",
            (Status::Ready, Some(Kind::Confirmed | Kind::Alternative)) => "patch ready",
            (Status::Ready, Some(Kind::Provisional)) => "provisional patch ready",
            (Status::Ready, Some(Kind::Reversal)) => "code or test?",
            (Status::Ready, Some(Kind::Update)) => "update ready",
            (Status::Ready, _) => "only a guess",
            (Status::Applied, _) if is_wrong => "wrong patch applied",
            (Status::Applied, Some(Kind::Confirmed | Kind::Alternative)) => "patch applied",
            (Status::Applied, Some(Kind::Provisional)) => "provisional patch applied",
            (Status::Applied, Some(Kind::Update)) => "test updated",
            (Status::Applied, _) => "guess applied",
            (Status::Stale, _) => "patch out of date",
            (Status::Outdated, _) => "test out of date",
            (Status::Concluded, _) if self.report.outcome == Outcome::NotRepaired => "no patch",
            _ => "",
        }
    }

    /// One or two sentences. Empty where the patch speaks for itself.
    pub fn headline(&self) -> String {
        let offer = self.in_view();
        let suite = if self.is_busy() { "is still running" } else { "did not finish" };
        match (self.status(), offer.map(|it| it.kind)) {
            (Status::Applied, _) if self.applied.as_ref().is_some_and(|it| it.is_wrong) => {
                "This patch is wrong, and still in the code.".into()
            }
            (Status::Ready | Status::Applied, Some(Kind::Provisional)) => {
                format!("This patch is provisional, not yet fully verified: the whole suite {suite}.")
            }
            (Status::Applied, _) if self.applied.as_ref().is_some_and(|it| it.is_edited) => {
                "Applied, and edited since. The checks were on the text as the patch left it.".into()
            }
            (Status::Applied, _) => "Applied in the editor. Nothing is saved for you.".into(),
            (Status::Ready, Some(Kind::Confirmed)) => String::new(),
            (Status::Ready, Some(Kind::Alternative)) => {
                "This passes the tests too, but only the first patch is confirmed.".into()
            }
            (Status::Ready, Some(Kind::Reversal)) => "Which is right, the code or the test?".into(),
            (Status::Ready, Some(Kind::Update)) => {
                "This makes the test expect what the code gives now. Check the new values.".into()
            }
            (Status::Stale, _) if offer.is_some_and(|it| it.grounds.have_other_rules()) => {
                "The project's rules have changed since this patch was verified.".into()
            }
            (Status::Stale, _) => "The code or the test has changed since this patch was verified.".into(),
            (Status::Working, _) => "Working on it…".into(),
            _ if let Some(remark) = self.remark => remark.into(),
            (Status::Idle, _) if self.report.message.is_empty() => "Stopped before a patch was found.".into(),
            _ => self.report.message.clone(),
        }
    }

    /// For the offer in view. The first is the one that is most often wanted.
    pub fn actions(&self) -> Vec<Command> {
        let on_the_test = |title, name| {
            command(
                title,
                name,
                json!({ "uri": self.place.as_ref().map(|it| &it.uri), "test": self.test.path }),
            )
        };
        let on = |offer: &Offer, title, name| command(title, name, json!(offer.id));
        let wrong = |offer: &Offer| (offer.kind != Kind::Update).then(|| on(offer, "It is wrong…", CORRECT));
        let update = self.offers.iter().find(|it| it.kind == Kind::Update && it.is_current);
        let update = update.map_or_else(
            || on_the_test("Update the test", UPDATE_TEST),
            |it| on(it, "Update the test", CHOOSE),
        );
        let mut actions = Vec::new();
        match (self.status(), self.in_view()) {
            (Status::Applied, Some(offer)) => {
                actions.push(on(offer, "Undo", TAKE_BACK));
                actions.extend(wrong(offer).filter(|_| self.applied.as_ref().is_some_and(|it| !it.is_wrong)));
            }
            (Status::Ready, Some(offer)) => {
                let reversal = self.offers.iter().find(|it| it.kind == Kind::Reversal && it.is_current);
                match offer.kind {
                    Kind::Confirmed | Kind::Alternative | Kind::Provisional => {
                        actions.push(on(offer, "Apply", APPLY))
                    }
                    Kind::Guess => actions.push(on(offer, "Apply this guess", APPLY)),
                    Kind::Reversal => actions.extend([on(offer, "Fix the code", APPLY), update]),
                    Kind::Update => {
                        actions.push(on(offer, "Apply the update", APPLY));
                        actions.extend(reversal.map(|it| on(it, "Fix the code", CHOOSE)));
                    }
                }
                actions.push(on(offer, "Diff", CHOOSE));
                actions.extend(wrong(offer));
                actions.push(on(offer, "Decline", DISMISS));
            }
            (Status::Outdated, _) => actions.push(update),
            (Status::Stale, _) => actions.push(on_the_test("Repair again", REPAIR)),
            (Status::Idle | Status::Concluded, _) if self.finding().is_some() => {
                actions.push(on_the_test("Repair again", REPAIR))
            }
            _ => {}
        }
        actions
    }

    pub(super) fn looks_unlike(&self, other: &Self) -> bool {
        let look = |it: &Self| {
            let offers = Vec::from_iter(it.offers.iter().map(|it| (it.id, it.kind, it.is_current)));
            let question = it.question().map(|it| it.id);
            (it.status(), it.headline(), it.actions(), it.is_busy(), it.chosen, question, offers)
        };
        self.place.is_some() && (!Arc::ptr_eq(&self.report, &other.report) || look(self) != look(other))
    }
}
