//! A function that is declared the wrong way for its callers.
//!
//! ```diff
//!  class Order:
//! -    def due():
//! +    def due(self):
//!          return 30
//! ```
//! ```diff
//!  class Order:
//! +    @property
//!      def total(self):
//!          return self.net + self.tax
//! ```
//! ```diff
//! -def tag(name, tags=[]):
//! +def tag(name, tags=None):
//! +    if tags is None:
//! +        tags = []
//!      tags.append(name)
//! ```

use regreen_syntax::{Edit, Habits, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let function = site.step;
    let Some(list) =
        function.child(Role::Parameters).filter(|_| function.is(Kind::Function) && !site.has(Habits::BRACES))
    else {
        return;
    };
    if function.parent().is_some_and(|block| block.parent_is(Kind::Class)) {
        let first = list.children().next();
        if !first.is_some_and(|first| site.idioms.receivers.contains(&first.text())) {
            let text = format!("{}{}", site.idioms.receivers[0], if first.is_some() { ", " } else { "" });
            out.text(list.start() + 1..list.start() + 1, &text, 0.9);
        }
        for decorator in site.idioms.decorators {
            let line = site.source.tree.line_range(function.line());
            if site.source.text()[line.clone()].trim() == *decorator {
                out.text(line, "", 0.4);
            } else {
                out.before(function, decorator, 0.5);
            }
        }
    }
    // A default that is one collection, shared by every call.
    let body = function.child(Role::Body).into_iter().flat_map(Node::children);
    let Some(first) = body.filter(|step| step.indentation().is_some()).find(|step| !step.is(Kind::Docstring))
    else {
        return;
    };
    for (name, default) in list.children().filter_map(|p| p.child(Role::Target).zip(p.child(Role::Value))) {
        if matches!(default.kind(), Kind::List | Kind::Map | Kind::Set | Kind::Call) {
            let forms = &site.idioms.statements;
            let is_null = site.fill(site.idioms.is_null, &[&name.code()]);
            let fresh = site
                .form(forms.when, &[&is_null.text, &site.form(forms.assign, &[name.text(), default.text()])]);
            out.edits(
                vec![Edit::replace(default.range(), site.idioms.null), site.insertion_before(first, &fresh)],
                1.0,
            );
        }
    }
}
