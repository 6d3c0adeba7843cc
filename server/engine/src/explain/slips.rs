//! The edits that look like slips by their text alone, before any test has run.

use regreen_backend::{Backend, FileRole};
use regreen_search::{Age, Candidate, PastVersion, ways_back};
use regreen_syntax::{Edit, Kind};
use regreen_workspace::{Git, Tests};

/// A way back of more bytes than this takes back more than a slip.
const LARGEST_SLIP: usize = 60;

/// The patches that take one back, the likeliest first.
pub(crate) fn slips_in(past: &PastVersion) -> Vec<Candidate> {
    let mut patches = ways_back(past);
    patches.retain(|it| is_of_a_slip(it, past));
    patches
}

/// The patch that gives `HEAD` back, if all that is uncommitted in code and data is one slip.
pub(crate) fn lone_slip(backend: &dyn Backend) -> Option<Candidate> {
    let (git, snapshot) = (Git::open(backend.workspace())?, backend.snapshot());
    let [change] = git.changes_back_to(&git.head(), snapshot, Tests::OfToday)?.try_into().ok()?;
    lone_slip_in(backend, &change.path, String::from_utf8(change.content).ok()?, Age::Uncommitted)
}

/// The patch that gives a file of code this text back, if no smaller part of the difference is a likelier slip.
pub(crate) fn lone_slip_in(backend: &dyn Backend, path: &str, text: String, age: Age) -> Option<Candidate> {
    if backend.role_of(path) != FileRole::Source || backend.settings().protect.is_match(path) {
        return None;
    }
    let source = backend.snapshot().parsed(path).filter(|it| !it.tree.has_errors())?;
    let past = PastVersion { source, text, age };
    slips_in(&past).into_iter().next().filter(|it| it.files[0].new_text() == past.text)
}

/// New lines, new wording and a line that has gained a comment are seldom slips.
fn is_of_a_slip(way_back: &Candidate, past: &PastVersion) -> bool {
    let (tree, now) = (&past.source.tree, past.source.text());
    let has_lost_lines = now.lines().count() < past.text.lines().count();
    let may_be_meant = |edit: &Edit| {
        let Edit { range, text } = edit.trimmed(now);
        let line = &now[tree.line_range(tree.line_of(range.start))];
        let comment = ["#", "//"].into_iter().find_map(|it| Some(line.split_once(it)?.1.trim()));
        let node = tree.covering(range.clone());
        now[range].contains(['\n', '"', '\''])
            || node.is(Kind::Text)
            || node.enclosing(Kind::Text).is_some()
            || (text.contains('\n') && !has_lost_lines)
            || comment.is_some_and(|it| !past.text.contains(it))
    };
    way_back.size() <= LARGEST_SLIP && !way_back.files[0].edits.iter().any(may_be_meant)
}

#[cfg(test)]
mod tests {
    use regreen_search::Source;
    use regreen_syntax::PYTHON;

    use super::*;

    fn slips(old: &str, now: &str) -> Vec<String> {
        let [text, now] = [old, now].map(|body| format!("def f(a):\n    {body}\n"));
        let past = PastVersion { source: Source::parse("a.py", PYTHON, now), text, age: Age::SinceGreen };
        slips_in(&past)
            .into_iter()
            .map(|it| it.files[0].new_text()["def f(a):".len()..].trim().into())
            .collect()
    }

    #[test]
    fn a_wrong_operator_or_a_lost_line_is_taken_back() {
        assert_eq!(slips("return a >= 5", "return a > 5"), ["return a >= 5"]);
        assert_eq!(slips("g(a)\n    return a", "return a")[0], "g(a)\n    return a");
    }

    #[test]
    fn what_looks_meant_is_not() {
        for now in ["return {'a': 7}  # the price rose", "return {'a': 5, 'b': 1}", "return {'c': 5}"] {
            assert_eq!(slips("return {'a': 5}", now), [""; 0], "{now}");
        }
    }
}
