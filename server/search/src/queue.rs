//! The stream of candidates, best first. A statement's candidates are made only when their turn could come.

use crate::templates::TEMPLATES;

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use regreen_core::{Row, words_in};
use regreen_syntax::{Edit, Kind, Node, compose};

use crate::proposals::{Proposal, Proposals};
use crate::site::{Patterns, Site};
use crate::source::Location;
use crate::{
    Age, Candidate, Evidence, Family, FileEdits, PastVersion, Probe, Source, history, siblings, synthesis,
};

/// Past this many waiting candidates the less likely half is dropped, which bounds memory.
const MOST_WAITING: usize = 120_000;
const MOST_FIRST_EDITS: usize = 24;
/// What is left of the prior of an edit that could only steer the tests round a missing name.
const DODGING: f32 = 0.3;
/// What the prior of an edit that brings in an anchor is multiplied by.
const ANCHORED: f32 = 3.0;
const FAVOUR: f32 = 0.5;
const MOST_FAVOURS: usize = 4;
const PROBE_SHARE: f32 = 0.03;
/// A statement's second edits are made down to the first of these priors, and down to the next if their turn comes.
const SECOND_EDIT_PRIORS: [f32; 2] = [0.1, 0.02];
/// Only so many of the most suspicious statements get a second edit outside the first one's function.
const MOST_OTHER_SITES: usize = 30;

pub enum Work {
    Try(Candidate),
    Probe(Probe),
}

pub struct Search {
    evidence: Evidence,
    locations: Vec<Location>,
    patterns: Patterns,
    waiting: BinaryHeap<Waiting>,
    /// The best score that each candidate was queued with; infinite once it is handed out.
    seen: HashMap<u64, f32>,
    undoes: HashMap<u64, Age>,
    /// By template: what its priors are multiplied by.
    favour: HashMap<String, f32>,
    first_edits: usize,
    seed: u64,
    queued: u64,
}

struct Waiting {
    /// The most that this item, or anything made from it, can score.
    score: f32,
    order: u64,
    item: Item,
}

enum Item {
    Candidate(Candidate, u64),
    /// A statement whose candidates are not made yet.
    Site(Location),
    /// The same, for those that go on top of this edit, down to one of the [`SECOND_EDIT_PRIORS`].
    SecondSite(Location, Arc<Candidate>, usize),
    /// A candidate that made progress.
    FirstEdit(Candidate),
    Probe(Probe),
}

impl Search {
    /// The seed only orders candidates whose scores are equal.
    pub fn new(evidence: Evidence, locations: Vec<Location>, seed: u64) -> Self {
        let (patterns, waiting, seen, undoes, favour) = Default::default();
        let mut search = Self {
            evidence,
            locations: locations.clone(),
            patterns,
            waiting,
            seen,
            undoes,
            favour,
            first_edits: 0,
            seed,
            queued: 0,
        };
        for location in locations {
            search.push(location.suspicion, Item::Site(location));
        }
        search
    }

    /// Leaves only the candidates that are added later.
    pub fn without_templates(&mut self) {
        self.waiting.clear();
        self.first_edits = MOST_FIRST_EDITS;
    }

    /// Ranks a template higher, because so many of its patches were taken in this project.
    pub fn favour(&mut self, template: &str, taken: usize) {
        self.favour.insert(template.into(), 1.0 + FAVOUR * taken.min(MOST_FAVOURS) as f32);
    }

    /// A test that came with the changes needs what they add, so then nothing is only taken out.
    pub fn add_history(&mut self, past: &PastVersion, test_is_as_new: bool) {
        let here = self.locations.iter().filter(|location| Arc::ptr_eq(&location.source, &past.source));
        let statements: Vec<(Range<usize>, Range<usize>, f32)> = here
            .map(|location| {
                let step = past.source.tree.node(location.step);
                (step.lines(), step.outermost_function().unwrap_or(step).lines(), location.suspicion)
            })
            .collect();
        // The user's own edit is suspect even where no test ran it; an old commit's is not.
        let floor = if matches!(past.age, Age::Commit { .. }) { 0.002 } else { 0.1 };
        let rate = |range: &Range<usize>| {
            let touches = |other: &Range<usize>| range.start <= other.end && other.start <= range.end;
            let near = statements.iter().filter(|(_, function, _)| touches(function));
            near.map(|(own, _, suspicion)| if touches(own) { *suspicion } else { suspicion * 0.6 })
                .fold(floor, f32::max)
        };
        for candidate in history::reversals(past, rate) {
            if test_is_as_new && candidate.only_removes() {
                continue;
            }
            if let Some(age) = &candidate.undoes {
                self.undoes.entry(candidate.identity()).or_insert_with(|| age.clone());
            }
            self.offer(candidate);
        }
    }

    /// Makes the first `count` candidates now, so that nobody need wait for them later.
    pub fn make_ahead(&mut self, count: usize) {
        let mut ready = Vec::new();
        while ready.len() < count
            && let Some(waiting) = self.waiting.pop()
        {
            match &waiting.item {
                Item::Site(location) => self.expand(location),
                _ => ready.push(waiting),
            }
        }
        self.waiting.extend(ready);
    }

    /// The next work that scores at least `least`.
    pub fn next(&mut self, least: f32) -> Option<Work> {
        while self.waiting.peek()?.score >= least {
            let Waiting { score, item, .. } = self.waiting.pop()?;
            match item {
                Item::Candidate(mut candidate, identity) => {
                    if self.seen.insert(identity, f32::INFINITY) != Some(f32::INFINITY) {
                        candidate.undoes = self.undoes.get(&identity).cloned();
                        return Some(Work::Try(candidate));
                    }
                }
                Item::Site(location) => self.expand(&location),
                Item::SecondSite(location, first, tier) => self.expand_on_top_of(first, location, tier),
                Item::FirstEdit(first) => self.build_on(first, score),
                Item::Probe(probe) => return Some(Work::Probe(probe)),
            }
        }
        None
    }

    /// Reports a candidate that got the targets further without passing.
    pub fn progressed(&mut self, candidate: &Candidate, progress: f32) {
        if candidate.family != Family::TwoEdits && !candidate.speculative {
            let score = (candidate.score.min(1.0) * (0.1 + 0.1 * progress)).min(0.3);
            self.push(score, Item::FirstEdit(candidate.clone()));
        }
    }

    /// Reports a pass, so that a needless half of a two-part edit is found out.
    pub fn passed(&mut self, candidate: &Candidate) {
        if matches!(candidate.family, Family::TwoEdits | Family::Siblings | Family::History) {
            let parts =
                candidate.files.iter().flat_map(|file| file.edits.iter().map(move |edit| (file, edit)));
            for (file, edit) in parts {
                self.offer(Candidate::new(
                    &file.source,
                    vec![edit.clone()],
                    candidate.score * 1.1,
                    candidate.family,
                ));
            }
        }
    }

    /// Hands out a repeated edit again without each of its places, unless that has been done.
    pub fn narrower_than(&mut self, candidate: &Candidate) -> Vec<Candidate> {
        let (Family::Siblings, [file]) = (candidate.family, &candidate.files[..]) else { return Vec::new() };
        let without = |needless: &Edit| {
            let others = file.edits.iter().filter(|it| *it != needless).cloned().collect();
            Candidate {
                speculative: candidate.speculative,
                ..Candidate::new(&file.source, others, candidate.score, candidate.family)
            }
        };
        let all = file.edits.iter().map(without).filter(|_| file.edits.len() > 2);
        all.filter(|it| self.seen.insert(it.identity(), f32::INFINITY) != Some(f32::INFINITY)).collect()
    }

    /// Queues a probe, or takes back one that was just handed out.
    pub fn postpone(&mut self, probe: Probe) {
        self.push(probe.location.suspicion * PROBE_SHARE, Item::Probe(probe));
    }

    /// Reports the values that a probe found.
    pub fn probed(&mut self, probe: &Probe, rows: &[Row]) {
        let Location { source, step, suspicion } = &probe.location;
        let site = Site::new(source, source.tree.node(*step), &self.evidence, &self.patterns);
        for proposal in synthesis::synthesize(&site, probe, rows) {
            self.offer(candidate_from(source, proposal, *suspicion, Family::Synthesis));
        }
    }

    fn expand(&mut self, location: &Location) {
        let Location { source, step, suspicion } = location;
        let site = Site::new(source, source.tree.node(*step), &self.evidence, &self.patterns);
        let mut found = Vec::new();
        for (family, mut proposal) in self.proposals(&site, 0.0) {
            if dodges(&site, &proposal) {
                proposal.prior *= DODGING;
            }
            let repeated = siblings::repeat(&site, &proposal).into_iter();
            found.extend(repeated.map(|it| candidate_from(source, it, *suspicion, Family::Siblings)));
            found.push(candidate_from(source, proposal, *suspicion, family));
        }
        synthesis::probes(&site, location).into_iter().for_each(|probe| self.postpone(probe));
        found.into_iter().for_each(|candidate| self.offer(candidate));
    }

    fn expand_on_top_of(&mut self, first: Arc<Candidate>, location: Location, tier: usize) {
        let (Location { source, step, suspicion }, least) = (&location, SECOND_EDIT_PRIORS[tier]);
        let site = Site::new(source, source.tree.node(*step), &self.evidence, &self.patterns);
        let is_new = |prior: f32| SECOND_EDIT_PRIORS[..tier].iter().all(|made| prior < *made);
        for (family, proposal) in self.proposals(&site, least).into_iter().filter(|it| is_new(it.1.prior)) {
            let second = candidate_from(source, proposal, *suspicion, family);
            on_top_of(&first, second).into_iter().for_each(|both| self.offer(both));
        }
        if tier + 1 < SECOND_EDIT_PRIORS.len() {
            self.push(suspicion * least, Item::SecondSite(location, first, tier + 1));
        }
    }

    /// What the templates make of a statement, with priors of at least `least` once the evidence is weighed in.
    fn proposals(&self, site: &Site, least: f32) -> Vec<(Family, Proposal)> {
        let most_anchoring = if self.evidence.anchors(&site.source.path).is_empty() { 1.0 } else { ANCHORED };
        let mut found = Vec::new();
        for template in TEMPLATES {
            let favour = self.favour.get(template.name).unwrap_or(&1.0);
            let mut proposals = Proposals::at_least(site, least / (favour * most_anchoring));
            (template.propose)(site, &mut proposals);
            for mut proposal in proposals.found {
                proposal.prior *= favour * if uses_an_anchor(site, &proposal) { ANCHORED } else { 1.0 };
                found.push((Family::Template(template.name), proposal));
            }
        }
        found.retain(|(_, proposal)| proposal.prior >= least);
        found
    }

    /// Queues, for a second edit, the function that `first` changed and the other top suspects.
    fn build_on(&mut self, first: Candidate, score: f32) {
        self.first_edits += 1;
        let ([file], true) = (&first.files[..], self.first_edits <= MOST_FIRST_EDITS) else { return };
        let edited = file.source.edited(file.new_text());
        let start = file.span().start;
        let function = edited.tree.covering(start..start).outermost_function();
        let in_function = function.into_iter().flat_map(Node::descendants);
        let steps = in_function
            .filter(|node| node.kind().is_step() && !matches!(node.kind(), Kind::Function | Kind::Docstring));
        let mut sites: Vec<Location> = steps
            .map(|step| Location { source: Arc::clone(&edited), step: step.id(), suspicion: score })
            .collect();
        for other in self.locations.iter().take(MOST_OTHER_SITES) {
            let mut site = Location { suspicion: score * other.suspicion * 0.7, ..other.clone() };
            if Arc::ptr_eq(&other.source, &file.source) {
                let old = other.source.tree.node(other.step).start();
                let before: Vec<Edit> = file.edits.iter().filter(|e| e.range.end <= old).cloned().collect();
                let new = regreen_syntax::apply(&file.source.text()[..old], &before).len();
                match edited.tree.step_at(edited.tree.line_of(new)) {
                    Some(step) if !function.is_some_and(|function| function.contains(step)) => {
                        (site.source, site.step) = (Arc::clone(&edited), step.id());
                    }
                    _ => continue,
                }
            }
            sites.push(site);
        }
        let first = Arc::new(first);
        for site in sites {
            self.push(site.suspicion, Item::SecondSite(site, Arc::clone(&first), 0));
        }
    }

    fn offer(&mut self, candidate: Candidate) {
        let identity = candidate.identity();
        if self.seen.get(&identity).is_none_or(|best| *best < candidate.score) && candidate.is_usable() {
            self.seen.insert(identity, candidate.score);
            // Of two edits that are equally likely, the smaller goes first.
            let score = candidate.score * (1.0 - 0.0001 * candidate.size().min(100) as f32);
            self.push(score, Item::Candidate(candidate, identity));
        }
    }

    fn push(&mut self, score: f32, item: Item) {
        self.queued += 1;
        let order = if self.seed == 0 {
            self.queued
        } else {
            (self.queued ^ self.seed).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        self.waiting.push(Waiting { score, order, item });
        if self.waiting.len() > MOST_WAITING {
            let mut all = std::mem::take(&mut self.waiting).into_vec();
            all.select_nth_unstable(MOST_WAITING / 2);
            for dropped in all.drain(..MOST_WAITING / 2) {
                if let Item::Candidate(_, identity) = dropped.item
                    && self.seen.get(&identity).is_some_and(|best| best.is_finite())
                {
                    self.seen.remove(&identity);
                }
            }
            self.waiting = all.into();
        }
    }
}

fn uses_an_anchor(site: &Site, proposal: &Proposal) -> bool {
    site.evidence.anchors(&site.source.path).iter().any(|anchor| {
        let has = |code: &str| words_in(code).any(|word| word == anchor.name);
        proposal.edits.iter().any(|edit| has(&edit.text) && !has(&site.source.text()[edit.range.clone()]))
    })
}

/// Whether an edit leaves alone a name that the statement's function uses and that does not exist.
fn dodges(site: &Site, proposal: &Proposal) -> bool {
    let mut missing = site.evidence.clues.iter().filter_map(|clues| clues.missing_name.as_deref());
    missing.any(|name| {
        let mentions =
            |edit: &Edit| edit.text.contains(name) != site.source.text()[edit.range.clone()].contains(name);
        let is_used = site.occurrences(name).iter().any(|node| site.region.contains(*node));
        is_used && !proposal.edits.iter().any(mentions)
    })
}

fn candidate_from(source: &Arc<Source>, proposal: Proposal, suspicion: f32, family: Family) -> Candidate {
    let Proposal { edits, prior, speculative } = proposal;
    Candidate { speculative, ..Candidate::new(source, edits, suspicion * prior, family) }
}

/// Joins a first edit and a second that was made on its result.
fn on_top_of(first: &Candidate, mut second: Candidate) -> Option<Candidate> {
    let (earlier, later) = (&first.files[0], second.files.pop()?);
    second.files = if earlier.source.path == later.source.path {
        vec![FileEdits { source: Arc::clone(&earlier.source), edits: compose(&earlier.edits, &later.edits)? }]
    } else if earlier.source.path < later.source.path {
        vec![earlier.clone(), later]
    } else {
        vec![later, earlier.clone()]
    };
    Some(Candidate { family: Family::TwoEdits, ..second })
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(other.order.cmp(&self.order))
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Waiting {}
