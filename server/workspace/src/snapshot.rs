//! A private copy of the workspace as it was at one moment, unsaved buffers included.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use regreen_core::{Cancel, Error, Result};
use regreen_search::Source;
use regreen_syntax::{Encoding, Grammar, Language, PROSE, any_language_of, language_of};
use walkdir::WalkDir;

use crate::cache::Slot;
use crate::mirror::{Entry, Listing, mirror};
use crate::revision::Change;
use crate::workspace::{Workspace, family_of};

const MOST_FILES: usize = 200_000;
const MOST_BYTES: u64 = 4 << 30;
pub const LARGEST_SOURCE: u64 = 2 << 20;
/// Left out at any depth, as is any folder that marks itself with `CACHEDIR.TAG`.
const CACHES: &[&str] =
    &["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".hg", ".svn"];
/// Not copied but lent read-only, as are virtual environments.
const LINKED: &[&str] = &[".git", "node_modules", ".pixi", ".tox", ".nox"];

/// Nothing runs here: trial trees are made from it, so edits during a repair cannot reach them.
#[derive(Clone)]
pub struct Snapshot {
    pub slot: Arc<Slot>,
    pub folder: PathBuf,
    pub listing: Arc<Listing>,
    pub linked: Vec<String>,
    /// `None` under `[command]`, which may test any language.
    family: Option<Grammar>,
}

pub struct SourceFile {
    pub text: String,
    pub encoding: Encoding,
    pub language: &'static dyn Language,
}

impl Snapshot {
    pub fn take(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Self> {
        let slot = Slot::take(cache, &workspace.root)?;
        let mut scan = Scan::new(workspace, cache);
        match &workspace.lone_files {
            Some(files) => scan.with_imports(files, cancel)?,
            None => scan.walk(&workspace.root, cancel)?,
        }
        let Scan { mut listing, linked, .. } = scan;
        workspace.left_out.iter().for_each(|path| drop(listing.remove(Path::new(path))));
        let folder = slot.folder.join("snapshot");
        let mut buffers = revision_entries(workspace, &mut listing);
        buffers.extend(buffer_entries(workspace, &listing)?);
        mirror(&listing, &buffers, &workspace.root, &folder, cancel)?;
        // From here on the listing describes the copy, whatever becomes of the original.
        listing.extend(buffers);
        listing.retain(|path, entry| match (&entry, fs::symlink_metadata(folder.join(path))) {
            (Entry::File(_) | Entry::Content(_), Ok(copy)) => {
                *entry = Entry::File(copy);
                true
            }
            (_, found) => found.is_ok(),
        });
        let family = workspace.settings.command.is_none().then(|| family_of(workspace));
        Ok(Self { slot: slot.into(), folder, listing: listing.into(), linked, family })
    }

    /// The same files, for the suite of another language.
    pub fn seen_as(&self, family: Grammar) -> Self {
        Self { family: Some(family), ..self.clone() }
    }

    /// The language of its suite.
    pub fn family(&self) -> Option<Grammar> {
        self.family
    }

    /// That of a file which the project's runner can test.
    pub fn language_of(&self, path: &str) -> Option<&'static dyn Language> {
        match self.family {
            Some(family) => {
                language_of(path).filter(|_| Grammar::of(path).map(Grammar::family) == Some(family))
            }
            None => any_language_of(path),
        }
    }

    /// For reading only.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether they can differ only in what their files hold.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        let is_alike = |((path, entry), (other_path, other)): ((&PathBuf, &Entry), (&PathBuf, &Entry))| {
            path == other_path
                && match (entry, other) {
                    (Entry::File(a), Entry::File(b)) => a.permissions() == b.permissions(),
                    (Entry::Link(a), Entry::Link(b)) => a == b,
                    _ => std::mem::discriminant(entry) == std::mem::discriminant(other),
                }
        };
        self.linked == other.linked
            && self.listing.len() == other.listing.len()
            && self.listing.iter().zip(other.listing.iter()).all(is_alike)
    }

    /// Each regular file, with its size.
    pub fn files(&self) -> impl Iterator<Item = (&str, u64)> {
        self.listing.iter().filter_map(|(path, entry)| match entry {
            Entry::File(found) => Some((path.to_str()?, found.len())),
            _ => None,
        })
    }

    /// Whether a path lies in what is lent to the tests rather than copied.
    pub fn is_lent(&self, path: &str) -> bool {
        self.linked.iter().any(|lent| Path::new(path).starts_with(lent))
    }

    /// Whether a file could be made here: nothing is in its place, and no link is on the way to it.
    pub fn has_room_for(&self, path: &str) -> bool {
        let is_open = |folder: &Path| matches!(self.listing.get(folder), None | Some(Entry::Folder));
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
            && !self.is_lent(path)
            && !self.listing.contains_key(Path::new(path))
            && Path::new(path).ancestors().all(is_open)
    }

    /// A regular file's bytes.
    pub fn content(&self, path: &str) -> Option<Vec<u8>> {
        matches!(self.listing.get(Path::new(path))?, Entry::File(_))
            .then(|| fs::read(self.folder.join(path)).ok())?
    }

    /// That of a source file. Any other is UTF-8, as is a new one.
    pub fn encoding(&self, path: &str) -> Result<Encoding> {
        if self.has_room_for(path) || self.language_of(path).is_none() {
            Ok(Encoding::UTF8)
        } else {
            Ok(self.source(path)?.encoding)
        }
    }

    /// New text for a source file, in that file's encoding.
    pub fn change(&self, path: &str, text: &str) -> Result<Change> {
        match self.encoding(path)?.encode(text) {
            Ok(content) => Ok(Change { path: path.to_owned(), content }),
            Err(error) => Err(Error::Source { path: path.to_owned(), problem: error.to_string() }),
        }
    }

    /// Any file of text, for a patch to edit. One that is no source has only lines.
    pub fn parsed(&self, path: &str) -> Option<Arc<Source>> {
        if self.language_of(path).is_some() {
            return self.source(path).ok().map(|file| Source::parse(path, file.language, file.text));
        }
        let bytes = self.content(path).filter(|it| it.len() as u64 <= LARGEST_SOURCE)?;
        Some(Source::parse(path, PROSE, String::from_utf8(bytes).ok()?))
    }

    /// Reads a regular source file. A symbolic link is not one: no patch is written through a link.
    pub fn source(&self, path: &str) -> Result<SourceFile> {
        let refuse = |problem: String| Error::Source { path: path.to_owned(), problem };
        let language =
            self.language_of(path).ok_or_else(|| refuse("its language is not supported".into()))?;
        match self.listing.get(Path::new(path)) {
            Some(Entry::File(found)) if found.len() <= LARGEST_SOURCE => {}
            Some(Entry::File(_)) => return Err(refuse(format!("it is over {} MB", LARGEST_SOURCE >> 20))),
            _ => return Err(refuse("it is not a regular file of the project".into())),
        }
        let file = self.folder.join(path);
        let bytes = fs::read(&file).map_err(Error::io("read", &file))?;
        let encoding = language.encoding(&bytes).map_err(|error| refuse(error.to_string()))?;
        let text = encoding.decode(&bytes).map_err(|error| refuse(error.to_string()))?;
        if text.contains('\r') && !text.contains('\n') {
            return Err(refuse("its lines end in CR alone; save it with LF or CRLF".into()));
        }
        Ok(SourceFile { text, encoding, language })
    }
}

/// What a snapshot does with a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handling {
    Copied,
    Lent,
    LeftOut,
}

/// `path` is from the root.
pub(crate) fn handling_of(workspace: &Workspace, path: &Path) -> Handling {
    let (folder, name) = (workspace.root.join(path), path.file_name().unwrap_or_default().to_string_lossy());
    let has = |marker: &str| folder.join(marker).exists();
    // Maven would take the user's classes for those of the patched code, and old reports for new ones.
    let is_built = (name == "target" && folder.with_file_name("pom.xml").exists())
        || (name == "build" && has("tmp/compileJava"))
        || (name == ".gradle" && has("buildOutputCleanup"));
    if CACHES.contains(&&*name) || is_built {
        Handling::LeftOut
    } else if has("pyvenv.cfg") || has("conda-meta") || LINKED.contains(&&*name) || workspace.excludes(path) {
        Handling::Lent
    } else if has("CACHEDIR.TAG") {
        Handling::LeftOut
    } else {
        Handling::Copied
    }
}

/// Takes out of `listing` what the workspace's revision lacks, and gives what that has instead.
fn revision_entries(workspace: &Workspace, listing: &mut Listing) -> Listing {
    let ((changes, removed), mut entries) = (workspace.revision.changes(), Listing::new());
    for path in removed.iter().map(Path::new) {
        listing.remove(path);
        for folder in path.ancestors().skip(1) {
            let next = listing.range(folder.to_owned()..).nth(1);
            if !next.is_some_and(|(it, _)| it.starts_with(folder)) {
                listing.remove(folder);
            }
        }
    }
    for Change { path, content } in changes {
        let folders = Path::new(&path).ancestors().skip(1).filter(|it| *it != Path::new(""));
        listing.extend(folders.map(|it| (it.to_owned(), Entry::Folder)));
        entries.insert(path.into(), Entry::Content(content));
    }
    entries
}

fn buffer_entries(workspace: &Workspace, listing: &Listing) -> Result<Listing> {
    let in_listed_folder = |path: &Path| match path.parent() {
        Some(parent) if parent != Path::new("") => matches!(listing.get(parent), Some(Entry::Folder)),
        _ => workspace.lone_files.is_none() || listing.contains_key(path),
    };
    let mut entries = Listing::new();
    for (path, text) in workspace.buffers.iter().filter(|(path, _)| in_listed_folder(Path::new(path))) {
        let encoding =
            language_of(path).map_or(Ok(Encoding::UTF8), |language| language.encoding(text.as_bytes()));
        let content = encoding.and_then(|encoding| encoding.encode(text));
        let content =
            content.map_err(|error| Error::Source { path: path.clone(), problem: error.to_string() })?;
        entries.insert(path.into(), Entry::Content(content));
    }
    Ok(entries)
}

struct Scan<'w> {
    workspace: &'w Workspace,
    cache: PathBuf,
    listing: Listing,
    linked: Vec<String>,
    bytes: u64,
}

impl<'w> Scan<'w> {
    fn new(workspace: &'w Workspace, cache: &Path) -> Self {
        let cache = cache.canonicalize().unwrap_or_else(|_| cache.to_owned());
        Self { workspace, cache, listing: Listing::new(), linked: Vec::new(), bytes: 0 }
    }

    fn walk(&mut self, start: &Path, cancel: &Cancel) -> Result<()> {
        let root = &self.workspace.root;
        let mut walk = WalkDir::new(start).follow_root_links(false).into_iter();
        while let Some(found) = walk.next() {
            cancel.check()?;
            // What cannot be listed could not be read by the tests either.
            let Ok(found) = found else { continue };
            let (Ok(path), Ok(state)) = (found.path().strip_prefix(root), found.metadata()) else { continue };
            if path == Path::new("") {
                continue;
            }
            let entry = if state.is_dir() {
                let entry = self.folder_entry(found.path(), path);
                if entry.is_none() {
                    walk.skip_current_dir();
                }
                entry
            } else if self.workspace.excludes(path) {
                None
            } else if state.is_symlink() {
                fs::read_link(found.path()).ok().map(Entry::Link)
            } else {
                self.bytes += state.len();
                state.is_file().then_some(Entry::File(state))
            };
            self.listing.extend(entry.map(|entry| (path.to_owned(), entry)));
            self.check_size()?;
        }
        Ok(())
    }

    fn folder_entry(&mut self, folder: &Path, path: &Path) -> Option<Entry> {
        let handling = if folder == self.cache { Handling::Lent } else { handling_of(self.workspace, path) };
        if handling == Handling::Lent {
            self.linked.extend(path.to_str().map(String::from));
        }
        (handling == Handling::Copied).then_some(Entry::Folder)
    }

    fn check_size(&self) -> Result<()> {
        let limit = if self.listing.len() > MOST_FILES {
            format!("{MOST_FILES} files")
        } else if self.bytes > MOST_BYTES {
            format!("{} GB", MOST_BYTES >> 30)
        } else {
            return Ok(());
        };
        Err(Error::TooLarge { root: self.workspace.root.clone(), limit })
    }

    /// Lists `files` and the modules and packages beside them that they import, and nothing else.
    fn with_imports(&mut self, files: &[String], cancel: &Cancel) -> Result<()> {
        let root = &self.workspace.root;
        let mut waiting = files.to_vec();
        while let Some(name) = waiting.pop() {
            if self.listing.contains_key(Path::new(&name)) {
                continue;
            }
            for folder in Path::new(&name).ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
                self.listing.insert(folder.to_owned(), Entry::Folder);
            }
            self.walk(&root.join(&name), cancel)?;
            let text = self
                .workspace
                .buffers
                .get(&name)
                .cloned()
                .or_else(|| fs::read_to_string(root.join(&name)).ok());
            let text = text.unwrap_or_default();
            let imports =
                text.lines().map(str::trim).filter(|l| l.starts_with("import ") || l.starts_with("from "));
            for word in imports.flat_map(|line| line.split([' ', ',', '.'])).filter(|word| !word.is_empty()) {
                let module = format!("{word}.py");
                waiting.extend(root.join(&module).is_file().then_some(module));
                waiting.extend(root.join(word).join("__init__.py").is_file().then(|| word.to_owned()));
            }
        }
        Ok(())
    }
}
