//! A class that names itself where a subclass should be meant too.
//!
//! ```diff
//!  class Point:
//!      def moved(self, by):
//! -        return Point(self.x + by)
//! +        return type(self)(self.x + by)
//! ```
//! ```diff
//!  class Point:
//!      @classmethod
//!      def origin(cls):
//! -        return Point(0)
//! +        return cls(0)
//! ```
//! ```diff
//!  class Point:
//!      def __repr__(self):
//! -        return f"Point({self.x})"
//! +        return f"{type(self).__name__}({self.x})"
//! ```

use regreen_syntax::{Habits, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let class = site.step.enclosing(Kind::Class).and_then(|it| it.child(Role::Name)).map(Node::text);
    let Some((class, method)) = class.zip(site.step.enclosing(Kind::Function)) else { return };
    let receiver = method.child(Role::Parameters).and_then(|it| it.children().next()).map(Node::text);
    let own = match receiver {
        _ if site.has(Habits::TYPED) => return,
        _ if site.has(Habits::BRACES) && method.text().starts_with("static ") => "this",
        _ if site.has(Habits::BRACES) => "this.constructor",
        Some("cls") => "cls",
        Some("self") => "type(self)",
        _ => return,
    };
    for name in site.nodes().filter(|it| matches!(it.kind(), Kind::Name | Kind::Type) && it.text() == class) {
        out.text(name.range(), own, 0.5);
    }
    for text in site.all(Kind::Text).filter(|it| it.text().starts_with(['f', '`'])) {
        let name =
            if site.has(Habits::BRACES) { format!("${{{own}.name}}") } else { format!("{{{own}.__name__}}") };
        for (at, _) in text.text().match_indices(class) {
            out.text(text.start() + at..text.start() + at + class.len(), &name, 0.5);
        }
    }
}
