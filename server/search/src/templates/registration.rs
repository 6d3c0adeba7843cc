//! A function or a class that nothing uses, and that is not registered as its like are.
//!
//! ```diff
//!  def add(a, b): ...
//!  def sub(a, b): ...
//!  def mul(a, b): ...
//! -COMMANDS = {"add": add, "sub": sub}
//! +COMMANDS = {"add": add, "sub": sub, "mul": mul}
//! ```
//! ```diff
//!  class Csv: ...
//!  class Xml: ...
//!  register("csv", Csv)
//! +register("xml", Xml)
//! ```

use regreen_core::Value;
use regreen_syntax::{Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::{Site, stands_alone};

const MOST_UNUSED: usize = 8;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let last_entries =
        site.nodes().filter(|it| matches!(it.kind(), Kind::Map | Kind::List | Kind::Tuple | Kind::Set));
    for entry in last_entries.filter_map(|it| it.children().last()) {
        copies(site, entry).iter().for_each(|(text, prior)| out.add_element(entry, text, *prior));
    }
    if site.step.is(Kind::Evaluate) && stands_alone(site.step) && site.step.line() == site.step.last_line() {
        copies(site, site.step).iter().for_each(|(text, prior)| out.after(site.step, text, *prior));
    }
}

/// An entry that names a definition, for each unused one of that kind. Its key follows the name, or is the test's.
fn copies(site: &Site, entry: Node) -> Vec<(String, f32)> {
    let is_passed = |it: &Node| it.is(Kind::Name) && it.role() != Role::Object && it.role() != Role::Callee;
    let defined = || {
        site.source.tree.root().children().filter_map(|it| Some((it.child(Role::Name)?.text(), it.kind())))
    };
    let named =
        entry.descendants().filter(is_passed).find_map(|node| defined().find(|it| it.0 == node.text()));
    let Some((model, kind)) = named else { return Vec::new() };
    let key = entry.descendants().find(|it| it.is(Kind::Text));
    let unused = defined().filter(|(name, its)| *its == kind && site.occurrences(name).len() == 1);
    let mut copies = Vec::new();
    for (name, _) in unused.take(MOST_UNUSED) {
        let copy = entry.text().replace(model, name).replace(&model.to_lowercase(), &name.to_lowercase());
        let wanted =
            site.evidence.clues.iter().filter_map(|it| it.key.as_ref()).chain(&site.evidence.test_literals);
        let keys = wanted.filter(|it| matches!(it, Value::Text(_))).filter_map(|it| site.literal(it)).take(2);
        let rekeyed = keys.filter_map(|it| Some(entry.text().replacen(key?.text(), &it.text, 1)));
        copies.extend(rekeyed.map(|it| (it.replace(model, name), 0.3)));
        copies.push((copy, 0.5));
    }
    copies
}
