//! The conditions and the runs of statements that can be switched in place. The rest of their function is then
//! compiled once, and not for each candidate.
//!
//! A switched site must compile, and behave, as the candidate's own text would.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use regreen_backend::Variant;
use regreen_core::words_in;
use regreen_syntax::{Kind, Node, Role};

pub(super) fn site(old: Node, new: Node) -> Option<[Range<usize>; 2]> {
    let ranges = match [old, new].map(|it| (it.kind(), it.role())) {
        [(_, Role::Condition), (_, Role::Condition)] => [old.range(), new.range()],
        [(Kind::Block, _), (Kind::Block, _)] => differing_statements(old, new)?,
        _ => return None,
    };
    let mut reads = old.descendants().filter(|it| it.is_read() && ranges[0].contains(&it.start()));
    reads.all(|it| is_still_used(it, new)).then_some(ranges)
}

pub(super) fn switch(old: Node, variants: &[Variant]) -> [String; 2] {
    let each = |write: &dyn Fn(&Variant) -> String| String::from_iter(variants.iter().map(write));
    if old.is(Kind::Block) {
        let arms =
            each(&|it| it.marked(&format!("if regreen_.Candidate == {} {{{}}} else", it.candidate, it.body)));
        return [arms + "{", "};".into()];
    }
    let arms = each(&|it| it.marked(&format!("regreen_.Candidate == {} && ({}) ||", it.candidate, it.body)));
    let is_none_of_them = each(&|it| format!("regreen_.Candidate != {} && ", it.candidate));
    [format!("({arms}{is_none_of_them}("), "))".into()]
}

/// The old ones are none, one, or all up to the block's end, so that any two sites nest.
fn differing_statements(old: Node, new: Node) -> Option<[Range<usize>; 2]> {
    let [olds, news] = [old, new].map(|it| Vec::from_iter(it.children()));
    let is_same = |(a, b): &(&Node, &Node)| a.text() == b.text();
    let first = olds.iter().zip(&news).take_while(is_same).count().min(olds.len().checked_sub(1)?);
    let kept = olds[first..].iter().rev().zip(news[first..].iter().rev()).take_while(is_same).count();
    let without = |kept: usize| [&olds, &news].map(|all| &all[first..all.len() - kept]);
    let [was, is] = without(kept);
    let kept = if was.len() > 1 || was.iter().chain(is).any(|it| declares(*it)) { 0 } else { kept };
    let [was, is] = without(kept);
    let can_be_nested = |run: &[Node]| !run.iter().any(|it| is_tied_to_its_block(*it, run[0]));
    let has_its_head = head_of(old) == head_of(new);
    if !has_its_head || !can_be_nested(was) || !can_be_nested(is) || may_lose_its_end(old, was, is, kept == 0)
    {
        return None;
    }
    let range =
        |run: &[Node], at: usize| run.first().map_or(at..at, |it| it.start()..run[run.len() - 1].end());
    Some([range(was, olds[first].start()), range(is, new.start())])
}

/// A clause's `case …:`.
fn head_of<'t>(block: Node<'t>) -> &'t str {
    let end = block.children().next().map_or(block.end(), Node::start);
    if block.has_braces() { "" } else { block.tree().text()[block.start()..end].trim_end() }
}

fn declares(statement: Node) -> bool {
    let after_the_target = statement.child(Role::Target).map_or("", |it| &it.tree().text()[it.end()..]);
    ["var", "const", "type"].contains(&words_in(statement.text()).next().unwrap_or_default())
        || (statement.is(Kind::Assign) && after_the_target.trim_start().starts_with(":="))
}

/// Whether a statement would change in a block that begins with `first`. There `:=` hides a variable that it had set.
fn is_tied_to_its_block(statement: Node, first: Node) -> bool {
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w+\s*:[^=]").expect("it is valid"));
    let is_labelled = |it: Node| it.is(Kind::OtherStatement) && LABELLED.is_match(it.text());
    let Some(block) = first.parent() else { return true };
    let owner = block.parent().filter(|it| is_a_function(*it));
    let signature = owner.map_or("", |it| &it.text()[..block.start() - it.start()]);
    let is_known = |name: Node| {
        let earlier = block.children().take_while(|it| *it != first).filter(|it| !it.is(Kind::For));
        let mut known = words_in(signature).chain(earlier.flat_map(declared_by).map(Node::text));
        name.text() != "_" && known.any(|it| it == name.text())
    };
    statement.text() == "fallthrough"
        || statement.descendants().any(is_labelled)
        || declared_by(statement).any(is_known)
}

/// Whether the compiler could miss the function's `return`. It would say so at the end, and blame no candidate.
fn may_lose_its_end(block: Node, was: &[Node], is: &[Node], ends_the_block: bool) -> bool {
    let owner = block.ancestors().find(|it| is_a_function(*it)).filter(|it| it.child(Role::Type).is_some());
    let last = owner.and_then(|it| it.child(Role::Body)?.children().last());
    if !last.is_some_and(|it| it.contains(block) || was.contains(&it)) {
        return false;
    }
    let breaks =
        |run: &[Node]| run.iter().flat_map(|it| it.descendants()).filter(|it| it.is(Kind::Break)).count();
    let goes_on = |it: &Node| {
        matches!(it.kind(), Kind::Assign | Kind::Update | Kind::Evaluate) && !it.text().starts_with("panic(")
    };
    let ends_as_well = was.last().is_none_or(goes_on)
        || is
            .last()
            .is_some_and(|it| it.is(Kind::Return) || Some(it.text()) == was.last().map(|it| it.text()));
    breaks(is) > breaks(was) || (ends_the_block && !ends_as_well)
}

/// Go refuses a local variable that nothing reads, and the old code beside the variant would hide that.
fn is_still_used(read: Node, new: Node) -> bool {
    let Some(function) = new.outermost_function() else { return false };
    let is_it = |it: &Node| it.text() == read.text();
    let earlier = function.descendants().take_while(|it| it.start() < new.end());
    let scope_of = |it: Node<'_>| if it.is(Kind::Assign) { it.parent().map(Node::id) } else { Some(it.id()) };
    let scopes = earlier.filter(|it| declared_by(*it).any(|it| is_it(&it))).filter_map(scope_of);
    let scope = scopes.map(|id| new.tree().node(id)).filter(|it| it.contains(new)).last();
    scope.is_none_or(|it| it.descendants().filter(is_it).any(Node::is_read))
}

/// The variables of a declaration, or of a loop over a range.
fn declared_by(statement: Node) -> impl Iterator<Item = Node> {
    let is_one = statement.is(Kind::For) || (statement.is(Kind::Assign) && declares(statement));
    let targets = statement.children().filter(move |it| is_one && it.role() == Role::Target);
    targets.flat_map(Node::descendants).filter(|it| it.is(Kind::Name))
}

fn is_a_function(node: Node) -> bool {
    matches!(node.kind(), Kind::Function | Kind::Lambda)
}

#[cfg(test)]
mod tests {
    use regreen_syntax::language_of;

    use super::*;

    /// For the bodies of two functions, or for the first inner blocks.
    fn found(head: &str, bodies: [&str; 2], depth: usize) -> Option<[String; 2]> {
        let parse = |body| language_of("a.go").unwrap().parse(format!("func f{head} {{\n{body}\n}}"));
        let trees = bodies.map(parse);
        let [old, new] =
            trees.each_ref().map(|it| it.root().descendants().filter(|it| it.is(Kind::Block)).nth(depth));
        let ranges = site(old?, new?)?;
        Some([0, 1].map(|at| trees[at].text()[ranges[at].clone()].into()))
    }

    #[test]
    fn only_the_statements_that_differ_are_switched() {
        let old = "a(); b(); c()";
        assert_eq!(found("()", [old, "a(); d(); c()"], 0).unwrap(), ["b()", "d()"]);
        assert_eq!(found("()", [old, "a(); d(); b(); c()"], 0).unwrap(), ["", "d()"]);
        assert_eq!(found("()", [old, "a(); c()"], 0).unwrap(), ["b()", ""]);
        assert_eq!(found("()", [old, "a(); b(); c(); d()"], 0).unwrap(), ["c()", "c(); d()"]);
        assert_eq!(found("()", [old, "b(); a(); c()"], 0).unwrap(), [old, "b(); a(); c()"]);
    }

    #[test]
    fn a_declaration_takes_the_rest_of_its_block_along() {
        let bodies = ["a(); x := 1; b(x)", "a(); x := 2; b(x)"];
        assert_eq!(found("()", bodies, 0).unwrap(), ["x := 1; b(x)", "x := 2; b(x)"]);
    }

    #[test]
    fn a_declaration_that_also_sets_a_variable_is_not_nested() {
        assert_eq!(
            found("() (err error)", ["x, err := a(1); b(x); return", "x, err := a(2); b(x); return"], 0),
            None
        );
        let bodies =
            ["y, err := a(0); x, err := a(y); b(x, err)", "y, err := a(0); x, err := a(-y); b(x, err)"];
        assert_eq!(found("()", bodies, 0), None);
    }

    #[test]
    fn labels_and_clauses_stay_where_they_are() {
        assert_eq!(found("()", ["a(); top: for { b() }", "a(); top: for { c() }"], 0), None);
        assert_eq!(found("()", ["switch a { case 1: b() }", "switch a { case 2: b() }"], 1), None);
        assert_eq!(
            found("()", ["switch { case a: b(); case c: }", "switch { case a: fallthrough; case c: }"], 1),
            None
        );
        assert_eq!(
            found("()", ["switch a { case 1: b() }", "switch a { case 1: c() }"], 1).unwrap(),
            ["b()", "c()"]
        );
    }

    #[test]
    fn what_could_leave_a_function_without_its_return_is_no_site() {
        assert_eq!(found("() int", ["a(); return 1", "a(); if b { return 1 }"], 0), None);
        assert_eq!(found("() int", ["for { a(); b() }", "for { a(); break; b() }"], 1), None);
        assert_eq!(found("() int", ["a(); return 1", "a(); return 2"], 0).unwrap(), ["return 1", "return 2"]);
        assert_eq!(found("() int", ["for { a() }", "for { b() }"], 1).unwrap(), ["a()", "b()"]);
    }

    #[test]
    fn what_takes_away_the_last_use_of_a_variable_is_no_site() {
        assert_eq!(found("()", ["x := 1; a(x)", "x := 1; a(2)"], 0), None);
        assert_eq!(found("()", ["for i := range a { b(i) }", "for i := range a { b(0) }"], 1), None);
        assert_eq!(found("(x int)", ["a(x)", "a(2)"], 0).unwrap(), ["a(x)", "a(2)"]);
        assert_eq!(found("()", ["x := 1; a(x); b(x)", "x := 1; a(2); b(x)"], 0).unwrap(), ["a(x)", "a(2)"]);
    }
}
