//! Two things in each other's place: operands, arguments, elements, or the results of two branches.
//!
//! ```diff
//!  def gcd(a, b):
//! -    return gcd(a % b, b)
//! +    return gcd(b, a % b)
//! ```
//! ```diff
//!  def all_small(values):
//!      for value in values:
//!          if value > 9:
//! -            return True
//! -    return False
//! +            return False
//! +    return True
//! ```

use regreen_syntax::{Habits, Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, own_nodes};

const MOST_ELEMENTS: usize = 6;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let mut exchange = |a: Node, b: Node, prior: f32| {
        if site.can_stand_for(a, b) && site.can_stand_for(b, a) {
            out.exchange(a, b, prior);
        }
    };
    for node in site.nodes() {
        let parts: Vec<Node> = match (node.kind(), node.binary()) {
            (_, Some((left, operator, right))) => {
                let commutes = matches!(operator.text(), "==" | "!=" | "*")
                    || (operator.text() == "+" && site.shape(node).intersects(Shape::NUMBER));
                // Swapping the sides of `<` is turning it round, which is an edit of one character.
                let has_mirror =
                    crate::predicates::counterpart(site.idioms.mirrors, operator.text()).is_some();
                if commutes || has_mirror { Vec::new() } else { vec![left, right] }
            }
            (Kind::Conditional, _) => node.children().filter(|part| part.role() != Role::Condition).collect(),
            (Kind::Pair, _) if site.has(Habits::TYPED) => Vec::new(),
            (Kind::Arguments | Kind::Tuple | Kind::List | Kind::Slice | Kind::Pair, _) => {
                node.children().filter(|part| part.role() != Role::Type).collect()
            }
            (Kind::Index, _) => node.children().filter(|part| part.role() == Role::Key).collect(),
            (Kind::Text, _) => node.children().filter_map(|field| field.children().next()).collect(),
            (Kind::Call, _) => {
                let receiver = node.child(Role::Callee).and_then(|callee| callee.child(Role::Object));
                receiver.into_iter().chain(node.arguments().first().copied()).collect()
            }
            _ => Vec::new(),
        };
        let value = |part: Node<'_>| {
            let is_named = matches!(part.kind(), Kind::NamedArgument | Kind::Pair);
            if is_named { part.child(Role::Value).map(Node::id) } else { Some(part.id()) }
        };
        let parts: Vec<Node> = parts
            .into_iter()
            .filter_map(value)
            .map(|id| site.source.tree.node(id))
            .take(MOST_ELEMENTS)
            .collect();
        let prior = match node.kind() {
            Kind::Call | Kind::Logical => 0.15,
            _ => 0.75 / (parts.len() as f32 - 1.0).sqrt(),
        };
        for (position, a) in parts.iter().enumerate() {
            parts[position + 1..].iter().for_each(|b| exchange(*a, *b, prior));
        }
    }
    let is_alike =
        |other: &Node| *other != site.step && (other.kind() == site.step.kind() || other.is(Kind::ElseIf));
    let mut others: Vec<Node> = site.region.descendants().filter(is_alike).collect();
    others.sort_by_key(|other| other.line().abs_diff(site.step.line()));
    for other in others.into_iter().take(MOST_ELEMENTS) {
        let part = |step, role| {
            own_nodes(step).find(|node: &Node| node.role() == role && node.parent() == Some(step))
        };
        let [first, second] =
            if other.start() < site.step.start() { [other, site.step] } else { [site.step, other] };
        for (role, prior) in [(Role::Value, 0.35), (Role::Target, 0.2), (Role::Condition, 0.1)] {
            if role == Role::Target && site.must_follow(second, first) {
                continue;
            }
            // Moving a name that does not exist would only hide it from this test.
            let is_sound =
                |part: &Node| !part.descendants().any(|name| site.evidence.is_missing(name.text()));
            if let (Some(a), Some(b)) =
                (part(site.step, role).filter(is_sound), part(other, role).filter(is_sound))
            {
                if a.start() < b.start() { exchange(a, b, prior) } else { exchange(b, a, prior) }
            }
        }
    }
}
