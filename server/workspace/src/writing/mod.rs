//! The one writer of the user's files: source, specs, cases, the sketch and reports.

mod draft;
mod nameless;

use std::fs;
use std::path::{Path, PathBuf};

use regreen_core::secrets::redact;
use regreen_core::{Error, Result};

use crate::workspace::real_path;
use draft::Draft;

/// What a file is to become. `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// From the root.
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// Two runs must not both find a file unchanged and then both write it. Not every file system has locks.
pub fn turn_in(root: &Path) -> Option<fs::File> {
    fs::File::open(root).ok().filter(|folder| folder.lock().is_ok())
}

/// Writes every file or none, and only if each still is as it was before.
pub fn write(root: &Path, files: &[Rewrite]) -> Result<()> {
    write_with(root, files, Draft::put_in_place)
}

/// Writes a text of regreen's own over whatever is there. Only the lines that the file has already keep their secrets.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let path = real_path(path).unwrap_or_else(|| path.into());
    let before = fs::read(&path).ok();
    let old = String::from_utf8_lossy(before.as_deref().unwrap_or_default());
    let (own, redacted) = (text.split_inclusive('\n'), redact(text));
    let is_kept = |line: &str| old.lines().any(|it| it == line.trim_end_matches(['\r', '\n']));
    let lines = own.zip(redacted.split_inclusive('\n'));
    let text: String =
        lines.map(|(own, hidden)| if own != hidden && is_kept(own) { own } else { hidden }).collect();
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    write(path.parent().unwrap_or(&path), &[Rewrite { path: name, before, after: Some(text.into()) }])
}

/// Writes a text of regreen's own under the first of `paths` that is free, or that holds this text already.
pub fn write_new(paths: impl IntoIterator<Item = PathBuf>, text: &str) -> Result<Option<PathBuf>> {
    let text = redact(text);
    for path in paths {
        match Draft::new(&path, Some(text.as_bytes()), false).and_then(Draft::put_in_place) {
            Ok(()) => return Ok(Some(path)),
            Err(error)
                if error.kind() != std::io::ErrorKind::AlreadyExists || path.symlink_metadata().is_err() =>
            {
                return Err(Error::io("write", &path)(error));
            }
            Err(_) if fs::read(&path).is_ok_and(|found| found == text.as_bytes()) => return Ok(Some(path)),
            Err(_) => {}
        }
    }
    Ok(None)
}

fn write_with(
    root: &Path,
    files: &[Rewrite],
    mut put: impl FnMut(Draft) -> std::io::Result<()>,
) -> Result<()> {
    files.iter().try_for_each(|file| check(root, file))?;
    let draft = |file: &Rewrite, content: &Option<Vec<u8>>, exists: bool| {
        let path = root.join(&file.path);
        Draft::new(&path, content.as_deref(), exists).map_err(Error::io("write", &path))
    };
    let mut drafts = Vec::new();
    for file in files {
        // The way back is on the disk before anything changes, so that a full disk cannot block it.
        let back = (files.len() > 1).then(|| draft(file, &file.before, file.before.is_some())).transpose()?;
        drafts.push((file, draft(file, &file.after, file.before.is_some())?, back));
    }
    files.iter().try_for_each(|file| check_unchanged(root, file))?;
    let mut ways_back: Vec<(&Rewrite, Draft)> = Vec::new();
    for (file, draft, back) in drafts {
        if let Err(error) = put(draft) {
            let stuck = ways_back
                .into_iter()
                .filter_map(|(file, back)| back.put_in_place().err().map(|_| &*file.path));
            let (stuck, path) = (Vec::from_iter(stuck).join(", "), root.join(&file.path));
            let error = Error::io("write", &path)(error);
            return Err(if stuck.is_empty() {
                error
            } else {
                Error::Environment(format!("{error} {stuck} could not be restored."))
            });
        }
        ways_back.extend(back.map(|back| (file, back)));
    }
    Ok(())
}

fn refuse(file: &Rewrite, problem: &str) -> Error {
    Error::Source { path: file.path.clone(), problem: problem.into() }
}

fn check(root: &Path, file: &Rewrite) -> Result<()> {
    check_unchanged(root, file)?;
    if fs::metadata(root.join(&file.path)).is_ok_and(|it| it.permissions().readonly()) {
        return Err(refuse(file, "it is read-only, so nothing was written. Make it writable"));
    }
    Ok(())
}

fn check_unchanged(root: &Path, file: &Rewrite) -> Result<()> {
    let path = root.join(&file.path);
    let is_direct = |path: &Path| path.canonicalize().is_ok_and(|real| real == path);
    let is_unchanged = match &file.before {
        Some(before) => is_direct(&path) && fs::read(&path).is_ok_and(|now| now == *before),
        None => path
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .is_some_and(|it| it != path && is_direct(it)),
    };
    is_unchanged.then_some(()).ok_or_else(|| {
        refuse(file, "it changed during the repair, so nothing was written. Run the repair again")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        files.iter().for_each(|(name, text)| fs::write(root.join(name), text).unwrap());
        (folder, root)
    }

    fn rewrite(path: &str, before: Option<&str>, after: Option<&str>) -> Rewrite {
        Rewrite { path: path.into(), before: before.map(Into::into), after: after.map(Into::into) }
    }

    fn contents(root: &Path) -> Vec<String> {
        let shown = |path: PathBuf| {
            format!(
                "{}={}",
                path.file_name().unwrap().display(),
                fs::read_to_string(&path).unwrap_or_default()
            )
        };
        let mut all: Vec<String> = root.read_dir().unwrap().map(|it| shown(it.unwrap().path())).collect();
        all.sort();
        all
    }

    #[test]
    fn a_write_that_fails_takes_back_those_before_it() {
        let files = [
            rewrite("a", Some("1"), Some("2")),
            rewrite("linked", Some("1"), Some("22")),
            rewrite("new/deep/b", None, Some("2")),
            rewrite("gone", Some("1"), None),
            rewrite("c", Some("1"), Some("2")),
        ];
        for failing in 0..files.len() {
            let (_folder, root) = project(&[("a", "1"), ("linked", "1"), ("gone", "1"), ("c", "1")]);
            fs::hard_link(root.join("linked"), root.join("twin")).unwrap();
            let (before, mut count) = (contents(&root), 0..);
            let put = |draft: Draft| match count.next() == Some(failing) {
                true => Err(std::io::ErrorKind::StorageFull.into()),
                false => draft.put_in_place(),
            };
            assert!(write_with(&root, &files, put).unwrap_err().to_string().contains("Free some disk space"));
            assert_eq!(contents(&root), before);
            write(&root, &files).unwrap();
            assert_eq!(contents(&root), ["a=2", "c=2", "linked=22", "new=", "twin=22"]);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn no_draft_shows_in_the_project_for_a_kill_to_leave_behind() {
        let (_folder, root) = project(&[("a", "1"), ("b", "1")]);
        let mut seen = Vec::new();
        let put = |draft: Draft| {
            seen.push(contents(&root).join(" "));
            draft.put_in_place()
        };
        let files = [rewrite("a", Some("1"), Some("2")), rewrite("c", None, Some("2"))];
        write_with(&root, &files, put).unwrap();
        assert_eq!(seen, ["a=1 b=1", "a=2 b=1"]);
        assert_eq!(contents(&root), ["a=2", "b=1", "c=2"]);
    }

    #[test]
    fn a_new_secret_is_hidden_and_a_line_of_the_users_stays() {
        regreen_core::secrets::learn(|known| known.add_value("Zq8vLm2Xw9Rt4Kp7"));
        let (_folder, root) = project(&[("sketch", "mine Zq8vLm2Xw9Rt4Kp7\n")]);
        replace(&root.join("sketch"), "mine Zq8vLm2Xw9Rt4Kp7\nnew Zq8vLm2Xw9Rt4Kp7\n").unwrap();
        write_new([root.join("sketch"), root.join("spec")], "Zq8vLm2Xw9Rt4Kp7").unwrap();
        assert_eq!(contents(&root), ["sketch=mine Zq8vLm2Xw9Rt4Kp7\nnew [redacted]\n", "spec=[redacted]"]);
    }
}
