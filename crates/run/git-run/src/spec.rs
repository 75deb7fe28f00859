//! Making git inside a sandbox work as git outside does.

use std::io;

use pari_credentials::SshFiles;
use pari_git::{Config, Setting, variable};
use pari_grant::Grant;
use pari_paths::{Access, ProjectScan};
use pari_project::Context;
use pari_sandbox::SandboxSpec;

use crate::setup::GitSetup;
use crate::{config_copies, hidden, lfs};

/// Where a sandbox has room for what LFS would put in a read-only `.git`.
const LFS_STORAGE: &str = "/tmp/.pari-lfs";

const SIGNING_KEYS: [&str; 3] = ["commit.gpgSign", "tag.gpgSign", "tag.forceSignAnnotated"];

/// Adds git's mounts and files to a spec that already has its redacted files. git's settings are
/// returned, since some of them name the proxy, whose port is known only once the sandbox is up.
pub fn add_to_spec(
    spec: &mut SandboxSpec,
    context: &Context,
    scan: &ProjectScan,
    config: Config,
    setup: &GitSetup,
) -> io::Result<GitVariables> {
    for (path, content) in &setup.files {
        spec.add_file(path, content.clone());
    }
    config_copies::add_copies(spec, context, setup.drafts.as_deref())?;
    if setup.git_is_gate {
        spec.regions.at.insert(pari_init::GIT.into(), Access::Link(pari_init::BINARY.into()));
    }
    add_ssh_files(spec, context, &config);
    for socket in &setup.sockets {
        spec.regions.sockets.push(socket.target.clone());
        spec.regions.at.insert(socket.target.clone(), Access::Read(socket.source.clone()));
    }
    if let Some(folder) = &setup.folder {
        spec.regions.at.insert(folder.target.clone(), Access::Write(folder.source.clone()));
    }

    let mut settings = setup.settings.clone();
    settings.extend(hidden::ignore_hidden_files(spec, context, scan, &config, setup));
    if spec.grants.contains(&Grant::GitWrite) {
        // A detached process would be killed with the sandbox, and would leave its lock file.
        settings.push(Setting::new("maintenance.autoDetach", Some("false")));
        settings.push(Setting::new("gc.autoDetach", Some("false")));
    } else {
        spec.set("GIT_OPTIONAL_LOCKS", "0");
        if lfs::is_used(context, &config) {
            settings.push(Setting::new("lfs.storage", Some(LFS_STORAGE)));
        }
        // A test suite's commits in /tmp have no key to be signed with.
        for key in SIGNING_KEYS {
            if config.get_bool(key) == Some(true) {
                settings.push(Setting::new(key, Some("false")));
            }
        }
    }
    Ok(GitVariables { config, settings })
}

/// Shows ssh's settings in a form that it accepts, and hides the keys that are kept outside
/// `~/.ssh` unless that folder is granted.
fn add_ssh_files(spec: &mut SandboxSpec, context: &Context, config: &Config) {
    let project = &context.project;
    let ssh_folder = context.paths.follow(project.roots.home.join(".ssh").as_ref()).real;
    let has_keys = context.is_named_by(&spec.grants, &ssh_folder);
    if has_keys || spec.grants.contains(&Grant::Network) {
        for copy in SshFiles::owned_copies(&project.roots.home) {
            if !spec.hides(copy.path.as_ref()) {
                spec.add_file(copy.path, copy.content);
            }
        }
    }
    if has_keys {
        return;
    }
    for key in SshFiles::stray_keys(config, &project.surroundings.variables) {
        // git would see a hidden key that the project tracks as changed.
        let stays =
            key.starts_with(project.root()) || context.is_named_by(&spec.grants, key.as_ref());
        if !stays && !spec.hides(key.as_ref()) {
            spec.regions.hide(key.as_ref());
        }
    }
}

/// The settings that git in one sandbox gets through `GIT_CONFIG_COUNT`.
pub struct GitVariables {
    config: Config,
    settings: Vec<Setting>,
}

impl GitVariables {
    /// Adds them to a spec whose variables name the proxy by now.
    pub fn add_to(mut self, spec: &mut SandboxSpec) {
        if !spec.has_host_network() {
            // A proxy in git's settings overrides the variables, and this sandbox cannot reach it.
            let own_proxy = variable(&spec.variables, "https_proxy");
            for entry in self.config.entries() {
                let setting = &entry.setting;
                if matches!(setting.parts(), ("http" | "remote", _, "proxy"))
                    && !setting.key.contains('@')
                {
                    self.settings.push(Setting::new(&setting.key, own_proxy));
                }
            }
        }
        spec.variables.extend(pari_credentials::git_variables(&self.config, &self.settings));
    }
}
