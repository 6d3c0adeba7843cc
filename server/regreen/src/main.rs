//! regreen's command line, language server and MCP server: three thin fronts on one engine.

mod cli;
mod eval;
mod explore;
mod lsp;
mod mcp;

fn main() -> std::process::ExitCode {
    cli::main()
}
