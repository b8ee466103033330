//! The tools over MCP. This is the only place that knows the protocol.

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult, MetaObject,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tabyard::tools::{Definition, Reply, Toolbox};
use tabyard::{Config, Result};

/// How long an ending server waits for the sweep that its start began.
const SWEEP_PATIENCE: Duration = Duration::from_secs(10);

/// Serves until the client leaves or the process is told to end, then releases every browser.
pub(crate) async fn serve(config: Config) -> Result<()> {
    let toolbox = Toolbox::from_config(config.clone()).await?;
    let sweep = tokio::spawn(async move { crate::rentals::sweep_quietly(&config).await });
    let serving = async {
        // A client that leaves before the handshake is no failure of ours.
        if let Ok(service) = Server(toolbox.clone()).serve(rmcp::transport::stdio()).await {
            let _ = service.waiting().await;
        }
    };
    tokio::select! {
        () = serving => {}
        () = told_to_end() => {}
    }
    let (closed, _) = tokio::join!(toolbox.close(), tokio::time::timeout(SWEEP_PATIENCE, sweep));
    closed
}

#[cfg(unix)]
pub(crate) async fn told_to_end() {
    use tokio::signal::unix::{SignalKind, signal};

    let arrival = async |kind| match signal(kind) {
        Ok(mut signal) => signal.recv().await,
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        _ = arrival(SignalKind::terminate()) => {}
        _ = arrival(SignalKind::interrupt()) => {}
        _ = arrival(SignalKind::hangup()) => {}
    }
}

#[cfg(not(unix))]
pub(crate) async fn told_to_end() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

struct Server(Toolbox);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tabyard", env!("CARGO_PKG_VERSION")))
            .with_instructions(Toolbox::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let reply = context.ct.run_until_cancelled(self.0.call(&request.name, request.arguments.into())).await;
        reply
            .map(|reply| result(reply).into())
            .ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))
    }
}

fn tool(definition: Definition) -> Tool {
    let tool = Tool::new(definition.name, definition.description, definition.input_schema);
    if definition.read_only { tool.with_annotations(ToolAnnotations::new().read_only(true)) } else { tool }
}

fn result(reply: Reply) -> CallToolResult {
    let images = reply.images.into_iter().map(|image| ContentBlock::image(image.bytes.to_base64(), image.media_type));
    let content = [ContentBlock::text(reply.text)].into_iter().chain(images).collect();
    let mut result =
        if reply.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) };
    let to_deliver: Vec<_> =
        reply.files.iter().filter(|file| file.send_to_channel).map(|file| file.path.to_string_lossy()).collect();
    if !to_deliver.is_empty() {
        result.meta = Some(MetaObject([("tabyard/sendToChannel".to_owned(), to_deliver.into())].into_iter().collect()));
    }
    result
}
