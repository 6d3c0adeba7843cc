//! The changed files that a test could notice.

use std::collections::BTreeSet;

use regreen_backend::conventions::is_a_document;
use regreen_backend::{Backend, FileRole};
use regreen_core::secrets::is_secret_file;
use regreen_graph::Folder;
use regreen_syntax::any_language_of;

const FOLDERS_OF_PROSE: [&str; 3] = ["docs", "doc", ".github"];

/// Without documents that no code reads, and without what tools write beside the project, such as logs.
pub(super) fn noticeable(mut changed: BTreeSet<String>, backend: &dyn Backend) -> BTreeSet<String> {
    let (root, settings) = (&backend.workspace().root, backend.settings());
    let kept =
        BTreeSet::from_iter(Folder { root: root.clone(), exclude: settings.exclude.clone() }.all_files());
    let is_kept = |path: &str| {
        root.join(path).to_str().is_some_and(|it| kept.contains(it)) || !root.join(path).exists()
    };
    changed.retain(|it| {
        (is_kept(it) || any_language_of(it).is_some() || is_secret_file(it))
            && (!is_a_document(it) || may_be_read(it, backend))
    });
    changed
}

/// Code may embed a document, and a runner may test the examples in it. A manifest that names one only publishes it.
fn may_be_read(document: &str, backend: &dyn Backend) -> bool {
    let Some(signs) = Signs::of(document) else { return true };
    let snapshot = backend.snapshot();
    snapshot.files().any(|(path, _)| {
        let text = || String::from_utf8_lossy(&snapshot.content(path).unwrap_or_default()).into_owned();
        match any_language_of(path) {
            Some(_) => signs.are_in_code(&text()),
            None => {
                backend.role_of(path) == FileRole::Build
                    && signs.pattern.as_ref().is_some_and(|it| text().contains(it))
            }
        }
    })
}

/// The words with which a document could be opened.
struct Signs {
    /// For all documents of its kind.
    pattern: Option<String>,
    in_code: Vec<String>,
}

impl Signs {
    /// `None` for one that lies among the code, which could reach it in any way.
    fn of(document: &str) -> Option<Self> {
        let (top, name) = (document.split_once('/').map(|it| it.0), document.rsplit('/').next()?);
        if top.is_some_and(|it| !FOLDERS_OF_PROSE.contains(&it)) {
            return None;
        }
        let ending = name.rfind('.').filter(|at| *at > 0).map(|at| &name[at..]);
        let mut in_code =
            Vec::from_iter([name.to_owned()].into_iter().chain(top.map(|it| format!("embed {it}"))));
        for quote in ['"', '\''] {
            in_code.extend(ending.map(|it| format!("{it}{quote}")));
            in_code.extend(top.into_iter().flat_map(|it| [format!("{it}{quote}"), format!("{quote}{it}/")]));
        }
        Some(Self { pattern: ending.map(|it| format!("*{it}")), in_code })
    }

    fn are_in_code(&self, text: &str) -> bool {
        self.in_code.iter().chain(&self.pattern).any(|it| text.contains(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_counts_if_code_could_open_it() {
        for (document, code, counts) in [
            ("text/help.md", "", true),
            ("README.md", r#"#![doc = include_str!("../README.md")]"#, true),
            ("LICENSE", "//go:embed LICENSE", true),
            ("docs/a.md", "//go:embed docs", true),
            ("docs/a.md", "for page in Path('docs').iterdir():", true),
            ("a.rst", "glob('*.rst')", true),
            ("a.md", "open(f'{name}.md')", true),
            ("docs/a.md", "# See the docs, and b.md", false),
            ("README.md", "open('rates.csv')", false),
        ] {
            assert_eq!(
                Signs::of(document).is_none_or(|it| it.are_in_code(code)),
                counts,
                "{document}: {code}"
            );
        }
    }
}
