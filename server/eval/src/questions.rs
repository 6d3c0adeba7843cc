//! Answering a repair's questions as the true fix would, in a copy of the project.

use std::path::Path;
use std::process::{Command, Stdio};

use regreen_backend::{Backend, Job};
use regreen_core::{Cancel, Error, Result};
use regreen_workspace::{Change, Workspace};
use serde_json::{Value as Json, json};

use crate::options::scratch_folder;

const MOST_QUESTIONS: usize = 5;

/// The last repair, and how many questions were put on the way to it. `repair` gets a workspace and a state folder.
pub(super) fn answer_all(
    backend: &dyn Backend,
    tests: &[String],
    fix: &[Change],
    repair: impl Fn(&Workspace, &Path) -> Result<Json>,
    cancel: &Cancel,
) -> Result<(Json, usize)> {
    let scratch = scratch_folder()?;
    let (root, state) = (scratch.path().join("project"), scratch.path().join("state"));
    run(Command::new("cp").arg("-Rp").args([&backend.workspace().root, &root]))?;
    let workspace = Workspace { root, ..backend.workspace().clone() };
    let (mut last, mut asked) = (repair(&workspace, &state)?, 0);
    while let Some(id) = last["question"]["id"].as_str().filter(|_| asked < MOST_QUESTIONS) {
        let question = &last["question"];
        let results: Json =
            question["choices"].as_array().into_iter().flatten().map(|it| it["result"].clone()).collect();
        let request = json!({  "step": "choose", "module": question["module"], "input": question["input"], "results": results });
        let reply = backend
            .ask_the_judge(
                &Job { files: tests.to_vec(), changes: fix.to_vec(), ..Job::default() },
                request,
                cancel,
            )?
            .unwrap_or_default();
        asked += 1;
        let Some(choice) = reply["choice"].as_str().filter(|choice| *choice != "skip") else { break };
        let program = std::env::current_exe().map_err(Error::io("find", Path::new("regreen")))?;
        run(Command::new(program)
            .args(["answer", id, choice, "--root"])
            .arg(&workspace.root)
            .env("XDG_STATE_HOME", &state))?;
        last = repair(&workspace, &state)?;
    }
    Ok((last, asked))
}

fn run(command: &mut Command) -> Result<()> {
    let output =
        command.stdin(Stdio::null()).output().map_err(Error::io("start", command.get_program().as_ref()))?;
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| Error::Usage(String::from_utf8_lossy(&output.stderr).into_owned()))
}
