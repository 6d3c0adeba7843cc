//! Reading the sketch, the cases and the known-wrong patches. What cannot be read is an error: it must not turn its
//! gate off unnoticed.

use std::collections::HashSet;
use std::path::Path;

use regreen_core::{Error, Result};
use regreen_memory::{Experience, History};
use regreen_sketch::{
    CASES, Case, CaseStatus, Revision, SKETCH, Sketch, Stamp, WRONG, WrongPatch, conflicts,
};

use super::feature::{Feature, features, utf8};
use crate::request::Request;

/// So few cost too little to be worth choosing among.
const MOST_UNCURATED: usize = 8;

pub struct StoredCases {
    pub cases: Vec<KeptCase>,
    /// Among those that are not rejected.
    pub conflicts: Vec<Conflict>,
    pub(crate) wrong: Vec<KeptWrong>,
}

#[derive(Clone)]
pub struct KeptCase {
    /// Its file's name, without the ending.
    pub id: String,
    pub file: String,
    pub name: String,
    pub rule: String,
    pub stamp: Stamp,
    pub revision: Option<Revision>,
    pub is_in_the_set: bool,
    pub(crate) feature: Feature,
}

pub struct Conflict {
    pub cases: [String; 2],
    pub call: String,
    /// Both are approved.
    pub is_binding: bool,
}

pub(crate) struct KeptWrong {
    /// `None` for one that only the user's history has.
    pub file: Option<String>,
    pub text: String,
    pub patch: WrongPatch,
}

impl StoredCases {
    /// As they are in the user's own tree.
    pub fn of(request: &Request) -> Result<Self> {
        let root = &request.workspace.root;
        let mut experience = Experience::default();
        if root.join(CASES).exists() {
            experience =
                History::open(&request.state, root).and_then(|it| it.experience()).unwrap_or_default();
        }
        Self::read(root, experience.values_of(Experience::CAUGHT))
    }

    /// `caught` are the wrong patches that the history has.
    pub(crate) fn read<'c>(root: &Path, caught: impl Iterator<Item = &'c str>) -> Result<Self> {
        let mut cases = features(root, CASES)?.into_iter().map(KeptCase::of).collect::<Result<Vec<_>>>()?;
        let mut wrong = wrong_patches(root)?;
        wrong.extend(caught.filter_map(|text| {
            Some(KeptWrong { file: None, patch: WrongPatch::parse(text).ok()?, text: text.into() })
        }));
        let named: HashSet<&String> = wrong.iter().filter_map(|it| it.patch.rejected_by.as_ref()).collect();
        let approved = || cases.iter().filter(|it| it.is_approved());
        let (are_few, newest) = (
            approved().count() <= MOST_UNCURATED,
            approved().max_by_key(|it| &it.stamp.at).map(|it| it.id.clone()),
        );
        for case in cases.iter_mut().filter(|it| it.is_approved()) {
            case.is_in_the_set = are_few
                || case.stamp.is_pinned
                || named.contains(&case.id)
                || newest.as_ref() == Some(&case.id);
        }
        let standing: Vec<&KeptCase> =
            cases.iter().filter(|it| it.stamp.status != CaseStatus::Rejected).collect();
        let conflict = |(a, b, call): (usize, usize, String)| Conflict {
            cases: [a, b].map(|at| standing[at].id.clone()),
            call,
            is_binding: standing[a].is_approved() && standing[b].is_approved(),
        };
        let conflicts = conflicts(&Vec::from_iter(standing.iter().map(|it| &it.feature.spec)))
            .into_iter()
            .map(conflict)
            .collect();
        Ok(Self { cases, conflicts, wrong })
    }

    /// By its id or its file.
    pub fn case(&self, id: &str) -> Result<&KeptCase> {
        let unknown = || {
            Error::NotFound(format!(
                "There is no case `{id}`. `regreen case list` shows those that there are."
            ))
        };
        self.cases.iter().find(|it| it.id == id || it.file == id).ok_or_else(unknown)
    }

    pub fn approved(&self) -> impl Iterator<Item = &KeptCase> {
        self.cases.iter().filter(|it| it.is_approved())
    }
}

impl KeptCase {
    fn of(feature: Feature) -> Result<Self> {
        let (file, case) = (feature.file.clone(), Case(&feature.text));
        let (stamp, revision) =
            case.stamp().and_then(|it| Ok((it, case.revision()?))).map_err(|it| it.in_file(&file))?;
        let (name, rule) = (feature.spec.name.clone(), feature.spec.description.clone());
        Ok(Self { id: id_of(&file).into(), file, name, rule, stamp, revision, is_in_the_set: false, feature })
    }

    pub fn is_approved(&self) -> bool {
        self.stamp.status == CaseStatus::Approved
    }

    /// The id of the clause that it revises.
    pub fn clause(&self) -> Option<&str> {
        Some(&self.revision.as_ref()?.id)
    }
}

impl Conflict {
    pub fn describe(&self) -> String {
        let (Self { call, .. }, [a, b]) = (self, &self.cases);
        format!(
            "The cases {a} and {b} conflict: no result of `{call}` meets both. Reject one with `regreen case reject ID`."
        )
    }
}

pub(crate) fn id_of(file: &str) -> &str {
    let name = file.strip_prefix(CASES).unwrap_or(file).trim_start_matches('/');
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// `None` if the project has none.
pub fn read_sketch(root: &Path) -> Result<Option<Sketch>> {
    if root.join(SKETCH).symlink_metadata().is_err() {
        return Ok(None);
    }
    Sketch::parse(&read(root, SKETCH)?).map(Some).map_err(|problem| problem.in_file(SKETCH))
}

fn wrong_patches(root: &Path) -> Result<Vec<KeptWrong>> {
    let names = std::fs::read_dir(root.join(WRONG))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|it| it.file_name().into_string().ok());
    let mut files: Vec<String> = names
        .filter(|it| it.ends_with(".md") && !it.starts_with('.'))
        .map(|it| format!("{WRONG}/{it}"))
        .collect();
    files.sort_unstable();
    let kept = |file: String| {
        let text = read(root, &file)?;
        Ok(KeptWrong {
            patch: WrongPatch::parse(&text).map_err(|problem| problem.in_file(&file))?,
            text,
            file: Some(file),
        })
    };
    files.into_iter().map(kept).collect()
}

fn read(root: &Path, file: &str) -> Result<String> {
    Ok(utf8(file, &std::fs::read(inside(root, file)?).map_err(Error::io("read", file.as_ref()))?)?.into())
}

/// A file's real path. A link in a clone must not lead a model's prompt, or a write, to the user's other files.
pub(crate) fn inside(root: &Path, file: &str) -> Result<std::path::PathBuf> {
    let (path, top) = (root.join(file), root.canonicalize().map_err(Error::io("open", root))?);
    let there = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(root);
    match there.canonicalize() {
        Ok(real) if real.starts_with(top) => {
            Ok(real.join(path.strip_prefix(there).unwrap_or(&path)).components().collect())
        }
        _ => Err(Error::Usage(format!(
            "{file} is behind a link that leaves the project. Put the file itself there."
        ))),
    }
}
