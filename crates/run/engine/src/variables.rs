//! A sandboxed command's environment.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use pari_credentials::is_secret;
use pari_grant::{Grant, Grants};
use pari_parts::Part;
use pari_policy::PartDecision;

use crate::{Engine, Error, Variables};

/// These lead to the host's sockets, so programs would only try them and fail.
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

/// What a line has set, or with `None` unset.
pub(crate) type Changes = Vec<(OsString, Option<OsString>)>;

pub(crate) fn set(variables: &mut Variables, name: &str, value: impl Into<OsString>) {
    variables.insert(name.into(), value.into());
}

impl Engine {
    /// The caller's environment, less what `grants` do not open.
    pub(crate) fn variables_for(&self, grants: &Grants) -> Variables {
        let is_granted = |name: &OsStr| {
            grants
                .iter()
                .any(|grant| matches!(grant, Grant::Env(granted) if granted.as_str() == name))
        };
        let is_kept = |name: &OsStr, value: &OsStr| {
            is_granted(name)
                || !(is_secret(name, value) || HOST_SOCKETS.iter().any(|socket| *socket == name))
        };
        let mut variables = self.undenied_variables();
        variables.retain(|name, value| is_kept(name, value));

        set(&mut variables, "TMPDIR", pari_paths::TMP);
        for alias in ["TMP", "TEMP"] {
            variables.entry(alias.into()).and_modify(|folder| *folder = pari_paths::TMP.into());
        }
        set(&mut variables, "XDG_RUNTIME_DIR", pari_sandbox::runtime_folder());
        if rustix::process::geteuid().is_root() {
            // tar takes root to be able to give files away.
            variables.entry("TAR_OPTIONS".into()).or_insert_with(|| "--no-same-owner".into());
        }
        variables
    }

    /// The caller's environment, less what `deny env` names.
    pub(crate) fn undenied_variables(&self) -> Variables {
        let mut variables = self.project.surroundings.variables.clone();
        // The caller's own would lead `cd -` to a folder that no line was ever in.
        variables.remove(OsStr::new("OLDPWD"));
        self.last_folder.iter().for_each(|folder| set(&mut variables, "OLDPWD", folder));
        for denied in &self.policy.limits().variables {
            variables.remove(OsStr::new(denied.as_str()));
        }
        variables
    }

    /// The caller's `PATH`, less the folders that a sandbox can write.
    pub(crate) fn host_path(&self) -> OsString {
        let path = self.project.surroundings.variables.get(OsStr::new("PATH"));
        let is_hosts =
            |folder: &PathBuf| folder.is_absolute() && !self.paths.is_within_reach(folder);
        let folders = path.into_iter().flat_map(std::env::split_paths).filter(is_hosts);
        // An empty one would mean the current folder.
        std::env::join_paths(folders).ok().filter(|it| !it.is_empty()).unwrap_or("/usr/bin".into())
    }

    /// Moves the folders that a sandbox can write to the end of `PATH`, so that what a known
    /// program starts is the host's too, wherever the host has it.
    pub(crate) fn prefer_host_programs(&self, variables: &mut Variables) {
        let Some(path) = variables.get_mut(OsStr::new("PATH")) else { return };
        let mut folders: Vec<PathBuf> = std::env::split_paths(path).collect();
        folders.sort_by_cached_key(|folder| {
            folder.is_relative() || self.paths.is_within_reach(folder)
        });
        *path = std::env::join_paths(folders).unwrap_or_default();
    }
}

/// What a line did to the environment that it started with.
pub(crate) fn changes(before: &Variables, now: Variables) -> Changes {
    let unset =
        before.keys().filter(|name| !now.contains_key(*name)).map(|name| (name.clone(), None));
    let mut changes: Changes = unset.collect();
    changes.extend(
        now.into_iter()
            .filter(|(name, value)| before.get(name) != Some(value))
            .map(|(name, value)| (name, Some(value))),
    );
    changes
}

/// Those of a line's `changes` that a known program gets. To drop one that says where git works
/// would turn git on another repository.
pub(crate) fn declared(
    part: &Part,
    judged: &PartDecision,
    changes: Changes,
) -> Result<Changes, Error> {
    let (kept, dropped): (Changes, Changes) =
        changes.into_iter().partition(|(name, value)| is_declared(part, name, value.as_deref()));
    let places = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];
    match dropped.iter().any(|(name, _)| places.iter().any(|it| name == it)) && judged.git.is_some()
    {
        true => Err(Error::Unsafe(
            "the line changed GIT_DIR, GIT_WORK_TREE or GIT_INDEX_FILE where pari cannot see it; \
             set it in front of git, or use `git -C`",
        )),
        false => Ok(kept),
    }
}

/// Whether the part's own text sets this variable so, which means that it was judged.
fn is_declared(part: &Part, name: &OsStr, value: Option<&OsStr>) -> bool {
    let (Some(name), Some(value)) = (name.to_str(), value.map(OsStr::to_string_lossy)) else {
        return false;
    };
    part.variables
        .iter()
        .any(|declared| declared.name.admits(name) && declared.value.admits(&value))
}
