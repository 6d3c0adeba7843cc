//! A batch of candidates as the variants of a build.
//!
//! A variant is a copy of its function. Where the language allows, it has only the sites that differ.

use std::collections::{HashMap, HashSet};

use regreen_core::{Result, Unit};
use regreen_syntax::{Kind, Node, Role};
use serde_json::json;

use super::Variant;
use super::build::{FIRST_OF_A_VARIANT, File, Place, ProbedBuild, Switches, is_swapped_whole};
use super::probes::{Insertion, Prober};
use super::sites::{Site, differing_sites};
use crate::worker::Batch;

/// A candidate that is ready to run.
#[derive(Default)]
pub(super) struct BuiltCandidate {
    pub variants: String,
    /// Those of the functions that it changes, each with its number and weight.
    pub probes: Vec<(usize, i32)>,
}

impl ProbedBuild {
    /// Builds a batch. A candidate is `Err(true)` if it does not compile, and `Err(false)` if it cannot be switched.
    pub(super) fn enter(&mut self, batch: &Batch) -> Result<Vec<Result<BuiltCandidate, bool>>> {
        let places = Vec::from_iter(batch.units.iter().map(|unit| self.place_of(unit)));
        let (mut dropped, mut copied) = (HashMap::new(), HashSet::new());
        loop {
            let mut switches = Switches::new();
            let mut all_built = Vec::new();
            for (swaps, candidate) in batch.candidates.iter().zip(1..) {
                all_built.push(match dropped.get(&candidate) {
                    Some(is_its_fault) => Err(*is_its_fault),
                    None => self.add(candidate, swaps, &places, &copied, &mut switches),
                });
            }
            if switches.is_empty() && copied.is_empty() && !self.inline_tests.are_new {
                return Ok(all_built);
            }
            let built = self.build(switches)?;
            for (candidate, is_its_fault) in built.dropped {
                all_built[candidate - 1] = Err(is_its_fault);
                dropped.insert(candidate, is_its_fault);
            }
            if built.to_copy.is_empty() {
                return Ok(all_built);
            }
            tracing::debug!(target: "regreen", "{} faults lie outside the switched sites", built.to_copy.len());
            copied.extend(built.to_copy);
        }
    }

    fn place_of(&self, unit: &Unit) -> Option<Place> {
        let position = self.files.iter().position(|it| it.path == unit.file && !it.insertions.is_empty())?;
        let File { tree, grammar, .. } = &self.files[position];
        let is_it = |it: &Node| {
            is_swapped_whole(*it, *grammar)
                && [it.line(), it.last_line()] == unit.lines
                && it.child(Role::Name).map_or("", Node::text) == unit.name
        };
        Some((position, tree.root().descendants().find(is_it).filter(|it| self.dialect.may_probe(*it))?.id()))
    }

    /// No site of the `copied` functions is switched alone.
    fn add(
        &self,
        candidate: usize,
        swaps: &[(usize, String)],
        places: &[Option<Place>],
        copied: &HashSet<Place>,
        switches: &mut Switches,
    ) -> Result<BuiltCandidate, bool> {
        let (mut built, mut variants) = (BuiltCandidate::default(), Vec::new());
        for (unit, text) in swaps {
            let place @ (file, function) = places[*unit].ok_or(false)?;
            let outermost = self.files[file].tree.node(function).outermost_function();
            let may_be_local = outermost.is_some_and(|it| !copied.contains(&(file, it.id())));
            let parts = self.variant_of(place, text, may_be_local, &mut built).ok_or(true)?;
            variants
                .extend(parts.into_iter().map(|(site, body)| ((file, site), Variant { candidate, body })));
        }
        if self.harness.takes_variants() {
            let keyed = variants.iter().map(|((file, function), it)| {
                let file = &self.files[*file];
                Some((
                    format!("{}:{}", file.path, function.node),
                    json!(file.grammar.as_plain_javascript(&it.body)?),
                ))
            });
            built.variants =
                json!(keyed.collect::<Option<serde_json::Map<_, _>>>().ok_or(false)?).to_string();
        } else {
            variants
                .into_iter()
                .for_each(|(place, variant)| switches.entry(place).or_default().push(variant));
        }
        Ok(built)
    }

    /// The function or the sites that a function's new text replaces, and the code for each, with probes.
    fn variant_of(
        &self,
        (file, function): Place,
        text: &str,
        may_be_local: bool,
        built: &mut BuiltCandidate,
    ) -> Option<Vec<(Site, String)>> {
        let File { grammar, tree, probes, .. } = &self.files[file];
        let patched = Some(tree.language().parse(text.into())).filter(|it| !it.has_errors())?;
        let new = patched.root().descendants().find(|it| it.is(Kind::Function))?.child(Role::Body)?;
        let old = tree.node(function);
        let body = old.child(Role::Body).filter(|_| may_be_local);
        let sites = body.and_then(|old| differing_sites(old, new, &|old, new| self.dialect.site(old, new)));
        let sites = sites.filter(|it| !it.is_empty());
        if let Some(sites) = &sites {
            let stays = |number: &usize| {
                let start = self.probes[*number].1.start;
                old.range().contains(&start)
                    && !sites.iter().any(|it| it[0].probed_range(tree).contains(&start))
            };
            built.probes.extend(probes.clone().filter(stays).map(|it| (it, 1)));
        }
        let with_probes = |[replaced, code]: [Site; 2]| {
            let first =
                FIRST_OF_A_VARIANT + built.probes.iter().filter(|it| it.0 >= FIRST_OF_A_VARIANT).count();
            let (insertions, probed) =
                Prober { dialect: self.dialect, grammar: *grammar, first, tests: &[], is_sparse: true }
                    .probe_within(patched.node(code.node), &code.range());
            built.probes.extend((first..).zip(probed.iter().map(|it| it.weight)));
            (replaced, Insertion::apply(patched.text(), code.range(), insertions))
        };
        let whole = || vec![[old, new].map(|it| Site::of(it, it.range()))];
        Some(sites.unwrap_or_else(whole).into_iter().map(with_probes).collect())
    }
}
