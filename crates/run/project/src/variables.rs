//! A sandboxed command's environment.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use pari_grant::{Grant, Grants};
use pari_init::message::Variables;
use pari_secrets::is_secret_among;

use crate::context::Context;

/// These name the host's sockets, so programs would only try them and fail.
const HOST_SOCKETS: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "GPG_AGENT_INFO",
    "SSH_AUTH_SOCK",
    "TMUX",
    "TMUX_PANE",
    "TMUX_TMPDIR",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];

/// Variables to set, or with `None` to unset.
pub type Changes = Vec<(OsString, Option<OsString>)>;

/// The changes that turn `before` into `after`.
pub fn difference(before: &Variables, after: Variables) -> Changes {
    let mut changes = Changes::new();
    for name in before.keys() {
        if !after.contains_key(name) {
            changes.push((name.clone(), None));
        }
    }
    for (name, value) in after {
        if before.get(&name) != Some(&value) {
            changes.push((name, Some(value)));
        }
    }
    changes
}

/// Makes the changes, in their order.
pub fn apply(variables: &mut Variables, changes: Changes) {
    for (name, value) in changes {
        match value {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
}

/// The caller's environment, less the secrets that `grants` do not open.
pub fn sandboxed(context: &Context, grants: &Grants) -> Variables {
    let all = &context.project.surroundings.variables;
    let mut variables = unsandboxed(context);
    variables.retain(|name, value| {
        let is_socket = HOST_SOCKETS.iter().any(|socket| *socket == name);
        is_granted(name, grants) || !(is_socket || is_secret_among(name, value, all))
    });

    variables.insert("TMPDIR".into(), pari_paths::TMP.into());
    for alias in ["TMP", "TEMP"] {
        variables.entry(alias.into()).and_modify(|folder| *folder = pari_paths::TMP.into());
    }
    variables.insert("XDG_RUNTIME_DIR".into(), pari_sandbox::runtime_folder().into());
    if rustix::process::geteuid().is_root() {
        // As root, tar calls chown(), which fails without CAP_CHOWN.
        variables.entry("TAR_OPTIONS".into()).or_insert_with(|| "--no-same-owner".into());
    }
    variables
}

/// Whether `grants` give the real value of this variable.
pub fn is_granted(name: &OsStr, grants: &Grants) -> bool {
    grants.iter().any(|grant| matches!(grant, Grant::Env(granted) if granted.as_str() == name))
}

/// The caller's environment, less what `deny env` names.
pub fn unsandboxed(context: &Context) -> Variables {
    let mut variables = context.project.surroundings.variables.clone();
    // The caller's OLDPWD would lead `cd -` to a folder that no line was ever in.
    variables.remove(OsStr::new("OLDPWD"));
    for denied in &context.policy.limits().variables {
        variables.remove(OsStr::new(denied.as_str()));
    }
    variables
}

/// The caller's `PATH`, less the folders that a sandbox can write.
pub fn trusted_path(context: &Context) -> OsString {
    let path = context.project.surroundings.variables.get(OsStr::new("PATH"));
    let mut folders: Vec<PathBuf> = path.into_iter().flat_map(std::env::split_paths).collect();
    folders.retain(|folder| folder.is_absolute() && !context.paths.is_within_reach(folder));
    match std::env::join_paths(folders) {
        Ok(path) if !path.is_empty() => path,
        // An empty PATH would mean the current folder.
        _ => "/usr/bin".into(),
    }
}

/// Moves the folders that a sandbox can write to the end of `PATH`, so that a known program starts
/// the host's programs wherever the host has them.
pub fn prefer_host_programs(context: &Context, variables: &mut Variables) {
    let Some(path) = variables.get_mut(OsStr::new("PATH")) else { return };
    let mut folders: Vec<PathBuf> = std::env::split_paths(path).collect();
    folders.sort_by_cached_key(|it| it.is_relative() || context.paths.is_within_reach(it));
    *path = std::env::join_paths(folders).unwrap_or_default();
}
