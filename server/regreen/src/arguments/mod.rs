//! The command line's grammar.

mod help;
mod options;
mod rules;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;
use regreen_api::{ProjectOptions, Request, Shard};
use regreen_core::Result;

use crate::signals::on_signals;
use options::{Effort, Model, Reference, Sources, Tree};

pub(crate) use rules::{CaseCommand, SketchCommand};

/// Repairs the failing test under the cursor.
#[derive(Parser)]
#[command(name = "regreen", version, after_help = help::EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The project's folder [default: the project around the test, or around the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Print exactly one JSON object, errors included
    #[arg(long, global = true)]
    pub json: bool,
    /// Show all the evidence, and not just one screen of it
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// The interpreter to run tests with [default: the project's own]
    #[arg(long, global = true, value_name = "PATH")]
    pub python: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    OneScreen,
    Verbose,
}

impl Common {
    pub fn detail(&self) -> Detail {
        if self.verbose { Detail::Verbose } else { Detail::OneScreen }
    }

    pub fn options(&self) -> ProjectOptions {
        ProjectOptions { root: self.root.clone(), python: self.python.clone() }
    }

    pub fn within(&self, project: ProjectOptions) -> Self {
        Self { root: project.root, ..self.clone() }
    }

    pub fn in_one_project(&self) -> Result<Self> {
        Ok(self.within(self.options().one_project(&[])?))
    }

    /// Whether a person is there to answer.
    pub fn can_ask(&self) -> bool {
        !self.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
    }

    /// One that Ctrl-C cancels.
    pub fn request(&self, tests: &[String]) -> Result<Request> {
        self.options().request(tests, on_signals())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Find a patch that turns red tests green, and verify it with the whole suite
    #[command(after_help = help::REPAIR)]
    Repair(Repair),
    /// Judge the working tree, or anyone's diff: does it break, weaken or cheat a test?
    #[command(after_help = help::GATE)]
    Gate(Gate),
    /// Rerun the tests that each save can reach, and repair what turns red. Writes nothing
    Watch,
    /// Answer a repair's question; the answer gates every later patch
    Answer {
        /// The id that the repair printed
        question: String,
        /// A choice's number, `none` or `skip`
        choice: String,
    },
    /// List, add, approve and reject the cases that gate patches
    #[command(subcommand, after_help = help::CASE)]
    Case(CaseCommand),
    /// Show the project's rules, or write code afresh from them
    #[command(subcommand)]
    Sketch(SketchCommand),
    /// List past runs, or show one
    History(History),
    /// Write the patch of an earlier repair, or one of its guesses
    Apply {
        /// The run's number in `regreen history` [default: the last repair]
        run: Option<i64>,
        /// The guess that you chose, from 1
        #[arg(long, value_name = "N")]
        guess: Option<usize>,
    },
    /// Take back the patch that was written last, and do not offer it again
    Undo {
        /// Hold nothing against the patch
        #[arg(long)]
        keep: bool,
    },
    /// Make a red test expect what the code gives now. This is no repair
    UpdateTest {
        /// `path:line`, a test file or the runner's id [default: whatever is red]
        #[arg(value_name = "TEST")]
        tests: Vec<String>,
        /// Write the change
        #[arg(long)]
        apply: bool,
    },
    /// Rank the statements that could hold the fault
    Locate {
        /// `path:line`, a test file or the runner's id [default: whatever is red]
        #[arg(value_name = "TEST")]
        tests: Vec<String>,
    },
    /// Infer, verify, approve and export executable specs
    #[command(subcommand, after_help = help::SPEC)]
    Spec(SpecCommand),
    /// List the tests by syntax, without running anything
    Tests {
        /// A file, a folder, an id, or `path:line` for the test on that line [default: the whole project]
        file: Option<String>,
    },
    /// Ask where something is defined, what uses it, and what is central
    #[command(after_help = help::GRAPH)]
    Graph(GraphArguments),
    /// Repair a built-in sample project in a temporary folder
    Demo,
    /// Show the runner, interpreter, sandbox and models that were found, and how to mend what is missing
    Doctor,
    /// Replay known fixes and score the results
    Eval(Eval),
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for clients that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
    /// Serve a coding agent over MCP, on standard input and output
    Mcp,
    /// The tools of an agent that a repair has started
    #[command(subcommand, hide = true)]
    AgentTool(crate::agent_tool::Command),
    /// Print a shell's completion script
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Print the JSON schema of regreen.toml
    Schema,
}

#[derive(Args)]
pub struct Repair {
    /// `path:line`, a test file, the runner's id, or an approved case's file [default: whatever is red]
    #[arg(value_name = "TEST")]
    pub tests: Vec<String>,
    /// Write the patch, if its files have not changed meanwhile
    #[arg(long)]
    pub apply: bool,
    /// Verify the patch once more, and commit it to this new branch; the work tree stays as it is
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Write the spec, the evidence and the diff as Markdown
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub effort: Effort,
    #[command(flatten)]
    pub sources: Sources,
    /// Ask the model or agent even if the search finds a patch
    #[arg(long)]
    pub more: bool,
    /// Print what a model or agent would be sent, and send nothing
    #[arg(long, conflicts_with_all = ["apply", "record", "replay", "branch", "report"])]
    pub show_prompts: bool,
    /// Judge candidates by the project's tests alone
    #[arg(long)]
    pub no_spec: bool,
    #[command(flatten)]
    pub reference: Reference,
    /// Screen every candidate in a fresh process: far slower, with no warm worker
    #[arg(long)]
    pub cold: bool,
    /// Verify up to N further survivors [default: as many as idle cores can]
    #[arg(long, value_name = "N")]
    pub alternatives: Option<usize>,
    /// Of the failures' causes, repair only every Nth, from the Ith on
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct Gate {
    /// Tests that must pass [default: none; with --patch, whatever is red]
    #[arg(value_name = "TEST")]
    pub tests: Vec<String>,
    #[command(flatten)]
    pub tree: Tree,
    /// Judge a unified diff that is not yet applied, or `-` for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "Tree")]
    pub patch: Option<PathBuf>,
    /// Leave out the gate `spec`
    #[arg(long)]
    pub no_spec: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub reference: Reference,
}

#[derive(Args)]
pub struct History {
    /// A run's id [default: list the newest]
    pub run: Option<i64>,
    /// List at most N runs
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub limit: u32,
    /// Never offer this run's patch again
    #[arg(long, requires = "run")]
    pub reject: bool,
    /// Allow this run's patch again
    #[arg(long, requires = "run", conflicts_with = "reject")]
    pub forgive: bool,
}

#[derive(Subcommand)]
pub enum SpecCommand {
    /// Write what a red test expects as a Gherkin feature, and verify it
    Infer {
        /// `path:line`, a test file or the runner's id [default: whatever is red]
        #[arg(value_name = "TEST")]
        tests: Vec<String>,
        #[command(flatten)]
        model: Model,
        #[command(flatten)]
        reference: Reference,
    },
    /// Run a feature on the code as it is, and on a reference
    Check {
        file: PathBuf,
        #[command(flatten)]
        reference: Reference,
    },
    /// Check a feature and keep it in .regreen/specs, where it gates repairs
    Approve {
        file: PathBuf,
        #[command(flatten)]
        reference: Reference,
    },
    /// Write a feature as a test for the project's runner
    Export {
        file: PathBuf,
        /// Where to write it [default: beside the tests]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct GraphArguments {
    #[command(subcommand)]
    pub query: GraphQuery,
    /// Draw the neighbourhood in Graphviz's DOT language
    #[arg(long, global = true)]
    pub dot: bool,
    /// Follow at most N edges [default: all in a blast radius, 1 around a definition]
    #[arg(long, global = true, value_name = "N")]
    pub depth: Option<u32>,
    /// Give at most N results [default: 20 for `central`, else all]
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<usize>,
    /// Leave out what matches only by name
    #[arg(long, global = true)]
    pub no_guesses: bool,
}

#[derive(Subcommand)]
pub enum GraphQuery {
    /// Where NAME is defined
    Definitions(Named),
    /// The files that define NAME
    Files(Named),
    /// What refers to NAME
    References(Named),
    /// All that a change to NAME could affect, tests included, the nearest first
    BlastRadius(Named),
    /// The files that most shortest paths pass through
    Central {
        /// Rank functions, classes and variables instead
        #[arg(long)]
        symbols: bool,
    },
}

#[derive(Args)]
pub struct Named {
    /// `total`, `Cart.total`, `shop.cart.total`, `cart.py::total`, a file, `path:line` or `path:line:column`
    pub name: String,
}

#[derive(Args)]
pub struct Eval {
    /// A JSON file that lists the cases
    pub manifest: PathBuf,
    #[command(flatten)]
    pub effort: Effort,
    #[command(flatten)]
    pub sources: Sources,
    /// How many times to time each repaired case
    #[arg(long, value_name = "N", default_value = "3")]
    pub repeats: NonZeroUsize,
    /// Also compare warm and cold verdicts on N candidates, spread over the cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub agreement: usize,
    /// Score the suspects instead of repairing, beside those of Ochiai alone
    #[arg(long)]
    pub locate: bool,
    /// Score the inferred specs instead of repairing: whether they fail on the bug and pass with the fix
    #[arg(long, conflicts_with = "locate")]
    pub specs: bool,
    /// Also repair each case with --no-spec, in turn with the usual repair
    #[arg(long, conflicts_with_all = ["locate", "specs"])]
    pub against_no_spec: bool,
    /// Give each true fix to the gates instead of repairing
    #[arg(long, conflicts_with_all = ["locate", "specs", "against_no_spec"])]
    pub gates: bool,
    /// Also answer each repair's questions as the true fix would, and score the patch that this leads to
    #[arg(long, conflicts_with_all = ["locate", "specs", "gates"])]
    pub answer: bool,
    /// Score the cause that each repair names, and whether it or `update-test` offers the true fix
    #[arg(long, conflicts_with_all = ["locate", "specs", "gates", "against_no_spec", "answer"])]
    pub causes: bool,
    /// Run only the cases whose name contains TEXT
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let read =
        |(index, count): (&str, &str)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? });
    let shard = text.split_once('/').and_then(read).filter(|it| (1..=it.count).contains(&it.index));
    shard.ok_or("expected I/N with I from 1 to N, such as 2/4")
}
