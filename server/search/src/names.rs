//! The names that the graph offers at the suspects. They do not depend on a test having run the code.

use std::collections::HashMap;

use regreen_core::Shape;
use regreen_graph::{Graph, Kind as Defined, Word};
use regreen_syntax::{Kind, Node, Role};

use crate::Source;

/// Those of one file.
#[derive(Default)]
pub(crate) struct Names {
    pub globals: Vec<(&'static str, Shape)>,
    /// The constants and tables that it imports from the workspace.
    pub imported_constants: Vec<&'static str>,
    /// By the outermost function and the text of the object. Unlike lines, those survive a first edit.
    members: HashMap<(String, String), Vec<(&'static str, Shape)>>,
    /// By an imported function: the others of its module, each with the statement that would import it.
    pub unimported: HashMap<&'static str, Vec<(&'static str, String)>>,
}

impl Names {
    /// `path` is the source's in the graph, and `steps` are the suspects.
    pub fn of(graph: &Graph, path: &str, source: &Source, steps: &[Node]) -> Self {
        let globals = graph.globals(path);
        let imported = || globals.iter().filter(|word| word.file.is_some_and(|file| file != path));
        let is_called = |word: &&Word| {
            steps
                .iter()
                .any(|step| step.descendants().any(|n| n.role() == Role::Callee && n.text() == word.name))
        };
        let beside = |word: &Word| {
            let others = word.file.map(|file| graph.globals(file)).unwrap_or_default().into_iter();
            let unknown = others.filter(|other| {
                other.file == word.file
                    && other.kind == word.kind
                    && globals.iter().all(|known| known.name != other.name)
            });
            (
                word.name,
                unknown
                    .filter_map(|other| Some((other.name, graph.import_statement(other.file?, other.name)?)))
                    .collect(),
            )
        };
        let mut names = Self {
            globals: globals.iter().map(with_shape).collect(),
            imported_constants: imported()
                .filter(|word| word.kind == Some(Defined::Variable))
                .map(|word| word.name)
                .collect(),
            members: HashMap::new(),
            unimported: imported().filter(is_called).map(beside).collect(),
        };
        let is_suspect =
            |line: u32| steps.iter().any(|step| (step.line()..=step.last_line()).contains(&line));
        for (line, name, members) in graph.members_on(path, is_suspect) {
            let nodes = source
                .tree
                .step_at(line)
                .into_iter()
                .flat_map(Node::descendants)
                .filter(|node| node.is(Kind::Member));
            let mut named = nodes
                .filter(|node| node.child(Role::Name).is_some_and(|n| n.text() == name && n.line() == line));
            if let Some(object) = named.next().and_then(|member| member.child(Role::Object)) {
                let public = members.iter().filter(|word| !word.name.starts_with("__"));
                names.members.insert(key_of(object), public.map(with_shape).collect());
            }
        }
        names
    }

    pub fn members(&self, object: Node) -> &[(&'static str, Shape)] {
        if self.members.is_empty() {
            &[]
        } else {
            self.members.get(&key_of(object)).map_or(&[], Vec::as_slice)
        }
    }
}

fn key_of(object: Node) -> (String, String) {
    (owner_name(object), object.text().to_owned())
}

fn with_shape(word: &Word) -> (&'static str, Shape) {
    let is_callable = matches!(word.kind, Some(Defined::Function | Defined::Class));
    (word.name, if is_callable { Shape::CALLABLE } else { Shape::UNKNOWN })
}

pub(crate) fn owner_name(node: Node) -> String {
    node.outermost_function().map(Node::symbol).unwrap_or_default()
}
