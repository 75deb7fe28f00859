//! The closing note: what was blocked, and the exact way forward.

use std::collections::BTreeSet;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use pari_grant::{Grant, Grants, HostPattern, PathPattern, Place, Port, escaped};
use pari_guard::SetAside;
use pari_inside::message::Seen;
use pari_inside::{NAME_SERVICE, PortState, port_state};
use pari_parts::Part;
use pari_paths::lossy;
use pari_rules::{Rule, Spelt};
use pari_store::Entry;

use crate::Exit;
use crate::approve::adding;
use crate::clients::cargo_did_not_resolve;
use crate::git::is_checking_out;
use crate::harmless::is_harmless;
use crate::shared::Shared;

/// A note is for acting on, so it names a few things and counts the rest.
pub(crate) const MOST_NAMED: usize = 4;

/// How many hosts and blocked things a line's report keeps.
const MOST_KEPT: usize = 256;

/// For a tool that downloads as it goes, the install that does so with no prompt.
const INSTALLS: &[(&str, &str)] = &[
    ("cargo", "cargo fetch"),
    ("uv", "uv sync"),
    ("poetry", "poetry install"),
    ("npx", "npm install"),
];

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

/// Something that a command tried, and the sandbox stopped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Blocked {
    Host(HostPattern),
    DeniedHost(HostPattern),
    InstallHost(HostPattern),
    LocalAddress(HostPattern),
    /// The line's server, which a command on the host's network cannot see.
    Unpublished(Port),
    /// The line's server, which was not up when a granted command started.
    Late(Port),
    Lookup,
    Direct(SocketAddr),
    GitWrite,
    Settings(PathPattern),
    Hidden(PathPattern),
    /// A hidden file that git tracks.
    Unseen(PathPattern),
    /// A protected or hidden file that git was to update.
    Stale(PathPattern),
    Move(PathPattern),
    RuledWrite(PathPattern),
    Write(PathPattern),
    /// Only what exists can be made writable.
    Create(PathPattern),
    /// One of [`SHARED`] itself, on the way to a program's own folder.
    SharedFolder(PathPattern),
}

/// What there is to say about a line so far.
#[derive(Default)]
pub(crate) struct Report {
    notices: Vec<String>,
    blocked: BTreeSet<Blocked>,
    hosts: BTreeSet<HostPattern>,
    grants: Grants,
    /// The rules that would have spared the questions that came up while it ran.
    pub(crate) suggested: BTreeSet<String>,
    /// Whether cargo was told that it is offline, and so would not even try to connect.
    pub(crate) cargo_is_offline: bool,
}

impl Report {
    pub(crate) fn tell(&mut self, notice: String) {
        self.notices.push(notice);
    }

    pub(crate) fn block(&mut self, blocked: Blocked) {
        if self.blocked.len() < MOST_KEPT {
            self.blocked.insert(blocked);
        }
    }

    pub(crate) fn reach(&mut self, host: &HostPattern) {
        if self.hosts.len() < MOST_KEPT {
            self.hosts.insert(host.clone());
        }
    }

    pub(crate) fn grant(&mut self, grants: &Grants) {
        self.grants.extend(grants.iter().cloned());
    }

    pub(crate) fn set_aside(&mut self, found: io::Result<Vec<SetAside>>) {
        match found {
            Ok(found) => self.notices.extend(found.iter().map(ToString::to_string)),
            Err(error) => {
                self.tell(format!("cannot check for planted hooks and settings: {error}"))
            }
        }
    }

    pub(crate) fn fill(&self, entry: &mut Entry, exit: Exit) {
        entry.grants = self.grants.iter().map(ToString::to_string).collect();
        entry.hosts = self.hosts.iter().map(ToString::to_string).collect();
        entry.suggested.extend(self.suggested.iter().cloned());
        entry.exit = Some(exit.code());
    }

    pub(crate) fn into_notes(self, parts: &[Part], project: &crate::Project) -> Vec<String> {
        let mut notes = self.notices;
        notes.extend(self.blocked.iter().take(MOST_NAMED).map(|it| it.sentence(&project.pari())));
        notes.extend(
            self.blocked
                .len()
                .checked_sub(MOST_NAMED)
                .filter(|&more| more > 0)
                .map(|more| format!("blocked {more} more")),
        );
        let is_remote =
            |blocked: &Blocked| matches!(blocked, Blocked::Host(host) if !host.is_loopback());
        if self.blocked.iter().any(is_remote)
            || (self.cargo_is_offline && parts.iter().any(cargo_did_not_resolve))
        {
            let runs = |tool: &str| parts.iter().any(|part| part.argv[0].literal() == Some(tool));
            let install = INSTALLS.iter().find(|(tool, _)| runs(tool));
            notes.extend(install.map(|(_, install)| {
                format!("to download packages, run `{install}` first: it needs no prompt")
            }));
        }
        notes
    }
}

impl Blocked {
    fn sentence(&self, pari: &str) -> String {
        let need = |grant: Grant| {
            format!("`pari need {} -- COMMAND` asks for it", Spelt(&Grants::from([grant])))
        };
        let ways = |grant: Grant, rule: Rule| {
            format!("{}, or the user can run: {}", need(grant), adding(pari, &rule))
        };
        let shown = |path: &PathPattern| path.to_string().escape_debug().to_string();
        let typed = |path: &PathPattern| escaped(&pari_bash::quote(path.as_path().as_str()));
        match self {
            Self::Host(host) => {
                let named = if host.is_loopback() { host.clone() } else { host.with_port(None) };
                format!(
                    "blocked a connection to {host}; {}",
                    ways(Grant::Net(named.clone()), Rule::AllowNet(named))
                )
            }
            Self::DeniedHost(host) => {
                format!("blocked a connection to {host}, which a `deny net` rule forbids")
            }
            Self::InstallHost(host) => format!(
                "blocked an install's connection to {host}, which a `package-network` rule forbids; what is cached can be installed offline"
            ),
            Self::LocalAddress(host) => format!(
                "blocked a connection to {host}, which leads to a local address; {}",
                need(Grant::Network)
            ),
            Self::Unpublished(port) => format!(
                "a command with `network` has the host's localhost, and missed the sandbox's server on port {port}; give it `net HOST` instead, or the user can run: {}",
                adding(pari, &Rule::AllowPublish(*port))
            ),
            Self::Late(port) => format!(
                "a granted command missed the server on port {port}, which came up after it; wait for the server first"
            ),
            Self::Lookup => format!(
                "blocked a name lookup by a program that does not use the proxy; {}",
                need(Grant::Network)
            ),
            Self::Direct(address) => format!(
                "blocked a connection to {address} by a program that does not use the proxy; {}",
                need(Grant::Network)
            ),
            Self::GitWrite => format!(
                "blocked a write to .git; {}, as does a git write on the line itself",
                need(Grant::GitWrite)
            ),
            Self::Settings(path) => format!(
                "blocked a change to {}, which holds settings; name it in a redirect, `cp` or `sed -i`, and the user is asked",
                shown(path)
            ),
            Self::Hidden(path) => format!(
                "{} is hidden, because it may hold secrets; {}",
                shown(path),
                ways(Grant::Read(path.clone()), Rule::AllowRead(path.clone()))
            ),
            Self::Unseen(path) => format!(
                "git tracks {} but cannot read it, as it is hidden; name the other files, or the user can commit or restore it, or run: git update-index --skip-worktree {}",
                shown(path),
                typed(path)
            ),
            Self::Stale(path) => format!(
                "git could not update {}, which is hidden or protected, and a commit would undo that update; the user can run: git checkout -- {}",
                shown(path),
                typed(path)
            ),
            Self::Move(path) => format!(
                "blocked a move of {}, which is or holds a hidden or protected path; move the other files in it, or the user can move it",
                shown(path)
            ),
            Self::RuledWrite(path) => format!(
                "blocked a write to {}, which a `read-only` or `deny` rule forbids; /tmp is writable",
                shown(path)
            ),
            Self::Create(path) => format!(
                "blocked the making of {}, outside the project; use /tmp, or the user can make it and run: {}",
                shown(path),
                adding(pari, &Rule::AllowWrite(path.clone()))
            ),
            Self::SharedFolder(path) => format!(
                "blocked a write to {}, which many programs share; use /tmp, or the user can make the program's own folder in it, and allow a write to that",
                shown(path)
            ),
            Self::Write(path) => format!(
                "blocked a write in {}, outside the project; use /tmp, or {}",
                shown(path),
                ways(Grant::Write(path.clone()), Rule::AllowWrite(path.clone()))
            ),
        }
    }
}

impl Shared {
    /// Acts on what a command was seen to do.
    pub(crate) fn take_in(&self, seen: Seen) {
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
    pub(crate) fn note_missed_servers(&self, seen: &mut Seen, is_on_host: bool) {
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
