//! The folders that a workspace of npm, Yarn or pnpm lists.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value as Json;

const DEEPEST_MEMBER: usize = 4;

#[derive(Default)]
struct Patterns {
    wanted: Vec<GlobMatcher>,
    left_out: Vec<GlobMatcher>,
}

/// From the root, whose `package.json` is `manifest`.
pub(super) fn members_of(root: &Path, manifest: &Json) -> Vec<String> {
    let pnpm = std::fs::read_to_string(root.join("pnpm-workspace.yaml")).unwrap_or_default();
    let patterns = Patterns::of(manifest, &pnpm);
    if patterns.wanted.is_empty() {
        return Vec::new();
    }
    let walk = walkdir::WalkDir::new(root).min_depth(1).max_depth(DEEPEST_MEMBER).sort_by_file_name();
    let folders = walk.into_iter().filter_entry(|it| {
        it.file_type().is_dir() && it.file_name() != "node_modules" && it.file_name() != ".git"
    });
    let paths =
        folders.flatten().filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    paths.filter(|path| patterns.include(path)).collect()
}

impl Patterns {
    fn of(manifest: &Json, pnpm: &str) -> Self {
        let mut patterns = Self::default();
        let listed = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
        for pattern in listed.into_iter().flatten().filter_map(Json::as_str) {
            // With npm, a pattern takes back each earlier negation that covers it. With pnpm, none does.
            patterns
                .left_out
                .retain(|negated| pattern.starts_with('!') || !negated.is_match(trimmed(pattern)));
            patterns.add(pattern);
        }
        packages_in(pnpm).for_each(|pattern| patterns.add(pattern));
        patterns
    }

    fn add(&mut self, pattern: &str) {
        let list = if pattern.starts_with('!') { &mut self.left_out } else { &mut self.wanted };
        let glob = GlobBuilder::new(trimmed(pattern.trim_start_matches('!'))).literal_separator(true).build();
        list.extend(glob.map(|glob| glob.compile_matcher()));
    }

    /// `!legacy/**` leaves out `legacy` itself, since it covers that folder's manifest.
    fn include(&self, folder: &str) -> bool {
        let is_left_out = |it: &GlobMatcher| {
            it.is_match(folder)
                || (it.glob().glob().ends_with("**") && it.is_match(format!("{folder}/package.json")))
        };
        self.wanted.iter().any(|it| it.is_match(folder)) && !self.left_out.iter().any(is_left_out)
    }
}

fn trimmed(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_end_matches('/')
}

/// The items of the list `packages`. The file's other lists name dependencies.
fn packages_in(yaml: &str) -> impl Iterator<Item = &str> {
    let is_the_key = |line: &str| line.trim_start_matches(['\u{feff}', '"', '\'']).starts_with("packages");
    let after_the_key = yaml.lines().skip_while(move |line| !is_the_key(line)).skip(1);
    let list = after_the_key.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '#']));
    let items = list.filter_map(|line| line.trim().strip_prefix("- ")?.split(" #").next());
    items.map(|item| item.trim_matches(['"', '\'', ' ']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn members(workspaces: &[&str], pnpm: &str) -> Vec<&'static str> {
        let patterns = Patterns::of(&json!({ "workspaces": workspaces }), pnpm);
        ["apps/a", "apps/old", "esbuild"].into_iter().filter(|folder| patterns.include(folder)).collect()
    }

    #[test]
    fn a_negated_tree_includes_its_top() {
        assert_eq!(members(&["apps/*", "!./apps/old/**"], ""), ["apps/a"]);
        assert_eq!(members(&[], "packages:\n  - apps/*\n  - '!**/old/**'\n"), ["apps/a"]);
        assert_eq!(members(&["apps/*", "!apps/old/*"], ""), ["apps/a", "apps/old"]);
    }

    #[test]
    fn only_npm_lets_a_later_pattern_take_a_negation_back() {
        assert_eq!(members(&["apps/*", "!apps/o*", "apps/old"], ""), ["apps/a", "apps/old"]);
        assert_eq!(members(&["!apps/old", "apps/*"], ""), ["apps/a"]);
        assert_eq!(members(&[], "packages:\n- apps/*\n- '!apps/o*'\n- apps/old\n"), ["apps/a"]);
    }

    #[test]
    fn comments_and_other_lists_are_no_patterns() {
        let pnpm =
            "packages:\n  - apps/* # all\n\n  - '!apps/old' # retired\nonlyBuiltDependencies:\n  - esbuild\n";
        assert_eq!(members(&[], pnpm), ["apps/a"]);
    }
}
