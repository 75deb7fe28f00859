//! What a client that pari knows has in its sandbox: its settings, login, conversations and hosts.

mod conversations;
mod keys;
mod login;
mod places;
mod project_settings;
mod provider;
mod settings;
mod sweep;

use std::path::Path;

use pari_agents::{Client, LaunchSetup};
use pari_engine::Project;
use pari_grant::Grant;
use pari_os::{AtomicWrite, Ownership};
use pari_paths::Access;
use serde_json::Value;

use crate::error::Error;
use crate::protocol::PROGRAMS;
use crate::sandbox::AgentSandbox;
use conversations::SharedFolder;
use login::Login;
use places::Places;
use provider::{Configuration, Services};
use settings::SetupFiles;

/// A folder for the client's temporary files that commands do not share: it runs some of them.
pub(crate) const OWN_TMP: &str = "/run/pari/agent/tmp";

/// Where a client lists the server that answers its hook, in a file that also holds its login.
const HOOK_SERVER: [&str; 2] = ["mcpServers", "pari"];

/// What is kept in step with the host while a client runs.
pub(crate) struct ClientState {
    client: Client,
    logins: Vec<Login>,
    conversations: Option<SharedFolder>,
    /// What the user has to know before the client starts.
    pub(crate) notices: Vec<String>,
}

impl ClientState {
    /// Fills in the sandbox of a client. None of the user's settings change.
    pub(crate) fn prepare(
        client: Client,
        setup: &LaunchSetup,
        project: &Project,
        sandbox: &mut AgentSandbox,
    ) -> Result<Self, Error> {
        let start = project.start();
        let record = client.record();
        let launch = record.launch;
        let state = sandbox.state.clone();
        let places = Places::new(record, project, &state);
        for (path, folder) in places.private.iter().filter(|(path, _)| *path != project.roots.home)
        {
            for needed in [path, folder] {
                pari_os::create_private_folder(needed).map_err(Error::at(needed))?;
            }
            sandbox.mounts.insert(path.into(), Access::Write(folder.into()));
        }

        let mut files = SetupFiles::new();
        for (path, text) in &setup.files {
            files.insert(places.in_real_home(path), text.clone());
        }
        let mut logins = Vec::new();
        let mut held_logins = Vec::new();
        for file in launch.logins {
            let path = places.locate(&file.file);
            let mut additions = Vec::new();
            if let Some(text) = files.remove(&path) {
                let key = HOOK_SERVER.map(str::to_owned).to_vec();
                let server = keys::get(&pari_agents::parse_settings(&path, &text)?, &key).cloned();
                additions.push((key, server));
            }
            let (login, held) = Login::begin(&places, file, &additions)?;
            if login.is_in(&held) {
                held_logins.push(held);
            }
            logins.push(login);
        }
        let settings = add_settings(&places, launch, files, sandbox)?;

        let variables = &project.surroundings.variables;
        let arguments = &setup.arguments;
        let user =
            Configuration { variables, arguments, settings: &settings, logins: &held_logins };
        add_services(Services::of(launch, &user), sandbox);
        sandbox.silent_hosts.extend(launch.silent_hosts.iter().filter_map(|it| it.parse().ok()));
        add_variables(launch, sandbox);

        let mut notices = project_settings::neutralize(record, project, start, sandbox)?;
        notices.extend(project_settings::place_own_folder(record, project, setup, sandbox)?);
        if launch.starts_bubblewrap {
            replace_bubblewrap(sandbox)?;
        }
        let conversations = SharedFolder::mount(&places, launch.conversations, start, sandbox)?;
        Ok(Self { client, logins, conversations, notices })
    }

    /// Carries a new or refreshed login over, in either direction.
    pub(crate) fn sync_logins(&mut self) -> Vec<Error> {
        self.logins.iter_mut().filter_map(|login| login.sync().err()).collect()
    }

    /// Does what is left once the client's sandbox has ended, and returns the sentences to show.
    pub(crate) fn finish(mut self) -> Vec<String> {
        let errors = self.sync_logins();
        let mut notes: Vec<_> =
            errors.iter().map(|it| format!("cannot save the login: {it}")).collect();
        for login in &self.logins {
            for name in &login.withheld {
                let path = &login.path;
                notes.push(format!(
                    "the login {name:?} is not copied to {path}: it could run a program"
                ));
            }
        }
        if let Some(folder) = &self.conversations {
            notes.extend(folder.sweep(self.client.record().launch.held_records));
        }
        notes
    }

    /// How to go on with a conversation that the host's client does not have.
    pub(crate) fn advice_on_resuming(&self) -> Option<String> {
        let client = self.client;
        match (&self.conversations, client.record().launch.conversations) {
            (Some(_), _) => None,
            (None, pari_clients::Conversations::Database) => Some(format!(
                "to resume outside pari: pari launch {client} export ID > chat.json && {client} import chat.json"
            )),
            (None, _) => Some(format!("only `pari launch {client}` can resume this conversation")),
        }
    }
}

/// Returns the content of each of the user's settings files.
fn add_settings(
    places: &Places<'_>,
    launch: &pari_clients::Launch,
    mut files: SetupFiles,
    sandbox: &mut AgentSandbox,
) -> Result<Vec<Value>, Error> {
    let mut contents = Vec::new();
    for saved in launch.saved_settings {
        contents.push(settings::copy(places, saved, files.remove(&places.locate(&saved.file)))?);
    }
    for path in launch.settings {
        contents.extend(settings::show(&places.locate(path), &files, sandbox));
    }
    for (path, text) in files {
        sandbox.mounts.insert(path.into(), Access::StandIn(text.into_bytes()));
    }
    Ok(contents)
}

/// Switching the client's sandbox off would also lose its modes, and a conversation would record that
/// it had none. So the client keeps them, and its `bwrap` does nothing.
fn replace_bubblewrap(sandbox: &mut AgentSandbox) -> Result<(), Error> {
    const SCRIPT: &[u8] = include_bytes!("bwrap.sh");
    let file = sandbox.state.join("bwrap");
    // A new file would take the mount away from another launch.
    if !std::fs::read(&file).is_ok_and(|content| content == SCRIPT) {
        AtomicWrite::new(Ownership::Exactly(0o700))
            .write(&file, SCRIPT)
            .map_err(Error::at(&file))?;
    }
    sandbox.mounts.insert(Path::new(PROGRAMS).join("bwrap"), Access::Read(file.into()));
    Ok(())
}

fn add_services(services: Services, sandbox: &mut AgentSandbox) {
    log::debug!("the client's services: {services:?}");
    sandbox.grants.extend(services.hosts.union(&services.usual_hosts).cloned().map(Grant::Net));
    sandbox.grants.extend(services.variables.into_iter().map(Grant::Env));
    sandbox.grants.extend(services.login_ports.into_iter().map(Grant::Publish));
    sandbox.chosen_hosts = services.hosts;
    sandbox.key_variables = services.keys;
}

fn add_variables(launch: &pari_clients::Launch, sandbox: &mut AgentSandbox) {
    sandbox.mounts.insert(OWN_TMP.into(), Access::Scratch);
    // Node would print a warning about its use of the proxy into the client's screen.
    let common = [
        ("TMPDIR", OWN_TMP),
        ("NODE_USE_ENV_PROXY", "1"),
        ("NODE_NO_WARNINGS", "1"),
        ("PARI_LAUNCHED", "1"),
    ];
    for (name, value) in common.iter().chain(launch.variables) {
        sandbox.variables.push((name.into(), Some(value.into())));
    }
    for name in launch.removed_variables {
        sandbox.variables.push((name.into(), None));
    }
}
