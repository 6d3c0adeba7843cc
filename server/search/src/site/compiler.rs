//! What a compiler is sure to refuse. Such a candidate would only take another's place in a build.
//! In a language that is not compiled, nothing is ruled out here.

use regreen_core::words_in;
use regreen_syntax::{Grammar, Habits, Kind, Node, Role, Shape};

use super::Site;
use crate::scope::{declares, is_in_a_pattern};

impl Site<'_> {
    /// Whether the statements from `first` to `last` may be dropped, or put under a condition. They may not if later
    /// code reads what they declare, or if they end a function with its result.
    pub fn can_do_without(&self, first: Node, last: Node) -> bool {
        if !self.has(Habits::TYPED) {
            return true;
        }
        let ends_with_the_result = last.is(Kind::Return)
            && last.child(Role::Value).is_some()
            && last.parent().and_then(Node::parent).and_then(result_type).is_some()
            && last.next_sibling().is_none()
            && first
                .previous_sibling()
                .is_none_or(|it| !it.is(Kind::Return) && it.child(Role::Body).is_none());
        let mut run = std::iter::successors(Some(first), |it| it.next_sibling().filter(|_| *it != last));
        let later = || std::iter::successors(last.next_sibling(), |it| it.next_sibling());
        !ends_with_the_result && !run.any(|statement| later().any(|it| self.must_follow(it, statement)))
    }

    /// Whether a statement reads a variable that only an earlier one declares.
    pub fn must_follow(&self, statement: Node, earlier: Node) -> bool {
        let target = earlier.child(Role::Target).filter(|_| self.has(Habits::TYPED) && declares(earlier));
        let is_needed = |name: Node| {
            self.scope.bound(name.text()).count() == 1
                && statement.descendants().any(|it| it.is_read() && it.text() == name.text())
        };
        target.into_iter().flat_map(Node::descendants).filter(|it| it.is(Kind::Name)).any(is_needed)
    }

    /// Whether an expression may stand in another's place, by its type and by the variables that it reads.
    pub fn can_stand_for(&self, moved: Node, place: Node) -> bool {
        if !self.has(Habits::TYPED) {
            return true;
        }
        let known = self.scope.variables(place);
        let is_known = |name: Node| {
            known.iter().any(|it| it.name == name.text())
                || !self.scope.binds(name.text())
                || self.scope.bound(name.text()).any(|it| moved.contains(it))
        };
        let shapes = [moved, place].map(|it| self.shape(it));
        let only_looks_like_one = moved.is(Kind::Name) && is_no_value(moved, |name| self.scope.binds(name));
        !only_looks_like_one
            && !is_spread(moved)
            && (place.parent_is(Kind::Arguments) || shapes[0].affinity(shapes[1]) > 0.1)
            && moved.descendants().filter(|it| it.is_read()).all(is_known)
    }

    /// Whether the function around a statement may return a value of this shape.
    pub fn can_return(&self, statement: Node, shape: Shape) -> bool {
        let owner = statement.ancestors().find(|it| matches!(it.kind(), Kind::Function | Kind::Lambda));
        let Some(written) = owner.and_then(result_type).filter(|_| self.has(Habits::TYPED)) else {
            return true;
        };
        let wanted = self.source.tree.language().shape_of_type(written, 0);
        let simple = Shape::NUMBER | Shape::BOOL | Shape::TEXT;
        let are_both_simple = simple.intersects(wanted) && simple.intersects(shape);
        let gives_several = written.starts_with('(') && written.contains(',');
        if gives_several { shape == Shape::TUPLE } else { !are_both_simple || wanted.affinity(shape) > 0.1 }
    }

    /// Rust infers the type of a few calls from their place, which an operator or a further call would take away.
    /// It reports one such error in a function, so that each would cost a build.
    pub fn would_hide_its_type(&self, node: Node, replacement: &str) -> bool {
        let call = node.text();
        [".into()", ".collect()", ".sum()", ".product()"].iter().any(|it| call.ends_with(it))
            && Grammar::of(&self.source.path) == Some(Grammar::Rust)
            && replacement.contains(call)
            && !replacement.contains(&format!("({call})"))
    }

    /// The `let` of Rust's `if let` is no value: only `&&` can join it to another condition.
    pub fn would_misplace_a_pattern(&self, node: Node, replacement: &str) -> bool {
        let binding = node.text();
        binding.starts_with("let ")
            && Grammar::of(&self.source.path) == Some(Grammar::Rust)
            && replacement.contains(binding)
            && !replacement.split(" && ").any(|it| it == binding)
    }

    /// Whether a function of the file can be called by its name alone, as Java's methods can.
    pub fn can_call_by_name(&self, function: Node) -> bool {
        match Grammar::of(&self.source.path) {
            Some(Grammar::Go) => !function.text().starts_with("func ("),
            Some(Grammar::Rust) => {
                let owner = function.parent().and_then(Node::parent).filter(|it| it.is(Kind::Class));
                owner.is_none_or(|it| words_in(it.text()).take(3).any(|word| word == "mod"))
            }
            _ => true,
        }
    }
}

/// Whether a node only looks like a value: a package before its member, a pattern, or Go's list of results.
pub(super) fn is_no_value(node: Node, is_a_variable: impl Fn(&str) -> bool) -> bool {
    if !node.tree().language().idioms().habits.contains(Habits::TYPED) {
        return false;
    }
    let name = node.text();
    let is_imported = |import: Node| {
        import.is(Kind::Import)
            && ["\"", "/"].iter().any(|it| import.text().contains(&format!("{it}{name}\"")))
    };
    match node.kind() {
        _ if is_in_a_pattern(node) => !node.kind().is_literal() && !node.is(Kind::Member),
        Kind::Tuple => !name.starts_with('('),
        Kind::Name if node.role() == Role::Object && node.parent_is(Kind::Member) && !is_a_variable(name) => {
            node.tree().root().children().any(is_imported)
        }
        _ => false,
    }
}

/// Go's `rest...`, which must be the last argument.
pub(crate) fn is_spread(argument: Node) -> bool {
    argument.tree().language().idioms().habits.contains(Habits::TYPED) && argument.text().ends_with("...")
}

/// The value with which a block of Rust's ends. No statement can follow it.
pub(crate) fn is_a_tail(statement: Node) -> bool {
    statement.is(Kind::Return)
        && statement.child(Role::Value).is_some_and(|it| it.range() == statement.range())
}

fn result_type<'t>(function: Node<'t>) -> Option<&'t str> {
    let written =
        function.child(Role::Type).filter(|_| function.is(Kind::Function) || function.is(Kind::Lambda));
    written.map(Node::text).filter(|it| !["void", "()"].contains(it))
}

#[cfg(test)]
mod tests {
    use regreen_syntax::{apply, language_of};

    use crate::proposals::Proposals;
    use crate::site::{Patterns, Site};
    use crate::templates::TEMPLATES;
    use crate::{Evidence, Source};

    /// The text of each candidate at any statement, on one line.
    fn candidates(path: &str, text: &str) -> Vec<String> {
        let source = Source::parse(path, language_of(path).unwrap(), text.into());
        let (evidence, patterns, mut all) = (Evidence::default(), Patterns::default(), Vec::new());
        for step in source.tree.root().descendants().filter(|it| it.kind().is_step()) {
            let site = Site::new(&source, step, &evidence, &patterns);
            let mut out = Proposals::new(&site);
            TEMPLATES.iter().for_each(|it| (it.propose)(&site, &mut out));
            all.extend(out.found.iter().map(|it| apply(text, &it.edits)));
        }
        all.iter().map(|it| Vec::from_iter(it.split_whitespace()).join(" ")).collect()
    }

    #[track_caller]
    fn check(all: &[String], made: &[&str], never_made: &[&str]) {
        for (parts, is_made) in [(made, true), (never_made, false)] {
            for part in parts {
                assert_eq!(all.iter().any(|it| it.contains(part)), is_made, "{part}");
            }
        }
    }

    #[test]
    fn go_keeps_its_packages_keys_and_results_in_place() {
        let text = "package a\n\nimport \"strings\"\n\nfunc f(a, b string) (Span, error) {\n\tc := strings.Trim(a, b)\n\t\
            err := check(c)\n\tif err != nil {\n\t\treturn Span{}, err\n\t}\n\treturn Span{From: a, To: c}, nil\n}\n";
        check(
            &candidates("a.go", text),
            &[
                "Span{From: c, To: a}",
                "Span{To: c}",
                "strings.Trim(b, a)",
                "\"\" { return Span{}, err } return",
            ],
            &[
                "a.Trim",
                "Span{a: a",
                "a: From",
                "From: a{",
                "nil)[",
                "return false",
                "return 0",
                "!err",
                "{ err := check(c) } if",
            ],
        );
    }

    #[test]
    fn go_keeps_a_spread_last_and_calls_no_method_without_its_receiver() {
        let text = "package a\n\nfunc (s *S) grow(n int) int { return n }\n\nfunc twice(n int) int { return n }\n\n\
            func (s *S) f(a, b []int, n int) {\n\ta, b = b, append(a, b...)\n\ts.n = n\n}\n";
        check(&candidates("a.go", text), &["s.n += n", "s.n = twice(n)"], &["b...,", "a, b +=", "= grow(n)"]);
    }

    #[test]
    fn rust_keeps_its_tails_and_patterns_and_borrows_nothing_from_its_tests() {
        let text = "fn f(a: Option<u8>, b: u8) -> u8 {\n    g(b);\n    h(b);\n    match a {\n        Some(c) => g(c),\n        \
            None => h(b),\n    };\n    b + 1\n}\n\n#[test]\nfn t() {\n    check(1);\n}\n";
        check(
            &candidates("a.rs", text),
            &["h(b); g(b); match", "Some(c) => g(b)"],
            &["b + 1 h(b);", "b + 1 match", "check(1); g(b)", "Some(b) =>"],
        );
    }

    #[test]
    fn rust_builds_nothing_on_a_call_whose_type_comes_from_its_place() {
        let text = "fn f(a: u8, b: u8) {\n    g(a.into());\n    g(b.pow(2));\n}\n";
        check(
            &candidates("a.rs", text),
            &["g(b.into())", "g(b.pow(2) + 1)"],
            &["into().", "into() +", "-a.into()"],
        );
    }

    #[test]
    fn rust_joins_a_pattern_to_a_condition_only_with_and() {
        let text = "fn f(a: Option<u8>, b: u8) {\n    if let Some(c) = a {\n        g(c);\n    }\n}\n";
        check(&candidates("a.rs", text), &["= a && b "], &["= a ||", "|| let", "(let ", "!let "]);
    }

    #[test]
    fn a_declaration_that_hides_a_variable_may_set_it_instead() {
        let rust = "fn f(a: u8) -> u8 {\n    let mut b = g();\n    if a > 1 {\n        let b = b.min(a);\n    }\n    b\n}\n";
        check(&candidates("a.rs", rust), &["{ b = b.min(a); } b }"], &["{ b = g();"]);
        let go = "package a\n\nfunc f(a int) int {\n\tb := g()\n\tif a > 1 {\n\t\tb := h(a)\n\t\tk(b)\n\t}\n\treturn b\n}\n";
        check(&candidates("a.go", go), &["{ b = h(a) k(b) }"], &["{ b = g() if"]);
    }

    #[test]
    fn a_handler_may_throw_its_error_again() {
        let java = "class A {\n    void f() {\n        try {\n            g();\n        } catch (IOException error) {\n            h();\n        }\n    }\n}\n";
        check(&candidates("A.java", java), &["h(); throw error; }"], &["g(); throw error;"]);
    }

    #[test]
    fn a_declaration_that_is_read_and_the_last_result_stay() {
        let text = "fn f(a: f64) -> f64 {\n    let b = a * 2.0;\n    let c = b + 1.0;\n    g(c);\n    return c;\n}\n";
        check(
            &candidates("a.rs", text),
            &["1.0; return c;", "let c = a + 1.0"],
            &["f64 { let c = b + 1.0; g(c);", "let b = b + 1.0", "return false", "{ return c; } }"],
        );
    }
}
