//! The language server. tower-lsp and its types stay inside this crate.
//!
//! Three rules keep clear of tower-lsp's traps. A handler stores a change before its first `await`.
//! No handler awaits the client or a test run: each such wait is a task of its own, which is never dropped.
//! Whatever could panic runs in `spawn_blocking`.

mod actions;
mod capabilities;
mod cases;
mod commands;
mod delivery;
mod diagnostics;
mod documents;
mod effects;
mod handlers;
mod hover;
mod index;
mod inlet;
mod jobs;
mod marks;
mod outlet;
mod plugin;
mod positions;
mod repairs;
mod rows;
mod session;
mod specs;
mod test_items;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::task::{Context, Poll};

use tower_lsp::jsonrpc::Request;
use tower_lsp::{LspService, Server};
use tower_service::Service;

use crate::handlers::Handlers;
use crate::session::Session;

pub fn serve(python: Option<PathBuf>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .expect("a runtime without I/O can be built");
    runtime.block_on(async {
        let (sender, batches) = tokio::sync::mpsc::unbounded_channel();
        let (service, socket) =
            LspService::build(|client| Handlers(Arc::new(Session::new(client, python, sender))))
                .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
                .custom_method(inlet::REFUSED, Handlers::refused)
                .finish();
        let session = Arc::clone(&service.inner().0);
        tokio::spawn(effects::carry_out(Arc::clone(&session), batches));
        let (checked, input) = tokio::io::duplex(1 << 16);
        tokio::spawn(async {
            if let Err(error) = inlet::pass_on(tokio::io::BufReader::new(tokio::io::stdin()), checked).await {
                eprintln!("error: {error}. `regreen lsp` is for an editor to start, and speaks only LSP.");
            }
        });
        let (output, unchecked) = tokio::io::duplex(1 << 16);
        let outlet = tokio::spawn(outlet::pass_on(tokio::io::BufReader::new(unchecked), tokio::io::stdout()));
        Server::new(input, output, socket).serve(ExitWatch(service)).await;
        let _ = outlet.await;
        // Neovim ends with the end of input, and never sends `exit`.
        session.exit(0)
    })
}

/// tower-lsp would wait for the end of input after `exit`.
struct ExitWatch(LspService<Handlers>);

impl Service<Request> for ExitWatch {
    type Response = <LspService<Handlers> as Service<Request>>::Response;
    type Error = <LspService<Handlers> as Service<Request>>::Error;
    type Future = <LspService<Handlers> as Service<Request>>::Future;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let session = &self.0.inner().0;
        match request.method() {
            "shutdown" => session.shut_down(),
            "exit" => session.exit(i32::from(!session.is_shut_down())),
            _ => {}
        }
        self.0.call(request)
    }
}
