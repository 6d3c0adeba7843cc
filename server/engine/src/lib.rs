//! The repair itself. `pipeline.rs` calls the stages in order, and each stage has a module of its own.
//!
//! It reaches a project's tests only through [`regreen_backend::Backend`], and knows no language, runner, editor
//! or terminal.

mod assist;
mod confirm;
mod deliver;
mod diagnosis;
mod edits;
mod engines;
mod explain;
mod forerun;
mod gate;
mod generate;
mod hindered;
mod history;
mod index;
mod known_suite;
mod learn;
mod localize;
mod models;
mod operations;
mod patience;
mod pipeline;
mod progress;
mod referee;
mod report;
mod reproduce;
mod request;
mod resident;
mod retry;
mod rounds;
mod scheduler;
mod screen;
mod snapshot;
mod specify;
mod stored;

pub use assist::rebuild;
pub use engines::{Choice, Engine, Engines};
pub use history::{apply, apply_run, note_rejected, note_taken, note_taken_back, undo};
pub use known_suite::KnownSuite;
pub use learn::{Answer, Archive, Curation, Review};
pub use operations::{
    Agreement, Branch, Committed, Readiness, gate, infer_spec, locate, prompts, repair_each_cause, run_tests,
    sample_agreement, try_the_tests, update_expectation,
};
pub use pipeline::repair;
pub use progress::{Progress, Stage};
pub use referee::{Comparison, Reply, Stop, accept, begin_a_turn, gate_tree, judge_a_stop};
pub use report::{
    Affected, Attempt, BlastRadius, CauseKind, Causes, Confidence, FilePatch, Level, Outcome, Outdated,
    Patch, PossibleResult, Question, Rejection, Report, RootCause, ShownPrompt, SpecReport, Stats, Suspect,
    Topic, TreeFinding, TreeVerdict, Untested, View,
};
pub use request::{Request, Shard, Signals};
pub use resident::{Check, Foresight, RedTest, Resident};
pub use snapshot::recalled_calls;
pub use specify::{SpecFile, approve_spec, check_spec, export_spec, vetoes};
pub use stored::{Conflict, KeptCase, StoredCases, doubts_about, read_sketch};
