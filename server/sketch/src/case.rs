//! A case's text: a feature, and in comments below it the revision of the sketch and a person's decision on both.

use regreen_core::digest;
use regreen_spec::{Problem, with_usual_headings};

use crate::Revision;

/// From the project's root.
pub const CASES: &str = ".regreen/cases";
const FORMAT: &str = "1";
const STAMP: &str = "regreen-case:";
/// Above the revision, with digests of the feature and of the revision as they were when that was drafted.
const REVISION: &str = "regreen-revision:";

pub struct Case<'t>(pub &'t str);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CaseStatus {
    #[default]
    Pending,
    Approved,
    Rejected,
}

/// One comment: `# regreen-case: FORMAT STATUS DIGEST [pinned] [at TIME] by NAME`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub status: CaseStatus,
    pub is_pinned: bool,
    /// In RFC 3339, so that it sorts.
    pub at: Option<String>,
    pub by: Option<String>,
}

impl CaseStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
        }
    }
}

impl<'t> Case<'t> {
    /// A decision holds only for the words that it was made on.
    pub fn stamp(&self) -> Result<Stamp, Problem> {
        let mut stamps =
            (1..).zip(self.0.lines()).filter_map(|(line, text)| Some((line, noted(text, STAMP)?)));
        let Some((line, stamp)) = stamps.next() else { return Ok(Stamp::default()) };
        let (facts, by) =
            stamp.split_once(" by ").map_or((stamp, None), |(facts, by)| (facts, Some(by.trim().into())));
        let facts: Vec<&str> = facts.split_whitespace().collect();
        let is_current = |digest: &str| {
            digest == words_digest(self.0) || digest == words_digest(&with_usual_headings(self.0))
        };
        let status = match facts[..] {
            [FORMAT, "approved", digest, ..] if is_current(digest) => CaseStatus::Approved,
            [FORMAT, "rejected", digest, ..] if is_current(digest) => CaseStatus::Rejected,
            [FORMAT, ..] => return Ok(Stamp::default()),
            _ => {
                let message = format!(
                    "This case is not in format {FORMAT}, which this regreen reads. Upgrade regreen."
                );
                return Err(Problem::new(line, message));
            }
        };
        let at = facts.iter().skip_while(|it| **it != "at").nth(1).map(|it| (*it).into());
        Ok(Stamp { status, is_pinned: facts.contains(&"pinned"), at, by })
    }

    /// Whether its last decision was an approval, though an edit may have voided that since.
    pub fn was_approved(&self) -> bool {
        self.0
            .lines()
            .filter_map(|line| noted(line, STAMP))
            .any(|stamp| stamp.split_whitespace().nth(1) == Some("approved"))
    }

    /// The same text with a new stamp, which goes at the end.
    pub fn stamped(&self, Stamp { status, is_pinned, at, by }: &Stamp) -> String {
        let own: String = self.0.split_inclusive('\n').filter(|line| noted(line, STAMP).is_none()).collect();
        let mut stamp = format!("# {STAMP} {FORMAT} {}", status.name());
        if *status != CaseStatus::Pending {
            stamp += &format!(" {}", words_digest(&with_usual_headings(self.0)));
            stamp.extend(is_pinned.then_some(" pinned"));
            stamp.extend(at.iter().map(|at| format!(" at {at}")));
            stamp.extend(by.iter().map(|by| format!(" by {}", by.replace(char::is_control, " "))));
        }
        self.followed(&own, &stamp)
    }

    /// Without the revision and the stamp.
    pub fn feature(&self) -> String {
        let ours: Vec<u32> = self.revision_lines().iter().map(|(line, _)| *line).collect();
        let is_own = |(line, text): &(u32, &str)| !ours.contains(line) && noted(text, STAMP).is_none();
        (1..).zip(self.0.split_inclusive('\n')).filter(is_own).map(|(_, text)| text).collect()
    }

    pub fn revision(&self) -> Result<Option<Revision>, Problem> {
        let lines = self.revision_lines();
        let Some((first, _)) = lines.first() else { return Ok(None) };
        let side = |sign: &str| -> String {
            let own = lines[1..].iter().filter_map(|(_, text)| noted(text, sign));
            own.flat_map(|text| [text.strip_prefix(' ').unwrap_or(text), "\n"]).collect()
        };
        let in_the_case =
            |problem: Problem| Problem::new(*first, format!("In the revision below: {}", problem.message));
        Revision::parse(&side("+"), &side("-")).map(Some).map_err(in_the_case)
    }

    /// Whether the feature, and whether the revision, is still as it was when the revision was drafted.
    pub fn is_as_drafted(&self) -> [bool; 2] {
        let lines = self.revision_lines();
        let Some(((_, head), rest)) = lines.split_first() else { return [false, true] };
        let now = self.drafted(&rest.iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n"));
        now.map(|digest| head.contains(&digest))
    }

    /// The same feature with another revision, and no stamp.
    pub fn with_revision(&self, revision: &Revision) -> String {
        let [added, removed] = revision.texts();
        let lines = added.lines().map(|line| ('+', line)).chain(removed.lines().map(|line| ('-', line)));
        let comment = |(sign, line): (char, &str)| {
            format!("# {sign} {}", line.replace(char::is_control, " ")).trim_end().to_owned()
        };
        let lines = lines.map(comment).collect::<Vec<_>>().join("\n");
        self.followed(&self.feature(), &format!("# {REVISION} {}\n{lines}", self.drafted(&lines).join(" ")))
    }

    fn drafted(&self, revision: &str) -> [String; 2] {
        [&*with_usual_headings(&self.feature()), revision].map(|text| words_digest(text)[..8].into())
    }

    /// Its head, and the comments below that begin with `+` or `-`.
    fn revision_lines(&self) -> Vec<(u32, &'t str)> {
        let mut lines = (1..).zip(self.0.lines()).skip_while(|(_, text)| noted(text, REVISION).is_none());
        let head = lines.next();
        head.into_iter()
            .chain(lines.filter(|(_, text)| noted(text, "+").or(noted(text, "-")).is_some()))
            .collect()
    }

    fn followed(&self, text: &str, comments: &str) -> String {
        let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        text.trim_end().to_owned() + &format!("\n\n{comments}\n").replace('\n', newline)
    }
}

/// Line endings, blank lines, spaces at a line's end and the stamp do not count.
fn words_digest(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    let words: Vec<&str> = lines.filter(|line| !line.is_empty() && noted(line, STAMP).is_none()).collect();
    digest(words.join("\n").as_bytes())
}

fn noted<'l>(line: &'l str, key: &str) -> Option<&'l str> {
    line.trim().strip_prefix('#')?.trim_start().strip_prefix(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEATURE: &str = "Feature: A\n  Then it returns `45`\n";

    fn status(text: &str) -> CaseStatus {
        Case(text).stamp().unwrap().status
    }

    #[test]
    fn an_approval_survives_another_editor_and_not_an_edit_to_the_case_or_its_revision() {
        let revision = Revision::parse("## a: A\n- Forbid: `x`\n\nOne.\n", "Old.\n").unwrap();
        let stamp = Stamp {
            status: CaseStatus::Approved,
            is_pinned: true,
            at: Some("2026".into()),
            by: Some("A by B".into()),
        };
        let approved = Case(&Case(FEATURE).with_revision(&revision)).stamped(&stamp);
        let resaved =
            format!("\u{feff}{}", approved.replace('\n', " \r\n\r\n").replace("Feature", "FEATURE"));
        assert_eq!(Case(&resaved).stamp().unwrap(), stamp);
        assert_eq!(
            (Case(&resaved).revision().unwrap(), Case(&resaved).is_as_drafted()),
            (Some(revision), [true, true])
        );
        for (edited, as_drafted) in [
            (approved.replace("`45`", "`50`"), [false, true]),
            (approved.replace("One", "Two"), [true, false]),
        ] {
            assert_eq!((status(&edited), Case(&edited).is_as_drafted()), (CaseStatus::Pending, as_drafted));
        }
        assert!(Case(&approved.replace("case: 1", "case: 2")).stamp().is_err());
    }
}
