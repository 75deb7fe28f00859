//! One event of a client, with all that it takes to judge it.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Engine, Options, Project, Surroundings};
use pari_grant::{Tier, normalize};

use crate::adapter::Adapter;
use crate::client::Client;
use crate::error::Error;
use crate::event::ToolCall;
use crate::host::Host;
use crate::launched::Launched;

/// One client's hook. As a [`Service`](pari_mcp::Service) it can ask with pari's own choices.
pub struct Hook {
    /// Whose calls these are.
    pub client: Client,
    /// Those that the client started the hook in.
    pub surroundings: Surroundings,
    /// For every call.
    pub options: Options,
    /// The project, in place of the folder that the client was started in.
    pub project: Option<Utf8PathBuf>,
    /// The log's folder.
    pub session_dir: Option<Utf8PathBuf>,
    /// Set if the client runs in a sandbox of `pari launch`.
    pub launched: Option<Launched>,
}

impl Hook {
    /// The project as it is now. It never comes from an event, whose folder the model may choose.
    pub(super) fn find_project(&self, host: &Host<'_>) -> Result<Arc<Project>, Error> {
        let variable = self.client.adapter().project_variable();
        let started_in = variable.and_then(|name| host.named_folder(name));
        // Not the work tree around it: the client reads its settings from this very folder.
        let root = self.project.clone().or(started_in).unwrap_or(self.surroundings.folder.clone());
        let found =
            Project::find(self.surroundings.clone(), Some(&root), self.session_dir.as_deref());
        Ok(found?.into())
    }
}

/// A tool call that is being judged.
pub(super) struct Request<'a> {
    pub(super) hook: &'a Hook,
    pub(super) adapter: &'static dyn Adapter,
    pub(super) host: &'a Host<'a>,
    pub(super) call: &'a ToolCall,
}

impl Request<'_> {
    /// The rules as they are now.
    pub(super) fn engine(&self) -> Result<Engine, Error> {
        let project = self.hook.find_project(self.host)?;
        let options = self.options(&project)?;
        self.engine_with(project, options)
    }

    pub(super) fn engine_with(&self, project: Arc<Project>, it: Options) -> Result<Engine, Error> {
        let engine = Engine::new(project, it)?;
        engine.credit_announced_writes();
        Ok(engine)
    }

    /// The hook's options, with the folders that the user has added to the client.
    pub(super) fn options(&self, project: &Project) -> Result<Options, Error> {
        let mut options = self.hook.options.clone();
        let folders = self.adapter.extra_folders(self.host, self.call)?;
        for folder in self.host.outside(project, folders)? {
            options.rules.push(pari_rules::Rule::AllowWrite(folder.into()));
        }
        Ok(options)
    }

    /// Where a tool's path leads, by its text alone.
    pub(super) fn absolute(&self, path: &str) -> Utf8PathBuf {
        normalize(&match Utf8Path::new(path).strip_prefix("~") {
            Ok(rest) => self.host.home.join(rest),
            Err(_) => self.call.cwd.join(path),
        })
    }
}

/// The path by which commands know the host's `path`. A tool's result names the host's place for
/// the private `/tmp`, and a model repeats that.
pub(super) fn as_commands_know(
    host: &Host<'_>,
    engine: &Engine,
    path: &Utf8Path,
) -> Result<Utf8PathBuf, Error> {
    if engine.tier() == Tier::Full || !path.starts_with(host.projects_folder()?) {
        return Ok(path.into());
    }
    let private_tmp = engine.project().private_tmp()?;
    Ok(path.strip_prefix(private_tmp).map_or(path.into(), |rest| Utf8Path::new("/tmp").join(rest)))
}
