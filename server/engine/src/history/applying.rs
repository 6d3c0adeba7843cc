//! Writing a patch so that it can be taken back, at once or later from the history.

use std::fs;
use std::path::Path;

use regreen_core::{Error, Result, cache_folder, counted, listed};
use regreen_memory::{Applied, Fate, History, KeptPatch, Run};
use regreen_workspace::{Rewrite, Workspace, read_diff, turn_in, write};

use crate::report::{Patch, changed_file, made_in, masked, unmasked};
use crate::request::Request;
use crate::snapshot::forget;

/// How far back the last repair is looked for, among runs of `gate`.
const MOST_RUNS: u32 = 500;

pub fn apply(request: &Request, run: Option<i64>, patch: &Patch) -> Result<()> {
    let (root, files) = (&request.workspace.root, patch.applied()?);
    let _alone = turn_in(root);
    let kept = patch.kept();
    if let Some(path) = changed_file(root, &kept.grounds) {
        return Err(Error::Usage(format!(
            "{path} changed during the repair, so nothing was written. Run the repair again."
        )));
    }
    let history = run.and_then(|run| Some((History::open(&request.state, root).ok()?, run)));
    write_and_note(root, history.as_ref().map(|(history, run)| (history, *run)), &kept, files)
}

/// Writes the patch of an earlier run, by default of the last repair, or one of its guesses, counted from 1.
pub fn apply_run(state: &Path, workspace: &Workspace, run: Option<i64>, guess: Option<usize>) -> Result<Run> {
    let root = &workspace.root;
    let (history, _alone) = (History::open(state, root)?, turn_in(root));
    let last = || {
        let found = history.runs(MOST_RUNS)?.into_iter().find(|it| it.command == "repair");
        found.ok_or_else(|| Error::NotFound("No repair has run here. Run `regreen repair` first.".into()))
    };
    let run = run.map_or_else(last, |id| history.run(id))?;
    let (id, patch) = (run.id, chosen(&run, guess)?);
    if history.last_applied()?.is_some_and(|(last, _)| last == id) {
        return Err(Error::Usage(format!(
            "A patch of run {id} is applied already. `regreen undo` takes it back."
        )));
    }
    let stale = |path: &str| {
        Error::Usage(format!(
            "{path} has changed since run {id}, so nothing was written. Run the repair again."
        ))
    };
    let files = match &patch.files[..] {
        [] => read_diff(workspace, patch.diff.as_bytes())?.applied(),
        files => {
            files.iter().map(|it| made_in(root, it).ok_or_else(|| stale(&it.path))).collect::<Result<_>>()?
        }
    };
    changed_file(root, &patch.grounds).map_or(Ok(()), |path| Err(stale(path)))?;
    write_and_note(root, Some((&history, id)), patch, files)?;
    history.run(id)
}

fn chosen(run: &Run, guess: Option<usize>) -> Result<&KeptPatch> {
    let (id, guesses) = (run.id, counted(run.guesses.len(), "guess"));
    let problem = match (guess, &run.patch) {
        (Some(number), _) if let Some(guess) = number.checked_sub(1).and_then(|at| run.guesses.get(at)) => {
            return Ok(guess);
        }
        (None, Some(patch)) if run.guesses.is_empty() => return Ok(patch),
        (_, None) if run.guesses.is_empty() => {
            format!("Run {id} offered no patch. `regreen history` shows those that did.")
        }
        _ if run.guesses.is_empty() => format!("Run {id} has a patch, and no guesses. Leave --guess out."),
        (Some(number), _) => format!("Run {id} has {guesses}, and no guess {number}. They count from 1."),
        _ => format!(
            "Run {id} confirmed no patch, and has {guesses}. Read them with `regreen history {id}`, and choose one with --guess, counting from 1."
        ),
    };
    Err(Error::Usage(problem))
}

/// What the patch replaces is kept first, in case regreen is killed.
fn write_and_note(
    root: &Path,
    run: Option<(&History, i64)>,
    patch: &KeptPatch,
    files: Vec<Applied>,
) -> Result<()> {
    let masked: Vec<Applied> = files.iter().map(|it| masked(it, &patch.files)).collect();
    let noted = run.filter(|(history, run)| history.take(*run, patch, &masked).is_ok());
    let rewrite = |Applied { path, before, after }| Rewrite { path, before, after: Some(after) };
    // The error that stopped the writing is the one to tell.
    write(root, &Vec::from_iter(files.into_iter().map(rewrite)))
        .inspect_err(|_| drop(noted.map(|(history, run)| history.settle(run, None))))
}

/// Takes back the last patch that was applied, and keeps later edits to its files. Gives its run.
pub fn undo(state: &Path, root: &Path, fate: Fate) -> Result<Run> {
    let (history, _alone) = (History::open(state, root)?, turn_in(root));
    let nothing = || {
        Error::NotFound(
            "There is nothing to undo: no patch that regreen wrote here is still in place.".into(),
        )
    };
    let (run, files) = history.last_applied()?.ok_or_else(nothing)?;
    let (mut rewrites, mut conflicts) = (Vec::new(), Vec::new());
    for file in files {
        let now = fs::read(root.join(&file.path)).ok();
        let Applied { path, before, after } = unmasked(file, now.as_deref().unwrap_or_default());
        match (now, before) {
            (now, before) if now == before => {}
            (Some(now), None) if now == after => {
                rewrites.push(Rewrite { path, before: Some(now), after: None })
            }
            (Some(now), Some(before)) => match diffy::merge_bytes(&after, &now, &before) {
                Ok(merged) => rewrites.push(Rewrite { path, before: Some(now), after: Some(merged) }),
                Err(_) => conflicts.push(path),
            },
            _ => conflicts.push(path),
        }
    }
    if !conflicts.is_empty() {
        return Err(Error::Usage(format!(
            "The patch's lines in {} have changed since, so nothing was undone. `regreen history {run}` shows the patch, to take back by hand.",
            listed(&conflicts)
        )));
    }
    write(root, &rewrites)?;
    history.settle(run, Some(fate))?;
    let run = history.run(run)?;
    forget(&cache_folder(), root, &run.targets);
    Ok(run)
}
