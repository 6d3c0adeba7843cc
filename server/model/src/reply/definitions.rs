//! Merging fenced code into a file, a definition at a time. What the code does not mention stays.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use regreen_syntax::{Edit, Kind, Node, Role, Tree, apply};

use super::indent::{margin, reindent};

/// The merged file, and `code` itself if that is a whole file whose other statements may matter.
pub(super) fn merge(path: &str, file: &Tree, code: &str, shown: &[&RangeInclusive<u32>]) -> Vec<String> {
    let own = parse(file, code);
    let mut merger = Merger { path, file, shown, edits: Vec::new() };
    merger.merge(&statements(&own, code), None);
    merger.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    merger.edits.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    let symbols = |tree: &Tree| definitions(tree.root()).map(Node::symbol).collect::<HashSet<_>>();
    let has_loose_statements = |tree: &Tree| {
        tree.root().children().any(|it| name(it).is_none() && !it.is(Kind::Import) && !it.is(Kind::Docstring))
    };
    let is_whole =
        has_loose_statements(file) && has_loose_statements(&own) && symbols(file).is_subset(&symbols(&own));
    let merged = apply(file.text(), &merger.edits);
    match is_whole {
        true => vec![code.to_owned(), merged],
        false => vec![merged],
    }
}

/// How many of its definitions the file has too, then how many of its lines.
pub(super) fn likeness(file: &Tree, code: &str) -> (usize, usize) {
    let own = parse(file, code);
    let known: HashSet<&str> =
        definitions(file.root()).chain(file.root().children()).filter_map(name).collect();
    let names = statements(&own, code).into_iter().filter_map(name);
    (names.filter(|name| known.contains(name)).count(), shared_lines(file.text(), code))
}

/// A block with no file's name may only show how the code is called, or what it prints.
pub(super) fn is_more_than_an_example(file: &Tree, code: &str) -> bool {
    let own = parse(file, code);
    likeness(file, code).0 > 0
        || statements(&own, code).into_iter().any(|it| is_definition(it) && !is_a_test(it))
}

/// Indented code is read as the body of a class.
fn parse(file: &Tree, code: &str) -> Tree {
    file.language().parse(if is_indented(code) { format!("class _:\n{code}") } else { code.to_owned() })
}

fn is_indented(code: &str) -> bool {
    code.lines().find(|line| !line.trim().is_empty()).is_some_and(|line| !margin(line).is_empty())
}

fn statements<'t>(own: &'t Tree, code: &str) -> Vec<Node<'t>> {
    let top: Vec<Node> = own.root().children().collect();
    match top.split_first() {
        Some((class, rest)) if is_indented(code) => [&body(*class), rest].concat(),
        _ => top,
    }
}

struct Merger<'m> {
    path: &'m str,
    file: &'m Tree,
    shown: &'m [&'m RangeInclusive<u32>],
    edits: Vec<Edit>,
}

impl<'m> Merger<'m> {
    /// `class` is the file's class that these are members of, if the code says so.
    fn merge(&mut self, statements: &[Node], class: Option<Node<'m>>) {
        let olds: Vec<Option<Node>> = statements.iter().map(|new| self.counterpart(*new, class)).collect();
        for (at, (&new, old)) in statements.iter().zip(&olds).enumerate() {
            match old {
                Some(old) if new.is(Kind::Class) && old.is(Kind::Class) => self.merge_class(new, *old),
                Some(old) => self.replace(new, *old),
                None if new.is(Kind::Import) && class.is_none() => self.import(new),
                None if name(new).is_some() && !is_a_test(new) => self.insert(
                    new,
                    class,
                    olds[..at].iter().flatten().last(),
                    olds[at..].iter().flatten().next(),
                ),
                None => {}
            }
        }
    }

    fn counterpart(&self, new: Node, class: Option<Node<'m>>) -> Option<Node<'m>> {
        let root = self.file.root();
        let among: Vec<Node> = match class {
            Some(class) => body(class),
            None if is_definition(new) => definitions(root).collect(),
            None => root.children().collect(),
        };
        let alike = among.into_iter().filter(|old| name(*old).is_some() && name(*old) == name(new));
        let is_shown = |old: &Node| self.shown.iter().any(|lines| lines.contains(&old.line()));
        let alike = alike.filter(|old| class.is_some() || takes_self(*old) == takes_self(new));
        alike.rev().max_by_key(|old| (is_shown(old), shared_lines(old.text(), new.text())))
    }

    fn merge_class(&mut self, new: Node, old: Node<'m>) {
        let (new_head, old_head) = (head(new), head(old));
        // A model often writes the bare name of a class, only to say where its methods belong.
        if new.child(Role::Name).and_then(Node::next_sibling).is_some_and(|next| next.role() != Role::Body)
            && !old_head.contains('\n')
            && !new_head.contains('\n')
        {
            self.edits.push(Edit::replace(old.start()..old.start() + old_head.len(), new_head));
        }
        self.merge(&body(new), Some(old));
    }

    fn replace(&mut self, new: Node, old: Node<'m>) {
        let is_decorated = |node: Node| node.text().starts_with('@');
        let first = old.child(Role::Name).filter(|_| !is_decorated(new)).map_or(old.line(), Node::line);
        let range = self.file.line_range(first).start..old.lines().end;
        self.edits.push(Edit::replace(range, self.placed(new, old)));
    }

    /// `before` and `after` are its neighbours in the code, as the file has them.
    fn insert(
        &mut self,
        new: Node,
        class: Option<Node<'m>>,
        before: Option<&Node<'m>>,
        after: Option<&Node<'m>>,
    ) {
        let suspect = || self.file.step_at(*self.shown.first()?.start());
        let class_around =
            |node: Node<'m>| [node].into_iter().chain(node.ancestors()).find(|it| it.is(Kind::Class));
        let neighbour = || before.or(after).copied().or_else(suspect);
        let class = class.or_else(|| class_around(neighbour().filter(|_| takes_self(new))?));
        let siblings = class.map_or_else(|| self.file.root().children().collect(), body);
        let around = |node: &Node| siblings.iter().find(|sibling| sibling.contains(*node));
        let gap = "\n".repeat(if is_definition(new) && class.is_none() { 2 } else { 1 });
        let last = || siblings.iter().rfind(|it| is_definition(**it)).or(siblings.last());
        let edit = match (after.and_then(around), before.and_then(around).or_else(last)) {
            (Some(next), _) => Edit::insert(next.lines().start, self.placed(new, *next) + &gap),
            (None, Some(last)) => Edit::insert(last.lines().end, gap + &self.placed(new, *last)),
            (None, None) => Edit::insert(self.file.text().len(), &new.tree().text()[new.lines()]),
        };
        self.edits.push(edit);
    }

    fn import(&mut self, new: Node) {
        let top: Vec<Node> = self.file.root().children().collect();
        let module = self.path.trim_end_matches(".py").rsplit('/').next().unwrap_or_default();
        let from = new.text().strip_prefix("from ").and_then(|rest| rest.split(' ').next());
        let imported = new.text().split([' ', ',']).skip(3);
        let is_own = from.is_some_and(|from| from.rsplit('.').next() == Some(module))
            && imported.into_iter().any(|word| top.iter().any(|it| name(*it) == Some(word)));
        if !is_own && top.iter().all(|old| old.text() != new.text()) {
            let opening = top.iter().take_while(|it| it.is(Kind::Import) || it.is(Kind::Docstring));
            let at =
                opening.last().map(|last| last.lines().end).or(top.first().map(|first| first.lines().start));
            let gap = if top.first().is_some_and(|first| is_definition(*first)) { "\n\n" } else { "" };
            self.edits.push(Edit::insert(at.unwrap_or_default(), format!("{}\n{gap}", new.text())));
        }
    }

    /// Its lines, indented like `sibling`.
    fn placed(&self, new: Node, sibling: Node) -> String {
        let (code, there) = (&new.tree().text()[new.lines()], &self.file.text()[sibling.lines()]);
        reindent(code, &[(code, there)], self.file)
    }
}

fn is_definition(node: Node) -> bool {
    node.is(Kind::Function) || node.is(Kind::Class)
}

pub(crate) fn definitions(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    root.descendants().filter(|node| is_definition(*node))
}

/// What a definition or an assignment binds.
fn name(node: Node<'_>) -> Option<&str> {
    let role = if node.is(Kind::Assign) { Role::Target } else { Role::Name };
    node.child(role).filter(|_| is_definition(node) || node.is(Kind::Assign)).map(Node::text)
}

fn body(class: Node<'_>) -> Vec<Node<'_>> {
    class.child(Role::Body).map(|body| body.children().collect()).unwrap_or_default()
}

/// Up to the colon.
fn head(class: Node<'_>) -> &str {
    let end = class.child(Role::Body).and_then(Node::previous_sibling).map_or(class.end(), Node::end);
    &class.text()[..end - class.start()]
}

fn takes_self(function: Node) -> bool {
    let first = function.child(Role::Parameters).and_then(|parameters| parameters.children().next());
    first.is_some_and(|first| ["self", "cls"].contains(&first.text().split(':').next().unwrap_or_default()))
}

fn is_a_test(node: Node) -> bool {
    name(node).is_some_and(|name| name.starts_with("test_") || name.starts_with("Test"))
}

fn shared_lines(a: &str, b: &str) -> usize {
    let known: HashSet<&str> = a.lines().map(str::trim).collect();
    b.lines().map(str::trim).filter(|line| !line.is_empty() && known.contains(line)).count()
}
