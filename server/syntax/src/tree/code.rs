//! Building expressions as text, with brackets only where they are needed.

use std::borrow::Cow;

use crate::{Kind, Language, Role, Style};

/// How tightly an expression binds. The scale is each language's own; higher is tighter.
pub type Precedence = u8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub text: String,
    pub precedence: Precedence,
}

/// An expression with holes, written `$0`, `$1` and so on, such as `len($0) - 1`.
pub struct Pattern {
    pieces: Vec<Piece>,
    precedence: Precedence,
}

enum Piece {
    Text(String),
    Hole(usize, Precedence),
    /// The space beside an operator of this kind, which some files leave out.
    Space(Kind),
    Quote,
}

const HOLE: &str = "HOLE_";

impl Code {
    /// Code that never needs brackets: a name, a call, a string.
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), precedence: Precedence::MAX }
    }

    /// The text for a place that needs at least this precedence.
    pub fn at(&self, slot: Precedence) -> Cow<'_, str> {
        if self.precedence >= slot { Cow::Borrowed(&self.text) } else { format!("({})", self.text).into() }
    }
}

impl Pattern {
    /// Reads from the language's own parser which holes need brackets for what.
    pub fn parse(language: &dyn Language, pattern: &str) -> Self {
        let [before, after] = language.around_an_expression();
        let tree = language.parse([before, &pattern.replace('$', HOLE), after].concat());
        let text = &tree.text()[..tree.text().len() - after.len()];
        let mut own = tree.root().descendants().filter(|node| node.start() >= before.len());
        let whole = own.find(|node| node.kind().is_expression());
        let mut marks = Vec::new();
        for node in tree.root().descendants() {
            let (start, end) = (node.start(), node.end());
            match node.kind() {
                Kind::Name => {
                    if let Some(index) = node.text().strip_prefix(HOLE).and_then(|n| n.parse().ok()) {
                        marks.push((start..end, Piece::Hole(index, node.slot())));
                    }
                }
                Kind::Operator if !node.text().contains(char::is_alphabetic) => {
                    if let Some(parent) = node
                        .parent()
                        .filter(|p| p.child(Role::Left).is_some() && text[end..].starts_with(' '))
                    {
                        marks.push((start - 1..start, Piece::Space(parent.kind())));
                        marks.push((end..end + 1, Piece::Space(parent.kind())));
                    }
                }
                Kind::Text if node.text().starts_with('"') => {
                    marks.extend([(start..start + 1, Piece::Quote), (end - 1..end, Piece::Quote)])
                }
                _ => {}
            }
        }
        let mut pieces = Vec::new();
        let mut done = before.len();
        for (range, piece) in marks {
            pieces.extend([Piece::Text(text[done..range.start].to_owned()), piece]);
            done = range.end;
        }
        pieces.push(Piece::Text(text[done..].to_owned()));
        Self { pieces, precedence: whole.map_or(Precedence::MAX, |node| node.code().precedence) }
    }

    pub fn fill(&self, holes: &[&Code], style: &Style) -> Code {
        if let [Piece::Text(before), Piece::Hole(index, _), Piece::Text(after)] = &self.pieces[..]
            && before.is_empty()
            && after.is_empty()
        {
            return holes[*index].clone();
        }
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(literal) => text.push_str(literal),
                Piece::Hole(index, slot) => text.push_str(&holes[*index].at(*slot)),
                Piece::Space(kind) => text.push_str(style.space_around(*kind)),
                Piece::Quote => text.push(style.quote),
            }
        }
        Code { text, precedence: self.precedence }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PYTHON;

    fn check(file: &str, pattern: &str, holes: &[&str], expected: &str) {
        let style = Style::of(PYTHON.parse(file.to_owned()).root());
        let holes: Vec<Code> = holes.iter().map(|h| Pattern::parse(PYTHON, h).fill(&[], &style)).collect();
        let holes: Vec<&Code> = holes.iter().collect();
        assert_eq!(Pattern::parse(PYTHON, pattern).fill(&holes, &style).text, expected);
    }

    #[test]
    fn brackets_only_where_needed() {
        check("", "$0 - $1", &["a - b", "c - d"], "a - b - (c - d)");
        check("", "$0 * $1", &["a + b", "f(c)"], "(a + b) * f(c)");
        check("", "$0 ** $1", &["-1", "-n"], "(-1) ** -n");
        check("", "not $0", &["a or b"], "not (a or b)");
        check("", "abs($0)", &["a if b else c"], "abs(a if b else c)");
        check("", "$0.lower()", &["a + b"], "(a + b).lower()");
        check("", "$0 == $1", &["a < b", "c"], "(a < b) == c");
    }

    #[test]
    fn follows_the_style_of_the_file() {
        check("x = a+b*c == 'd'", "$0 + 1 == \"\"", &["n"], "n+1 == ''");
    }
}
