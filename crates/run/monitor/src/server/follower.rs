//! What the monitor knows of its project, and how it answers each request.

use std::io;
use std::os::unix::net::UnixStream;

use camino::{Utf8Path, Utf8PathBuf};
use pari_guard::{Allowed, Approval, LeaseId, SetAside, Unapproved};
use pari_os::is_within;
use pari_paths::NotablePath;
use pari_undo::{LineId, LineKind, Mode, Options, Timeline};
use rustix::process::Pid;
use serde::Serialize;

use crate::notable;
use crate::protocol::{self, Begun, Ended, Paths, Request, Settings, peer_of};
use crate::server::place::Place;
use crate::server::settings_watch::SettingsWatch;

/// The store's folder, in the project's state folder.
pub(crate) const STORE: &str = "undo";

pub(super) struct Follower {
    settings: Settings,
    pub(super) timeline: Timeline,
    pub(super) settings_watch: SettingsWatch,
    /// For the user, with the next line that ends.
    pub(super) notices: Vec<String>,
}

impl Follower {
    /// Keeps `earlier` if it serves for these settings, and else opens the timeline again. Its
    /// journal carries the open lines over.
    pub(super) fn open(
        place: &Place,
        mut settings: Settings,
        earlier: Option<Self>,
    ) -> io::Result<Self> {
        let mut notices = Vec::new();
        if let Some(earlier) = earlier {
            // Calls with different rules may take turns, so what any of them needs stays.
            let known = &earlier.settings;
            let needs_more = merge(&mut settings.roots, &known.roots)
                | merge(&mut settings.patterns, &known.patterns)
                | merge(&mut settings.excluded, &known.excluded);
            if !needs_more && settings.bounds == known.bounds {
                return Ok(earlier);
            }
            notices = earlier.notices;
        }
        let mut timeline = Timeline::open(Options {
            store: place.state.join(STORE).into(),
            project: place.project.clone(),
            excluded: settings.excluded.clone(),
            bounds: settings.bounds,
            git_converts: place.git_converts,
            is_notable: notable::picker(settings.roots.clone(), settings.patterns.clone()),
            is_always_kept: pari_paths::may_be_redacted,
            max_watches: max_watches(),
        })?;
        timeline.follow(&settings.roots);
        let settings_watch = SettingsWatch::open(&place.state, settings.roots.clone());
        Ok(Self { settings, timeline, settings_watch, notices })
    }

    /// Answers on `client`, whose call has these `roots`. An error means that the answer could not be sent.
    pub(super) fn answer(
        &mut self,
        client: &UnixStream,
        roots: &[Utf8PathBuf],
        request: Request,
    ) -> io::Result<()> {
        let caller = || peer_of(client).map(Pid::as_raw_pid);
        if !matches!(request, Request::Began(_) | Request::Read(_)) {
            self.settle();
        }
        match request {
            Request::NotablePaths => {
                self.timeline.checkpoint();
                self.reply(client, Ok(self.notable_paths_in(roots)))
            }
            Request::Begin(line, host_run) => {
                for (root, files) in host_run.unwrap_or_default() {
                    self.settings_watch.set_host_run(&mut self.timeline, &root, files);
                }
                self.timeline.begin(line, caller());
                let begun =
                    Begun { notable_paths: self.notable_paths_in(roots), trouble: self.trouble() };
                self.reply(client, Ok(begun))
            }
            Request::AllowGit { id, pushes } => {
                self.timeline.allow_git(id, pushes);
                self.reply(client, Ok(()))
            }
            Request::Touched(id) => {
                self.timeline.checkpoint();
                self.reply(client, Ok(Paths(self.timeline.touched(id))))
            }
            Request::EndUntouched { id, leaves_processes } => {
                let touched = self.timeline.touched(id);
                let ended = if touched.is_empty() {
                    Ok(self.end(id, leaves_processes))
                } else {
                    self.timeline.checkpoint();
                    Err(Paths(touched))
                };
                self.reply(client, Ok(ended))
            }
            Request::End { id, leaves_processes } => {
                let ended = self.end(id, leaves_processes);
                self.reply(client, Ok(ended))
            }
            Request::Began(id) => self.reply(client, Ok(self.timeline.began(id))),
            Request::Read(content) => self.reply(client, Ok(self.timeline.read(content))),
            Request::Plan(selection) => {
                let plan = self.timeline.plan(&selection);
                self.reply(client, Ok(plan))
            }
            Request::PlanGitWrite(id) => {
                let plan = self.timeline.plan_git_write(id);
                self.reply(client, Ok(plan))
            }
            Request::Undo { id, command, plan, mode, is_users } => {
                let report = self.timeline.undo(id, &command, &plan, mode);
                if is_users && !mode.dry_run {
                    self.settings_watch
                        .accept_paths(&mut self.timeline, plan.changes.iter().map(|it| &*it.path));
                }
                self.reply(client, report)
            }
            Request::Guard(id, lease) => {
                self.timeline.checkpoint();
                let begun = self.settings_watch.guards.begin(id, lease, caller());
                self.reply(client, begun)
            }
            Request::Finish { id, approval } => {
                let finished = self.finish(id, approval);
                self.reply(client, Ok(finished))
            }
            // The server answers these itself.
            Request::AwaitSandbox | Request::KeepSpare | Request::TakeSpare => Ok(()),
            Request::Held => {
                self.timeline.checkpoint();
                let held: Vec<_> =
                    self.settings_watch.guards.held().map(Utf8Path::to_owned).collect();
                self.reply(client, Ok(held))
            }
            Request::Release => {
                self.timeline.checkpoint();
                let released = self.settings_watch.release(&mut self.timeline);
                self.reply(client, Ok(released))
            }
        }
    }

    /// Makes a checkpoint, with nothing planted in it.
    pub(super) fn checkpoint(&mut self) {
        self.settle();
        self.timeline.checkpoint();
    }

    /// Ends a line that nobody will report back on.
    pub(super) fn abandon_line(&mut self, id: LineId, may_have_processes: bool) {
        self.settle();
        self.timeline.end(id, may_have_processes);
    }

    /// Finishes all that a process had begun before it was killed.
    pub(super) fn abandon(&mut self, process: i32) {
        let lines = self.timeline.open_lines();
        let lines = lines.filter(|(line, owner)| {
            *owner == Some(process) && !matches!(line.kind, LineKind::Announced(_))
        });
        let lines: Vec<_> = lines.map(|(line, _)| line.clone()).collect();
        let leases =
            self.settings_watch.guards.leases().filter(|(_, owner, _)| *owner == Some(process));
        for id in leases.map(|(id, _, _)| id).collect::<Vec<_>>() {
            self.checkpoint();
            // Nobody is left to approve what its git write has done to settings.
            if !self.unapproved(id).is_empty()
                && let Some(line) = lines.iter().find(|line| line.writes_git)
            {
                let plan = self.timeline.plan_git_write(line.id);
                let mode = Mode { force: true, dry_run: false };
                let _ =
                    self.timeline.undo(LineId::random(), "taking back a git write", &plan, mode);
            }
            self.settings_watch.resolve(&mut self.timeline, Approval::Refused);
            self.settings_watch.guards.finish(id);
        }
        for line in lines {
            self.abandon_line(line.id, line.kind == LineKind::Command);
        }
    }

    /// Brings the tree up to date, and holds back what was planted, so that a checkpoint can follow.
    fn settle(&mut self) {
        self.timeline.settle();
        if self.settings_watch.review(&mut self.timeline) {
            self.timeline.settle();
        }
    }

    fn end(&mut self, id: LineId, leaves_processes: bool) -> Ended {
        let is_command = self
            .timeline
            .open_lines()
            .any(|(line, _)| line.id == id && line.kind == LineKind::Command);
        let summary = self.timeline.end(id, leaves_processes);
        // A file tool has no closing note, so the news waits for a line.
        let mut notices = Vec::new();
        if is_command {
            notices.extend(self.settings_watch.guards.take_found().iter().map(SetAside::to_string));
            notices.append(&mut self.notices);
        }
        Ended { summary, notices, trouble: self.trouble() }
    }

    fn finish(
        &mut self,
        id: LeaseId,
        approval: Option<Approval>,
    ) -> Result<Vec<SetAside>, Vec<Unapproved>> {
        self.timeline.checkpoint();
        let unapproved = self.unapproved(id);
        match approval {
            _ if unapproved.is_empty() => {}
            None => return Err(unapproved),
            Some(approval) => self.settings_watch.resolve(&mut self.timeline, approval),
        }
        self.settings_watch.guards.finish(id);
        Ok(self.settings_watch.guards.take_found())
    }

    /// What a person has to approve before this lease ends.
    fn unapproved(&self, id: LeaseId) -> Vec<Unapproved> {
        let guards = &self.settings_watch.guards;
        if !guards.leases().any(|(lease, _, allowed)| lease == id && allowed == Allowed::GitUpdates)
        {
            return Vec::new();
        }
        guards.unapproved().map(|(_, it)| it.clone()).collect()
    }

    fn notable_paths_in(&self, roots: &[Utf8PathBuf]) -> Vec<NotablePath> {
        let mut found = Vec::new();
        for (path, blob) in self.timeline.notable_paths() {
            if roots.iter().any(|root| is_within(path, root.as_ref())) {
                found.push(NotablePath { path: path.into(), blob });
            }
        }
        found
    }

    fn trouble(&mut self) -> Option<String> {
        self.timeline.take_error().map(|error| error.to_string())
    }

    /// The guards' state is saved first, since the caller may go on to start a command. On a full
    /// disk they go on in memory.
    fn reply<T: Serialize>(
        &mut self,
        client: &UnixStream,
        answer: io::Result<T>,
    ) -> io::Result<()> {
        let _ = self.settings_watch.guards.save();
        protocol::send(client, &answer.map_err(|error| error.to_string()), &[])
    }
}

/// Adds what is `known` to what is `wanted`, and says whether that has anything new.
fn merge<T: Clone + PartialEq>(wanted: &mut Vec<T>, known: &[T]) -> bool {
    wanted.retain(|it| !known.contains(it));
    let has_new = !wanted.is_empty();
    wanted.splice(..0, known.iter().cloned());
    has_new
}

/// The user's editors and dev servers need inotify watches too, so half are left to them.
fn max_watches() -> usize {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
    limit.ok().and_then(|text| text.trim().parse::<usize>().ok()).unwrap_or(8192) / 2
}
