//! What `import` can load: our own modules for each other, and the workspace's for the script.

use std::fs;
use std::path::{Path, PathBuf};

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Exception, Module};
use tabyard_core::policy::real_path;

pub(super) const SCRIPT_NAME: &str = "script";
pub(super) const ENTRY: &str = "tabyard:main.js";
pub(super) const OURS: &str = "tabyard:";
const MAX_MODULE_BYTES: u64 = 16 << 20;

macro_rules! sources {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../js/", $name)))),+]
    };
}

const SOURCES: [(&str, &str); 7] =
    sources!["main.js", "natives.js", "loop.js", "console.js", "url.js", "fetch.js", "session.js"];

pub(super) struct Modules {
    workspace: PathBuf,
    has_given_entry: bool,
}

impl Modules {
    pub(super) fn new(workspace: PathBuf) -> Self {
        Self { workspace, has_given_entry: false }
    }

    fn find(&self, importer: &str, name: &str) -> Result<PathBuf, String> {
        let beside = Path::new(importer).parent().filter(|folder| folder.starts_with(&self.workspace));
        let path = real_path(&beside.unwrap_or(&self.workspace).join(name.strip_prefix("file://").unwrap_or(name)));
        let place = self.workspace.display();
        let path = path.ok().filter(|path| path.starts_with(&self.workspace));
        let path = path.ok_or_else(|| format!("`{name}` lies outside the workspace. Put the module in {place}"))?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ["ts", "mts", "cts", "tsx"].iter().any(|typed| extension == *typed) {
            return Err(format!(
                "`{name}` is TypeScript, which cannot run here. Save it as JavaScript, without its types"
            ));
        }
        match path.metadata().ok().filter(fs::Metadata::is_file) {
            None => Err(format!("`{name}` is no file in the workspace, and there are no packages. Put it in {place}")),
            Some(file) if file.len() > MAX_MODULE_BYTES => Err(format!("`{name}` is larger than 16 MiB. Split it")),
            Some(_) => Ok(path),
        }
    }
}

impl Resolver for Modules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        importer: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        if !std::mem::replace(&mut self.has_given_entry, true) || importer.starts_with(OURS) {
            return Ok(format!("{OURS}{}", name.trim_start_matches(OURS).trim_start_matches("./")));
        }
        let path = self.find(importer, name).map_err(|why| Exception::throw_message(ctx, &format!("{why}.")))?;
        Ok(path.to_string_lossy().into_owned())
    }
}

impl Loader for Modules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<Module<'js>> {
        if let Some((_, source)) = SOURCES.iter().find(|(ours, _)| name.strip_prefix(OURS) == Some(ours)) {
            return Module::declare(ctx.clone(), name, *source);
        }
        let source = fs::read_to_string(name)
            .map_err(|error| Exception::throw_message(ctx, &format!("`{name}` cannot be read: {error}.")))?;
        Module::declare(ctx.clone(), name, source)
    }
}
