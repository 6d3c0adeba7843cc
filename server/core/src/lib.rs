//! What every other crate needs: errors, cancelling, the budget, settings, secrets, and the plain values that
//! describe a test's result. It starts no process, and depends on no crate of ours.

mod cancel;
mod digest;
mod error;
mod folders;
mod log;
mod observation;
mod paths;
mod probe;
mod results;
mod scenario;
pub mod secrets;
mod settings;
mod shape;
mod test_id;
mod threads;
mod value;
mod words;

pub use cancel::Cancel;
pub use digest::{digest, digest_texts};
pub use error::{Error, Result};
pub use folders::{cache_folder, config_file, state_folder};
pub use log::timed;
pub use observation::{Observation, Observed, Scope, TypeInfo, ran_any};
pub use paths::{below, folder_of, path_in};
pub use probe::{ProbeRequest, Row, Unit};
pub use results::{
    Cause, Clues, Collection, Complaint, ExpectedException, Failure, Frame, Library, Lines, Status, Stray,
    TestInfo, TestResult,
};
pub use scenario::{Action, Fact, InlineTest, Origin, Place, Verb};
pub use settings::{
    Commands, GateSettings, Lent, Program, RunnerChoice, SETTINGS_FILE, Settings, Suite, glob,
    optional_seconds, read_settings, seconds,
};
pub use shape::Shape;
pub use test_id::{file_of, files_of, function_of, parts};
pub use threads::{joined, locked};
pub use value::Value;
pub use words::{counted, listed, words_in};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(windows)]
compile_error!("regreen does not run on Windows. Install it in WSL, and open your project there.");
