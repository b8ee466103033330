//! The project folder of an MCP client: `--folder`, else its first root, else the working folder.

#![expect(deprecated, reason = "the newest protocol deprecates roots, and clients still name their folder with them")]

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult};
use rmcp::service::RequestContext;
use serde::Deserialize;
use tabyard::config::SettingValue;
use tabyard::internal::lock;
use tabyard::{Error, Result};
use tokio::time::{Instant, timeout_at};
use url::Url;

/// After this, calls go on in the working folder until the client has listed its roots.
const ROOTS_PATIENCE: Duration = Duration::from_secs(3);
/// Our name for the question, where it is asked through a call's result.
const ROOTS_KEY: &str = "roots";

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct FolderFlag {
    /// The project folder, the only one whose files the tools use [default: the client's root, else the working folder]
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
}

impl FolderFlag {
    pub(crate) fn folder(&self) -> Result<Option<PathBuf>> {
        let Some(given) = &self.folder else { return Ok(None) };
        match PathBuf::parse(&given.to_string_lossy().into()).filter(|folder| folder.is_dir()) {
            None => {
                Err(Error::invalid(format!("`--folder` is {}, which is no folder", given.display()), "Make it first"))
            }
            folder => Ok(folder),
        }
    }
}

/// Finds one client's folder.
pub(super) struct Project {
    given: Option<PathBuf>,
    listing: Mutex<Option<Listing>>,
}

/// A `roots/list` request, which serves every call until the roots change.
#[derive(Clone)]
struct Listing {
    folder: Shared<BoxFuture<'static, Option<PathBuf>>>,
    deadline: Instant,
}

pub(super) enum Folder {
    /// `None` is the working folder.
    Known(Option<PathBuf>),
    /// The client is to repeat the call, with its roots.
    Ask(InputRequiredResult),
}

impl Project {
    pub(super) fn new(given: Option<PathBuf>) -> Self {
        Self { given, listing: Mutex::default() }
    }

    pub(super) async fn folder(&self, call: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> Folder {
        if self.given.is_some() || context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
            return Folder::Known(self.given.clone());
        }
        // A protocol without a handshake has no requests from the server either.
        if context.protocol_version().is_some_and(|version| !version.has_initialize()) {
            return folder_in_call(call);
        }
        let ask = || {
            let client = context.peer.clone();
            let folder = async move { first_folder(client.list_roots().await.ok()?) };
            Listing { folder: folder.boxed().shared(), deadline: Instant::now() + ROOTS_PATIENCE }
        };
        let Listing { folder, deadline } = lock(&self.listing).get_or_insert_with(ask).clone();
        Folder::Known(timeout_at(deadline, folder).await.ok().flatten())
    }

    pub(super) fn forget_roots(&self) {
        *lock(&self.listing) = None;
    }
}

fn folder_in_call(call: &CallToolRequestParams) -> Folder {
    let Some(responses) = &call.input_responses else {
        let question = (ROOTS_KEY.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()));
        return Folder::Ask(InputRequiredResult::from_input_requests([question].into()));
    };
    let listed = responses.get(ROOTS_KEY).and_then(|listed| ListRootsResult::deserialize(listed).ok());
    Folder::Known(listed.and_then(first_folder))
}

/// A root may also be a file, or lie on another machine.
fn first_folder(listed: ListRootsResult) -> Option<PathBuf> {
    let urls = listed.roots.iter().filter_map(|root| Url::parse(&root.uri).ok()).filter(|url| url.scheme() == "file");
    urls.filter_map(|url| url.to_file_path().ok()).find(|path| path.is_dir())
}
