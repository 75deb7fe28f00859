//! Whether one harmful change to agents' settings stays.
//!
//! It stays if no sandboxed process can have made it, or if it was approved. One that a git write
//! made to a tracked file waits for a person. Any other is held back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::Utf8Path;
use sha2::{Digest, Sha256};

use crate::checkout::Index;
use crate::lease::Allowed;
use crate::mounted::Mounted;
use crate::report::Why;
use crate::snapshot::{Item, Role, Snapshot};

/// What is going on around one folder's settings.
pub struct Surroundings<'a> {
    /// Whether a sandboxed process that can write the folder may have run since the last review.
    pub is_exposed: bool,
    /// Whether the folder is the project or a further root, where clients are started.
    pub is_root: bool,
    /// The git folder of the project's repository, which only a git write can change.
    pub own_git: Option<&'a Utf8Path>,
    /// The files that a file tool has been approved to write.
    pub approved: &'a [PathBuf],
    /// Says whether all that has happened to this name since the last review is a rename onto it.
    pub was_renamed_over: &'a mut dyn FnMut(&Path) -> bool,
}

/// What the running commands, or a person, allow of one review.
#[derive(Clone, Copy, Default)]
pub(crate) struct Terms {
    pub(crate) allowed: Allowed,
    /// Whether a command is running whose purpose is to install hooks.
    pub(crate) installs_hooks: bool,
    /// Whether a person has refused what git writes have changed.
    pub(crate) is_refused: bool,
}

pub(crate) enum Verdict {
    Stays,
    /// For a person's answer, once the git write has ended.
    Waits,
    Goes,
}

/// All that bears on the harmful changes in one folder.
pub(crate) struct Case<'a, 'b> {
    /// The [`version`] of everything that was ever accepted.
    pub(crate) had_before: &'a BTreeSet<[u8; 16]>,
    pub(crate) folder: &'a Utf8Path,
    pub(crate) terms: Terms,
    pub(crate) around: &'a Surroundings<'b>,
    pub(crate) index: Option<Index>,
    pub(crate) mounted: &'a [Mounted],
    pub(crate) accepted: &'a Snapshot,
    pub(crate) now: &'a Snapshot,
}

impl Case<'_, '_> {
    pub(crate) fn verdict(&self, path: &Path, why: &Why) -> Verdict {
        let file = self.folder.as_std_path().join(path);
        let item = self.now.get(path.as_os_str());
        let is_known = item.is_some_and(|item| {
            self.had_before.contains(&version(path, item, self.around.is_root))
        });
        let is_approved = self.around.approved.iter().any(|approved| approved.starts_with(&file));
        if is_approved || (self.terms.installs_hooks && *why == Why::HostRuns) {
            return Verdict::Stays;
        }
        if self.terms.allowed == Allowed::GitUpdates {
            let is_gits = |index: &Index| item.is_none() || index.is_due() || index.tracks(&file);
            return match &self.index {
                _ if is_known => Verdict::Stays,
                Some(index) if is_gits(index) => Verdict::Waits,
                _ => Verdict::Goes,
            };
        }
        // A folder that was copied or moved within the project brings its settings along.
        let is_copy = is_known
            && !self.around.is_root
            && matches!(why, Why::RunsProgram(_))
            && item.is_some_and(|item| item.role != Role::Library);
        if is_copy
            || self.is_mounted(path)
            || item.is_some_and(|item| self.is_users_checkout(&file, item))
        {
            Verdict::Stays
        } else {
            Verdict::Goes
        }
    }

    /// A symlink inside a mounted folder may lead to something that is not mounted.
    fn is_mounted(&self, path: &Path) -> bool {
        self.mounted.iter().any(|mounted| {
            let mut inside =
                path.ancestors().take_while(|above| *above != Path::new(&mounted.name));
            let is_symlink = |above: &Path| {
                let mut versions = [self.accepted, self.now]
                    .into_iter()
                    .filter_map(|it| it.get(above.as_os_str()));
                versions.any(|item| item.link.is_some())
            };
            path.starts_with(&mounted.name) && !inside.any(is_symlink)
        })
    }

    /// Waits for git if it is at work, since it saves the index last.
    fn is_users_checkout(&self, file: &Path, item: &Item) -> bool {
        let is_closed =
            |index: &&Index| self.around.own_git.is_some_and(|own| index.is_within(own));
        let Some(index) = self.index.as_ref().filter(is_closed) else { return false };
        while index.is_due() {
            std::thread::sleep(Duration::from_millis(20));
        }
        index.explains(file, item)
    }
}

/// A digest of one version of a file. Having had it in a subfolder does not count for a root.
pub(crate) fn version(path: &Path, item: &Item, is_root: bool) -> [u8; 16] {
    let place = (is_root, path.as_os_str());
    digest(
        &postcard::to_stdvec(&(place, &item.link, item.content().ok_or(&item.body)))
            .unwrap_or_default(),
    )
}

pub(crate) fn digest(bytes: &[u8]) -> [u8; 16] {
    Sha256::digest(bytes).first_chunk().copied().unwrap_or_default()
}
