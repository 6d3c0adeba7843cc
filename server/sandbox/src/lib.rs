//! Starting a process so that it cannot harm the user's files, and ending it with all that it has started.
//! Nothing here knows what the process does.

mod isolation;
mod process;
mod programs;

pub use isolation::{Confinement, IN_A_TRIAL, Level, Sandbox};
pub use process::{Process, Received, output_of, time_to_succeed};
pub use programs::installed;
