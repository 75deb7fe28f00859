//! Answers about one path, for the decision and the file tools, that agree with the mounts.

use std::path::{Path, PathBuf};

use pari_git::global_files;
use pari_grant::Place;
use pari_paths::is_within;

use crate::home::Home;
use crate::tools::TOOLS;

impl Home<'_> {
    /// Whether the host has something of the user's at `real` that no command sees without a grant.
    pub fn is_unseen(&self, real: &Path) -> bool {
        self.is_concealed(real)
            && real.symlink_metadata().is_ok()
            && !self.paths.roots().is_shared_folder(real)
            && self.paths.place(real) == Place::Outside
            && !self.is_shown(real)
            && !self.is_tool_state(real)
            && !self.is_shown_settings(real)
    }

    /// What a command has to be granted for a write to `real` to reach the user's own files: the
    /// path itself, or the folder that it would be made in. `None` if the write is the private
    /// home's business, or fails anyway.
    pub fn unseen_target<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        if !self.is_concealed(real) {
            return None;
        }
        let existing = real.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        let is_beside_project = self.paths.roots().project.as_std_path().starts_with(existing);
        (self.is_unseen(existing) && (existing == real || !is_beside_project)).then_some(existing)
    }

    /// Whether a command that runs `program` might run a file of the private home.
    pub fn may_be_private(&self, program: &Path) -> bool {
        let chain = self.paths.follow(program);
        let mut steps = chain.links.iter().chain([&chain.real]);
        steps.any(|step| is_within(step, self.path().as_ref()) && !self.is_shown(step))
    }

    /// Where the host keeps what commands know as `real`, if only the private home has it. Commands
    /// write there, so it has to be opened through no symlink.
    pub fn private_copy(&self, real: &Path) -> Option<PathBuf> {
        let rest = real.strip_prefix(self.path()).ok()?;
        let homes = [&self.state.folder, &self.state.downloads];
        let mut copies = homes.map(|state| state.as_std_path().join(crate::home::HOME).join(rest));
        if !self.is_tool_state(real) {
            copies[1] = copies[0].clone();
        }
        copies.into_iter().find(|copy| !real.exists() && copy.exists())
    }

    fn is_shown(&self, real: &Path) -> bool {
        self.toolchains().contains(real) || self.repository_paths().contains(real)
    }

    fn is_shown_settings(&self, real: &Path) -> bool {
        let git = global_files(self.path(), self.variables);
        git.iter().any(|file| self.paths.follow(file.as_ref()).real == real)
            || self.settings_files().iter().any(|file| file.chain.real == real)
    }

    /// Whether `real` is a tool's folder or one of its stores, of which commands have their own.
    fn is_tool_state(&self, real: &Path) -> bool {
        let has_private_copy = || {
            let rest = real.strip_prefix(self.path());
            rest.is_ok_and(|rest| self.private().join(rest).symlink_metadata().is_ok())
        };
        TOOLS.iter().any(|tool| {
            let folder = self.folder_of(tool);
            let mut stores = tool.stores.iter().map(|store| folder.join(store.path));
            folder.starts_with(real)
                || stores.any(|store| real.starts_with(store))
                || (real.starts_with(&folder) && has_private_copy())
        })
    }
}
