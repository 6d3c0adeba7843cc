//! Dependencies that no name in the code stands for.

use rustc_hash::FxHashSet;
use ustr::UstrSet;

use crate::facts::{DefinitionId, FILE, Facts, Kind};
use crate::languages::rules;
use crate::paths::folders_above;
use crate::{Graph, Symbol};

/// A class depends on the methods that run unnamed, and a test on its group. In a class of tests, a method
/// that nothing names is a set-up.
pub(crate) fn implicit_edges(graph: &Graph, file: &Facts) -> Vec<(Symbol, Symbol)> {
    let own = |id| Symbol::of(file, Some(id));
    let tests: FxHashSet<u32> = file.tests.iter().map(|(_, id)| *id).collect();
    let groups: FxHashSet<u32> = tests.iter().filter_map(|&id| file.definition(id).container).collect();
    let named: UstrSet =
        file.expressions.iter().filter(|_| !groups.is_empty()).filter_map(|e| e.name()).collect();
    let mut edges = automatic_fixtures(graph, file);
    for (method, id) in file.definitions.iter().zip(0..).filter(|(d, _)| d.qualified.is_some()) {
        let scope = file.scope(method.scope);
        if tests.contains(&id) {
            edges.extend(method.container.map(|group| (own(id), own(group))));
        } else if method.kind.is_function() && scope.kind.holds_members() {
            let is_set_up =
                scope.owner.is_some_and(|class| groups.contains(&class)) && !named.contains(&method.name);
            let class = scope.owner.or_else(|| file.member(FILE, file.expression(scope.extended?).name()?));
            let is_implicit = method.kind == Kind::Constructor
                || is_set_up
                || rules(file.grammar).is_implicit(&method.name);
            edges.extend(class.filter(|_| is_implicit).map(|class| (own(class), own(id))));
        }
    }
    edges
}

/// From each test to the automatic fixtures of its file and of each `conftest.py` above. Those of a class
/// count as its set-up.
fn automatic_fixtures(graph: &Graph, file: &Facts) -> Vec<(Symbol, Symbol)> {
    if file.tests.is_empty() || !rules(file.grammar).habits().has_fixtures {
        return Vec::new();
    }
    let conftests =
        folders_above(&file.path).filter_map(|folder| graph.facts(&format!("{folder}/conftest.py")));
    let fixtures = conftests.chain([file]).flat_map(|holder| {
        let is_automatic = move |id: &DefinitionId| holder.definition(*id).is_automatic;
        holder.members_of(FILE).filter(is_automatic).map(move |id| Symbol::of(holder, Some(id)))
    });
    let tests =
        || file.tests.iter().filter(|(item, _)| !item.is_group).map(|(_, id)| Symbol::of(file, Some(*id)));
    fixtures.flat_map(|fixture| tests().map(move |test| (test, fixture))).collect()
}
