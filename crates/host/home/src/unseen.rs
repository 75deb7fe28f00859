//! Answers about one path, for the decision and the file tools, that agree with the mounts.

use std::path::{Path, PathBuf};

use pari_git::global_files;
use pari_grant::Place;
use pari_os::is_within;
use pari_paths::{SymlinkChain, lossy};

use crate::home::{HOME, Home};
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

    /// What a command has to be granted to read `path` as the user would, if it lacks that. For a
    /// program of an environment, that is the environment.
    pub fn grant_to_read(&self, path: &Path) -> Option<PathBuf> {
        let chain = self.paths.follow(path);
        let first = chain.links.iter().chain([&chain.real]).find(|step| self.is_unseen(step))?;
        if !chain.real.exists() {
            return None;
        }
        let environment = first.parent().filter(|it| it.ends_with("bin")).and_then(Path::parent);
        let is_environment =
            |prefix: &&Path| ["conda-meta", "pyvenv.cfg"].iter().any(|it| prefix.join(it).exists());
        match environment.filter(is_environment) {
            Some(prefix) if !self.paths.roots().is_shared_folder(prefix) => Some(prefix.into()),
            _ => Some(self.name_for_grant(path, chain)),
        }
    }

    /// What a command has to be granted for a write to `path` to reach the user's own files: the
    /// path itself, or the folder that it would be made in. `None` if the write is the private
    /// home's business, or fails anyway.
    pub fn grant_to_write(&self, path: &Path) -> Option<PathBuf> {
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        let chain = self.paths.follow(existing);
        let project = self.paths.roots().project.as_std_path();
        if (existing != path && project.starts_with(&chain.real))
            || self.paths.roots().is_shared_folder(&chain.real)
            || !chain.links.iter().chain([&chain.real]).any(|step| self.is_unseen(step))
        {
            return None;
        }
        Some(self.name_for_grant(existing, chain))
    }

    /// A grant for `path` as it is written brings the user's own symlinks along. One that a command
    /// could have made must not hide where it leads.
    fn name_for_grant(&self, path: &Path, chain: SymlinkChain) -> PathBuf {
        let written: PathBuf = pari_grant::normalize(&lossy(path.into())).into();
        let is_planted = chain.links.iter().any(|link| self.paths.is_writable(link));
        if is_planted || self.paths.follow(&written).real != chain.real {
            chain.real
        } else {
            written
        }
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
        let mut homes = vec![self.private()];
        if self.is_tool_state(real) {
            homes.push(self.state.downloads.join(HOME).into());
        }
        homes.iter().map(|home| home.join(rest)).find(|copy| !real.exists() && copy.exists())
    }

    fn is_shown(&self, real: &Path) -> bool {
        self.toolchains().contains(real)
            || self.repository_paths().contains(real)
            || self.links_to_roots().contains(real)
    }

    fn is_shown_settings(&self, real: &Path) -> bool {
        let git = global_files(self.path(), self.variables);
        let git = git.iter().map(|file| self.paths.follow(file.as_ref()));
        let mut chains = git.chain(self.settings_files().into_iter().map(|file| file.chain));
        chains.any(|chain| chain.real == real || chain.links.iter().any(|link| link == real))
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
