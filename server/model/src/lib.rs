//! Models and agents: the user's settings, providers, prompts, and replies as edits. Nothing here runs a test, and
//! only `http` reaches the network.

mod agent;
mod answer;
mod budget;
mod config;
mod conversation;
mod endpoint;
mod fault;
mod helpers;
mod http;
mod models;
mod presets;
mod prompt;
mod protocol;
mod provider;
mod recording;
mod relay;
mod reply;

pub use agent::Agent;
pub use answer::{Ending, Reply};
pub use budget::{Account, Spent};
pub use config::{Config, MOST_CANDIDATES, Osv, Role};
pub use conversation::STEPS;
pub use endpoint::Endpoint;
pub use fault::Fault;
pub use helpers::{Helper, helpers_on_this_machine};
pub use http::post_json;
pub use models::{Models, Question};
pub use prompt::{Part, Prompt, Response, Template, Turn};
pub use recording::Recording;
pub use relay::{NoAnswer, Relay};
pub use reply::{Files, Proposal, feature_in, fenced_in, read_diff, read_edits, with_definitions};
