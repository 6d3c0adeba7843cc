//! What a folder's manifests declare about the folders below it. One that cannot be parsed declares nothing.

use std::path::Path;

use regreen_core::SETTINGS_FILE;
use regreen_syntax::Grammar;

/// Whether the folder is the root of a workspace in this language.
pub(super) fn has_members(folder: &Path, family: Grammar) -> bool {
    match family {
        Grammar::Go => mentions(folder, "go.work", "use"),
        Grammar::Rust => has_toml_table(folder, "Cargo.toml", "workspace"),
        Grammar::Java => {
            has_maven_modules(folder)
                || ["settings.gradle", "settings.gradle.kts"].iter().any(|it| mentions(folder, it, "include"))
        }
        _ => has_npm_workspaces(folder) || mentions(folder, "pnpm-workspace.yaml", "packages"),
    }
}

pub(super) fn has_a_command(folder: &Path) -> bool {
    has_toml_table(folder, SETTINGS_FILE, "command")
}

fn has_toml_table(folder: &Path, file: &str, key: &str) -> bool {
    text_of(folder, file)
        .parse::<toml::Table>()
        .is_ok_and(|it| it.get(key).is_some_and(toml::Value::is_table))
}

fn has_maven_modules(folder: &Path) -> bool {
    let text = text_of(folder, "pom.xml");
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let Ok(pom) = roxmltree::Document::parse_with_options(&text, options) else { return false };
    // A plugin's configuration may have modules of another sort.
    pom.descendants().any(|node| {
        let names: Vec<&str> = node.ancestors().take(3).map(|it| it.tag_name().name()).collect();
        matches!(names[..], ["module", "modules", "project" | "profile"])
    })
}

fn has_npm_workspaces(folder: &Path) -> bool {
    let manifest = serde_json::from_str::<serde_json::Value>(&text_of(folder, "package.json"));
    manifest.is_ok_and(|it| it["workspaces"].is_array() || it["workspaces"].is_object())
}

/// Outside a line of comment. It is for the formats that we have no parser for.
fn mentions(folder: &Path, file: &str, word: &str) -> bool {
    let is_a_comment = |line: &str| ["//", "#"].iter().any(|mark| line.trim_start().starts_with(mark));
    text_of(folder, file).lines().any(|line| line.contains(word) && !is_a_comment(line))
}

fn text_of(folder: &Path, file: &str) -> String {
    let bytes = std::fs::read(folder.join(file)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()
}

#[cfg(test)]
mod tests {
    use crate::workspace::manifests::root_around;

    /// Whether a file in the folder above a project makes that folder the root.
    fn moves_the_root(own_manifest: &str, outer_file: &str, text: &str) -> bool {
        let top = tempfile::tempdir().unwrap();
        let inner = top.path().join("inner");
        std::fs::create_dir(&inner).unwrap();
        std::fs::write(inner.join(own_manifest), "# [workspace]\n").unwrap();
        std::fs::write(top.path().join(outer_file), text).unwrap();
        root_around(inner.ancestors().take(2), None) == Some(top.path())
    }

    #[test]
    fn a_cargo_workspace_is_a_table() {
        let moves = |text| moves_the_root("Cargo.toml", "Cargo.toml", text);
        assert!(moves("[workspace]\n") && moves("\u{feff}workspace.members = ['inner']\n"));
        assert!(!moves("# [workspace]\n[package]\ndescription = 'no [workspace]'\n"));
    }

    #[test]
    fn maven_modules_are_those_of_the_project_or_a_profile() {
        let moves = |body| {
            moves_the_root("pom.xml", "pom.xml", &format!("<project xmlns='urn:pom'>{body}</project>"))
        };
        assert!(moves("<modules><module>inner</module></modules>"));
        assert!(moves("<profiles><profile><modules><module>inner</module></modules></profile></profiles>"));
        assert!(!moves("<modules><!-- <module>inner</module> --></modules>"));
        assert!(!moves("<configuration><modules><module>java.sql</module></modules></configuration>"));
    }

    #[test]
    fn npm_workspaces_are_at_the_top_of_the_manifest() {
        let moves = |text| moves_the_root("package.json", "package.json", text);
        assert!(moves(r#"{"workspaces": ["inner"]}"#) && moves(r#"{"workspaces": {"packages": ["inner"]}}"#));
        assert!(!moves(r#"{"keywords": ["workspaces"], "knip": {"workspaces": {}}}"#));
    }

    #[test]
    fn a_comment_includes_no_gradle_project() {
        let moves = |text| moves_the_root("build.gradle", "settings.gradle", text);
        assert!(moves("include 'inner'\n") && !moves("// include 'inner'\n"));
    }

    #[test]
    fn a_command_is_a_table() {
        let top = tempfile::tempdir().unwrap();
        for (text, root) in [("[command]\n", Some(top.path())), ("# [command]\n", None)] {
            std::fs::write(top.path().join("regreen.toml"), text).unwrap();
            assert_eq!(root_around([top.path()].into_iter(), None), root);
        }
    }
}
