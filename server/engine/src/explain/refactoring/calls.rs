//! The functions that a change rewrites, and where they are called.

use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::conventions::CONSTRUCTORS;
use regreen_graph::{Certainty, Symbol};
use regreen_search::Source;
use regreen_syntax::{Kind, Node, Role};

use super::super::probe::Prober;
use super::offset_of;

pub(super) struct Calls {
    /// Each with the id of its node.
    pub all: Vec<(Arc<Source>, u32)>,
    /// Of the function today.
    pub line: u32,
    /// Those by which a failure could speak of it.
    pub names: Vec<String>,
}

/// Each before and after. Overloads are left out.
pub(super) fn rewritten_functions(file: &FileChange) -> Vec<[Node<'_>; 2]> {
    let Some((before, after)) = file.old_tree().zip(file.new_tree()) else { return Vec::new() };
    let [old, new] =
        [before, after].map(|it| Vec::from_iter(it.root().descendants().filter(|it| it.is(Kind::Function))));
    let only =
        |all: &[_], symbol: &str| match Vec::from_iter(all.iter().filter(|it: &&Node| it.symbol() == symbol))
            [..]
        {
            [one] => Some(*one),
            _ => None,
        };
    let rewritten = new.iter().filter(|it| !file.before.contains(it.text())).map(|it| it.symbol());
    rewritten.filter_map(|symbol| Some([only(&old, &symbol)?, only(&new, &symbol)?])).collect()
}

impl Calls {
    pub fn of(prober: &Prober, path: &str, function: Node) -> Option<Self> {
        let index = prober.project.index();
        let (symbol, name) = (function.symbol(), function.child(Role::Name)?.text());
        let class = function.enclosing(Kind::Class).and_then(|it| it.child(Role::Name)).map(Node::text);
        let class = class.filter(|it| *it == name || name == "constructor" || CONSTRUCTORS.contains(&name));
        let sites = index.graph.sites_in(&index.absolute(path));
        let is_it = |own: &str| own == symbol || own.ends_with(&format!(".{symbol}")) || Some(own) == class;
        let own = Vec::from_iter(sites.iter().filter(|it| is_it(it.symbol.name())));
        let symbols: Vec<Symbol> = own.iter().map(|it| it.symbol).collect();
        let is_unique = index.graph.definitions(name).len() <= 1;

        let mut all: Vec<(Arc<Source>, u32)> = Vec::new();
        let mentions = index.graph.references(&symbols).into_iter();
        for mention in mentions.filter(|it| is_unique || it.certainty != Certainty::Guess) {
            let file = index.relative(mention.within.file())?;
            let known = all.iter().find(|it| it.0.path == file).map(|it| it.0.clone());
            let Some(source) = known.or_else(|| prober.snapshot().parsed(file)) else { continue };
            let call = call_at(&source, offset_of(&source, mention.position));
            if let Some(id) = call.filter(|id| !all.iter().any(|it| it.0.path == file && it.1 == *id)) {
                all.push((source, id));
            }
        }
        let names = [name].into_iter().chain(class).map(String::from).collect();
        Some(Self { all, line: own.iter().map(|it| it.position.line).max()?, names })
    }
}

/// The call of the name that begins at a byte.
fn call_at(source: &Source, at: usize) -> Option<u32> {
    let named = source.tree.covering(at..at + 1);
    let is_it = |it: &Node| {
        it.is(Kind::Call)
            && it.child(Role::Arguments).is_some_and(|it| it.is(Kind::Arguments) && it.start() > at)
            && it.child(Role::Callee).is_none_or(|it| it.end() == named.end())
    };
    named.ancestors().take(2).find(is_it).map(Node::id)
}
