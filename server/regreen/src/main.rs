//! regreen's command line. It starts the language server and the MCP server too.

mod agent_tool;
mod annotations;
mod answer;
mod arguments;
mod bar;
mod case;
mod demo;
mod doctor;
mod eval;
mod evidence;
mod gate;
mod graph;
mod history;
mod hook;
mod input;
mod keys;
mod log;
mod markdown;
mod output;
mod printed;
mod projects;
mod question;
mod repair;
mod screen;
mod signals;
mod sketch;
mod spec;
mod test_list;
mod text;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use regreen_api::json;
use regreen_core::{Error, Result};

use crate::answer::{Answer, COULD_NOT_RUN, INTERRUPTED, status_of};
use crate::arguments::{Arguments, Command, Common};
use crate::bar::Bar;
use crate::output::{print, print_json, tell};
use crate::projects::wherever_red;
use crate::signals::on_signals;

fn main() -> ExitCode {
    log::start();
    let Arguments { command, common } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // An agent would take the usual status for an order to go on, again and again.
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--hook") => {
            tell(error.to_string().trim());
            return ExitCode::FAILURE;
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            return fail(
                &Error::Usage(error.to_string().trim().trim_start_matches("error: ").to_owned()),
                true,
            );
        }
        Err(error) => error.exit(),
    };
    let answer = match command {
        Command::Lsp { .. } => return regreen_lsp::serve(common.python),
        Command::Mcp => return regreen_mcp::serve(common.options()),
        Command::Gate(arguments) if arguments.tree.hook => return hook::run(&arguments, &common),
        Command::Watch => {
            return common
                .in_one_project()
                .and_then(|it| watch::run(&it))
                .map_or_else(|error| fail(&error, common.json), |()| INTERRUPTED.into());
        }
        Command::AgentTool(command) => return agent_tool::run(command),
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

fn run(command: Command, common: Common) -> Result<Answer> {
    match command {
        Command::Lsp { .. } | Command::Mcp | Command::Watch | Command::AgentTool(_) => {
            unreachable!("a server gives no answer")
        }
        Command::Completions { shell } => Ok(printed::completions(shell)),
        Command::Schema => Ok(printed::schema()),
        Command::Repair(arguments) => {
            wherever_red(&arguments.tests, &common, |it| repair::repair(&arguments, it))
        }
        Command::Gate(arguments) => gate::run(&arguments, &common),
        Command::UpdateTest { tests, apply } => {
            wherever_red(&tests, &common, |it| repair::update_test(&tests, apply, it))
        }
        Command::Answer { question, choice } => question::answer(&question, &choice, &common),
        Command::Case(command) => case::run(&command, &common.in_one_project()?),
        Command::Sketch(command) => sketch::run(&command, &common.in_one_project()?),
        Command::History(arguments) => history::history(&arguments, &common),
        Command::Apply { run, guess } => history::apply(run, guess, &common),
        Command::Undo { keep } => history::undo(keep, &common),
        Command::Locate { tests } => wherever_red(&tests, &common, |it| locate(&tests, it)),
        Command::Spec(command) => spec::run(&command, &common),
        Command::Tests { file } => test_list::list(file.as_deref(), &common),
        Command::Graph(arguments) => graph::query(&arguments, &common),
        Command::Demo => demo::run(&common, on_signals()),
        Command::Doctor => doctor::run(&common.options(), &on_signals()),
        Command::Eval(arguments) => eval::run(&arguments, &common),
    }
}

fn locate(tests: &[String], common: &Common) -> Result<Answer> {
    let report = regreen_api::locate(&common.request(tests)?, &Bar::new())?;
    Ok(Answer { text: text::locate(&report), json: json::locate(&report), status: status_of(&report) })
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    if as_json {
        print_json(json::error(error));
    } else {
        tell(&text::error(error));
    }
    if matches!(error, Error::Cancelled) { INTERRUPTED } else { COULD_NOT_RUN }.into()
}
