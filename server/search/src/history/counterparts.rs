//! The old line that each new line came from, wherever a move, an extraction or a new order has put it.

use regreen_syntax::Edit;

use super::pieces::{bag, joined, lines, shared, tokens, word_edits};

const MOST_LINES: usize = 400;
const LEAST_LIKENESS: f32 = 0.3;
/// Lines that are less alike than this may share a part, but one has not become the other.
const SAME_LINE: f32 = 0.55;
const MOST_COUNTERPARTS: usize = 2;
const LONGEST_RUN: usize = 3;
/// Within an edit of up to so many tokens, each token is also tried alone.
const MOST_TOKENS: usize = 8;

struct Line<'t> {
    text: &'t str,
    bag: Vec<&'t str>,
    /// Of a new line, its offset; of an old one, the number of its hunk.
    place: usize,
}

pub(super) struct Counterparts<'t> {
    now: &'t str,
    new: Vec<Line<'t>>,
    old: Vec<Line<'t>>,
    /// The numbers of a new and an old line, and their likeness.
    pairs: Vec<(usize, usize, f32)>,
}

impl<'t> Counterparts<'t> {
    /// Each hunk turns a part of `now` back.
    pub fn of(now: &'t str, hunks: &'t [Edit]) -> Self {
        let (mut new, mut old) = (Vec::new(), Vec::new());
        for (number, hunk) in hunks.iter().enumerate() {
            let mut place = hunk.range.start;
            for text in lines(&now[hunk.range.clone()]) {
                new.push(Line { text, bag: bag(text), place });
                place += text.len();
            }
            old.extend(lines(&hunk.text).into_iter().map(|text| Line {
                text,
                bag: bag(text),
                place: number,
            }));
        }
        for lines in [&mut new, &mut old] {
            lines.retain(|it| !it.bag.is_empty());
            lines.truncate(MOST_LINES);
        }
        let mut pairs = Vec::new();
        for (number, line) in new.iter().enumerate() {
            let mut like: Vec<_> =
                old.iter().enumerate().map(|(at, other)| (number, at, line.likeness(other))).collect();
            like.sort_by(|a, b| b.2.total_cmp(&a.2));
            pairs.extend(like.into_iter().take(MOST_COUNTERPARTS).filter(|it| it.2 >= LEAST_LIKENESS));
        }
        Self { now, new, old, pairs }
    }

    /// The edits that turn the lines which were only touched up back.
    pub fn touches(&self) -> Vec<Edit> {
        self.differences()
            .filter(|(_, likeness)| *likeness >= SAME_LINE)
            .flat_map(|(edits, _)| edits)
            .collect()
    }

    /// For each line that is not as it was, the edits that give its likest old ones.
    fn differences(&self) -> impl Iterator<Item = (Vec<Edit>, f32)> {
        let is_intact = |line: &Line| self.old.iter().any(|old| old.text.trim() == line.text.trim());
        self.pairs.iter().filter(move |(new, ..)| !is_intact(&self.new[*new])).map(|&(new, old, likeness)| {
            let (Line { text, place, .. }, old) = (&self.new[new], self.old[old].text.trim());
            // What only the old line's kind of statement ends with.
            let old =
                old.strip_suffix([':', '{']).filter(|_| !text.trim().ends_with([':', '{'])).unwrap_or(old);
            (word_edits(text.trim(), place + indent(text).len(), old.trim_end()), likeness)
        })
    }

    /// Edits that put back a little of an old line, each with how telling it is.
    pub fn small_reversals(&self) -> Vec<(Vec<Edit>, f32)> {
        let mut found = Vec::new();
        for (edits, likeness) in self.differences() {
            for run in 1..=edits.len().min(LONGEST_RUN) {
                found.extend(edits.windows(run).map(|it| (joined(self.now, it), likeness / run as f32)));
            }
            found.extend(
                edits.iter().flat_map(|it| self.single_tokens(it)).map(|it| (vec![it], 0.5 * likeness)),
            );
            if let [whole] = &edits.first().map_or(Vec::new(), |_| joined(self.now, &edits))[..] {
                found.extend(self.tails(whole).map(|it| (vec![it], 1.0)));
            }
        }
        found.extend(self.lost_lines().map(|it| (vec![it], 0.7)));
        found
    }

    fn single_tokens(&self, edit: &Edit) -> Vec<Edit> {
        let (new, old) = (tokens(&self.now[edit.range.clone()]), bag(&edit.text));
        let class =
            |token: &str| token.chars().next().map(|c| (c.is_numeric(), c.is_alphabetic() || c == '_'));
        let (mut found, mut start) = (Vec::new(), edit.range.start);
        for token in new.iter().take_while(|_| new.len().max(old.len()) <= MOST_TOKENS) {
            let others = old.iter().filter(|it| class(it) == class(token) && !token.trim().is_empty());
            found.extend(others.map(|it| Edit::replace(start..start + token.len(), *it)));
            start += token.len();
        }
        // The old token may belong beside the new one, as `not` does in `ready = done` from `if not done`.
        let is_an_operator = |token: &str| class(token) == Some((false, false));
        if let ([token], Some(last)) = (&old[..], new.last())
            && (matches!(*token, "!" | "-") || !is_an_operator(token) || !is_an_operator(last))
        {
            found.push(Edit::insert(edit.range.end, format!(" {token}")));
        }
        found
    }

    /// A new name may stand for only the first part of the old expression.
    fn tails<'e>(&self, edit: &'e Edit) -> impl Iterator<Item = Edit> + use<'e> {
        let is_a_name = tokens(&self.now[edit.range.clone()]).len() == 1;
        let operators = [" + ", " - ", " * ", " / ", " and ", " or ", " && ", " || "].into_iter();
        let places = operators.filter(move |_| is_a_name).flat_map(|it| edit.text.match_indices(it));
        places.take(MOST_TOKENS).map(|(at, _)| Edit::insert(edit.range.end, &edit.text[at..]))
    }

    /// Each old line that is gone, beside what has become of its neighbours.
    fn lost_lines(&self) -> impl Iterator<Item = Edit> {
        let is_gone = |old: &Line| !self.new.iter().any(|new| new.text.trim() == old.text.trim());
        self.pairs.iter().filter(|it| it.2 >= SAME_LINE).flat_map(move |&(new, old, _)| {
            let (new, model) = (&self.new[new], &self.old[old]);
            let sides = [(old.checked_sub(1), new.place), (Some(old + 1), new.place + new.text.len())];
            sides.into_iter().filter_map(move |(lost, at)| {
                let lost = self.old.get(lost?).filter(|it| it.place == model.place && is_gone(it))?;
                let width = (indent(new.text).len() + indent(lost.text).len())
                    .checked_sub(indent(model.text).len())?;
                let margin = indent(lost.text).get(..1).unwrap_or(" ").repeat(width);
                Some(Edit::insert(at, margin + lost.text.trim_start()))
            })
        })
    }
}

impl Line<'_> {
    /// A line that was cut out of a longer one is still like it.
    fn likeness(&self, other: &Self) -> f32 {
        let (both, a, b) =
            (shared(&self.bag, &other.bag) as f32, self.bag.len() as f32, other.bag.len() as f32);
        (both / a.min(b) + 2.0 * both / (a + b)) / 2.0
    }
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
