//! A named pipe, and a file that holds its name.
//!
//! Any user may make a pipe of any free name, and a client sends its environment. So the name is random, and counts only
//! while the host has the file open. Other users can read a pipe, but cannot write to it or add to its instances.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::Duration;

use filedescriptor::{FileDescriptor, StdioDescriptor};
use tabyard_core::Secret;
use tabyard_core::internal::lock;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use tokio::time::sleep;

const FILE_SHARE_READ: u32 = 0x1;
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_PIPE_BUSY: i32 = 231;
/// Nothing announces that a pipe has been made, or has an instance free.
const DIAL_PAUSE: Duration = Duration::from_millis(5);
const BINDING_TRIES: usize = 20;

/// The file, open for writing. Nobody else can open it so until every copy of this handle is closed.
pub(crate) type Bound = File;

pub(crate) type Stream = Box<dyn PipeEnd>;

pub(crate) trait PipeEnd: AsyncRead + AsyncWrite + std::fmt::Debug + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + std::fmt::Debug + Send + Sync + Unpin> PipeEnd for T {}

/// It gets the rights of the folder around it, which in a user's profile shut other users out.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

pub(crate) fn bind_unless_taken(path: &Path) -> io::Result<Option<Bound>> {
    for _ in 0..BINDING_TRIES {
        match File::options().write(true).create(true).truncate(true).share_mode(FILE_SHARE_READ).open(path) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => {}
            opened => return opened.map(Some),
        }
        // A client that is looking for a host shuts out writers too, for a moment.
        if name_in(path).is_ok() {
            return Ok(None);
        }
        std::thread::sleep(DIAL_PAUSE);
    }
    Err(io::Error::from_raw_os_error(ERROR_SHARING_VIOLATION))
}

/// Waits for a host that is starting or busy. The caller bounds the wait.
pub(crate) async fn connect(path: &Path) -> io::Result<Stream> {
    loop {
        let name = name_in(path)?;
        if !name.is_empty() {
            match ClientOptions::new().open(&name) {
                // The host has lived all the while, so the pipe is its own.
                Ok(pipe) if name_in(path)? == name => return Ok(Box::new(pipe)),
                Err(error) if error.raw_os_error() != Some(ERROR_PIPE_BUSY) => return Err(error),
                _ => {}
            }
        }
        sleep(DIAL_PAUSE).await;
    }
}

/// Fails unless a host has the file. It is empty until that listens.
fn name_in(path: &Path) -> io::Result<String> {
    // This reader shuts out writers, and so is refused while there is one.
    match File::options().read(true).share_mode(FILE_SHARE_READ).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => fs::read_to_string(path),
        _ => Err(ErrorKind::NotConnected.into()),
    }
}

/// The file goes as standard input. The host gets a console of its own, out of reach of Ctrl-C.
pub(crate) fn hand_over(bound: Bound, command: &mut Command) -> io::Result<Child> {
    keep_standard_handles_from_children()?;
    command.stdin(bound).creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP).spawn()
}

/// A pipe that our own caller reads would otherwise stay open for the host's life. Each handle is replaced by a copy,
/// which is not inherited.
fn keep_standard_handles_from_children() -> io::Result<()> {
    let replaced = [
        FileDescriptor::redirect_stdio(&io::stdin(), StdioDescriptor::Stdin),
        FileDescriptor::redirect_stdio(&io::stdout(), StdioDescriptor::Stdout),
        FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stderr),
    ];
    let mut originals: Vec<FileDescriptor> = Vec::new();
    for original in replaced {
        let original = original.map_err(io::Error::other)?;
        // Two of them may be one handle, which must be closed once.
        if originals.iter().any(|earlier| earlier.as_raw_handle() == original.as_raw_handle()) {
            let _ = original.into_raw_handle();
        } else {
            originals.push(original);
        }
    }
    Ok(())
}

/// Leaves no inherited handle of the file, which a browser would keep open after the host.
pub(crate) fn take_over() -> io::Result<Bound> {
    let inherited = FileDescriptor::redirect_stdio(&File::open("NUL")?, StdioDescriptor::Stdin);
    inherited.and_then(|file| file.as_file()).map_err(io::Error::other)
}

#[derive(Debug)]
pub(crate) struct Socket {
    name: String,
    // The file is closed before the pipe, whose name is free after that.
    file: Mutex<Option<Bound>>,
    /// The instance that the next client gets. There always is one.
    waiting: tokio::sync::Mutex<NamedPipeServer>,
}

impl Socket {
    pub(crate) fn listen(mut bound: Bound) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\tabyard-{}", Secret::random().map_err(io::Error::other)?.expose());
        let first = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        bound.write_all(name.as_bytes())?;
        Ok(Self { name, file: Some(bound).into(), waiting: first.into() })
    }

    pub(crate) async fn accept(&self) -> io::Result<Stream> {
        let mut waiting = self.waiting.lock().await;
        let connected = waiting.connect().await;
        let taken = std::mem::replace(&mut *waiting, ServerOptions::new().create(&self.name)?);
        connected.map(|()| Box::new(taken) as Stream)
    }

    pub(crate) fn withdraw(&self) {
        lock(&self.file).take();
    }
}
