//! A patch that is known to be wrong. It is kept as the whole definitions that it wrote: a diff would stop applying
//! once the right patch had landed.

use regreen_audit::FileChange;
use regreen_core::digest;
use regreen_spec::Problem;
use regreen_syntax::{Kind, Node, Role, any_language_of};

use crate::blocks::fence;

/// From the project's root.
pub const WRONG: &str = ".regreen/wrong";
const HEAD: &str = "<!-- regreen-wrong: 1 -->";
const REJECTED_BY: &str = "rejected by:";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WrongPatch {
    pub summary: String,
    /// The id of the case that stands for it in the regression set.
    pub rejected_by: Option<String>,
    /// Each path with its definitions, or with all its text if that is no code.
    pub files: Vec<(String, String)>,
}

impl WrongPatch {
    pub fn of(summary: &str, changes: &[FileChange]) -> Self {
        let files = changes
            .iter()
            .map(|it| (it.path.clone(), definitions(it)))
            .filter(|(_, code)| !code.trim().is_empty());
        Self { summary: summary.replace(char::is_control, " "), rejected_by: None, files: files.collect() }
    }

    /// The same for the same code.
    pub fn name(&self) -> String {
        digest(format!("{:?}", self.files).as_bytes())[..10].into()
    }

    pub fn text(&self) -> String {
        let mut text = format!("{HEAD}\n# {}\n\n{}\n", self.summary, line_for(self.rejected_by.as_deref()));
        for (path, code) in &self.files {
            let marks = "`".repeat(code.split(|c| c != '`').map(|run| run.len() + 1).fold(3, usize::max));
            text += &format!("\n`{path}`\n{marks}\n{}\n{marks}\n", code.trim_end());
        }
        text
    }

    /// A kept text with another case named, and nothing else changed.
    pub fn with_case(text: &str, case: Option<&str>) -> String {
        match text.lines().find(|line| line.to_lowercase().starts_with(REJECTED_BY)) {
            Some(line) => text.replacen(line, &line_for(case), 1),
            None => format!("{text}\n{}\n", line_for(case)),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (mut patch, mut above) = (Self::default(), "");
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        if let Some((number, _)) =
            lines.clone().find(|(_, line)| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        {
            return Err(Problem::new(
                number,
                "This is a merge conflict's marker. Keep either side, and run `regreen case curate`.",
            ));
        }
        if !lines.clone().any(|(_, line)| line.trim().eq_ignore_ascii_case(HEAD)) {
            return Err(Problem::new(
                1,
                format!("It lacks the line `{HEAD}`. Upgrade regreen, or remove the file."),
            ));
        }
        while let Some((number, line)) = lines.next() {
            if let Some(marks) = fence(line.trim()) {
                let length = lines.clone().position(|(_, it)| it.trim_end() == marks);
                let length =
                    length.ok_or_else(|| Problem::new(number, "This block does not end. Close it."))?;
                let code =
                    lines.by_ref().take(length + 1).take(length).flat_map(|(_, line)| [line, "\n"]).collect();
                patch.files.push((above.trim().trim_matches('`').into(), code));
                lines.next();
            } else if line.to_lowercase().starts_with(REJECTED_BY) {
                patch.rejected_by = line.split('`').nth(1).map(String::from);
            } else if let Some(summary) = line.strip_prefix("# ") {
                patch.summary = summary.trim().into();
            }
            above = if line.trim().is_empty() { above } else { line };
        }
        Ok(patch)
    }
}

fn line_for(case: Option<&str>) -> String {
    format!("Rejected by: {}", case.map_or("no case".into(), |id| format!("`{id}`")))
}

/// The statements of the new text that the old one lacks; of a class, its head and such members.
fn definitions(change: &FileChange) -> String {
    let Some(language) = any_language_of(&change.path) else { return change.after.clone() };
    let (old, new) = (language.parse(change.before.clone()), language.parse(change.after.clone()));
    let is_new = |node: &Node| {
        !old.root()
            .descendants()
            .any(|it| it.kind() == node.kind() && it.text() == node.text() && it.symbol() == node.symbol())
    };
    let lines = |node: Node| new.text()[node.lines()].trim_end().to_owned() + "\n";
    let written = |node: Node| match node.child(Role::Body).filter(|_| node.is(Kind::Class)) {
        Some(body) if body.children().any(|it| is_new(&it)) && body.line() > node.line() => {
            let head = &new.text()[node.lines().start..body.lines().start];
            head.to_owned() + &body.children().filter(is_new).map(lines).collect::<String>()
        }
        _ => lines(node),
    };
    new.root().children().filter(is_new).map(written).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_the_patch_wrote_and_reads_back() {
        let old = "A = 1\nclass C:\n    def f(self):\n        return 1\n    def g(self):\n        return 2\n";
        let new = format!("import os\n{}", old.replace("return 2", "return '''\n```\n# x\n'''"));
        let patch = WrongPatch::of("A\nchange", &[FileChange::new("a b.py", old, &new)]);
        assert_eq!(
            patch.files[0].1,
            "import os\n\nclass C:\n    def g(self):\n        return '''\n```\n# x\n'''\n"
        );
        let kept = WrongPatch::with_case(&patch.text().replace('\n', "\r\n"), Some("a-1"));
        assert_eq!(
            WrongPatch::parse(&kept).unwrap(),
            WrongPatch { rejected_by: Some("a-1".into()), ..patch }
        );
    }
}
