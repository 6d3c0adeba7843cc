//! The server that an agent gets while it works for a repair.

use regreen_api::AgentTool;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::progress::with_progress;

/// Each with whether it takes a name.
const TOOLS: [(&str, &str, bool); 4] = [
    ("test", "Runs the failing tests with your changes as they stand.", false),
    ("gate", "Runs every check that your changes must pass, with the whole suite.", false),
    ("look_up", "Shows the definition of a name in the unchanged code.", true),
    ("uses", "Lists the references to a name in the unchanged code.", true),
];

pub(crate) struct AgentTools;

impl ServerHandler for AgentTools {
    fn get_info(&self) -> ServerConfig {
        crate::config()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let described = |(name, about, takes_a_name): (&'static str, &'static str, bool)| {
            let schema = match takes_a_name {
                true => {
                    json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] })
                }
                false => json!({ "type": "object", "properties": {} }),
            };
            let schema: JsonObject = schema.as_object().cloned().unwrap_or_default();
            Tool::new(name, about, schema).with_annotations(ToolAnnotations::new().read_only(true))
        };
        Ok(ListToolsResult::with_all_items(TOOLS.map(described).into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = request.arguments.as_ref().and_then(|it| it.get("name")?.as_str()).map(String::from);
        let tool = match (&*request.name, name) {
            ("test", _) => AgentTool::Test,
            ("gate", _) => AgentTool::Gate,
            ("look_up", Some(name)) => AgentTool::LookUp(name),
            ("uses", Some(name)) => AgentTool::Uses(name),
            _ => {
                return Err(ErrorData::invalid_params(
                    "the tools are `test`, `gate`, and with a `name`, `look_up` and `uses`",
                    None,
                ));
            }
        };
        let answer = with_progress(&context, move |_| tool.call()).await?;
        let (Ok(text) | Err(text)) = answer.unwrap_or(Err("The call was cancelled.".into()));
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
    }
}
