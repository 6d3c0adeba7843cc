//! Finding the text that a reply wants replaced.

use std::ops::RangeInclusive;

use regreen_syntax::{Edit, Tree, apply};

use super::MOST_PROPOSALS;
use super::indent::reindent;

/// The file's new text for each place that `old` could be, the likeliest first.
pub(super) fn replace(
    file: &Tree,
    old: &str,
    new: &str,
    line: Option<u32>,
    shown: &[&RangeInclusive<u32>],
) -> Result<Vec<String>, String> {
    let text = file.text();
    let edited = |edit: Edit| apply(text, &[edit]);
    if old.trim().is_empty() {
        let at = line.map_or(text.len(), |line| file.line_range(line.saturating_add(1)).start);
        return Ok(vec![edited(Edit::insert(at, new))]);
    }
    let lines: Vec<&str> = text.lines().collect();
    let wanted: Vec<&str> = old.lines().collect();
    let mut exact: Vec<u32> =
        (1..).zip(lines.windows(wanted.len())).filter(|(_, it)| *it == wanted).map(|it| it.0).collect();
    exact.sort_by_key(|first| {
        let rank = shown.iter().position(|lines| lines.contains(first)).unwrap_or(usize::MAX);
        (rank, line.map(|line| line.abs_diff(*first)))
    });
    if let Some(line) = line.filter(|line| exact.contains(line)) {
        exact = vec![line];
    }
    let span = |first: u32, last: u32| file.line_range(first).start..file.line_range(last).end;
    if !exact.is_empty() {
        let at = |first: u32| edited(Edit::replace(span(first, first + wanted.len() as u32 - 1), new));
        return Ok(exact.into_iter().take(MOST_PROPOSALS).map(at).collect());
    }

    let squeezed = |line: &str| line.split_whitespace().collect::<String>();
    let filled = |lines: &[&str]| -> Vec<(u32, String)> {
        (1..)
            .zip(lines)
            .map(|(number, line)| (number, squeezed(line)))
            .filter(|it| !it.1.is_empty())
            .collect()
    };
    let (files, own) = (filled(&lines), filled(&wanted));
    let is_alike = |run: &&[(u32, String)]| run.iter().zip(&own).all(|(a, b)| a.1 == b.1);
    let first_line = wanted[own[0].0 as usize - 1].trim();
    match files.windows(own.len()).filter(is_alike).collect::<Vec<_>>()[..] {
        [run] => {
            let pair = |(own, files): (&(u32, _), &(u32, _))| {
                (wanted[own.0 as usize - 1], lines[files.0 as usize - 1])
            };
            let new =
                reindent(new.trim_matches('\n'), &own.iter().zip(run).map(pair).collect::<Vec<_>>(), file);
            let ending = if new.is_empty() || new.ends_with('\n') { "" } else { "\n" };
            Ok(vec![edited(Edit::replace(span(run[0].0, run[run.len() - 1].0), new + ending))])
        }
        [] if text.contains(old.trim()) => {
            let at =
                |(start, old): (usize, &str)| edited(Edit::replace(start..start + old.len(), new.trim()));
            Ok(text.match_indices(old.trim()).take(MOST_PROPOSALS).map(at).collect())
        }
        [] => {
            let missing = own.iter().find(|line| files.iter().all(|other| other.1 != line.1));
            let missing = missing.map_or(first_line, |(number, _)| wanted[*number as usize - 1].trim());
            Err(format!("the text to replace is not there, at `{missing}`. Repeat the file's lines exactly"))
        }
        [..] => Err(format!(
            "the text at `{first_line}` fits several places, and none exactly. Repeat more lines"
        )),
    }
}
