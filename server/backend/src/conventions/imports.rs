//! How each language names a file in an import, and how an import follows what has moved.

use std::path::Path;

use regreen_core::folder_of;
use regreen_search::tokens;
use regreen_syntax::{Edit, Grammar, Kind, Node, Role, Tree};

/// Top-level definitions that one file has lost to another.
pub struct Move<'m> {
    pub from: &'m str,
    pub to: &'m str,
    pub names: &'m [String],
    /// The old file is gone, and the new one takes its place.
    pub is_the_file: bool,
}

impl Move<'_> {
    pub fn is_imported_anew_by(&self, tree: &Tree) -> bool {
        imports_in(tree).any(|it| self.names.iter().all(|name| tokens(it.text()).contains(&&**name)))
            && family(self.from) != Some(Grammar::Rust)
    }

    /// What makes the file at `path` use the new place.
    pub fn edits_to(&self, path: &str, tree: &Tree) -> Vec<Edit> {
        let (old, new) = (spelling(path, self.from), spelling(path, self.to));
        let (old_word, new_word) = (module_word(self.from), module_word(self.to));
        let is_moved = |name: &str| self.is_the_file || self.names.iter().any(|it| it == name);
        let (mut edits, mut still_needs_the_old) = (Vec::new(), false);
        for owner in
            tree.root().descendants().filter(|it| it.role() == Role::Object && it.parent_is(Kind::Member))
        {
            let is_the_module = owner.text() == old_word || owner.text().ends_with(&old);
            let member = owner.parent().and_then(|it| it.child(Role::Name)).filter(|_| is_the_module);
            match member.map(|it| is_moved(it.text())) {
                Some(true) if family(path) == Some(Grammar::JavaScript) && self.is_the_file => {}
                Some(true) if owner.text() == old_word => edits.push(Edit::replace(owner.range(), new_word)),
                Some(true) => edits.push(Edit::replace(owner.end() - old.len()..owner.end(), &new)),
                Some(false) => still_needs_the_old = true,
                None => {}
            }
        }
        let is_qualified = !edits.is_empty();
        let mut is_imported = false;
        for import in imports_in(tree).filter(|_| old != new) {
            let Some((at, old, new)) = self.place_in(import.text(), path) else { continue };
            is_imported = true;
            let spelt = import.start() + at..import.start() + at + old.len();
            if family(path) == Some(Grammar::Python)
                && import.text()[..at].contains(" import ")
                && new.contains('.')
            {
                edits.extend(
                    self.import_from_another_package(import, spelt, still_needs_the_old)
                        .filter(|_| is_qualified || self.is_the_file),
                );
                continue;
            }
            let listed = listed_names(import, &spelt);
            let (moved, kept): (Vec<_>, Vec<_>) = listed.iter().partition(|it| is_moved(it.1));
            let is_wanted = !moved.is_empty() || is_qualified || self.is_the_file;
            if is_wanted && kept.is_empty() && !still_needs_the_old {
                edits.push(Edit::replace(spelt, new));
            } else if is_wanted && listed.is_empty() {
                let line = tree.line_range(tree.line_of(spelt.start));
                let copy = tree.text()[line.clone()].replacen(&old, &new, 1);
                let copy = if family(path) == Some(Grammar::JavaScript) {
                    copy.replacen(old_word, new_word, 1)
                } else {
                    copy
                };
                edits.push(Edit::insert(line.end, copy));
            } else if !moved.is_empty() {
                edits.extend(split(import, &listed, &Edit::replace(spelt, new), &is_moved));
            }
        }
        if is_qualified && !is_imported && family(path) != Some(Grammar::Rust) {
            edits.clear();
        }
        edits.retain(|it| tree.text()[it.range.clone()] != it.text);
        edits.sort_by_key(|it| (it.range.start, it.range.end));
        edits.extend((path == self.from).then(|| self.import_for_the_old_file(tree)).flatten());
        edits
    }

    /// Where an import spells the old file, and the two spellings. It may leave out what both paths begin with.
    fn place_in(&self, import: &str, path: &str) -> Option<(usize, String, String)> {
        let (old, new) = (spelling(path, self.from), spelling(path, self.to));
        let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let cut = old.as_bytes()[..shared].iter().rposition(|it| b"./:".contains(it)).map_or(0, |at| at + 1);
        let is_a_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
        [0, cut].into_iter().find_map(|cut| {
            let (old, new) = (&old[cut..], &new[cut..]);
            let stands_alone = |at: &usize| {
                !import[..*at].ends_with(is_a_word) && !import[at + old.len()..].starts_with(is_a_word)
            };
            let mut places = import.match_indices(old).map(|it| it.0).filter(stands_alone);
            let at = if family(path) == Some(Grammar::JavaScript) { places.last() } else { places.next() }?;
            Some((at, old.to_owned(), new.to_owned()))
        })
    }

    /// For Python's `from package import module`, where the new module is in another package.
    fn import_from_another_package(
        &self,
        import: Node,
        module: std::ops::Range<usize>,
        keeps_the_old: bool,
    ) -> Option<Edit> {
        let (text, new) = (import.tree().text(), spelling(self.from, self.to));
        let (package, name) = new.rsplit_once('.')?;
        let list = import.start() + import.text().find(" import ")? + " import ".len();
        let entry = module.start
            ..text[module.start..import.end()].find([',', ')']).map_or(import.end(), |at| module.start + at);
        let own = format!("from {package} import {name}{}", text[module.end..entry.end].trim_end());
        let is_kept = |it: &&str| !it.is_empty() && (keeps_the_old || *it != text[entry.clone()].trim());
        let others = Vec::from_iter(
            text[list..import.end()].trim_matches(['(', ')']).split(',').map(str::trim).filter(is_kept),
        );
        let rest = format!(
            "{}{}\n{}",
            &text[import.start()..list],
            others.join(", "),
            import.indentation().unwrap_or_default()
        );
        Some(Edit::replace(import.range(), if others.is_empty() { own } else { rest + &own }))
    }

    /// The old file may itself still use what it has lost.
    fn import_for_the_old_file(&self, tree: &Tree) -> Option<Edit> {
        let is_used =
            |name: &&String| tree.root().descendants().any(|it| it.is(Kind::Name) && it.text() == *name);
        let (names, module) =
            (Vec::from_iter(self.names.iter().filter(is_used).cloned()), spelling(self.from, self.to));
        let names = Some(names.join(", "))
            .filter(|it| !it.is_empty() && !imports_in(tree).any(|import| import.text().contains(it)))?;
        let statement = match family(self.from)? {
            Grammar::Python => format!("from {module} import {names}\n"),
            Grammar::JavaScript if tree.text().contains("module.exports") => {
                format!("const {{ {names} }} = require('{module}')\n")
            }
            Grammar::JavaScript => format!(
                "import {{ {names} }} from '{module}.{}'\n",
                self.to.rsplit('.').next()?.replace("ts", "js")
            ),
            Grammar::Rust if names.contains(',') => format!("use crate::{module}::{{{names}}};\n"),
            Grammar::Rust => format!("use crate::{module}::{names};\n"),
            _ => return None,
        };
        let first = tree.root().children().find(|it| !it.is(Kind::Docstring))?;
        Some(Edit::insert(
            imports_in(tree).last().map_or(first.lines().start, |it| it.lines().end),
            statement,
        ))
    }
}

/// The word by which code names the module of a file.
pub fn module_word(path: &str) -> &str {
    let module = module_path(path);
    module.rsplit('/').next().unwrap_or(module)
}

/// The file among `sources` that a test means by an import, or else the one that is named like the test.
pub fn homes_of<'s>(test: &str, import: Option<&str>, sources: &[&'s str]) -> Option<&'s str> {
    let words = tokens(import.unwrap_or_default());
    let imported = sources.iter().filter(|it| words.contains(&module_word(it)));
    let stem =
        |path: &str| Path::new(path).file_stem().and_then(|it| it.to_str()).unwrap_or_default().to_owned();
    let is_its_subject =
        |path: &&&str| stem(test).replace("Test", "").split(['_', '.']).any(|it| it == stem(path));
    let nearest = |path: &&&str| {
        (is_its_subject(path), module_path(path).split('/').filter(|it| words.contains(it)).count())
    };
    let namesake = || sources.iter().find(|it| **it == test).or(sources.iter().find(is_its_subject));
    imported.max_by_key(nearest).or_else(namesake).copied()
}

fn family(path: &str) -> Option<Grammar> {
    Grammar::of(path).map(Grammar::family)
}

/// Without its ending, and without a name that stands for its folder.
fn module_path(path: &str) -> &str {
    let stem = path.rsplit_once('.').map_or(path, |it| it.0);
    match family(path) {
        Some(Grammar::Go) => folder_of(path),
        _ => ["/__init__", "/mod", "/index"].iter().find_map(|it| stem.strip_suffix(it)).unwrap_or(stem),
    }
}

/// How the file `importer` spells another.
fn spelling(importer: &str, path: &str) -> String {
    let module = module_path(path);
    let below = |top: &str| module.rsplit_once(top).map_or(module, |it| it.1);
    match family(path) {
        Some(Grammar::Python) => module.trim_start_matches("src/").replace('/', "."),
        Some(Grammar::Rust) => below("src/").replace('/', "::"),
        Some(Grammar::Java) => below("java/").replace('/', "."),
        Some(Grammar::JavaScript) => {
            let (own, other): (Vec<&str>, Vec<&str>) =
                (folder_of(importer).split_terminator('/').collect(), module.split('/').collect());
            let shared = own.iter().zip(&other[..other.len() - 1]).take_while(|(a, b)| a == b).count();
            let up = if shared == own.len() { "./".into() } else { "../".repeat(own.len() - shared) };
            up + &other[shared..].join("/")
        }
        _ => module.into(),
    }
}

fn imports_in(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let is_one = |it: &Node| {
        let is_a_re_export =
            it.text().starts_with("export ") && it.text().contains(" from ") && it.is(Kind::OtherStatement);
        (it.is(Kind::Import) && !it.text().starts_with("package "))
            || (it.is(Kind::Assign)
                && it.child(Role::Value).is_some_and(|it| it.text().starts_with("require(")))
            || is_a_re_export
    };
    tree.root().descendants().filter(is_one)
}

/// The entries of an import's list, each with its bytes and the name that it imports.
fn listed_names<'t>(
    import: Node<'t>,
    module: &std::ops::Range<usize>,
) -> Vec<(std::ops::Range<usize>, &'t str)> {
    let text = import.tree().text();
    let (before, after) = (&text[import.start()..module.start], &text[module.end..import.end()]);
    let list = if let Some((open, close)) = before.find('{').zip(before.find('}')) {
        import.start() + open + 1..import.start() + close
    } else if let Some(start) = [" import ", "::"].iter().find(|it| after.starts_with(**it)) {
        module.end + start.len()..import.end()
    } else {
        return Vec::new();
    };
    let entry = |entry: &'t str| {
        let entry = entry.trim_matches(|c: char| c.is_whitespace() || "(){};".contains(c));
        let start = entry.as_ptr().addr() - text.as_ptr().addr();
        Some((start..start + entry.len(), *tokens(entry).first()?))
    };
    text[list].split(',').filter_map(entry).collect()
}

/// Leaves the names that stay in an import, and adds a copy of it for the others.
fn split(
    import: Node,
    listed: &[(std::ops::Range<usize>, &str)],
    to_the_new_module: &Edit,
    is_moved: &dyn Fn(&str) -> bool,
) -> [Edit; 2] {
    let (text, list) = (import.tree().text(), listed[0].0.start..listed[listed.len() - 1].0.end);
    let between = &text[listed[0].0.end..listed.get(1).map_or(listed[0].0.end, |it| it.0.start)];
    let only = |moved: bool| {
        let entries = listed.iter().filter(|it| is_moved(it.1) == moved).map(|it| &text[it.0.clone()]);
        Edit::replace(list.clone(), Vec::from_iter(entries).join(between))
    };
    let lines = import.lines();
    let mut edits = [only(true), to_the_new_module.clone()].map(|it| it.within(lines.start));
    edits.sort_by_key(|it| it.range.start);
    [only(false), Edit::insert(lines.end, regreen_syntax::apply(&text[lines], &edits))]
}

#[cfg(test)]
mod tests {
    use regreen_syntax::{apply, language_of};

    use super::*;

    #[track_caller]
    fn check([path, from, to]: [&str; 3], before: &str, after: &str) {
        let change =
            Move { from, to, names: &["f".into(), "F".into()], is_the_file: path.ends_with(".java") };
        let edits = change.edits_to(path, &language_of(path).unwrap().parse(before.into()));
        assert_eq!(apply(before, &edits), after);
    }

    #[test]
    fn an_import_follows_what_has_moved_and_keeps_what_has_not() {
        let python = ["s/c.py", "s/a.py", "s/b.py"];
        check(python, "from s.a import f\n", "from s.b import f\n");
        check(python, "from .a import g, f as h\n", "from .a import g\nfrom .b import f as h\n");
        check(python, "from s import a\na.f(a.g())\n", "from s import a\nfrom s import b\nb.f(a.g())\n");
        check(python, "from s.a import g\n", "from s.a import g\n");
        let deeper = ["s/c.py", "s/a.py", "s/u/b.py"];
        check(deeper, "from s import a\na.f()\n", "from s.u import b\nb.f()\n");
        check(deeper, "from s import d, a\na.f()\n", "from s import d\nfrom s.u import b\nb.f()\n");
        check(["s/a.py", "s/a.py", "s/b.py"], "import os\nf()\n", "import os\nfrom s.b import f\nf()\n");
        let script = ["s/c.js", "s/a.js", "u/b.js"];
        check(
            script,
            "import { f, g } from './a.js'\n",
            "import { g } from './a.js'\nimport { f } from '../u/b.js'\n",
        );
        check(script, "const { f } = require('./a')\n", "const { f } = require('../u/b')\n");
        let rust = ["src/c.rs", "src/a.rs", "src/b.rs"];
        check(
            rust,
            "use crate::a::f;\nfn x() { crate::a::f() }\n",
            "use crate::b::f;\nfn x() { crate::b::f() }\n",
        );
        let go = ["c.go", "a/a.go", "b/b.go"];
        check(
            go,
            "package c\nimport \"m/a\"\nfunc x() { a.F() }\n",
            "package c\nimport \"m/b\"\nfunc x() { b.F() }\n",
        );
        check(["java/p/C.java", "java/p/a/F.java", "java/p/b/F.java"], "import p.a.F;\n", "import p.b.F;\n");
    }
}
