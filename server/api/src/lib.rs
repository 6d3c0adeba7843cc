//! What the fronts call: the engine's operations with the runners that are installed, questions to the graph, and the
//! JSON of their results. The terminal, the language server and the MCP server use this, and never each other.

mod doctor;
mod explore;
pub mod json;
mod project;

pub use regreen_backend::AgentTool;
pub use regreen_engine::*;

pub use doctor::{Health, examine};
pub use explore::{
    Detail, Explorer, GraphAnswer, GraphQuery, GraphQuestion, IndexedProject, NamedPlace, Row, Subject, dot,
    kind_name, query_graph, test_fields, tests_at, usage_name,
};
pub use project::{ProjectOptions, current_folder, new_request, use_python};
