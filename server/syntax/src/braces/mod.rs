//! The languages that put blocks in braces: JavaScript, TypeScript, Rust, Go and Java.

mod handlers;
mod idioms;
mod kinds;
mod lower;
mod markup;
mod plain;
mod precedence;
mod tests_within;
mod types;

use std::ops::Range;

use crate::outline::looks_like_a_test;
use crate::recent::Recent;
use crate::{
    Code, Encoding, EncodingError, Grammar, Idioms, Language, Node, Precedence, Role, Shape, Style, SwapUnit,
    TestItem, Tree,
};

static ALL: [Braces; 6] = [
    Braces(Grammar::JavaScript),
    Braces(Grammar::TypeScript),
    Braces(Grammar::Tsx),
    Braces(Grammar::Rust),
    Braces(Grammar::Go),
    Braces(Grammar::Java),
];

struct Braces(Grammar);

pub(crate) fn language(grammar: Grammar) -> Option<&'static dyn Language> {
    Some(ALL.iter().find(|it| it.0 == grammar)?)
}

impl Language for Braces {
    fn parse(&self, text: String) -> Tree {
        static TREES: Recent<Tree> = Recent::new();
        TREES.get_or_make(self.0, text, |text| {
            let raw = self.0.parse(&text).or_else(|| self.0.parse("")).expect("an empty text parses");
            let nodes = lower::lower(self.0, &raw, &text);
            let own = language(self.0).expect("each is listed");
            Tree::new(own, text, nodes).with_errors(raw.root_node().has_error())
        })
    }

    fn idioms(&self) -> &'static Idioms {
        idioms::of(self.0)
    }

    fn encoding(&self, _: &[u8]) -> Result<Encoding, EncodingError> {
        Ok(Encoding::UTF8)
    }

    fn code(&self, expression: Node) -> Code {
        Code { text: expression.text().into(), precedence: precedence::binding(self.0, expression) }
    }

    fn slot(&self, node: Node) -> Precedence {
        precedence::slot(self.0, node)
    }

    fn around_an_expression(&self) -> [&'static str; 2] {
        match self.0 {
            Grammar::Rust => ["fn f() { ", "; }"],
            Grammar::Go => ["func f() { ", " }\n"],
            Grammar::Java => ["void f() { ", "; }"],
            _ => ["f(", ")"],
        }
    }

    fn shape_of_type(&self, written: &str, depth: usize) -> Shape {
        types::shape(self.0, written, depth)
    }

    fn quote(&self, value: &str, style: &Style) -> String {
        let escaped = |c: char| match c {
            '\n' => "\\n".into(),
            '\r' => "\\r".into(),
            '\t' => "\\t".into(),
            _ if c == '\\' || c == style.quote => format!("\\{c}"),
            _ if c.is_control() && self.0 == Grammar::Rust => format!("\\u{{{:x}}}", c as u32),
            _ if c.is_control() || ['\u{2028}', '\u{2029}'].contains(&c) => format!("\\u{:04x}", c as u32),
            _ => c.to_string(),
        };
        format!("{0}{1}{0}", style.quote, value.chars().map(escaped).collect::<String>())
    }

    fn string_content(&self, literal: Node) -> Range<usize> {
        let (text, quotes) = (literal.text(), ['"', '\'', '`']);
        let start = text.find(quotes).map_or(0, |at| at + 1);
        literal.start() + start..literal.start() + text.rfind(quotes).unwrap_or(start).max(start)
    }

    fn gist(&self, tree: &Tree) -> Vec<String> {
        let mut lines = vec![String::new(); tree.text().lines().count()];
        let Some(raw) = self.0.parse(tree.text()) else { return lines };
        let mut cursor = raw.walk();
        loop {
            let node = cursor.node();
            if !node.is_extra() && !node.kind().contains("string") && cursor.goto_first_child() {
                continue;
            }
            let parts =
                tree.text()[node.byte_range()].lines().filter(|_| !node.is_extra() || node.is_error());
            lines
                .iter_mut()
                .skip(node.start_position().row)
                .zip(parts)
                .for_each(|(line, part)| line.extend([part, " "]));
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return lines;
                }
            }
        }
    }

    fn tests(&self, text: &str) -> Vec<TestItem> {
        self.0.tests(text)
    }

    fn is_collected_path(&self, path: &str) -> bool {
        self.is_test_path(path)
    }

    fn is_test_path(&self, path: &str) -> bool {
        let lies_in = |folder: &str| format!("/{path}").contains(&format!("/{folder}/"));
        match self.0 {
            Grammar::Go => path.ends_with("_test.go") || lies_in("testdata"),
            Grammar::Rust => {
                lies_in("tests")
                    || lies_in("benches")
                    || ["tests.rs", "test.rs"]
                        .iter()
                        .any(|it| format!("/{path}").ends_with(&format!("/{it}")))
            }
            Grammar::Java if lies_in("src/main") => false,
            _ => looks_like_a_test(path),
        }
    }

    fn keeps_tests_in_the_source(&self) -> bool {
        self.0 == Grammar::Rust
    }

    fn test_ranges(&self, tree: &Tree) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> =
            self.tests(tree.text()).into_iter().filter(|it| !it.is_group).map(|it| it.range).collect();
        let raw = self.keeps_tests_in_the_source().then(|| self.0.parse(tree.text())).flatten();
        ranges.extend(raw.iter().flat_map(|raw| tests_within::of_rust(raw, tree.text())));
        let defines_steps =
            ['"', '\''].iter().any(|it| tree.text().contains(&format!("{it}@cucumber/cucumber{it}")));
        ranges.extend(defines_steps.then(|| 0..tree.text().len()));
        ranges
    }

    /// The unit is the function's body.
    fn swap_unit(&self, tree: &Tree, range: Range<usize>) -> Option<SwapUnit> {
        let inner = tree.covering(range.clone());
        let function =
            std::iter::once(inner).chain(inner.ancestors()).find(|it| self.0.is_swapped_alone(*it))?;
        // Solid's compiler makes each expression in markup lazy, which a call of a helper would not be.
        if tree.text().contains("solid-js") && self.0.has_markup(function.text()) {
            return None;
        }
        let (body, parameters) = (function.child(Role::Body)?, function.child(Role::Parameters)?);
        let (head, margin) =
            (&tree.text()[function.start()..parameters.start()], usize::from(body.has_braces()));
        let opening = match self.0 {
            // What runs in the compiler has no switch, and a constructor has no name to be copied under.
            Grammar::Rust if head.split_whitespace().any(|word| word == "const") => return None,
            Grammar::Java if function.child(Role::Type).is_none() => return None,
            Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx if head.contains("constructor") => {
                return None;
            }
            Grammar::Rust => "fn f",
            Grammar::Go => "func f",
            Grammar::Java => "void f",
            _ => "const f = ",
        };
        let arrow = if self.0.family() == Grammar::JavaScript { " => " } else { " " };
        (body.start() + margin <= range.start && range.end + margin <= body.end()).then(|| SwapUnit {
            name: function.child(Role::Name).map_or("", Node::text).into(),
            range: body.range(),
            lines: function.line()..=function.last_line(),
            prelude: [opening, parameters.text(), arrow].concat(),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Kind, language_of};

    use super::*;

    fn outline(node: Node) -> String {
        let inner: Vec<String> = node.children().filter(|it| !it.is(Kind::Type)).map(outline).collect();
        match node.kind() {
            _ if inner.is_empty() => node.text().into(),
            Kind::Block | Kind::Parameter => inner.join("; "),
            kind => format!("{kind:?}({})", inner.join(" ")),
        }
    }

    #[test]
    fn the_same_function_has_the_same_tree_in_each_language() {
        let expected = "Function(f Parameters(a) Assign(n 0); If(Comparison(Index(a 0) > 1) Update(n += Call(Member(a g) Arguments(2))) ElseIf(Not(b) Return(n) Else(Assign(n Unary(- n))))); Return(n))";
        for (path, text) in [
            (
                "a.js",
                "export const f = a => { let n = 0; if (a[0] > 1) n += a.g(2); else if (!b) { return n } else n = -n; return n }",
            ),
            (
                "a.ts",
                "function f(a: T): number { let n: number = 0; if (a[0] > 1) { n += a.g(2) } else if (!b) return n; else { n = -n } return n }",
            ),
            (
                "a.go",
                "func f(a T) int { n := 0; if a[0] > 1 { n += a.g(2) } else if !b { return n } else { n = -n }; return n }\n",
            ),
            (
                "a.rs",
                "pub fn f(a: T) -> i8 { let mut n = 0; if a[0] > 1 { n += a.g(2); } else if !b { return n; } else { n = -n; } n }",
            ),
            (
                "A.java",
                "int f(T a) { int n = 0; if (a[0] > 1) n += a.g(2); else if (!b) { return n; } else n = -n; return n; }",
            ),
        ] {
            let tree = language_of(path).unwrap().parse(text.into());
            assert_eq!(tree.root().children().map(outline).collect::<String>(), expected, "{path}");
        }
    }

    #[test]
    fn the_labels_of_a_switch_with_no_value_are_conditions() {
        let text = "func f() { switch a := g(); { case a > 1: h(); case b, c: default: }; switch a { case 2: h() } }\n";
        let tree = language_of("a.go").unwrap().parse(text.into());
        let conditions = tree.root().descendants().filter(|it| it.role() == crate::Role::Condition);
        let with_their_blocks = conditions.map(|it| [it, it.next_sibling().unwrap()].map(outline));
        assert_eq!(Vec::from_iter(with_their_blocks), [["Comparison(a > 1)", "Evaluate(Call(h ()))"]]);
    }

    #[test]
    fn what_belongs_to_the_tests_of_a_rust_file_is_known() {
        let text = "/// ```\n/// f();\n/// ```\nfn f() {}\n#[cfg(test)]\nmod checks { fn helper() {} }\n";
        let language = language_of("a.rs").unwrap();
        let ranges = language.test_ranges(&language.parse(text.into()));
        let parts: Vec<&str> = ranges.into_iter().map(|range| &text[range]).collect();
        assert_eq!(parts, ["/// ```\n/// f();\n/// ```", "#[cfg(test)]\nmod checks { fn helper() {} }"]);
    }

    #[test]
    fn any_text_gives_a_tree_whose_nodes_lie_within_their_parents() {
        let pieces: Vec<&str> = "fn f|func f|void f|(|)|{|}|[|]|a|é| |\n|;|,|=|=>|:|.|..|if |else |for |vec!|\"|`|-|return |case |let ".split('|').collect();
        let mut rng = fastrand::Rng::with_seed(5);
        for language in ALL.iter().cycle().take(3000) {
            let tree =
                language.parse((0..rng.usize(..30)).map(|_| pieces[rng.usize(..pieces.len())]).collect());
            for node in tree.root().descendants().skip(1) {
                let parent = node.parent().unwrap();
                assert!(
                    parent.start() <= node.start() && node.start() + node.text().len() <= parent.end(),
                    "{}",
                    tree.text()
                );
            }
        }
    }
}
