//! A project with probes in its tree, and the variants that are built into it.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use regreen_syntax::{Grammar, Kind, Node, Role, Tree};
use serde_json::json;

use super::grafts::Grafts;
use super::probes::{MOST_PROBES, Probed, Prober, tests_in};
use super::{Dialect, Insertion, Is, Outcome, Rig, Trial, Variant};
use crate::grafted::{Cut, cuts};
use crate::toolchain::Site;
use crate::{Action, Batch, Change, Error, Graft, Lines, Result, timed};

/// A compiler may hide some errors behind others.
const MOST_BUILDS: usize = 8;
/// Probes from here on lie in variants.
const FIRST_OF_A_VARIANT: usize = MOST_PROBES - (1 << 14);
/// So many scenarios are built with the probes on a guess, which saves a spec a build of its own.
const MOST_GUESSED: usize = 40;

pub(crate) struct Bench<'l> {
    // Dropped in this order: the servers are gone before the tree is lent again.
    pub rig: Box<dyn Rig>,
    pub site: Site<'l>,
    dialect: &'static dyn Dialect,
    files: Vec<File>,
    /// Each with the position of its file.
    probes: Vec<(usize, Probed)>,
    pub(super) grafts: Grafts,
    /// What stands for the snapshot's own files.
    changes: Vec<Change>,
    /// What the tree holds.
    built: Vec<Change>,
}

struct File {
    path: String,
    grammar: Grammar,
    tree: Tree,
    insertions: Vec<Insertion>,
    probes: Range<usize>,
    cuts: Vec<Cut>,
}

/// A candidate that is ready to run.
#[derive(Default)]
pub(super) struct Entrant {
    pub variants: String,
    /// Each with its number.
    pub probes: Vec<(usize, i32)>,
}

/// By file and function.
type Switches = BTreeMap<(usize, u32), Vec<Variant>>;

impl<'l> Bench<'l> {
    pub fn new(site: Site<'l>, tests: &[String], changes: Vec<Change>) -> Result<Self> {
        let toolchain = site.lab.toolchain.as_deref().expect("only a toolchain has a bench");
        let (rig, dialect, snapshot) =
            (toolchain.rig(&site, tests)?, toolchain.dialect(), site.lab.snapshot());
        let (mut files, mut probes) = (Vec::new(), Vec::new());
        for (path, _) in snapshot.files().filter(|(path, _)| rig.covers(path)) {
            site.cancel.check()?;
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
        let mut bench =
            Self { rig, site, dialect, files, probes, grafts: Grafts::default(), changes, built: Vec::new() };
        let workspace = bench.site.lab.workspace();
        workspace.grafts.iter().for_each(|it| bench.grafts.add(it));
        let guessed =
            tests.iter().flat_map(|file| bench.cuts(file).iter().map(move |it| (file, it.actions.clone())));
        let guessed: Vec<_> = guessed.take(MOST_GUESSED + 1).collect();
        if workspace.settings.specs && guessed.len() <= MOST_GUESSED {
            guessed.iter().for_each(|(file, actions)| drop(bench.graft(file, actions)));
        }
        timed(format_args!("worker: build with probes"), || bench.build(Switches::new()))?;
        Ok(bench)
    }

    pub fn run(&mut self, trial: &Trial) -> Result<Outcome> {
        let Some(test) = self.grafts.find(trial.test).map(Graft::id) else {
            return self.rig.run(&self.site, trial);
        };
        if self.grafts.are_new {
            self.build(Switches::new())?;
        }
        match self.grafts.refusal(&test) {
            Some(_) => Ok(Outcome { is: Is::Missing, ..Outcome::default() }),
            None => self.rig.run(&self.site, &Trial { test: &test, ..*trial }),
        }
    }

    /// The scenarios that can be cut from a file of tests.
    pub(super) fn cuts(&self, file: &str) -> &[Cut] {
        self.files.iter().find(|it| it.path == file).map_or(&[], |it| &it.cuts)
    }

    /// Adds a scenario to the next build, and gives its id.
    pub(super) fn graft(&mut self, file: &str, actions: &[Action]) -> Option<String> {
        let graft =
            Graft::new(self.site.lab, file, &self.files.iter().find(|it| it.path == file)?.tree, actions)
                .ok()?;
        self.grafts.add(&graft);
        Some(graft.id())
    }

    pub fn restore_tree(&self) -> Result<()> {
        self.site.tree.reset(&self.built, &self.site.cancel)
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

    /// Builds a batch. A candidate is `Err(true)` if it does not compile, and `Err(false)` if it cannot be switched.
    pub(super) fn enter(&mut self, batch: &Batch) -> Result<Vec<Result<Entrant, bool>>> {
        let places: Vec<Option<(usize, u32)>> = batch
            .units
            .iter()
            .map(|unit| {
                let position =
                    self.files.iter().position(|it| it.path == unit.file && !it.insertions.is_empty())?;
                let is_it = |it: &Node| {
                    it.is(Kind::Function)
                        && [it.line(), it.last_line()] == unit.lines
                        && it.child(Role::Name).map_or("", Node::text) == unit.name
                };
                Some((
                    position,
                    self.files[position]
                        .tree
                        .root()
                        .descendants()
                        .find(is_it)
                        .filter(|it| self.dialect.may_probe(*it))?
                        .id(),
                ))
            })
            .collect();
        let mut switches = Switches::new();
        let mut enter = |candidate: usize, swaps: &[(usize, String)]| {
            let (mut entrant, mut variants) = (Entrant::default(), Vec::new());
            for (unit, text) in swaps {
                let place = places[*unit].ok_or(false)?;
                variants.push((
                    place,
                    Variant { candidate, body: self.body(place.0, text, &mut entrant).ok_or(true)? },
                ));
            }
            if self.rig.takes_variants() {
                let keyed = variants.iter().map(|((file, function), it)| {
                    let file = &self.files[*file];
                    Some((
                        format!("{}:{function}", file.path),
                        json!(file.grammar.as_plain_javascript(&it.body)?),
                    ))
                });
                entrant.variants =
                    json!(keyed.collect::<Option<serde_json::Map<_, _>>>().ok_or(false)?).to_string();
            } else {
                variants
                    .into_iter()
                    .for_each(|(place, variant)| switches.entry(place).or_default().push(variant));
            }
            Ok(entrant)
        };
        let mut entrants: Vec<_> =
            batch.candidates.iter().zip(1..).map(|(swaps, number)| enter(number, swaps)).collect();
        if !switches.is_empty() || self.grafts.are_new {
            for (candidate, is_its_fault) in self.build(switches)? {
                entrants[candidate - 1] = Err(is_its_fault);
            }
        }
        Ok(entrants)
    }

    fn body(&self, file: usize, function: &str, entrant: &mut Entrant) -> Option<String> {
        let File { grammar, tree, .. } = &self.files[file];
        let tree = Some(tree.language().parse(function.into())).filter(|it| !it.has_errors())?;
        let body = tree.root().descendants().find(|it| it.is(Kind::Function))?.child(Role::Body)?;
        let first = FIRST_OF_A_VARIANT + entrant.probes.len();
        let (insertions, probed) =
            Prober { dialect: self.dialect, grammar: *grammar, first, tests: &[], is_sparse: true }
                .probe(body);
        entrant.probes.extend((first..).zip(probed.iter().map(|it| it.weight)));
        Some(Insertion::apply(tree.text(), body.range(), insertions))
    }

    /// Drops what does not compile until the rest does. Gives the candidates that went, and whether each is to blame.
    fn build(&mut self, mut switches: Switches) -> Result<Vec<(usize, bool)>> {
        let mut dropped = Vec::new();
        if std::mem::take(&mut self.grafts.are_new) {
            self.rig.restart();
        }
        for _ in 0..MOST_BUILDS {
            let probed: Vec<Change> =
                (0..self.files.len()).filter_map(|file| self.text(file, &switches)).collect();
            self.built = [self.changes.clone(), probed, self.rig.support()].concat();
            self.restore_tree()?;
            let count: usize = switches.values().map(Vec::len).sum();
            let faults =
                timed(format_args!("build {count} variants"), || self.rig.build(&self.site, &self.built))?;
            if faults.is_empty() {
                self.built.extend(self.rig.support());
                return Ok(dropped);
            }
            let (mut invalid, mut broken, mut lost_a_graft) = (HashSet::new(), HashSet::new(), false);
            let built: BTreeMap<&String, &Change> = self.built.iter().map(|it| (&it.path, it)).collect();
            for change in built.into_values().filter(|it| faults.iter().any(|fault| fault.path == it.path)) {
                let owners = Variant::owners(&String::from_utf8_lossy(&change.content));
                for fault in faults.iter().filter(|it| it.path == change.path) {
                    match owners.get(fault.line.saturating_sub(1)) {
                        Some(&owner) if self.grafts.refuse(owner, &fault.words) => lost_a_graft = true,
                        Some(&owner) if owner > 0 => drop(invalid.insert(owner)),
                        _ => broken.extend(self.files.iter().position(|it| it.path == change.path)),
                    }
                }
            }
            let is_blamed = !invalid.is_empty() || lost_a_graft;
            if !is_blamed && faults.iter().any(|it| self.grafts.refuse_all(&it.path, &it.words)) {
                continue;
            }
            if !is_blamed && count == 0 && !broken.is_empty() {
                broken.into_iter().for_each(|file| self.files[file].insertions.clear());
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
            if invalid.is_empty() && !lost_a_graft {
                break;
            }
            switches.values_mut().for_each(|all| all.retain(|it| !invalid.contains(&it.candidate)));
            switches.retain(|_, all| !all.is_empty());
            dropped.extend(invalid.into_iter().map(|it| (it, is_blamed)));
        }
        Err(Error::Runner { problem: "could not build the tests with probes".into(), output: String::new() })
    }

    fn text(&self, position: usize, switches: &Switches) -> Option<Change> {
        let File { path, tree, insertions, .. } =
            Some(&self.files[position]).filter(|it| !it.insertions.is_empty())?;
        let own = switches.range((position, 0)..(position + 1, 0));
        let mut all: Vec<Insertion> = own
            .flat_map(|((_, function), variants)| self.dialect.switch(tree.node(*function), variants))
            .collect();
        all.extend(insertions.iter().cloned().chain(self.grafts.insertions(path, tree)));
        Some(Change {
            path: path.clone(),
            content: self
                .rig
                .finish(path, Insertion::apply(tree.text(), 0..tree.text().len(), all))
                .into_bytes(),
        })
    }
}
