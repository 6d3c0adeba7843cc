//! Where specs are kept: people's in the project, and drafts and results in the user's state folder.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use regreen_core::secrets::{redact, redact_json};
use regreen_core::{Error, Result, digest, state_folder};
use regreen_syntax::{Kind, Tree};
use serde::{Deserialize, Serialize};

use crate::Checked;

/// From the project's root.
pub const FOLDER: &str = ".regreen/specs";
const FORMAT: u32 = 1;
const MOST_RECORDS: usize = 200;
const ROOT_FILE: &str = "root";

/// One project's drafts, and the results of its specs.
pub struct Store {
    folder: PathBuf,
    root: PathBuf,
}

/// What the last run of one feature showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub checked: Checked,
    /// The tests and the functions that it is about.
    pub about: Vec<Watched>,
    /// The other functions that it ran.
    pub covers: Vec<Watched>,
    /// The text as it was inferred, for a draft.
    pub inferred: Option<String>,
    /// The model that wrote that text.
    #[serde(default)]
    pub author: Option<String>,
}

/// A record, and the feature's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    format: u32,
    pub file: PathBuf,
    pub record: Record,
}

/// A function as it was when a spec ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    pub file: String,
    pub symbol: String,
    digest: String,
}

impl Watched {
    pub fn new(file: &str, tree: &Tree, symbol: &str) -> Self {
        let definitions =
            tree.root().descendants().filter(|node| node.is(Kind::Function) || node.is(Kind::Class));
        let text: String =
            definitions.filter(|node| node.symbol() == symbol).map(|node| node.text()).collect();
        Self {
            file: file.into(),
            symbol: symbol.into(),
            digest: digest(text.replace("\r\n", "\n").as_bytes()),
        }
    }
}

impl Store {
    pub fn new(state: &Path, root: &Path) -> Self {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let folder =
            state.join("specs").join(format!("{}-{}", file_name(&name), digest(root.as_os_str().as_bytes())));
        Self { folder, root: root.into() }
    }

    /// The newest first. A record that cannot be read is only a result that is not known.
    pub fn all(&self) -> Vec<Kept> {
        let read =
            |(_, path): (SystemTime, PathBuf)| serde_json::from_slice::<Kept>(&fs::read(path).ok()?).ok();
        self.records()
            .into_iter()
            .filter_map(read)
            .filter(|kept| kept.format == FORMAT && kept.file.exists())
            .collect()
    }

    /// Replaces the test's draft, unless a person has edited that: then the new one goes beside it.
    pub fn keep_draft(&self, test: &str, record: Record) -> Result<PathBuf> {
        self.create()?;
        let name = format!(
            "{}-{}",
            file_name(test.rsplit("::").next().unwrap_or(test)),
            &digest(test.as_bytes())[..6]
        );
        let folder = self.folder.canonicalize().map_err(Error::io("open", &self.folder))?;
        let numbered = (1..).map(|n| {
            folder.join(if n == 1 { format!("{name}.feature") } else { format!("{name}-{n}.feature") })
        });
        let file = numbered.into_iter().find(|file| !self.is_edited(file)).expect("some name is free");
        put(&file, redact(&record.checked.text).as_bytes())?;
        self.keep(&file, record)?;
        Ok(file)
    }

    pub fn keep(&self, file: &Path, record: Record) -> Result<()> {
        self.create()?;
        let mut record = serde_json::json!(record);
        redact_json(&mut record);
        let kept = serde_json::json!({ "format": FORMAT, "file": file.to_string_lossy(), "record": record });
        put(&self.record_of(file), kept.to_string().as_bytes())?;
        for (_, old) in self.records().into_iter().skip(MOST_RECORDS) {
            let file = fs::read(&old).ok().and_then(|bytes| serde_json::from_slice::<Kept>(&bytes).ok());
            file.into_iter().for_each(|kept| self.forget(&kept.file));
        }
        Ok(())
    }

    pub fn find(&self, file: &Path) -> Option<Record> {
        let kept: Kept = serde_json::from_slice(&fs::read(self.record_of(file)).ok()?).ok()?;
        (kept.format == FORMAT).then_some(kept.record)
    }

    /// Drops a file's record, and the file too if it is a draft that nobody has edited.
    pub fn forget(&self, file: &Path) {
        let is_a_draft = self.folder.canonicalize().is_ok_and(|folder| file.starts_with(folder));
        if is_a_draft && !self.is_edited(file) {
            let _ = fs::remove_file(file);
        }
        let _ = fs::remove_file(self.record_of(file));
    }

    fn is_edited(&self, draft: &Path) -> bool {
        let inferred = self.find(draft).and_then(|record| record.inferred);
        fs::read(draft).is_ok_and(|text| inferred.is_none_or(|inferred| inferred.as_bytes() != text))
    }

    fn record_of(&self, file: &Path) -> PathBuf {
        self.folder.join(format!("{}.json", digest(file.as_os_str().as_bytes())))
    }

    fn records(&self) -> Vec<(SystemTime, PathBuf)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut records: Vec<(SystemTime, PathBuf)> = entries
            .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "json"))
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        records.sort_by(|a, b| b.cmp(a));
        records
    }

    fn create(&self) -> Result<()> {
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        made.map_err(Error::io("write", &self.folder))?;
        put(&self.folder.join(ROOT_FILE), self.root.as_os_str().as_bytes())
    }
}

/// In one step, and whatever another run has put there meanwhile. The store is regreen's own.
fn put(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let mut draft = tempfile::NamedTempFile::with_prefix_in(".regreen-", path.parent().unwrap_or(path))?;
        draft.write_all(content)?;
        io::Result::Ok(draft.persist(path).map(drop)?)
    };
    write().map_err(Error::io("write", path))
}

/// The root of the project that a feature is kept for, as a draft or in its `.regreen` folder.
pub fn project_of(feature: &Path) -> Option<PathBuf> {
    let is_a_store =
        |folder: &&Path| state_folder().canonicalize().is_ok_and(|state| folder.starts_with(state));
    match feature.parent().filter(is_a_store) {
        Some(folder) => Some(std::ffi::OsStr::from_bytes(&fs::read(folder.join(ROOT_FILE)).ok()?).into()),
        None => Some(feature.ancestors().find(|folder| folder.ends_with(".regreen"))?.parent()?.into()),
    }
}

/// Small letters, digits and `_`.
pub fn file_name(title: &str) -> String {
    let title = redact(title);
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("_").to_lowercase().chars().take(60).collect();
    if name.is_empty() { "spec".into() } else { name }
}
