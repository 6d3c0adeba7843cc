//! The repair flow: reproduce, localize, screen, gate and rank. It knows no editor and no terminal.

mod agreement;
mod assist;
mod atlas;
mod baseline;
mod conclusion;
mod diagnosis;
mod engines;
mod flow;
mod gates;
mod git;
mod judgement;
mod jury;
mod localize;
mod nearest_tests;
mod observe;
mod obstacles;
mod past;
mod patch;
mod plan;
mod radius;
mod recall;
mod report;
mod reproduce;
mod request;
mod rounds;
mod screening;
mod selector;
mod sources;
mod specify;
mod survivors;
mod targets;

pub use agreement::{Agreement, sample_agreement};
pub use engines::{Choice, Engine, Engines};
pub use flow::{infer_spec, locate, prompts, repair, run_tests};
pub use patch::{FilePatch, Patch};
pub use radius::{Affected, BlastRadius};
pub use recall::recalled_calls;
pub use report::{
    Attempt, Gate, GateStatus, Outcome, Rejection, Report, ShownPrompt, SpecReport, Stats, Suspect,
};
pub use request::{Progress, Request, Signals, Stage};
pub use selector::Selector;
pub use specify::{SpecFile, approve as approve_spec, check as check_spec, export as export_spec, vetoes};

/// A thread's result. Its panic goes on in the thread that waits.
fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
