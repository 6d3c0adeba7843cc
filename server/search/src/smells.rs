//! Signs that a patch passes by accident: code that no person would have left so.

use std::collections::HashSet;

use regreen_syntax::{Edit, Kind, Node, Role, SwapUnit, apply};

use crate::{Candidate, FileEdits};

impl Candidate {
    /// How many more smells the changed functions have than before; below 0 if they have fewer.
    pub fn added_smells(&self) -> i32 {
        self.files.iter().map(added_in).sum()
    }
}

fn added_in(file: &FileEdits) -> i32 {
    let tree = &file.source.tree;
    let units = file.edits.iter().filter_map(|edit| tree.language().swap_unit(tree, edit.range.clone()));
    let mut units: Vec<SwapUnit> = units.collect();
    units.dedup_by_key(|unit| unit.range.clone());
    let added = |SwapUnit { range, prelude, .. }: SwapUnit| {
        let own = file.edits.iter().filter(|it| range.start <= it.range.start && it.range.end <= range.end);
        let edits: Vec<Edit> = own.map(|edit| edit.within(range.start)).collect();
        let old = &tree.text()[range];
        let count = |text: &str| smells(tree.language().parse(format!("{prelude}{text}")).root());
        count(&apply(old, &edits)) - count(old)
    };
    units.into_iter().map(added).sum()
}

fn smells(root: Node) -> i32 {
    let pointless = root.descendants().filter(|node| is_pointless(*node)).count();
    (unread_variables(root) + 2 * pointless) as i32
}

fn unread_variables(root: Node) -> usize {
    let names = || root.descendants().filter(|node| node.is(Kind::Name) && node.text() != "_");
    let is_read = |name: &Node| {
        let owner = name.enclosing(Kind::Comprehension).unwrap_or(root);
        owner.descendants().any(|other| other.is_read() && other.text() == name.text())
    };
    names().filter(|name| name.is_target() && !is_read(name)).map(Node::text).collect::<HashSet<_>>().len()
}

/// An operation that does nothing, says one thing twice, or cannot be reached.
fn is_pointless(node: Node) -> bool {
    let operands = match (node.binary(), node.child(Role::Target), node.child(Role::Value)) {
        (Some((left, operator, right)), ..) => Some((left, operator.text(), right)),
        (None, Some(target), Some(value)) if node.is(Kind::Assign) => Some((target, "=", value)),
        _ => None,
    };
    if let Some((left, operator, right)) = operands {
        let operator = if node.is(Kind::Update) { operator.trim_end_matches('=') } else { operator };
        let (a, b) = (left.unbracketed().text(), right.unbracketed().text());
        let ends_alike =
            left.child(Role::Right).is_some_and(|last| node.is(Kind::Logical) && last.text() == b);
        return match operator {
            "*" => a == "1" || b == "1" || a == "0" || b == "0",
            "+" => a == "0" || b == "0",
            "-" => a == b || b == "0",
            "/" | "//" | "**" => a == b || b == "1",
            _ => a == b || ends_alike || (left.kind().is_literal() && right.kind().is_literal()),
        };
    }
    let texts = |nodes: &mut dyn Iterator<Item = Node>| {
        nodes.map(|n| n.text().to_owned()).collect::<HashSet<_>>().len()
    };
    match node.kind() {
        Kind::Tuple | Kind::Set | Kind::List => {
            let count = node.children().count();
            count > 2 && texts(&mut node.children()) + 1 == count
        }
        Kind::Conditional => texts(&mut node.children()) < 3,
        Kind::Evaluate => {
            !node.descendants().any(|n| matches!(n.kind(), Kind::Call | Kind::Yield | Kind::OtherExpression))
        }
        kind => kind.is_jump() && node.next_sibling().is_some(),
    }
}

#[cfg(test)]
mod tests {
    use regreen_syntax::PYTHON;

    use super::*;

    fn count(body: &str) -> i32 {
        smells(PYTHON.parse(format!("def f(a, b):\n    {body}\n")).root())
    }

    #[test]
    fn plain_code_has_none() {
        assert_eq!(count("return [a * 2 - x for x in b if x != a]"), 0);
    }

    #[test]
    fn accidents_have_some() {
        for body in [
            "return a * 1 + b",
            "return a - a + b",
            "return a",
            "return [a for x in b]",
            "return a in (1, 1, b)",
        ] {
            assert!(count(body) > 0, "{body}");
        }
    }
}
