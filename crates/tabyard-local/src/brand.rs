//! The browsers of the Chromium family, and where each keeps a person's data.

use std::env::consts::OS;
use std::fmt;
use std::path::PathBuf;

use tabyard_core::Named;

/// A browser of the Chromium family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Brand {
    /// Chromium.
    Chromium,
    /// Google Chrome.
    Chrome,
    /// Microsoft Edge.
    Edge,
    /// Brave.
    Brave,
}

impl Named for Brand {
    const ALL: &'static [Self] = &[Self::Chromium, Self::Chrome, Self::Edge, Self::Brave];

    fn name(self) -> &'static str {
        self.pick(["chromium", "chrome", "edge", "brave"])
    }
}

impl fmt::Display for Brand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.pick(["Chromium", "Chrome", "Edge", "Brave"]))
    }
}

impl Brand {
    /// Its entry in a table that is in the order of [`Named::ALL`].
    pub(crate) fn pick<T: Copy>(self, table: [T; 4]) -> T {
        table[self as usize]
    }

    /// Paths and bare program names to try for its stable channel, best first.
    pub(crate) fn programs(self, os: &str, folder_in: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
        let names = self.pick::<&[&str]>([
            &["chromium", "chromium-browser"],
            &["google-chrome", "google-chrome-stable"],
            &["microsoft-edge", "microsoft-edge-stable"],
            &["brave-browser", "brave"],
        ]);
        let names = names.iter().map(PathBuf::from);
        match os {
            "macos" => {
                let app = self.pick(["Chromium", "Google Chrome", "Microsoft Edge", "Brave Browser"]);
                let roots = ["/".into()].into_iter().chain(folder_in("HOME"));
                roots
                    .map(|root| root.join(format!("Applications/{app}.app/Contents/MacOS/{app}")))
                    .chain(names)
                    .collect()
            }
            "windows" => {
                let (product, program) = (self.product(os), self.pick(["chrome", "chrome", "msedge", "brave"]));
                let roots = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].into_iter().filter_map(folder_in);
                roots.map(|root| root.join(format!("{product}/Application/{program}.exe"))).chain(names).collect()
            }
            _ => {
                let installed = self.pick([
                    None,
                    Some("/opt/google/chrome/chrome"),
                    Some("/opt/microsoft/msedge/msedge"),
                    Some("/opt/brave.com/brave/brave"),
                ]);
                names.chain(installed.map(PathBuf::from)).collect()
            }
        }
    }

    /// The folder of one of its channels, under the system's folder for such data.
    pub(crate) fn data_folder(self, os: &str, channel: &str) -> String {
        format!("{}{channel}{}", self.product(os), if os == "windows" { "/User Data" } else { "" })
    }

    fn product(self, os: &str) -> &'static str {
        self.pick(match os {
            "macos" => ["Chromium", "Google/Chrome", "Microsoft Edge", "BraveSoftware/Brave-Browser"],
            "windows" => ["Chromium", "Google/Chrome", "Microsoft/Edge", "BraveSoftware/Brave-Browser"],
            _ => ["chromium", "google-chrome", "microsoft-edge", "BraveSoftware/Brave-Browser"],
        })
    }
}

/// A folder in which a browser keeps its profiles unless it is told otherwise. It need not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataFolder {
    /// Whose it is.
    pub brand: Brand,
    /// Where it is.
    pub path: PathBuf,
}

impl DataFolder {
    /// The data folders of this user, for every brand and channel.
    pub fn usual() -> Vec<Self> {
        Self::usual_on(OS, folder_in_environment)
    }

    pub(crate) fn usual_on(os: &str, folder_in: impl Fn(&str) -> Option<PathBuf>) -> Vec<Self> {
        let in_home = |path: &str| folder_in("HOME").map(|home| home.join(path));
        let (roots, channels): (Vec<_>, &[&str]) = match os {
            "macos" => {
                (vec![in_home("Library/Application Support")], &["", " Beta", " Dev", " Canary", "-Beta", "-Nightly"])
            }
            "windows" => (vec![folder_in("LOCALAPPDATA")], &["", " Beta", " Dev", " SxS", "-Beta", "-Nightly"]),
            _ => {
                let usual = [folder_in("XDG_CONFIG_HOME"), folder_in("CHROME_CONFIG_HOME"), in_home(".config")];
                let snaps = ["snap/chromium/common", "snap/brave/current/.config"].map(in_home);
                let flatpaks =
                    ["org.chromium.Chromium", "com.google.Chrome", "com.microsoft.Edge", "com.brave.Browser"]
                        .map(|app| in_home(&format!(".var/app/{app}/config")));
                (
                    usual.into_iter().chain(snaps).chain(flatpaks).collect(),
                    &["", "-beta", "-unstable", "-canary", "-dev", "-Beta", "-Nightly"],
                )
            }
        };
        let mut folders = Vec::new();
        for root in roots.into_iter().flatten() {
            for &brand in Brand::ALL {
                let paths = channels.iter().map(|channel| root.join(brand.data_folder(os, channel)));
                folders.extend(paths.map(|path| Self { brand, path }));
            }
        }
        folders
    }
}

pub(crate) fn folder_in_environment(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
