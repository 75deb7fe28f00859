//! Creating the private home, from the private caches of an earlier release if there are any.

use std::io;
use std::path::{Path, PathBuf};

use pari_os::{CWD, FileLock, create_private_folder, list_folder, open_folder, remove_tree};
use pari_paths::{Access, Regions};
use rustix::fs::{AtFlags, FileType, readlinkat, renameat, unlinkat};

use crate::home::Home;
use crate::mount_points::ensure_folder;
use crate::request::{Request, Role};
use crate::seed::STAMP;
use crate::tools::{PREFIX, TOOLS};

/// Where sandboxes used to have the caches. Installed scripts and environments still name it.
const OLD_PLACE: &str = "/run/pari/cache";

/// A file in the state folder which says that something may name [`OLD_PLACE`].
const MARKER: &str = "old-paths";

/// The old folders, below `cache/` in the state folder, and their places in the home.
const MOVES: &[(&str, &str)] = &[
    ("shared/local", PREFIX),
    ("shared/xdg", ".cache"),
    ("shared/state", ".local/state"),
    ("cargo", ".cargo"),
    ("shared/cargo", ".cargo"),
    ("pnpm-store", ".local/share/pnpm/store"),
    ("shared/pnpm-store", ".local/share/pnpm/store"),
    ("yarn", ".yarn/berry"),
    ("shared/yarn", ".yarn/berry"),
    ("shared/npm", ".npm"),
    ("shared/bun", ".bun/install/cache"),
    ("shared/go", "go"),
    ("shared/m2", ".m2"),
    ("shared/maven", ".m2/repository"),
    ("shared/gradle", ".gradle"),
    ("shared/puppeteer", ".cache/puppeteer"),
];

/// No store is deeper, and a command could have made one bottomless.
const MAX_DEPTH: usize = 32;

impl Home<'_> {
    /// Makes sure that the private home is there, and that its owner can use it.
    pub(crate) fn create(&self) -> io::Result<()> {
        let private = self.private();
        let old = self.state.folder.join("cache");
        if !private.exists() {
            create_private_folder(&private)?;
            ensure_folder(&private, &Path::new(PREFIX).join("bin"))?;
            ensure_folder(&private, &Path::new(PREFIX).join("lib"))?;
        }
        ensure_folder(&private, "".as_ref())?;
        if old.join("shared").exists() {
            let _lock = FileLock::acquire(&self.state.folder)?;
            if old.join("shared").exists() {
                self.migrate(old.as_ref(), &private)?;
            }
        }
        Ok(())
    }

    /// Each step can be repeated, so a migration that was killed goes on at the next call.
    fn migrate(&self, old: &Path, private: &Path) -> io::Result<()> {
        log::debug!("moving the caches in {} into the private home", old.display());
        std::fs::write(self.state.folder.join(MARKER), "")?;
        for (from, to) in MOVES {
            let (from, to) = (Path::new(from), Path::new(to));
            if !old.join(from).symlink_metadata().is_ok_and(|status| status.is_dir()) {
                continue;
            }
            let source = ensure_folder(old, from)?;
            let target = ensure_folder(private, to)?;
            for (name, _) in list_folder(&source)? {
                // What the private home has already is the newer.
                let _ = renameat(&source, &name, &target, &name);
            }
        }
        for tool in TOOLS {
            for store in tool.stores {
                let folder: PathBuf =
                    private.join(tool.usual).join(store.path).components().collect();
                if let Ok(folder) = open_folder(CWD, folder) {
                    let _ = unlinkat(&folder, STAMP, AtFlags::empty());
                    remove_links_into(&self.folder_of(tool), &folder, MAX_DEPTH);
                }
            }
        }
        remove_tree(old.join("shared"))
    }

    /// Keeps the paths working that were recorded before the migration.
    pub(crate) fn link_old_paths(&self, request: &Request<'_>, home: &Path, regions: &mut Regions) {
        if request.role == Role::Isolated || !self.state.folder.join(MARKER).exists() {
            return;
        }
        for (from, to) in MOVES {
            if let Some(name) = from.strip_prefix("shared/") {
                regions.at.insert(Path::new(OLD_PLACE).join(name), Access::Link(home.join(to)));
            }
        }
    }
}

/// Removes the symlinks to the host's downloads at their own path, where they no longer are.
fn remove_links_into(host: &Path, folder: &std::os::fd::OwnedFd, depth: usize) {
    for (name, kind) in list_folder(folder).unwrap_or_default() {
        if kind == FileType::Symlink
            && let Ok(target) = readlinkat(folder, &name, [])
            && target.as_bytes().starts_with(host.as_os_str().as_encoded_bytes())
        {
            let _ = unlinkat(folder, &name, AtFlags::empty());
        } else if kind == FileType::Directory
            && depth > 0
            && let Ok(inner) = open_folder(folder, &name)
        {
            remove_links_into(host, &inner, depth - 1);
        }
    }
}
