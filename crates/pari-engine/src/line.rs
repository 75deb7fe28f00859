//! Running an approved line in its base sandbox, and reporting on it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use camino::Utf8PathBuf;
use pari_grant::{Grant, Grants, HostPattern, Tier};
use pari_guard::{Allowed, Guard, Watch};
use pari_inside::gate::DOOR;
use pari_paths::Survey;
use pari_policy::{Decision, Judged, Verdict};
use pari_sandbox::{Network, Tools, memory_file};

use crate::ask::{Desk, desk};
use crate::folder::Trace;
use crate::gate::Gates;
use crate::git::Newcomers;
use crate::note::Report;
use crate::outfit::{Order, Start};
use crate::sentry::{Sentry, Starter};
use crate::stage::Stage;
use crate::{Approved, Asker, Caller, Engine, Error, Exit, Question, Variables};

/// One argument holds 128 KiB at most, so a longer line goes in by a descriptor.
const LONGEST_ARGUMENT: usize = 100 << 10;
const LONG_LINE: i32 = DOOR + 1;

/// Where a command without a sandbox finds the gate's binary.
const OPEN_BINARY: i32 = DOOR + 2;

/// What all the commands of one line share.
pub(crate) struct Shared {
    pub(crate) engine: Engine,
    pub(crate) text: String,
    /// `None` where there is no sandbox.
    pub(crate) tools: Option<Tools>,
    pub(crate) survey: Survey,
    /// What every command of the line has.
    pub(crate) everywhere: Grants,
    /// The base sandbox's environment, and its loopback if that is its own.
    pub(crate) base: OnceLock<(Variables, Option<Arc<Network>>)>,
    pub(crate) can_ask: bool,
    /// What was answered about each host, for this line.
    pub(crate) hosts: Mutex<BTreeMap<HostPattern, bool>>,
    pub(crate) newcomers: Newcomers,
    desk: Desk,
    report: Mutex<Report>,
}

/// How a line ended.
#[must_use]
pub struct Finished {
    /// As its shell did.
    pub exit: Exit,
    /// What was blocked or set aside, with the way forward. It is empty if nothing was.
    pub notes: Vec<String>,
    /// In a named session, what may still be running.
    pub leftovers: Option<Leftovers>,
    /// After [`Approved::tracing_folder`], where the line says that it ended. `None` means that
    /// the next one starts where this one did. It is only a place to start: it gives no access.
    pub folder: Option<Utf8PathBuf>,
}

/// The background processes of a line. They keep running if this is dropped, but lose their
/// granted commands and the proxy.
pub struct Leftovers(Stage);

impl Leftovers {
    /// Serves them until the last one has ended. Nobody is asked anything.
    pub fn serve(mut self) {
        while self.0.attend(None, None).is_ok() {}
        self.0.close();
    }
}

impl Approved {
    /// Whether what the line starts can outlive it, as it can in a named session.
    pub fn may_leave_processes(&self) -> bool {
        // What only this line was given must not be left to a session.
        self.engine.options.session.is_some() && self.decision.line_grants.is_empty()
    }

    /// Runs the line with these as its stdin, stdout and stderr.
    pub fn run(
        self,
        streams: [OwnedFd; 3],
        caller: &dyn Caller,
        asker: &mut dyn Asker,
    ) -> Result<Finished, Error> {
        let in_session = self.may_leave_processes();
        let Self { engine, text, folder, line, decision, answer, traces_folder } = self;
        let mut entry = engine.entry(&text, &decision, answer);
        let (desk, clerk) = desk()?;
        let shared = Arc::new(Shared::new(engine, text, desk, asker.is_present())?);
        let project = &shared.engine.project;

        let gates = Gates::new(&shared);
        let gated = gates.add(&shared.text, &line, &decision);
        let mut descriptors: Vec<_> = (0..).zip(streams).collect();
        let trace = traces_folder.then(|| Trace::begin(&shared.text, &line));
        let trace = trace.transpose()?.flatten();
        // One simple command needs no shell, and is still one with a gate in front.
        let words = line.plain.filter(|_| !shared.customises_bash());
        let argv =
            match words.and_then(|words| gated.as_deref().map_or(Some(words), pari_bash::split)) {
                Some(words) => words.into_iter().map(Into::into).collect(),
                None => {
                    let text = gated.as_ref().unwrap_or(&shared.text);
                    let traced =
                        trace.as_ref().map(|it| it.follow(text, &mut descriptors)).transpose()?;
                    bash(traced.as_ref().unwrap_or(text), &mut descriptors)?
                }
            };
        if gated.is_some() && shared.tools.is_none() {
            descriptors
                .push((OPEN_BINARY, std::fs::File::open(&project.surroundings.binary)?.into()));
        }

        let session = shared.engine.options.session.as_ref().filter(|_| in_session);
        let order = Order { grants: decision.line_grants.clone(), session, ..Order::default() };
        let (mut guards, _sentry) = match session {
            Some(_) => shared.guard_session()?,
            None => (shared.guard(&order.grants, None)?, None),
        };
        shared.look_after_bare_repositories();
        let service = gated.is_some().then(|| gates.into_service());
        let mut stage = shared.launch(
            order,
            Start {
                program: None,
                argv,
                folder,
                umask: project.surroundings.umask,
                descriptors,
                service,
            },
        )?;
        let ended = stage.attend(Some(caller), Some((&clerk, asker)));
        drop(clerk);

        let (leftovers, _emptied) = match &ended {
            Ok((_, seen)) if seen.left_processes && in_session => (Some(Leftovers(stage)), None),
            // With nothing left in it, the sandbox can come down while the line is accounted for.
            Ok((_, seen)) if !seen.left_processes => (None, Some(stage.release())),
            _ => {
                stage.close();
                (None, None)
            }
        };
        // Of a line that was cut short, nobody knows what it has left.
        if in_session && !matches!(&ended, Ok((Exit::Code(_), seen)) if !seen.left_processes) {
            guards.iter_mut().for_each(Guard::keep_open);
        }
        shared.finish_guards(guards);
        if shared.tools.is_some() {
            Sentry::of(project).news().into_iter().for_each(|line| shared.report().tell(line));
        }
        let (exit, seen) = ended?;
        shared.take_in(seen);
        shared.finish_newcomers();
        let mut report = std::mem::take(&mut *shared.report());
        report.fill(&mut entry, exit);
        if let Err(error) = project.store().log().append(entry) {
            report.tell(error.to_string());
        }
        let folder = trace.and_then(|trace| trace.end(&shared.engine));
        Ok(Finished { exit, notes: report.into_notes(&line.parts), leftovers, folder })
    }
}

fn bash(text: &str, descriptors: &mut Vec<(i32, OwnedFd)>) -> Result<Vec<OsString>, Error> {
    let mut text = text.to_owned();
    if text.len() > LONGEST_ARGUMENT {
        descriptors.push((LONG_LINE, memory_file(text.as_bytes())?.into()));
        text = format!("eval \"$(</dev/fd/{LONG_LINE})\" {LONG_LINE}<&-");
    }
    // With a socket for stdin, bash would take itself for a remote shell and read `~/.bashrc`.
    Ok(["bash", "--norc", "-c", "--", &text].map(Into::into).into())
}

impl Shared {
    fn new(engine: Engine, text: String, desk: Desk, can_ask: bool) -> Result<Self, Error> {
        let (mut report, mut tools, mut survey) = (Report::default(), None, Survey::default());
        if engine.tier() != Tier::Full {
            let project = &engine.project;
            let bubblewrap =
                engine.trusted_program("bwrap").ok_or(pari_sandbox::Error::NoBubblewrap)?;
            tools = Some(Tools { bubblewrap, binary: project.surroundings.binary.clone() });
            project.make_own_folders()?;
            pari_guard::recover(&project.own, &|| Sentry::of(project).is_quiet())
                .iter()
                .for_each(|found| report.tell(found.to_string()));
            survey = Survey::take(&engine.paths, engine.policy.limits(), &project.own)?;
        }
        let everywhere = engine.policy.everywhere_checked(&engine);
        let (base, hosts, report) = (OnceLock::new(), Mutex::default(), Mutex::new(report));
        Ok(Self {
            engine,
            text,
            tools,
            survey,
            everywhere,
            base,
            can_ask,
            hosts,
            newcomers: Newcomers::default(),
            desk,
            report,
        })
    }

    /// The words that start a gate.
    pub(crate) fn gate(&self, subject: &str) -> String {
        match self.tools {
            Some(_) => format!("{} {} {subject} ", pari_inside::BINARY, pari_inside::gate::ROLE),
            None => format!("/dev/fd/{OPEN_BINARY} {} {subject} ", pari_inside::gate::ROLE),
        }
    }

    /// Whether even a simple command could mean something else to bash.
    fn customises_bash(&self) -> bool {
        let mut names = self.engine.project.surroundings.variables.keys();
        names.any(|name| name == "BASH_ENV" || name.as_encoded_bytes().starts_with(b"BASH_FUNC_"))
    }

    pub(crate) fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Settles a verdict that came up while the line runs, asking about `command` if it has to.
    pub(crate) fn settle(&self, command: &str, decision: &Decision) -> Result<(), Error> {
        let answer = (decision.verdict == Verdict::Ask).then(|| match self.can_ask {
            true => self.desk.ask(Question::new(command, decision)),
            false => crate::Answer::Nobody,
        });
        if answer != Some(crate::Answer::ThisRepo) {
            self.report().suggested.extend(crate::approve::suggested(decision));
        }
        self.engine.settle(decision, answer)
    }

    /// Begins to watch what a command with these grants could plant.
    pub(crate) fn guard(&self, grants: &Grants, git: Option<Watch>) -> Result<Vec<Guard>, Error> {
        if self.tools.is_none() {
            return Ok(Vec::new());
        }
        let writes_git = grants.contains(&Grant::GitWrite);
        let allowed = match grants.contains(&Grant::Settings) {
            true => Allowed::Anything,
            false if writes_git => Allowed::GitUpdates,
            false => Allowed::Nothing,
        };
        let project = &self.engine.project;
        let repository = project.repository.clone();
        let settings = Watch::Settings { project: project.root().into(), repository, allowed };
        let git = git.or_else(|| writes_git.then(|| self.watch_all_repositories()));
        let guards =
            git.into_iter().chain([settings]).map(|watch| Guard::begin(&project.own, watch));
        guards.collect::<Result<_, _>>().map_err(|error| Error::Folder(project.own.clone(), error))
    }

    /// The same for a line in a session, which has no grant and can leave processes.
    fn guard_session(&self) -> Result<(Vec<Guard>, Option<Starter>), Error> {
        let (project, Some(tools)) = (&self.engine.project, &self.tools) else {
            return Ok((Vec::new(), None));
        };
        let repository = project.repository.clone();
        let watch = Watch::Session { project: project.root().into(), repository };
        let guard = Guard::begin(&project.own, watch);
        let both = guard.and_then(|it| Ok((vec![it], Sentry::of(project).post(&tools.binary)?)));
        both.map_err(|error| Error::Folder(project.own.clone(), error))
    }

    pub(crate) fn finish_guards(&self, guards: Vec<Guard>) {
        guards.into_iter().for_each(|guard| self.report().set_aside(guard.finish()));
    }
}

/// One verdict as a decision of its own.
pub(crate) fn alone(judged: Judged) -> Decision {
    Decision { verdict: judged.verdict, parts: vec![judged], line_grants: Grants::new() }
}
