//! The functions that a warm worker swaps one by one.

use crate::{Grammar, Kind, Node, Role};

impl Grammar {
    /// A function outside all others, or a handler.
    pub fn is_swapped_alone(self, it: Node) -> bool {
        (it.is(Kind::Function) && !it.ancestors().any(|it| it.is(Kind::Function))) || self.is_a_handler(it)
    }

    /// A callback that outlives the code that made it, and so is swapped by itself: one outside all functions, as in
    /// `memo(() => {…})`, or one that is registered under a name, as in `app.get('/', () => {…})`.
    fn is_a_handler(self, it: Node) -> bool {
        let registers =
            |it: Node| it.is(Kind::Call) && it.arguments().first().is_some_and(|it| it.is(Kind::Text));
        (self.family() == Self::JavaScript || self == Self::Go)
            && it.is(Kind::Lambda)
            && it.child(Role::Body).is_some_and(|it| it.is(Kind::Block) && it.has_braces())
            && it.role() != Role::Callee
            && (!it.ancestors().any(|it| matches!(it.kind(), Kind::Function | Kind::Lambda))
                || it.ancestors().take_while(|it| !it.is(Kind::Block)).any(registers))
    }
}
