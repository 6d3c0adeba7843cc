//! A statement or a branch that should not be there.
//!
//! ```diff
//!  def total(price):
//! -    price += 1
//!      return price
//! ```
//! ```diff
//!  def store(items, item):
//! -    if item:
//! -        items.append(item)
//! +    items.append(item)
//! ```

use regreen_syntax::{Habits, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::{Site, stands_alone};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let branches = site.step.children().filter(|part| matches!(part.kind(), Kind::Else | Kind::ElseIf));
    for branch in branches.filter(|branch| !asserts(*branch)) {
        let before = branch.previous_sibling().filter(|_| site.has(Habits::BRACES));
        out.text(
            before.map_or(branch.lines(), |it| it.end()..branch.end()),
            "",
            0.12 / size(branch, branch).sqrt(),
        );
    }
    let Some(first) = site.statement() else { return };
    let run = std::iter::successors(Some(first), |statement| statement.next_sibling()).take(3);
    for (count, last) in
        run.take_while(|statement| stands_alone(*statement) && !asserts(*statement)).enumerate()
    {
        if (first.previous_sibling().is_some() || last.next_sibling().is_some())
            && site.can_do_without(first, last)
        {
            // Dropping a check on bad input is the easiest way to quiet a test, and rarely the right one.
            let checks = last.descendants().any(|node| node.is(Kind::Raise));
            out.rewrite(
                first,
                last,
                "",
                if checks { 0.03 } else { 0.3 } / size(first, last).sqrt() / (1 + count) as f32,
            );
        }
    }
    if matches!(first.kind(), Kind::If | Kind::Try)
        && first.children().all(|part| !matches!(part.kind(), Kind::Else | Kind::ElseIf))
    {
        let body = first
            .child(Role::Body)
            .filter(|body| body.children().next().is_some_and(|it| it.indentation().is_some()));
        if let Some((top, bottom)) = body.and_then(|body| body.children().next().zip(body.children().last()))
        {
            out.rewrite(first, first, &site.lines_of(top, bottom), 0.12);
        }
    }
}

fn asserts(node: Node) -> bool {
    node.descendants().any(|inner| inner.is(Kind::Assert))
}

fn size(first: Node, last: Node) -> f32 {
    (last.last_line() - first.line() + 1) as f32
}
