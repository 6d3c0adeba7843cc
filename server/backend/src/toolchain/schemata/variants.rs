//! A batch of candidates as the variants of a build.
//!
//! A variant is a copy of its function. In a long function, one that differs in a single site has only that.

use std::collections::{HashMap, HashSet};

use regreen_core::{Result, Unit};
use regreen_syntax::{Kind, Node, Role};
use serde_json::json;

use super::Variant;
use super::build::{FIRST_OF_A_VARIANT, File, Place, ProbedBuild, Switches};
use super::probes::{Insertion, Prober};
use crate::worker::Batch;

/// A site is switched alone where the rest of its function has at least so many bytes.
const LEAST_SPARED: usize = 500;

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
            (it.is(Kind::Function) || grammar.is_swapped_alone(*it))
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
            let (node, body) = self.variant_of(place, text, may_be_local, &mut built).ok_or(true)?;
            variants.push(((file, node), Variant { candidate, body }));
        }
        if self.harness.takes_variants() {
            let keyed = variants.iter().map(|((file, function), it)| {
                let file = &self.files[*file];
                Some((
                    format!("{}:{function}", file.path),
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

    /// The function or the site that a function's new text replaces, and the code for it, with probes.
    fn variant_of(
        &self,
        (file, function): Place,
        text: &str,
        may_be_local: bool,
        built: &mut BuiltCandidate,
    ) -> Option<(u32, String)> {
        let File { grammar, tree, probes, .. } = &self.files[file];
        let patched = Some(tree.language().parse(text.into())).filter(|it| !it.has_errors())?;
        let new = patched.root().descendants().find(|it| it.is(Kind::Function))?.child(Role::Body)?;
        let old = tree.node(function);
        let body = old.child(Role::Body).filter(|_| may_be_local);
        let site = body.and_then(|old| differing_site(old, new, |it| self.dialect.is_a_site(it)));
        let (replaced, code) = site.unwrap_or((old, new));
        let first = FIRST_OF_A_VARIANT + built.probes.len();
        let (insertions, probed) =
            Prober { dialect: self.dialect, grammar: *grammar, first, tests: &[], is_sparse: true }
                .probe(code);
        built.probes.extend((first..).zip(probed.iter().map(|it| it.weight)));
        let stays = |number: &usize| {
            let start = self.probes[*number].1.start;
            old.range().contains(&start) && !(replaced.start() + 1..replaced.end()).contains(&start)
        };
        built.probes.extend(probes.clone().filter(|it| site.is_some() && stays(it)).map(|it| (it, 1)));
        Some((replaced.id(), Insertion::apply(patched.text(), code.range(), insertions)))
    }
}

/// The smallest site outside which two versions of a body are the same, in each of them.
fn differing_site<'t>(
    old: Node<'t>,
    new: Node<'t>,
    is_a_site: impl Fn(Node) -> bool,
) -> Option<(Node<'t>, Node<'t>)> {
    let same_start = old.text().bytes().zip(new.text().bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.text().bytes().rev().zip(new.text().bytes().rev()).take_while(|(a, b)| a == b).count();
    let margins = |node: Node, body: Node| (node.start() - body.start(), body.end() - node.end());
    let with_its_counterpart = |site: Node<'t>| {
        let (before, after) = margins(site, old);
        if before > same_start || after > same_end || before + after < LEAST_SPARED || !is_a_site(site) {
            return None;
        }
        let is_its_counterpart = |it: &Node| {
            margins(*it, new) == (before, after)
                && it.is(Kind::Block) == site.is(Kind::Block)
                && is_a_site(*it)
        };
        Some((site, new.descendants().find(is_its_counterpart)?))
    };
    old.descendants().filter_map(with_its_counterpart).min_by_key(|(site, _)| site.text().len())
}

#[cfg(test)]
mod tests {
    use regreen_syntax::language_of;

    use super::*;

    fn sites(old: &str, new: &str, padding: usize) -> Option<[String; 2]> {
        let rest = "g();".repeat(padding);
        let parse = |body| language_of("a.rs").unwrap().parse(format!("fn f() {{ {rest} {body} }}"));
        let trees = [old, new].map(parse);
        let [old, new] = trees.each_ref().map(|it| it.root().descendants().find(|it| it.is(Kind::Function)));
        let is_a_site =
            |it: Node| it.role() == Role::Condition || (it.is(Kind::Block) && it.parent_is(Kind::If));
        differing_site(old?, new?, is_a_site).map(|(old, new)| [old.text().into(), new.text().into()])
    }

    #[test]
    fn the_smallest_site_that_holds_the_whole_edit_is_taken() {
        let old = "if a { if b { c(); } }";
        assert_eq!(sites(old, "if a { if b && b { c(); } }", 200).unwrap(), ["b", "b && b"]);
        assert_eq!(sites(old, "if a { if b { c(); c(); } }", 200).unwrap(), ["{ c(); }", "{ c(); c(); }"]);
        assert_eq!(
            sites(old, "if a { if !b { d(); } }", 200).unwrap(),
            ["{ if b { c(); } }", "{ if !b { d(); } }"]
        );
    }

    #[test]
    fn a_short_function_and_an_edit_that_leaves_its_site_are_copied() {
        assert_eq!(sites("if a { c(); }", "if !a { c(); }", 2), None);
        assert_eq!(sites("if a { c(); }", "if a { c(); } else { d(); }", 200), None);
    }
}
