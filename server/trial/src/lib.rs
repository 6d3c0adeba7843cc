//! Snapshots, trial trees, the sandbox, test runners and warm workers: all that runs a project's tests.
//! Nothing here ever runs in, or writes to, the user's own tree.

#[cfg(windows)]
compile_error!("regreen does not run on Windows. Install it in WSL, and open your project there.");

mod agent;
mod cache;
mod cancel;
mod cold;
mod command;
mod error;
mod grafted;
mod grounding;
mod lab;
mod log;
mod mirror;
mod observation;
mod poll;
mod process;
mod python;
mod report;
mod runner;
mod sandbox;
mod scenario;
mod settings;
mod snapshot;
mod spare;
mod switched;
mod tool;
mod toolchain;
mod tree;
mod value;
mod worker;
mod workspace;

pub use agent::{Outing, Program, Visit};
pub use cache::{cache_folder, check_room, config_folder, kept_folder, state_folder};
pub use cancel::Cancel;
pub use cold::{Ending, ForkServer, Job, Limits, Run, Watcher};
pub use command::{Commands, Coverage};
pub use error::{Error, Result};
pub use grafted::Graft;
pub use grounding::{Addition, Grounded, Looked, Standing};
pub use lab::{Lab, withheld_variables};
pub use log::timed;
pub use observation::{Clues, ExpectedException, Lines, Observation, Observed, Scope, TypeInfo};
pub use poll::{Input, Seeds, Step, Words};
pub use report::{Cause, Collection, Complaint, Failure, Frame, Status, Stray, TestInfo, TestResult};
pub use runner::{Runner, detect_runner};
pub use sandbox::{IN_A_TRIAL, Level, Sandbox};
pub use scenario::{
    Action, Answered, Compiled, CompiledScenario, Departures, Fact, Generated, Mistake, Origin, Place, Verb,
};
pub use settings::{GateSettings, Lent, RunnerChoice, Settings, optional_seconds, read_settings, seconds};
pub use snapshot::{Change, LARGEST_SOURCE, Snapshot, SourceFile};
pub use tool::Said;
pub use toolchain::{Found, survey};
pub use value::Value;
pub use worker::{
    Batch, Calibration, Confirmation, Control, ObserveRequest, Plan, PlannedTest, ProbeRequest, Row,
    Screened, Trouble, Unit, Verdict, Worker,
};
pub use workspace::{Workspace, real_path};
