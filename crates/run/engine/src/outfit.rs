//! From grants to a started command: its mounts, its environment and its way out.

use std::ffi::OsString;
use std::fs::DirEntry;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_caches::{Caches, Role};
use pari_git::Repository;
use pari_grant::{Grant, Grants};
use pari_init::gate::{GATE_FD, GateSocket};
use pari_paths::{Access, Opening};
use pari_proxy::Interception;
use pari_sandbox::Error::{Moved, Refused};
use pari_sandbox::{
    Command, MountPlan, Sandbox, Session, SessionName, Tools, fit_to_host, runtime_folder,
};
use pari_store::Scope;

use crate::egress::{Egress, own_ports};
use crate::git::Fitting;
use crate::shared::Shared;
use crate::stage::{Service, Stage};
use crate::variables::{Changes, set};
use crate::{Error, Variables};

/// How often a sandbox that did not start is planned afresh.
const RETRIES: usize = 3;

/// What one sandbox is to be, beyond what every command has.
#[derive(Default)]
pub(crate) struct Order<'a> {
    pub(crate) grants: Grants,
    /// The session to run in. Without one the sandbox is the command's alone.
    pub(crate) session: Option<&'a SessionName>,
    /// Whether it has no network but what `grants` name.
    pub(crate) confined: bool,
    /// Whether the command is a program that pari knows, and not project code.
    pub(crate) known: bool,
    /// Whether it is pari's own choice of program and host, which `deny net` has already judged.
    pub(crate) direct: bool,
    /// The repositories that a git write is for.
    pub(crate) repositories: Vec<Repository>,
    pub(crate) git: Fitting,
    /// Files that only this sandbox has.
    pub(crate) files: Vec<(PathBuf, Vec<u8>)>,
    pub(crate) interception: Option<Interception>,
    /// Made last, to the finished environment.
    pub(crate) changes: Changes,
}

/// What to start in it.
pub(crate) struct Start {
    /// The file to run. Without one, the first word is looked up inside.
    pub(crate) program: Option<PathBuf>,
    pub(crate) argv: Vec<OsString>,
    pub(crate) folder: Utf8PathBuf,
    pub(crate) umask: u32,
    pub(crate) descriptors: Vec<(RawFd, OwnedFd)>,
    /// What answers its gates, if it has any.
    pub(crate) service: Option<Service>,
}

impl Order<'_> {
    /// How far the command may rely on the project's caches. `scratch` is its own, and empty.
    fn role<'a>(&self, start: &Start, scratch: &'a Path) -> Role<'a> {
        let name = start.program.as_deref().and_then(Path::file_name);
        let runs_hooks = name.is_some_and(|name| name == "git");
        let runs_git = runs_hooks || name.is_some_and(|name| name == "gh");
        let is_key = |grant: &Grant| match grant {
            Grant::Read(_) | Grant::Env(_) | Grant::Socket(_) => true,
            // git writes work trees and local remotes.
            Grant::Write(_) => !runs_git,
            _ => false,
        };
        match self.known {
            true if self.grants.iter().any(is_key) => Role::Keyholder(scratch),
            true if runs_hooks => Role::Project,
            true => Role::Known,
            false if self.confined || self.grants.contains(&Grant::PackageNetwork) => {
                Role::Install { is_online: !self.confined }
            }
            false => Role::Project,
        }
    }
}

impl Shared {
    /// Starts a command. The first one that a line starts is its base.
    pub(crate) fn launch(
        self: &Arc<Self>,
        mut order: Order<'_>,
        start: Start,
    ) -> Result<Stage, Error> {
        self.report().grant(&order.grants);
        let (sandbox, egress, mut variables) = match &self.tools {
            Some(tools) => {
                // What was planned can vanish before it is mounted: a history that is being saved, say.
                let mut attempt = || self.sandbox(&mut order, &start, tools);
                let is_passing =
                    |error: &Error| matches!(error, Error::Sandbox(Moved(_) | Refused(_)));
                (0..RETRIES).fold(attempt(), |tried, _| {
                    tried.or_else(|error| if is_passing(&error) { attempt() } else { Err(error) })
                })?
            }
            None => (
                self.unconfined(order.session)?,
                Egress::default(),
                self.engine.undenied_variables(),
            ),
        };
        let Start { program, argv, folder, umask, mut descriptors, service } = start;
        for (name, value) in order.changes {
            match value {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        set(&mut variables, "PWD", &folder);
        let is_base = self.base.set((variables.clone(), egress.network())).is_ok();

        let mut door = None;
        if let Some(service) = service {
            let (outer, inner) = GateSocket::new()?;
            descriptors.push((GATE_FD, inner));
            door = Some((outer, service));
        }
        let command = Command { program, argv, folder, umask, descriptors };
        Ok(Stage {
            running: sandbox.run(command, variables, is_base)?,
            egress,
            door,
            gates: Vec::new(),
        })
    }

    fn unconfined(&self, session: Option<&SessionName>) -> Result<Sandbox, Error> {
        let project = &self.engine.project;
        let binary = &project.surroundings.binary;
        let Some(name) = session else { return Ok(Sandbox::unconfined(binary)?) };
        project.make_own_folders()?;
        self.join(name, |session, options, tell| session.join_unconfined(binary, options, tell))
    }

    fn join(
        &self,
        name: &SessionName,
        join: impl FnOnce(Session, &str, &dyn Fn(String)) -> Result<Sandbox, pari_sandbox::Error>,
    ) -> Result<Sandbox, Error> {
        let engine = &self.engine;
        let options = format!("{:?}", (engine.options.tier, engine.options.trust));
        Ok(join(engine.project.session(name), &options, &|notice| self.report().tell(notice))?)
    }

    /// The first saved rule makes `.pari`, which is no reason to end a server: no change to the
    /// folder can take an accepted deny out of force, or put an allow in.
    fn holds_only_accepted_rules(&self, folder: &Path) -> bool {
        let rules = self.engine.project.store().rules_file(Scope::Project);
        let is_rules = |entry: io::Result<DirEntry>| entry.is_ok_and(|it| it.path() == rules);
        self.engine.loaded.is_all_accepted
            && rules.parent().is_some_and(|own| own == folder)
            && folder.read_dir().is_ok_and(|mut entries| entries.all(is_rules))
    }

    fn sandbox(
        self: &Arc<Self>,
        order: &mut Order<'_>,
        start: &Start,
        tools: &Tools,
    ) -> Result<(Sandbox, Egress, Variables), Error> {
        let engine = &self.engine;
        let (limits, home) = (engine.policy.limits(), engine.project.roots.home.as_std_path());
        let is_network = |grant: &&Grant| matches!(grant, Grant::Network | Grant::Net(_));
        let common = self.everywhere.iter().filter(|grant| !(order.confined && is_network(grant)));
        let grants: Grants = common.chain(&order.grants).cloned().collect();
        // Only the proxy can hold a command to `deny net`, or add a token.
        let host_network = grants.contains(&Grant::Network)
            && (order.direct || limits.hosts.is_empty())
            && order.interception.is_none();

        let (repositories, is_for_git) = (&order.repositories, order.git.compares);
        let opening = Opening { grants: &grants, limits, repositories, is_for_git };
        let mut regions = engine.paths.regions(&self.survey, opening)?;
        self.note_unseen(&regions.unseen);
        let mut variables = engine.variables_for(&grants);
        let config = engine.git_config(engine.project.repository.as_ref());
        self.stand_in(&mut regions, order, &grants, &config);
        engine.lay_out_settings(&mut regions, order.git.drafts.as_deref())?;
        if order.git.is_gate {
            regions.at.insert(pari_init::GIT.into(), Access::Link(pari_init::BINARY.into()));
        }
        let git = self.fit_git(&mut regions, order, &grants, config);
        let (runtime, folder) = (runtime_folder(), engine.project.own.join("cache"));
        let role = order.role(start, &runtime);
        Caches {
            paths: &engine.paths,
            folder: &folder,
            line: &self.text,
            start: &start.folder,
            role,
        }
        .furnish(&mut regions, &mut variables)
        .map_err(|error| Error::Folder(folder, error))?;
        if regions.is_hidden(&engine.paths.follow(&home.join(".netrc")).real) {
            // Some tools give up on a file that is there and cannot be opened.
            variables.entry("NETRC".into()).or_insert_with(|| "/dev/null".into());
        }
        if order.known {
            engine.prefer_host_programs(&mut variables);
        }
        fit_to_host(&mut regions, home, &variables, host_network);

        let mut plan = MountPlan::new(regions, home, &runtime, host_network);
        let mut sandbox = match order.session {
            None => Sandbox::start(&plan, tools)?,
            Some(name) => {
                plan.own_ports = own_ports(engine).into_iter().filter(|_| !host_network).collect();
                let can_wait = |folder: &Path| self.holds_only_accepted_rules(folder);
                self.join(name, |session, options, tell| {
                    session.join(&plan, tools, options, &can_wait, tell)
                })?
            }
        };
        let egress = match host_network {
            true => Egress::default(),
            false => Egress::open(self, sandbox.network()?, order, &grants, &mut variables)?,
        };
        if !host_network {
            self.spare_connections(order, &grants, &start.folder, &mut variables);
        }
        git.pass_in(&mut variables, host_network);
        Ok((sandbox, egress, variables))
    }
}
