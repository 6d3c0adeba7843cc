//! A patch's files as the history keeps them: without the secrets that stand in them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use regreen_core::digest;
use regreen_core::secrets::redact;
use regreen_memory::{Applied, KeptFile, Splice};
use similar::{Algorithm, DiffTag, capture_diff_slices};

fn lines(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Only the bytes that change, and a digest of all that they were verified with.
pub(crate) fn kept_file(file: &Applied) -> KeptFile {
    let (old, new) = (lines(file.before.as_deref().unwrap_or_default()), lines(&file.after));
    let changes =
        capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().filter(|it| it.tag() != DiffTag::Equal);
    let splice = |change: similar::DiffOp| {
        let (removed, added) = (old[change.old_range()].concat(), new[change.new_range()].concat());
        let head = removed.iter().zip(&added).take_while(|(a, b)| a == b).count();
        let tail =
            removed[head..].iter().rev().zip(added[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let start: usize = old[..change.old_range().start].iter().map(|line| line.len()).sum();
        Splice {
            range: start + head..start + removed.len() - tail,
            bytes: added[head..added.len() - tail].into(),
        }
    };
    KeptFile {
        path: file.path.clone(),
        digest: file.before.as_deref().map(digest),
        splices: changes.map(splice).collect(),
        secret_lines: secret_lines(&file.after),
    }
}

/// `None` if the file is no longer what was verified.
pub(crate) fn made_in(root: &Path, file: &KeptFile) -> Option<Applied> {
    let before =
        Some(fs::read(root.join(&file.path)).ok()).filter(|it| it.as_deref().map(digest) == file.digest)?;
    let mut after = before.clone().unwrap_or_default();
    for Splice { range, bytes } in file.splices.iter().rev() {
        after.get(range.clone())?;
        after.splice(range.clone(), bytes.iter().copied());
    }
    Some(Applied { path: file.path.clone(), before, after })
}

/// The first of the files that the targets ran which is no longer as it was.
pub(crate) fn changed_file<'p>(root: &Path, grounds: &'p [(String, String)]) -> Option<&'p str> {
    let has_changed =
        |(path, then): &&(String, String)| !fs::read(root.join(path)).is_ok_and(|now| digest(&now) == *then);
    grounds.iter().find(has_changed).map(|(path, _)| &**path)
}

fn mask(line: &[u8]) -> Vec<u8> {
    format!("[redacted line {}]\n", digest(line)).into()
}

fn secret_lines(content: &[u8]) -> Vec<String> {
    let redacted = redact(&String::from_utf8_lossy(content));
    let pairs = lines(content).into_iter().zip(redacted.split_inclusive('\n'));
    pairs.filter(|(own, shown)| String::from_utf8_lossy(own) != *shown).map(|(own, _)| digest(own)).collect()
}

/// A line with a secret goes by its digest. One that the patch changes stays, since `undo` could find it nowhere else.
pub(crate) fn masked(file: &Applied, kept: &[KeptFile]) -> Applied {
    let secret: HashSet<&String> =
        kept.iter().filter(|it| it.path == file.path).flat_map(|it| &it.secret_lines).collect();
    with_lines(file, |line| if secret.contains(&digest(line)) { mask(line) } else { line.into() })
}

/// Finds those lines again in the file as it is now.
pub(crate) fn unmasked(file: Applied, now: &[u8]) -> Applied {
    let known: HashMap<Vec<u8>, &[u8]> = lines(now).into_iter().map(|line| (mask(line), line)).collect();
    with_lines(&file, |line| known.get(line).map_or(line, |it| it).into())
}

fn with_lines(file: &Applied, change: impl Fn(&[u8]) -> Vec<u8>) -> Applied {
    let changed = |content: &[u8]| lines(content).into_iter().flat_map(&change).collect();
    Applied {
        path: file.path.clone(),
        before: file.before.as_deref().map(changed),
        after: changed(&file.after),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_kept_without_the_secret_between_its_edits_and_comes_back_whole() {
        regreen_core::secrets::learn(|known| known.add_value("Zq8vLm2Xw9Rt4Kp7"));
        let text =
            |first, last| format!("a = {first}\r\nkey = 'Zq8vLm2Xw9Rt4Kp7'\r\nb = {last}").into_bytes();
        let file = Applied { path: "a.py".into(), before: Some(text("1", "22")), after: text("111", "2") };
        let (folder, kept, hidden) =
            (tempfile::tempdir().unwrap(), kept_file(&file), masked(&file, &[kept_file(&file)]));
        assert_eq!(Vec::from_iter(kept.splices.iter().map(|it| &it.bytes[..])), [&b"11"[..], b""]);
        assert!(
            !String::from_utf8_lossy(&[hidden.before.clone().unwrap(), hidden.after.clone()].concat())
                .contains("Zq8v")
        );
        assert_eq!(unmasked(hidden, &file.after), file);
        assert_eq!(made_in(folder.path(), &kept), None);
        fs::write(folder.path().join("a.py"), text("1", "22")).unwrap();
        assert_eq!(made_in(folder.path(), &kept), Some(file));
    }
}
