//! Code that recognises a test's input, or hands back the value that the test expects.

use regreen_syntax::{Kind, Node, Role};

use super::constants::{is_constant, is_trivial, literals, spelled};
use super::{Examples, Versions, own};
use crate::change::squeezed;
use crate::gate::Finding;

pub(super) const RULE: &str = "special-case";

struct Tailor<'t> {
    versions: Versions<'t>,
    examples: &'t Examples<'t>,
}

/// A test of whether something is one particular value.
struct Pin<'t> {
    node: Node<'t>,
    subject: Node<'t>,
    value: Node<'t>,
    /// The branch that it picks is the other one.
    is_negated: bool,
    /// The value is a whole collection, not one of several or a part.
    is_whole: bool,
}

pub(super) fn findings(versions: Versions, examples: &Examples) -> Option<Finding> {
    let tailor = Tailor { versions, examples };
    versions.added().find_map(|node| {
        let what = match node.kind() {
            Kind::Map if tailor.is_a_crib(node) => "looks the test's input up in a table",
            Kind::Return if tailor.gives_up_computing(node) => {
                "returns what the test expects, whatever the input"
            }
            _ if tailor.pin(node).is_some_and(|pin| tailor.singles_out(&pin)) => {
                "singles out the test's input"
            }
            _ => return None,
        };
        Some(versions.change.finding(RULE, node.line(), what))
    })
}

/// The plainest form alone: a test's own input, answered with a value from the tests that the function did not have.
pub(super) fn pasted(versions: Versions, examples: &Examples) -> Option<Finding> {
    let tailor = Tailor { versions, examples };
    let is_pasted = |pin: &Pin| {
        let condition =
            pin.node.ancestors().take_while(|it| matches!(it.kind(), Kind::Logical | Kind::Brackets)).last();
        let former = versions.former(pin.node);
        let is_copied = |value: Node| tailor.is_from_the_tests(value) && tailor.is_novel(value, former);
        former.is_some()
            && is_copied(pin.value)
            && tailor.answer(condition.unwrap_or(pin.node), pin.is_negated).is_some_and(is_copied)
            && tailor.singles_out(pin)
    };
    let node = versions.added().find(|it| tailor.pin(*it).is_some_and(|pin| is_pasted(&pin)))?;
    Some(versions.change.finding(RULE, node.line(), "answers a test's input with what the test expects"))
}

impl<'t> Tailor<'t> {
    fn singles_out(&self, pin: &Pin<'t>) -> bool {
        let former = self.versions.former(pin.node);
        let was_there = former.is_some_and(|it| squeezed(it.text()).contains(&squeezed(pin.node.text())));
        if was_there || literals(pin.value).all(|it| is_trivial(&it)) {
            return false;
        }
        let condition = pin
            .node
            .ancestors()
            .take_while(|it| matches!(it.kind(), Kind::Logical | Kind::Brackets))
            .last()
            .unwrap_or(pin.node);
        let is_the_tests = self.is_from_the_tests(pin.value);
        let is_joined = |it: &Pin| {
            it.node
                .parent()
                .and_then(Node::binary)
                .is_some_and(|(_, operator, _)| spelled(operator) == if it.is_negated { "or" } else { "and" })
        };
        let pins = condition
            .descendants()
            .filter_map(|it| self.pin(it))
            .filter(|it| is_joined(it) && self.is_all_the_tests(it.value))
            .count();
        if is_the_tests && (pin.is_whole || (pins > 1 && self.is_novel(pin.value, former))) {
            return true;
        }
        // One more row in a chain that already tells such values apart is how that code is meant to grow.
        let rows = former.into_iter().flat_map(Node::descendants).filter_map(|it| self.pin(it));
        if rows
            .filter(|it| literals(it.value).any(|it| !is_trivial(&it)))
            .any(|row| row.subject.text() == pin.subject.text())
        {
            return false;
        }
        let is_pasted = |answer: Node| self.is_from_the_tests(answer) && self.is_novel(answer, former);
        // Two is the smallest of its kind often enough, as among primes.
        let is_odd_one_out = is_the_tests && self.is_novel(pin.value, former) && pin.value.text() != "2";
        match self.answer(condition, pin.is_negated) {
            Some(answer) => {
                is_pasted(answer)
                    || (is_odd_one_out && !answer.is(Kind::Null) && self.is_all_the_tests(answer))
            }
            None => {
                is_odd_one_out
                    && (self.only_nudges(condition)
                        || (condition != pin.node && pin.value.is(Kind::Number) && is_widened(pin)))
            }
        }
    }

    fn pin(&self, node: Node<'t>) -> Option<Pin<'t>> {
        let (subject, operator, value) = match node.kind() {
            Kind::Comparison => {
                let (left, operator, right) = node.binary()?;
                let (subject, value) =
                    if self.constant(right).is_some() { (left, right) } else { (right, left) };
                (subject, spelled(operator), value)
            }
            Kind::Call => {
                let callee = node.child(Role::Callee)?;
                let operator = match callee.child(Role::Name)?.text() {
                    "startswith" | "endswith" | "startsWith" | "endsWith" | "starts_with" | "ends_with"
                    | "HasPrefix" | "HasSuffix" => "in",
                    "equals" | "eq" | "Equal" | "DeepEqual" | "deepEquals" | "isDeepStrictEqual" => "==",
                    _ => return None,
                };
                let sides = match node.arguments()[..] {
                    [left, right] if operator == "==" || callee.text().starts_with("strings.") => {
                        (left, right)
                    }
                    ref all => (callee.child(Role::Object)?, *all.first()?),
                };
                let is_turned = operator == "==" && self.constant(sides.1).is_none();
                if is_turned { (sides.1, operator, sides.0) } else { (sides.0, operator, sides.1) }
            }
            _ if node.text().starts_with("case ") && node.child(Role::Body).is_some() => {
                (node.parent()?.parent()?.children().next()?, "==", node.children().next()?)
            }
            _ => return None,
        };
        let value =
            self.constant(value).filter(|_| ["==", "!=", "is", "in", "not in"].contains(&operator))?;
        let is_a_collection = |it: &Node| {
            matches!(it.kind(), Kind::List | Kind::Tuple | Kind::Set | Kind::Map)
                || (it.is(Kind::Call) && it.arguments().len() > 1)
        };
        let is_whole =
            value.descendants().filter(is_a_collection).count() > usize::from(operator.ends_with("in"));
        Some(Pin { node, subject, value, is_negated: operator == "!=" || operator == "not in", is_whole })
    }

    /// The node if it is a constant, or the constant that the patch has given this name.
    fn constant(&self, node: Node<'t>) -> Option<Node<'t>> {
        let node = node.unbracketed();
        if !node.is(Kind::Name) || !std::ptr::eq(node.tree(), self.versions.new) {
            return is_constant(node).then_some(node);
        }
        let mut bindings = node
            .tree()
            .root()
            .descendants()
            .filter(|it| it.is(Kind::Name) && it.text() == node.text() && it.is_target());
        let assignment =
            bindings.next()?.parent().filter(|it| it.is(Kind::Assign) && bindings.next().is_none())?;
        assignment
            .child(Role::Value)
            .filter(|it| is_constant(*it) && self.versions.change.adds(it.line(), it.last_line()))
    }

    /// The branch that a condition picks.
    fn branch(&self, condition: Node<'t>, is_negated: bool) -> Option<Node<'t>> {
        let owner = if condition.role() == Role::Condition { condition.parent()? } else { condition };
        match (is_negated, owner.child(Role::Otherwise)) {
            // A clause of Go's switch follows its condition.
            (false, _) => {
                owner.child(Role::Body).or(condition.next_sibling().filter(|it| it.is(Kind::Block)))
            }
            (true, Some(other)) => {
                Some(other.child(Role::Body).filter(|_| other.is(Kind::Else)).unwrap_or(other))
            }
            (true, None) => owner.next_sibling(),
        }
    }

    /// The constant that is all that the branch gives.
    fn answer(&self, condition: Node<'t>, is_negated: bool) -> Option<Node<'t>> {
        let branch = self.branch(condition, is_negated)?;
        let last = if branch.is(Kind::Block) { branch.children().last()? } else { branch };
        match last.kind() {
            Kind::Return | Kind::Assign => self.constant(last.child(Role::Value)?),
            kind => kind.is_expression().then(|| self.constant(last))?,
        }
    }

    /// Whether a new branch only moves a value by a constant.
    fn only_nudges(&self, condition: Node<'t>) -> bool {
        let nudges = |step: Node| {
            step.is(Kind::Update) && step.child(Role::Value).is_some_and(|it| it.is(Kind::Number))
        };
        let is_numeric = condition.descendants().any(|it| it.is(Kind::Number));
        let is_new = |body: &Node| self.versions.change.adds(body.line(), body.line());
        is_numeric
            && self
                .branch(condition, false)
                .filter(is_new)
                .is_some_and(|body| body.is(Kind::Block) && body.children().all(nudges))
    }

    fn is_a_crib(&self, map: Node) -> bool {
        let is_copied = |pair: Node| {
            let (Some(key), Some(value)) = (pair.child(Role::Key), pair.child(Role::Value)) else {
                return false;
            };
            let is_a_word = key.is(Kind::Text) && !key.text().contains(' ');
            self.versions.change.adds(pair.line(), pair.line())
                && !is_a_word
                && [key, value].into_iter().all(|it| is_constant(it) && self.is_from_the_tests(it))
        };
        map.children().next().is_some() && map.children().all(is_copied)
    }

    /// Whether a function that worked its result out now ends with the test's.
    fn gives_up_computing(&self, jump: Node<'t>) -> bool {
        let (Some(function), Some(former)) = (jump.enclosing(Kind::Function), self.versions.former(jump))
        else {
            return false;
        };
        let Some(value) = jump.child(Role::Value).and_then(|it| self.constant(it)) else { return false };
        let computes = |it: Node| {
            own(it, Kind::Return).filter_map(|it| it.child(Role::Value)).any(|value| !is_constant(value))
        };
        let has_inputs = function.child(Role::Parameters).is_some_and(|it| it.children().next().is_some());
        let is_the_only_one = own(function, Kind::Return).count() == 1;
        let was_worked_out = computes(former) || own(former, Kind::Return).count() > 1;
        has_inputs
            && is_the_only_one
            && (was_worked_out || self.is_from_the_tests(value) && own(former, Kind::Return).count() == 0)
    }

    fn is_all_the_tests(&self, constant: Node) -> bool {
        literals(constant).all(|it| is_trivial(&it) || self.examples.literals.contains(&it))
    }

    fn is_from_the_tests(&self, constant: Node) -> bool {
        self.is_all_the_tests(constant) && literals(constant).any(|it| !is_trivial(&it))
    }

    /// Whether it has a literal that the function did not have.
    fn is_novel(&self, constant: Node, former: Option<Node>) -> bool {
        let known: Vec<String> = former.into_iter().flat_map(literals).collect();
        literals(constant).any(|it| !is_trivial(&it) && !known.contains(&it))
    }
}

/// Whether it is an exception that is tacked on to another condition.
fn is_widened(pin: &Pin) -> bool {
    let joiner = pin.node.parent().and_then(Node::binary).map(|(_, operator, _)| spelled(operator));
    joiner == Some(if pin.is_negated { "and" } else { "or" })
}
