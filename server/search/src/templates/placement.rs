//! A statement in the wrong place: too early, too late, or at the wrong depth.
//!
//! ```diff
//!  def total(prices):
//!      result = 0
//!      for price in prices:
//!          result += price
//! -        return result
//! +    return result
//! ```
//! ```diff
//!  def advance(state):
//! -    state.current = state.next
//!      state.previous = state.current
//! +    state.current = state.next
//! ```

use regreen_syntax::{Edit, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::{Site, is_a_tail, stands_alone};

const FARTHEST: usize = 4;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let Some(statement) = site.statement().filter(|s| !matches!(s.kind(), Kind::Assert | Kind::Docstring))
    else {
        return;
    };
    if (statement.previous_sibling().is_none() && statement.next_sibling().is_none()) || is_a_tail(statement)
    {
        return;
    }
    let lines = site.lines_of(statement, statement);
    let mut move_to = |insertion: Edit, prior: f32| {
        let own = statement.lines();
        let edits = if insertion.range.start == own.end && site.source.text()[..own.end].ends_with('\n')
            || insertion.range.start == own.start
        {
            vec![Edit::replace(own, insertion.text)]
        } else if insertion.range.start == own.end {
            vec![Edit::replace(own, insertion.text.trim_start_matches(['\r', '\n']))]
        } else {
            vec![insertion, Edit::delete(own)]
        };
        out.edits(edits, prior);
    };
    let is_place = |other: &Node| stands_alone(*other) && !other.is(Kind::Docstring);
    let earlier = std::iter::successors(statement.previous_sibling(), |other| other.previous_sibling());
    let earlier = earlier.take_while(|other| !site.must_follow(statement, *other));
    for (distance, other) in earlier.take_while(is_place).take(FARTHEST).enumerate() {
        move_to(site.insertion_before(other, &lines), 0.2 / (1 + distance) as f32);
    }
    let later = std::iter::successors(statement.next_sibling(), |other| other.next_sibling());
    let later = later.take_while(|other| !site.must_follow(*other, statement) && !is_a_tail(*other));
    for (distance, other) in later.take_while(is_place).take(FARTHEST).enumerate() {
        move_to(site.insertion_after(other, &lines), 0.2 / (1 + distance) as f32);
    }
    // Out of the block around it.
    if let Some(outer) = statement
        .ancestors()
        .find(|outer| outer.kind().is_statement())
        .filter(|o| !o.is(Kind::Function) && is_place(o))
    {
        move_to(site.insertion_after(outer, &lines), if outer.end() == statement.end() { 0.45 } else { 0.1 });
        move_to(site.insertion_before(outer, &lines), 0.2);
    }
    // Into the block before or after it.
    let body = |outer: Option<Node<'_>>| {
        outer.filter(|outer| !outer.is(Kind::Function))?.child(Role::Body).map(Node::id)
    };
    let inside =
        |outer| body(outer).into_iter().flat_map(|id| site.source.tree.node(id).children()).filter(is_place);
    if let Some(last) = inside(statement.previous_sibling()).last() {
        move_to(site.insertion_after(last, &lines), 0.35);
    }
    if let Some(first) = inside(statement.next_sibling()).next() {
        move_to(site.insertion_before(first, &lines), 0.2);
    }
}
