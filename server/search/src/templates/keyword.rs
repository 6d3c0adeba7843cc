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
            let prior = if step.kind().is_jump() && !step.is(Kind::Return) { 0.6 } else { 0.25 };
            out.text(step.start()..step.start() + old.len(), new, prior);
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
