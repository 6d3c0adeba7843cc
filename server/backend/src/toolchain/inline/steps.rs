//! A scenario's steps as statements, which call the helper that lies in each language's `runtime` folder.

use std::sync::LazyLock;

use regex::Regex;
use regreen_core::{Action, Verb};
use regreen_syntax::{Grammar, Kind, Node, Role, Tree, language_of};

use crate::worker::Mistake;

const NOT_ONE: &str = "it must be one expression";

struct Writer {
    grammar: Grammar,
    /// The helper's variable.
    spec: &'static str,
    body: String,
    /// What closes the scopes in which results have a name.
    closing: String,
    imports: Vec<String>,
    /// Those on which the last call's result is compared. None stands for all of it.
    fields: Vec<String>,
}

/// Statements, as the body of a function.
pub(super) fn parse(grammar: Grammar, code: &str) -> Option<Tree> {
    let (ending, before, after) = match grammar {
        Grammar::Go => ("go", "package p\nfunc f() {\n", "\n}"),
        Grammar::Java => ("java", "class C { void f() {\n", "\n;}}"),
        Grammar::Rust => ("rs", "fn f() {\n", "\n;}"),
        Grammar::JavaScript => ("js", "async function f() {\n", "\n}"),
        _ => ("ts", "async function f() {\n", "\n}"),
    };
    let tree = language_of(&format!("a.{ending}"))?.parse([before, code, after].concat());
    // Code that closes the function and opens another parses too.
    let is_whole = |body: Node| body.end() + 1 >= tree.text().len();
    (!tree.has_errors() && body_of(&tree).is_some_and(is_whole)).then_some(tree)
}

pub(super) fn body_of(tree: &Tree) -> Option<Node<'_>> {
    tree.root().descendants().find(|it| it.is(Kind::Function))?.child(Role::Body)
}

pub(super) fn mentions(code: &str, name: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).any(|word| word == name)
}

/// The imports that the steps need, and their statements. `host` is the text of the file that they will stand in.
pub(super) fn write(
    grammar: Grammar,
    host: &str,
    actions: &[Action],
) -> Result<(Vec<String>, String), Mistake> {
    let spec = if grammar == Grammar::Rust { "regreen" } else { "regreenSpec" };
    let mut writer = Writer {
        grammar,
        spec,
        body: String::new(),
        closing: String::new(),
        imports: Vec::new(),
        fields: Vec::new(),
    };
    for (step, action) in actions.iter().enumerate() {
        let (_, later) = actions.split_at(step + 1);
        let until_the_next_call =
            &later[..later.iter().position(|it| it.verb == Verb::When).unwrap_or(later.len())];
        writer.line(&format!("{spec}.step = {step}"));
        writer
            .step(action, until_the_next_call, host)
            // Code that is valid alone may not be where it now stands.
            .and_then(|()| writer.statements(&[&*writer.body, &writer.closing].concat()))
            .map_err(|message| Mistake { scenario: 0, step, message })?;
    }
    let Writer { mut imports, body, closing, .. } = writer;
    // Go refuses an import that nothing uses.
    imports.retain(|it| grammar != Grammar::Go || package_in(it).is_some_and(|name| mentions(&body, name)));
    Ok((imports, body + &closing))
}

/// The name by which Go code knows an imported package.
pub(super) fn package_in(import: &str) -> Option<&str> {
    let first = import.trim_start_matches("import").split_whitespace().next()?.trim_matches('"');
    let is_a_version = |it: &&str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    first.rsplit(['/', '.', '-']).find(|it| !is_a_version(it))
}

impl Writer {
    fn line(&mut self, code: &str) {
        let is_open = code.ends_with(['{', ';']) || self.grammar == Grammar::Go;
        let end = if is_open {
            ""
        } else if code.contains("//") {
            "\n;"
        } else {
            ";"
        };
        self.body.extend(["        ", code, end, "\n"]);
    }

    fn is_javascript(&self) -> bool {
        self.grammar.family() == Grammar::JavaScript
    }

    fn statements(&self, code: &str) -> Result<Tree, String> {
        parse(self.grammar, code).ok_or_else(|| "it is not valid code in the language of the tests".into())
    }

    /// Ready to stand between brackets.
    fn expression(&self, code: &str) -> Result<String, String> {
        let code = self.arguments(code)?;
        parse(self.grammar, &format!("f(({code}))")).map(|_| code).ok_or_else(|| NOT_ONE.into())
    }

    /// What a call may be expected to return, which in Go may be several values.
    fn values(&self, code: &str) -> Result<String, String> {
        if self.grammar == Grammar::Go { self.arguments(code) } else { self.expression(code) }
    }

    fn arguments(&self, code: &str) -> Result<String, String> {
        let code = code.trim_end().trim_end_matches(';');
        let code = if code.contains("//") && self.grammar != Grammar::Go {
            format!("{code}\n")
        } else {
            code.into()
        };
        let tree = self.statements(&format!("f({code})"))?;
        let mut own = body_of(&tree).into_iter().flat_map(Node::children);
        // With `a)(b` or `,a` the text is valid too.
        let is_whole = |call: Node| {
            call.descendants()
                .any(|it| it.role() == Role::Arguments && it.text().len() == code.len() + "()".len())
        };
        match (own.next(), own.next()) {
            (Some(call), None) if is_whole(call) && !code.trim_start().starts_with(',') => Ok(code),
            _ => Err(NOT_ONE.into()),
        }
    }

    /// Writes all statements but the last, which must be an expression.
    fn last_expression(&mut self, code: &str) -> Result<String, String> {
        self.expression(code).or_else(|problem| {
            let tree = self.statements(code)?;
            let (body, last) =
                body_of(&tree).and_then(|it| Some((it, it.children().last()?))).ok_or(problem)?;
            self.given(tree.text()[body.start() + 1..last.start()].trim())?;
            self.expression(last.text().trim_end_matches(';'))
        })
    }

    fn given(&mut self, code: &str) -> Result<(), String> {
        let tree = self.statements(code)?;
        self.line(code);
        // Go refuses a variable that nothing uses.
        let declared = body_of(&tree).into_iter().flat_map(Node::children).filter(|it| it.is(Kind::Assign));
        let names = declared
            .flat_map(Node::own_nodes)
            .filter(|it| it.is(Kind::Name) && it.is_target() && it.text() != "_");
        for name in names.filter(|_| self.grammar == Grammar::Go).collect::<Vec<_>>() {
            self.line(&format!("_ = {}", name.text()));
        }
        Ok(())
    }

    /// Takes the imports out of a step's code.
    fn without_imports(&mut self, code: &str, host: &str) -> String {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^\s*import\s+(\* as \w+|\w+|\{[^}]*\})\s+from\s+(['"][^'"]+['"]);?"#)
                .expect("it is valid")
        });
        if self.is_javascript() {
            let loader =
                if host.lines().any(|it| it.starts_with("import ")) { "await import" } else { "require" };
            let load = |found: &regex::Captures| match (found[1].strip_prefix("* as "), &found[1]) {
                (None, name) if !name.starts_with('{') && loader != "require" => {
                    format!("const {name} = (await import({})).default;", &found[2])
                }
                (whole, names) => format!(
                    "const {} = {loader}({});",
                    whole.unwrap_or(names).replace(" as ", ": "),
                    &found[2]
                ),
            };
            return IMPORT.replace_all(code, load).into();
        }
        let (imports, rest): (Vec<&str>, Vec<&str>) = code.lines().partition(|it| it.starts_with("import "));
        let end = if self.grammar == Grammar::Java { ";" } else { "" };
        self.imports.extend(imports.iter().map(|it| format!("{}{end}", it.trim_end().trim_end_matches(';'))));
        rest.join("\n")
    }

    /// `later` are the steps that follow, up to the next call.
    fn step(&mut self, Action { verb, code }: &Action, later: &[Action], host: &str) -> Result<(), String> {
        let spec = self.spec;
        match verb {
            Verb::SetUp | Verb::Only | Verb::RaisesNothing => {}
            Verb::Fixtures => {
                return Err(
                    "only pytest has fixtures, and ``the set-up of `TEST` `` takes their place".into()
                );
            }
            Verb::Given => {
                let code = self.without_imports(code, host);
                self.given(&code)?
            }
            Verb::When => {
                let call = self.last_expression(code)?;
                self.call(&call, later)
            }
            Verb::Holds => {
                let condition = self.last_expression(code)?;
                self.line(&format!("{spec}.holds({condition})"))
            }
            Verb::Raises if matches!(self.grammar, Grammar::Go | Grammar::Rust) => match &**code {
                "panic" => self.line(&format!("{spec}.raised()")),
                _ => {
                    return Err(
                        "only `panic` can be raised here, and an error is a result like any other".into()
                    );
                }
            },
            Verb::Raises => self.line(&format!("{spec}.raised({})", serde_json::json!(code))),
            Verb::Returns | Verb::Not => {
                let is_same =
                    if code.is_empty() { "false".into() } else { self.comparison(&self.values(code)?) };
                let (not, shown) = (
                    if *verb == Verb::Not { "!" } else { "" },
                    if self.grammar == Grammar::Rust { ", &result" } else { "" },
                );
                self.line(&format!("{spec}.returned({not}({is_same}){shown})"))
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &str, later: &[Action]) {
        let (spec, has) = (self.spec, |verb: Verb| later.iter().any(|it| it.verb == verb));
        let only = later.iter().filter(|it| it.verb == Verb::Only);
        self.fields = only.flat_map(|it| it.code.split(',')).map(|it| it.trim().to_owned()).collect();
        let is_named = has(Verb::Only) || later.iter().any(|it| mentions(&it.code, "result"));
        let is_used = is_named || has(Verb::Returns) || has(Verb::Not);
        let (code, closing) = match (self.grammar, has(Verb::Raises)) {
            (Grammar::Go, true) => (format!("{spec}.attempt(func() {{ {call} }})"), ""),
            (Grammar::Go, _) if is_named => (format!("{{\nresult := {call}\n{spec}.got(result)"), "}\n"),
            (Grammar::Java, true) => {
                let attempt = format!(
                    "{spec}.thrown = null;\ntry {{ {call}; }} catch (Throwable thrown) {{ {spec}.thrown = thrown; }}"
                );
                if is_named {
                    (format!("{attempt}\n{spec}.with({spec}.thrown, result -> {{"), "});\n")
                } else {
                    (attempt, "")
                }
            }
            (Grammar::Java, _) if is_named => {
                (format!("{spec}.with({spec}.got({call}), result -> {{"), "});\n")
            }
            (Grammar::Go | Grammar::Java, _) if is_used => (format!("{spec}.got({call})"), ""),
            (Grammar::Go | Grammar::Java, _) => (call.into(), ""),
            (Grammar::Rust, true) => (format!("{spec}.attempt(|| {{ {call}; }})"), ""),
            (Grammar::Rust, _) => (format!("let result = {call}"), ""),
            (_, raises) => {
                let mut code = format!("{spec}.result = await ({call});");
                if raises {
                    code = format!(
                        "try {{ {spec}.hasRaised = false; {code} }} catch (error) {{ {spec}.result = error; {spec}.hasRaised = true }};"
                    );
                }
                if is_named {
                    (format!("{code}\n{{ const result = {spec}.result"), "}\n")
                } else {
                    (code, "")
                }
            }
        };
        self.line(&code);
        self.closing.insert_str(0, closing);
    }

    fn comparison(&self, expected: &str) -> String {
        let Self { spec, fields, .. } = self;
        let of = |field: &str| match (self.grammar, field) {
            _ if self.is_javascript() => format!("{spec}.same(({expected}), {})", serde_json::json!(field)),
            (Grammar::Rust, "") => format!("result == ({expected})"),
            (Grammar::Rust, _) => format!("result.{field} == ({expected}).{field}"),
            (_, "") => format!("{spec}.same({expected})"),
            _ => format!("{spec}.equal(result.{field}, ({expected}).{field})"),
        };
        if fields.is_empty() {
            of("")
        } else {
            fields.iter().map(|it| of(it)).collect::<Vec<_>>().join(" && ")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_cannot_leave_its_brackets() {
        for code in ["a)(b", "a) + (b", ",[3]", "[3],", "a); g(b"] {
            let actions = [Action { verb: Verb::When, code: code.into() }];
            assert!(write(Grammar::JavaScript, "", &actions).is_err(), "{code}");
        }
    }

    #[test]
    fn a_call_is_one_value() {
        for (grammar, code) in [(Grammar::Go, "3, nil"), (Grammar::Rust, "")] {
            assert!(write(grammar, "", &[Action { verb: Verb::When, code: code.into() }]).is_err(), "{code}");
        }
    }

    #[test]
    fn damaged_step_code_is_refused_or_stays_inside_its_test() {
        let samples = [
            (Grammar::JavaScript, "const a = [1, 'é']\ntotal(a, { n: 2 })\n[3, `x`]"),
            (Grammar::Go, "a := []int{1}\nTotal(a, \"é\", 2.5)\n3, nil"),
            (Grammar::Rust, "let a = vec![1];\ntotal(&a, \"é\", 'c')\nSome(3)"),
            (Grammar::Java, "int[] a = {1};\nCart.total(a, \"é\", 2L)\nList.of(3)"),
        ];
        for (grammar, sample) in samples {
            regreen_test_utils::survives(&[sample], |text| {
                let steps = [Verb::Given, Verb::When, Verb::Returns].into_iter().zip(text.splitn(3, '\n'));
                let actions: Vec<Action> =
                    steps.map(|(verb, code)| Action { verb, code: code.into() }).collect();
                crate::toolchain::inline::inputs::varied(grammar, &Vec::from_iter(text.lines()), 4);
                write(grammar, "", &actions)
                    .inspect(|(_, body)| assert!(parse(grammar, body).is_some(), "{body}"))
                    .is_ok()
            });
        }
    }
}
