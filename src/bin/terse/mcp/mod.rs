//! `terse mcp`: the gateway's REST API as an MCP server on standard input and output.

mod tools;

use std::process::ExitCode;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::client::{Client, GatewayArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    gateway: GatewayArgs,
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let server = Server { client: Client::new(args.gateway.url)? };
    server.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(ExitCode::SUCCESS)
}

struct Server {
    client: Client,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("terse", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default().into();
        // A failure is a result, so that the model can read it and try again.
        let result = match tools::call(&self.client, &request.name, arguments).await {
            Some(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Some(Err(error)) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
            None => return Err(ErrorData::invalid_params(format!("no tool `{}`", request.name), None)),
        };
        Ok(result.into())
    }
}
