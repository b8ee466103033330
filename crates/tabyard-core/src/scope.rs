//! Whose session a call belongs to.

use std::path::PathBuf;

named! {
    /// An agent's standing on a browser that it shares with a person.
    pub enum Role {
        /// The agent that the person talks to. It may list their tabs.
        Main = "main",
        /// A helper, which sees only its own tabs.
        Child = "child",
    }
}

record! {
    /// Names a session. The host sets it, never the model.
    ///
    /// Calls share a session when all fields but `folder` are equal.
    #[derive(Eq, Hash)]
    pub struct Scope {
        /// The session's name.
        session: String,
    }
    with {
        /// The browser profile, for backends that keep several.
        profile: Option<String> = None,
        /// The run that the session serves.
        run: Option<String> = None,
        /// The person on whose behalf it acts.
        user: Option<String> = None,
        /// Main agent or helper.
        role: Role = Role::Main,
        /// The project folder: the only place where files are read and written. The root and the home folder never
        /// are; [`Policy::project_folder`](crate::Policy::project_folder) gives the one in force.
        folder: PathBuf = PathBuf::from("."),
    }
}

impl Default for Scope {
    fn default() -> Self {
        Self::new("default".to_owned())
    }
}

impl Scope {
    /// The value that two scopes have in common exactly when they share a session.
    #[must_use]
    pub fn identity(&self) -> Self {
        self.clone().folder(PathBuf::new())
    }
}
