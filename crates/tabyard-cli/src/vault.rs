//! `tabyard vault`: the person's side of the vault.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use tabyard::policy::Origin;
use tabyard::vault::{FileStore, Item, Kind, Lock, Part, Prompt, Question, Store, Terminal, Vault, read_export};
use tabyard::{Config, Error, ErrorCode, Result, Secret};

use crate::input::read_text;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Save a login, or update the one with this first origin and username
    Add {
        #[command(flatten)]
        options: ItemOptions,
        /// The name or email address to sign in with
        #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
        username: String,
        /// Read the password from standard input rather than asking for it
        #[arg(long)]
        password_stdin: bool,
        /// Read the key for one-time codes from standard input, on the line after any password
        #[arg(long)]
        totp_stdin: bool,
    },
    /// Save a card
    AddCard {
        #[command(flatten)]
        options: ItemOptions,
        /// The name on it
        #[arg(long)]
        name: Option<String>,
        /// Its last month
        #[arg(long, value_name = "MM/YY")]
        expiry: String,
        /// Read its number, then its security code, as lines of standard input rather than asking for them
        #[arg(long)]
        number_stdin: bool,
    },
    /// Save an address
    AddAddress {
        #[command(flatten)]
        options: ItemOptions,
        #[command(flatten)]
        address: Box<Address>,
    },
    /// Let an item be filled in on one more site, such as the same with or without www
    AddOrigin {
        /// As `list` shows it
        handle: String,
        /// The site
        #[arg(value_name = "URL")]
        origin: String,
    },
    /// List the items, without their values
    List,
    /// Remove an item
    Remove {
        /// As `list` shows it
        handle: String,
    },
    /// Add the logins of a CSV file that Chrome, Bitwarden or 1Password has exported
    Import {
        /// The file, or - for standard input
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub(crate) struct ItemOptions {
    /// A site where it may be filled in. Repeat it for a payment frame or a single-sign-on host
    #[arg(long = "origin", value_name = "URL", required = true)]
    origins: Vec<String>,
    /// What to call it. The agent sees this [default: the first host]
    #[arg(long)]
    label: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Address {
    #[arg(long)]
    name: Option<String>,
    #[arg(long)]
    organization: Option<String>,
    #[arg(long)]
    street: Option<String>,
    /// A second line, such as a flat
    #[arg(long)]
    street2: Option<String>,
    #[arg(long)]
    city: Option<String>,
    /// The state or province
    #[arg(long)]
    region: Option<String>,
    #[arg(long)]
    postal_code: Option<String>,
    /// By name or code, as the site's list has it
    #[arg(long)]
    country: Option<String>,
    #[arg(long)]
    email: Option<String>,
    #[arg(long)]
    phone: Option<String>,
}

impl Command {
    pub(crate) async fn run(self, config: &Config) -> Result<String> {
        let item = match self {
            Self::List => return list(config).await,
            Self::Remove { handle } => return Ok(format!("Removed {}", open(config).await?.remove(&handle).await?)),
            Self::AddOrigin { handle, origin } => {
                let origin = origin.parse()?;
                return Ok(format!("Saved {}", open(config).await?.add_origin(&handle, origin).await?));
            }
            Self::Import { file } => return import(&file, config).await,
            Self::Add { options, username, password_stdin, totp_stdin } => {
                let login = options.item(Kind::Login)?.with(Part::Username, username);
                let piped = [password_stdin.then_some(Part::Password), totp_stdin.then_some(Part::Code)];
                match piped.into_iter().flatten().collect::<Vec<_>>() {
                    parts if !parts.is_empty() => read_lines(login, &parts, parts.len())?,
                    _ => {
                        ask(login, [(Part::Password, "Password"), (Part::Code, "Key for one-time codes (optional)")])
                            .await?
                    }
                }
            }
            Self::AddCard { options, name, expiry, number_stdin } => {
                let card =
                    options.item(Kind::Card)?.with(Part::Name, name.unwrap_or_default()).with(Part::Expiry, expiry);
                if number_stdin {
                    read_lines(card, &[Part::Number, Part::SecurityCode], 1)?
                } else {
                    ask(card, [(Part::Number, "Number"), (Part::SecurityCode, "Security code (optional)")]).await?
                }
            }
            Self::AddAddress { options, address } => address.complete(options.item(Kind::Address)?),
        };
        item.validate()?;
        Ok(format!("Saved {}", open(config).await?.save(item).await?))
    }
}

impl ItemOptions {
    fn item(self, kind: Kind) -> Result<Item> {
        let origins = self.origins.iter().map(|text| text.parse()).collect::<Result<Vec<Origin>>>()?;
        Ok(Item::new(kind, &self.label.unwrap_or_default(), origins))
    }
}

impl Address {
    fn complete(self, item: Item) -> Item {
        let values = [
            (Part::Name, self.name),
            (Part::Organization, self.organization),
            (Part::Street, self.street),
            (Part::Street2, self.street2),
            (Part::City, self.city),
            (Part::Region, self.region),
            (Part::PostalCode, self.postal_code),
            (Part::Country, self.country),
            (Part::Email, self.email),
            (Part::Phone, self.phone),
        ];
        values.into_iter().fold(item, |item, (part, value)| item.with(part, value.unwrap_or_default()))
    }
}

async fn list(config: &Config) -> Result<String> {
    let vault = Vault::from_config(config)?.with_prompt(Terminal::default());
    if vault.store().lock().await? == Lock::Locked {
        require_person("The vault is locked", "Set TABYARD_VAULT_PASSPHRASE, or unlock your password manager")?;
        vault.unlock().await?;
    }
    let lines: Vec<_> = vault.store().list().await?.iter().map(ToString::to_string).collect();
    Ok(if lines.is_empty() { "The vault is empty.".to_owned() } else { lines.join("\n") })
}

async fn import(file: &Path, config: &Config) -> Result<String> {
    let export = read_export(&read_text(file)?)?;
    let added = open(config).await?.add(export.items).await?;
    let sum = format!(
        "Imported {} login(s), and {} were there already. Notes are not imported. The file holds passwords in the clear.",
        added.new.len(),
        added.known
    );
    Ok(added.new.iter().map(ToString::to_string).chain(export.omissions).chain([sum]).collect::<Vec<_>>().join("\n"))
}

/// tabyard's own store, opened by the settings or else by the person.
async fn open(config: &Config) -> Result<FileStore> {
    if !Vault::from_config(config)?.store().is_writable() {
        let hint = "Make the change there, or add --set vault.store=file";
        return Err(Error::new(ErrorCode::Unsupported, "tabyard only reads the store that `vault.store` names", hint));
    }
    let store = FileStore::from_config(config)?;
    if store.lock().await? != Lock::Open {
        require_person("The vault needs its passphrase", "Set TABYARD_VAULT_PASSPHRASE or TABYARD_VAULT_KEY_FILE")?;
        Vault::new(store.clone()).with_prompt(Terminal::default()).unlock().await?;
    }
    Ok(store)
}

/// Asks for two parts of an item, of which the second may be left empty.
async fn ask(item: Item, [(needed, first), (optional, second)]: [(Part, &'static str); 2]) -> Result<Item> {
    require_person(&format!("The {needed} was not given"), &format!("Pipe it in, with --{needed}-stdin"))?;
    let question = Question::new(format!("New {} for {}", item.summary.kind, item.summary.origins[0]));
    let answers = Terminal::default().ask(&question.masked(first).masked(second)).await?;
    complete(item, &[needed, optional], 1, answers)
}

fn read_lines(item: Item, parts: &[Part], needed: usize) -> Result<Item> {
    let text = read_text(Path::new("-"))?;
    let lines: Vec<_> =
        text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).lines().map(Secret::from).collect();
    if lines.len() > parts.len() {
        return Err(Error::invalid(format!("Standard input has {} lines", lines.len()), "Give one for each value"));
    }
    complete(item, parts, needed, lines)
}

fn complete(item: Item, parts: &[Part], needed: usize, values: Vec<Secret>) -> Result<Item> {
    let item = parts.iter().zip(values).fold(item, |item, (part, value)| item.with(*part, value));
    match parts[..needed].iter().find(|part| item.get(**part).is_none()) {
        Some(part) => Err(Error::invalid(format!("The {part} is empty"), "Give it on a line of its own")),
        None => Ok(item),
    }
}

/// A script that runs under someone's terminal must not stop to ask.
fn require_person(problem: &str, hint: &str) -> Result<()> {
    let hint = format!("{hint}, or run this in a terminal");
    std::io::stderr().is_terminal().then_some(()).ok_or_else(|| Error::new(ErrorCode::Unavailable, problem, hint))
}
