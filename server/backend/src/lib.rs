//! The seam between the engine and a test runner: the traits [`Backend`] and [`Worker`], the trial trees that they
//! run in, and the parts that several backends share. Nothing here runs in, or writes to, the user's own tree.

mod agent;
mod backend;
pub mod conventions;
mod hindrance;
mod lab;
mod names;
mod plain_run;
pub mod reports;
mod run;
mod runner;
mod selector;
mod tool;
mod toolchain;
mod worker;

pub use agent::{AgentJob, AgentResult, AgentTool, Changed};
pub use backend::{
    Backend, ColdRun, Costs, Detector, FileRole, ForkServer, HashOrder, NameCheck, OtherSuites, Workers,
};
pub use hindrance::{Lack, Signs};
pub use lab::{Lab, TrialTree, private_database, refused_port, withheld_variables};
pub use names::{Addition, Grounded, Looked, Standing};
pub use plain_run::time_plain_run;
pub use reports::{junit, lcov};
pub use run::{Ending, Job, Limits, Run, Watcher};
pub use runner::Runner;
pub use selector::{Selection, Selector};
pub use tool::{Said, run_tool};
pub use toolchain::{
    Call, Comparer, Dialect, End, Fault, Harness, Insertion, Is, LONGEST_BUILD, MOST_RERUNS, Outcome,
    Servers, Session, Tally, TestRequest, Toolchain, ToolchainBackend, Variant, WorkDir, of, program,
};
pub use worker::{
    Answered, Batch, Calibration, Compiled, CompiledScenario, Confirmation, Control, Departures, Distance,
    Generated, Input, Inspector, Mistake, ObserveRequest, PerCandidate, Plan, PlannedTest, Returned,
    Scenarios, Screened, Seeds, Trouble, Verdict, Watched, Words, Worker,
};

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
