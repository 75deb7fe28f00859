//! The trait behind which each client's differences are kept.

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::Record;
use pari_engine::{Access, Project, Surroundings};
use serde_json::Value;

use crate::client_rule::{ClientRule, Limits};
use crate::error::Error;
use crate::event::{Audience, Event, Outcome, ToolCall};
use crate::host::Host;
use crate::setup::recipe::Recipe;
use crate::tool::Tool;

/// One client: its events and tools, its own limits, its set-up, and what can keep pari out of it.
pub(crate) trait Adapter: Sync {
    /// Its paths and keys.
    fn record(&self) -> &'static Record;

    /// The release that `cargo xtask clients` runs.
    fn tested_version(&self) -> &'static str;

    // Events and replies.

    /// Reads what the client sends to its hook.
    fn event(&self, event: Value) -> Result<Event, Error> {
        Event::read(event)
    }

    /// Puts the decision on a tool call in the client's format.
    fn reply(&self, outcome: Outcome) -> Value;

    /// The reply that hands `text` to the model at the start of a conversation.
    fn introduction(&self, text: &str) -> Value {
        crate::event::session_context(text)
    }

    /// The variable that names the folder which the client was started in. Without one, that is
    /// the hook's own folder.
    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    /// Whether a hook's reply can make the client ask yes or no about this tool.
    fn has_own_prompt(&self, _tool: Option<&Tool>) -> bool {
        true
    }

    /// Who would see a question about this call.
    fn audience(&self, _host: &Host<'_>, _call: &ToolCall) -> Audience {
        Audience::Unknown
    }

    // Tools.

    /// What the tools that pari knows do, by their names.
    fn tools(&self) -> &'static [(&'static str, Tool)];

    /// Whether the call goes to an MCP server.
    fn is_mcp(&self, call: &ToolCall) -> bool {
        call.tool_name.starts_with("mcp__")
    }

    /// Whether `path`, which has no `..`, is one of the client's plans, notes or saved outputs.
    fn is_own_file(&self, _host: &Host<'_>, _access: Access, _path: &Utf8Path) -> bool {
        false
    }

    /// Whether its file tools may take this absolute path for another one.
    fn may_misread(&self, _path: &Utf8Path) -> bool {
        false
    }

    /// Whether a search that is given anything but a folder covers the folder around it.
    fn searches_around_files(&self) -> bool {
        false
    }

    /// What the model has to know of a file in `/tmp`, which the client opens at `on_host`.
    fn advice_on_tmp(&self, _path: &str, _on_host: &Utf8Path) -> Option<String> {
        None
    }

    /// The folders besides the project's from which it may load a context file with each prompt.
    fn context_folders(&self, _: &Host<'_>, _: &Project) -> Result<Vec<Utf8PathBuf>, Error> {
        Ok(Vec::new())
    }

    /// Mends the environment that pari inherits from this client. It is called whichever client
    /// started pari, and so has to recognise its own by a variable.
    fn restore_environment(&self, _surroundings: &mut Surroundings) {}

    // The client's own limits.

    /// The files that may hold its rules: the project's, or without one the user's.
    fn rule_files(&self, _host: &Host<'_>, _project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        Vec::new()
    }

    /// The rules in one of those files.
    fn read_rules(&self, _file: &Utf8Path, _text: &str) -> Result<Vec<ClientRule>, Error> {
        Ok(Vec::new())
    }

    /// Adds what its mode and its command line restrict to `limits`, which has its files' rules.
    fn add_limits(&self, _: &Host<'_>, _: &ToolCall, _: &mut Limits) -> Result<(), Error> {
        Ok(())
    }

    /// The folders besides the project in which its user lets it work.
    fn extra_folders(&self, _: &Host<'_>, _: &ToolCall) -> Result<Vec<Utf8PathBuf>, Error> {
        Ok(Vec::new())
    }

    /// Whether its mode lets a file tool have this access unasked. If not, pari can refuse such a
    /// call but leaves allowing it to the client.
    fn is_preapproved(&self, _call: &ToolCall, _access: Access) -> bool {
        true
    }

    // Set-up and doctor.

    /// What it needs in its files.
    fn recipe(&self, host: &Host<'_>) -> Result<Recipe, Error>;

    /// What is different under pari, or cannot be carried over. Set-up shows it before any change.
    fn caveats(&self) -> &'static [&'static str] {
        &[]
    }

    /// The files that name its servers, hooks and formatters: the project's, or else the user's.
    fn settings_files(&self, host: &Host<'_>, project: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
        self.rule_files(host, project)
    }

    /// What in the user's own settings keeps it from calling pari, each with its fix.
    fn user_obstacles(&self, _host: &Host<'_>) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// The same for a client that is started in `root`, apart from that project's settings.
    fn project_obstacles(&self, _: &Host<'_>, _root: &Utf8Path) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// What else `pari doctor` has to say about it in this project.
    fn doctors_notes(&self, _project: &Project) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }
}
