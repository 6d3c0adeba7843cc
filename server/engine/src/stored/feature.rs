//! A Gherkin feature in regreen's own steps.

use std::path::Path;

use regreen_backend::Backend;
use regreen_core::{Error, Result, file_of};
use regreen_spec::{Spec, is_feature};
use regreen_syntax::Grammar;

/// A feature, and its file as people call it.
#[derive(Clone)]
pub(crate) struct Feature {
    pub file: String,
    pub text: String,
    pub spec: Spec,
}

/// A feature that cannot be read is an error: it must not turn its gate off unnoticed.
pub(crate) fn features(root: &Path, folder: &str) -> Result<Vec<Feature>> {
    let is_a_dead_link = |part: &&Path| root.join(part).is_symlink() && !root.join(part).exists();
    if let Some(link) = Path::new(folder).ancestors().find(is_a_dead_link) {
        return Err(Error::Usage(format!(
            "{} is a link that leaves the project, or leads nowhere. Put the folder itself there.",
            link.display()
        )));
    }
    let folder = root.join(folder);
    let found = walkdir::WalkDir::new(&folder).follow_links(true).sort_by_file_name();
    let mut features = Vec::new();
    for entry in found.into_iter().filter(|_| folder.exists()) {
        let path = entry.as_ref().map_or_else(|error| error.path().unwrap_or(&folder), |entry| entry.path());
        let file = path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        // An editor's lock file is hidden, and is a link to nothing.
        if is_feature(&file)
            && !path.is_dir()
            && !file.rsplit('/').next().is_some_and(|name| name.starts_with('.'))
        {
            let bytes = std::fs::read(path).map_err(Error::io("read", file.as_ref()))?;
            features.push(Feature::of(file, &bytes)?);
        }
    }
    Ok(features)
}

pub(crate) fn utf8<'b>(file: &str, bytes: &'b [u8]) -> Result<&'b str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count() as u32;
        Error::Spec { file: file.into(), line, problem: "This is not UTF-8. Save the file as UTF-8.".into() }
    })
}

impl Feature {
    pub fn of(file: String, bytes: &[u8]) -> Result<Self> {
        let text = utf8(&file, bytes)?;
        Ok(Self { spec: Spec::read(text, &file)?, text: text.into(), file })
    }

    pub fn first_test_file(&self) -> Option<&str> {
        let set_ups = self.spec.scenarios.iter().filter_map(|scenario| scenario.set_up_file());
        set_ups.chain(self.spec.tests.iter().map(|test| file_of(test))).find(|it| Grammar::of(it).is_some())
    }

    /// Its code is in the language of the test that it names, and else in the project's usual one.
    pub fn is_for(&self, backend: &dyn Backend) -> bool {
        let own = self
            .first_test_file()
            .and_then(Grammar::of)
            .map_or_else(|| backend.workspace().usual_family(), Grammar::family);
        backend.snapshot().family().is_none_or(|family| family == own)
    }

    /// The project's test files that it names. Its scenarios run beside the first.
    pub fn test_files(&self, backend: &dyn Backend) -> Vec<String> {
        let set_ups = self.spec.scenarios.iter().filter_map(|scenario| scenario.set_up_file());
        let mut files: Vec<String> = Vec::new();
        for file in set_ups.chain(self.spec.tests.iter().map(|test| file_of(test))) {
            if !files.iter().any(|known| known == file)
                && backend.snapshot().files().any(|(path, _)| path == file)
            {
                files.push(file.to_owned());
            }
        }
        files
    }
}
