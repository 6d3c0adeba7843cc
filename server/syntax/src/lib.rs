//! Languages, parsing, text and edits. Nothing here reads a file or starts a process.

mod braces;
mod code;
mod code_shape;
mod discovery;
mod edit;
mod encoding;
mod grammar;
mod idioms;
mod kind;
mod language;
mod outline;
mod prose;
mod python;
mod query;
mod reparse;
mod style;
mod tree;

pub use code::{Code, Pattern, Precedence};
pub use code_shape::{CodeShape, Tokens};
pub use discovery::{TestFinder, TestItem};
pub use edit::{Edit, apply, compose};
pub use encoding::{Encoding, EncodingError};
pub use grammar::Grammar;
pub use idioms::{Habits, Idiom, Idioms, Statements};
pub use kind::{Kind, Role};
pub use language::{Language, SwapUnit, language_of};
pub use outline::any_language_of;
pub use prose::PROSE;
pub use python::PYTHON;
pub use query::{Match, Query};
pub use regreen_core::Shape;
pub use reparse::Reparser;
pub use style::Style;
pub use tree::{Node, Tree};
