//! The test runners that regreen knows, each with the files that run inside its test process, and which of them a
//! project uses.

mod command;
mod detect;
#[cfg(test)]
mod fixture;
mod go;
mod java;
mod node;
mod python;
mod rust;
mod user_shell;

pub use detect::{Found, Installed, detect_runner, survey};
