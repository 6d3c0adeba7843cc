//! What one case changes in the sketch. It adds and removes whole paragraphs and settings of one clause, so it
//! can be made twice, and after people have edited the rest.

use regreen_spec::{Problem, file_name};
use regreen_syntax::{Edit, apply};

use crate::blocks::{Block, FORMAT, FORMAT_COMMENT, Key, Kind};
use crate::{Clause, Sketch};

const LONGEST_ID: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub id: String,
    heading: String,
    added: Vec<Part>,
    removed: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    /// `None` for prose.
    key: Option<Key>,
    /// With LF, and none at its end.
    text: String,
}

impl Revision {
    /// `added` is one clause, and `removed` is what goes from it.
    pub fn parse(added: &str, removed: &str) -> Result<Self, Problem> {
        let (new, old) = (Sketch::parse(added)?, Sketch::parse(&format!("## gone: Gone\n{removed}"))?);
        match (&new.sections[..], &old.sections[..]) {
            ([clause], [gone])
                if added[..clause.heading.start].trim().is_empty()
                    && added[clause.range().end..].trim().is_empty() =>
            {
                Ok(Self {
                    id: clause.id.clone(),
                    heading: added[clause.heading.clone()].trim().into(),
                    added: parts(&new, clause),
                    removed: parts(&old, gone),
                })
            }
            _ => Err(Problem::new(1, "A revision is one clause. Begin it with `## an-id: A title`.")),
        }
    }

    /// What it takes to give the sketch this whole clause.
    pub fn towards(clause: &str, sketch: &Sketch) -> Result<Self, Problem> {
        let mut revision = Self::parse(clause, "")?;
        let old = sketch.clause(&revision.id).map(|it| parts(sketch, it)).unwrap_or_default();
        revision.removed = old.iter().filter(|it| !it.is_among(&revision.added)).cloned().collect();
        revision.added.retain(|it| !it.is_among(&old));
        Ok(revision)
    }

    /// States a rule for some symbols, in the clause that has those words already if there is one.
    pub fn stating(name: &str, title: &str, rule: &str, symbols: &[String], sketch: &Sketch) -> Self {
        let rule = Part::prose(rule);
        let mut id = file_name(name).replace('_', "-");
        id.truncate(id.get(..=LONGEST_ID).and_then(|start| start.rfind('-')).unwrap_or(LONGEST_ID));
        let home = sketch.clauses().find(|it| rule.is_among(&parts(sketch, it))).or(sketch.clause(&id));
        let is_new = |symbol: &&String| home.is_none_or(|it| !it.governs("", symbol));
        let scope: Vec<String> = symbols.iter().filter(is_new).map(|it| format!("`{it}`")).collect();
        let scope = (!scope.is_empty())
            .then(|| Part { key: Some(Key::Scope), text: format!("- Scope: {}", scope.join(", ")) });
        let rule = Some(rule).filter(|rule| home.is_none_or(|it| !rule.is_among(&parts(sketch, it))));
        let (id, title) = home.map_or((id, title), |it| (it.id.clone(), &it.title));
        let heading = format!("## {id}: {}", Part::one_line(title));
        Self { id, heading, added: scope.into_iter().chain(rule).collect(), removed: Vec::new() }
    }

    /// As [`Self::parse`] takes them.
    pub fn texts(&self) -> [String; 2] {
        [format!("{}\n{}", self.heading, written(&self.added)), written(&self.removed).trim_start().into()]
    }

    /// The sketch's new text. Whatever the revision does not name keeps its bytes.
    pub fn made_in(&self, sketch: &Sketch) -> String {
        let text = sketch.text();
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let insert = |at: usize, lines: &str| {
            let ending = if text[..at].ends_with('\n') { "" } else { "\n" };
            Edit::insert(at, format!("{ending}{lines}").replace('\n', newline))
        };
        let Some(clause) = sketch.clause(&self.id) else {
            let [whole, _] = self.texts();
            // In the order of the ids, two branches seldom add theirs at the same place.
            return match sketch.clauses().find(|it| it.id > self.id) {
                _ if self.added.is_empty() => text.into(),
                _ if text.trim_start_matches('\u{feff}').trim().is_empty() => {
                    format!("<!-- {FORMAT_COMMENT} {FORMAT} -->\n# Sketch\n\n{whole}")
                }
                Some(next) => apply(
                    text,
                    &[Edit::insert(next.heading.start, format!("{whole}\n").replace('\n', newline))],
                ),
                None if text.ends_with(&newline.repeat(2)) => apply(text, &[insert(text.len(), &whole)]),
                None => apply(text, &[insert(text.len(), &format!("\n{whole}"))]),
            };
        };
        let old = parts(sketch, clause);
        let (settings, prose): (Vec<Part>, Vec<Part>) =
            self.added.iter().filter(|it| !it.is_among(&old)).cloned().partition(|it| it.key.is_some());
        let is_gone = |at: usize| old[at].is_among(&self.removed) && !old[at].is_among(&self.added);
        let end_before =
            |at: usize| at.checked_sub(1).map_or(clause.heading.end, |at| clause.blocks[at].range.end);
        let mut edits: Vec<Edit> = Vec::new();
        for (at, block) in clause.blocks.iter().enumerate().filter(|(at, _)| is_gone(*at)) {
            let keeps_its_gap =
                clause.blocks.get(at + 1).is_some_and(|next| next.range.start == block.range.end);
            edits.push(Edit::replace(
                if keeps_its_gap { block.range.start } else { end_before(at) }..block.range.end,
                "",
            ));
        }
        if !settings.is_empty() {
            let last = (0..old.len()).rfind(|at| old[*at].key.is_some() && !is_gone(*at));
            let lines = written(&settings);
            edits.push(insert(
                end_before(last.map_or(0, |at| at + 1)),
                if last.is_some() { &lines[1..] } else { &lines },
            ));
        }
        edits.extend((!prose.is_empty()).then(|| insert(clause.range().end, &written(&prose))));
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        apply(text, &edits)
    }

    /// The sketch's text without it. `others` are the revisions and the rules of the cases that stay approved.
    pub fn taken_back(&self, sketch: &Sketch, others: &[(Option<&Self>, &str)]) -> String {
        let Some(clause) = sketch.clause(&self.id) else { return sketch.text().into() };
        let is_needed = |part: &Part| {
            let mut here =
                others.iter().filter_map(|(it, rule)| Some((it.filter(|it| it.id == self.id)?, rule)));
            here.any(|(it, rule)| part.is_among(&it.added) || part.is_among(&[Part::prose(rule)]))
        };
        // Without its scope a clause would govern everything.
        let is_a_scope = |part: &Part| part.key == Some(Key::Scope);
        let removed: Vec<Part> =
            self.added.iter().filter(|it| !is_needed(it) && !is_a_scope(it)).cloned().collect();
        let is_emptied = parts(sketch, clause).iter().all(|it| is_a_scope(it) || it.is_among(&removed));
        if is_emptied && self.removed.is_empty() && !removed.is_empty() {
            let (before, after) =
                (&sketch.text()[..clause.heading.start], &sketch.text()[clause.range().end..]);
            return before
                .strip_suffix("\r\n")
                .or(before.strip_suffix('\n'))
                .filter(|it| it.ends_with('\n'))
                .unwrap_or(before)
                .to_owned()
                + after;
        }
        Self { added: self.removed.clone(), removed, ..self.clone() }.made_in(sketch)
    }
}

impl Part {
    /// Words that look like a heading or a setting stay words.
    fn prose(words: &str) -> Self {
        let text = Self::one_line(words);
        let is_prose = matches!(crate::blocks::read(&text).as_deref(), Ok([Block { kind: Kind::Prose, .. }]));
        Self { key: None, text: if is_prose { text } else { format!("The rule: {text}") } }
    }

    fn one_line(words: &str) -> String {
        words.replace(char::is_control, " ").trim().into()
    }

    fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.text.split_whitespace().eq(self.text.split_whitespace()))
    }
}

fn parts(sketch: &Sketch, clause: &Clause) -> Vec<Part> {
    let part = |block: &Block| Part {
        key: if let Kind::Setting(key, _) = block.kind { Some(key) } else { None },
        text: sketch.text()[block.range.clone()].trim().replace("\r\n", "\n"),
    };
    clause.blocks.iter().map(part).collect()
}

/// After a blank line. Settings in a row form one list.
fn written(parts: &[Part]) -> String {
    let lists = parts.chunk_by(|a, b| a.key.is_some() && b.key.is_some());
    lists
        .map(|list| format!("\n{}", list.iter().map(|it| format!("{}\n", it.text)).collect::<String>()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "\u{feff}# Ours\r\n\r\n## money: Cents\r\n* scope: `total`\r\n\r\nRound   once.\r\n\r\n## tax: Tax\r\nLast.";

    fn sketch(text: &str) -> Sketch {
        Sketch::parse(text).unwrap()
    }

    #[test]
    fn a_revision_keeps_peoples_text_and_can_be_made_twice_and_taken_back() {
        let clause = "## MONEY: Cents\n* scope: `total`\n- Forbid: `float($X)`\n\nRound half up.\n";
        let revision = Revision::towards(clause, &sketch(OWN)).unwrap();
        let revised = revision.made_in(&sketch(OWN));
        assert_eq!(revised, OWN.replace("\r\nRound   once.", "- Forbid: `float($X)`\r\n\r\nRound half up."));
        assert_eq!(revision.made_in(&sketch(&revised)), revised);
        assert_eq!(revision.taken_back(&sketch(&revised), &[]), OWN);
        let [added, removed] = revision.texts();
        assert_eq!(Revision::parse(&added, &removed).unwrap(), revision);
    }

    #[test]
    fn a_rule_stays_text_and_goes_with_its_last_case() {
        for (name, rule) in
            [("a", "Forbid: `x`"), ("n", "# Title"), ("z", "```"), ("b", "<!-- x"), ("c", "=======")]
        {
            let own = format!("{OWN}\r\n");
            let revision = Revision::stating(name, "A\ntitle", rule, &["f".into()], &sketch(&own));
            let revised = sketch(&revision.made_in(&sketch(&own)));
            let clause = revised.clause(name).unwrap();
            assert!(
                clause.text.ends_with(rule) && clause.forbidden.is_empty() && revised.clauses().count() == 3
            );
            let second = Revision::stating("other", "Other", rule, &["f".into()], &revised);
            assert_eq!(second.made_in(&revised), revised.text());
            assert_eq!(revision.taken_back(&revised, &[(Some(&second), rule)]), revised.text());
            assert_eq!(revision.taken_back(&revised, &[]), own);
        }
    }
}
