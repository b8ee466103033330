//! How another crate adds tools by being linked.

use crate::Tool;
use crate::tool::ToolEntry;

/// A linked tool. Submit it with [`register_tools!`](crate::register_tools).
#[derive(Debug)]
pub struct Registration(fn() -> ToolEntry);

impl Registration {
    /// The registration of this tool.
    pub const fn of<T: Tool>() -> Self {
        Self(ToolEntry::of::<T>)
    }
}

inventory::collect!(Registration);

/// Adds tools to every [`Toolbox`](crate::Toolbox), and lets the `tools` settings name them. A built-in
/// tool keeps its name.
///
/// ```
/// # use tabyard_core::{ActionKind, Config, Registry, Result};
/// # use tabyard_tools::{Context, Draft, Job, Reach, Tool};
/// # #[derive(serde::Deserialize, schemars::JsonSchema)]
/// # struct Title {}
/// # impl Tool for Title {
/// #     const NAME: &str = "page_title";
/// #     const NEEDS: &[ActionKind] = &[];
/// #     const REACH: Reach = Reach::ReadsPage;
/// #     fn plan(self, _: Context) -> Result<Job> { Ok(Box::pin(async { Ok(Draft::new()) })) }
/// # }
/// tabyard_tools::register_tools!(Title);
///
/// Registry::linked().check(&Config::new().set("tools.disabled", "page_title"))?;
/// # Ok::<(), tabyard_core::Error>(())
/// ```
#[macro_export]
macro_rules! register_tools {
    ($($tool:ty),+ $(,)?) => {
        $($crate::internal::inventory::submit! { $crate::internal::Registration::of::<$tool>() })+
    };
}

/// The registered tools by name, so that link order makes no difference.
pub(crate) fn registered() -> Vec<ToolEntry> {
    let mut entries: Vec<_> = inventory::iter::<Registration>().map(|Registration(entry)| entry()).collect();
    entries.sort_by(|a, b| a.definition.name.cmp(&b.definition.name));
    entries
}
