//! The specs that people keep in the project. Each gates the repairs that touch what it covers.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use regreen_search::Candidate;
use regreen_spec::{Checked, Problem, Scenario, Spec, State, Verification, is_feature};
use regreen_syntax::{Grammar, language_of};
use regreen_trial::{Error, Lab, Result, Status, Verb, Worker, Workspace};

use super::coverage::functions_in;
use super::engineer::{Basis, Patience, Tried, try_all};
use crate::baseline::files_of;
use crate::observe::Observer;
use crate::plan::ran_any;
use crate::selector::file_of;
use crate::{BlastRadius, Request};

const PATIENCE: f64 = 1.0;

/// A feature, and its file as people call it.
#[derive(Clone)]
pub(crate) struct Feature {
    pub file: String,
    pub text: String,
    pub spec: Spec,
}

pub(super) struct Written {
    pub feature: Feature,
    pub scenarios: Vec<Tried>,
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

/// Runs features on the code as it is: in the observer if it has what they need, and else in a worker of their own.
/// `files` are the targets'.
pub(super) fn run_all<'l>(
    lab: &'l Lab,
    request: &Request,
    features: Vec<Feature>,
    mut files: Vec<String>,
    observer: Option<&mut Observer<'l>>,
) -> Result<Vec<Written>> {
    // A patch in one language leaves the others as they are.
    let (features, others): (Vec<_>, Vec<_>) =
        features.into_iter().enumerate().partition(|(_, it)| it.is_for(lab));
    let unrun = |(at, feature)| (at, Written { feature, scenarios: Vec::new() });
    let mut written: BTreeMap<usize, Written> = others.into_iter().map(unrun).collect();
    if features.is_empty() {
        return Ok(written.into_values().collect());
    }
    files.retain(|it| !is_feature(it));
    files.extend(features.iter().flat_map(|(_, feature)| feature.test_files(lab)));
    files.extend(files.is_empty().then(|| smallest_test_file(lab)).flatten());
    let mut spare;
    let worker = match observer.filter(|it| files.iter().all(|file| it.files.contains(file))) {
        Some(observer) => &mut observer.worker,
        None => {
            spare = lab.worker(&files_of(&files), request.seed, &request.cancel)?;
            spare.collected()?;
            &mut spare
        }
    };
    // Those that import the same share a file, since each file costs a collection.
    let mut groups: BTreeMap<_, Vec<(usize, Feature)>> = BTreeMap::new();
    for (at, feature) in features {
        let beside =
            feature.test_files(lab).into_iter().chain(files.first().cloned()).next().unwrap_or_default();
        let steps = feature.spec.scenarios.iter().flat_map(|it| &it.actions);
        let mut imports: Vec<String> = steps
            .filter(|it| lab.has_runtime() && (it.verb == Verb::SetUp || it.code.contains("import ")))
            .map(|it| it.code.clone())
            .collect();
        imports.sort_unstable();
        imports.dedup();
        groups.entry((beside, imports)).or_default().push((at, feature));
    }
    for ((beside, _), group) in groups {
        let scenarios = group.iter().flat_map(|(_, feature)| feature.scenarios()).collect();
        let mut tried = try_all(worker, scenarios, &beside, Patience::UntilAHang(PATIENCE))?.into_iter();
        for (at, feature) in group {
            written.insert(at, feature.with(&mut tried)?);
        }
    }
    Ok(written.into_values().collect())
}

pub(crate) fn utf8<'b>(file: &str, bytes: &'b [u8]) -> Result<&'b str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count() as u32;
        Error::Spec { file: file.into(), line, problem: "This is not UTF-8. Save the file as UTF-8.".into() }
    })
}

pub(super) fn smallest_test_file(lab: &Lab) -> Option<String> {
    let language = |path: &str| lab.snapshot().language_of(path);
    let is_collected = |path: &str| language(path).is_some_and(|it| it.is_collected_path(path));
    let mut files: Vec<_> = lab
        .snapshot()
        .files()
        .filter(|(path, _)| {
            is_collected(path) || language(path).is_some_and(|it| it.keeps_tests_in_the_source())
        })
        .collect();
    files.sort_by_key(|(path, size)| (!is_collected(path), *size == 0, path.matches('/').count(), *size));
    let has_tests = |path: &&str| {
        lab.has_runtime()
            || lab.snapshot().source(path).is_ok_and(|it| !it.language.tests(&it.text).is_empty())
    };
    files.into_iter().map(|(path, _)| path).find(has_tests).map(String::from)
}

impl Feature {
    pub fn of(file: String, bytes: &[u8]) -> Result<Self> {
        let text = utf8(&file, bytes)?;
        Ok(Self { spec: Spec::read(text, &file)?, text: text.into(), file })
    }

    fn first_test_file(&self) -> Option<&str> {
        let set_ups = self.spec.scenarios.iter().filter_map(|scenario| scenario.set_up_file());
        set_ups.chain(self.spec.tests.iter().map(|test| file_of(test))).find(|it| Grammar::of(it).is_some())
    }

    /// Its code is in the language of the test that it names, and else in the project's usual one.
    pub fn is_for(&self, lab: &Lab) -> bool {
        let own = self
            .first_test_file()
            .and_then(Grammar::of)
            .map_or_else(|| lab.workspace().usual_family(), Grammar::family);
        lab.commands().is_some() || own == lab.toolchain().unwrap_or(Grammar::Python)
    }

    /// A lab with the runner of its language.
    pub fn lab(&self, request: &Request) -> Result<Lab> {
        let workspace =
            Workspace { focus: self.first_test_file().map(String::from), ..request.workspace.clone() };
        crate::secrets::open_a_lab(workspace, request)
    }

    /// The project's test files that it names. Its scenarios run beside the first.
    pub fn test_files(&self, lab: &Lab) -> Vec<String> {
        let set_ups = self.spec.scenarios.iter().filter_map(|scenario| scenario.set_up_file());
        let mut files: Vec<String> = Vec::new();
        for file in set_ups.chain(self.spec.tests.iter().map(|test| file_of(test))) {
            if !files.iter().any(|known| known == file)
                && lab.snapshot().files().any(|(path, _)| path == file)
            {
                files.push(file.to_owned());
            }
        }
        files
    }

    /// A step that does not compile is an error.
    pub(super) fn run(self, worker: &mut Worker, beside: &str, patience: Patience) -> Result<Written> {
        let tried = try_all(worker, self.scenarios().collect(), beside, patience)?;
        self.with(&mut tried.into_iter())
    }

    fn scenarios(&self) -> impl Iterator<Item = (Scenario, Basis)> {
        self.spec.scenarios.iter().map(|it| (it.clone(), Basis::Written(self.file.clone())))
    }

    /// Takes as many results as it has scenarios.
    fn with(self, tried: &mut impl Iterator<Item = Result<Tried, Problem>>) -> Result<Written> {
        let own = tried.take(self.spec.scenarios.len()).collect::<Result<_, _>>();
        let scenarios = own.map_err(|problem| problem.in_file(&self.file))?;
        Ok(Written { feature: self, scenarios })
    }
}

impl Written {
    pub fn checked(
        &self,
        verification: Verification,
        detail: String,
        with_patch: &HashMap<String, State>,
    ) -> Checked {
        Checked {
            name: self.feature.spec.name.clone(),
            text: self.feature.text.clone(),
            verification,
            detail,
            reference: None,
            scenarios: self.scenarios.iter().map(|it| it.outcome(with_patch.get(it.id()).cloned())).collect(),
            dropped: Vec::new(),
        }
    }
}

/// One that passes must go on passing. One that fails must be mended by a patch to a function that it runs, or
/// to a constant that such a function reads.
pub(super) fn applies(tried: &Tried, lab: &Lab, candidate: &Candidate, radius: &BlastRadius) -> bool {
    if tried.now == State::Passed {
        return true;
    }
    let ran = &tried.observed.lines;
    let reads_it = || {
        let functions = functions_in(lab, [ran]);
        let is_run = |file: &str, name: &str| functions.iter().any(|it| it.file == file && it.symbol == name);
        radius.affected.iter().any(|it| it.distance <= 1 && is_run(&it.file, &it.symbol))
    };
    let touches = |file: &regreen_search::FileEdits| {
        let tree = &file.source.tree;
        file.edits.iter().any(|edit| match tree.language().swap_unit(tree, edit.range.clone()) {
            Some(function) => ran_any(ran, &file.source.path, &function.lines),
            None => reads_it(),
        })
    };
    let is_prose = |file: &regreen_search::FileEdits| language_of(&file.source.path).is_none();
    // One that was stopped may only be slow, and may cover more than was seen.
    tried.observed.status == Status::Unfinished
        || candidate.files.iter().any(|file| is_prose(file) || touches(file))
}
