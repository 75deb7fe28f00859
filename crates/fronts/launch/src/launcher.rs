//! The sequence of a launch: prepare the sandbox, run the agent and serve it, then sum up.

use std::cell::Cell;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

use camino::Utf8PathBuf;
use pari_agents::{Client, Hook, LaunchSetup, Launched};
use pari_engine::{
    Asker, Caller, Engine, Exit, Finished, Options, Project, Question, Signal, Surroundings, Tier,
};
use pari_supervisor::{OutputObserver, PromptReceiver, PromptSender, prompt_channel};
use pari_sys::Signals;
use rustix::stdio::{stderr, stdin, stdout};

use crate::client::{ClientState, OWN_TMP};
use crate::error::Error;
use crate::sandbox::AgentSandbox;
use crate::server::{Prompt, Server};
use crate::socket::SocketFile;
use crate::summary::Summary;
use crate::terminal::Terminal;

/// A refresh token can be used once, so the other side has to have the new one soon.
const LOGIN_INTERVAL: Duration = Duration::from_millis(250);

/// The agent to start.
pub enum Program {
    /// A client that pari has a hook for.
    Client(Client),
    /// Any other program, by its name or its path.
    Other(String),
}

/// One call of `pari launch`.
pub struct Launch {
    /// The agent.
    pub program: Program,
    /// Its own arguments.
    pub arguments: Vec<OsString>,
    /// The user's, which the agent's commands have too.
    pub surroundings: Surroundings,
    /// For the agent, and for each of its commands.
    pub options: Options,
    /// The project, if the user has named one.
    pub project: Option<Utf8PathBuf>,
    /// The log's folder.
    pub session_dir: Option<Utf8PathBuf>,
}

/// How a launch ended.
#[must_use]
pub struct Ended {
    /// The agent's exit status.
    pub exit: Exit,
    /// The summary's sentences. It is empty if nothing happened.
    pub summary: Vec<String>,
}

impl Launch {
    /// Runs the agent on this process's streams and terminal, as this process's last work. `notify`
    /// is given what the user has to know before the agent starts.
    pub fn run(self, notify: &dyn Fn(&str)) -> Result<Ended, Error> {
        let project = Arc::new(self.find_project()?);
        let setup = match self.program {
            Program::Client(client) => Some((client, self.set_up(client, &project)?)),
            Program::Other(_) => None,
        };
        let mut options = self.options.clone();
        if let Some((_, setup)) = &setup {
            setup.add_folders(&mut options);
        }
        let engine = Engine::new(project.clone(), options)?;
        if engine.tier() == Tier::Full {
            let why = "the tier `full` has no sandbox to launch in; add `--profile guarded`";
            return Err(Error::Unguarded(why.into()));
        }
        for warning in engine.warnings() {
            notify(&warning);
        }

        let words = self.words(&engine)?;
        project.make_state_dir()?;
        let state = project.state_dir.join("agents").join(self.state_name());
        let sockets = state.join("sockets");
        let (socket, listener) = SocketFile::listen(&sockets).map_err(Error::at(&sockets))?;
        let mut sandbox = AgentSandbox::new(state, &socket.0, &self.surroundings.binary);
        let mut client = None;
        match &setup {
            Some((known, setup)) => {
                let prepared = ClientState::prepare(*known, setup, &project, &mut sandbox)?;
                for notice in &prepared.notices {
                    notify(notice);
                }
                client = Some(prepared);
            }
            None => sandbox.has_shims = true,
        }
        sandbox.programs.extend(Path::new(&words[0]).canonicalize());

        // Threads inherit the signal mask, so the signals are caught before any starts.
        let signals = Box::leak(Box::new(Signals::catch(&pari_init::PASSED_ON)?));
        let mut terminal = Terminal::open();
        let (sender, receiver) = prompt_channel()?;
        let prompt = Prompt(Some(sender.clone()).filter(|_| terminal.is_present()));
        let server = Arc::new(self.server(&project, setup, &sandbox, prompt));
        let user = User {
            signals,
            channel: Cell::new(Some((sender, receiver))),
            observer: terminal.observer(),
        };

        let summary = Summary::begin(&project);
        let grants = std::mem::take(&mut sandbox.grants);
        let approved = engine.approve_agent(self.name(), &words, grants, Arc::new(sandbox))?;
        let streams = [
            stdin().try_clone_to_owned()?,
            stdout().try_clone_to_owned()?,
            stderr().try_clone_to_owned()?,
        ];
        server.clone().start(listener)?;
        let finished =
            while_syncing(client.as_mut(), || approved.run(streams, &user, &mut terminal))?;
        terminal.clean_up();
        drop(user);
        server.await_lines();

        let advice = client.as_ref().and_then(ClientState::advice_on_resuming);
        let client_notes = client.map(ClientState::finish).unwrap_or_default();
        let Finished { exit, notes, .. } = finished?;
        let mut summary = summary.sentences(&server.engine()?);
        let has_worked = !summary.is_empty();
        summary.extend(notes.into_iter().chain(client_notes));
        summary.extend(advice.filter(|_| has_worked));
        Ok(Ended { exit, summary })
    }

    fn name(&self) -> &str {
        match &self.program {
            Program::Client(client) => client.name(),
            Program::Other(program) => program,
        }
    }

    /// A program that is launched with `--` never gets the state of the client of that name.
    fn state_name(&self) -> String {
        match &self.program {
            Program::Client(client) => client.name().to_owned(),
            Program::Other(program) => {
                format!("other-{}", program.rsplit('/').next().unwrap_or(program))
            }
        }
    }

    /// As under `pari setup`, a client's project is the folder that it reads its settings from.
    fn find_project(&self) -> Result<Project, pari_engine::Error> {
        let named = match self.program {
            Program::Client(_) => self.project.as_ref().or(Some(&self.surroundings.folder)),
            Program::Other(_) => self.project.as_ref(),
        };
        Project::find(
            self.surroundings.clone(),
            named.map(AsRef::as_ref),
            self.session_dir.as_deref(),
        )
    }

    fn set_up(&self, client: Client, project: &Project) -> Result<LaunchSetup, Error> {
        let arguments = self.arguments.iter().map(|word| word.to_string_lossy().into_owned());
        let setup = LaunchSetup::new(client, project, arguments.collect())?;
        match setup.obstacles.first() {
            Some(obstacle) => Err(Error::Unguarded(obstacle.clone())),
            None => Ok(setup),
        }
    }

    /// The agent's command. A client gets a login, so it has to be the host's own program.
    fn words(&self, engine: &Engine) -> Result<Vec<OsString>, Error> {
        let name = self.name();
        let program = match self.program {
            Program::Client(_) => {
                engine.trusted_program(name).ok_or(Error::NotFound(name.into()))?
            }
            Program::Other(_) if name.contains('/') => self.surroundings.folder.join(name).into(),
            Program::Other(_) => name.into(),
        };
        Ok([program.into()].into_iter().chain(self.arguments.iter().cloned()).collect())
    }

    fn server(
        &self,
        project: &Project,
        setup: Option<(Client, LaunchSetup)>,
        sandbox: &AgentSandbox,
        prompt: Prompt,
    ) -> Server {
        let mut surroundings = self.surroundings.clone();
        surroundings.folder = project.start().to_owned();
        // Commands get a placeholder for a key that looks like one, and any other is left out.
        surroundings.variables.retain(|name, value| {
            !sandbox.key_variables.iter().any(|key| key.as_str() == name)
                || pari_secrets::is_secret(name, value)
        });
        let mut options = self.options.clone();
        options.session = options.session.or(pari_agents::SESSION.parse().ok());
        // The hook leaves the files in that folder to the client.
        let mut as_the_client_has = surroundings.clone();
        as_the_client_has.variables.insert("TMPDIR".into(), OWN_TMP.into());
        let asker = prompt.clone();
        let ask = Arc::new(move |question: &Question| asker.clone().ask(question));
        let hook = setup.map(|(client, setup)| Hook {
            client,
            surroundings: as_the_client_has,
            options: self.options.clone(),
            project: Some(project.root().into()),
            session_dir: self.session_dir.clone(),
            launched: Some(Launched { arguments: setup.arguments, ask }),
        });
        Server {
            surroundings,
            options,
            root: project.root().into(),
            session_dir: self.session_dir.clone(),
            hook,
            prompt,
            running: RwLock::default(),
        }
    }
}

/// Does `work` while a thread keeps the client's login the same inside and out.
fn while_syncing<T>(client: Option<&mut ClientState>, work: impl FnOnce() -> T) -> io::Result<T> {
    let Some(client) = client else { return Ok(work()) };
    thread::scope(|scope| {
        let (_working, has_ended) = mpsc::channel::<()>();
        thread::Builder::new().spawn_scoped(scope, move || {
            while has_ended.recv_timeout(LOGIN_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // A file may be half written. What still fails at the end is reported then.
                client.sync_logins();
            }
        })?;
        Ok(work())
    })
}

/// The person who launched the agent: this process's signals, and the main thread's prompt.
struct User {
    /// Never let through again: one that came too late for the agent must not change its status.
    signals: &'static Signals,
    channel: Cell<Option<(PromptSender, PromptReceiver)>>,
    observer: Option<OutputObserver>,
}

impl Caller for User {
    fn signal(&self) -> Option<Signal> {
        self.signals.signal()
    }

    fn suspend(&self) {
        self.signals.suspend();
    }

    fn prompt_channel(&self) -> io::Result<(PromptSender, PromptReceiver)> {
        self.channel.take().map_or_else(prompt_channel, Ok)
    }

    fn output_observer(&self) -> Option<OutputObserver> {
        self.observer.clone()
    }
}

impl AsFd for User {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.signals.as_fd()
    }
}
