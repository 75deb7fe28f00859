//! Who runs `pari diff` or `pari undo`, and so what they may see and change.

use std::path::Path;
use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_grant::{PathPattern, Place};
use pari_paths::{ProjectScan, has_generic_name, lossy, may_hold_secrets};
use pari_policy::Access;
use pari_project::{Context, Error};
use pari_undo::Plan;

/// One use of `pari diff` or `pari undo`.
pub struct Invocation {
    /// The project and its rules.
    pub context: Arc<Context>,
    /// The folder that its paths are relative to.
    pub folder: Utf8PathBuf,
    /// Its text, for the log.
    pub command: String,
    /// Whether it is a part of a line, and not typed by the user outside.
    pub is_part: bool,
}

impl Invocation {
    /// Marks the changes that a part of a line could not read, or could not write, by itself.
    pub(crate) fn withhold(&self, plan: &mut Plan, access: Access) -> Result<(), Error> {
        if !self.is_part {
            return Ok(());
        }
        let context = &*self.context;
        let limits = context.policy.limits();
        let view = context.file_view()?;
        let hides = view.filter("/".as_ref(), Vec::new());
        let is_ruled = |patterns: &[PathPattern], path: &Path| {
            let mut names = view.aliases(path).chain([path.into()]).map(lossy);
            names.any(|name| patterns.iter().any(|pattern| pattern.covers(&name)))
        };
        let ever_redacted = ProjectScan::ever_redacted(&context.project.state_dir);
        let is_readable = |path: &Path| {
            let Some(root) = context.paths.project_roots().find(|root| path.starts_with(root))
            else {
                return false;
            };
            // A file that was deleted or moved is no longer hidden, so its name has to do.
            let name = path.file_name().unwrap_or_default();
            (!may_hold_secrets(name) || has_generic_name(name))
                && !ever_redacted.contains(path)
                && !path.ancestors().take_while(|above| above != root).any(&hides)
                && !is_ruled(&limits.unreadable, path)
        };
        let is_writable = |path: &Path| !limits.read_only && !is_ruled(&limits.unwritable, path);

        for change in &mut plan.changes {
            let path = &change.path;
            change.is_withheld = !match (context.paths.place(path), access) {
                (Place::Project, Access::Write) => is_readable(path) && is_writable(path),
                (Place::Project | Place::Settings, Access::Read) => is_readable(path),
                _ => false,
            };
        }
        Ok(())
    }
}
