//! A step that was left out. It is built from the function's variables, or taken from elsewhere in the file.
//!
//! ```diff
//!  def visit(node, seen):
//! +    seen.add(node)
//!      return node.children
//! ```
//! ```diff
//!  class Cart:
//!      def add(self, item):
//!          self.items.append(item)
//!          self.changed = True
//!      def remove(self, item):
//!          self.items.remove(item)
//! +        self.changed = True
//! ```
//! ```diff
//!  def save(db):
//!      try:
//!          db.commit()
//!      except Exception:
//!          db.rollback()
//! +        raise
//! ```

use regreen_syntax::{Code, Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, Term, fit, rewritten};

const MOST_VARIABLES: usize = 10;
const MOST_BORROWED: usize = 30;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let Some(statement) = site.statement().filter(|statement| !statement.is(Kind::Docstring)) else { return };
    for (lines, prior) in statements(site, &site.terms(statement)) {
        out.before(statement, &lines, prior);
    }
    if statement.next_sibling().is_some() || statement.kind().is_jump() {
        return;
    }
    let terms = site.terms_after();
    for (lines, prior) in statements(site, &terms) {
        out.after(statement, &lines, 1.1 * prior);
    }
    let forms = &site.idioms.statements;
    let ends_function = statement.parent().is_some_and(|block| block.parent_is(Kind::Function));
    out.speculative = !ends_function;
    let target = statement.child(Role::Target).map(|target| (target.code(), 0.4));
    let variables = terms
        .into_iter()
        .filter(|term| term.is_variable)
        .take(MOST_VARIABLES)
        .map(|t| (t.code, 0.15 * t.weight));
    for (result, prior) in target.into_iter().chain(variables) {
        out.after(
            statement,
            &site.form(forms.give_back, &[&result.text]),
            if ends_function { prior } else { 0.2 * prior },
        );
    }
    for (exit, weight) in super::guard::exits(site, statement) {
        out.after(statement, &exit, 0.15 * weight);
    }
}

fn statements(site: &Site, terms: &[Term]) -> Vec<(String, f32)> {
    let forms = &site.idioms.statements;
    let variables: Vec<_> = terms.iter().filter(|term| term.is_variable).take(MOST_VARIABLES).collect();
    let mut found = borrowed(site, site.step);
    for target in &variables {
        let name = &target.code.text;
        // A variable that nothing changes once it is set is the likeliest to be missing its update.
        let is_stuck = changes(site, name) <= 1;
        let weight = target.weight.min(1.0) * if is_stuck { 1.6 } else { 1.0 };
        for idiom in site.idioms.in_place {
            found.push((
                site.form(forms.evaluate, &[&site.fill(idiom.pattern, &[&target.code]).text]),
                0.05 * weight * site.suits(idiom, target.shape),
            ));
        }
        for operator in ["+", "-"] {
            found.push((
                site.form(forms.update, &[name, operator, "1"]),
                0.1 * weight * fit(target.shape, Shape::INT),
            ));
        }
        let truths =
            site.idioms.booleans.map(Code::atom).into_iter().filter(|_| target.shape.intersects(Shape::BOOL));
        for reset in site.blank(target.shape).into_iter().chain(truths) {
            found.push((site.form(forms.assign, &[name, &reset.text]), 0.05 * weight));
        }
        for value in variables.iter().filter(|value| value.code != target.code) {
            let (weight, alike) = (weight * value.weight, target.shape.affinity(value.shape));
            found.push((site.form(forms.assign, &[name, &value.code.text]), 0.05 * weight * alike));
            for operator in ["+", "-"] {
                let adds = fit(
                    target.shape,
                    if operator == "+" { Shape::NUMBER | Shape::SEQUENCE } else { Shape::NUMBER },
                );
                found.push((
                    site.form(forms.update, &[name, operator, &value.code.text]),
                    0.03 * weight * alike * adds,
                ));
            }
            for idiom in site.idioms.mutators {
                let prior = 0.1
                    * weight
                    * site.suits(idiom, target.shape)
                    * site.scope.element_shape(name).affinity(value.shape).max(0.5);
                found.push((
                    site.form(
                        forms.evaluate,
                        &[&site.fill(idiom.pattern, &[&target.code, &value.code]).text],
                    ),
                    prior,
                ));
            }
        }
    }
    found
}

/// How many statements of the function assign to, or call a method for its effect on, this variable.
fn changes(site: &Site, name: &str) -> usize {
    let mentions =
        site.region.descendants().filter(|node| node.kind().is_expression() && node.text() == name);
    let is_changed = |node: &Node| {
        node.is_target() || node.ancestors().nth(2).is_some_and(|outer| outer.is(Kind::Evaluate))
    };
    mentions.filter(is_changed).count()
}

/// Simple statements from nearby that make sense here, as they are or with one variable changed.
fn borrowed<'a>(site: &Site<'a>, at: Node) -> Vec<(String, f32)> {
    let variables = site.scope.variables(at);
    let is_known = |name: &Node| {
        name.role() == Role::Callee
            || variables.iter().any(|v| v.name == name.text())
            || site.scope.globals().any(|(g, _)| g == name.text())
    };
    let is_simple = |node: &Node| {
        matches!(node.kind(), Kind::Assign | Kind::Update | Kind::Evaluate)
            && node.line() == node.last_line()
            && node.parent_is(Kind::Block)
            && !crate::scope::declares(*node)
    };
    let mut models: Vec<Node> = site
        .source
        .tree
        .root()
        .descendants()
        .filter(is_simple)
        .filter(|n| n.enclosing(Kind::Function).is_some() && !site.source.is_in_a_test(*n))
        .collect();
    models.retain(|model| {
        model.descendants().filter(|n| n.is_read()).filter(|name| !is_known(name)).count() <= 1
    });
    // A `yield` from elsewhere would make a generator of the function.
    let yields = |node: Node| node.descendants().any(|it| it.is(Kind::Yield));
    if !yields(site.region) {
        models.retain(|model| !yields(*model));
    }
    models.sort_by_key(|model| model.line().abs_diff(at.line()));
    let mut found = Vec::new();
    for model in models.into_iter().take(MOST_BORROWED) {
        let unknown = model.descendants().filter(|n| n.is_read()).find(|name| !is_known(name));
        if unknown.is_none() {
            found.push((model.text().to_owned(), if site.region.contains(model) { 0.07 } else { 0.1 }));
        }
        let is_near = site.region.contains(model);
        let names = model.descendants().filter(|n| n.is(Kind::Name) && n.role() != Role::Callee);
        for name in names.filter(|name| unknown.map_or(is_near, |unknown| unknown == *name)).take(4) {
            for other in variables.iter().filter(|other| other.is_local).take(MOST_VARIABLES) {
                let text = rewritten(model, |node| {
                    (node.is(Kind::Name) && node.text() == name.text()).then_some(other.name)
                });
                found.push((text, 0.025 * other.weight * site.shape(name).affinity(other.shape)));
            }
        }
    }
    found
}
