//! A decorator whose inner function hides the name and the documentation of the one that it wraps.
//!
//! ```diff
//!  import os
//! +from functools import wraps
//!  def logged(action):
//! +    @wraps(action)
//!      def inner():
//!          return action()
//!      return inner
//! ```

use regreen_syntax::{Kind, Node, Role};

use super::import::importing;
use crate::proposals::Proposals;
use crate::scope::callee_name;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let inner = site.step;
    let Some((decorator, import)) = site.idioms.wraps.filter(|_| inner.is(Kind::Function)) else { return };
    let name = import.rsplit(' ').next().unwrap_or(import);
    if inner.text().contains(name) {
        return;
    }
    let outer =
        inner.ancestors().filter(|it| it.is(Kind::Function)).filter_map(|it| it.child(Role::Parameters));
    let is_called = |parameter: &Node| {
        inner.descendants().filter_map(callee_name).any(|it| it.text() == parameter.text())
    };
    let is_imported = site.scope.globals().any(|(it, _)| it == name);
    for wrapped in outer.flat_map(Node::children).filter(is_called) {
        let line = site.insertion_before(inner, &site.form(decorator, &[wrapped.text()]));
        out.edits([line].into_iter().chain(importing(site, import).filter(|_| !is_imported)).collect(), 0.8);
    }
}
