//! The checkpoint round one line, or one file tool's write.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pari_grant::Tier;
use pari_project::{Context, Error};
use pari_store::Changed;
use pari_undo::{Line, LineId, LineKind};

use crate::client::{Client, unexpected};
use crate::notes;
use crate::protocol::{Reply, Request};

/// A line whose changes are being recorded. If it is dropped, or its process is killed, it ends.
pub struct Checkpoint {
    client: Client,
    id: LineId,
    landmarks: Vec<PathBuf>,
    /// Why the checkpoint is not complete.
    trouble: Option<String>,
    has_ended: AtomicBool,
}

/// What a line has changed.
pub struct Ended {
    /// For the log. `None` if it changed nothing.
    pub changed: Option<Changed>,
    /// For the user: what was destroyed, and what cannot be undone.
    pub notes: Vec<String>,
}

impl Checkpoint {
    /// Makes a checkpoint before the line `id`, whose text is `command`. A file tool names the one
    /// `file` that it writes.
    pub fn begin(context: Arc<Context>, id: LineId, command: &str, file: Option<&Path>) -> Result<Self, Error> {
        let client = Client::new(context);
        let kind = file.map_or(LineKind::Command, |file| LineKind::FileTool(file.into()));
        let line = Line { kind, ..new_line(&client, id, command) };
        match client.ask(&Request::Begin(line))? {
            Reply::Landmarks { paths, trouble } => {
                let has_ended = AtomicBool::new(false);
                Ok(Self { client, id, landmarks: to_paths(paths), trouble, has_ended })
            }
            reply => Err(unexpected(&reply)),
        }
    }

    /// Every repository, agents' settings, file that may hold secrets and match of a wildcard rule
    /// in the project's roots, as of the checkpoint.
    pub fn landmarks(&self) -> &[PathBuf] {
        &self.landmarks
    }

    /// The landmarks that have been created or changed since the checkpoint, by anyone.
    pub fn touched(&self) -> Result<Vec<PathBuf>, Error> {
        match self.client.ask(&Request::Touched(self.id))? {
            Reply::Touched(paths) => Ok(to_paths(paths)),
            reply => Err(unexpected(&reply)),
        }
    }

    /// Records the line's changes to git's folders too. Call it before a git write starts.
    pub fn allow_git(&self, pushes: bool) -> Result<(), Error> {
        self.client.ask(&Request::AllowGit { id: self.id, pushes }).map(drop)
    }

    /// Ends the line. If landmarks were touched, `inspect` gets them first, so that what it sets
    /// aside is not recorded as the line's work.
    pub fn end(
        &self,
        leaves_processes: bool,
        inspect: impl FnOnce(&[PathBuf]),
    ) -> Result<Ended, Error> {
        self.has_ended.store(true, Ordering::Relaxed);
        let end = |has_inspected| Request::End { id: self.id, leaves_processes, has_inspected };
        let mut reply = self.client.ask(&end(false))?;
        if let Reply::Touched(paths) = reply {
            inspect(&to_paths(paths));
            reply = self.client.ask(&end(true))?;
        }
        let Reply::Ended { summary, trouble } = reply else { return Err(unexpected(&reply)) };
        let trouble = trouble.or_else(|| self.trouble.clone());
        let notes = notes::after_line(&self.client.context.project, self.id, &summary, trouble);
        Ok(Ended { changed: notes::changed(&summary), notes })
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
    context: Arc<Context>,
    id: LineId,
    command: &str,
    path: &Path,
) -> Result<(), Error> {
    let client = Client::new(context);
    if client.settings.bounds.is_none()
        || !client.settings.roots.iter().any(|it| path.starts_with(it))
    {
        return Ok(());
    }
    let line = Line { kind: LineKind::Announced(path.into()), ..new_line(&client, id, command) };
    client.ask(&Request::Begin(line)).map(drop)
}

fn new_line(client: &Client, id: LineId, command: &str) -> Line {
    let policy = &client.context.policy;
    // What changes while a line that cannot write is running is someone else's work.
    let roots = if policy.limits().read_only { Vec::new() } else { client.settings.roots.clone() };
    Line { writes_git: policy.tier() == Tier::Full, ..Line::new(id, command, roots) }
}

fn to_paths(texts: Vec<OsString>) -> Vec<PathBuf> {
    texts.into_iter().map(Into::into).collect()
}
