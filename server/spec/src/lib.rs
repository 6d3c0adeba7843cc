//! Specs: reading and writing Gherkin, choosing scenarios, and keeping them. Nothing here runs a test.

mod callees;
mod choice;
mod gherkin;
mod spec;
mod steps;
mod store;
mod verdict;
mod weakening;
mod write;

pub use callees::functions_called;
pub use choice::choose;
pub use gherkin::{Problem, scenarios_in, with_usual_headings};
pub use spec::{Role, Scenario, Spec, is_feature, is_marked};
pub use steps::phrases;
pub use store::{FOLDER, Kept, Record, Store, Watched, file_name, project_of};
pub use verdict::{Checked, Outcome, State, Verification};
pub use weakening::{is_gherkin, weakening};
pub use write::{Draft, can_write, title};
