//! Running one of the host's package managers to see where it downloads from.
//!
//! What the manager reaches becomes a registry for every project. So its sandbox shows nothing that
//! a command can write: no project, no private home and no private `/tmp`.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;

use pari_grant::Grants;
use pari_init::message::Exit;
use pari_paths::{Access, Opening, ProjectScan, Regions};
use pari_project::{Context, Error, variables};
use pari_proxy::{HostPolicy, Upstream};
use pari_registries::{ProbeRunner, ProbeScript};
use pari_sandbox::{
    Command, Event, MountPlan, NetworkMode, RunOptions, Sandbox, SandboxSpec, Tools, fit_to_host,
    runtime_folder,
};

use crate::spec::proxy::{ProxyAddress, add_proxy_variables};
use crate::spec::trust;

/// The folder that a probe runs in. Each sandbox has an empty tmpfs of its own there.
const SCRATCH: &str = "/dev/shm";

/// Starts each probe in a sandbox of its own.
pub(crate) struct SandboxedProbes(pub(crate) Arc<Context>);

impl ProbeRunner for SandboxedProbes {
    fn has_program(&self, name: &str) -> bool {
        self.0.trusted_program(name).is_some()
    }

    fn run(&self, script: &ProbeScript, policy: Arc<dyn HostPolicy>) -> io::Result<bool> {
        run(&self.0, script, policy).map_err(io::Error::other)
    }
}

fn run(
    context: &Context,
    script: &ProbeScript,
    policy: Arc<dyn HostPolicy>,
) -> Result<bool, Error> {
    let project = &context.project;
    let mut spec = spec(context, script)?;
    let bubblewrap = context.trusted_program("bwrap").ok_or(pari_sandbox::Error::NoBubblewrap)?;
    let tools = Tools { bubblewrap, binary: project.surroundings.binary.clone() };
    let regions = std::mem::take(&mut spec.regions);
    let plan = MountPlan::new(regions, &runtime_folder(), false);
    let mut sandbox = Sandbox::start(&plan, &tools, None)?;

    let listener = sandbox.network()?.listen()?;
    add_proxy_variables(
        &mut spec,
        &ProxyAddress { socket: listener.local_addr()?, password: None },
    );
    let upstream = Upstream::from_variables(&project.surroundings.variables);
    let proxy = trust::start_proxy(context, upstream)?;
    proxy.serve(listener, policy, None)?;

    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let mut descriptors = Vec::new();
    for stream in 0..3 {
        descriptors.push((stream, nothing.as_fd().try_clone_to_owned()?));
    }
    let seconds = script.timeout.as_secs().to_string();
    let argv = ["timeout", "-s", "KILL", &seconds, "sh", "-c", script.text].map(OsString::from);
    let command = Command {
        program: None,
        argv: argv.into(),
        folder: SCRATCH.into(),
        umask: 0o77,
        descriptors,
    };
    let mut running = sandbox.run(command, spec.variables, RunOptions::default())?;
    let event = running.next::<()>(&[])?;
    Ok(matches!(event, Event::Ended(Exit::Code(0), _)))
}

fn spec(context: &Context, script: &ProbeScript) -> Result<SandboxSpec, Error> {
    let grants = Grants::new();
    let opening = Opening {
        grants: &grants,
        limits: context.policy.limits(),
        repositories: &[],
        is_for_git: false,
    };
    let mut regions = context.paths.regions(&ProjectScan::default(), opening)?;
    hide_writable(context, &mut regions);
    let mut variables = variables::sandboxed(context, &grants);
    variables.retain(|name, _| ProbeScript::keeps_variable(&name.to_string_lossy()));

    let mut spec = SandboxSpec { grants, regions, variables, network: NetworkMode::Proxy };
    spec.set("PATH", variables::trusted_path(context));
    for (name, value) in &script.variables {
        spec.set(name, value);
    }
    let request = pari_home::Request {
        role: pari_home::Role::Isolated,
        line: script.text,
        start: SCRATCH.into(),
        is_session: false,
        writes_git: false,
        git_config: &context.git_config(None),
        limits: context.policy.limits(),
    };
    context.private_home().add_mounts(&request, &mut spec.regions, &mut spec.variables)?;
    trust::add_bundle(&mut spec, &context.project, &[]);
    fit_to_host(&mut spec.regions, &spec.variables, false);
    Ok(spec)
}

fn hide_writable(context: &Context, regions: &mut Regions) {
    let writable = regions.at.iter().filter(|(_, access)| matches!(access, Access::Write(_)));
    let mut hidden: Vec<_> = writable.map(|(path, _)| path.clone()).collect();
    // Under `read-only` the project is not writable now, but it has been.
    hidden.extend(context.paths.project_roots().map(Into::into));
    for path in hidden {
        regions.hide(&path);
    }
}
