//! Which file a reply means.

use regreen_syntax::{PROSE as LINES, any_language_of};

use super::{Change, Files};
use crate::reply::definitions;

const PROSE: [&str; 3] = ["md", "rst", "adoc"];
const ENDINGS: [&str; 13] =
    ["py", "pyi", "toml", "ini", "cfg", "json", "yaml", "yml", "txt", "snap", "ambr", "feature", "csv"];

#[derive(Clone, Debug)]
pub(crate) enum Name {
    Stated(String),
    /// In a sentence, which may be about another file than the one to change.
    Mentioned(String),
}

impl Name {
    /// A line that is a path and little else, such as `**File: cart.py**` or `# cart.py`.
    pub fn alone_in(line: &str) -> Option<Self> {
        let line = line.split_once(" (").map_or(line, |(before, _)| before);
        let bare = line.trim_matches(|c: char| "#*`:'\"<>[] \t".contains(c));
        let is_label = |word: &str| ["file", "filename", "path", "filepath"].contains(&&*word.to_lowercase());
        let path = bare.split_once(':').filter(|(label, _)| is_label(label)).map_or(bare, |(_, path)| path);
        let path = path.trim_matches(['*', '`', ' ']);
        (is_path(path) && !path.contains([' ', '(', '='])).then(|| Self::Stated(path.into()))
    }

    pub fn in_line(line: &str) -> Option<Self> {
        let words = line.split(|c: char| c.is_whitespace() || "`*'\"():,".contains(c));
        let mentioned = words.map(|word| word.trim_end_matches('.')).rfind(|word| is_path(word));
        Self::alone_in(line).or(mentioned.map(|path| Self::Mentioned(path.into())))
    }

    pub fn stated(self) -> Self {
        let (Self::Stated(path) | Self::Mentioned(path)) = self;
        Self::Stated(path)
    }
}

fn is_path(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_in_a_folder =
            stem.contains('/') && !stem.contains("://") && ending.chars().all(char::is_alphanumeric);
        !stem.is_empty()
            && !ending.is_empty()
            && (ENDINGS.contains(&ending)
                || PROSE.contains(&ending)
                || is_in_a_folder
                || (ending.len() > 1 || "ch".contains(ending)) && any_language_of(word).is_some())
    })
}

/// The files in which to try a change. There are none for one that can be passed over.
pub(super) fn resolve(
    name: Option<&Name>,
    change: &Change,
    files: &dyn Files,
) -> Result<Vec<String>, String> {
    let mut likely: Vec<String> = Vec::new();
    match name {
        Some(Name::Stated(name)) => {
            let path = path_of(name, files)?;
            let is_prose = path.rsplit_once('.').is_some_and(|(_, ending)| PROSE.contains(&ending));
            if is_prose && !path.contains("test") && !path.contains("snap") && files.open(&path).is_err() {
                return Ok(Vec::new());
            }
            let creates = !matches!(change, Change::Replace { old, .. } if !old.trim().is_empty());
            return match creates || files.paths().contains(&&*path) {
                true => files.open(&path).map(|_| vec![path]),
                false => Err(format!("{name} is no file of the project")),
            };
        }
        Some(Name::Mentioned(name)) => {
            likely.extend(path_of(name, files).ok().filter(|it| files.paths().contains(&&**it)))
        }
        None => {}
    }
    for (path, _) in files.shown() {
        likely.extend(Some(path).filter(|path| !likely.contains(path)).cloned());
    }
    let open =
        |path: String| Some((any_language_of(&path).unwrap_or(LINES).parse(files.open(&path).ok()?), path));
    let likely = likely.into_iter().filter_map(open);
    Ok(match change {
        Change::Code(code) => {
            let best = likely.rev().max_by_key(|(tree, _)| definitions::likeness(tree, code));
            let is_a_patch = |(tree, _): &(_, _)| definitions::is_more_than_an_example(tree, code);
            best.filter(is_a_patch).map(|(_, path)| path).into_iter().collect()
        }
        _ => likely.map(|(_, path)| path).collect(),
    })
}

/// The project's file, or else the path that a new one would have.
fn path_of(name: &str, files: &dyn Files) -> Result<String, String> {
    let name = name.replace('\\', "/");
    let inside = name.strip_prefix(files.root()).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&name);
    let inside = inside.trim_start_matches("./");
    if inside.split('/').any(|part| ["", ".", "..", "~"].contains(&part)) || inside.contains(':') {
        return Err(format!("{name} lies outside the project"));
    }
    let plain = inside.strip_prefix("b/").or(inside.strip_prefix("a/")).unwrap_or(inside);
    let paths = files.paths();
    if let Some(path) = [plain, inside].into_iter().find(|path| paths.contains(path)) {
        return Ok(path.into());
    }
    let ending = format!("/{plain}");
    match paths.into_iter().filter(|path| path.ends_with(&ending)).collect::<Vec<_>>()[..] {
        [] => Ok(plain.into()),
        [one] => Ok(one.into()),
        [..] => Err(format!("several files are named {name}. Give the whole path")),
    }
}
