//! The tools over MCP. This is the only place that knows the protocol.

mod doctor;
mod elicitation;
pub(crate) mod incoming;
mod install;
mod long_calls;
mod project;
mod stdio;

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListResourcesResult,
    ListToolsResult, MetaObject, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tabyard::host::{Call, Caller, Host};
use tabyard::tools::{Definition, Impact, Notifier, Reply, Toolbox};
use tabyard::{Config, Result};

use self::elicitation::ClientNotifier;
pub(crate) use self::long_calls::LongCalls;
use self::long_calls::{Replies, with_progress};
pub(crate) use self::project::FolderFlag;
use self::project::{Folder, Project};
use self::stdio::Stdio;
use crate::ending::until_told_to_end;
use crate::live;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    view: live::Flag,
    #[command(flatten)]
    tools: ToolsFlag,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add this server to a client's settings
    Install(install::Options),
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

pub(crate) async fn run(options: Options, config: Result<Config>) -> Result<()> {
    match &options.command {
        Some(Command::Install(options)) => install::run(options).map(crate::print),
        None => serve(config?, options).await,
    }
}

/// Serves until the client leaves or the process is told to end, then releases every browser.
async fn serve(config: Config, Options { folder, view, tools, .. }: Options) -> Result<()> {
    let config = tools.setting().into_iter().fold(config, |config, (key, sets)| config.set(key, sets));
    let (folder, mut toolbox) = (folder.folder()?, Toolbox::from_config(config.clone()).await?);
    if let Some(folder) = &folder {
        toolbox = toolbox.in_folder(folder.clone());
    }
    let (shown, long_calls) = (toolbox.clone(), Arc::new(LongCalls::from_config(&config)?));
    let view_opener = live::view_opener(move || vec![shown.clone()]);
    view.announce(&view_opener, &config).await?;
    let serving = async {
        // A client that leaves before the handshake is no failure of ours.
        if let Ok(service) = Server::new(toolbox.clone(), None, folder, long_calls).serve(Stdio::open()).await {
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
    long_calls: LongCalls,
    /// Those of all clients without a handshake, whose every request may come to a new server.
    shared_long_calls: Arc<LongCalls>,
}

impl Server {
    pub(crate) fn new(
        toolbox: Toolbox,
        host: Option<(Arc<Host>, Caller)>,
        folder: Option<PathBuf>,
        long_calls: Arc<LongCalls>,
    ) -> Self {
        Self {
            toolbox,
            host,
            project: Project::new(folder),
            long_calls: long_calls.another(),
            shared_long_calls: long_calls,
        }
    }

    async fn answer(&self, request: CallToolRequestParams, context: &RequestContext<RoleServer>) -> CallToolResponse {
        let folder = match self.project.folder(&request, context).await {
            Folder::Known(folder) => folder,
            Folder::Ask(question) => return question.into(),
        };
        if doctor::is_called_by(&request) && self.toolbox.browser().is_none() {
            // The toolbox makes no call while no provider is ready, which is when the doctor is needed most.
            return CallToolResult::success(vec![ContentBlock::text(doctor::report(self.toolbox.config()).await)])
                .into();
        }
        let notifier = Arc::new(ClientNotifier::new(&request, context));
        let (name, arguments) = (request.name.into_owned(), Value::from(request.arguments));
        let call = self.call(name.clone(), arguments.clone(), folder, notifier.clone());
        let is_known = context.protocol_version().is_none_or(|version| version.has_initialize());
        let long_calls = if is_known { &self.long_calls } else { &self.shared_long_calls };
        let replies = with_progress(long_calls.answer(name, arguments, call), context).await;
        notifier.take_question().map_or_else(|| result(replies).into(), Into::into)
    }

    fn call(
        &self,
        name: String,
        arguments: Value,
        folder: Option<PathBuf>,
        notifier: Arc<dyn Notifier>,
    ) -> impl Future<Output = Reply> + use<> {
        let (host, toolbox) = (self.host.clone(), self.toolbox.clone());
        async move {
            if let Some((host, caller)) = host {
                let mut call = Call::new(&name, arguments, caller);
                call.project = folder;
                return host.call_with_notifier(call, notifier).await;
            }
            let toolbox = folder.map_or_else(|| toolbox.clone(), |folder| toolbox.in_folder(folder));
            toolbox.with_notifier(notifier).call(&name, arguments).await
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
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

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(vec![doctor::resource()]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        doctor::read(request.uri, self.toolbox.config()).await.map(Into::into)
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.project.forget_roots();
    }
}

fn tool(definition: Definition) -> Tool {
    let tool = Tool::new(definition.name, definition.description, definition.input_schema);
    match definition.impact {
        Impact::Reads => tool.with_annotations(ToolAnnotations::new().read_only(true)),
        Impact::Harmless => tool.with_annotations(ToolAnnotations::new().destructive(false)),
        Impact::Destroys => tool.with_annotations(ToolAnnotations::new().destructive(true)),
        // By the protocol's defaults, a tool without annotations may destroy.
        _ => tool,
    }
}

fn result(Replies { reply, earlier }: Replies) -> CallToolResult {
    let content = [&reply].into_iter().chain(&earlier).flat_map(|reply| {
        let images = reply.images.iter().map(|image| ContentBlock::image(image.bytes.to_base64(), &image.media_type));
        [ContentBlock::text(&reply.text)].into_iter().chain(images)
    });
    let content = content.collect();
    let mut result =
        if reply.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) };
    let files = [&reply].into_iter().chain(&earlier).flat_map(|reply| &reply.files);
    let to_deliver: Vec<_> =
        files.filter(|file| file.send_to_channel).map(|file| file.path.to_string_lossy()).collect();
    if !to_deliver.is_empty() {
        result.meta = Some(MetaObject([("tabyard/sendToChannel".to_owned(), to_deliver.into())].into_iter().collect()));
    }
    result
}
