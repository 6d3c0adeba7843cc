//! Learning a project's secrets, so that nothing that a test shows of them leaves memory.

use std::sync::Arc;

use regreen_audit::Gate;
use regreen_backend::Backend;
use regreen_core::secrets::{Source, is_secret_file, learn};
use regreen_core::{Result, timed};
use regreen_syntax::any_language_of;
use regreen_workspace::{Git, Workspace};

use crate::request::Request;

const MOST_PRIVATE_FILES: usize = 200;
const LARGEST_PRIVATE_FILE: u64 = 64 << 10;
const MOST_PUBLIC_BYTES: u64 = 8 << 20;
const SETTINGS: [&str; 9] =
    [".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".properties", ".txt"];

/// Every backend is opened here, so that its project's secrets are known before any of its tests has run.
pub(crate) fn open_backend(workspace: Workspace, request: &Request) -> Result<Arc<dyn Backend>> {
    let backend = request.detector.open(workspace, &request.cache, &request.cancel)?;
    timed(format_args!("learn the secrets"), || learn_those_of(&*backend));
    Ok(backend)
}

fn learn_those_of(backend: &dyn Backend) {
    let (workspace, snapshot) = (backend.workspace(), backend.snapshot());
    let tracked = Git::tracked(workspace);
    let source_of = |path: &str| match tracked.as_ref().is_none_or(|it| it.contains(path)) {
        _ if is_secret_file(path) => Some(Source::Secrets),
        false if any_language_of(path).is_some() => Some(Source::Code),
        // Outside a repository, nothing tells private settings from others.
        is_tracked if !is_tracked || tracked.is_none() => {
            SETTINGS.iter().any(|it| path.ends_with(it)).then_some(Source::Settings)
        }
        _ => None,
    };
    let small = snapshot.files().filter(|(_, size)| *size <= LARGEST_PRIVATE_FILE);
    let mut private: Vec<(&str, Source)> =
        small.filter_map(|(path, _)| Some((path, source_of(path)?))).collect();
    private.sort_by_key(|(path, source)| (*source != Source::Secrets, path.matches('/').count()));
    learn(|known| {
        workspace.settings.env.iter().for_each(|(name, value)| known.add_variable(name, value));
        workspace
            .settings
            .withheld
            .iter()
            .filter_map(|name| std::env::var(name).ok())
            .for_each(|key| known.add_value(&key));
        private
            .iter()
            .take(MOST_PRIVATE_FILES)
            .for_each(|(path, source)| known.add_file(&text_of(backend, path), *source));
        if !known.has_words() {
            return;
        }
        known.add_public(&format!("{} {}", workspace.root.display(), Gate::NAMES.join(" ")));
        let mut room = MOST_PUBLIC_BYTES;
        for (path, size) in snapshot.files() {
            known.add_public(path);
            if size <= room && any_language_of(path).is_some() && !is_secret_file(path) {
                room -= size;
                known.add_public(&public_part(&text_of(backend, path), source_of(path).is_some()));
            }
        }
    });
}

/// Tests and the code that they run may have a real key written into them.
pub(crate) fn learn_from_the_code(backend: &dyn Backend, paths: &[String]) {
    learn(|known| paths.iter().for_each(|path| known.add_file(&text_of(backend, path), Source::Tracked)));
}

/// Of code that git does not track, only the names are public: its texts in quotes may be the very secrets.
fn public_part(text: &str, is_private: bool) -> String {
    if is_private {
        text.lines().flat_map(|it| it.split(['"', '\'']).step_by(2)).collect::<Vec<_>>().join("\n")
    } else {
        text.into()
    }
}

fn text_of(backend: &dyn Backend, path: &str) -> String {
    String::from_utf8_lossy(&backend.snapshot().content(path).unwrap_or_default()).into_owned()
}
