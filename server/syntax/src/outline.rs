//! Source in a language that has no lowering of its own, read by its indentation. That finds lines, functions and
//! classes well enough to rank and to show them, and no more: no template works on it.

use std::ops::Range;

use crate::tree::NodeData;
use crate::{
    Code, Encoding, EncodingError, Idioms, Kind, Language, Node, PROSE, Precedence, Role, Style, SwapUnit,
    TestItem, Tree,
};

pub(crate) const ENDINGS: &str = "c h cc cpp cxx hh hpp hxx m mm cs fs vb swift kt scala groovy clj rb php pl pm lua r jl dart ex exs erl hs ml zig nim d cr f90 adb pas sol vue svelte";
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "t"];
const TEST_WORDS: [&str; 4] = ["test", "tests", "spec", "unittest"];
const CLASS_WORDS: [&str; 8] = ["class", "struct", "interface", "enum", "trait", "impl", "module", "object"];
const FUNCTION_WORDS: [&str; 7] = ["def", "defp", "fn", "fun", "function", "sub", "proc"];
const OTHER_WORDS: [&str; 12] =
    ["if", "else", "for", "while", "switch", "catch", "return", "func", "pub", "async", "sizeof", "function"];
const IMPORT_WORDS: [&str; 6] = ["#include", "#import", "import", "use", "using", "require"];
const MAX_DEPTH: usize = 100;

pub(crate) struct Outline;

/// By the names that tests have in most languages.
pub(crate) fn looks_like_a_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words: Vec<&str> = stem.split(['_', '-', '.']).collect();
    folders.split('/').any(|it| TEST_FOLDERS.contains(&&*it.to_lowercase()) || it.ends_with("Tests"))
        || words.first().is_some_and(|it| it.starts_with("test") && TEST_WORDS.contains(it))
        || (words.len() > 1 && words.last().is_some_and(|it| TEST_WORDS.contains(it)))
        || ["Test", "Tests"].iter().any(|it| stem.ends_with(it))
}

/// A line that holds code.
struct Line<'t> {
    margin: usize,
    range: Range<usize>,
    text: &'t str,
}

struct Lowering<'t> {
    text: &'t str,
    nodes: Vec<NodeData>,
}

impl Language for Outline {
    fn parse(&self, text: String) -> Tree {
        let mut lowering = Lowering { text: &text, nodes: Vec::new() };
        lowering.node(Kind::File, Role::None, 0..text.len(), 0, |this, id| {
            this.statements(&lines(this.text), id, 0, false)
        });
        let nodes = lowering.nodes;
        Tree::new(&Outline, text, nodes)
    }

    fn idioms(&self) -> &'static Idioms {
        PROSE.idioms()
    }

    fn encoding(&self, content: &[u8]) -> Result<Encoding, EncodingError> {
        PROSE.encoding(content)
    }

    fn code(&self, expression: Node) -> Code {
        PROSE.code(expression)
    }

    fn slot(&self, node: Node) -> Precedence {
        PROSE.slot(node)
    }

    fn quote(&self, value: &str, style: &Style) -> String {
        PROSE.quote(value, style)
    }

    fn string_content(&self, literal: Node) -> Range<usize> {
        PROSE.string_content(literal)
    }

    fn gist(&self, tree: &Tree) -> Vec<String> {
        PROSE.gist(tree)
    }

    fn tests(&self, _: &str) -> Vec<TestItem> {
        Vec::new()
    }

    fn is_collected_path(&self, path: &str) -> bool {
        looks_like_a_test(path)
    }

    fn is_test_path(&self, path: &str) -> bool {
        looks_like_a_test(path)
    }

    fn test_ranges(&self, _: &Tree) -> Vec<Range<usize>> {
        Vec::new()
    }

    fn swap_unit(&self, _: &Tree, _: Range<usize>) -> Option<SwapUnit> {
        None
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut found, mut start, mut is_in_a_comment) = (Vec::<Line>::new(), 0, false);
    for whole in text.split_inclusive('\n') {
        let own = whole.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let at = start + whole.find(own).unwrap_or_default();
        start += whole.len();
        let is_a_comment = is_in_a_comment || own.starts_with("/*");
        is_in_a_comment = is_a_comment && !own.contains("*/");
        if own.is_empty()
            || is_a_comment
            || own == "#"
            || ["//", "# ", "-- "].iter().any(|it| own.starts_with(it))
        {
            continue;
        }
        // A label or a directive stands at the margin, wherever it belongs.
        let is_outdented =
            (own.starts_with('#') && !own.starts_with("#[")) || (own.ends_with(':') && !own.contains(' '));
        let above =
            found.last().map(|it| it.margin + usize::from(it.text.ends_with('{'))).filter(|_| is_outdented);
        let margin = (at + whole.len() - start).max(above.unwrap_or_default());
        found.push(Line { margin, range: at..at + own.len(), text: own });
    }
    found
}

impl Lowering<'_> {
    fn node(
        &mut self,
        kind: Kind,
        role: Role,
        range: Range<usize>,
        parent: u32,
        fill: impl FnOnce(&mut Self, u32),
    ) {
        let id = self.nodes.len();
        self.nodes.push(NodeData { kind, role, range: range.start as u32..range.end as u32, parent, end: 0 });
        fill(self, id as u32);
        self.nodes[id].end = self.nodes.len() as u32;
    }

    /// Each takes the lines that are indented below it, and those at its own margin that open or close them.
    fn statements(&mut self, mut lines: &[Line], parent: u32, depth: usize, is_in_a_function: bool) {
        while let Some(first) = lines.first() {
            let goes_on = |line: &&Line| {
                let is_a_bracket = line.text.starts_with(['{', '}', ')', ']'])
                    || line.text.split([' ', ';', '.']).next() == Some("end");
                line.margin > first.margin || (line.margin == first.margin && is_a_bracket)
            };
            let own =
                lines.split_off(..1 + lines[1..].iter().take_while(goes_on).count()).unwrap_or_default();
            let is_inner = |line: &Line| line.margin > first.margin;
            let body = own
                .iter()
                .position(is_inner)
                .zip(own.iter().rposition(is_inner))
                .map(|(from, to)| &own[from..=to]);
            let has_a_body = body.is_some() || first.text.ends_with('}');
            let (kind, name) = match defined_by(first.text).filter(|_| has_a_body && !is_in_a_function) {
                Some((kind, name)) => (kind, Some(name)),
                None if IMPORT_WORDS.contains(&first.text.split([' ', '<']).next().unwrap_or_default())
                    && depth == 0 =>
                {
                    (Kind::Import, None)
                }
                None => (Kind::OtherStatement, None),
            };
            self.node(
                kind,
                Role::None,
                first.range.start..own[own.len() - 1].range.end,
                parent,
                |this, id| {
                    if let Some(name) = name {
                        this.node(
                            Kind::Label,
                            Role::Name,
                            first.range.start + name.start..first.range.start + name.end,
                            id,
                            |_, _| {},
                        );
                    }
                    if let Some(body) = body.filter(|_| depth < MAX_DEPTH && kind != Kind::Import) {
                        let (range, is_in_a_function) = (
                            body[0].range.start..body[body.len() - 1].range.end,
                            is_in_a_function || kind == Kind::Function,
                        );
                        this.node(Kind::Block, Role::Body, range, id, |this, id| {
                            this.statements(body, id, depth + 1, is_in_a_function)
                        });
                    }
                },
            );
        }
    }
}

/// What a first line defines, and the bytes of its name.
fn defined_by(head: &str) -> Option<(Kind, Range<usize>)> {
    let is_a_letter = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let head = head.split(['{', '"', '\'', '`']).next()?;
    let place = |word: &str| word.as_ptr() as usize - head.as_ptr() as usize;
    let range = |word: &str| place(word)..place(word) + word.len();
    let words: Vec<&str> = head.split(|c| !is_a_letter(c)).filter(|it| !it.is_empty()).collect();
    let next = |word: &str| head[range(word).end..].trim_start();
    let before_a_bracket =
        words.iter().take_while(|it| place(it) < head.find('(').unwrap_or(head.len())).count();
    let after = |keywords: &[&str]| {
        words[..before_a_bracket].windows(2).find(|pair| keywords.contains(&pair[0])).map(|pair| pair[1])
    };
    let is_called = |word: &&&str| {
        next(word).starts_with('(')
            && !OTHER_WORDS.contains(word)
            && !head[..place(word)].ends_with(['@', '['])
    };
    let is_a_lambda = head.contains("=>") || words.contains(&"function");
    let assigned = words.iter().find(|it| {
        next(it).starts_with('=') && !next(it).starts_with("=>") && !head[..place(it)].contains('(')
    });
    match (after(&FUNCTION_WORDS), after(&CLASS_WORDS), words.iter().find(is_called), assigned) {
        (Some(name), ..) => Some((Kind::Function, range(name))),
        (.., Some(name)) => is_a_lambda.then(|| (Kind::Function, range(name))),
        // `struct point *make(void)` is a function, and `class Point(x: Int)` is not.
        (_, Some(name), called, _)
            if called.is_none_or(|it| place(it) == place(name) || words.contains(&"class")) =>
        {
            let target = words.iter().skip_while(|it| **it != "for").nth(1);
            Some((Kind::Class, range(target.unwrap_or(&name))))
        }
        (_, _, called, _) => called.map(|name| (Kind::Function, range(name))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::any_language_of;

    fn check(path: &str, text: &str, expected: &str) {
        let tree = any_language_of(path).unwrap().parse(text.into());
        let definitions = tree.root().descendants().filter(|it| it.is(Kind::Function) || it.is(Kind::Class));
        let found: Vec<String> =
            definitions.map(|it| format!("{} {}-{}", it.symbol(), it.line(), it.last_line())).collect();
        assert_eq!(found.join(", "), expected, "{path}");
    }

    #[test]
    fn definitions_are_found_by_their_indentation() {
        let c = "#include <a.h>\n/* f(\n  a) */\nint f(int);\nstatic struct p *make(int a,\n    int b)\n{\n#if A\n\tif (a) {\n\t\tg(a);\n\t}\n#endif\nout:\n\treturn 0;\n}\nint t[] = {\n  1\n};\nint one(void) { return 1; }\n";
        check("a.c", c, "make 5-15, one 19-19");
        check("a.rb", "class Cart\r\n  def total\r\n    1\r\n  end\r\nend\r\n", "Cart 1-5, Cart.total 2-4");
        check("a.swift", "func Total() -> Int {\n\treturn 1\n}\n", "Total 1-3");
        check(
            "a.zig",
            "impl Sum for Cart {\n    pub(crate) fn total(&self) -> u8 {\n        1\n    }\n}\n",
            "Cart 1-5, Cart.total 2-4",
        );
        check("a.vue", "export const total = (a) => {\n  return a\n}\nconst b = f(\n  1\n)\n", "total 1-3");
        check(
            "A.groovy",
            "class A {\n  @Test\n  public int f() throws E {\n    return 1;\n  }\n}\n",
            "A 1-6, A.f 3-5",
        );
    }

    #[test]
    fn any_text_gives_a_tree_whose_nodes_lie_within_their_parents() {
        let pieces = [
            "f(", ")", " ", "\t", "\n", "\r\n", "{", "}", "é", "#if", "class ", "=", "/*", "*/", "\u{feff}",
            "end", "a:",
        ];
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let tree =
                Outline.parse((0..rng.usize(..25)).map(|_| pieces[rng.usize(..pieces.len())]).collect());
            for node in tree.root().descendants().skip(1) {
                let parent = node.parent().unwrap();
                assert!(
                    !node.text().is_empty() && parent.start() <= node.start() && node.end() <= parent.end()
                );
            }
        }
    }
}
