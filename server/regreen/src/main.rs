//! regreen's command line and language server: two thin fronts on one engine.

mod cli;
mod eval;
mod explore;
mod lsp;

fn main() -> std::process::ExitCode {
    cli::main()
}
