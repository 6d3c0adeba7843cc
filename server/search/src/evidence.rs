//! What the failing run showed, arranged for the templates.

use std::collections::HashMap;

use regreen_core::{Clues, ExpectedException, Failure, Observation, Scope, Shape, TypeInfo, Value};
use regreen_graph::Graph;
use regreen_syntax::{Kind, Node, Tree};

use crate::Source;
use crate::names::{Names, owner_name};

const MOST_QUOTED: usize = 3;
const MOST_TEST_LITERALS: usize = 24;

#[derive(Default)]
pub struct Evidence {
    pub(crate) clues: Vec<Clues>,
    /// The exception types that the targets died of.
    pub(crate) raised: Vec<String>,
    /// The words that an error of the project's own puts in quotes.
    pub(crate) quoted: Vec<String>,
    /// Numbers and strings in the failing tests, those of the failing line first.
    pub(crate) test_literals: Vec<Value>,
    /// Arguments such as `timeout=5` on the failing lines.
    pub(crate) test_keywords: Vec<String>,
    pub(crate) types: HashMap<String, TypeInfo>,
    /// By file, then by the name of an outermost function; the empty name stands for the globals.
    /// Names, unlike lines, survive a first edit.
    scopes: HashMap<String, HashMap<String, Scope>>,
    /// By file.
    pub(crate) names: HashMap<String, Names>,
    /// By file.
    anchors: HashMap<String, Vec<Anchor>>,
}

/// Something of the project's that its sketch says to reuse.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub name: String,
    pub is_callable: bool,
    /// The statement that the file needs in order to use it.
    pub import: Option<String>,
}

impl Evidence {
    pub fn new<'s>(observation: &Observation, sources: impl Iterator<Item = &'s Source>) -> Self {
        let mut evidence = Self { types: observation.types.clone(), ..Self::default() };
        for source in sources {
            let merged = evidence.scopes.entry(source.path.clone()).or_default();
            for (&line, seen) in observation.scopes.get(&source.path).into_iter().flatten() {
                let step = if line == 0 { None } else { source.tree.step_at(line) };
                let scope = merged.entry(step.map(owner_name).unwrap_or_default()).or_default();
                for (name, types) in seen {
                    scope.entry(name.clone()).or_default().extend(types.iter().cloned());
                }
            }
        }
        evidence
    }

    pub fn add_failure(&mut self, failure: &Failure) {
        for kind in failure.clues.caused_by.iter().chain([&failure.kind]) {
            if !self.raised.contains(kind) {
                self.raised.push(kind.clone());
            }
        }
        self.clues.push(failure.clues.clone());
        let quotes = failure.message.split(['\'', '"']).skip(1).step_by(2).filter(|it| !it.contains(' '));
        if !failure.kind.contains("Assert") && self.quoted.is_empty() {
            self.quoted.extend(quotes.take(MOST_QUOTED).map(String::from));
        }
    }

    /// Takes the names that these statements could use. `path` is the source's in the graph.
    pub fn add_names(&mut self, graph: &Graph, path: &str, source: &Source, steps: &[Node]) {
        self.names.insert(source.path.clone(), Names::of(graph, path, source, steps));
        // The run itself only knows of the modules that it imported.
        for clues in &mut self.clues {
            let Some(name) =
                clues.missing_name.as_deref().filter(|name| steps.iter().any(|s| s.text().contains(name)))
            else {
                continue;
            };
            let defining = graph.files_defining(name, path).into_iter();
            let imports: Vec<String> =
                defining.filter_map(|file| graph.import_statement(file, name)).collect();
            clues.imports.extend(
                imports.into_iter().filter(|import| !clues.imports.contains(import)).collect::<Vec<_>>(),
            );
        }
    }

    pub fn add_anchors(&mut self, path: &str, anchors: Vec<Anchor>) {
        self.anchors.insert(path.into(), anchors);
    }

    pub(crate) fn anchors(&self, path: &str) -> &[Anchor] {
        self.anchors.get(path).map_or(&[], Vec::as_slice)
    }

    /// Takes the literals of the test that failed at this line.
    pub fn add_test(&mut self, test: &Tree, line: u32) {
        let Some(step) = test.step_at(line) else { return };
        let is_constant =
            |argument: &Node| argument.children().last().is_some_and(|value| value.kind().is_literal());
        let keywords = step.descendants().filter(|node| node.is(Kind::NamedArgument)).filter(is_constant);
        self.test_keywords.extend(keywords.map(|argument| argument.text().to_owned()));
        let whole = step.enclosing(Kind::Function).into_iter().flat_map(Node::descendants);
        for value in step.descendants().chain(whole).filter_map(literal_value) {
            if self.test_literals.len() < MOST_TEST_LITERALS && !self.test_literals.contains(&value) {
                self.test_literals.push(value);
            }
        }
    }

    /// The variables seen in the function around `node`, then the globals of its file.
    pub(crate) fn scopes(&self, path: &str, node: Node) -> Vec<&Scope> {
        let file = self.scopes.get(path);
        [owner_name(node), String::new()].iter().filter_map(|name| file?.get(name)).collect()
    }

    pub(crate) fn shape(&self, types: &[String]) -> Shape {
        types.iter().filter_map(|key| self.types.get(key)).map(|info| info.shape).collect()
    }

    pub(crate) fn expected_exception(&self) -> Option<&ExpectedException> {
        self.clues.iter().find_map(|clues| clues.expected_exception.as_ref())
    }

    pub(crate) fn is_missing(&self, name: &str) -> bool {
        self.clues.iter().any(|clues| clues.missing_name.as_deref() == Some(name))
    }

    pub(crate) fn compared(&self) -> impl Iterator<Item = &Value> {
        self.clues.iter().flat_map(|clues| &clues.compared)
    }

    /// The innermost parts in which compared values differ. Either side may be the expected one,
    /// so each pair comes both ways round, as (got, wanted).
    pub(crate) fn mismatches(&self) -> Vec<(&Value, &Value)> {
        fn differ<'v>(a: &'v Value, b: &'v Value, found: &mut Vec<(&'v Value, &'v Value)>) {
            match (a.items(), b.items()) {
                (Some(a), Some(b)) => a.iter().zip(b).for_each(|(a, b)| differ(a, b, found)),
                _ if a != b && found.len() < 12 && !found.contains(&(a, b)) => found.extend([(a, b), (b, a)]),
                _ => {}
            }
        }
        let mut found = Vec::new();
        for clues in &self.clues {
            if let [a, b] = &clues.compared[..] {
                differ(a, b, &mut found);
            }
        }
        found
    }
}

/// The value of a plain number, or of a string with no escape or interpolation in it.
pub(crate) fn literal_value(node: Node) -> Option<Value> {
    match node.kind() {
        Kind::Number => {
            let digits = node.text().replace('_', "");
            digits.parse().map(Value::Int).ok().or_else(|| digits.parse().map(Value::Float).ok())
        }
        Kind::Text if node.children().next().is_none() => {
            let content = &node.tree().text()[node.tree().language().string_content(node)];
            (!content.contains('\\')).then(|| Value::Text(content.to_owned()))
        }
        _ => None,
    }
}
