//! The tools over MCP. This is the only place that knows the protocol.

mod elicitation;
pub(crate) mod incoming;
mod project;
mod stdio;

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult, MetaObject,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tabyard::host::{Call, Caller, Host};
use tabyard::tools::{Definition, Notifier, Reply, Toolbox};
use tabyard::{Config, Result};

use self::elicitation::ClientNotifier;
pub(crate) use self::project::FolderFlag;
use self::project::{Folder, Project};
use self::stdio::Stdio;
use crate::ending::until_told_to_end;
use crate::live;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    view: live::Flag,
    #[command(flatten)]
    tools: ToolsFlag,
}

#[derive(clap::Args)]
pub(crate) struct ToolsFlag {
    /// Also list these sets of tools: devtools, flow, state, mouse, page_tools, or all
    #[arg(long = "tools", value_name = "SETS")]
    sets: Vec<String>,
}

impl ToolsFlag {
    /// The key and the value of the setting that it stands for, if it is given.
    pub(crate) fn setting(&self) -> Option<(&'static str, String)> {
        (!self.sets.is_empty()).then(|| ("tools.sets", self.sets.join(",")))
    }
}

/// Serves until the client leaves or the process is told to end, then releases every browser.
pub(crate) async fn serve(config: Config, Options { folder, view, tools }: Options) -> Result<()> {
    let config = tools.setting().into_iter().fold(config, |config, (key, sets)| config.set(key, sets));
    let (folder, mut toolbox) = (folder.folder()?, Toolbox::from_config(config.clone()).await?);
    if let Some(folder) = &folder {
        toolbox = toolbox.in_folder(folder.clone());
    }
    let shown = toolbox.clone();
    let view_opener = live::view_opener(move || vec![shown.clone()]);
    view.announce(&view_opener, &config).await?;
    let serving = async {
        // A client that leaves before the handshake is no failure of ours.
        if let Ok(service) = Server::new(toolbox.clone(), None, folder).serve(Stdio::open()).await {
            let _ = service.waiting().await;
        }
    };
    until_told_to_end(config, serving, toolbox.close()).await
}

/// Serves one client.
pub(crate) struct Server {
    toolbox: Toolbox,
    /// The host whose sessions it shares with the shell, and who it is there.
    host: Option<(Arc<Host>, Caller)>,
    project: Project,
}

impl Server {
    pub(crate) fn new(toolbox: Toolbox, host: Option<(Arc<Host>, Caller)>, folder: Option<PathBuf>) -> Self {
        Self { toolbox, host, project: Project::new(folder) }
    }

    async fn answer(&self, request: CallToolRequestParams, context: &RequestContext<RoleServer>) -> CallToolResponse {
        let folder = match self.project.folder(&request, context).await {
            Folder::Known(folder) => folder,
            Folder::Ask(question) => return question.into(),
        };
        let notifier = Arc::new(ClientNotifier::new(&request, context));
        let reply = self.call(&request.name, request.arguments.into(), folder, notifier.clone()).await;
        notifier.take_question().map_or_else(|| result(reply).into(), Into::into)
    }

    async fn call(&self, name: &str, arguments: Value, folder: Option<PathBuf>, notifier: Arc<dyn Notifier>) -> Reply {
        if let Some((host, caller)) = &self.host {
            let mut call = Call::new(name, arguments, caller.clone());
            call.project = folder;
            return host.call_with_notifier(call, notifier).await;
        }
        let toolbox = folder.map_or_else(|| self.toolbox.clone(), |folder| self.toolbox.in_folder(folder));
        toolbox.with_notifier(notifier).call(name, arguments).await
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
        let response = context.ct.run_until_cancelled(self.answer(request, &context)).await;
        response.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.project.forget_roots();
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
