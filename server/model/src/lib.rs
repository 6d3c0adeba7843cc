//! Models and agents: the user's settings, providers, prompts, and replies as edits. Nothing here runs a test, and
//! only `http` reaches the network.

mod agent;
mod answer;
mod budget;
mod config;
mod endpoint;
mod fault;
mod http;
mod models;
mod prompt;
mod protocol;
mod provider;
mod recording;
mod relay;
mod reply;

pub use agent::Agent;
pub use answer::{Ending, Reply};
pub use budget::{Account, Spent};
pub use config::{Config, Osv, Role};
pub use endpoint::Endpoint;
pub use fault::Fault;
pub use http::post_json;
pub use models::{Models, Question};
pub use prompt::{Part, Prompt, Template};
pub use recording::Recording;
pub use relay::Relay;
pub use reply::{Files, Proposal, feature_in, fenced_in, read_diff, read_edits, with_definitions};
