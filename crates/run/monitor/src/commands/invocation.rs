//! Who runs `pari diff` or `pari undo`, and so what they may see and change.

use std::path::Path;
use std::sync::Arc;

use camino::Utf8PathBuf;
use pari_grant::Place;
use pari_paths::lossy;
use pari_policy::Access;
use pari_project::Context;
use pari_secrets::FileKind;
use pari_undo::Plan;

/// One use of `pari diff` or `pari undo`.
pub struct Invocation<'a> {
    /// The project and its rules.
    pub context: Arc<Context>,
    /// The folder that its paths are relative to.
    pub folder: Utf8PathBuf,
    /// Its text, for the log.
    pub command: String,
    /// For a part of a line, whether that line's sandbox hides a path. `None` is the user, outside.
    pub hides: Option<&'a dyn Fn(&Path) -> bool>,
}

impl Invocation<'_> {
    /// Marks the changes that a part of a line could not read, or could not write, by itself.
    pub(super) fn withhold(&self, plan: &mut Plan, access: Access) {
        let Some(hides) = self.hides else { return };
        let limits = self.context.policy.limits();
        let is_withheld = |path: &Path| {
            let text = lossy(path.into());
            let is_in_roots = self.context.paths.project_roots().any(|root| path.starts_with(root));
            // A file that has been deleted or moved is no longer hidden, so its name has to do.
            let may_be_secret =
                path.iter().any(|name| FileKind::of(name.as_encoded_bytes()).is_some());
            let is_readable = is_in_roots
                && !may_be_secret
                && !path.ancestors().any(hides)
                && !limits.unreadable.iter().any(|pattern| pattern.covers(&text));
            let is_writable =
                !limits.read_only && !limits.unwritable.iter().any(|it| it.covers(&text));
            match self.context.paths.place(path) {
                Place::Project => !is_readable || (access == Access::Write && !is_writable),
                Place::Settings => !is_readable || access == Access::Write,
                _ => true,
            }
        };
        for change in &mut plan.changes {
            change.is_withheld = is_withheld(&change.path);
        }
    }
}
