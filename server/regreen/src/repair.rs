//! `regreen repair` and `update-test`: the commands that end in a patch.

use std::path::Path;

use regreen_api::{Branch, Committed, Engines, Patch, Report, Request, Shard, json};
use regreen_core::{Error, Result};
use regreen_memory::History;
use serde_json::{Value as Json, json};

use crate::answer::{Answer, COULD_NOT_RUN, status_of};
use crate::arguments::Common;
use crate::bar::Bar;
use crate::keys::{Keyboard, confirm};
use crate::output::print;
use crate::{arguments, markdown, question, screen, text};

pub fn repair(arguments: &arguments::Repair, common: &Common) -> Result<Answer> {
    let mut request = common.request(&arguments.tests)?;
    arguments.effort.override_in(&mut request.workspace.settings);
    (request.cold, request.seed, request.alternatives) =
        (arguments.cold, arguments.effort.seed, arguments.alternatives);
    request.workspace.settings.specs &= !arguments.no_spec;
    request.reference = arguments.reference.revision.clone();
    request.engines = Engines::choose(&arguments.sources.choice())?;
    request.engines.more = arguments.more;
    if arguments.more && !request.engines.can_ask() {
        return Err(Error::Usage("--more asks a model or an agent. Pass --model or --agent too.".into()));
    }
    if arguments.show_prompts {
        let report = regreen_api::prompts(&request, &Bar::new())?;
        return Ok(Answer {
            text: text::prompts(&report),
            json: json::prompts(&report),
            status: status_of(&report),
        });
    }
    let branch =
        arguments.branch.as_ref().map(|name| Branch::prepare(&request.workspace, name)).transpose()?;
    arguments.report.as_deref().map(markdown::check_path).transpose()?;
    let run =
        || regreen_api::repair_each_cause(&request, arguments.shard.unwrap_or(Shard::WHOLE), &Bar::new());
    let (mut report, mut is_shown) = (run()?, false);
    while let Some(question) = report.question.as_ref().filter(|_| common.can_ask() && !is_shown) {
        print(&screen::repair(&report, common.detail()));
        match question::put(&request, &report, question)? {
            true => report = run()?,
            false => is_shown = true,
        }
    }
    request.cancel.check()?;
    let mut answer = answer(&report, &request.workspace.root, common);
    if is_shown {
        answer.text.clear();
    }
    let written = arguments.report.as_ref().map(|file| markdown::write(file, &report));
    match &report.patch {
        Some(patch) if arguments.apply || branch.is_some() => {
            if let Some(branch) = &branch {
                tell(&mut answer, commit(branch, &request, &report, patch), "branch");
            }
            if arguments.apply {
                apply(&request, &report, patch, &mut answer);
            }
        }
        _ if common.can_ask() && !arguments.apply && branch.is_none() => {
            print(&std::mem::take(&mut answer.text));
            match wish_of_the_user(&report, &request)? {
                Wish::Apply(patch) => apply(&request, &report, patch, &mut answer),
                Wish::UpdateTheTest => answer.text = update_test(&arguments.tests, false, common)?.text,
                Wish::Nothing => answer.text = screen::next_steps(&report),
            }
        }
        _ => answer.text += &screen::next_steps(&report),
    }
    written.into_iter().for_each(|written| tell(&mut answer, written, "report"));
    Ok(answer)
}

enum Wish<'r> {
    Apply(&'r Patch),
    UpdateTheTest,
    Nothing,
}

fn wish_of_the_user<'r>(report: &'r Report, request: &Request) -> Result<Wish<'r>> {
    let numbers = if report.guesses.len() > 1 { format!("1-{}", report.guesses.len()) } else { "1".into() };
    let is_open = report.outdated.is_some();
    let question = match (&report.patch, report.guesses.is_empty(), is_open) {
        (Some(_), ..) => "Apply this patch? [y/N]".into(),
        (None, false, false) => format!("Apply a guess? [{numbers}/N]"),
        (None, false, true) => format!("Fix the code with a guess, or update the test? [{numbers}/u/N]"),
        (None, true, true) => "Update the test? [y/N]".into(),
        (None, true, false) => return Ok(Wish::Nothing),
    };
    let key = Keyboard::take().ask(&format!("\n{question}"), &request.cancel)?;
    let guess = key.to_digit(10).and_then(|it| report.guesses.get((it as usize).checked_sub(1)?));
    Ok(match (key, report.patch.as_ref()) {
        ('y', Some(patch)) => Wish::Apply(patch),
        ('y', None) if report.guesses.is_empty() => Wish::UpdateTheTest,
        ('u', None) if is_open => Wish::UpdateTheTest,
        _ => guess.map_or(Wish::Nothing, Wish::Apply),
    })
}

pub fn answer(report: &Report, root: &Path, common: &Common) -> Answer {
    let text = screen::repair(report, common.detail());
    Answer { text, json: json::repair(report, root), status: status_of(report) }
}

pub fn apply(request: &Request, report: &Report, patch: &Patch, answer: &mut Answer) {
    let applied = regreen_api::apply(request, report.run, patch);
    let undo = if report.run.is_some() {
        " `regreen undo` takes it back and rejects it; with --keep it may be offered again."
    } else {
        ""
    };
    tell(answer, applied.map(|()| (format!("The patch was applied.{undo}"), true.into())), "applied");
}

/// Adds how a further step went. If it has failed, the patch is still shown, so that the work is not lost.
fn tell(answer: &mut Answer, outcome: Result<(String, Json)>, field: &str) {
    match outcome {
        Ok((sentence, value)) => {
            answer.text += &format!("\n{}\n", text::plain(&sentence));
            answer.json[field] = value;
        }
        Err(error) => {
            answer.text += &format!("\n{}\n", text::error(&error));
            json::mark_as_error(&mut answer.json, &error);
            answer.status = COULD_NOT_RUN;
        }
    }
}

fn commit(branch: &Branch, request: &Request, report: &Report, patch: &Patch) -> Result<(String, Json)> {
    let Committed { commit, carried, untracked } = branch.commit(request, report, patch, &Bar::new())?;
    // The branch is made, whether or not the history hears of it.
    let _ =
        report.run.map(|run| regreen_api::note_taken(&request.state, &request.workspace.root, run, patch));
    let mut sentence =
        format!("Verified once more, and committed to the branch {} as {}.", branch.name, &commit[..7]);
    if !carried.is_empty() {
        sentence += &format!(" The commit before it has your uncommitted changes to {}.", carried.join(", "));
    }
    let mut made = json!({ "name": branch.name, "commit": commit, "carried": carried });
    if !untracked.is_empty() {
        made["untracked"] = json!(untracked);
        sentence += &format!(
            " Its tests also need {}, which git does not track: `git add` what may be published.",
            untracked.join(", ")
        );
    }
    Ok((sentence, made))
}

pub fn update_test(tests: &[String], apply: bool, common: &Common) -> Result<Answer> {
    let request = common.request(tests)?;
    let report = regreen_api::update_expectation(&request, &Bar::new())?;
    let mut answer =
        Answer { text: text::update(&report), json: json::update(&report), status: status_of(&report) };
    let mut is_wanted = apply;
    if !apply && common.can_ask() && report.best_patch().is_some() {
        print(&std::mem::take(&mut answer.text));
        is_wanted = confirm("\nWrite this update?", &request.cancel)?;
    }
    match report.best_patch() {
        Some(patch) if is_wanted => {
            let run = regreen_memory::Run {
                command: "update-test".into(),
                outcome: report.outcome.name().into(),
                message: report.message.clone(),
                targets: report.targets.clone(),
                ..Default::default()
            };
            let run = History::open(&request.state, &request.workspace.root)
                .and_then(|it| it.record(&run, &[], &[]))
                .ok();
            let applied = regreen_api::apply(&request, run, patch);
            tell(&mut answer, applied.map(|()| ("The update was written.".into(), true.into())), "applied");
        }
        Some(_) => answer.text += "\nNothing was changed. Run again with --apply to update the test.\n",
        None => {}
    }
    Ok(answer)
}
