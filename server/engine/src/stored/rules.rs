//! The sketch of one repair, with its anchors looked up in the graph.

use std::collections::BTreeMap;
use std::path::Path;

use ignore::WalkBuilder;
use regreen_audit::{FileChange, Gate};
use regreen_core::{counted, listed};
use regreen_graph::{Graph, Kind as Defined, Site};
use regreen_search::{Anchor, Source};
use regreen_sketch::{Clause, SKETCH, Scope, Sketch, breaches, touched};
use regreen_spec::Problem;
use regreen_syntax::{Grammar, Kind, Node, Role, any_language_of, language_of};

use crate::index::Index;

#[derive(Default)]
pub(crate) struct Rules {
    pub sketch: Option<Sketch>,
    /// By the name that the sketch gives.
    anchors: BTreeMap<String, Vec<Site>>,
    /// One for each name that the project lacks.
    pub notes: Vec<String>,
}

impl Rules {
    pub fn new(sketch: Option<Sketch>, index: &Index, root: &Path) -> Self {
        let doubts = sketch.iter().flat_map(|it| doubts_about(it, &index.graph, root));
        let notes = doubts.map(|it| it.in_file(SKETCH).to_string()).collect();
        let names = sketch.iter().flat_map(Sketch::clauses).flat_map(|it| &it.anchors);
        Self {
            anchors: names.map(|name| (name.clone(), index.graph.definitions(name))).collect(),
            sketch,
            notes,
        }
    }

    pub fn governing(&self, places: &[(String, String)]) -> Vec<&Clause> {
        self.sketch.iter().flat_map(|it| it.governing(places)).collect()
    }

    pub fn names_as_a_prompt(&self, path: &str) -> bool {
        self.sketch.iter().flat_map(Sketch::clauses).any(|it| it.prompts.iter().any(|it| it == path))
    }

    /// Each once.
    pub fn anchors_of<'r>(&'r self, clauses: &[&Clause]) -> Vec<&'r Site> {
        let is_named = |name: &&String| clauses.iter().any(|it| it.anchors.contains(name));
        self.anchors.keys().filter(is_named).flat_map(|name| self.anchors[name].first()).collect()
    }

    /// Those that the search can write into these statements of a file.
    pub fn anchors_for(&self, source: &Source, steps: &[Node], index: &Index) -> Vec<Anchor> {
        if self.anchors.is_empty() {
            return Vec::new();
        }
        let places: Vec<_> = steps.iter().map(|step| (source.path.clone(), step.symbol())).collect();
        let known = index.graph.globals(&index.absolute(&source.path));
        let anchor = |site: &Site| {
            let (file, name) = (site.symbol.file(), site.symbol.name());
            let is_usable = !site.symbol.is_file()
                && !name.contains('.')
                && !language_of(index.relative(file)?)?.is_test_path(index.relative(file)?);
            let import = match known.iter().find(|it| it.name == name) {
                Some(word) => (word.file == Some(file)).then_some(None)?,
                None => Some(index.graph.import_statement(file, name)?),
            };
            is_usable.then(|| Anchor {
                name: name.into(),
                is_callable: site.kind != Defined::Variable,
                import,
            })
        };
        self.anchors_of(&self.governing(&places)).into_iter().filter_map(anchor).collect()
    }

    /// The gate `sketch` as far as code can tell, and the clauses that are left for a model. `None` without a sketch.
    pub fn read(
        &self,
        changes: &[FileChange],
        index: &Index,
        has_a_case: impl Fn(&str) -> bool,
    ) -> Option<(Gate, Vec<&Clause>)> {
        let sketch = self.sketch.as_ref()?;
        let (clauses, mut objections) = (sketch.governing(&touched(changes)), breaches(sketch, changes));
        let is_removed = |site: &Site| {
            let defines = |change: &FileChange, text: &str| {
                any_language_of(&change.path).is_some_and(|it| {
                    it.parse(text.into())
                        .root()
                        .descendants()
                        .any(|node| definition(node).is_some_and(|name| name == site.symbol.name()))
                })
            };
            let mut here = changes.iter().filter(|it| index.relative(site.symbol.file()) == Some(&it.path));
            here.any(|it| defines(it, &it.before) && !defines(it, &it.after))
        };
        let removed =
            self.anchors.iter().filter(|(_, sites)| !sites.is_empty() && sites.iter().all(is_removed));
        objections.extend(removed.map(|(name, _)| format!("it removes the anchor `{name}`")));
        // Shapes need a grammar.
        let is_unread =
            changes.iter().any(|it| any_language_of(&it.path).is_some() && Grammar::of(&it.path).is_none());
        let (narrative, encoded): (Vec<&Clause>, Vec<&Clause>) = clauses
            .into_iter()
            .partition(|it| it.is_narrative(has_a_case(&it.id)) || (is_unread && !it.forbidden.is_empty()));
        let detail = match encoded.len() {
            0 if narrative.is_empty() => "no clause governs what it changes".into(),
            0 => "it does nothing that a clause forbids".into(),
            count => format!(
                "it does nothing that is forbidden by {} ({})",
                counted(count, "clause"),
                ids(&encoded)
            ),
        };
        Some((Gate::unless("sketch", &objections, &detail), narrative))
    }
}

pub(crate) fn ids(clauses: &[&Clause]) -> String {
    listed(&Vec::from_iter(clauses.iter().map(|it| &it.id)))
}

/// The dotted name that a statement defines.
fn definition(node: Node) -> Option<String> {
    match node.kind() {
        Kind::Function | Kind::Class => Some(node.symbol()),
        Kind::Assign => Some(
            format!("{}.{}", node.symbol(), node.child(Role::Target)?.text()).trim_start_matches('.').into(),
        ),
        _ => None,
    }
}

/// The scopes, anchors, prompts and forbidden paths that name nothing in the project, as after a rename.
pub fn doubts_about(sketch: &Sketch, graph: &Graph, root: &Path) -> Vec<Problem> {
    let top = root.to_string_lossy();
    let relative = |file: &'static str| file.strip_prefix(&*top).unwrap_or(file).trim_start_matches('/');
    let files: Vec<&str> = graph.known_below(&top).map(relative).collect();
    let mut known: BTreeMap<&str, bool> = BTreeMap::new();
    let exists = |scope: &Scope| {
        let mut sites =
            graph.definitions(scope.text.split_once("::").map_or(&scope.text, |(_, name)| name)).into_iter();
        root.join(&scope.text).exists()
            || files.iter().any(|file| scope.covers(file, ""))
            || sites.any(|site| scope.covers(relative(site.symbol.file()), site.symbol.name()))
    };
    let mut doubts = Vec::new();
    for clause in sketch.clauses() {
        let scopes = clause
            .scope
            .iter()
            .filter(|it| !*known.entry(&it.text).or_insert_with(|| exists(it)))
            .map(|it| ("scope", &it.text));
        let anchors =
            clause.anchors.iter().filter(|it| graph.definitions(it).is_empty()).map(|it| ("anchor", it));
        let prompts = clause.prompts.iter().filter(|it| !root.join(it).is_file()).map(|it| ("prompt", it));
        let paths = (clause.forbidden_paths.iter())
            .filter(|it| !files.iter().any(|file| it.has_path(file)) && is_nowhere(it, root))
            .map(|it| ("forbidden path", &it.text));
        let doubt = |(what, name): (&str, &String)| {
            Problem::new(
                clause.line,
                format!("The {what} `{name}` of `{}` names nothing in the project. Correct it.", clause.id),
            )
        };
        doubts.extend(scopes.chain(anchors).chain(prompts).chain(paths).map(doubt));
    }
    doubts
}

/// Generated files are often ignored, and so unknown to the graph. In a very large folder it is not told.
fn is_nowhere(scope: &Scope, root: &Path) -> bool {
    const MOST_ENTRIES: usize = 50_000;
    let is_meant =
        |path: &Path| path.strip_prefix(root).is_ok_and(|it| scope.has_path(&it.to_string_lossy()));
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).filter_entry(|it| it.file_name() != ".git");
    !root.join(&scope.text).exists()
        && walk.build().flatten().enumerate().all(|(at, it)| at < MOST_ENTRIES && !is_meant(it.path()))
}
