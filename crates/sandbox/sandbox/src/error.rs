//! Why a sandbox did not start or did not last, with the way to mend it.

use std::io;
use std::path::PathBuf;

use pari_os::Ulimit;

/// A command never runs without its sandbox, so each of these stops it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no `bwrap` that can be trusted.
    #[error(
        "Bubblewrap is not installed, and pari runs nothing without it\n\
         fix: install the package `bubblewrap` (`sudo apt install bubblewrap`, `sudo dnf install \
         bubblewrap`), in a folder on PATH that is outside the project"
    )]
    NoBubblewrap,
    /// Bubblewrap gave up, with these words.
    #[error("the sandbox cannot start: {}\nfix: {}", .0.escape_debug(), fix_for(.0))]
    Refused(String),
    /// A path did not hold still while it was mounted.
    #[error("{0:?} changed while the sandbox was starting; run the command again")]
    Moved(PathBuf),
    /// A mount could not be changed while the sandbox was running.
    #[error("{0:?} cannot be mounted in the running sandbox")]
    NotMounted(PathBuf),
    /// The host replaced a hidden file, and its mask could not be put back.
    #[error(
        "the command was stopped, because the hidden file {0:?} was replaced outside the sandbox \
         and would have come into view; run the command again"
    )]
    Exposed(PathBuf),
    /// The sandbox was stopped or killed.
    #[error("the sandbox ended before the command did")]
    Ended,
    /// PID 1 could not do what it was asked.
    #[error("{}{}", .0.escape_debug(), fix_line(Ulimit::named_in(.0)))]
    Failed(String),
    /// A system call failed.
    #[error("the sandbox cannot be run: {}{}", .0, fix_line(Ulimit::behind(.0)))]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::Io(errno.into())
    }
}

/// What Bubblewrap's complaints mean, by a phrase of each.
const FIXES: &[(&[&str], &str)] = &[
    (
        &["setting up uid map", "RTM_NEWADDR", "RTM_NEWLINK"],
        "AppArmor restricts user namespaces, as on Ubuntu 24.04. Give Bubblewrap its profile:\n  \
         sudo apt install apparmor-profiles\n  \
         sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/\n  \
         sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
    ),
    (
        &["mount proc"],
        "this container hides parts of /proc, so a new one cannot be mounted. Start it with \
         `--security-opt systempaths=unconfined` (Docker) or `--security-opt unmask=ALL` (Podman)",
    ),
    (
        &["namespace"],
        "user namespaces are switched off. On a machine, run `sudo sysctl \
         user.max_user_namespaces=15000`, and on Debian also `sudo sysctl \
         kernel.unprivileged_userns_clone=1`. Start a container with `--security-opt \
         seccomp=unconfined --security-opt apparmor=unconfined`. WSL 1 has none: run `wsl \
         --set-version DISTRIBUTION 2`",
    ),
    (
        &["make / slave", "pivot_root"],
        "this container forbids mounting. Start it with `--security-opt seccomp=unconfined \
         --security-opt apparmor=unconfined`",
    ),
    (&["Unknown option"], "install Bubblewrap 0.6.1 or later"),
    (
        &["maximum number of arguments"],
        "too many paths need a mount of their own; let `deny` rules name folders, not their files",
    ),
];

fn fix_line(limit: Option<Ulimit>) -> String {
    limit.map(|limit| format!("\nfix: {limit}")).unwrap_or_default()
}

fn fix_for(complaint: &str) -> String {
    if let Some(limit) = Ulimit::named_in(complaint) {
        return limit.to_string();
    }
    let known =
        FIXES.iter().find(|(phrases, _)| phrases.iter().any(|phrase| complaint.contains(phrase)));
    known.map_or("run `pari doctor`", |(_, fix)| fix).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_known_complaint_gets_its_own_fix() {
        for (complaint, fix) in [
            ("bwrap: setting up uid map: Permission denied", "apparmor_parser"),
            ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser"),
            ("bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "systempaths"),
            ("bwrap: No permissions to create a new namespace", "max_user_namespaces"),
            ("bwrap: Creating new namespace failed: Resource temporarily unavailable", "ulimit -u"),
            ("bwrap: Unknown option --perms", "0.6.1"),
        ] {
            assert!(Error::Refused(complaint.into()).to_string().contains(fix), "{complaint}");
        }
    }
}
