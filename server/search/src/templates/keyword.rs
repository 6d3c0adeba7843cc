//! The wrong kind of statement, or a result that is computed and then dropped.
//!
//! ```diff
//!  def total(prices):
//!      for price in prices:
//! -        if price < 0: break
//! +        if price < 0: continue
//! ```
//! ```diff
//!  def clean(text):
//! -    text.strip()
//! +    text = text.strip()
//!      return text
//! ```

use regreen_syntax::{Kind, Node, Role};

use crate::proposals::Proposals;
use crate::scope::{declares, reaches};
use crate::site::Site;

/// Comparisons that an ORM spells in the name of an argument, as in `filter(price__lte=5)`.
const LOOKUPS: [&str; 4] = ["__lt=", "__lte=", "__gt=", "__gte="];

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for old in LOOKUPS {
        for at in site.step.text().match_indices(old).map(|(at, _)| site.step.start() + at) {
            for new in LOOKUPS.into_iter().filter(|it| *it != old) {
                out.text(at..at + old.len(), new, if new[..4] == old[..4] { 1.0 } else { 0.4 });
            }
        }
    }
    let (step, forms) = (site.step, &site.idioms.statements);
    for (old, new) in site.idioms.keywords {
        if step
            .text()
            .strip_prefix(old)
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        {
            out.text(step.start()..step.start() + old.len(), new, prior_of(step, new));
        }
    }
    let Some(value) = step.child(Role::Value) else { return };
    let receiver = value.child(Role::Callee).and_then(|callee| callee.child(Role::Object));
    let operand = receiver
        .into_iter()
        .chain(value.arguments())
        .find(|n| matches!(n.kind(), Kind::Name | Kind::Member | Kind::Index));
    match step.kind() {
        Kind::Evaluate => {
            out.text(step.range(), &site.form(forms.give_back, &[value.text()]), 0.5);
            if let Some(target) = operand.or(value.child(Role::Left)) {
                out.text(step.range(), &site.form(forms.assign, &[target.text(), value.text()]), 0.45);
            }
            if let Some((target, _, compared)) = value.binary().filter(|_| value.is(Kind::Comparison)) {
                out.text(step.range(), &site.form(forms.assign, &[target.text(), compared.text()]), 0.9);
            }
            // Changing a value in place where it should have been replaced.
            if let (Some(target), [argument]) = (receiver, &value.arguments()[..]) {
                out.text(step.range(), &site.form(forms.assign, &[target.text(), argument.text()]), 0.1);
            }
        }
        Kind::Assign if let Some(target) = shadowing_target(site) => {
            out.text(step.range(), &site.form(forms.assign, &[target.text(), value.text()]), 0.7);
        }
        Kind::Assign if operand.map(Node::text) == step.child(Role::Target).map(Node::text) => {
            out.text(step.range(), &site.form(forms.evaluate, &[value.text()]), 0.3);
        }
        Kind::Return => {
            if let (Some(statement), Some(receiver)) = (site.statement(), receiver) {
                let lines = format!(
                    "{}\n{}",
                    site.form(forms.evaluate, &[value.text()]),
                    site.form(forms.give_back, &[receiver.text()])
                );
                out.rewrite(statement, statement, &lines, 0.2);
            }
        }
        _ => {}
    }
}

/// That of a declaration which hides a variable of an outer block, and may have been meant to set it.
fn shadowing_target<'a>(site: &Site<'a>) -> Option<Node<'a>> {
    let (target, block) =
        (site.step.child(Role::Target).filter(|_| declares(site.step))?, site.step.parent()?);
    let is_hidden =
        |outer: Node| !block.contains(outer) && outer.start() < block.start() && reaches(outer, site.step);
    let mut names = target.descendants().filter(|it| it.is(Kind::Name));
    names.any(|name| site.scope.bound(name.text()).any(is_hidden)).then_some(target)
}

fn prior_of(step: Node, new_keyword: &str) -> f32 {
    match step.kind() {
        Kind::Return if new_keyword == "yield" && !could_be_a_generator(step) => 0.02,
        Kind::Return => 0.25,
        kind if kind.is_jump() => 0.6,
        _ => 0.25,
    }
}

/// One that gives a single value and has nothing to do afterwards is seldom meant, and costs a process to try.
fn could_be_a_generator(step: Node) -> bool {
    let Some(function) = step.enclosing(Kind::Function) else { return false };
    let is_resumed = |it: Node| it.kind().is_loop() || matches!(it.kind(), Kind::Try | Kind::With);
    function.text().starts_with('@')
        || step.next_sibling().is_some()
        || step.ancestors().take_while(|it| *it != function).any(is_resumed)
        || function.descendants().any(|it| it.is(Kind::Yield))
}

#[cfg(test)]
mod tests {
    use regreen_syntax::PYTHON;

    use super::*;

    #[test]
    fn a_result_is_yielded_sooner_where_the_function_could_go_on() {
        let is_likely = |text: &str| {
            let tree = PYTHON.parse(text.into());
            prior_of(tree.root().descendants().find(|it| it.is(Kind::Return)).unwrap(), "yield") > 0.1
        };
        assert!(!is_likely("def f(a):\n    return a\n"));
        for text in [
            "@contextmanager\ndef f(a):\n    return a\n",
            "def f(a):\n    for b in a:\n        return b\n",
            "def f(a):\n    with a:\n        return a\n",
            "def f(a):\n    try:\n        return a\n    finally:\n        a.close()\n",
            "def f(a):\n    return a\n    a.close()\n",
            "def f(a):\n    yield 1\n    return a\n",
        ] {
            assert!(is_likely(text), "{text}");
        }
    }
}
