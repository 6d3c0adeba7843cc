//! Why a patch is only a guess, and what follows from each kind of doubt.

use regreen_backend::Input;

pub(crate) struct Doubt {
    pub(super) kind: Suspicion,
    /// Those on which the patch and the old code differ, and whose right result would settle it.
    pub(super) inputs: Vec<Input>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Suspicion {
    /// It changes results that the failure has nothing to do with, on generated inputs.
    Strays {
        /// Most of those that are near a passing test's call.
        is_sweeping: bool,
    },
    /// The same on a passing test's own call, or on an input that was refused.
    SideEffect,
    /// A side effect that is seen only from inside a passing test. In words.
    SideEffectWithin(String),
    /// The failure remains on a like input. In words.
    Partial(String),
    Luck {
        examples: usize,
    },
}

impl Doubt {
    /// No answer makes up for a failure that remains.
    pub fn can_be_answered(&self) -> bool {
        !matches!(self.kind, Suspicion::Partial(_))
    }

    /// Whether the tests' own values show a flaw, so that a patch without it is the better one.
    pub(super) fn is_grave(&self) -> bool {
        matches!(self.kind, Suspicion::SideEffect | Suspicion::SideEffectWithin(_) | Suspicion::Partial(_))
    }

    /// Whether its inputs are some whose old results should have stayed.
    pub(super) fn is_a_side_effect(&self) -> bool {
        matches!(self.kind, Suspicion::SideEffect | Suspicion::Strays { .. })
    }

    /// Whether something speaks against the patch. Where only too little speaks for it, less speaks for a later one.
    pub(super) fn is_a_flaw(&self) -> bool {
        self.is_grave() || matches!(self.kind, Suspicion::Strays { .. })
    }

    /// A clause. `example` says what the patch does to one of the inputs.
    pub(super) fn reason(&self, example: Option<String>) -> String {
        let (claim, example) = match &self.kind {
            Suspicion::Strays { .. } | Suspicion::SideEffect => {
                ("it also changes results that no failing test asks it to".into(), example)
            }
            Suspicion::SideEffectWithin(words) => {
                ("it changes a result that a passing test does not check".into(), Some(words.clone()))
            }
            Suspicion::Partial(words) => {
                ("it mends the test's input but not its like".into(), Some(words.clone()))
            }
            Suspicion::Luck { examples: 0 | 1 } => {
                ("one example is too little to tell such an edit from an accident".into(), example)
            }
            Suspicion::Luck { examples } => {
                (format!("{examples} examples are too few to tell such an edit from an accident"), example)
            }
        };
        example.into_iter().fold(claim, |claim: String, example| format!("{claim}: {example}"))
    }
}
