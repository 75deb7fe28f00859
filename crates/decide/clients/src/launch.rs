//! What an agent needs when it runs in a sandbox itself.
//!
//! This is an allow list. Whatever else an agent writes stays in a private home, so nothing that it
//! would execute later is ever shared with the host.

use crate::home_path::HomePath;
use crate::providers::Provider;

/// What `pari launch` gives one agent.
#[derive(Debug)]
pub struct Launch {
    /// The folders besides [`Record::user_folder`](crate::Record) in which it keeps state.
    pub state_folders: &'static [HomePath],
    /// The user's settings, which it gets read-only.
    pub settings: &'static [HomePath],
    /// The settings files that it has to be able to save. It gets a new copy at each start, in which
    /// only the listed keys last.
    pub saved_settings: &'static [JsonKeys],
    /// The files with its login. It gets a copy, and changes to the listed keys are copied back.
    pub logins: &'static [JsonKeys],
    /// Where its conversations are.
    pub conversations: Conversations,
    /// The records of a conversation from which it would take its permissions when that is resumed.
    pub held_records: &'static [HeldRecord],
    /// The services that it always uses.
    pub own_providers: &'static [&'static Provider],
    /// The services that it uses if the user has a key or a login for them.
    pub other_providers: &'static [&'static Provider],
    /// The hosts of its update checks and usage reports, which are refused in silence.
    pub silent_hosts: &'static [&'static str],
    /// The variables that switch those off, or that its own sandbox calls for.
    pub variables: &'static [(&'static str, &'static str)],
    /// The variables that it must not get, since it would prefer their placeholders to its login.
    pub removed_variables: &'static [&'static str],
    /// Its options that would keep it from calling pari.
    pub hookless_options: &'static [&'static str],
    /// The keys of a project's settings that stay although they count as switching pari off. They
    /// restrict the agent, or load code that the sandbox holds anyway.
    pub kept_project_keys: &'static [&'static str],
    /// Whether it also obeys a project's settings for Claude Code.
    pub reads_claude_settings: bool,
    /// Whether it runs its own file tools in Bubblewrap, which does not nest.
    pub starts_bubblewrap: bool,
    /// Set if it has to write in its folder of the project. What it adds there is private, and only
    /// these folders last.
    pub writes_project_folder: Option<&'static [&'static str]>,
}

impl Launch {
    /// The start of a value that leaves some lists empty.
    pub(crate) const EMPTY: Self = Self {
        state_folders: &[],
        settings: &[],
        saved_settings: &[],
        logins: &[],
        conversations: Conversations::Database,
        held_records: &[],
        own_providers: &[],
        other_providers: &[],
        silent_hosts: &[],
        variables: &[],
        removed_variables: &[],
        hookless_options: &[],
        kept_project_keys: &[],
        reads_claude_settings: false,
        starts_bubblewrap: false,
        writes_project_folder: None,
    };
}

/// Some of the keys in a file.
#[derive(Clone, Copy, Debug)]
pub struct JsonKeys {
    /// A JSON or TOML file.
    pub file: HomePath,
    /// Dotted names, as [`covers_key`](crate::covers_key) reads them.
    pub keys: &'static [&'static str],
}

impl HomePath {
    pub(crate) const fn keys(self, keys: &'static [&'static str]) -> JsonKeys {
        JsonKeys { file: self, keys }
    }
}

/// How an agent stores its conversations.
#[derive(Clone, Copy, Debug)]
pub enum Conversations {
    /// Each project has a folder in `parent`, and its conversations are at `inner` in that.
    ByProject {
        /// The folder of all projects' folders.
        parent: HomePath,
        /// How a project's folder is found.
        naming: Naming,
        /// Empty for the project's folder itself.
        inner: &'static str,
    },
    /// All projects' conversations are files in this one folder.
    Together(HomePath),
    /// They are in a database that also holds commands and permissions, and so is never shared.
    /// The agent's `export` and `import` commands carry one across.
    Database,
}

/// A kind of record in a JSON Lines file that must not count once it has been in a sandbox.
#[derive(Clone, Copy, Debug)]
pub struct HeldRecord {
    /// The JSON pointer to a record's kind.
    pub pointer: &'static str,
    /// The kind that the agent acts on.
    pub kind: &'static str,
    /// One that it skips, and that is no longer.
    pub held_kind: &'static str,
}

/// How an agent names the folder for a project.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    /// The project's path, with a dash for each UTF-16 unit that is no ASCII letter or digit.
    Dashes,
    /// The project's path between two pairs of dashes, with a dash for each separator.
    Enclosed,
    /// Any name. The folder has a file of this name, which holds the project's path.
    Marker(&'static str),
}
