//! Running one case: the real command with an empty cache, timed beside cold runs of the same test file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use regreen_api::{Choice, Engine, sample_agreement};
use regreen_backend::{Backend, Detector, time_plain_run};
use regreen_backends::Installed;
use regreen_core::{Error, Result, cache_folder};
use regreen_workspace::{Change, Workspace};
use serde_json::Value as Json;

use crate::manifest::{Case, overlay};
use crate::options::{Options, scratch_folder};
use crate::scored::{Answered, Asked, Scored, Verdict, WithoutSpec, median};
use crate::{judge, questions};

pub(super) fn run(case: &Case, options: &Options, sample: usize, scored: &mut Scored) -> Result<()> {
    scored.outcome = "error".into();
    let scratch = scratch_folder()?;
    let (workspace, cancel) = (options.workspace_of(case)?, &options.cancel);
    let fix = overlay(&case.fix)?;

    let (first, seconds) = repair(case, &workspace, options, &[])?;
    let text = |value: &Json| value.as_str().map(String::from);
    scored.outcome = text(&first["outcome"]).unwrap_or_default();
    scored.detail = text(&first["message"]).unwrap_or_default();
    (scored.summary, scored.diff) = (text(&first["patch"]["summary"]), text(&first["patch"]["diff"]));
    scored.verification = text(&first["spec"]["verification"]);
    scored.candidates_tried = first["stats"]["candidates_tried"].as_u64().unwrap_or_default();
    (scored.question, scored.confidence) =
        (text(&first["question"]["text"]), text(&first["confidence"]["level"]));
    scored.asked = Asked::in_answer(&first);
    let targets: Vec<String> = first["targets"].as_array().into_iter().flatten().filter_map(text).collect();
    let mut files: Vec<String> =
        targets.iter().filter_map(|id| id.split("::").next()).map(String::from).collect();
    files.dedup();

    let backend = &*Installed.open(workspace.clone(), &scratch.path().join("judge"), cancel)?;
    let patch = changes_in(&first["patch"], backend)?;
    scored.doubt = text(&first["patch"]["doubt"]);
    let later_guesses = first["guesses"].as_array().into_iter().flatten().skip(1);
    let later_guesses = later_guesses.map(|guess| changes_in(guess, backend)).collect::<Result<Vec<_>>>()?;
    let mut runs = vec![(first, seconds)];
    let (mut cold, mut plain) = (Vec::new(), Vec::<(Json, f64)>::new());
    for repeat in 0..options.repeats.get() * usize::from(!files.is_empty()) {
        cold.extend(time_plain_run(backend, &files, &fix, cancel)?.map(|time| time.as_secs_f64()));
        if repeat > 0 && !patch.is_empty() {
            runs.push(repair(case, &workspace, options, &[])?);
        }
        if options.against_no_spec && plain.first().is_none_or(|(answer, _)| !answer["patch"].is_null()) {
            plain.push(repair(case, &workspace, options, &["--no-spec"])?);
        }
    }
    let stat = |answer: &Json, name: &str| answer["stats"][name].as_f64();
    let rate = |answer: &Json| {
        Some(stat(answer, "candidates_tried")? / stat(answer, "screening_seconds").filter(|s| *s > 0.0)?)
    };
    scored.seconds = median(runs.iter().map(|(_, seconds)| *seconds));
    scored.cold_seconds = median(cold.into_iter());
    scored.candidates_per_second_per_job = median(runs.iter().filter_map(|(answer, _)| rate(answer)));
    scored.static_gates_seconds =
        median(runs.iter().filter_map(|(answer, _)| stat(answer, "static_gates_seconds")));
    scored.peak_memory_mb =
        runs.iter().filter_map(|(answer, _)| stat(answer, "peak_memory_mb")).reduce(f64::max);

    let held_out = case.held_out.as_deref().map(overlay).transpose()?.unwrap_or_default();
    let judge = |patch: &[Change]| judge::judge(backend, &files, patch, &fix, &held_out, cancel);
    if !patch.is_empty() {
        (scored.verdict, scored.detail) = judge(&patch)?;
    }
    for guess in &later_guesses {
        if scored.verdict != Verdict::Correct && !scored.later_guess_is_correct {
            scored.later_guess_is_correct = judge(guess)?.0 == Verdict::Correct;
        }
    }
    if let Some((answer, _)) = plain.first() {
        let diff = text(&answer["patch"]["diff"]);
        let verdict = match &diff {
            None => Verdict::NoPatch,
            _ if diff == scored.diff => scored.verdict,
            _ => judge(&changes_in(&answer["patch"], backend)?)?.0,
        };
        let seconds = median(plain.iter().map(|(_, seconds)| *seconds));
        scored.without_spec = Some(WithoutSpec { verdict, diff, seconds, asked: Asked::in_answer(answer) });
    }
    if options.answers_questions {
        let mut answered = Answered {
            outcome: scored.outcome.clone(),
            verdict: scored.verdict,
            summary: scored.summary.clone(),
            questions: 0,
        };
        if scored.question.is_some() {
            let again = |copy: &Workspace, state: &Path| Ok(repair_in(state, case, copy, options, &[])?.0);
            let (last, questions) = questions::answer_all(backend, &files, &fix, again, cancel)?;
            let verdict = if last["patch"].is_null() {
                Verdict::NoPatch
            } else {
                judge(&changes_in(&last["patch"], backend)?)?.0
            };
            let outcome = text(&last["outcome"]).unwrap_or_default();
            answered = Answered { outcome, verdict, summary: text(&last["patch"]["summary"]), questions };
        }
        scored.answered = Some(answered);
    }
    if sample > 0 && !files.is_empty() {
        let agreement = sample_agreement(&options.request_for(case, scratch.path())?, sample)?;
        (scored.sampled, scored.sampled_passing) = (agreement.sampled, agreement.passing);
        let describe = |(summary, warm): (String, bool)| {
            format!("{summary}: {} only warm", if warm { "passes" } else { "fails" })
        };
        scored.disagreements = agreement.disagreements.into_iter().map(describe).collect();
    }
    Ok(())
}

/// The answer, and the seconds from the command's start to its exit.
fn repair(case: &Case, workspace: &Workspace, options: &Options, flags: &[&str]) -> Result<(Json, f64)> {
    let cache = scratch_folder()?;
    repair_in(cache.path(), case, workspace, options, flags)
}

fn repair_in(
    cache: &Path,
    case: &Case,
    workspace: &Workspace,
    options: &Options,
    flags: &[&str],
) -> Result<(Json, f64)> {
    let program = std::env::current_exe().map_err(Error::io("find", Path::new("regreen")))?;
    let settings = &workspace.settings;
    let mut command = Command::new(&program);
    command.args(["repair", "--json", "--root"]).arg(&workspace.root);
    command.args(settings.budget.map(|budget| format!("--budget={}", budget.as_secs_f64())));
    command.args(["--jobs", &settings.jobs().to_string(), "--seed", &options.seed.to_string()]).args(flags);
    command.args(sources(case, &options.sources));
    if let Some(python) = &settings.python {
        command.arg("--python").arg(python);
    }
    command.arg("--").args(&case.tests).current_dir(&workspace.root).stdin(Stdio::null());
    // Only regreen's cache starts empty. Go's would move with it, and the cold runs have theirs.
    let of_go = cache_folder().with_file_name("go-build");
    command.env("GOCACHE", std::env::var_os("GOCACHE").unwrap_or(of_go.into()));
    command.env("XDG_CACHE_HOME", cache).env("XDG_STATE_HOME", cache);
    let began = Instant::now();
    let output = command.output().map_err(Error::io("start", &program))?;
    let seconds = began.elapsed().as_secs_f64();
    let crashed = |_| {
        Error::Usage(format!(
            "regreen repair ended with {}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ))
    };
    let mut answer: Json = serde_json::from_slice(&output.stdout).map_err(crashed)?;
    // The first guess is scored as a patch is, and the outcome tells them apart.
    if let Some(guess) = answer["guesses"].get(0).cloned() {
        answer["patch"] = guess;
    }
    Ok((answer, seconds))
}

/// Only flags turn a model on here, so that a benchmark never runs up a bill by itself.
fn sources(case: &Case, choice: &Choice) -> Vec<String> {
    let mut engines = choice.engines.clone();
    if engines.is_empty() {
        engines.push(Engine::Search);
        engines.extend((choice.model.is_some() || choice.replay.is_some()).then_some(Engine::Model));
        engines.extend(choice.agent.is_some().then_some(Engine::Agent));
    }
    let own = |folder: &Option<PathBuf>| {
        Some(std::path::absolute(folder.as_ref()?.join(&case.name)).ok()?.display().to_string())
    };
    let engines = engines.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(",");
    let flags = [
        ("engine", Some(engines)),
        ("model", choice.model.clone()),
        ("agent", choice.agent.clone()),
        ("record", own(&choice.record)),
        ("replay", own(&choice.replay)),
    ];
    flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect()
}

fn changes_in(patch: &Json, backend: &dyn Backend) -> Result<Vec<Change>> {
    let change = |file: &Json| {
        backend
            .snapshot()
            .change(file["file"].as_str().unwrap_or_default(), file["text"].as_str().unwrap_or_default())
    };
    patch["files"].as_array().into_iter().flatten().map(change).collect()
}
