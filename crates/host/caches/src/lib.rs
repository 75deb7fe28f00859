//! A project's private caches and tool state, seeded from what the host has downloaded.
//!
//! Variables lead each tool to a folder of the project's own. Links there lead to the host's
//! downloads, which a sandbox can read and never change. No tool of the host's looks in it.

mod copies;
mod folders;
mod pattern;
mod seed;
mod settings;
mod tools;

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_git::Variables;
use pari_paths::{Access, Paths, Regions};

pub use crate::copies::private_copy;
pub use crate::settings::add_options;
use crate::tools::{Due, PREFIX, TOOLS};

/// Where a sandbox has the private folders.
pub const CACHE: &str = "/run/pari/cache";

/// Its name among the project's caches on the host.
const SHARED: &str = "shared";

/// What a sandbox runs, which decides how far it may rely on what others have left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    /// The project's own code, or a program that runs it.
    Project,
    /// A package install.
    Install {
        /// Whether it can download.
        is_online: bool,
    },
    /// A program that pari knows. It keeps its downloads, but starts from the host's code alone.
    Known,
    /// A known program that holds a credential. Its caches start empty, in this short-lived folder.
    Keyholder(&'a Path),
}

/// One sandbox's caches, to be set up.
pub struct Caches<'a> {
    /// The machine's paths.
    pub paths: &'a Paths,
    /// Where the host keeps the project's caches. No sandbox sees this folder itself.
    pub folder: &'a Utf8Path,
    /// The line that is run. Its words tell which tools are about to be used.
    pub line: &'a str,
    /// Where the command starts.
    pub start: &'a Utf8Path,
    /// What it is.
    pub role: Role<'a>,
}

impl Caches<'_> {
    /// Adds the private folders to `regions`, which must already hide all that is to be hidden,
    /// and leads the tools there.
    pub fn furnish(&self, regions: &mut Regions, variables: &mut Variables) -> io::Result<()> {
        let shared = self.shared();
        if !matches!(self.role, Role::Keyholder(_)) {
            make_folder(&shared, &[&format!("{PREFIX}/bin"), &format!("{PREFIX}/lib")])?;
            regions.at.insert(CACHE.into(), Access::Write(shared));
        }
        let mut places = Vec::new();
        for tool in TOOLS {
            places.extend(self.place(tool, regions, variables)?.map(|place| (tool, place)));
        }
        self.point(&places, regions, variables);
        Ok(())
    }

    /// The host's path of [`CACHE`].
    fn shared(&self) -> PathBuf {
        self.folder.join(SHARED).into()
    }

    /// A private folder, as the sandbox sees it.
    fn inside(&self, private: &str) -> PathBuf {
        match self.role {
            Role::Keyholder(scratch) => scratch.join("cache").join(private),
            _ => Path::new(CACHE).join(private),
        }
    }

    fn is_due(&self, due: Due) -> bool {
        match due {
            Due::Always => true,
            Due::InUse(words, files) => self.uses(words, files),
            Due::Installing(word) => matches!(self.role, Role::Install { .. }) && self.says(word),
        }
    }

    fn uses(&self, words: &[&str], files: &[&str]) -> bool {
        let project = &self.paths.roots().project;
        let folders = || self.start.ancestors().filter(|folder| folder.starts_with(project));
        words.iter().any(|word| self.says(word))
            || files.iter().any(|file| folders().any(|folder| folder.join(file).exists()))
    }

    fn says(&self, word: &str) -> bool {
        self.line.match_indices(word).any(|(at, _)| {
            !self.line[..at].ends_with(char::is_alphanumeric)
                && !self.line[at + word.len()..].starts_with(char::is_alphanumeric)
        })
    }
}

/// Makes a folder with its first contents in one step, since a command may use it from then on.
fn make_folder(folder: &Path, contents: &[&str]) -> io::Result<()> {
    match folder.metadata().map(|status| status.permissions().mode() & 0o700) {
        Ok(0o700) => return Ok(()),
        // A command has locked it.
        Ok(_) => return std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700)),
        Err(_) => {}
    }
    let parent = folder.parent().unwrap_or(folder);
    std::fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    contents.iter().try_for_each(|inner| std::fs::create_dir_all(draft.path().join(inner)))?;
    let flags = rustix::fs::RenameFlags::NOREPLACE;
    match rustix::fs::renameat_with(rustix::fs::CWD, draft.path(), rustix::fs::CWD, folder, flags) {
        Err(_) if folder.exists() => Ok(()),
        renamed => Ok(renamed?),
    }
}
