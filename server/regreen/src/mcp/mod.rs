//! The MCP server. Each call runs one of the command line's commands, and gives its JSON.

mod tools;

use std::process::ExitCode;

use clap::Parser;
use regreen_trial::{Cancel, Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value as Json;

use crate::cli::arguments::{Arguments, Common};
use crate::cli::{self, json};
use tools::{TOOLS, Tool};

const INSTRUCTIONS: &str = "regreen repairs failing tests, and judges patches, in a sandboxed copy of the project. \
    Try `repair` first for a red test, and give a patch of your own to `gate` before you write it. \
    Only a person approves a case or answers a repair's question.";

/// With the options that it was started with.
struct Server(Common);

pub fn serve(common: Common) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let served = runtime.as_ref().expect("a runtime without I/O can be built").block_on(async {
        let service =
            Server(common).serve(rmcp::transport::stdio()).await.map_err(|error| error.to_string())?;
        service.waiting().await.map_err(|error| error.to_string())
    });
    if let Err(why) = &served {
        eprintln!("error: {why}. `regreen mcp` is for a coding agent to start, and speaks only MCP.");
    }
    // Waits for no call: each test process has a watchdog that ends it when regreen is gone.
    std::process::exit(i32::from(served.is_err()))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("regreen", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(Tool::described).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("regreen has no tool `{}`", request.name), None);
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let cancel = Cancel::default();
        let (_stop, common) =
            (cancel.on_drop(), Common { cancel: Some(cancel), json: true, ..self.0.clone() });
        let work =
            tokio::task::spawn_blocking(move || call(tool, &request.arguments.unwrap_or_default(), common));
        let answer = tokio::select! {
            answer = work => answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))?,
            () = context.ct.cancelled() => Err(Error::Cancelled),
        };
        let (is_an_error, mut answer) = (answer.is_err(), answer.unwrap_or_else(|error| json::error(&error)));
        regreen_secrets::redact_json(&mut answer);
        Ok(if is_an_error {
            CallToolResult::structured_error(answer)
        } else {
            CallToolResult::structured(answer)
        }
        .into())
    }
}

fn call(tool: &Tool, values: &JsonObject, common: Common) -> Result<Json> {
    let scratch =
        tempfile::TempDir::with_prefix("regreen-").map_err(Error::io("create", &std::env::temp_dir()))?;
    let root = values.get("root").and_then(Json::as_str).map(Into::into).or(common.root);
    let words = tool.words(values, root.as_deref(), scratch.path())?;
    let Arguments { command, .. } =
        Arguments::try_parse_from(words).map_err(|error| Error::Usage(reworded(&error)))?;
    Ok(cli::run(command, Common { root, ..common })?.json)
}

/// Without the usage, and with a flag as the tool's argument.
fn reworded(error: &clap::Error) -> String {
    let text = error.to_string();
    let words = text.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1);
    words.collect::<Vec<_>>().join(" ").replace("'--", "'").replace("<NAME>", "`name`")
}
