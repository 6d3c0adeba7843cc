//! The command line.

pub mod arguments;
mod bar;
mod case;
mod demo;
mod doctor;
mod graph;
mod help;
mod history;
pub mod json;
mod markdown;
mod options;
pub mod output;
mod project;
mod question;
mod repair;
mod sketch;
mod spec;
mod tests;
pub mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use regreen_repair::{Outcome, Report, Request, Selector};
use regreen_trial::{Cancel, Error, Result, Workspace};
use serde_json::Value as Json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use arguments::{Arguments, Command, Common};
use bar::Bar;
use output::{print, print_json, tell};

const COULD_NOT_RUN: u8 = 2;
const INTERRUPTED: u8 = 130;

/// A command's result, for a person and for a program.
pub struct Answer {
    pub text: String,
    pub json: Json,
    pub status: u8,
}

pub fn main() -> ExitCode {
    let Arguments { command, common } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            return fail(
                &Error::Usage(error.to_string().trim().trim_start_matches("error: ").to_owned()),
                true,
            );
        }
        Err(error) => error.exit(),
    };
    let answer = match command {
        Command::Lsp { .. } => return crate::lsp::serve(common.python),
        Command::Mcp => return crate::mcp::serve(common),
        command => run(command, common.clone()),
    };
    match answer {
        Ok(answer) => {
            if common.json {
                print_json(answer.json)
            } else {
                print(&answer.text)
            }
            answer.status.into()
        }
        Err(error) => fail(&error, common.json),
    }
}

pub fn run(command: Command, common: Common) -> Result<Answer> {
    match command {
        Command::Lsp { .. } | Command::Mcp => unreachable!("a server gives no answer"),
        Command::Completions { shell } => Ok(help::completions(shell)),
        Command::Schema => Ok(help::schema()),
        Command::Repair(arguments) => repair::repair(&arguments, &common),
        Command::Gate(arguments) => repair::gate(&arguments, &common),
        Command::UpdateTest { tests, apply } => repair::update_test(&tests, apply, &common),
        Command::Answer { question, choice } => question::answer(&question, &choice, &common),
        Command::Case(command) => case::run(&command, &common),
        Command::Sketch(command) => sketch::run(&command, &common),
        Command::History(arguments) => history::history(&arguments, &common),
        Command::Apply { run, guess } => history::apply(run, guess, &common),
        Command::Undo { keep } => history::undo(keep, &common),
        Command::Locate { tests } => locate(&tests, &common),
        Command::Spec(command) => spec::run(&command, &common),
        Command::Tests { file } => tests::list(file.as_deref(), &common),
        Command::Graph(arguments) => graph::query(&arguments, &common),
        Command::Demo => demo::run(&common, on_signals()),
        Command::Doctor => {
            workspace(&[], &common).and_then(|workspace| doctor::run(&workspace, &on_signals()))
        }
        Command::Eval(arguments) => crate::eval::run(&arguments, common.python.as_deref(), &on_signals()),
    }
}

fn locate(tests: &[String], common: &Common) -> Result<Answer> {
    let report = regreen_repair::locate(&request(tests, common)?, &Bar::new())?;
    Ok(Answer { text: text::locate(&report), json: json::locate(&report), status: status_of(&report) })
}

fn status_of(report: &Report) -> u8 {
    u8::from(matches!(
        report.outcome,
        Outcome::NotRepaired | Outcome::Unconfirmed | Outcome::Flaky | Outcome::Rejected
    ))
}

fn request(tests: &[String], common: &Common) -> Result<Request> {
    let workspace = workspace(tests, common)?;
    let here = current_folder()?;
    let folders = [&here, &workspace.root].map(PathBuf::as_path);
    let folders = if common.root.is_some() { [folders[1], folders[0]] } else { folders };
    let selectors =
        tests.iter().map(|test| Selector::parse(test, &workspace, &folders)).collect::<Result<_>>()?;
    Request::new(workspace, selectors, common.cancel())
}

fn workspace(tests: &[String], common: &Common) -> Result<Workspace> {
    let here = current_folder()?;
    let first_test = tests.first().and_then(|test| Selector::path_in(test, &[&here]));
    let mut workspace = match &common.root {
        Some(root) => Workspace::at(root)?,
        None => Workspace::around(first_test.as_ref().unwrap_or(&here), Some(&here))?,
    };
    use_python(&mut workspace, common.python.as_deref());
    Ok(workspace)
}

/// A path on the command line is from the current folder, unlike one in the settings.
pub fn use_python(workspace: &mut Workspace, python: Option<&Path>) {
    if let Some(python) = python {
        let absolute = std::path::absolute(python).ok().filter(|_| python.components().count() > 1);
        workspace.settings.python = absolute.or(Some(python.to_owned()));
    }
}

fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(Error::io("open", Path::new("the current folder")))
}

impl Common {
    fn cancel(&self) -> Cancel {
        self.cancel.clone().unwrap_or_else(on_signals)
    }
}

/// A first signal cancels the work. A second ends regreen at once, and its watchdogs end the rest.
fn on_signals() -> Cancel {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the signal still ends regreen, only less politely.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED.into(), cancel.flag());
        let _ = signal_hook::flag::register(signal, cancel.flag());
    }
    cancel
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    if as_json {
        print_json(json::error(error));
    } else {
        tell(&text::error(error));
    }
    if matches!(error, Error::Cancelled) { INTERRUPTED } else { COULD_NOT_RUN }.into()
}
