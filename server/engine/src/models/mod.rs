//! Talking to models and agents: what may be sent, the sending itself, and the record of it.

mod agent;
mod client;
mod judge;
mod privacy;
mod text;

pub(crate) use agent::{AgentTask, TASK_TOKENS, ToolCall, ToolLink};
pub(crate) use client::{Errand, Exchange, LACKS_REPLIES, ModelClient, Transcript};
pub(crate) use privacy::Privacy;
pub(crate) use text::{fenced, plain};
