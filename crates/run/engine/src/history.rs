//! Showing and taking back what lines have changed.

use camino::Utf8PathBuf;
pub use pari_history::{Diff, Invocation, Output, Undo};
pub use pari_monitor::Released;
use pari_project::Error;

use crate::engine::Engine;

impl Engine {
    /// The agent settings that have a version held back beside them, as `NAME.pari-held`.
    pub fn held_settings(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        if !self.has_run_anything() {
            return Ok(Vec::new());
        }
        Ok(self.context.monitor.held()?)
    }

    /// Puts those versions back.
    pub fn release_held_settings(&self) -> Result<Vec<Released>, Error> {
        if !self.has_run_anything() {
            return Ok(Vec::new());
        }
        Ok(self.context.monitor.release()?)
    }

    fn has_run_anything(&self) -> bool {
        self.context.project.state_dir.exists()
    }

    /// What [`Diff::run`] and [`Undo::run`] need to act for the user. `words` are for the log.
    pub fn invocation(&self, words: &[String]) -> Result<Invocation, Error> {
        self.context.ensure_project_is_no_credential()?;
        Ok(Invocation {
            context: self.context.clone(),
            folder: self.context.project.start().to_owned(),
            command: pari_bash::join(words),
            is_part: false,
        })
    }
}
