//! The vote: candidates that behave alike on generated inputs stand together, and where groups remain, a person is asked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use regreen_core::Result;
use regreen_search::Candidate;

use super::backing::Backing;
use super::poll::{Likeness, Poll};
use super::question::find_a_question;
use crate::gate::Survivor;
use crate::report::Question;
use crate::screen::{Passer, Screening};

/// No question has more choices.
const MOST_GROUPS: usize = 3;
/// What a further candidate of the search adds to its group. It is little, since there are many ways to write the
/// same wrong thing, such as a condition that is always true.
const SECONDING: f32 = 0.1;
/// A group with less than this share of the winner's weight is a long shot.
const LONG_SHOT: f32 = 0.15;

pub(crate) struct Voter<'v> {
    candidate: &'v Candidate,
    is_verified: bool,
    rank: f32,
    replies: usize,
    blind_replies: usize,
    misses: usize,
    unknown: usize,
    /// On how many generated inputs it differs from the unpatched code.
    changes: usize,
}

/// Those that behave alike, the leader first.
struct Group<'v>(Vec<Voter<'v>>);

/// The groups, the winner first.
pub(crate) struct Tally<'v> {
    groups: Vec<Group<'v>>,
    inputs: usize,
    /// The inputs show enough of what the winner changes.
    are_inputs_telling: bool,
    /// Those that could not be compared.
    unheard: Vec<Voter<'v>>,
    outvoted: Vec<Group<'v>>,
}

/// What the vote says about the winner.
#[derive(Clone, Copy)]
pub(crate) struct Votes {
    /// Itself included.
    pub(super) agreeing: usize,
    pub(super) rival_groups: usize,
    /// Groups that are too unlikely to be rivals.
    pub(super) outvoted: usize,
    pub(super) unheard: usize,
    pub(super) inputs: usize,
    pub(super) backing: Backing,
}

impl<'v> Voter<'v> {
    pub fn of_a_survivor(
        Survivor { candidate, rank, replies, blind_replies, misses, unknown, .. }: &'v Survivor,
    ) -> Self {
        Self {
            candidate,
            is_verified: true,
            rank: *rank,
            replies: *replies,
            blind_replies: *blind_replies,
            misses: *misses,
            unknown: *unknown,
            changes: 0,
        }
    }

    pub fn of_a_passer(Passer { candidate, rank, .. }: &'v Passer) -> Self {
        Self {
            candidate,
            is_verified: false,
            rank: *rank,
            replies: 0,
            blind_replies: 0,
            misses: 0,
            unknown: 0,
            changes: 0,
        }
    }

    /// Positive ranks order as their bits do.
    fn standing(&self) -> impl Ord + use<> {
        (
            self.misses,
            Reverse(self.replies),
            Reverse(self.rank.to_bits()),
            self.unknown,
            self.changes,
            self.candidate.size(),
        )
    }
}

impl Group<'_> {
    /// Candidates of one family at one line are variations of one idea, so only the likeliest of them counts.
    fn ideas(&self) -> Vec<f32> {
        let mut ideas: BTreeMap<_, f32> = BTreeMap::new();
        for Voter { candidate, rank, .. } in self.0.iter().filter(|voter| voter.rank > 0.0) {
            let file = &candidate.files[0];
            let best = ideas
                .entry((
                    candidate.family.name(),
                    &file.source.path,
                    file.source.tree.line_of(file.span().start),
                ))
                .or_default();
            *best = best.max(*rank);
        }
        ideas.into_values().collect()
    }

    fn weight(&self) -> f32 {
        let ideas = self.ideas();
        let best = ideas.iter().copied().fold(0.0, f32::max);
        best + SECONDING * (ideas.iter().sum::<f32>() - best)
    }

    fn replies(&self) -> usize {
        self.0.iter().map(|voter| voter.replies).sum()
    }

    fn votes(&self) -> usize {
        (self.ideas().len() + self.replies()).max(1)
    }
}

impl<'v> Tally<'v> {
    /// The first voter is a survivor. With `keeps_order`, it wins unless a model's replies or its spec say otherwise.
    pub fn count<'l>(
        mut voters: Vec<Voter<'v>>,
        keeps_order: bool,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        let mut spellings = HashSet::new();
        voters.retain(|voter| spellings.insert(spelling(voter.candidate)) || voter.is_verified);
        poll.hear(screening, &voters.iter().map(|voter| voter.candidate).collect::<Vec<_>>())?;
        let (mut groups, mut unheard) = (Vec::<Group>::new(), Vec::new());
        for mut voter in voters {
            voter.changes = poll.changes(voter.candidate);
            let likeness = |group: &Group| poll.likeness(group.0[0].candidate, voter.candidate);
            match groups.iter().position(|group| likeness(group) != Likeness::Differs) {
                None => groups.push(Group(vec![voter])),
                Some(at) if likeness(&groups[at]) == Likeness::Unknown => unheard.push(voter),
                Some(at) => groups[at].0.push(voter),
            }
        }
        for group in &mut groups {
            group
                .0
                .sort_by_cached_key(|voter| (!voter.is_verified, (!keeps_order).then(|| voter.standing())));
        }
        groups.sort_by_cached_key(|group| {
            let weight = (!keeps_order).then(|| (Reverse(group.weight().to_bits()), group.0[0].standing()));
            (group.0[0].misses, Reverse(group.replies()), weight)
        });
        for group in &groups {
            tracing::debug!(target: "regreen", "vote: {} for {}", group.weight(), group.0[0].candidate.summary());
        }
        let are_inputs_telling = poll.is_telling_of(groups[0].0[0].candidate);
        Ok(Self { groups, inputs: poll.inputs(), are_inputs_telling, unheard, outvoted: Vec::new() })
    }

    /// Drops the groups that are far less likely than the winner, before they cost a run of the gates.
    pub fn outvote_the_long_shots(&mut self) {
        let least = LONG_SHOT * self.groups[0].weight();
        self.outvote(|group| group.weight() < least && !group.0[0].is_verified);
    }

    /// A spec that the winner meets settles a disagreement with those that fail it.
    pub fn outvote_those_that_miss_more(&mut self) {
        let misses = self.groups[0].0[0].misses;
        self.outvote(|group| group.0[0].misses > misses);
    }

    /// Among those that behave like the winner and meet as much of the spec, the search's patches go first.
    pub fn let_the_search_lead(&mut self) {
        self.groups[0].0.sort_by_key(|it| (!it.is_verified, it.misses, it.rank == 0.0));
    }

    /// Drops the groups that no reply has come to, but for those whose leader stands by itself.
    pub fn outvote_the_search(&mut self, stands: impl Fn(&Candidate) -> bool) {
        self.outvote(|group| group.replies() == 0 && !stands(group.0[0].candidate));
    }

    fn outvote(&mut self, has_lost: impl Fn(&Group) -> bool) {
        self.outvoted.extend(self.groups.extract_if(1.., |group| has_lost(group)));
    }

    pub fn winner(&self) -> u64 {
        self.groups[0].0[0].candidate.identity()
    }

    /// By their identities. Where a reply has won, the search's candidates that could not be compared are among them.
    pub fn outvoted(&self) -> Vec<u64> {
        let unheard = self.unheard.iter().filter(|it| it.replies == 0 && self.groups[0].0[0].rank == 0.0);
        self.outvoted
            .iter()
            .flat_map(|group| &group.0)
            .chain(unheard)
            .map(|it| it.candidate.identity())
            .collect()
    }

    /// The likeliest of those that could not be compared with the winner, with its rank.
    pub fn likeliest_unheard(&self) -> Option<(Candidate, f32)> {
        self.unheard.iter().max_by(|a, b| a.rank.total_cmp(&b.rank)).map(|it| (it.candidate.clone(), it.rank))
    }

    /// Of the winner, but for the spec. On a few inputs all that pass the tests are alike, so there only one text counts.
    pub fn backing(&self) -> Backing {
        let voters = &self.groups[0].0;
        let alike = if self.are_inputs_telling { &voters[..] } else { &voters[..1] };
        let has_the_search =
            alike.iter().any(|it| it.rank > 0.0) && alike.iter().any(|it| it.blind_replies > 0);
        Backing { replies: alike.iter().map(|it| it.replies).sum(), has_the_search, scenarios: 0 }
    }

    /// By their identities.
    pub fn unverified_leaders(&self) -> Vec<u64> {
        let leaders = self.groups.iter().take(MOST_GROUPS).map(|group| &group.0[0]);
        leaders.filter(|leader| !leader.is_verified).map(|leader| leader.candidate.identity()).collect()
    }

    pub fn keep_the_verified(&mut self) {
        self.groups.retain(|group| group.0[0].is_verified);
    }

    pub fn is_contested(&self) -> bool {
        self.groups.len() > 1
    }

    /// The survivors, each with its votes: every group's leader, and then the rest.
    pub fn order(&self) -> Vec<(u64, usize)> {
        let mut all: Vec<_> = self
            .groups
            .iter()
            .flat_map(|group| group.0.iter().enumerate().map(|(at, it)| (at, it, group.votes())))
            .collect();
        all.sort_by_key(|(at, ..)| *at > 0);
        all.into_iter()
            .filter(|(_, it, _)| it.is_verified)
            .map(|(_, it, votes)| (it.candidate.identity(), votes))
            .collect()
    }

    pub fn summary(&self, backing: Backing) -> Votes {
        Votes {
            backing,
            agreeing: self.groups[0].votes(),
            rival_groups: self.groups.len() - 1,
            outvoted: self.outvoted.len(),
            unheard: self.unheard.len(),
            inputs: self.inputs,
        }
    }

    pub fn question<'l>(
        &self,
        targets: &[String],
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Option<Question>> {
        let leaders: Vec<&Candidate> =
            self.groups.iter().take(MOST_GROUPS).map(|group| group.0[0].candidate).collect();
        if leaders.len() < 2 { Ok(None) } else { find_a_question(&leaders, targets, poll, screening) }
    }
}

/// The same for candidates that differ only in layout.
fn spelling(candidate: &Candidate) -> Vec<(&str, usize, String)> {
    fn of_file(file: &regreen_search::FileEdits) -> (&str, usize, String) {
        let (tree, span) = (&file.source.tree, file.span());
        let lines =
            tree.line_range(tree.line_of(span.start)).start..tree.line_range(tree.line_of(span.end)).end;
        let edits: Vec<_> = file.edits.iter().map(|edit| edit.within(lines.start)).collect();
        let text = regreen_syntax::apply(&tree.text()[lines.clone()], &edits);
        (&file.source.path, lines.start, tree.language().gist(&tree.language().parse(text)).join("\n"))
    }
    candidate.files.iter().map(of_file).collect()
}
