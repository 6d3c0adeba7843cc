//! The repair flow: reproduce, localize, screen, gate and rank. It knows no editor and no terminal.

mod agreement;
mod alone;
mod applying;
mod assist;
mod atlas;
mod audition;
mod baseline;
mod branch;
mod by_name;
mod causes;
mod children;
mod commanded;
mod conclusion;
mod diagnosis;
mod diff;
mod doubt;
mod engines;
mod expectation;
mod flow;
mod gates;
mod git;
mod green;
mod herald;
mod hindered;
mod jury;
mod learn;
mod localize;
mod memory;
mod observe;
mod obstacles;
mod outdated;
mod past;
mod patch;
mod plan;
mod probed;
mod radius;
mod recall;
mod report;
mod reproduce;
mod request;
mod rounds;
mod screening;
mod secrets;
mod selection;
mod selector;
mod sources;
mod specify;
mod splices;
mod survivors;
mod targets;
mod titles;
mod unsteady;
mod vote;

pub use agreement::{Agreement, sample_agreement};
pub use applying::{apply, apply_run, undo};
pub use assist::rebuild;
pub use audition::gate;
pub use branch::{Branch, Committed};
pub use causes::{Causes, Shard, repair_each_cause};
pub use engines::{Choice, Engine, Engines};
pub use expectation::update_expectation;
pub use flow::{infer_spec, locate, prompts, repair, run_tests};
pub use learn::{Answer, Archive, Conflict, Curation, KeptCase, Review, Shelf, doubts_about, read_sketch};
pub use memory::{note_rejected, note_taken};
pub use outdated::Outdated;
pub use patch::{FilePatch, Patch};
pub use radius::{Affected, BlastRadius};
pub use recall::recalled_calls;
pub use regreen_audit::{Gate, GateStatus};
pub use report::{Attempt, Outcome, Rejection, Report, ShownPrompt, SpecReport, Stats, Suspect};
pub use request::{Progress, Request, Signals, Stage};
pub use selector::Selector;
pub use specify::{SpecFile, approve as approve_spec, check as check_spec, export as export_spec, vetoes};
pub use vote::{Confidence, Level, Question};

/// A thread's result. Its panic goes on in the thread that waits.
fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
