//! The checkpoint round one line, or one file tool's write.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pari_grant::Tier;
use pari_monitor::{Begun, HostRun};
use pari_paths::NotablePath;
use pari_project::{Context, Error};
use pari_store::Changed;
use pari_undo::{Line, LineId, LineKind, Mode, Plan};

use crate::notes;

/// A line whose changes are being recorded. If it is dropped, or its process is killed, it ends.
pub struct Checkpoint {
    context: Arc<Context>,
    id: LineId,
    begun: Begun,
    has_ended: AtomicBool,
}

/// What one git write has changed.
pub struct GitWrite(Plan);

/// What a line has changed.
pub struct Ended {
    /// For the log. `None` if it changed nothing.
    pub changed: Option<Changed>,
    /// For the user: what was set aside or destroyed, and what cannot be undone.
    pub notes: Vec<String>,
}

impl Checkpoint {
    /// Makes a checkpoint before the line `id`, whose text is `command`. A file tool names the one
    /// `file` that it writes.
    pub fn begin(
        context: Arc<Context>,
        id: LineId,
        command: &str,
        file: Option<&Path>,
    ) -> Result<Self, Error> {
        let kind = file.map_or(LineKind::Command, |file| LineKind::FileTool(file.into()));
        let line = Line { kind, ..new_line(&context, id, command) };
        let begun = if file.is_none() && line.is_sandboxed {
            let meanwhile = || context.private_home().check_toolchains();
            context.monitor.begin(line, Some(host_run(&context)), &meanwhile)?
        } else {
            context.monitor.begin(line, None, &|| {})?
        };
        Ok(Self { context, id, begun, has_ended: AtomicBool::new(false) })
    }

    /// Hands over the project's notable paths, as of the checkpoint.
    pub fn take_notable_paths(&mut self) -> Vec<NotablePath> {
        std::mem::take(&mut self.begun.notable_paths)
    }

    /// The notable paths that have been created or changed since the checkpoint, by anyone.
    pub fn touched(&self) -> Result<Vec<PathBuf>, Error> {
        Ok(self.context.monitor.touched(self.id)?)
    }

    /// Records the line's changes to git's folders too. Call it before a git write starts.
    pub fn allow_git(&self, pushes: bool) -> Result<(), Error> {
        Ok(self.context.monitor.allow_git(self.id, pushes)?)
    }

    /// What the line has changed since its latest git write began.
    pub fn git_write(&self) -> Result<GitWrite, Error> {
        Ok(GitWrite(self.context.monitor.plan_git_write(self.id)?))
    }

    /// Takes a git write back, and says whether all of it could be.
    pub fn take_back(&self, GitWrite(plan): GitWrite) -> Result<bool, Error> {
        let has_changes = !plan.changes.is_empty();
        let command = "taking back a git write".to_owned();
        let report =
            self.context.monitor.undo(LineId::random(), command, plan, Mode::default(), false)?;
        Ok(has_changes && report.is_complete())
    }

    /// Ends the line. If notable paths were touched, `inspect` gets them first, so that what it
    /// sets aside is not recorded as the line's work.
    pub fn end(
        &self,
        leaves_processes: bool,
        inspect: impl FnOnce(&[PathBuf]),
    ) -> Result<Ended, Error> {
        self.has_ended.store(true, Ordering::Relaxed);
        let ended = self.context.monitor.end(self.id, leaves_processes, inspect)?;
        let trouble = ended.trouble.or_else(|| self.begun.trouble.clone());
        let mut notes = ended.notices;
        notes.extend(notes::after_line(&self.context.project, self.id, &ended.summary, trouble));
        Ok(Ended { changed: notes::changed(&ended.summary), notes })
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        if !*self.has_ended.get_mut() {
            let _ = self.end(false, |_| {});
        }
    }
}

/// Makes a checkpoint before a client's own tool writes `path`. The next change of that file is
/// recorded as the log entry `id`.
pub fn announce_write(
    context: &Context,
    id: LineId,
    command: &str,
    path: &Path,
) -> Result<(), Error> {
    if context.loaded.undo.enabled && context.paths.project_roots().any(|it| path.starts_with(it)) {
        let kind = LineKind::Announced(path.into());
        context.monitor.begin(Line { kind, ..new_line(context, id, command) }, None, &|| {})?;
    }
    Ok(())
}

fn host_run(context: &Context) -> HostRun {
    let mut all = HostRun::new();
    for (root, files) in context.paths.host_run_by_root() {
        let inner = files.iter().filter_map(|file| file.strip_prefix(root).ok()?.to_str());
        all.push((root.to_owned(), inner.map(Into::into).collect()));
    }
    all
}

fn new_line(context: &Context, id: LineId, command: &str) -> Line {
    let mut roots: Vec<_> = context.paths.project_roots().map(ToOwned::to_owned).collect();
    if context.policy.limits().read_only {
        // What changes while a line that cannot write is running is someone else's work.
        roots.clear();
    }
    let is_sandboxed = context.policy.tier() != Tier::Full;
    Line { is_sandboxed, writes_git: !is_sandboxed, ..Line::new(id, command, roots) }
}
