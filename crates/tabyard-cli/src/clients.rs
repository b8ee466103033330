//! The agents that people use, and where each keeps its settings and skills.

use std::path::PathBuf;

use tabyard::{Error, ErrorCode, Result};

/// An agent, or an editor with one
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "gemini")]
    GeminiCli,
    #[value(aliases = ["vs-code", "code"])]
    Vscode,
}

impl Client {
    pub(crate) fn user_settings(self) -> Result<PathBuf> {
        let home = home()?;
        Ok(match self {
            Self::ClaudeCode => folder_in("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => application_data(home).join("Claude/claude_desktop_config.json"),
            Self::Codex => folder_in("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::GeminiCli => folder_in("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/settings.json"),
            Self::Vscode => application_data(home).join("Code/User/mcp.json"),
        })
    }

    pub(crate) fn project_settings(self) -> Result<PathBuf> {
        Ok(PathBuf::from(match self {
            Self::ClaudeCode => ".mcp.json",
            Self::ClaudeDesktop => return Err(Error::invalid("Claude Desktop has no projects", "Leave out --project")),
            Self::Codex => ".codex/config.toml",
            Self::Cursor => ".cursor/mcp.json",
            Self::GeminiCli => ".gemini/settings.json",
            Self::Vscode => ".vscode/mcp.json",
        }))
    }

    /// The folder of its skills. All but Claude Code share one.
    pub(crate) fn skills(self, is_for_project: bool) -> Result<PathBuf> {
        let root = if is_for_project { PathBuf::new() } else { home()? };
        match self {
            Self::ClaudeCode => {
                let own = folder_in("CLAUDE_CONFIG_DIR").filter(|_| !is_for_project);
                Ok(own.unwrap_or(root.join(".claude")).join("skills"))
            }
            Self::ClaudeDesktop => {
                Err(Error::invalid("Claude Desktop has no shell here", "Run `tabyard mcp install claude-desktop`"))
            }
            _ => Ok(root.join(".agents/skills")),
        }
    }
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| Error::new(ErrorCode::Unavailable, "You have no home folder", "Set HOME"))
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Where an Electron application keeps its data.
fn application_data(home: PathBuf) -> PathBuf {
    match std::env::consts::OS {
        "macos" => home.join("Library/Application Support"),
        "windows" => folder_in("APPDATA").unwrap_or(home.join("AppData/Roaming")),
        _ => folder_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config")),
    }
}
