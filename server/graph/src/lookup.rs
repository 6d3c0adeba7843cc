//! Finding definitions by name or by place.

use std::ops::RangeInclusive;

use regreen_syntax::Grammar;
use ustr::Ustr;

use crate::catalog::Reader;
use crate::facts::{Definition, Expression, Facts, Kind, Position, Reference, SET_APART};
use crate::link::{Link, Linker, Symbol};
use crate::paths::{folder_of, is_within, stem_of};
use crate::{Certainty, Graph};

/// Files that stand for their folder.
const FOLDER_FILES: &[&str] = &["__init__", "index", "mod", "lib"];

/// One place where a symbol is defined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub symbol: Symbol,
    pub kind: Kind,
    /// Of its name.
    pub position: Position,
    pub lines: RangeInclusive<u32>,
    /// A local variable is no symbol of its own, and has that of its function.
    pub is_local: bool,
}

impl Graph {
    /// `name` is the end of a dotted path such as `shop.cart.Cart.total`, in which `::`, `/` and `#` do for
    /// dots. A file's path, or else a module's name, means that file.
    pub fn definitions(&self, name: &str) -> Vec<Site> {
        let (file, rest) =
            name.split_once("::").filter(|(file, _)| Grammar::of(file).is_some()).unwrap_or(("", name));
        let files: Vec<&Facts> =
            self.files().into_iter().filter(|facts| ends_with_path(&facts.path, file)).collect();
        let whole_files = |is_meant: &dyn Fn(&Facts) -> bool| -> Vec<Site> {
            files.iter().filter(|facts| is_meant(facts)).map(|facts| Site::of_file(facts)).collect()
        };
        let by_path = whole_files(&|facts| Grammar::of(name).is_some() && ends_with_path(&facts.path, name));
        if !by_path.is_empty() {
            return by_path;
        }
        let wanted: Vec<&str> =
            rest.trim_end_matches("()").split(['.', ':', '/', '#']).filter(|part| !part.is_empty()).collect();
        let (mut sites, mut aliased) = (Vec::new(), Vec::new());
        for &facts in &files {
            for (definition, id) in facts.definitions.iter().zip(0..) {
                let is_meant = definition.qualified.is_some_and(|qualified| {
                    (wanted.last() == Some(&definition.name.as_str())
                        && is_called(self, facts, &qualified, &wanted))
                        || (definition.kind == Kind::Test && definition.name == rest)
                });
                match definition.kind {
                    _ if !is_meant => {}
                    Kind::Alias => aliased.push((facts, id)),
                    _ => sites.extend(Site::of(facts, definition)),
                }
            }
        }
        if sites.is_empty() {
            let mut targets: Vec<Symbol> = aliased
                .into_iter()
                .filter_map(|(facts, id)| Linker::new(&self.catalog, facts).behind(id))
                .collect();
            targets.sort_unstable();
            targets.dedup();
            sites = targets.into_iter().flat_map(|symbol| self.sites(symbol)).collect();
        }
        if sites.is_empty() {
            whole_files(&|facts| !wanted.is_empty() && module_path(facts).ends_with(&wanted))
        } else {
            sites
        }
    }

    /// What the name at a place defines or refers to. With no column, the definition around the line.
    pub fn definitions_at(&self, path: &str, line: u32, column: Option<u32>) -> Vec<(Site, Certainty)> {
        let Some(file) = self.facts(path) else { return Vec::new() };
        let sure = |sites: Vec<Site>| sites.into_iter().map(|site| (site, Certainty::Resolved)).collect();
        let Some(column) = column else {
            return sure(self.sites(Symbol::of(file, file.definition_on(line))));
        };
        let covers = |at: Position, name: &str| {
            at.line == line && (at.column..at.column + name.chars().count() as u32).contains(&column)
        };
        let local = |definition: &Definition| {
            let Definition { kind, position, .. } = *definition;
            vec![Site {
                symbol: Symbol::of(file, definition.container),
                is_local: true,
                kind,
                position,
                lines: definition.lines.clone(),
            }]
        };
        let is_here = |(reference, _): &(&Reference, Link)| {
            covers(reference.position, spelling(file.expression(reference.expression)))
        };
        match self.linked(file).find(is_here) {
            Some((_, Link::Symbol(symbol))) => sure(self.sites(symbol)),
            Some((_, Link::Local(id))) => sure(local(file.definition(id))),
            Some((_, Link::None)) => Vec::new(),
            Some((reference, Link::Guess)) => {
                let guesses = self.web().guesses.from(self, file).guess(reference);
                guesses
                    .into_iter()
                    .flat_map(|symbol| self.sites(symbol))
                    .map(|site| (site, Certainty::Guess))
                    .collect()
            }
            None => match file.definitions.iter().zip(0..).find(|(d, _)| covers(d.position, &d.name)) {
                Some((definition, _)) if definition.qualified.is_none() => sure(local(definition)),
                Some((_, id)) => sure(
                    Linker::new(&self.catalog, file)
                        .behind(id)
                        .map(|symbol| self.sites(symbol))
                        .unwrap_or_default(),
                ),
                None => Vec::new(),
            },
        }
    }

    /// The innermost function, class or top-level variable on a line, or else the file.
    pub fn symbol_on(&self, path: &str, line: u32) -> Option<Symbol> {
        self.facts(path).map(|file| Symbol::of(file, file.definition_on(line)))
    }

    pub fn site(&self, symbol: Symbol) -> Option<Site> {
        self.each_site(symbol).next()
    }

    /// A variable may be set, and a function overloaded, in several places.
    pub fn sites(&self, symbol: Symbol) -> Vec<Site> {
        self.each_site(symbol).collect()
    }

    /// The last names of all definitions that are not local, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let definitions = self.catalog.files.values().flat_map(|file| &file.definitions);
        definitions.filter(|d| d.qualified.is_some() && d.kind != Kind::Alias).map(|d| d.name.as_str())
    }

    /// Every definition of a file that is not local.
    pub fn sites_in(&self, path: &str) -> Vec<Site> {
        let Some(file) = self.facts(path) else { return Vec::new() };
        file.definitions.iter().filter(|d| d.kind != Kind::Alias).filter_map(|d| Site::of(file, d)).collect()
    }

    pub(crate) fn each_site(&self, symbol: Symbol) -> impl Iterator<Item = Site> {
        self.catalog.files.get(&symbol.file).into_iter().flat_map(move |file| {
            let named = move || file.definitions.iter().filter(move |d| d.qualified == Some(symbol.name));
            let is_own =
                move |d: &&Definition| d.kind != Kind::Alias || named().all(|d| d.kind == Kind::Alias);
            let whole = symbol.is_file().then(|| Site::of_file(file));
            whole
                .into_iter()
                .chain(named().filter(is_own).filter_map(|definition| Site::of(file, definition)))
        })
    }
}

impl Site {
    fn of(file: &Facts, definition: &Definition) -> Option<Self> {
        let symbol = Symbol { file: file.path, name: definition.qualified? };
        Some(Self {
            is_local: false,
            symbol,
            kind: definition.kind,
            position: definition.position,
            lines: definition.lines.clone(),
        })
    }

    fn of_file(file: &Facts) -> Self {
        Self {
            is_local: false,
            symbol: Symbol::of_file(file.path),
            kind: Kind::Module,
            position: Position { line: 1, column: 1 },
            lines: 1..=1,
        }
    }
}

/// How a reference is written.
fn spelling(expression: Expression) -> &'static str {
    match expression {
        Expression::Module { specifier, .. } if specifier.contains('/') => specifier.as_str(),
        Expression::Module { specifier, .. } => {
            specifier.as_str().rsplit(['.', ' ']).next().unwrap_or_default()
        }
        other => other.name().unwrap_or_default().as_str(),
    }
}

fn ends_with_path(path: &str, end: &str) -> bool {
    let end = end.trim_start_matches("./");
    path.strip_suffix(end).is_some_and(|before| end.is_empty() || before.is_empty() || before.ends_with('/'))
}

/// The folders, then the file's stem unless it stands for its folder.
fn module_path(file: &Facts) -> Vec<&str> {
    let mut parts: Vec<&str> = file.path.as_str().split('/').collect();
    parts.pop();
    parts.extend(Some(stem_of(&file.path)).filter(|stem| !FOLDER_FILES.contains(stem)));
    parts
}

/// Whether a dotted path ends in a definition. It may start at a Go or Java package, or at a crate.
fn is_called(graph: &Graph, file: &Facts, qualified: &str, wanted: &[&str]) -> bool {
    let own: Vec<&str> = qualified.trim_end_matches(SET_APART).split('.').collect();
    let Some(outer) = wanted.strip_suffix(&own[..]) else { return own.ends_with(wanted) };
    let is_own_crate = |name: &str| {
        let roots = || Reader::new(&graph.catalog, file.path).routes(file, name);
        file.grammar == Grammar::Rust
            && (name == "crate" || roots().iter().any(|root| is_within(&file.path, folder_of(root))))
    };
    let module = module_path(file);
    let in_package = |package: Ustr| package.split(['.', '/']).collect::<Vec<_>>().ends_with(outer);
    module.ends_with(outer)
        || [file.unit].into_iter().chain(file.package).any(in_package)
        || outer.split_first().is_some_and(|(first, inner)| module.ends_with(inner) && is_own_crate(first))
}
