//! A patch must parse, and must add no type error. Most runners strip types without checking them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use regreen_backend::{Call, WorkDir};
use regreen_core::{Result, digest};
use regreen_syntax::Grammar;
use regreen_workspace::Change;

use super::Node;
use super::package::installed;

/// By the folder of a `tsconfig.json`, the errors that the unpatched code has.
#[derive(Default)]
pub(super) struct Known(Mutex<HashMap<String, Vec<String>>>);

pub(super) fn new_error(node: &Node, dir: &WorkDir, changes: &[Change]) -> Result<Option<String>> {
    let mut folders = BTreeSet::new();
    for (change, grammar) in changes
        .iter()
        .filter_map(|it| Some((it, Grammar::of(&it.path).filter(|it| it.family() == Grammar::JavaScript)?)))
    {
        if grammar.has_errors(&String::from_utf8_lossy(&change.content))
            && !grammar.has_errors(&dir.text(&change.path))
        {
            return Ok(Some(format!("{} does not parse", change.path)));
        }
        folders.extend(dir.home_of(&change.path, "tsconfig.json"));
    }
    for folder in folders {
        let mut after = errors(node, dir, folder)?;
        let mut known = node.type_errors.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !after.is_empty() && !known.contains_key(folder) {
            let unpatched = WorkDir::new(&dir.lab, &dir.cancel)?;
            unpatched.tree.reset(&[], &dir.cancel)?;
            known.insert(folder.into(), errors(node, &unpatched, folder)?);
        }
        for old in known.get(folder).into_iter().flatten() {
            after.iter().position(|it| unplaced(it) == unplaced(old)).map(|at| after.remove(at));
        }
        if let Some(new) = after.into_iter().next() {
            return Ok(Some(new));
        }
    }
    Ok(None)
}

fn errors(node: &Node, dir: &WorkDir, folder: &str) -> Result<Vec<String>> {
    let Some(compiler) = installed(&dir.lab.workspace().root.join(folder), "typescript", "tsc") else {
        return Ok(Vec::new());
    };
    let call = Call::new(&node.program, folder).args([compiler]).args(["--noEmit", "--pretty", "false"]);
    let memory = dir.tree.kept.join(format!("{}.tsbuildinfo", digest(folder.as_bytes())));
    let (_, mut lines) =
        dir.build(&call.clone().args(["--incremental", "--tsBuildInfoFile"]).args([memory]))?;
    // Old versions and some settings do not go with these options, and nothing is checked then.
    if lines.iter().any(|it| it.contains("error TS5")) {
        lines = dir.build(&call)?.1;
    }
    Ok(lines.into_iter().filter(|it| it.contains("error TS")).collect())
}

/// The file and the words, since a patch moves lines.
fn unplaced(error: &str) -> (&str, &str) {
    (error.split('(').next().unwrap_or_default(), error.split_once("error TS").map_or("", |(_, words)| words))
}
