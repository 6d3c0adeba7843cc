//! Finding a shape such as `float($X)` in code.
//!
//! A shape is matched against a file's tokens and is never parsed itself. So it may be half a statement, as
//! `except $E:` is, and one shape serves every grammar.

use std::ops::Range;

use tree_sitter::Node;

use crate::Grammar;

const MOST_GAPS: usize = 3;
/// In tokens and bracketed groups.
const LONGEST_GAP: usize = 200;

#[derive(Clone, Debug)]
pub struct CodeShape(Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    /// One or more whole tokens.
    Text(String),
    /// `$NAME`: one node, and the same code wherever that name stands. `$_` binds nothing.
    Hole(String),
    /// `...`: any tokens whose brackets match, or none.
    Gap,
}

/// A file's code, without its comments.
pub struct Tokens(Vec<Token>);

struct Token {
    text: String,
    range: Range<usize>,
    /// The position after each node that begins with it, the smallest first.
    ends: Vec<usize>,
}

impl CodeShape {
    /// The error says what to write instead.
    pub fn parse(shape: &str) -> Result<Self, &'static str> {
        let (mut pieces, mut rest, mut open) = (Vec::new(), shape.trim(), Vec::new());
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        while let Some(first) = rest.chars().next() {
            let word = |from: usize| rest[from..].find(|c| !is_word(c)).map_or(rest.len(), |at| at + from);
            let length = match first {
                '"' | '\'' => quoted_length(rest, first).ok_or("has a string that does not end")?,
                '.' if rest.starts_with("...") => 3,
                '$' => word(rest.len() - rest.trim_start_matches('$').len()),
                _ if is_word(first) => word(0),
                _ => first.len_utf8(),
            };
            let (text, after) = rest.split_at(length);
            match "([{".find(first).map(Ok).or(")]}".find(first).map(Err)) {
                Some(Ok(kind)) => open.push(kind),
                Some(Err(kind)) if open.pop() != Some(kind) => return Err("has brackets that do not match"),
                _ => {}
            }
            let is_joined =
                shape[..shape.trim_end().len() - rest.len()].ends_with(|c: char| !c.is_whitespace());
            match (text.strip_prefix('$'), pieces.last_mut()) {
                (_, Some(Piece::Text(before))) if text == "," && open.is_empty() && before.ends_with(')') => {
                    return Err("looks like two, and each needs backticks of its own");
                }
                _ if text == "..." || text.starts_with("$$") => pieces.push(Piece::Gap),
                (Some(name), _) if !name.is_empty() => pieces.push(Piece::Hole(name.into())),
                (_, Some(Piece::Text(before))) if is_joined => before.push_str(&text.replace('\'', "\"")),
                _ => pieces.push(Piece::Text(text.replace('\'', "\""))),
            }
            rest = after.trim_start();
        }
        match () {
            _ if !open.is_empty() => Err("has brackets that do not match"),
            _ if !pieces.iter().any(|piece| matches!(piece, Piece::Text(_))) => {
                Err("holds no code, and so fits anything")
            }
            _ if pieces.iter().filter(|piece| **piece == Piece::Gap).count() > MOST_GAPS => {
                Err("has `...` more than three times")
            }
            _ => Ok(Self(pieces.into_iter().skip_while(|piece| *piece == Piece::Gap).collect())),
        }
    }

    /// The bytes of each place that has this shape.
    pub fn find(&self, Tokens(tokens): &Tokens) -> Vec<Range<usize>> {
        // `round(...)` is not `x.round(...)`, but `datetime.now()` is `datetime.datetime.now()`.
        let is_a_bare_name = matches!(&self.0[0], Piece::Text(text) if !text.contains('.'));
        let mut found: Vec<Range<usize>> = Vec::new();
        for start in (0..tokens.len()).filter(|at| !(is_a_bare_name && *at > 0 && tokens[at - 1].text == "."))
        {
            let Some(end) = end_of(&self.0, tokens, start, &mut Vec::new()) else { continue };
            let range = tokens[start].range.start..tokens[end - 1].range.end;
            // In `a.b / c`, both `a.b` and `b` end at the sign.
            if !matches!(self.0[0], Piece::Hole(_)) || found.last().is_none_or(|last| last.end != range.end) {
                found.push(range);
            }
        }
        found
    }
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    let closes = |(_, c): &(usize, char)| {
        let closes = *c == quote && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        closes
    };
    text.char_indices().skip(1).find(closes).map(|(at, _)| at + 1)
}

fn end_of<'p>(
    pieces: &'p [Piece],
    tokens: &[Token],
    mut at: usize,
    bound: &mut Vec<(&'p str, Range<usize>)>,
) -> Option<usize> {
    let Some((piece, rest)) = pieces.split_first() else { return Some(at) };
    match piece {
        Piece::Text(text) => {
            let mut text = text.as_str();
            while !text.is_empty() {
                (text, at) = (text.strip_prefix(&tokens.get(at)?.text)?, at + 1);
            }
            end_of(rest, tokens, at, bound)
        }
        Piece::Hole(name) => tokens.get(at)?.ends.iter().rev().find_map(|&end| {
            let code = |range: Range<usize>| tokens[range].iter().map(|token| &token.text);
            if bound
                .iter()
                .any(|(other, range)| other == name && name != "_" && code(range.clone()).ne(code(at..end)))
            {
                return None;
            }
            bound.push((name, at..end));
            let found = end_of(rest, tokens, end, bound);
            bound.pop();
            found
        }),
        Piece::Gap => (0..LONGEST_GAP)
            .scan(Some(at), |next, _| {
                let here = (*next)?;
                *next = after_a_group(tokens, here);
                Some(here)
            })
            .find_map(|at| end_of(rest, tokens, at, bound)),
    }
}

/// The position after one token, or after all that an opening bracket holds. `None` at a closing one.
fn after_a_group(tokens: &[Token], at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    for (position, token) in tokens.iter().enumerate().skip(at) {
        match token.text.as_str() {
            "(" | "[" | "{" | "${" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(position + 1);
        }
    }
    None
}

impl Tokens {
    /// `None` if it takes too long to parse.
    pub fn of(grammar: Grammar, text: &str) -> Option<Self> {
        let (tree, mut tokens, mut starts) = (grammar.parse(text)?, Vec::<Token>::new(), Vec::new());
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            starts.push(tokens.len());
            if !node.is_extra() || node.is_error() {
                if !is_a_plain_string(node) && cursor.goto_first_child() {
                    continue;
                }
                let token = Token {
                    text: text[node.byte_range()].replace('\'', "\""),
                    range: node.byte_range(),
                    ends: Vec::new(),
                };
                tokens.extend(Some(token).filter(|token| !token.range.is_empty()));
            }
            loop {
                let (start, end) = (starts.pop()?, tokens.len());
                if cursor.node().is_named() && start < end && tokens[start].ends.last() != Some(&end) {
                    tokens[start].ends.push(end);
                }
                if cursor.goto_next_sibling() {
                    break;
                } else if !cursor.goto_parent() {
                    return Some(Self(tokens));
                }
            }
        }
    }
}

fn is_a_plain_string(node: Node) -> bool {
    let holds_code =
        |child: Node| child.kind().contains("interpolation") || child.kind().contains("substitution");
    node.kind().contains("string")
        && !node.kind().contains("concatenated")
        && !node.children(&mut node.walk()).any(holds_code)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(shape: &str, code: &str, expected: &[&str]) {
        let found = CodeShape::parse(shape).unwrap().find(&Tokens::of(Grammar::Python, code).unwrap());
        assert_eq!(found.into_iter().map(|range| &code[range]).collect::<Vec<_>>(), expected, "{shape}");
    }

    #[test]
    fn a_shape_fits_code_whatever_its_layout() {
        check("float($X)", "a = float( b[1] + 2 )\nfloat(a, b)\n", &["float( b[1] + 2 )"]);
        check(
            "f(..., strict=False)",
            "f(g(1, 2),\n  strict = False)\nf(g(1, strict=False))\n",
            &["f(g(1, 2),\n  strict = False)"],
        );
        check("$A / $B", "x = a.b / c + d // 2\n", &["a.b / c"]);
        check("$A - $A", "a.b - a.b\nc - d\n", &["a.b - a.b"]);
        check(
            "except $E: pass",
            "try:\n  f()\nexcept A:\n  # why\n  pass\n",
            &["except A:\n  # why\n  pass"],
        );
        check("$_ == 'DE'", "a == \"DE\"\na == 'DEU'\n", &["a == \"DE\""]);
        check("f($x, $$$rest)", "f(1, 2, 3)\n", &["f(1, 2, 3)"]);
        check("0.9", "a = 0.9 * 10.9\n", &["0.9"]);
    }

    #[test]
    fn a_shape_fits_no_comment_string_or_namesake() {
        check("round(...)", "# round(a)\n'round(a)'\nx.round(a)\naround(a)\nf'{round(b)}'\n", &["round(b)"]);
        check("datetime.now()", "datetime.datetime.now()\n", &["datetime.now()"]);
    }

    #[test]
    fn a_shape_that_could_fit_nothing_or_everything_is_refused() {
        for shape in ["float($X", "f(])", "$X", "...", "'a", "f($X), g($X)", "f(..., a, ..., b, ..., c, ...)"]
        {
            assert!(CodeShape::parse(shape).is_err(), "{shape}");
        }
    }
}
