//! What a reply may touch. This, and no line in a prompt, keeps it from the tests.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use regreen_backend::FileRole;
use regreen_backend::conventions::{imported_name, is_a_test, is_test_support};
use regreen_core::words_in;
use regreen_model::{Files, Proposal, read_diff, read_edits};
use regreen_search::{Family, Source};
use regreen_syntax::PROSE;

use super::context::PromptContext;
use super::hunks::Hunks;
use crate::engines::Engine;
use crate::models::plain;

pub(super) struct Refusal {
    pub why: String,
    pub is_out_of_scope: bool,
}

struct Project<'p, 'l> {
    context: &'p PromptContext<'l>,
    /// Every reason that was given for not opening a file.
    refusals: RefCell<Vec<String>>,
}

/// Each way in which the reply fits the project.
pub(super) fn patches_in(
    reply: &str,
    engine: Engine,
    context: &PromptContext,
) -> Result<Vec<Hunks>, Refusal> {
    let project = Project { context, refusals: RefCell::default() };
    let (proposals, family) = match engine {
        Engine::Agent => (read_diff(reply, &project), Family::Agent),
        _ => (read_edits(reply, &project), Family::Model),
    };
    let refusal = |why: String| Refusal {
        is_out_of_scope: project.refusals.borrow().contains(&why) || why.contains("outside the project"),
        why,
    };
    let proposals = proposals.map_err(refusal)?;
    let (fitting, mut unfit): (Vec<_>, Vec<_>) =
        proposals.iter().map(|it| project.patch(it, family)).partition(Result::is_ok);
    if fitting.is_empty() {
        unfit.swap_remove(0).map(|patch| vec![patch]).map_err(refusal)
    } else {
        Ok(fitting.into_iter().flatten().collect())
    }
}

impl Project<'_, '_> {
    fn refuse(&self, why: String) -> String {
        self.refusals.borrow_mut().push(why.clone());
        why
    }

    fn source(&self, path: &str) -> Result<Arc<Source>, String> {
        let (backend, mut sources) = (self.context.backend, self.context.sources.borrow_mut());
        if let Some((_, text)) = self.context.prose.iter().find(|(file, _)| file == path) {
            return Ok(Source::parse(path, PROSE, text.clone()));
        }
        let is_new = backend.snapshot().has_room_for(path);
        let what = match backend.snapshot().language_of(path) {
            _ if is_test_support(path) || is_a_test(path) => "a test, or belongs to the tests",
            None => "not source",
            Some(_) if backend.role_of(path) == FileRole::Runner => "named like a part of the test runner",
            Some(_) if !sources.may_patch(path) || path.split('/').any(|part| part.starts_with('.')) => {
                "protected"
            }

            Some(language) if is_new && !backend.workspace().root.join(path).exists() => {
                return Ok(Source::parse(path, language, String::new()));
            }
            Some(_) => match sources.get(path).filter(|_| self.context.privacy.may_send(path)) {
                Some(source) => return Ok(source),
                None => "ignored, secret or no plain file",
            },
        };
        Err(self.refuse(format!("it changes {path}, which is {what}. Change only the project's source")))
    }

    fn patch(&self, proposal: &Proposal, family: Family) -> Result<Hunks, String> {
        let (snapshot, mut files) = (self.context.backend.snapshot(), Vec::new());
        for (path, text) in proposal {
            if !snapshot.has_room_for(path) || self.is_imported(path, proposal) {
                snapshot.change(path, text).map_err(|error| error.to_string())?;
                files.push((self.source(path)?, text.as_str()));
            }
        }
        let patch = Hunks::between(&files, family);
        match patch.whole().files.iter().find(|file| !file.edits.iter().all(|edit| file.source.permits(edit)))
        {
            Some(file) => Err(self.refuse(format!(
                "it changes a test in {}. Change only the code under test",
                file.source.path
            ))),
            None if files.is_empty() => {
                Err(format!("{} is no file of the project", proposal.keys().next().map_or("", |it| it)))
            }
            None if patch.count() == 0 => Err("it changes only layout, comments or docstrings".into()),
            None => Ok(patch),
        }
    }

    /// Whether the patch or the failure asks for a new module. Any other could only hide an installed one.
    fn is_imported(&self, path: &str, proposal: &Proposal) -> bool {
        let module = imported_name(path);
        let mentions = |text: &str| words_in(text).any(|word| word == module);
        let imports = |text: &str| {
            text.lines().filter(|line| line.contains("import ")).filter(|line| mentions(line)).count()
        };
        let is_newly_imported = |(other, text): (&String, &String)| {
            other != path && imports(text) > imports(&self.open(other).unwrap_or_default())
        };
        self.context.import_error.as_deref().is_some_and(mentions) || proposal.iter().any(is_newly_imported)
    }
}

impl Files for Project<'_, '_> {
    fn root(&self) -> &str {
        self.context.backend.workspace().root.to_str().unwrap_or_default()
    }

    fn paths(&self) -> Vec<&str> {
        self.context.backend.snapshot().files().map(|(path, _)| path).collect()
    }

    fn open(&self, path: &str) -> Result<String, String> {
        Ok(plain(self.source(path)?.text()))
    }

    fn shown(&self) -> &[(String, RangeInclusive<u32>)] {
        &self.context.shown
    }
}
