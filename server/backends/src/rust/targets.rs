//! Cargo's conventions: which target a file is a part of, and which file a test's name leads to.

use regreen_backend::WorkDir;
use regreen_core::{below, folder_of, path_in};
use regreen_workspace::Workspace;

/// A crate that has tests.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    /// Its package's.
    pub folder: String,
    /// Its first file.
    pub root: String,
    package: String,
    flag: String,
}

impl Target {
    pub fn of(dir: &WorkDir, file: &str) -> Option<Self> {
        let folder = dir.home_of(file, "Cargo.toml")?;
        let manifest: toml::Table = dir.text(&path_in(folder, "Cargo.toml")).parse().ok()?;
        let package = manifest.get("package")?.get("name")?.as_str()?.to_owned();
        let inside = below(file, folder)?;
        let declared = |kind: &str| {
            let all = manifest.get(kind)?.as_array()?;
            let name = all
                .iter()
                .find(|it| it.get("path").and_then(|it| it.as_str()) == Some(inside))?
                .get("name")?
                .as_str()?;
            Some((inside.to_owned(), format!("--{kind}={name}")))
        };
        let usual = |(top, kind): (&str, &str)| {
            let first = below(inside, top)?.split('/').next()?;
            let root = if first.ends_with(".rs") { inside.into() } else { format!("{top}/{first}/main.rs") };
            Some((root, format!("--{kind}={}", first.trim_end_matches(".rs"))))
        };
        let library = manifest.get("lib").and_then(|it| it.get("path")?.as_str()).unwrap_or("src/lib.rs");
        let module = below(inside, "src").and_then(|it| it.trim_end_matches(".rs").split('/').next());
        let declares =
            |root: &str| module.is_some_and(|it| has_the_module(dir, &path_in(folder, root), it, ";"));
        let is_in_the_library = inside != "src/main.rs"
            && dir.has(&path_in(folder, library))
            && (declares(library) || !declares("src/main.rs"));
        let (root, flag) = (declared("test")
            .or_else(|| declared("bin"))
            .or_else(|| [("tests", "test"), ("src/bin", "bin")].into_iter().find_map(usual)))
        .unwrap_or_else(|| {
            if is_in_the_library {
                (library.into(), "--lib".into())
            } else {
                ("src/main.rs".into(), "--bins".into())
            }
        });
        let root = path_in(folder, &root);
        dir.has(&root).then(|| Self { folder: folder.into(), root, package, flag })
    }

    pub fn is_a_library(&self) -> bool {
        self.flag == "--lib"
    }

    pub fn arguments(&self) -> [String; 2] {
        [format!("--package={}", self.package), self.flag.clone()]
    }

    /// The name that the harness gives a test of this file.
    pub fn name(&self, file: &str, rest: &str) -> String {
        match below(file, folder_of(&self.root)).filter(|_| file != self.root) {
            Some(module) => format!(
                "{}::{rest}",
                module.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::")
            ),
            None => rest.into(),
        }
    }
}

/// The reverse of [`Target::name`].
pub(super) fn id_of(dir: &WorkDir, root: &str, name: &str) -> String {
    // The files beside an integration test are crates of their own.
    let has_modules = root.ends_with("/main.rs") || !format!("/{}", folder_of(root)).ends_with("/tests");
    let in_a_file = |(at, _): (usize, &str)| {
        let module = path_in(folder_of(root), &name[..at].replace("::", "/"));
        let file = [".rs", "/mod.rs"]
            .map(|it| format!("{module}{it}"))
            .into_iter()
            .find(|it| has_modules && dir.has(it))?;
        Some(format!("{file}{}", &name[at..]))
    };
    // A library and a program share their folder, and each may have a module of one name.
    let is_inline = |file: &String| {
        let outermost = name.split("::").next().unwrap_or(name);
        file.starts_with(&path_in(folder_of(root), &format!("{outermost}.rs")))
            && has_the_module(dir, root, outermost, r"\{")
    };
    let found = name.rmatch_indices("::").find_map(in_a_file).filter(|it| !is_inline(it));
    found.unwrap_or_else(|| format!("{root}::{name}"))
}

/// `ending` is a pattern for what follows the module's name.
fn has_the_module(dir: &WorkDir, file: &str, module: &str, ending: &str) -> bool {
    let declaration = format!(r"(?m)^(?:pub\S* )?mod {}\s*{ending}", regex::escape(module));
    regex::Regex::new(&declaration).is_ok_and(|it| it.is_match(&dir.text(file)))
}

/// The features without which the named file, or its tests, would not be compiled.
pub(super) fn features(workspace: &Workspace) -> Option<Vec<String>> {
    let file = workspace.root.join(workspace.focus.as_ref()?);
    let manifest = file.ancestors().find_map(|it| std::fs::read_to_string(it.join("Cargo.toml")).ok())?;
    let manifest: toml::Table = manifest.parse().ok()?;
    let (text, package) =
        (std::fs::read_to_string(&file).ok()?, manifest.get("package")?.get("name")?.as_str()?);
    let stem = file.file_stem()?.to_str()?;
    let parents = ["lib.rs", "mod.rs", "main.rs"]
        .map(|it| std::fs::read_to_string(file.with_file_name(it)).unwrap_or_default())
        .concat();
    let gate = r#"#!?\[cfg\((?:all\((?:test, )?)?feature = "([\w-]+)"(?:, test)?\)+\]"#;
    let own = regex::Regex::new(&format!(
        r"(?m)^(?:#!{}|\s*{gate}\s*(?:#\[test\]|(?:#\[cfg\(test\)\]\s*)?mod tests?\b)|\s*#\[test\]\s*{gate})",
        &gate[3..]
    ))
    .ok()?;
    let around =
        regex::Regex::new(&format!(r"{gate}\s*(?:pub(?:\(crate\))? )?mod {};", regex::escape(stem))).ok()?;
    let found = own
        .captures_iter(&text)
        .chain(around.captures_iter(&parents))
        .filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str()));
    let tests = manifest.get("test").and_then(|it| it.as_array()).into_iter().flatten();
    let required = tests
        .filter(|it| it.get("name").and_then(|it| it.as_str()) == Some(stem))
        .filter_map(|it| it.get("required-features")?.as_array());
    let all: std::collections::BTreeSet<&str> =
        found.chain(required.flatten().filter_map(|it| it.as_str())).collect();
    Some(all.iter().map(|it| format!("{package}/{it}")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_beside_a_library_and_a_program_belongs_to_the_one_that_declares_it() {
        let files = [
            ("Cargo.toml", "[package]\nname = \"cart\"\n"),
            ("src/lib.rs", "pub mod tax;\n#[cfg(test)]\nmod tests {\n}\n"),
            ("src/main.rs", "#[cfg(test)]\nmod tests;\n"),
            ("src/tax.rs", ""),
            ("src/tests.rs", ""),
        ];
        crate::fixture::with_files(&files, |dir| {
            assert_eq!(Target::of(dir, "src/tax.rs").unwrap().root, "src/lib.rs");
            assert_eq!(Target::of(dir, "src/tests.rs").unwrap().root, "src/main.rs");
            assert_eq!(id_of(dir, "src/lib.rs", "tests::a"), "src/lib.rs::tests::a");
            assert_eq!(id_of(dir, "src/main.rs", "tests::a"), "src/tests.rs::a");
        });
    }
}
