//! Resolving one file's references against the others' facts.
//!
//! The result depends only on the facts, never on another file's links or on the order of linking. That is
//! what makes a graph that was kept up to date equal to one built from nothing.

mod members;
mod names;
mod values;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use ustr::Ustr;

use crate::catalog::{Catalog, Reader};
use crate::facts::{Definition, DefinitionId, ExpressionId, FILE, Facts, Kind, SET_APART};
use crate::key::Key;
use crate::languages::Namespace;

/// Chains of aliases, bases and results are followed this far.
const DEEPEST: u32 = 80;

/// A definition by its dotted name, so that it stays valid while its file is edited. The empty name stands
/// for the file itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub(crate) file: Ustr,
    pub(crate) name: Ustr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    Symbol(Symbol),
    Local(DefinitionId),
    /// A member of something whose type is not known. Its name is all there is to go by.
    Guess,
    /// Outside the workspace, or nowhere.
    None,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Links {
    /// One for each reference.
    pub targets: Box<[Link]>,
    /// Each method with the one that it overrides.
    pub overrides: Box<[(DefinitionId, Symbol)]>,
}

/// A definition in some file.
#[derive(Clone, Copy)]
pub(crate) struct Found<'g> {
    pub file: &'g Facts,
    pub id: DefinitionId,
}

/// What a name refers to.
#[derive(Clone, Copy)]
enum Target<'g> {
    Definition(Found<'g>),
    Namespace(Namespace<'g>),
    Foreign,
    Guess,
    Missing,
}

/// What an expression gives, as far as its members go.
#[derive(Clone, Copy)]
enum Value<'g> {
    Unknown,
    Foreign,
    Namespace(Namespace<'g>),
    Function(Found<'g>),
    Class(Found<'g>),
    Instance(Found<'g>),
    Super(Found<'g>),
    /// A collection of instances.
    Many(Found<'g>),
}

/// A class, then all that it inherits from, in the order that members are looked for.
pub(crate) struct Lineage<'g> {
    pub classes: Vec<Found<'g>>,
    /// The names of bases that lie outside the workspace.
    pub foreign: Vec<Ustr>,
}

/// Each memo holds a dead end while its answer is being worked out, which ends cycles.
pub(crate) struct Linker<'g> {
    reader: Reader<'g>,
    own: &'g Facts,
    depth: u32,
    own_targets: Vec<Option<Target<'g>>>,
    targets: FxHashMap<(Ustr, ExpressionId), Target<'g>>,
    values: FxHashMap<(Ustr, DefinitionId), Value<'g>>,
    members: FxHashMap<(Ustr, u32, Ustr, Asked), Option<Target<'g>>>,
    lineages: FxHashMap<(Ustr, DefinitionId), Rc<Lineage<'g>>>,
}

/// What a remembered lookup was about, and whether the name was called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Asked {
    Class(bool),
    Module(bool),
    Free(bool),
}

/// The links, and the sorted keys of the questions that they rest on.
pub(crate) fn link(catalog: &Catalog, file: &Facts) -> (Links, Box<[Key]>) {
    let mut linker = Linker::new(catalog, file);
    let targets = file.references.iter().map(|reference| linker.link(reference.expression)).collect();
    let overridden = |id: DefinitionId| Some((id, linker.overridden(Found { file, id })?.symbol()?));
    let overrides = (0..file.definitions.len() as DefinitionId).filter_map(overridden).collect();
    let mut asked: Box<[Key]> = linker.reader.asked.into_iter().collect();
    asked.sort_unstable();
    (Links { targets, overrides }, asked)
}

impl<'g> Linker<'g> {
    pub fn new(catalog: &'g Catalog, own: &'g Facts) -> Self {
        let (targets, values, members, lineages) = Default::default();
        let (reader, own_targets) = (Reader::new(catalog, own.path), vec![None; own.expressions.len()]);
        Self { reader, own, depth: 0, own_targets, targets, values, members, lineages }
    }

    /// The symbol that a definition of the linker's file is, or is an alias of.
    pub fn behind(&mut self, id: DefinitionId) -> Option<Symbol> {
        let target = self.followed(Found { file: self.own, id }, false);
        if let Link::Symbol(symbol) = self.link_to(target) { Some(symbol) } else { None }
    }

    fn link(&mut self, expression: ExpressionId) -> Link {
        let target = self.target(self.own, expression);
        self.link_to(target)
    }

    fn link_to(&self, target: Target) -> Link {
        match target {
            Target::Definition(found) => match found.symbol() {
                Some(symbol) => Link::Symbol(symbol),
                None if found.file.path == self.own.path => Link::Local(found.id),
                None => Link::None,
            },
            Target::Namespace(Namespace::Scope(file, scope)) => {
                let owner = file.scope(scope).owner.filter(|_| scope != FILE);
                Link::Symbol(
                    owner.and_then(|id| Found { file, id }.symbol()).unwrap_or(Symbol::of_file(file.path)),
                )
            }
            Target::Guess => Link::Guess,
            Target::Namespace(_) | Target::Foreign | Target::Missing => Link::None,
        }
    }

    /// `None` past the limit of depth.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.depth += 1;
        let result = (self.depth <= DEEPEST).then(|| work(self));
        self.depth -= 1;
        result
    }
}

impl Symbol {
    pub(crate) fn of_file(file: Ustr) -> Self {
        Self { file, name: Ustr::default() }
    }

    /// A definition of a file, or the file itself.
    pub(crate) fn of(file: &Facts, definition: Option<DefinitionId>) -> Self {
        Self {
            file: file.path,
            name: definition.and_then(|id| file.definition(id).qualified).unwrap_or_default(),
        }
    }

    /// Absolute.
    pub fn file(self) -> &'static str {
        self.file.as_str()
    }

    /// Such as `Cart.total`.
    pub fn name(self) -> &'static str {
        if self.is_file() {
            "<module>"
        } else {
            self.name.as_str().strip_suffix(SET_APART).unwrap_or(self.name.as_str())
        }
    }

    pub fn is_file(self) -> bool {
        self.name.is_empty()
    }
}

impl<'g> Found<'g> {
    pub fn definition(self) -> &'g Definition {
        self.file.definition(self.id)
    }

    pub fn symbol(self) -> Option<Symbol> {
        self.definition().qualified.map(|name| Symbol { file: self.file.path, name })
    }

    fn kind(self) -> Kind {
        self.definition().kind
    }

    fn key(self) -> (Ustr, DefinitionId) {
        (self.file.path, self.id)
    }

    /// Itself, then the other choices for its name that are not local.
    fn choices(self) -> impl Iterator<Item = Self> {
        let next = |found: &Self| found.definition().namesake.map(|id| Self { id, ..*found });
        std::iter::successors(Some(self), next).take_while(|found| found.symbol().is_some())
    }
}
