//! What a call can ask of its project's monitor.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use camino::Utf8PathBuf;
use pari_guard::Lease;
use pari_paths::NotablePath;
use pari_sandbox::Spare;
use pari_undo::{Content, Line, LineId, Mode, Plan, Report, Selection};

use crate::connection::Connection;
use crate::guard::Guard;
use crate::notable;
use crate::protocol::{Begun, Ended, HostRun, Paths, Released, Request, Settings};
use crate::start::Launch;

/// A call's way to its project's monitor. It connects on first use, and starts one if it has to.
pub struct Monitor(Arc<Connection>);

impl Monitor {
    /// Touches nothing yet.
    pub fn new(launch: Launch, settings: Settings) -> Self {
        Self(Arc::new(Connection::new(launch, settings)))
    }

    /// Every repository, agents' settings, file that may hold secrets and match of a wildcard rule
    /// in the project's roots, sorted.
    pub fn notable_paths(&self) -> io::Result<Vec<NotablePath>> {
        self.0.ask(&Request::NotablePaths)
    }

    /// The same from a walk, for a call that must start and write nothing.
    pub fn walk_for_notable_paths(&self) -> Vec<NotablePath> {
        notable::walk(&self.0.settings)
    }

    /// Makes a checkpoint, and credits what changes from now on to `line`, until it is ended or this
    /// process exits. `host_run` is guarded from now on, in place of the last such list. The caller
    /// can do work of its own `meanwhile`, which must not use the monitor.
    pub fn begin(
        &self,
        line: Line,
        host_run: Option<HostRun>,
        meanwhile: &dyn Fn(),
    ) -> io::Result<Begun> {
        self.0.ask_while(&Request::Begin(line, host_run), meanwhile).map(|(begun, _)| begun)
    }

    /// Credits changes in git's folders to the line too.
    pub fn allow_git(&self, id: LineId, pushes: bool) -> io::Result<()> {
        self.0.ask(&Request::AllowGit { id, pushes })
    }

    /// The notable paths that have been created or changed since the line began, by anyone.
    pub fn touched(&self, id: LineId) -> io::Result<Vec<PathBuf>> {
        self.0.ask(&Request::Touched(id)).map(|Paths(paths)| paths)
    }

    /// Ends a line. If it has touched notable paths, `inspect` gets them while it is still open.
    pub fn end(
        &self,
        id: LineId,
        leaves_processes: bool,
        inspect: impl FnOnce(&[PathBuf]),
    ) -> io::Result<Ended> {
        match self.0.ask(&Request::EndUntouched { id, leaves_processes })? {
            Ok(ended) => Ok(ended),
            Err(Paths(touched)) => {
                inspect(&touched);
                self.0.ask(&Request::End { id, leaves_processes })
            }
        }
    }

    /// When a line began, if it has changed anything.
    pub fn began(&self, id: LineId) -> io::Result<Option<SystemTime>> {
        self.0.ask(&Request::Began(id))
    }

    /// The changes that a selection means.
    pub fn plan(&self, selection: Selection) -> io::Result<Plan> {
        self.0.ask(&Request::Plan(selection))
    }

    /// A content's bytes, or `None` if they were not kept.
    pub fn read(&self, content: Content) -> io::Result<Option<Vec<u8>>> {
        self.0.ask(&Request::Read(content))
    }

    /// Takes back a plan's changes. The undo enters the history as the line `id`. If it
    /// `is_users`, and no part of a line, the settings that it restores are accepted.
    pub fn undo(
        &self,
        id: LineId,
        command: String,
        plan: Plan,
        mode: Mode,
        is_users: bool,
    ) -> io::Result<Report> {
        self.0.ask(&Request::Undo { id, command, plan, mode, is_users })
    }

    /// What an open line has changed since its latest git write began.
    pub fn plan_git_write(&self, id: LineId) -> io::Result<Plan> {
        self.0.ask(&Request::PlanGitWrite(id))
    }

    /// If this process is killed, its lines and guards stay open until the sandbox of this pidfd ends.
    pub fn await_sandbox(&self, pidfd: BorrowedFd<'_>) {
        self.0.tell(&Request::AwaitSandbox, &[pidfd]);
    }

    /// Has the monitor hold a sandbox for a while, in place of any other.
    pub fn keep_spare(&self, Spare(descriptors): Spare) {
        self.0.tell(&Request::KeepSpare, &descriptors.each_ref().map(AsFd::as_fd));
    }

    /// Takes the sandbox that the monitor holds, if any, and says whether it would hold another.
    pub fn take_spare(&self) -> io::Result<(Option<Spare>, bool)> {
        let (is_open, descriptors) = self.0.ask_while(&Request::TakeSpare, &|| {})?;
        Ok((descriptors.try_into().ok().map(Spare), is_open))
    }

    /// Begins to guard a granted command.
    pub fn guard(&self, lease: Lease) -> io::Result<Guard> {
        Guard::begin(self.0.clone(), lease)
    }

    /// The settings that have a version held back beside them.
    pub fn held(&self) -> io::Result<Vec<Utf8PathBuf>> {
        self.0.ask(&Request::Held)
    }

    /// Puts those versions back.
    pub fn release(&self) -> io::Result<Vec<Released>> {
        self.0.ask(&Request::Release)
    }
}
