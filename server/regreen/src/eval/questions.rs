//! Answering a repair's questions as the true fix would, in a copy of the project.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use regreen_trial::{Cancel, Change, Error, Job, Lab, Result, Workspace};
use serde_json::{Value as Json, json};

const MOST_QUESTIONS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(60);

/// The last repair, and how many questions were put on the way to it. `repair` gets a workspace and a state folder.
pub(super) fn answer_all(
    lab: &Lab,
    tests: &[String],
    fix: &[Change],
    repair: impl Fn(&Workspace, &Path) -> Result<Json>,
    cancel: &Cancel,
) -> Result<(Json, usize)> {
    let scratch = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let (root, state) = (scratch.path().join("project"), scratch.path().join("state"));
    run(Command::new("cp").arg("-Rp").args([&lab.workspace().root, &root]))?;
    let workspace = Workspace { root, ..lab.workspace().clone() };
    let (mut last, mut asked) = (repair(&workspace, &state)?, 0);
    while let Some(id) = last["question"]["id"].as_str().filter(|_| asked < MOST_QUESTIONS) {
        let question = &last["question"];
        let results: Json =
            question["choices"].as_array().into_iter().flatten().map(|it| it["result"].clone()).collect();
        let request = json!({ "mode": "judge", "step": "choose", "module": question["module"], "input": question["input"], "results": results });
        let reply = lab.ask(
            &Job { files: tests.to_vec(), changes: fix.to_vec(), ..Job::default() },
            request,
            PATIENCE,
            cancel,
        )?;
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
