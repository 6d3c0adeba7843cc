//! What the graph knows about the suspects: what they use, who calls them, and what there is to reuse.

use std::collections::{BTreeSet, HashMap};

use regreen_backend::conventions::CONSTRUCTORS;
use regreen_core::file_of;
use regreen_graph::{Certainty, Kind as Defined, Symbol, Usage};
use regreen_model::Part;
use regreen_syntax::{Kind, Node, Role, Tree};

use super::excerpts::{Excerpt, definition_around, tree_of};
use super::suspects::MAIN_SUSPECTS;
use crate::gate::Verifier;
use crate::models::{Privacy, fenced};

const MOST_USED: usize = 8;
const LONGEST_USED: u32 = 60;
const LONGEST_CLASS: u32 = 120;
const LONGEST_IMPORTS: u32 = 40;
/// In bytes.
const LONGEST_EXCERPT: usize = 2000;
const LONGEST_CONSTANT: usize = 500;
const MOST_HOPS: usize = 2;
const MOST_CALLERS: usize = 5;
const MOST_NAMESAKES: usize = 2;
const MOST_SIGNATURES: usize = 15;
const NEARBY: &str = "Code nearby";

pub(super) struct Surroundings {
    pub parts: Vec<Part>,
    /// The code among them.
    pub excerpts: Vec<Excerpt>,
}

struct Gatherer<'g, 'l> {
    verifier: &'g Verifier<'l>,
    privacy: &'g Privacy,
    trees: HashMap<String, Option<std::rc::Rc<Tree>>>,
    /// All that is shown, here or elsewhere.
    shown: Vec<Excerpt>,
    found: Surroundings,
}

impl Surroundings {
    pub fn of(verifier: &Verifier, privacy: &Privacy, suspects: &[Excerpt], tests: &[Excerpt]) -> Self {
        let shown = suspects.iter().chain(tests).cloned().collect();
        let found = Self { parts: Vec::new(), excerpts: Vec::new() };
        let mut gatherer = Gatherer { verifier, privacy, trees: HashMap::new(), shown, found };
        let main = Vec::from_iter(suspects.iter().take(MAIN_SUSPECTS));
        let mut files: Vec<String> = main.iter().map(|it| it.file.clone()).collect();
        if suspects.is_empty() {
            files = gatherer.imported_by(file_of(&verifier.red.targets[0]));
        }
        let mut seen = BTreeSet::new();
        files.retain(|file| seen.insert(file.clone()));
        for (place, file) in (0..).zip(&files) {
            gatherer.imports(file, if suspects.is_empty() { 0 } else { 6 + 3 * place });
        }
        tests.iter().take(1).for_each(|test| gatherer.imports(&test.file, 12));
        tests.iter().take(1).for_each(|test| gatherer.used_by(test, 6));
        for (place, suspect) in (0..).zip(&main) {
            gatherer.constants_of(suspect, 3 + 2 * place, MOST_HOPS);
        }
        for (place, suspect) in (0..).zip(&main) {
            gatherer.used_by(suspect, 7 + 3 * place);
            gatherer.class_of(suspect, 8 + 3 * place);
            gatherer.namesakes_of(suspect, 5 + place);
        }
        gatherer.callers(&main);
        files
            .iter()
            .for_each(|file| gatherer.signatures(file, main.iter().find(|it| it.file == *file).copied()));
        gatherer.found
    }
}

impl Gatherer<'_, '_> {
    fn tree(&mut self, file: &str) -> Option<std::rc::Rc<Tree>> {
        let read = || tree_of(self.verifier.backend, self.privacy, file).map(Into::into);
        self.trees.entry(file.into()).or_insert_with(read).clone()
    }

    fn is_shown(&self, file: &str, node: Node) -> bool {
        self.shown.iter().any(|it| it.holds(file, node.line()) && it.holds(file, node.last_line()))
    }

    fn add(&mut self, excerpt: Excerpt, rank: u32) {
        self.found.parts.push(Part { heading: NEARBY, text: excerpt.text.clone(), rank });
        self.found.excerpts.push(excerpt.clone());
        self.shown.push(excerpt);
    }

    fn imported_by(&self, file: &str) -> Vec<String> {
        let index = self.verifier.index;
        let imports =
            index.graph.mentions_in(&index.absolute(file)).into_iter().filter(|it| it.usage == Usage::Import);
        imports.filter_map(|it| index.relative(it.target.file()).map(String::from)).take(MOST_USED).collect()
    }

    /// A file with none is still named, so that a missing definition has a place.
    fn imports(&mut self, file: &str, rank: u32) {
        let Some(tree) = self.tree(file) else { return };
        let imports: Vec<Node> = tree
            .root()
            .children()
            .take_while(|it| !is_definition(*it))
            .filter(|it| it.is(Kind::Import))
            .collect();
        let lines = match (imports.first(), imports.last()) {
            (Some(first), Some(last)) if !self.is_shown(file, *first) => {
                first.line()..=last.last_line().min(first.line() + LONGEST_IMPORTS)
            }
            _ if rank == 0 => 1..=tree.root().last_line().min(LONGEST_IMPORTS),
            _ => return,
        };
        self.add(Excerpt::of_lines(file, &tree, lines, ""), rank);
    }

    /// The other members of a short class, and the constructor of a long one.
    fn class_of(&mut self, suspect: &Excerpt, rank: u32) {
        let (file, Some(tree)) = (&suspect.file, self.tree(&suspect.file)) else { return };
        let Some(class) = definition_of(suspect, &tree).and_then(|it| it.enclosing(Kind::Class)) else {
            return;
        };
        let members: Vec<Node> = class.child(Role::Body).into_iter().flat_map(Node::children).collect();
        if !self.shown.iter().any(|it| it.holds(file, class.line())) {
            let head = members
                .iter()
                .take_while(|it| !is_definition(**it))
                .last()
                .map_or(class.line(), |it| it.last_line());
            self.add(
                Excerpt::of_lines(file, &tree, class.line()..=head.min(class.line() + LONGEST_USED), ""),
                rank,
            );
        }
        for member in members.into_iter().filter(|it| is_definition(*it)) {
            let is_constructor =
                member.child(Role::Name).is_some_and(|name| CONSTRUCTORS.contains(&name.text()));
            if !self.is_shown(file, member)
                && (is_constructor || class.last_line() - class.line() < LONGEST_CLASS)
            {
                self.add(
                    Excerpt::of(file, member, &[], LONGEST_EXCERPT),
                    if is_constructor { rank } else { rank + 6 },
                );
            }
        }
    }

    /// An override, or the same method of another type in the file, often has the same fault.
    fn namesakes_of(&mut self, suspect: &Excerpt, rank: u32) {
        let (file, Some(tree)) = (&suspect.file, self.tree(&suspect.file)) else { return };
        let name = definition_of(suspect, &tree).and_then(|it| it.child(Role::Name)).map(Node::text);
        let Some(name) = name.filter(|name| !CONSTRUCTORS.contains(name)) else { return };
        let is_a_namesake = |it: &Node| {
            it.is(Kind::Function)
                && it.child(Role::Name).is_some_and(|it| it.text() == name)
                && !self.is_shown(file, *it)
        };
        for node in Vec::from_iter(tree.root().descendants().filter(is_a_namesake).take(MOST_NAMESAKES)) {
            self.add(Excerpt::of(file, node, &[], LONGEST_EXCERPT), rank);
        }
    }

    /// The variables that some code reads from outside itself, where they are set, and what they are made of.
    fn constants_of(&mut self, user: &Excerpt, rank: u32, hops: usize) {
        let index = self.verifier.index;
        let mentions = index.graph.mentions_in(&index.absolute(&user.file));
        let inside = mentions
            .iter()
            .filter(|it| user.lines.contains(&it.position.line) && it.certainty != Certainty::Guess);
        let sites = inside.filter_map(|it| index.graph.site(it.target));
        let mut sites = Vec::from_iter(sites.filter(|it| it.kind == Defined::Variable && !it.is_local));
        sites.dedup();
        for site in sites.into_iter().take(MOST_USED) {
            let Some(file) = index.relative(site.symbol.file()) else { continue };
            let Some(tree) = self.tree(file) else { continue };
            let is_outside =
                |it: &Node| it.enclosing(Kind::Function).is_none() && it.enclosing(Kind::Class).is_none();
            let Some(declaration) =
                tree.step_at(site.position.line).filter(|it| it.enclosing(Kind::Function).is_none())
            else {
                continue;
            };
            let sets_it = |it: &Node| {
                it.is(Kind::Assign)
                    && it.child(Role::Target).is_some_and(|it| it.text() == site.symbol.name())
            };
            let is_set_elsewhere = is_outside(&declaration) && !declaration.text().contains('=');
            let setters = tree.root().descendants().filter(|it| is_set_elsewhere && sets_it(it)).take(2);
            for node in
                [declaration].into_iter().chain(setters).filter(|it| it.text().len() <= LONGEST_CONSTANT)
            {
                let excerpt = Excerpt::of(file, node, &[], LONGEST_EXCERPT);
                if !self.is_shown(file, node) {
                    self.add(excerpt.clone(), rank);
                }
                if hops > 1 {
                    self.constants_of(&excerpt, rank, hops - 1);
                }
            }
        }
    }

    fn used_by(&mut self, user: &Excerpt, rank: u32) {
        let index = self.verifier.index;
        let mentions = index.graph.mentions_in(&index.absolute(&user.file));
        let inside = mentions
            .iter()
            .filter(|it| user.lines.contains(&it.position.line) && it.certainty != Certainty::Guess);
        let sites = inside
            .filter(|it| !it.target.is_file() && it.usage != Usage::Implicit)
            .filter_map(|it| index.graph.site(it.target));
        let before = self.shown.len();
        for site in sites.filter(|site| !site.is_local) {
            let Some((file, tree)) =
                index.relative(site.symbol.file()).and_then(|file| Some((file, self.tree(file)?)))
            else {
                continue;
            };
            let Some(node) = tree.step_at(site.position.line).map(definition_around) else { continue };
            let lines = node.line()..=node.last_line();
            let is_shown = |line: &u32| self.shown.iter().any(|it| it.holds(file, *line));
            let is_begun = 2 * lines.clone().filter(is_shown).count() >= lines.count();
            if !is_begun
                && !self.is_shown(file, node)
                && node.last_line() - node.line() < LONGEST_USED
                && self.shown.len() < before + MOST_USED
            {
                self.add(Excerpt::of(file, node, &[], LONGEST_EXCERPT), rank);
            }
        }
    }

    fn callers(&mut self, suspects: &[&Excerpt]) {
        let index = self.verifier.index;
        let symbols = suspects.iter().filter_map(|it| index.symbol_on(&it.file, *it.lines.end()));
        let symbols: Vec<Symbol> = symbols.filter(|symbol| !symbol.is_file()).collect();
        let calls = index
            .graph
            .references(&symbols)
            .into_iter()
            .filter(|it| it.usage == Usage::Call && it.certainty != Certainty::Guess);
        let mut lines = Vec::new();
        for call in calls.filter(|call| !index.graph.is_test(call.within)) {
            let (Some(file), line) = (index.relative(call.within.file()), call.position.line) else {
                continue;
            };
            if let Some(tree) = self
                .tree(file)
                .filter(|_| lines.len() < MOST_CALLERS && !self.shown.iter().any(|it| it.holds(file, line)))
            {
                let code = tree.text()[tree.line_range(line)].trim();
                lines.extend(
                    (code.len() < 200).then(|| format!("{file}:{line}, in {}: {code}", call.within.name())),
                );
            }
        }
        if !lines.is_empty() {
            self.found.parts.push(Part {
                heading: "Callers, which must go on working",
                text: fenced("", &lines.join("\n")),
                rank: 9,
            });
        }
    }

    /// Those nearest to the suspect, of the file's own definitions.
    fn signatures(&mut self, file: &str, suspect: Option<&Excerpt>) {
        let (index, Some(tree)) = (self.verifier.index, self.tree(file)) else { return };
        let sites = index.graph.sites_in(&index.absolute(file));
        let nodes =
            sites.iter().filter(|site| !site.is_local).filter_map(|site| tree.step_at(site.position.line));
        let is_reusable = |node: &Node| {
            is_definition(*node) && node.enclosing(Kind::Function).is_none() && !self.is_shown(file, *node)
        };
        let mut nodes: Vec<Node> = nodes.filter(is_reusable).collect();
        nodes.sort_by_key(|node| node.line().abs_diff(suspect.map_or(0, |it| *it.lines.start())));
        nodes.truncate(MOST_SIGNATURES);
        nodes.sort_by_key(|node| node.line());
        nodes.dedup();
        let signature = |node: Node| {
            let brackets =
                node.child(Role::Name).and_then(Node::next_sibling).filter(|it| it.role() != Role::Body);
            let first = node
                .child(Role::Body)
                .and_then(|body| body.children().next())
                .filter(|it| it.is(Kind::Docstring));
            let about =
                first.and_then(|it| it.text().trim_matches(['r', '"', '\'', ' ', '\r', '\n']).lines().next());
            let head = brackets.map_or("", Node::text).split_whitespace().collect::<Vec<_>>().join(" ");
            format!("{}{head}{}", node.symbol(), about.map(|about| format!(": {about}")).unwrap_or_default())
        };
        let lines: Vec<String> = nodes.into_iter().map(signature).filter(|line| line.len() < 300).collect();
        if !lines.is_empty() {
            let text = format!("In {file}:\n{}", fenced("", &lines.join("\n")));
            self.found.parts.push(Part { heading: "Other definitions, to reuse", text, rank: 13 });
        }
    }
}

fn definition_of<'t>(suspect: &Excerpt, tree: &'t Tree) -> Option<Node<'t>> {
    suspect.lines.clone().rev().find_map(|line| tree.step_at(line)).map(definition_around)
}

fn is_definition(node: Node) -> bool {
    node.is(Kind::Function) || node.is(Kind::Class)
}
