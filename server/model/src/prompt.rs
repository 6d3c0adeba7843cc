//! Prompts: the text files in `prompts`, and the evidence and replies that fill them.

const LAST_BRIEF_RANK: u32 = 1;
const APPROACHES: &str = include_str!("../prompts/approaches.txt");

/// A file whose sections are parted by lines `---`: the instructions, the first message, and then the messages that
/// follow a reply, in the order of [`Response`].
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
    /// Asks whether the breaking change was meant.
    Intent,
    /// Asks the repair's question.
    Answer,
    Rebuild,
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub template: Template,
    /// For `{{evidence}}`, in the order in which it is shown.
    pub evidence: Vec<Part>,
    /// The other places in the template, by name.
    pub values: Vec<(&'static str, String)>,
    /// The earlier replies. A prompt with one more begins as this one does, so that a provider's cache has that part.
    pub turns: Vec<Turn>,
}

/// Parts in a row that have the same heading share it.
#[derive(Clone, Debug)]
pub struct Part {
    pub heading: &'static str,
    pub text: String,
    /// The lowest is the last to be left out, and 0 never is. Up to [`Part::NEEDED`], only a small context leaves
    /// it out.
    pub rank: u32,
}

/// A reply, and what its author is told about it.
#[derive(Clone, Debug)]
pub struct Turn {
    pub reply: String,
    pub response: Response,
    pub objection: String,
    /// Further evidence.
    pub shown: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Rejection,
    /// It asked for code.
    Lookup,
    /// Its patch passes, and something speaks against it.
    Doubt,
}

impl Part {
    pub const NEEDED: u32 = 2;
}

impl Turn {
    pub fn rejected(reply: String, objection: String) -> Self {
        Self { reply, response: Response::Rejection, objection, shown: Vec::new() }
    }
}

impl Template {
    /// A verdict names the prompt that gave it. A change to that prompt takes a new file and a new number.
    pub const JUDGE: &str = "judge-1";

    /// The `number`th way to look at a fault, round and round.
    pub fn approach(number: usize) -> &'static str {
        APPROACHES.lines().cycle().nth(number).unwrap_or_default()
    }

    pub(crate) fn sections(self) -> Vec<&'static str> {
        let text = match self {
            Self::Architect => include_str!("../prompts/architect.txt"),
            Self::Engineer => include_str!("../prompts/engineer.txt"),
            Self::Fixer => include_str!("../prompts/fixer.txt"),
            Self::BriefFixer => include_str!("../prompts/fixer-brief.txt"),
            Self::Agent => include_str!("../prompts/agent.txt"),
            Self::Sketcher => include_str!("../prompts/sketcher.txt"),
            Self::Judge => include_str!("../prompts/judge-1.txt"),
            Self::Intent => include_str!("../prompts/intent.txt"),
            Self::Answer => include_str!("../prompts/answer.txt"),
            Self::Rebuild => include_str!("../prompts/rebuild.txt"),
        };
        text.split("\n---\n").map(str::trim).collect()
    }
}

impl Prompt {
    /// A small model answers the last thing that it read, and copies any example.
    pub(crate) fn for_a_small_model(&self) -> Self {
        let Template::Fixer = self.template else { return self.clone() };
        let evidence = self.evidence.iter().filter(|part| part.rank <= LAST_BRIEF_RANK).cloned().collect();
        let turns = Vec::from_iter(self.turns.last().cloned());
        Self { template: Template::BriefFixer, evidence, values: self.values.clone(), turns }
    }
}
