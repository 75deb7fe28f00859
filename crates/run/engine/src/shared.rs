//! What the commands of one line have in common: its rules, its report and its questions.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pari_grant::{Grant, Grants, HostPattern, Port, Tier};
use pari_guard::{Allowed, Guard, Watch};
use pari_init::gate::GATE_FD;
use pari_paths::ProjectScan;
use pari_policy::{Decision, PartDecision, Verdict};
use pari_sandbox::{Network, Running, Tools};

use crate::ask::Desk;
use crate::git::Newcomers;
use crate::note::Report;
use crate::sentry::{Sentry, Starter};
use crate::{Engine, Error, Question, Variables};

/// Where a command without a sandbox finds the gate's binary.
pub(crate) const OPEN_BINARY: i32 = GATE_FD + 2;

/// What all the commands of one line share.
pub(crate) struct Shared {
    pub(crate) engine: Engine,
    pub(crate) text: String,
    /// `None` where there is no sandbox.
    pub(crate) tools: Option<Tools>,
    pub(crate) survey: ProjectScan,
    /// What every command of the line has.
    pub(crate) everywhere: Grants,
    /// The base sandbox's environment, and its loopback if that is its own.
    pub(crate) base: OnceLock<(Variables, Option<Arc<Network>>)>,
    pub(crate) can_ask: bool,
    /// What was answered about each host, for this line.
    pub(crate) hosts: Mutex<BTreeMap<HostPattern, bool>>,
    pub(crate) newcomers: Newcomers,
    /// Whether the base sandbox hides a file that git tracks.
    pub(crate) hides_tracked: OnceLock<bool>,
    /// The granted sandbox that was emptied last, and is coming down.
    emptied: Mutex<Option<Running>>,
    desk: Desk,
    report: Mutex<Report>,
}

impl Shared {
    pub(crate) fn new(
        engine: Engine,
        text: String,
        desk: Desk,
        can_ask: bool,
    ) -> Result<Self, Error> {
        let (mut report, mut tools, mut survey) = (Report::default(), None, ProjectScan::default());
        if engine.tier() != Tier::Full {
            let project = &engine.project;
            let bubblewrap =
                engine.trusted_program("bwrap").ok_or(pari_sandbox::Error::NoBubblewrap)?;
            tools = Some(Tools { bubblewrap, binary: project.surroundings.binary.clone() });
            project.make_own_folders()?;
            pari_guard::recover(&project.own, &|| Sentry::of(project).is_quiet())
                .iter()
                .for_each(|found| report.tell(found.to_string()));
            survey = ProjectScan::take(&engine.paths, engine.policy.limits(), &project.own)?;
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
            hides_tracked: OnceLock::new(),
            emptied: Mutex::default(),
            desk,
            report,
        })
    }

    /// The words that start a gate.
    pub(crate) fn gate(&self, subject: &str) -> String {
        match self.tools {
            Some(_) => format!("{} {} {subject} ", pari_init::BINARY, pari_init::gate::ROLE),
            None => format!("/dev/fd/{OPEN_BINARY} {} {subject} ", pari_init::gate::ROLE),
        }
    }

    /// Whether even a simple command could mean something else to bash.
    pub(crate) fn customises_bash(&self) -> bool {
        let mut names = self.engine.project.surroundings.variables.keys();
        names.any(|name| name == "BASH_ENV" || name.as_encoded_bytes().starts_with(b"BASH_FUNC_"))
    }

    /// The base sandbox's loopback, once that is up and if it has its own.
    pub(crate) fn base_network(&self) -> Option<&Arc<Network>> {
        self.base.get()?.1.as_ref()
    }

    /// The ports of the servers that the line, or its session, runs on that loopback.
    pub(crate) fn servers(&self) -> BTreeSet<Port> {
        self.base_network().map(|base| base.servers()).unwrap_or_default()
    }

    pub(crate) fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the last sandbox that was emptied, and lets the `next` come down while the line
    /// goes on.
    pub(crate) fn see_off(&self, next: Option<Running>) {
        let last = replace(&mut *self.emptied.lock().unwrap_or_else(PoisonError::into_inner), next);
        drop(last);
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
    pub(crate) fn guard_session(&self) -> Result<(Vec<Guard>, Option<Starter>), Error> {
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
pub(crate) fn alone(judged: PartDecision) -> Decision {
    Decision { verdict: judged.verdict, parts: vec![judged], line_grants: Grants::new() }
}
