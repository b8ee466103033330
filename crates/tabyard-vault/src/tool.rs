//! `browser_vault`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::FindFields;
use tabyard_core::{ActionKind, Config, Error, ErrorCode, Named, Result, Selector, named, suggest};
use tabyard_tools::{Choice, Context, DEFAULT_LIMIT, Draft, Job, Reach, Tool, Toolbox};

use crate::fill::{Filling, lacks};
use crate::{Part, Vault, plan, settings};

tabyard_tools::register_tools!(UseVault);

named! {
    enum VaultAction {
        List = "list",
        Fill = "fill",
        EnterCode = "enter_code",
        SaveLogin = "save_login",
        Unlock = "unlock",
    }
}

/// Uses the user's saved logins, cards and addresses, whose values you never see. `list` gives handles. `fill` finds
/// the fields itself, and goes on from a username to the password's step. `enter_code` enters a login's one-time code.
/// `save_login` (for this page) and `unlock` ask the user directly, so never ask for a password yourself.
#[derive(Deserialize, JsonSchema)]
struct UseVault {
    action: Choice<VaultAction>,
    handle: Option<String>,
    /// Only if the fields are not found, such as {"username": "@e3", "password": "@e4"}.
    selectors: Option<BTreeMap<String, String>>,
    /// Presses Enter afterwards.
    submit: Option<bool>,
    /// For `list`, only the lines that hold this text. For `save_login`, its name.
    label: Option<String>,
}

impl Vault {
    /// Gives the toolbox `browser_vault`, on this vault.
    pub fn install(self, toolbox: Toolbox) -> Toolbox {
        toolbox.with_service(self).with_tool::<UseVault>()
    }
}

impl Tool for UseVault {
    const NAME: &str = "browser_vault";
    const NEEDS: &[ActionKind] = &[ActionKind::FindFields, ActionKind::FillSecret];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("use-vault action handle");

    fn missing(config: &Config) -> Option<Error> {
        let hint = "Have the user save a login with `tabyard vault add`, or set TABYARD_VAULT_STORE";
        (!settings::name_a_vault(config)).then(|| Error::new(ErrorCode::Unsupported, "There is no vault", hint))
    }

    fn plan(self, context: Context) -> Result<Job> {
        let (Choice(action), label) = (self.action, self.label.unwrap_or_default());
        let handle = self.handle.unwrap_or_default().trim().trim_start_matches("handle=").to_owned();
        if handle.is_empty() && matches!(action, VaultAction::Fill | VaultAction::EnterCode) {
            return Err(Error::invalid(format!("`{action}` needs a `handle`"), "Use one from action=list"));
        }
        let named = named_fields(self.selectors.unwrap_or_default())?;
        if action == VaultAction::EnterCode && named.iter().any(|(part, _)| *part != Part::Code) {
            return Err(Error::invalid("`enter_code` fills only `code`", "Give only that in `selectors`"));
        }
        Ok(Box::pin(async move {
            settings::check_key_file(context.config(), context.browser().policy())?;
            let vault = context.toolbox().service(Vault::from_config)?;
            match action {
                VaultAction::List => list(&context, &vault, &label).await,
                VaultAction::Unlock => vault.unlock().await.map(|()| Draft::new().say("The vault is open.")),
                VaultAction::SaveLogin => save_login(&context, &vault, &label).await,
                VaultAction::Fill | VaultAction::EnterCode => {
                    let (item, is_code) = (vault.item(&handle).await?, action == VaultAction::EnterCode);
                    if (is_code || named.iter().any(|(part, _)| *part == Part::Code)) && item.get(Part::Code).is_none()
                    {
                        return Err(lacks(&item, Part::Code));
                    }
                    let filling = Filling::new(context.browser(), vault.store(), &item);
                    Ok(filling.run(is_code, named, self.submit == Some(true)).await)
                }
            }
        }))
    }
}

fn named_fields(selectors: BTreeMap<String, String>) -> Result<Vec<(Part, Selector)>> {
    let read = |(name, selector): (String, String)| {
        let unknown = || Error::invalid(format!("`selectors` has no `{name}`"), suggest(&name, &Part::names()));
        Ok((Part::from_name(&name).ok_or_else(unknown)?, selector.parse()?))
    };
    let named: BTreeMap<_, _> =
        selectors.into_iter().filter(|(_, text)| !text.is_empty()).map(read).collect::<Result<_>>()?;
    Ok(named.into_iter().collect())
}

async fn list(context: &Context, vault: &Vault, wanted: &str) -> Result<Draft> {
    let (mut items, wanted) = (vault.store().list().await?, wanted.to_lowercase());
    items.retain(|item| item.to_string().to_lowercase().contains(&wanted));
    let lines: Vec<_> = items.iter().map(ToString::to_string).collect();
    let draft = if items.is_empty() {
        Draft::new().say("The vault has no such item. On a sign-in page, action=save_login asks the user for one.")
    } else {
        // Password managers take a label from the page's title.
        context.quote_within(lines.join("\n"), DEFAULT_LIMIT).await
    };
    Ok(draft.with_value(items))
}

/// The origin is the browser's word, never the model's.
async fn save_login(context: &Context, vault: &Vault, label: &str) -> Result<Draft> {
    vault.check_saving()?;
    let page = context.browser().run(FindFields::new()).await?.value;
    let holder = plan::for_login(&page.fields).unwrap_or_default().pop().map(|(_, field)| field.origin.clone());
    let origin = holder.unwrap_or(page.challenger.or(page.origin)).ok_or_else(|| {
        Error::new(ErrorCode::NotFound, "This page is of no site", "Open the site's sign-in page first")
    })?;
    let saved = vault.save_login(origin, label).await?;
    Ok(Draft::new().say("Saved. Sign in with action=fill and this handle:").quote(saved.to_string()).with_value(saved))
}
