//! The vocabulary that a language lends to the templates: how things are spelt, and what gets mixed up.

use crate::Shape;

/// An expression pattern over `$0`, and sometimes `$1`.
#[derive(Clone, Copy)]
pub struct Idiom {
    pub pattern: &'static str,
    /// What `$0` must be.
    pub takes: Shape,
    /// What the result is; unknown when it is the same as `$0`.
    pub gives: Shape,
    /// How often it is the one wanted, among its list.
    pub weight: f32,
}

bitflags::bitflags! {
    /// Where a language differs from Python in more than its spelling.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Habits: u8 {
        /// Variables are declared, and belong to their block. No argument is named.
        const BRACES = 1;
        /// The compiler checks types, and a single quote makes a character.
        const TYPED = 1 << 1;
    }
}

#[derive(Clone, Copy)]
pub struct Idioms {
    pub habits: Habits,
    pub null: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    pub is_null: &'static str,
    pub not: &'static str,
    pub and: &'static str,
    pub or: &'static str,
    pub length: &'static str,
    /// For the shapes whose length is spelt in another way.
    pub other_lengths: &'static [(Shape, &'static str)],
    /// A list with the one element `$0`.
    pub list: &'static str,
    pub absolute: &'static str,
    pub sum: &'static str,
    pub floor_divide: &'static str,
    pub conditional: &'static str,
    /// `$0` without its first element, and with only its first `$1`, and so on.
    pub slices: &'static [Idiom],
    /// Calls and conversions that get left out.
    pub wrappers: &'static [Idiom],
    /// The greater of `$0` and `$1`, then the lesser.
    pub clamps: [&'static str; 2],
    /// Ways to combine `$0` with another value `$1`.
    pub combiners: &'static [Idiom],
    /// Questions that pick out an edge case of one value: is it null, empty, negative.
    pub edges: &'static [Idiom],
    /// Other questions about one value.
    pub checks: &'static [Idiom],
    /// Questions about two values of the same sort.
    pub relations: &'static [Idiom],
    /// Questions about a value `$0` and a collection `$1`.
    pub memberships: &'static [Idiom],
    /// Whether `$0` has a type, with the shape that the check picks out.
    pub type_checks: &'static [Idiom],
    /// Statements that put `$1` into `$0`.
    pub mutators: &'static [Idiom],
    /// Statements that change `$0` where it is.
    pub in_place: &'static [Idiom],
    /// The empty or neutral value of each shape.
    pub blanks: &'static [(Shape, &'static str)],
    /// Operators that take each other's place. Neighbours in a group are the most alike.
    pub operators: &'static [&'static [&'static str]],
    /// Pairs of comparisons in which each is the other's negation.
    pub negations: &'static [(&'static str, &'static str)],
    /// Pairs of comparisons that say the same with the operands swapped.
    pub mirrors: &'static [(&'static str, &'static str)],
    /// Functions that take each other's place.
    pub functions: &'static [&'static [&'static str]],
    /// Methods that take each other's place.
    pub methods: &'static [&'static [&'static str]],
    /// Keywords of arguments that take each other's place.
    pub labels: &'static [&'static [&'static str]],
    /// Placeholders in format strings that take each other's place.
    pub directives: &'static [&'static [&'static str]],
    /// What may follow a value in an interpolated string. These are plain text, not patterns.
    pub formats: &'static [Idiom],
    /// What makes a string literal an interpolated one.
    pub interpolation_prefix: &'static str,
    /// Lines above a method that change how it is called.
    pub decorators: &'static [&'static str],
    /// The line above a function that gives it the name of the function `$0`, and the import that this needs.
    pub wraps: Option<(&'static str, &'static str)>,
    /// Arguments that get left out, by the name of the callee. `$0` is any value in scope, and `$1` any
    /// member of the elements of the first argument.
    pub arguments: &'static [(&'static [&'static str], &'static [&'static str])],
    /// What well-known functions and methods return.
    pub returns: &'static [(Shape, &'static [&'static str])],
    pub exceptions: &'static [&'static str],
    /// The names that stand for the object a method was called on.
    pub receivers: &'static [&'static str],
    /// Leading keywords of statements that take each other's place.
    pub keywords: &'static [(&'static str, &'static str)],
    pub statements: Statements,
}

/// Statements as plain text with holes. `\t` is one level of indentation, and a hole that holds several
/// lines is indented as a whole.
#[derive(Clone, Copy)]
pub struct Statements {
    /// Condition, body.
    pub when: &'static str,
    /// Body, exception type, handler. Empty if there is no such thing.
    pub attempt: &'static str,
    /// Target, value.
    pub assign: &'static str,
    /// Target, operator, value.
    pub update: &'static str,
    pub evaluate: &'static str,
    pub give_back: &'static str,
    pub leave: &'static str,
    /// Exception type, message.
    pub raise: &'static str,
    /// The name of the error that a handler has caught.
    pub raise_again: &'static str,
    pub stop_loop: &'static str,
    pub next_turn: &'static str,
    pub nothing: &'static str,
    /// Not a statement: the clause that filters a comprehension.
    pub filter: &'static str,
}

pub(crate) const fn idiom(pattern: &'static str, takes: Shape, gives: Shape, weight: f32) -> Idiom {
    Idiom { pattern, takes, gives, weight }
}

pub(crate) const fn check(pattern: &'static str, takes: Shape, weight: f32) -> Idiom {
    idiom(pattern, takes, Shape::BOOL, weight)
}
