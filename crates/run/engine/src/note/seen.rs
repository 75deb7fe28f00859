//! From what a sandbox's first process saw to what is worth a note.

use std::path::{Path, PathBuf};

use pari_grant::{HostPattern, PathPattern, Place, Port};
use pari_init::message::Observations;
use pari_init::{NAME_SERVICE, PortState, port_state};
use pari_paths::lossy;

use super::Blocked;
use super::harmless::is_harmless;
use crate::git::is_checking_out;
use crate::shared::Shared;

/// Folders that hold many programs' files, from the home on.
const SHARED: &[&str] = &[
    ".cache",
    ".config",
    ".local",
    ".local/bin",
    ".local/share",
    ".local/state",
    "bin",
    "/usr/bin",
    "/usr/lib",
    "/usr/local",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/share",
    "/var/tmp",
];

impl Shared {
    /// Acts on what a command was seen to do.
    pub(crate) fn take_in(&self, seen: Observations) {
        let (paths, project) = (&self.engine.paths, &self.engine.project);
        let made = seen.made.iter().map(|path| paths.follow(path.as_ref()).real);
        let made: Vec<PathBuf> = made.filter(|path| path.starts_with(project.root())).collect();
        self.survey.credit(made.iter().map(PathBuf::as_path), &project.own);

        self.inspect_new_repositories(&seen);

        let mut report = self.report();
        let writes =
            seen.writes.iter().filter_map(|(path, words)| self.blocked_write(path.as_ref(), words));
        let hints = seen.hints.iter().map(|path| match paths.place(path.as_ref()) {
            Place::Credential(whole) => Blocked::Hidden(self.spelt(whole.as_ref())),
            _ => Blocked::Hidden(self.spelt(path.as_ref())),
        });
        let moves = seen.pinned.iter().map(|path| Blocked::Move(self.spelt(path.as_ref())));
        let direct = seen.addresses.iter().map(|&address| match address.port() {
            NAME_SERVICE => Blocked::Lookup,
            _ => Blocked::Direct(address),
        });
        let ports = seen
            .closed_ports
            .iter()
            .filter_map(|&port| Port::new(port))
            .filter(|&port| port_state(port.get()) == PortState::Served);
        let ports = ports.map(|port| Blocked::Host(HostPattern::localhost(Some(port))));
        writes
            .chain(hints)
            .chain(moves)
            .chain(direct)
            .chain(ports)
            .for_each(|blocked| report.block(blocked));
    }

    /// Takes the ports that a granted command tried in vain, though the line has a server there.
    pub(crate) fn note_missed_servers(&self, seen: &mut Observations, is_on_host: bool) {
        if seen.closed_ports.is_empty() {
            return;
        }
        let blocked = if is_on_host { Blocked::Unpublished } else { Blocked::Late };
        let missed = self.servers().into_iter().filter(|it| seen.closed_ports.remove(&it.get()));
        missed.for_each(|port| self.report().block(blocked(port)));
        // The host's ports were open to it.
        seen.closed_ports.retain(|_| !is_on_host);
    }

    pub(crate) fn note_unseen(&self, files: &[PathBuf]) {
        files.iter().for_each(|file| self.report().block(Blocked::Unseen(self.spelt(file))));
    }

    fn blocked_write(&self, path: &Path, words: &[String]) -> Option<Blocked> {
        if is_harmless(path, self.engine.project.roots.home.as_ref(), words) {
            return None;
        }
        let (real, place) = self.engine.paths.locate(path);
        let limits = self.engine.policy.limits();
        let mut denied = limits.unwritable.iter().chain(&limits.unreadable);
        let is_ruled = denied.any(|denied| denied.covers(&lossy(real.clone())));
        match place {
            Place::Project | Place::Git | Place::Settings if limits.read_only => {
                Some(Blocked::RuledWrite(self.spelt(&real)))
            }
            _ if (is_ruled || place == Place::Settings) && is_checking_out(words) => {
                Some(Blocked::Stale(self.spelt(&real)))
            }
            _ if is_ruled => Some(Blocked::RuledWrite(self.spelt(&real))),
            Place::Git => Some(Blocked::GitWrite),
            Place::Settings => Some(Blocked::Settings(self.spelt(&real))),
            Place::Outside if self.is_shared(&real) => {
                Some(Blocked::SharedFolder(self.spelt(&real)))
            }
            Place::Outside => {
                let path = self.worth_granting(&real);
                let blocked = if path.exists() { Blocked::Write } else { Blocked::Create };
                Some(blocked(self.spelt(path)))
            }
            Place::Project | Place::Scratch | Place::State | Place::Credential(_) => None,
        }
    }

    /// The nearest folder that exists, since a file is mostly replaced through its folder. But no
    /// note should lead anyone to open a folder that many programs share.
    fn worth_granting<'a>(&self, real: &'a Path) -> &'a Path {
        let home = self.engine.project.roots.home.as_std_path();
        let is_shared = |folder: &&Path| {
            home.starts_with(folder)
                || folder.parent() == Some(Path::new("/"))
                || self.is_shared(folder)
        };
        let narrow = || real.ancestors().take_while(|folder| !is_shared(folder));
        narrow().find(|folder| folder.is_dir()).or(narrow().last()).unwrap_or(real)
    }

    fn is_shared(&self, folder: &Path) -> bool {
        SHARED.iter().any(|shared| self.engine.project.roots.home.join(shared) == folder)
    }

    /// A path as a rule would name it.
    fn spelt(&self, real: &Path) -> PathPattern {
        let roots = &self.engine.project.roots;
        let in_project = real.strip_prefix(&roots.project).map(Path::to_owned);
        let in_home = |_| real.strip_prefix(&roots.home).map(|rest| Path::new("~").join(rest));
        lossy(in_project.or_else(in_home).unwrap_or_else(|_| real.into())).into()
    }
}
