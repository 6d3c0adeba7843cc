//! A project with probes in its tree, and the variants that are built into it.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use regreen_core::{Action, Error, InlineTest, Lines, Result, timed};
use regreen_syntax::{Grammar, Kind, Node, Tree};
use regreen_workspace::Change;

use super::inline_tests::InlineTests;
use super::probes::{Insertion, MOST_PROBES, Probed, Prober, tests_in};
use super::sites::Site;
use super::{Dialect, Fault, Harness, Is, Outcome, TestRequest, Variant};
use crate::toolchain::Toolchain;
use crate::toolchain::inline::{Cut, cuts, inline_test};
use crate::toolchain::work_dir::WorkDir;

/// A compiler may hide some errors behind others.
const MOST_BUILDS: usize = 8;
/// Probes from here on lie in variants.
pub(super) const FIRST_OF_A_VARIANT: usize = MOST_PROBES - (1 << 14);
/// So many scenarios are built with the probes on a guess, which saves a spec a build of its own.
const MOST_GUESSED: usize = 40;

pub(crate) struct ProbedBuild {
    // Dropped in this order: the servers are gone before the tree is lent again.
    pub harness: Box<dyn Harness>,
    pub dir: WorkDir,
    pub(super) dialect: &'static dyn Dialect,
    pub(super) files: Vec<File>,
    /// Each with the position of its file.
    pub(super) probes: Vec<(usize, Probed)>,
    pub(super) inline_tests: InlineTests,
    /// What stands for the snapshot's own files.
    changes: Vec<Change>,
    /// What the tree holds.
    built: Vec<Change>,
}

pub(super) struct File {
    pub path: String,
    pub grammar: Grammar,
    pub tree: Tree,
    pub insertions: Vec<Insertion>,
    pub probes: Range<usize>,
    cuts: Vec<Cut>,
}

/// A function: the position of its file, and its node.
pub(super) type Place = (usize, u32);
/// By the position of a file, and a function or a part of one.
pub(super) type Switches = BTreeMap<(usize, Site), Vec<Variant>>;

/// How a build has ended.
#[derive(Default)]
pub(super) struct Built {
    /// The candidates that went, and whether each is to blame.
    pub dropped: Vec<(usize, bool)>,
    /// The functions that do not build with their sites switched. With any, nothing is built.
    pub to_copy: Vec<Place>,
}

impl File {
    /// Those of the functions that do not build with them. If that is tried in vain, all go.
    fn drop_the_probes_at(&mut self, faults: &[Fault]) {
        let lines = Vec::from_iter(faults.iter().filter(|it| it.path == self.path).map(|it| it.line as u32));
        let holds_a_fault = |it: &Node| lines.iter().any(|line| (it.line()..=it.last_line()).contains(line));
        let functions =
            self.tree.root().descendants().filter(|it| it.is(Kind::Function)).filter(holds_a_fault);
        let (ranges, count) = (Vec::from_iter(functions.map(Node::range)), self.insertions.len());
        self.insertions.retain(|it| !ranges.iter().any(|range| range.contains(&it.at)));
        if self.insertions.len() == count {
            self.insertions.clear();
        }
    }
}

impl ProbedBuild {
    pub fn new(
        toolchain: &dyn Toolchain,
        dir: WorkDir,
        tests: &[String],
        changes: Vec<Change>,
    ) -> Result<Self> {
        let (harness, dialect, snapshot) =
            (toolchain.harness(&dir, tests)?, toolchain.dialect(), dir.lab.snapshot());
        let (mut files, mut probes) = (Vec::new(), Vec::new());
        for (path, _) in snapshot.files().filter(|(path, _)| harness.covers(path)) {
            dir.cancel.check()?;
            let (Some(grammar), Ok(source)) = (Grammar::of(path), snapshot.source(path)) else { continue };
            let changed = changes
                .iter()
                .find(|it| it.path == path)
                .map(|it| String::from_utf8_lossy(&it.content).into());
            let tree = source.language.parse(changed.unwrap_or(source.text));
            let first = probes.len();
            let (mut insertions, probed) =
                Prober { dialect, grammar, first, tests: &tests_in(path, &tree), is_sparse: false }
                    .probe(tree.root());
            let is_served = tests.iter().any(|it| it == path);
            if !tree.has_errors()
                && (is_served || !probed.is_empty())
                && first + probed.len() < FIRST_OF_A_VARIANT
            {
                insertions.extend(dialect.prepare(tree.root(), path, is_served));
                probes.extend(probed.into_iter().map(|it| (files.len(), it)));
                files.push(File {
                    path: path.into(),
                    grammar,
                    cuts: if is_served { cuts(path, &tree) } else { Vec::new() },
                    tree,
                    insertions,
                    probes: first..probes.len(),
                });
            }
        }
        let mut probed = Self {
            harness,
            dir,
            dialect,
            files,
            probes,
            inline_tests: InlineTests::default(),
            changes,
            built: Vec::new(),
        };
        let workspace = probed.dir.lab.workspace();
        workspace.inline_tests.iter().for_each(|it| probed.inline_tests.add(it));
        let guessed =
            tests.iter().flat_map(|file| probed.cuts(file).iter().map(move |it| (file, it.actions.clone())));
        let guessed: Vec<_> = guessed.take(MOST_GUESSED + 1).collect();
        if workspace.settings.specs && guessed.len() <= MOST_GUESSED {
            guessed.iter().for_each(|(file, actions)| drop(probed.inline_test(file, actions)));
        }
        timed(format_args!("worker: build with probes"), || probed.build(Switches::new()))?;
        Ok(probed)
    }

    pub fn run(&mut self, trial: &TestRequest) -> Result<Outcome> {
        let Some(test) = self.inline_tests.find(trial.test).map(InlineTest::id) else {
            return self.harness.run(&self.dir, trial);
        };
        if self.inline_tests.are_new {
            self.build(Switches::new())?;
        }
        match self.inline_tests.refusal(&test) {
            Some(_) => Ok(Outcome { is: Is::Missing, ..Outcome::default() }),
            None => self.harness.run(&self.dir, &TestRequest { test: &test, ..*trial }),
        }
    }

    /// The scenarios that can be cut from a file of tests.
    pub(super) fn cuts(&self, file: &str) -> &[Cut] {
        self.files.iter().find(|it| it.path == file).map_or(&[], |it| &it.cuts)
    }

    /// Adds a scenario to the next build, and gives its id.
    pub(super) fn inline_test(&mut self, file: &str, actions: &[Action]) -> Option<String> {
        let inline_test =
            inline_test(&self.dir.lab, file, &self.files.iter().find(|it| it.path == file)?.tree, actions)
                .ok()?;
        self.inline_tests.add(&inline_test);
        Some(inline_test.id())
    }

    pub fn restore_tree(&self) -> Result<()> {
        self.dir.tree.reset(&self.built, &self.dir.cancel)
    }

    pub fn lines(&self, hits: &[(usize, u64)]) -> Lines {
        let mut lines = Lines::new();
        for (&(file, ref probed), clock) in
            hits.iter().filter_map(|(number, clock)| Some((self.probes.get(*number)?, *clock)))
        {
            let ran = lines.entry(self.files[file].path.clone()).or_default();
            for line in &probed.lines {
                ran.entry(*line).and_modify(|it| *it = clock.max(*it)).or_insert(clock);
            }
        }
        lines
    }

    /// The numbers of the probes on these lines.
    pub fn probes_in(&self, path: &str, [first, last]: [u32; 2]) -> impl Iterator<Item = usize> {
        let numbers = self.files.iter().find(|it| it.path == path).map(|it| it.probes.clone());
        numbers.into_iter().flatten().filter(move |it| (first..=last).contains(&self.probes[*it].1.lines[0]))
    }

    /// Drops what does not compile until the rest does.
    pub(super) fn build(&mut self, mut switches: Switches) -> Result<Built> {
        let mut dropped = Vec::new();
        if std::mem::take(&mut self.inline_tests.are_new) {
            self.harness.restart();
        }
        for _ in 0..MOST_BUILDS {
            let probed: Vec<Change> =
                (0..self.files.len()).filter_map(|file| self.text(file, &switches)).collect();
            self.built = [self.changes.clone(), probed, self.harness.support()].concat();
            self.restore_tree()?;
            let count: usize = switches.values().map(Vec::len).sum();
            let faults =
                timed(format_args!("build {count} variants"), || self.harness.build(&self.dir, &self.built))?;
            if faults.is_empty() {
                self.built.extend(self.harness.support());
                return Ok(Built { dropped, to_copy: Vec::new() });
            }
            let Fault { path, line, words, .. } = &faults[0];
            tracing::debug!(target: "regreen", "of {} faults, the first is at {path}:{line}: {words}", faults.len());
            let (mut invalid, mut broken, mut lost_a_test) = (HashSet::new(), HashSet::new(), false);
            let mut to_copy = Vec::new();
            let built: BTreeMap<&String, &Change> = self.built.iter().map(|it| (&it.path, it)).collect();
            for change in built.into_values().filter(|it| faults.iter().any(|fault| fault.path == it.path)) {
                let owners = Variant::owners(&String::from_utf8_lossy(&change.content));
                let owner_of = |line: &usize| owners.get(line.saturating_sub(1)).copied().unwrap_or_default();
                let file = self.files.iter().position(|it| it.path == change.path);
                for fault in faults.iter().filter(|it| it.path == change.path) {
                    let owner = [fault.line].iter().chain(&fault.related).map(owner_of).find(|it| *it > 0);
                    match owner {
                        Some(owner) if self.inline_tests.refuse(owner, &fault.words) => lost_a_test = true,
                        Some(owner) => drop(invalid.insert(owner)),
                        None => {
                            let line = Variant::line_without_any(&owners, fault.line) as u32;
                            to_copy.extend(file.and_then(|it| self.function_with_sites(it, line, &switches)));
                            broken.extend(file);
                        }
                    }
                }
            }
            let is_blamed = !invalid.is_empty() || lost_a_test;
            if !to_copy.is_empty() {
                // One variant may have settled a type there, so that the compiler has blamed others that are sound.
                let shaken = switches.iter().filter(|((file, site), _)| {
                    let function = self.files[*file].tree.node(site.node).outermost_function();
                    function.is_some_and(|it| to_copy.contains(&(*file, it.id())))
                });
                shaken.flat_map(|(_, all)| all).for_each(|it| _ = invalid.remove(&it.candidate));
                dropped.extend(invalid.into_iter().map(|it| (it, true)));
                return Ok(Built { dropped, to_copy });
            }
            if !is_blamed && faults.iter().any(|it| self.inline_tests.refuse_all(&it.path, &it.words)) {
                continue;
            }
            if !is_blamed && count == 0 && !broken.is_empty() {
                broken.into_iter().for_each(|file| self.files[file].drop_the_probes_at(&faults));
                continue;
            }
            if !is_blamed {
                let is_suspect = |file: &usize| broken.is_empty() || broken.contains(file);
                invalid.extend(
                    switches
                        .iter()
                        .filter(|((file, _), _)| is_suspect(file))
                        .flat_map(|(_, all)| all)
                        .map(|it| it.candidate),
                );
            }
            if invalid.is_empty() && !lost_a_test {
                break;
            }
            switches.values_mut().for_each(|all| all.retain(|it| !invalid.contains(&it.candidate)));
            switches.retain(|_, all| !all.is_empty());
            dropped.extend(invalid.into_iter().map(|it| (it, is_blamed)));
        }
        Err(Error::Runner { problem: "could not build the tests with probes".into(), output: String::new() })
    }

    /// The function around a line, if one of its sites is switched.
    fn function_with_sites(&self, file: usize, line: u32, switches: &Switches) -> Option<Place> {
        let switched =
            switches.keys().filter(|it| it.0 == file).map(|it| self.files[file].tree.node(it.1.node));
        let mut functions = switched
            .filter(|it| !is_swapped_whole(*it, self.files[file].grammar))
            .filter_map(Node::outermost_function);
        functions.find(|it| (it.line()..=it.last_line()).contains(&line)).map(|it| (file, it.id()))
    }

    fn text(&self, position: usize, switches: &Switches) -> Option<Change> {
        let File { path, grammar, tree, insertions, .. } =
            Some(&self.files[position]).filter(|it| !it.insertions.is_empty())?;
        let (mut all, mut openings, mut closings) = (Vec::new(), Vec::new(), Vec::new());
        for ((_, site), variants) in switches.iter().filter(|((file, _), _)| *file == position) {
            let node = tree.node(site.node);
            if is_swapped_whole(node, *grammar) {
                all.extend(self.dialect.switch(node, variants));
            } else {
                let [opening, closing] = site.switch(tree, self.dialect, variants);
                openings.push(opening);
                closings.push(closing);
            }
        }
        all.extend(insertions.iter().cloned().chain(self.inline_tests.insertions(
            path,
            tree,
            self.dialect.scenario_runtime(),
        )));
        all.extend(openings.into_iter().chain(closings.into_iter().rev()));
        Some(Change {
            path: path.clone(),
            content: self
                .harness
                .finish(path, Insertion::apply(tree.text(), 0..tree.text().len(), all))
                .into_bytes(),
        })
    }
}

pub(super) fn is_swapped_whole(node: Node, grammar: Grammar) -> bool {
    node.is(Kind::Function) || grammar.is_swapped_alone(node)
}
