//! Giving a reply's code the indentation of its file.

use regreen_syntax::{Style, Tree};

const TAB: usize = 4;

pub(super) fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn width(line: &str) -> usize {
    margin(line).chars().map(|c| if c == '\t' { TAB } else { 1 }).sum()
}

/// `pairs` are lines of the reply, each with the line of the file that it stands for.
pub(super) fn reindent(code: &str, pairs: &[(&str, &str)], file: &Tree) -> String {
    let unit = Style::of(file.root()).indent;
    let lines: Vec<&str> = code.lines().filter(|line| !line.trim().is_empty()).collect();
    let opens = |pair: &&[&str]| pair[0].trim_end().ends_with(':') && width(pair[1]) > width(pair[0]);
    let steps = lines.windows(2).filter(opens).map(|pair| width(pair[1]) - width(pair[0]));
    let (own_unit, files_unit) = (steps.min().unwrap_or(width(&unit)) as isize, width(&unit) as isize);
    let has_other_blanks =
        lines.iter().any(|line| margin(line).starts_with(if unit == "\t" { ' ' } else { '\t' }));
    if own_unit == files_unit
        && !has_other_blanks
        && pairs.iter().all(|(own, files)| margin(own) == margin(files))
    {
        return code.to_owned();
    }
    let moved = |line: &str| {
        let nearest =
            pairs.iter().min_by_key(|(own, _)| (width(own) > width(line), width(own).abs_diff(width(line))));
        let Some((own, files)) = nearest.filter(|_| !line.trim().is_empty()) else {
            return format!("{line}\n");
        };
        let further = (width(line) as isize - width(own) as isize) * files_unit / own_unit.max(1);
        let total = width(files).saturating_add_signed(further);
        let tabs = if unit == "\t" { total / TAB } else { 0 };
        format!("{}{}{}\n", "\t".repeat(tabs), " ".repeat(total - tabs * TAB), &line[margin(line).len()..])
    };
    code.lines().map(moved).collect()
}
