//! A case: a feature that a person has approved as it stands, and that no patch may break.

use crate::Problem;
use crate::store::digest;

/// From the project's root.
pub const CASES: &str = ".regreen/cases";
const FORMAT: &str = "1";
const STAMP: &str = "regreen-case:";

/// A case's text. Its stamp is one comment: `# regreen-case: FORMAT STATUS DIGEST by NAME`.
pub struct Case<'t>(pub &'t str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseStatus {
    Pending,
    Approved,
    Rejected,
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

impl Case<'_> {
    /// A decision holds only for the words that it was made on.
    pub fn status(&self) -> Result<CaseStatus, Problem> {
        let Some((line, stamp)) =
            (1..).zip(self.0.lines()).find_map(|(line, text)| Some((line, stamp_in(text)?)))
        else {
            return Ok(CaseStatus::Pending);
        };
        match stamp.split_whitespace().collect::<Vec<_>>()[..] {
            [FORMAT, "approved", digest, ..] if digest == self.digest() => Ok(CaseStatus::Approved),
            [FORMAT, "rejected", digest, ..] if digest == self.digest() => Ok(CaseStatus::Rejected),
            [FORMAT, ..] => Ok(CaseStatus::Pending),
            _ => Err(Problem::new(
                line,
                format!("This case is not in format {FORMAT}, which this regreen reads. Upgrade regreen."),
            )),
        }
    }

    /// The same text with a new stamp, which goes at the end.
    pub fn stamped(&self, status: CaseStatus, by: &str) -> String {
        let newline = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        let own: String = self.0.split_inclusive('\n').filter(|line| stamp_in(line).is_none()).collect();
        let decision = match status {
            CaseStatus::Pending => String::new(),
            _ => format!(" {} by {}", self.digest(), by.replace(char::is_control, " ")),
        };
        format!("{}{newline}{newline}# {STAMP} {FORMAT} {}{decision}{newline}", own.trim_end(), status.name())
    }

    /// Line endings, blank lines and spaces at a line's end do not count.
    fn digest(&self) -> String {
        let lines = self.0.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        let words: Vec<&str> = lines.filter(|line| !line.is_empty() && stamp_in(line).is_none()).collect();
        digest(words.join("\n").as_bytes())
    }
}

fn stamp_in(line: &str) -> Option<&str> {
    line.trim().strip_prefix('#')?.trim().strip_prefix(STAMP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_approval_survives_another_editor_and_not_an_edit() {
        let approved =
            Case("Feature: A\n  Then it returns `45`\n").stamped(CaseStatus::Approved, "Some\nOne");
        let resaved = format!("\u{feff}{}", approved.replace('\n', " \r\n\r\n"));
        assert_eq!(Case(&resaved).status().ok(), Some(CaseStatus::Approved));
        assert_eq!(Case(&approved.replace("`45`", "`50`")).status().ok(), Some(CaseStatus::Pending));
        assert!(Case(&approved.replace("case: 1", "case: 2")).status().is_err());
    }
}
