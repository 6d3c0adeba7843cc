//! What a change brings that was not there before. A slip brings nothing: it drops, swaps or mistypes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::conventions::{is_a_query, is_a_template};
use regreen_search::{joined_words, whole_words};
use regreen_syntax::{Kind, Node, Role};

use super::breakage::{Breakage, Part, lines_of};
use super::facts::{Fact, distance, facts_in, facts_on, is_a_setting, name_of, new_definitions, words};
use super::renaming::{defines, only_rename, spellings};

/// A greater number that changes by one is a code or a size, and no boundary.
const LARGEST_OFF_BY_ONE: f64 = 100.0;
const MOST_LINES_OF_A_SLIP: usize = 4;
pub(super) const SHORTEST_WITH_A_TYPO: usize = 4;

/// In the order of how surely it was meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nature {
    #[default]
    Slip,
    /// A slip, unless a commit says what it is for.
    OffByOne,
    /// New calls, branches or entries, or the loss of more than a slip drops.
    Addition,
    /// A number, a name in quotes or a setting.
    Value,
    /// Text for people.
    Wording,
}

#[derive(Default)]
pub(super) struct Novelty {
    pub nature: Nature,
    /// It keeps every word of the old code.
    pub only_adds: bool,
    /// Old and new values, without quotes.
    pub replacements: Vec<(String, String)>,
    /// The numbers and texts that are new.
    pub values: Vec<String>,
}

/// A hunk of a file: the old lines and the new ones.
type Hunk<'f> = (&'f FileChange, Range<u32>, Range<u32>);

impl Novelty {
    pub fn of(breakage: &Breakage) -> Self {
        let hunk = |it| {
            let Part { file, old, new, .. }: &Part = it;
            (&**file, old.clone(), new.clone())
        };
        let is_code = |it: &&Arc<FileChange>| !regreen_audit::is_test_file(&it.path);
        let files: Vec<&FileChange> = breakage.files.iter().filter(is_code).map(|it| &**it).collect();
        let novelty = Self::among(&Vec::from_iter(breakage.parts.iter().map(hunk)), &files);
        // A word that the commit's message has too is not mistyped.
        let is_said = |(old, new): &(String, String)| {
            is_a_typo(old, new) && words(breakage.message()).contains(&&**new)
        };
        let nature = if novelty.replacements.iter().any(is_said) { Nature::Value } else { Nature::Slip };
        Self { nature: novelty.nature.max(nature), ..novelty }
    }

    pub fn is_a_typo(&self) -> bool {
        self.nature == Nature::Slip && self.replacements.iter().any(|(old, new)| is_a_typo(old, new))
    }

    /// That of the change which a patch would reverse.
    pub fn taken_back_by(patch: &[FileChange]) -> Self {
        let files = Vec::from_iter(patch.iter().map(|it| FileChange::new(&it.path, &it.after, &it.before)));
        let hunks = files
            .iter()
            .flat_map(|it| it.hunks().iter().map(move |(old, new)| (it, old.clone(), new.clone())));
        Self::among(&Vec::from_iter(hunks), &Vec::from_iter(&files))
    }

    /// What `hunks` bring. What only moves within `files` is not new.
    fn among(hunks: &[Hunk], files: &[&FileChange]) -> Self {
        let mut balance: HashMap<Fact, i32> = HashMap::new();
        for (tree, sign) in files.iter().flat_map(|it| [(it.old_tree(), -1), (it.new_tree(), 1)]) {
            for (fact, _) in tree.into_iter().flat_map(|it| facts_in(it.root())) {
                *balance.entry(fact).or_default() += sign;
            }
        }
        let helpers: Vec<Node> = files.iter().flat_map(|it| new_definitions(it)).collect();
        let shrinkage: isize = files
            .iter()
            .map(|it| it.before.lines().count() as isize - it.after.lines().count() as isize)
            .sum();
        let mut novelty = Self { only_adds: true, ..Self::default() };
        let (mut lost, mut gained, mut renames) = (Vec::new(), Vec::new(), Vec::new());
        for (file, old, new) in hunks {
            let [old_text, new_text] = [(&file.before, old), (&file.after, new)]
                .map(|(text, lines)| Vec::from_iter(lines_of(text, lines)).join("\n"));
            let [old_words, new_words] = [&old_text, &new_text].map(|it| words(it));
            novelty.only_adds &= old_words.iter().all(|it| new_words.contains(it));
            let Some((before, after)) = file.old_tree().zip(file.new_tree()) else {
                novelty.add_data(&file.path, &old_text, &new_text);
                continue;
            };
            let is_introduced = |(_, name): &(String, String)| {
                !words(&file.before).contains(&&**name) && files.iter().any(|it| defines(it, name))
            };
            renames.push(only_rename(&old_text, &new_text).filter(is_introduced));
            let is_removed = |it: Node| {
                let is_gone = |name: &str| !files.iter().any(|file| words(&file.after).contains(&name));
                it.is(Kind::Function)
                    && old.contains(&it.line())
                    && new.is_empty()
                    && name_of(it).is_none_or(is_gone)
            };

            if (new.is_empty() && old.len() > MOST_LINES_OF_A_SLIP && shrinkage > 0)
                || before.root().descendants().any(is_removed)
            {
                novelty.nature = novelty.nature.max(Nature::Addition);
            }
            lost.extend(facts_on(before, old));
            gained.extend(facts_on(after, new));
            let is_used = |it: &&Node| name_of(**it).is_some_and(|name| new_words.contains(&name));
            gained.extend(helpers.iter().filter(is_used).flat_map(|it| facts_in(*it)));
        }
        let is_a_helper = |fact: &Fact| matches!(fact, Fact::Call(name) if helpers.iter().any(|it| name_of(*it) == Some(name)));
        let unmoved = |facts: &[(Fact, Node)], others: &[(Fact, Node)], fact: &Fact| {
            let count = |facts: &[(Fact, Node)]| facts.iter().filter(|it| it.0 == *fact).count();
            count(facts) > count(others)
        };
        let new = gained.iter().filter(|(it, _)| balance.get(it) > Some(&0) && unmoved(&gained, &lost, it));
        let new: Vec<(Fact, Node)> = new.filter(|(it, _)| !is_a_helper(it)).cloned().collect();
        let gone = lost.iter().filter(|(it, _)| balance.get(it) < Some(&0) && unmoved(&lost, &gained, it));
        let mut gone: Vec<Fact> = gone.map(|it| it.0.clone()).collect();
        for (fact, node) in &new {
            let nearest = (0..gone.len()).filter_map(|at| Some((distance(&gone[at], fact)?, at))).min();
            novelty.add_code(nearest.map(|(_, at)| gone.remove(at)), fact, *node);
        }
        // A name that is replaced wherever it stood breaks a test only if it is also an option's, a key's or a column's.
        if let [Some((old, new)), others @ ..] = &renames[..]
            && others.iter().all(|it| *it == renames[0])
            && files.iter().map(|it| whole_words(&it.after, new).count()).sum::<usize>() > 1
            && !is_a_typo(old, new)
        {
            novelty.nature = novelty.nature.max(Nature::Value);
            novelty.values.push(new.clone());
            spellings(old).into_iter().zip(spellings(new)).for_each(|(old, new)| novelty.add_pair(old, new));
        }
        novelty
    }

    fn add_code(&mut self, old: Option<Fact>, new: &Fact, node: Node) {
        let old = match &old {
            Some(
                Fact::Number(it)
                | Fact::Text(it)
                | Fact::Call(it)
                | Fact::Entry(it)
                | Fact::Switch(it)
                | Fact::Name(it),
            ) => Some(it),
            _ => None,
        };
        let nature = match (old, new) {
            (Some(_), Fact::Call(_)) => Nature::Slip,
            (Some(_), Fact::Text(_)) if node.role() == Role::Key && node.parent_is(Kind::Index) => {
                Nature::Slip
            }
            (Some(old), Fact::Text(new)) => of_a_text(old, new),
            (Some(old), Fact::Entry(new) | Fact::Name(new)) if is_a_typo(old, new) => Nature::Slip,
            (None, Fact::Name(_)) => Nature::Slip,
            (_, Fact::Number(_) | Fact::Switch(_)) if is_a_setting(node) => Nature::Value,
            (Some(old), Fact::Number(new)) if is_off_by_one(old, new) => Nature::OffByOne,
            (None, Fact::Number(new)) if ["0", "1"].contains(&&**new) => Nature::Slip,
            (Some(_), _) => Nature::Value,
            (None, _) => Nature::Addition,
        };
        self.nature = self.nature.max(nature);
        if let Fact::Number(new) | Fact::Text(new) | Fact::Entry(new) = new {
            self.values.push(new.clone());
            old.into_iter().for_each(|old| self.replace(old, new));
        }
    }

    fn add_data(&mut self, path: &str, old: &str, new: &str) {
        let nature = match of_a_text(old, new) {
            _ if is_a_template(path) && without_tags(old) == without_tags(new) => Nature::Slip,
            Nature::Wording if !is_a_template(path) => Nature::Value,
            nature => nature,
        };
        self.nature = self.nature.max(nature);
        let old_words = words(old);
        self.values.extend(words(new).into_iter().filter(|it| !old_words.contains(it)).map(String::from));
        old.lines().zip(new.lines()).for_each(|(old, new)| self.replace(old.trim(), new.trim()));
    }

    /// The whole texts, and then only the words in which they differ.
    fn replace(&mut self, old: &str, new: &str) {
        for (old, new) in [(old, new), joined_words(old, new)] {
            self.add_pair(old.into(), new.into());
        }
    }

    fn add_pair(&mut self, old: String, new: String) {
        if !old.trim().is_empty()
            && old != new
            && !self.replacements.iter().any(|it| (&it.0, &it.1) == (&old, &new))
        {
            self.replacements.push((old, new));
        }
    }
}

fn of_a_text(old: &str, new: &str) -> Nature {
    let (old_words, new_words) = (words(old), words(new));
    let mut gained = new_words.iter().filter(|it| !old_words.contains(it)).peekable();
    let is_mistyped = |new: &str| old_words.iter().any(|old| !new_words.contains(old) && is_a_typo(old, new));
    let is_a_keyword = |word: &str| word.chars().all(|c| c.is_ascii_uppercase());
    let is_a_pattern = new.contains(['\\', '^']) || new.contains("]+") || new.contains("]*");
    if is_a_query(old) || is_a_pattern {
        let is_a_slip = gained.all(|it| is_a_keyword(it) || is_mistyped(it) || it.len() == 1);
        return if is_a_slip { Nature::Slip } else { Nature::Value };
    }
    if gained.peek().is_some() && gained.clone().all(|it| is_mistyped(it)) {
        return Nature::Slip;
    }
    let is_for_people = new.trim().contains(' ') || new.starts_with(char::is_uppercase);
    if is_for_people && gained.any(|it| it.starts_with(char::is_alphabetic)) {
        Nature::Wording
    } else {
        Nature::Value
    }
}

fn is_a_typo(old: &str, new: &str) -> bool {
    let is_a_word =
        |text: &str| text.len() >= SHORTEST_WITH_A_TYPO && !text.contains(|c: char| c.is_numeric());
    let is_inflected = old.trim_end_matches('s').eq_ignore_ascii_case(new.trim_end_matches('s'));
    // Fingers seldom add a letter in front.
    let has_a_prefix = new.ends_with(old) && !new.starts_with(&old[..old.ceil_char_boundary(1)]);
    is_a_word(old) && !is_inflected && !has_a_prefix && strsim::damerau_levenshtein(old, new) == 1
}

fn is_off_by_one(old: &str, new: &str) -> bool {
    let numbers = old.parse::<f64>().ok().zip(new.parse::<f64>().ok());
    numbers.is_some_and(|(old, new)| (old - new).abs() == 1.0 && old < LARGEST_OFF_BY_ONE)
}

/// What a template shows whatever its values are.
fn without_tags(text: &str) -> String {
    let mut depth = 0_i32;
    let is_shown = |c: &char| {
        let was_inside = depth > 0;
        depth += i32::from(*c == '{') - i32::from(*c == '}');
        !was_inside && depth <= 0 && !c.is_whitespace()
    };
    text.replace("<%", "{").replace("%>", "}").chars().filter(is_shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, old: &str, new: &str, expected: Nature) {
        let reversal = FileChange::new(path, new, old);
        assert_eq!(Novelty::taken_back_by(&[reversal]).nature, expected, "{old} to {new}");
    }

    #[test]
    fn a_slip_drops_swaps_or_mistypes_and_anything_new_is_more() {
        for (old, new, nature) in [
            ("a >= 10", "a > 10", Nature::Slip),
            ("a > 10", "a > 11", Nature::OffByOne),
            ("a[n]", "a[n + 1]", Nature::Slip),
            ("max(a, n)", "min(a, n)", Nature::Slip),
            ("a.strip().lower()", "a.strip()", Nature::Slip),
            ("a['total']", "a['net']", Nature::Slip),
            ("'pending'", "'pendign'", Nature::Slip),
            ("'SELECT a FROM b ORDER BY a DESC'", "'SELECT a FROM b ORDER BY a ASC'", Nature::Slip),
            ("a", "round(a)", Nature::Addition),
            ("{'a': a}", "{'a': a, 'n': n}", Nature::Addition),
            ("a * 0.9", "a * 0.8", Nature::Value),
            ("(a, 200)", "(a, 201)", Nature::Value),
            ("'open'", "'pending'", Nature::Value),
            ("{'mail': a}", "{'email': a}", Nature::Value),
            ("'Not found'", "'No such order'", Nature::Wording),
        ] {
            let [old, new] = [old, new].map(|it| format!("def f(a, n):\n    return {it}\n"));
            check("a.py", &old, &new, nature);
        }
    }

    #[test]
    fn a_constant_is_a_value_and_what_only_moves_is_not_new() {
        check("a.py", "TRIES = 3\n", "TRIES = 4\n", Nature::Value);
        let old = "def f(a):\n    return round(a * 0.9)\n";
        check("a.py", old, "RATE = 0.9\ndef f(a):\n    return round(a / RATE)\n", Nature::Slip);
        check("a.py", old, "RATE = 0.8\ndef f(a):\n    return round(a * RATE)\n", Nature::Value);
        check("a.py", &format!("{old}def g():\n    return 1\n"), old, Nature::Addition);
        check("a.jsx", "f = () => <b>Save</b>\n", "f = () => <b>Store it</b>\n", Nature::Wording);
    }

    #[test]
    fn a_field_that_is_renamed_throughout_is_no_slip() {
        let code = |name: &str| {
            format!("struct Options {{\n    {name}: u8,\n}}\nfn f(o: Options) -> u8 {{\n    o.{name}\n}}\n")
        };
        let novelty =
            Novelty::taken_back_by(&[FileChange::new("a.rs", &code("per_line"), &code("row_size"))]);
        assert_eq!(novelty.nature, Nature::Value);
        assert!(novelty.replacements.contains(&("row-size".into(), "per-line".into())));
    }

    #[test]
    fn data_is_read_by_its_words() {
        check("a.json", "{\"fee\": 5}", "{\"fee\": 6}", Nature::Value);
        check("a.sql", "SELECT a FROM b ORDER BY a DESC", "SELECT a FROM b ORDER BY a", Nature::Slip);
        check("a.html", "<b>Hi {{ user.name }}</b>", "<b>Hi {{ user.email }}</b>", Nature::Slip);
        check("a.html", "<b>Hi {{ name }}</b>", "<b>Welcome {{ name }}</b>", Nature::Wording);
    }
}
