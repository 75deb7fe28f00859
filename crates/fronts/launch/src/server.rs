//! Answering the agent's sandbox, with a thread for each request.
//!
//! Of a request, only the line, the folder and the event count. The environment, the options and the
//! project are the launcher's own, and only the launcher's prompt approves.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, PoisonError, RwLock};
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use pari_agents::Hook;
use pari_engine::{
    Approved, Asker, Engine, Exit, Finished, Options, Project, Question, Surroundings, Ticket,
    Verdict,
};
use pari_init::Channel;
use pari_init::gate::Answer;
use pari_supervisor::PromptSender;

use crate::error::Error;
use crate::protocol::Request;

/// Each request has a thread outside the sandbox, so the agent cannot have them without bound.
const MAX_REQUESTS: usize = 256;

const LARGEST_EVENT: u64 = 64 << 20;

/// The way to the main thread's prompt, if there is a terminal.
#[derive(Clone)]
pub(crate) struct Prompt(pub(crate) Option<PromptSender>);

impl Asker for Prompt {
    fn ask(&mut self, question: &Question) -> pari_engine::Answer {
        self.0.as_ref().map_or(pari_engine::Answer::Nobody, |it| it.ask(question.clone()))
    }

    fn is_present(&self) -> bool {
        self.0.is_some()
    }
}

/// All that requests are answered with.
pub(crate) struct Server {
    pub(crate) surroundings: Surroundings,
    pub(crate) options: Options,
    pub(crate) root: Utf8PathBuf,
    pub(crate) session_dir: Option<Utf8PathBuf>,
    /// `None` for an agent that pari does not know.
    pub(crate) hook: Option<Hook>,
    pub(crate) prompt: Prompt,
    /// Read-locked for each line that runs.
    pub(crate) running: RwLock<()>,
}

impl Server {
    /// Answers connections for as long as this process lasts.
    pub(crate) fn start(self: Arc<Self>, listener: UnixListener) -> io::Result<()> {
        let accept = move || {
            for socket in listener.incoming().flatten() {
                let channel = Channel::from(OwnedFd::from(socket));
                if Arc::strong_count(&self) > MAX_REQUESTS {
                    let why = format!("an agent can run at most {MAX_REQUESTS} commands at once");
                    let _ = channel.send(&Answer::NotRun(Exit::FAILED, why), &[]);
                    continue;
                }
                let server = self.clone();
                // If no thread starts, the channel closes, and the sender fails.
                let _ = thread::Builder::new().spawn(move || server.serve(&channel));
            }
        };
        thread::Builder::new().spawn(accept).map(drop)
    }

    /// Waits until the lines that the agent's end has cut short are checked and logged.
    pub(crate) fn await_lines(&self) {
        drop(self.running.write());
    }

    fn serve(&self, channel: &Channel) {
        let Ok((request, descriptors)) = channel.receive() else { return };
        let Ok(streams) = descriptors.try_into() else { return };
        let answer = self.answer(request, streams, channel).unwrap_or_else(|error| {
            let exit = if let Error::Engine(error) = &error { error.exit() } else { Exit::FAILED };
            Answer::NotRun(exit, escaped_lines(&error.to_string()))
        });
        let _ = channel.send(&answer, &[]);
    }

    fn answer(
        &self,
        request: Request,
        streams: [OwnedFd; 3],
        channel: &Channel,
    ) -> Result<Answer, Error> {
        match request {
            Request::Hook { client, serves } => {
                let hook = self.hook.as_ref().filter(|hook| hook.client.name() == client);
                let forged = pari_engine::Error::Forged("this is not the client that was launched");
                let [input, output, _] = streams.map(File::from);
                answer_hook(hook.ok_or(forged)?, serves, input, output)?;
                Ok(Answer::Ended(Exit::Code(0)))
            }
            Request::Ticket { token, shown } => {
                let forged = || pari_engine::Error::Forged("this ticket is for another command");
                let ticket =
                    Ticket::take(&self.surroundings, token.parse().map_err(|_| forged())?)?;
                if shown != pari_agents::shown(&ticket.text) {
                    return Err(forged().into());
                }
                let bookmark = ticket.bookmark.clone();
                let approved = ticket.redeem(self.surroundings.clone())?;
                self.run(approved, streams, channel, bookmark.as_deref())
            }
            Request::Line { text, folder, may_stay } => {
                let engine = self.engine()?;
                let folder = engine.folder_to_start_in(folder.as_ref());
                if may_stay && folder.as_ref().is_none_or(|it| needs_nothing(&engine, &text, it)) {
                    return Ok(Answer::RunInPlace(Vec::new()));
                }
                let why = "no command can start in this folder, which only the agent has";
                let folder = folder.ok_or(pari_engine::Error::Unsafe(why))?;
                let approved = engine.approve(&text, &folder, &mut self.prompt.clone())?;
                self.run(approved, streams, channel, None)
            }
        }
    }

    /// The rules as they are now. The project's folder is fixed, but it may become a repository.
    pub(crate) fn engine(&self) -> Result<Engine, pari_engine::Error> {
        let surroundings = self.surroundings.clone();
        let project = Project::find(surroundings, Some(&self.root), self.session_dir.as_deref())?;
        Engine::new(project.into(), self.options.clone())
    }

    /// Runs a line until it ends or its sender does, and saves its last folder to `bookmark`.
    fn run(
        &self,
        approved: Approved,
        streams: [OwnedFd; 3],
        channel: &Channel,
        bookmark: Option<&Utf8Path>,
    ) -> Result<Answer, Error> {
        let mut errors = File::from(streams[2].try_clone()?);
        let running = self.running.read().unwrap_or_else(PoisonError::into_inner);
        let Finished { exit, mut notes, leftovers, folder, .. } =
            approved.run(streams, channel, &mut self.prompt.clone())?;
        drop(running);

        if let Some((bookmark, folder)) = bookmark.zip(folder)
            && let Err(error) = pari_agents::leave_bookmark(bookmark, &folder)
        {
            notes.push(format!("the next command will not start in {folder}: {error}"));
        }
        if !notes.is_empty() {
            let _ = writeln!(errors, "pari: {}", escaped_lines(&notes.join("\n      ")));
        }
        if let Some(leftovers) = leftovers {
            thread::Builder::new().spawn(|| leftovers.serve())?;
        }
        Ok(Answer::Ended(exit))
    }
}

fn answer_hook(hook: &Hook, serves: bool, input: File, mut output: File) -> Result<(), Error> {
    if serves {
        return Ok(pari_mcp::serve(hook, BufReader::new(input), output)?);
    }
    let mut event = Vec::new();
    if input.take(LARGEST_EVENT + 1).read_to_end(&mut event)? as u64 > LARGEST_EVENT {
        return Err(io::Error::other("this call is over the limit of 64 MiB").into());
    }
    Ok(writeln!(output, "{}", hook.answer(&event)?)?)
}

fn needs_nothing(engine: &Engine, text: &str, folder: &Utf8Path) -> bool {
    engine.check(text, folder).is_ok_and(|decision| {
        decision.verdict == Verdict::Allow
            && decision.parts.iter().all(|part| part.grants().next().is_none())
    })
}

fn escaped_lines(text: &str) -> String {
    text.split('\n').map(pari_grant::escaped).collect::<Vec<_>>().join("\n")
}
