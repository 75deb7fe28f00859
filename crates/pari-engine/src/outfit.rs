//! From grants to a started command: its mounts, its environment and its way out.

use std::ffi::OsString;
use std::os::fd::{OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use pari_grant::{Grant, Grants};
use pari_inside::gate::{DOOR, Door};
use pari_paths::{Access, Opening, Regions, lossy};
use pari_proxy::Interception;
use pari_sandbox::{Command, Plan, Sandbox, SessionName, Tools, fit_to_host, runtime_folder};

use crate::egress::Egress;
use crate::line::Shared;
use crate::stage::{Service, Stage};
use crate::variables::{Changes, set};
use crate::{Error, Variables};

/// Where a sandbox has the list of what git is to ignore.
const IGNORED: &str = "/run/pari/ignored";

/// Where it has room for what LFS would put in a read-only `.git`.
const LFS_SCRATCH: &str = "/tmp/.pari-lfs";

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
    pub(crate) git_settings: Vec<(&'static str, String)>,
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

impl Shared {
    /// Starts a command. The first one that a line starts is its base.
    pub(crate) fn launch(
        self: &Arc<Self>,
        mut order: Order<'_>,
        start: Start,
    ) -> Result<Stage, Error> {
        let Start { program, argv, folder, umask, mut descriptors, service } = start;
        self.report().grant(&order.grants);
        let (sandbox, egress, mut variables) = match &self.tools {
            Some(tools) => self.sandbox(&mut order, tools)?,
            None => (
                Sandbox::unconfined(&self.engine.project.surroundings.binary)?,
                Egress::default(),
                self.engine.undenied_variables(),
            ),
        };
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
            let (outer, inner) = Door::new()?;
            descriptors.push((DOOR, inner));
            door = Some((outer, service));
        }
        let program = program.map(Into::into).or_else(|| argv.first().cloned()).unwrap_or_default();
        let command = Command {
            program,
            argv,
            variables,
            folder: folder.into(),
            umask,
            descriptors,
            from_outside: is_base,
        };
        Ok(Stage { running: sandbox.run(command)?, egress, door, gates: Vec::new() })
    }

    fn sandbox(
        self: &Arc<Self>,
        order: &mut Order<'_>,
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

        let opening = Opening { grants: &grants, limits, repositories: &order.repositories };
        let mut regions = engine.paths.regions(&self.survey, opening)?;
        let mut variables = engine.variables_for(&grants);
        self.stand_in(&mut regions, order, &grants);
        self.fit_git(&mut regions, &mut variables, order, &grants);
        if order.known {
            engine.prefer_host_programs(&mut variables);
        }
        fit_to_host(&mut regions, home, &variables, host_network);

        let plan = Plan::new(regions, home, &runtime_folder(), host_network);
        let mut sandbox = match order.session {
            None => Sandbox::start(&plan, tools)?,
            Some(name) => {
                let options = format!("{:?}", (engine.options.tier, engine.options.trust));
                let (sandbox, notice) =
                    engine.project.session(name).join(&plan, tools, &options)?;
                notice.into_iter().for_each(|notice| self.report().tell(notice));
                sandbox
            }
        };
        let egress = match host_network {
            true => Egress::default(),
            false => Egress::open(self, sandbox.network()?, order, grants, &mut variables)?,
        };
        Ok((sandbox, egress, variables))
    }

    /// Shows settings files without the credentials in them.
    fn stand_in(&self, regions: &mut Regions, order: &mut Order<'_>, grants: &Grants) {
        let project = &self.engine.project;
        // git replaces its settings file to save an upstream, which a mount would prevent.
        let repository = project.repository.as_ref().filter(|_| !grants.contains(&Grant::GitWrite));
        let found = pari_credentials::stand_ins(
            &project.roots.home,
            &project.surroundings.variables,
            repository,
            &|path| is_secret(regions, path),
        );
        let is_denied = |path: &Utf8Path| {
            self.engine.policy.limits().unreadable.iter().any(|denied| denied.covers(path))
        };
        for file in found.files.into_iter().filter(|file| !is_denied(&file.path)) {
            let path = PathBuf::from(file.path);
            let is_named = |grant: &Grant| matches!(grant, Grant::Read(named) | Grant::Write(named) if self.engine.paths.follow(named.as_path().as_ref()).real == path);
            if !grants.iter().any(is_named) && self.engine.paths.on_host(&path) == path {
                regions.stand_in(path, file.content);
            }
        }
        for (path, content) in order.files.drain(..) {
            regions.at.insert(path, Access::StandIn(content));
        }
    }

    /// Makes git inside read the project as git outside does.
    fn fit_git(
        &self,
        regions: &mut Regions,
        variables: &mut Variables,
        order: &Order<'_>,
        grants: &Grants,
    ) {
        let project = &self.engine.project;
        let config = self.engine.git_config(project.repository.as_ref());
        let mut settings: Vec<_> =
            order.git_settings.iter().map(|(key, value)| (*key, value.as_str())).collect();
        let ignored: Vec<_> = self.survey.hidden_dotenv().map(|path| lossy(path.into())).collect();
        if !ignored.is_empty() {
            let top = project
                .repository
                .as_ref()
                .and_then(|found| found.work_tree.as_deref())
                .unwrap_or(project.root());
            let list = pari_credentials::excludes(
                &config,
                &project.surroundings.variables,
                top,
                &ignored,
                &|path| is_secret(regions, path),
            );
            regions.at.insert(IGNORED.into(), Access::StandIn(list));
            settings.push(("core.excludesFile", IGNORED));
        }
        if !grants.contains(&Grant::GitWrite) {
            set(variables, "GIT_OPTIONAL_LOCKS", "0");
            if project.roots.git.iter().any(|git| git.join("lfs").exists()) {
                settings.push(("lfs.storage", LFS_SCRATCH));
            }
        }
        variables.extend(pari_credentials::git_variables(&config, &settings));
    }
}

fn is_secret(regions: &Regions, path: &Utf8Path) -> bool {
    let path = Path::new(path);
    regions.is_hidden(path) || matches!(regions.at.get(path), Some(Access::Hint(_)))
}
