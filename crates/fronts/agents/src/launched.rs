//! A client that runs in a sandbox itself, under `pari launch`.

use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_engine::{Answer, Options, Project, Question};
use serde_json::json;

use crate::client::Client;
use crate::document::read_text;
use crate::error::Error;
use crate::event::ToolCall;
use crate::host::Host;
use crate::setup::edit::{self, Receipt};
use crate::setup::recipe::Content;

/// What a hook has to know when it is answered outside its client's sandbox.
pub struct Launched {
    /// The client's command line, after its program.
    pub arguments: Vec<String>,
    /// Puts a question to pari's own prompt. None is left to the client, which could answer it.
    pub ask: Arc<dyn Fn(&Question) -> Answer + Send + Sync>,
}

/// A set-up that is only shown to the client, and never saved.
pub struct LaunchSetup {
    /// The client's command line, after its program.
    pub arguments: Vec<String>,
    /// Each file that makes it call pari, with the whole text.
    pub files: Vec<(Utf8PathBuf, String)>,
    /// What in the user's settings or arguments would keep it from calling pari, each with its fix.
    pub obstacles: Vec<String>,
    /// Whether its user has let it load this project's settings, if it asks for that.
    pub trusts_project: bool,
    /// The folders besides the project in which its user lets it work.
    extra_folders: Vec<Utf8PathBuf>,
}

impl LaunchSetup {
    /// For a client that is about to start in `project`, with these arguments.
    pub fn new(client: Client, project: &Project, arguments: Vec<String>) -> Result<Self, Error> {
        let adapter = client.adapter();
        let host = client.host(&project.surroundings)?.with_arguments(&arguments);
        let mut obstacles = adapter.user_obstacles(&host)?;
        for option in adapter.record().launch.hookless_options {
            if host.arguments()?.has(&[option]) {
                obstacles.push(format!(
                    "with {option}, {client} would not call pari, and its commands would have its \
                     login\nfix: leave that option out"
                ));
            }
        }
        let no_call =
            json!({"session_id": "", "cwd": project.start(), "tool_name": "", "tool_input": {}});
        let no_call: ToolCall =
            serde_json::from_value(no_call).map_err(|error| Error::Event(error.to_string()))?;
        Ok(Self {
            files: files(client, &host)?,
            obstacles,
            trusts_project: adapter.project_obstacles(&host, project.start())?.is_empty(),
            extra_folders: host.outside(project, adapter.extra_folders(&host, &no_call)?)?,
            arguments,
        })
    }

    /// Lets the client's own sandbox write the folders that its commands can.
    pub fn add_folders(&self, options: &mut Options) {
        for folder in &self.extra_folders {
            options.rules.push(pari_rules::Rule::AllowWrite(folder.clone().into()));
        }
    }
}

fn files(client: Client, host: &Host<'_>) -> Result<Vec<(Utf8PathBuf, String)>, Error> {
    let mut files = Vec::new();
    for (path, content) in client.adapter().recipe(host)? {
        let text = match content {
            Content::Whole(text) => Some(text),
            Content::Edits(edits) => {
                let old = read_text(&path)?;
                edit::apply_all(&path, old.as_deref(), &edits, true, &mut Receipt::new())?.0
            }
        };
        files.extend(text.map(|text| (path, text)));
    }
    Ok(files)
}
