//! Prompts: the text files in `prompts`, filled with as much evidence as fits.

use std::fmt;

use regreen_core::secrets::redact_by_looks;
/// Few for English, and about right for code, so that an estimate errs on the safe side.
const BYTES_PER_TOKEN: usize = 3;
const LAST_BRIEF_RANK: u32 = 1;
const APPROACHES: &str = include_str!("../prompts/approaches.txt");
const STEPS: &str = include_str!("../prompts/steps.txt");

/// A file that holds the instructions, a line `---`, the first message, `---`, and the message after a failed attempt.
#[derive(Clone, Copy, Debug)]
pub enum Template {
    Architect,
    Engineer,
    Fixer,
    /// The Fixer's, for a model that loses its way in that one.
    BriefFixer,
    Agent,
    /// Drafts a clause from a case.
    Sketcher,
    Judge,
    Rebuild,
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub template: Template,
    /// For `{{evidence}}`, in the order in which it is shown.
    pub evidence: Vec<Part>,
    /// The other places in the template, by name.
    pub values: Vec<(&'static str, String)>,
    /// An earlier reply, and what was wrong with it.
    pub attempt: Option<(String, String)>,
}

/// Parts in a row that have the same heading share it.
#[derive(Clone, Debug)]
pub struct Part {
    pub heading: &'static str,
    pub text: String,
    /// The lowest is the last to be left out, and 0 never is.
    pub rank: u32,
}

pub(crate) struct Conversation {
    pub system: String,
    /// The user's and the model's in turn.
    messages: Vec<String>,
}

pub(crate) fn tokens_in(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

impl Template {
    /// A verdict names the prompt that gave it. A change to that prompt takes a new file and a new number.
    pub const JUDGE: &str = "judge-1";

    /// The `number`th way to look at a fault, round and round.
    pub fn approach(number: usize) -> &'static str {
        APPROACHES.lines().cycle().nth(number).unwrap_or_default()
    }

    fn text(self) -> &'static str {
        match self {
            Self::Architect => include_str!("../prompts/architect.txt"),
            Self::Engineer => include_str!("../prompts/engineer.txt"),
            Self::Fixer => include_str!("../prompts/fixer.txt"),
            Self::BriefFixer => include_str!("../prompts/fixer-brief.txt"),
            Self::Agent => include_str!("../prompts/agent.txt"),
            Self::Sketcher => include_str!("../prompts/sketcher.txt"),
            Self::Judge => include_str!("../prompts/judge-1.txt"),
            Self::Rebuild => include_str!("../prompts/rebuild.txt"),
        }
    }
}

impl Prompt {
    /// A small model answers the last thing that it read, and copies any example.
    pub(crate) fn for_a_small_model(&self) -> Self {
        let Template::Fixer = self.template else { return self.clone() };
        let evidence = self.evidence.iter().filter(|part| part.rank <= LAST_BRIEF_RANK).cloned().collect();
        Self { template: Template::BriefFixer, evidence, ..self.clone() }
    }

    /// As one text, for a reader whose context is not known.
    pub fn as_a_task(&self, tokens: usize) -> String {
        let Conversation { system, messages } = self.fit(tokens);
        [system].into_iter().chain(messages.into_iter().step_by(2)).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    pub(crate) fn fit(&self, tokens: usize) -> Conversation {
        let mut is_kept: Vec<bool> = self.evidence.iter().map(|part| part.rank == 0).collect();
        let mut room = tokens.saturating_sub(self.write(&is_kept).tokens());
        let mut by_rank: Vec<usize> = (0..is_kept.len()).filter(|at| !is_kept[*at]).collect();
        by_rank.sort_by_key(|at| self.evidence[*at].rank);
        for at in by_rank {
            let Part { heading, text, .. } = &self.evidence[at];
            if let Some(left) = room.checked_sub(tokens_in(heading) + tokens_in(text) + 3) {
                (room, is_kept[at]) = (left, true);
            }
        }
        self.write(&is_kept)
    }

    fn write(&self, is_kept: &[bool]) -> Conversation {
        let (mut evidence, mut heading) = (String::new(), "");
        for (part, _) in self.evidence.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept) {
            if std::mem::replace(&mut heading, part.heading) != part.heading {
                evidence += &format!("## {heading}\n\n");
            }
            evidence += &format!("{}\n\n", part.text.trim_end());
        }
        let (reply, objection) = self.attempt.clone().unwrap_or_default();
        let value = |name: &str| match name {
            "evidence" => evidence.trim_end(),
            "steps" => STEPS.trim_end(),
            "objection" => &objection,
            "reply" => &reply,
            _ => self.values.iter().find(|value| value.0 == name).map_or("", |value| &value.1),
        };
        let mut texts =
            self.template.text().split("\n---\n").map(|text| redact_by_looks(&fill(text.trim(), value)));
        let (system, mut messages) = (texts.next().unwrap_or_default(), Vec::from_iter(texts.next()));
        if self.attempt.is_some() {
            // No provider takes an empty message.
            messages.push(if reply.trim().is_empty() { "…".into() } else { redact_by_looks(reply.trim()) });
            messages.extend(texts);
        }
        Conversation { system, messages }
    }
}

/// In one pass, so that a value which looks like a place stays text.
fn fill<'v>(template: &str, value: impl Fn(&str) -> &'v str) -> String {
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.filter_map(|piece| piece.split_once("}}")) {
        text = text + value(name) + rest;
    }
    text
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

    fn shown(parts: &[(&str, u32)], spare_tokens: usize) -> String {
        let part = |(text, rank): &(&str, u32)| Part { heading: "H", text: (*text).into(), rank: *rank };
        let evidence = parts.iter().map(part).collect();
        let prompt = Prompt { template: Template::Fixer, evidence, values: Vec::new(), attempt: None };
        let least = prompt.fit(0).tokens();
        prompt.fit(least + spare_tokens).to_string()
    }

    #[test]
    fn the_highest_ranks_are_left_out_and_the_order_stays() {
        let text = shown(&[("second", 1), ("needless", 3), (&"long ".repeat(50), 2), ("first", 0)], 8);
        assert!(
            text.contains("## H\n\nsecond\n\nfirst\n")
                && !text.contains("needless")
                && !text.contains("long long")
        );
    }

    #[test]
    fn evidence_that_looks_like_the_template_stays_text() {
        assert!(shown(&[("f'{{steps}}'\n---\nmore", 0)], 0).contains("f'{{steps}}'\n---\nmore"));
    }
}
