//! What a member may be when the type of its receiver is not known: any member of that name, if there are few.

use std::cell::OnceCell;

use regreen_syntax::Grammar;
use rustc_hash::FxHashMap;
use ustr::{Ustr, UstrSet};

use crate::Graph;
use crate::facts::{Facts, Kind, Reference};
use crate::link::{Link, Symbol};

const MOST_GUESSES: usize = 8;

pub(crate) struct Guesses(FxHashMap<(Grammar, Ustr), Vec<Symbol>>);

/// The guesses as one file sees them.
pub(crate) struct Guesser<'g> {
    guesses: &'g Guesses,
    graph: &'g Graph,
    file: &'g Facts,
    /// Itself, and the files that it certainly refers to.
    neighbours: OnceCell<UstrSet>,
}

impl Guesses {
    pub fn of(graph: &Graph) -> Self {
        let mut members: FxHashMap<_, Vec<Symbol>> = FxHashMap::default();
        for file in graph.files() {
            for &(_, _, id) in
                file.members.iter().filter(|(scope, ..)| file.scope(*scope).kind.holds_members())
            {
                if file.definition(id).kind != Kind::Alias {
                    let key = (file.grammar.family(), file.definition(id).name);
                    members.entry(key).or_default().push(Symbol::of(file, Some(id)));
                }
            }
        }
        Self(members)
    }

    pub fn from<'g>(&'g self, graph: &'g Graph, file: &'g Facts) -> Guesser<'g> {
        Guesser { guesses: self, graph, file, neighbours: OnceCell::new() }
    }
}

impl Guesser<'_> {
    /// Among many, only those in the file's neighbours count.
    pub fn guess(&self, reference: &Reference) -> Vec<Symbol> {
        let name = self.file.expression(reference.expression).name();
        let all = name
            .and_then(|name| self.guesses.0.get(&(self.file.grammar.family(), name)))
            .map_or(&[][..], Vec::as_slice);
        if all.len() <= MOST_GUESSES {
            return all.to_vec();
        }
        let neighbours = self.neighbours.get_or_init(|| {
            let linked = self.graph.linked(self.file).filter_map(|(_, link)| match link {
                Link::Symbol(symbol) => Some(symbol.file),
                _ => None,
            });
            linked.chain([self.file.path]).collect()
        });
        let near: Vec<Symbol> =
            all.iter().filter(|symbol| neighbours.contains(&symbol.file)).copied().collect();
        if near.len() <= MOST_GUESSES { near } else { Vec::new() }
    }
}
