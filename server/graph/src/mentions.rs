//! The references to a symbol, and those that a file makes.

use rustc_hash::FxHashSet;
use ustr::UstrSet;

use crate::facts::{Facts, Position, Reference, Usage};
use crate::link::{Link, Symbol};
use crate::{Certainty, Graph};

/// One place that refers to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The definition around it, or its file.
    pub within: Symbol,
    pub position: Position,
    pub target: Symbol,
    pub usage: Usage,
    pub certainty: Certainty,
}

impl Graph {
    /// The certain ones first, each in the order of files and lines.
    pub fn references(&self, targets: &[Symbol]) -> Vec<Mention> {
        let targets: FxHashSet<Symbol> = targets.iter().copied().collect();
        let names: UstrSet =
            targets.iter().filter_map(|symbol| symbol.name().rsplit('.').next()).map(Into::into).collect();
        let mut found = Vec::new();
        for file in self.files() {
            let is_named = |reference: &Reference| {
                file.expression(reference.expression).name().is_some_and(|name| names.contains(&name))
            };
            let here =
                self.mentions(file, is_named).into_iter().filter(|mention| targets.contains(&mention.target));
            // `self.total = 0` defines the field, and is no reference to it.
            let defines = |m: &Mention| {
                m.target.file == file.path && self.each_site(m.target).any(|site| site.position == m.position)
            };
            found.extend(here.filter(|mention| !defines(mention)));
        }
        found.sort_by_key(|mention| mention.certainty == Certainty::Guess);
        found
    }

    /// All that a file refers to, in the order of its lines.
    pub fn mentions_in(&self, path: &str) -> Vec<Mention> {
        self.facts(path).map(|file| self.mentions(file, |_| true)).unwrap_or_default()
    }

    /// Guesses are made only for the references that are worth it.
    fn mentions(&self, file: &Facts, is_worth_a_guess: impl Fn(&Reference) -> bool) -> Vec<Mention> {
        let guesser = std::cell::LazyCell::new(|| self.web().guesses.from(self, file));
        let mut mentions = Vec::new();
        for (reference, link) in self.linked(file) {
            let Reference { position, usage, owner, .. } = *reference;
            let mention = |target, certainty| Mention {
                within: Symbol::of(file, owner),
                position,
                target,
                usage,
                certainty,
            };
            match link {
                Link::Symbol(target) => mentions.push(mention(target, Certainty::Resolved)),
                Link::Guess if is_worth_a_guess(reference) => {
                    mentions.extend(
                        guesser.guess(reference).into_iter().map(|target| mention(target, Certainty::Guess)),
                    );
                }
                _ => {}
            }
        }
        for &(line, target) in self.calls.get(&file.path).into_iter().flatten() {
            let within = Symbol::of(file, file.definition_on(line));
            // A call over several lines is reported at any one of them.
            let written =
                mentions.iter_mut().filter(|mention| (mention.within, mention.target) == (within, target));
            match written.min_by_key(|mention| mention.position.line.abs_diff(line)) {
                Some(mention) => mention.certainty = Certainty::Confirmed,
                None if within == target => {}
                None => {
                    let position = Position { line, column: 1 };
                    mentions.push(Mention {
                        within,
                        position,
                        target,
                        usage: Usage::Call,
                        certainty: Certainty::Confirmed,
                    });
                }
            }
        }
        mentions.sort_by_key(|mention| mention.position);
        mentions
    }
}
