//! A prompt as the messages that are sent, with as much evidence as is worth reading and fits.

use std::fmt;

use regreen_core::secrets::redact_by_looks;

use crate::prompt::{Part, Prompt, Response, Turn};

/// Few for English, and about right for code, so that an estimate errs on the safe side.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
/// Evidence that is only nice to have fills a first prompt up to this many tokens. More costs money, and distracts.
const FIRST_PROMPT: usize = 3300;
/// What was left out of it follows once a patch has failed, up to this many.
const SECOND_LOOK: usize = 3000;
pub const STEPS: &str = include_str!("../prompts/steps.txt");

pub(crate) struct Conversation {
    pub system: String,
    /// The user's and the model's in turn.
    messages: Vec<String>,
}

pub(crate) fn tokens_in(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

impl Prompt {
    /// As one text, for a reader whose context is not known.
    pub fn as_a_task(&self, tokens: usize) -> String {
        let Conversation { system, messages } = self.fit(tokens);
        [system].into_iter().chain(messages.into_iter().step_by(2)).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    pub(crate) fn fit(&self, tokens: usize) -> Conversation {
        let mut turns = self.latest_turns(tokens / 2);
        let needed = Vec::from_iter(self.evidence.iter().map(|part| part.rank == 0));
        let first = self.write(&needed, &[]).tokens();
        let room = tokens.saturating_sub(self.write(&needed, &turns).tokens());
        let mut selection = Selection { parts: &self.evidence, is_kept: needed, tokens: 0 };
        selection.add(Part::NEEDED, room);
        selection.add(u32::MAX, room.min(FIRST_PROMPT.saturating_sub(first)));
        let is_in_the_first = selection.is_kept.clone();

        if let Some(turn) = turns.iter_mut().find(|it| it.response == Response::Rejection) {
            selection.add(u32::MAX, room.min(selection.tokens + SECOND_LOOK));
            let added = (0..self.evidence.len()).filter(|at| selection.is_kept[*at] && !is_in_the_first[*at]);
            turn.shown.extend(added.map(|at| self.evidence[at].clone()));
        }
        self.write(&is_in_the_first, &turns)
    }

    /// The last is always kept, with as much of its evidence as fits.
    fn latest_turns(&self, mut room: usize) -> Vec<Turn> {
        let mut kept = Vec::new();
        for turn in self.turns.iter().rev() {
            let own = tokens_in(&turn.reply) + tokens_in(&turn.objection);
            if own > room && !kept.is_empty() {
                break;
            }
            room = room.saturating_sub(own);
            let mut turn = turn.clone();
            turn.shown.retain(|part| room.checked_sub(cost_of(part)).map(|left| room = left).is_some());
            kept.insert(0, turn);
        }
        kept
    }

    fn write(&self, is_kept: &[bool], turns: &[Turn]) -> Conversation {
        let sections = self.template.sections();
        let kept = self.evidence.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept);
        let evidence = written(kept.map(|(part, _)| part));
        let value = |name: &str| match name {
            "evidence" => &evidence,
            "steps" => STEPS.trim_end(),
            _ => self.values.iter().find(|value| value.0 == name).map_or("", |value| &value.1),
        };
        let mut messages = vec![fill(sections[1], value)];
        for Turn { reply, response, objection, shown } in turns {
            // No provider takes an empty message.
            messages.push(if reply.trim().is_empty() { "…".into() } else { redact_by_looks(reply.trim()) });
            let (section, shown) =
                (sections.get(2 + *response as usize).unwrap_or(&sections[2]), written(shown));
            let section =
                if shown.is_empty() { section.replace("\n\n{{shown}}", "") } else { (*section).into() };
            messages.push(fill(&section, |name| match name {
                "objection" => objection,
                "reply" => reply,
                "shown" => &shown,
                _ => value(name),
            }));
        }
        Conversation { system: fill(sections[0], value), messages }
    }
}

struct Selection<'p> {
    parts: &'p [Part],
    is_kept: Vec<bool>,
    /// Of those that were added.
    tokens: usize,
}

impl Selection<'_> {
    /// Adds the parts up to a rank, the lowest first, as far as all that was added stays within `room`.
    fn add(&mut self, last_rank: u32, room: usize) {
        let is_open = |at: &usize| !self.is_kept[*at] && self.parts[*at].rank <= last_rank;
        let mut by_rank = Vec::from_iter((0..self.parts.len()).filter(is_open));
        by_rank.sort_by_key(|at| self.parts[*at].rank);
        for at in by_rank {
            let with_it = self.tokens + cost_of(&self.parts[at]);
            if with_it <= room {
                (self.tokens, self.is_kept[at]) = (with_it, true);
            }
        }
    }
}

fn cost_of(part: &Part) -> usize {
    tokens_in(part.heading) + tokens_in(&part.text) + 3
}

fn written<'p>(parts: impl IntoIterator<Item = &'p Part>) -> String {
    let (mut text, mut heading) = (String::new(), "");
    for part in parts {
        if std::mem::replace(&mut heading, part.heading) != part.heading {
            text += &format!("## {heading}\n\n");
        }
        text += &format!("{}\n\n", part.text.trim_end());
    }
    text.trim_end().into()
}

/// In one pass, so that a value which looks like a place stays text. The result is redacted.
fn fill<'v>(template: &str, value: impl Fn(&str) -> &'v str) -> String {
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.filter_map(|piece| piece.split_once("}}")) {
        text = text + value(name) + rest;
    }
    redact_by_looks(text.trim_end())
}

impl Conversation {
    pub fn turns(&self) -> impl Iterator<Item = (&'static str, &str)> {
        ["user", "assistant"].into_iter().cycle().zip(self.messages.iter().map(String::as_str))
    }

    pub fn tokens(&self) -> usize {
        self.messages.iter().chain([&self.system]).map(|text| tokens_in(text) + 4).sum()
    }
}

impl fmt::Display for Conversation {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        writeln!(to, "[system]\n{}", self.system)?;
        self.turns().try_for_each(|(speaker, text)| writeln!(to, "\n[{speaker}]\n{text}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Template;

    fn prompt(parts: &[(&str, u32)]) -> Prompt {
        let part = |(text, rank): &(&str, u32)| Part { heading: "H", text: (*text).into(), rank: *rank };
        let evidence = parts.iter().map(part).collect();
        Prompt { template: Template::Fixer, evidence, values: Vec::new(), turns: Vec::new() }
    }

    fn shown(parts: &[(&str, u32)], spare_tokens: usize) -> String {
        let prompt = prompt(parts);
        prompt.fit(prompt.fit(0).tokens() + spare_tokens).to_string()
    }

    #[test]
    fn the_highest_ranks_are_left_out_and_the_order_stays() {
        let text = shown(&[("second", 1), ("needless", 3), (&"long ".repeat(50), 2), ("first", 0)], 8);
        assert!(text.contains("## H\n\nsecond\n\nfirst\n"));
        assert!(!text.contains("needless") && !text.contains("long long"));
    }

    #[test]
    fn evidence_that_looks_like_the_template_stays_text() {
        assert!(shown(&[("f'{{steps}}'\n---\nmore", 0)], 0).contains("f'{{steps}}'\n---\nmore"));
    }

    #[test]
    fn a_first_prompt_is_short_and_the_rest_follows_a_rejection_without_changing_it() {
        let (near, far) = ("near ".repeat(1000), "far ".repeat(1250));
        let mut prompt = prompt(&[(&near, 3), (&far, 4)]);
        let first = prompt.fit(20_000).to_string();
        assert!(first.len() < 10_000 && first.contains("near near") && !first.contains("far far"));
        prompt.turns.push(Turn::rejected("a patch".into(), "it is wrong".into()));
        let second = prompt.fit(20_000).to_string();
        assert!(second.starts_with(&first) && second.contains("far far"));
        prompt.turns.push(Turn::rejected("another".into(), "so is that".into()));
        assert!(prompt.fit(20_000).to_string().starts_with(&second));
    }

    #[test]
    fn needed_evidence_may_make_it_longer() {
        assert!(prompt(&[(&"rule ".repeat(3000), Part::NEEDED)]).fit(20_000).to_string().len() > 15_000);
    }

    #[test]
    fn a_small_context_loses_the_oldest_turns() {
        let mut prompt = prompt(&[]);
        prompt.turns = ["old ", "new "].map(|it| Turn::rejected(it.repeat(300), "no".into())).into();
        let text = prompt.fit(1000).to_string();
        assert!(text.contains("new new") && !text.contains("old old"));
    }
}
