//! `regreen agent-tool`, which the script in an agent's tree starts.

use std::process::ExitCode;

use clap::Subcommand;
use regreen_api::AgentTool;

use crate::output::print;

#[derive(Subcommand)]
pub enum Command {
    /// Run the failing tests with your changes
    Test,
    /// Run every check that your changes must pass
    Gate,
    /// Show a definition in the unchanged code
    LookUp { name: String },
    /// List the references to a name in the unchanged code
    Uses { name: String },
    /// Serve these over MCP
    Mcp,
}

pub fn run(command: Command) -> ExitCode {
    let tool = match command {
        Command::Mcp => return regreen_mcp::serve_an_agent(),
        Command::Test => AgentTool::Test,
        Command::Gate => AgentTool::Gate,
        Command::LookUp { name } => AgentTool::LookUp(name),
        Command::Uses { name } => AgentTool::Uses(name),
    };
    let answer = tool.call();
    let (Ok(text) | Err(text)) = &answer;
    print(&format!("{text}\n"));
    ExitCode::from(u8::from(answer.is_err()))
}
