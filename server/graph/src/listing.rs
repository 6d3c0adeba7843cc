//! The tests that a runner would find, inherited ones included.

use std::ops::RangeInclusive;

use regreen_syntax::TestItem;
use ustr::UstrSet;

use crate::Graph;
use crate::facts::{DefinitionId, Facts, Kind};
use crate::languages::rules;
use crate::link::{Found, Linker, Symbol};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// The file that the runner finds it in.
    pub file: &'static str,
    /// The names of the groups around it, then its own.
    pub path: Vec<String>,
    /// Its function, which for an inherited test is a base class's and may lie in another file.
    pub function: Symbol,
    /// Of the function's name.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    /// The lines of the groups around it in `file`, the innermost first.
    pub groups: Vec<RangeInclusive<u32>>,
    pub is_parametrised: bool,
    pub is_inherited: bool,
}

impl Graph {
    /// Those of every file that the usual runners look at.
    pub fn tests(&self) -> Vec<Test> {
        let files = self.files().into_iter().filter(|file| file.grammar.may_hold_tests(&file.path));
        files.flat_map(|file| self.tests_of(file)).collect()
    }

    /// In the order of their lines. A class's inherited tests come before its own.
    pub fn tests_in(&self, path: &str) -> Vec<Test> {
        self.facts(path).map(|file| self.tests_of(file)).unwrap_or_default()
    }

    /// The innermost test on a line, with every test that inherits it; else the tests of the innermost group.
    pub fn tests_at(&self, path: &str, line: u32) -> Vec<Test> {
        let Some(file) = self.facts(path) else { return Vec::new() };
        if let Some(&(_, id)) =
            file.tests.iter().rfind(|(item, _)| item.lines.contains(&line)).filter(|(item, _)| !item.is_group)
        {
            let (function, is_method) = (Symbol::of(file, Some(id)), class_of(file, id).is_some());
            let mut tests = self.tests_of(file);
            tests.extend(
                is_method.then(|| self.tests()).into_iter().flatten().filter(|test| test.file != path),
            );
            tests.retain(|test| test.function == function && test.lines.contains(&line));
            return tests;
        }
        let mut tests = self.tests_of(file);
        let around = tests.iter().flat_map(|test| &test.groups).filter(|lines| lines.contains(&line));
        let innermost = around.max_by_key(|lines| *lines.start()).cloned();
        tests.retain(|test| innermost.as_ref().is_some_and(|lines| test.groups.contains(lines)));
        tests
    }

    pub fn is_test(&self, symbol: Symbol) -> bool {
        let is_it = |file: &Facts, item: &TestItem, id| {
            !item.is_group && file.definition(id).qualified == Some(symbol.name)
        };
        let file = self.catalog.files.get(&symbol.file);
        file.is_some_and(|file| {
            file.tests.iter().any(|(item, id)| {
                is_it(file, item, *id)
                    && (file.grammar.may_hold_tests(&file.path) || class_of(file, *id).is_some())
            })
        })
    }

    fn tests_of(&self, file: &Facts) -> Vec<Test> {
        let mut linker = Linker::new(&self.catalog, file);
        let plain = file
            .tests
            .iter()
            .filter(|(item, id)| !item.is_group && class_of(file, *id).is_none() && !is_replaced(file, *id));
        let mut tests: Vec<(u32, Test)> =
            plain.map(|(item, id)| (item.name_line, test(file, item, *id))).collect();
        let classes =
            file.definitions.iter().zip(0..).filter(|(d, _)| d.kind == Kind::Class && d.qualified.is_some());
        for (class, id) in classes.filter(|_| rules(file.grammar).habits().inherits_tests) {
            let around: Vec<DefinitionId> =
                std::iter::successors(Some(id), |&id| file.definition(id).container).collect();
            if !around.iter().all(|&id| is_collected(&mut linker, Found { file, id })) {
                continue;
            }
            let names = || around.iter().rev().map(|&id| file.definition(id).name.to_string());
            let mut hidden = UstrSet::default();
            for base in &linker.lineage(Found { file, id }).classes {
                let is_inherited = base.file.path != file.path || base.id != id;
                let own = base.file.tests.iter().filter(|(item, test)| {
                    !item.is_group
                        && class_of(base.file, *test) == Some(base.id)
                        && !is_replaced(base.file, *test)
                });
                for (item, method) in
                    own.filter(|(_, method)| !hidden.contains(&base.file.definition(*method).name))
                {
                    let test = Test {
                        file: file.path.as_str(),
                        path: names().chain(item.path.last().cloned()).collect(),
                        groups: around.iter().map(|&id| file.definition(id).lines.clone()).collect(),
                        is_inherited,
                        ..test(base.file, item, *method)
                    };
                    tests.push((if is_inherited { class.position.line } else { item.name_line }, test));
                }
                let members = base.definition().body.into_iter().flat_map(|body| base.file.members_of(body));
                hidden.extend(members.map(|member| base.file.definition(member).name));
            }
        }
        tests.sort_by_key(|(line, _)| *line);
        tests.into_iter().map(|(_, test)| test).collect()
    }
}

fn test(file: &Facts, item: &TestItem, id: DefinitionId) -> Test {
    let is_around = |group: &&TestItem| group.is_group && group.range.contains(&item.name_range.start);
    let before = &file.tests
        [..file.tests.partition_point(|(other, _)| other.name_range.start < item.name_range.start)];
    let outer = before.iter().rev().map(|(group, _)| group).filter(is_around).take(item.path.len() - 1);
    Test {
        file: file.path.as_str(),
        path: item.path.clone(),
        function: Symbol::of(file, Some(id)),
        line: item.name_line,
        lines: item.lines.clone(),
        groups: outer.map(|group| group.lines.clone()).collect(),
        is_parametrised: item.is_parametrised,
        is_inherited: false,
    }
}

/// The class that a test is a method of.
fn class_of(file: &Facts, test: DefinitionId) -> Option<DefinitionId> {
    let scope = file.scope(file.definition(test).scope);
    scope.owner.filter(|_| scope.kind.holds_members() && rules(file.grammar).habits().inherits_tests)
}

fn is_collected<'g>(linker: &mut Linker<'g>, class: Found<'g>) -> bool {
    let definition = class.definition();
    if definition.kind != Kind::Class
        || definition.is_abstract
        || !rules(class.file.grammar).habits().names_test_classes
    {
        return definition.kind == Kind::Class && !definition.is_abstract;
    }
    let lineage = linker.lineage(class);
    let has_constructor = |class: &Found| {
        class.definition().body.is_some_and(|body| class.file.member(body, "__init__".into()).is_some())
    };
    lineage.foreign.iter().any(|base| base.contains("TestCase"))
        || (class.file.tests.iter().any(|(_, id)| *id == class.id)
            && !lineage.classes.iter().any(has_constructor))
}

/// Whether a later function of its name has taken its place.
fn is_replaced(file: &Facts, test: DefinitionId) -> bool {
    let definition = file.definition(test);
    rules(file.grammar).habits().runs_in_order && file.member(definition.scope, definition.name) != Some(test)
}
