//! The tools over MCP. This is the only place that knows the protocol.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult, MetaObject,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tabyard::config::SettingValue;
use tabyard::host::{Call, Caller, Host};
use tabyard::tools::{Definition, Reply, Toolbox};
use tabyard::{Config, Error, Result};

use crate::ending::until_told_to_end;
use crate::live;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The project folder, the only one whose files the tools use [default: the working folder]
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    view: live::Flag,
}

/// Serves until the client leaves or the process is told to end, then releases every browser.
pub(crate) async fn serve(config: Config, Options { folder, view }: Options) -> Result<()> {
    let mut toolbox = Toolbox::from_config(config.clone()).await?;
    if let Some(given) = folder {
        let folder = PathBuf::parse(&given.to_string_lossy().into()).filter(|folder| folder.is_dir());
        let missing =
            || Error::invalid(format!("`--folder` is {}, which is no folder", given.display()), "Make it first");
        toolbox = toolbox.in_folder(folder.ok_or_else(missing)?);
    }
    let shown = toolbox.clone();
    let lookout = live::lookout(move || vec![shown.clone()]);
    view.announce(&lookout, &config).await?;
    let serving = async {
        // A client that leaves before the handshake is no failure of ours.
        if let Ok(service) = (Server { toolbox: toolbox.clone(), host: None }).serve(rmcp::transport::stdio()).await {
            let _ = service.waiting().await;
        }
    };
    until_told_to_end(config, serving, toolbox.close()).await
}

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) toolbox: Toolbox,
    /// The host whose sessions it shares with the shell, and who it is there.
    pub(crate) host: Option<(Arc<Host>, Caller)>,
}

impl Server {
    async fn call(&self, name: &str, arguments: serde_json::Value) -> Reply {
        match &self.host {
            Some((host, caller)) => host.call(Call::new(name, arguments, caller.clone())).await,
            None => self.toolbox.call(name, arguments).await,
        }
    }
}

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
        Ok(ListToolsResult::with_all_items(self.toolbox.definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let reply = context.ct.run_until_cancelled(self.call(&request.name, request.arguments.into())).await;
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
