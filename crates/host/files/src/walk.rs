//! Visiting the files below a folder, on all cores and in the order of their names.
//!
//! ripgrep's own walker goes by path, and follows a symlink or blocks on a FIFO that is named
//! `.gitignore`. This one goes from each open folder to the next.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use pari_os::{list_folder, open_folder};
use rayon::prelude::*;
use rustix::fs::{CWD, FileType};
use rustix::io::Errno;

use crate::error::{Error, Fault};
use crate::ignores::{Ignores, NAMES};
use crate::path::{Hides, ResolvedPath};

/// Each level holds a descriptor and some stack.
const MAX_DEPTH: usize = 100;
const STACK: usize = 16 << 20;

/// What a search leaves out.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// What it must not see.
    pub hides: Hides<'a>,
    /// The outermost folder whose ignore files count.
    pub top: &'a Path,
    /// More ignore rules for `top`: the user's own, and the repository's.
    pub excludes: &'a [u8],
}

/// A regular file, or something that is hidden.
pub(crate) enum Visited<'a> {
    File { folder: BorrowedFd<'a>, name: &'a Path, real: &'a Path },
    Hidden(&'a Path),
}

pub(crate) struct Walk<'a> {
    scope: Scope<'a>,
    /// Whether ignore files count.
    uses_ignore_files: bool,
    /// Set by the visitor, once it has seen enough.
    pub(crate) should_stop: AtomicBool,
    /// The files and folders that could not be opened.
    pub(crate) unreadable: AtomicUsize,
}

type Visit<'a, T> = &'a (dyn Fn(Visited<'_>) -> Vec<T> + Sync);

impl<'a> Walk<'a> {
    pub(crate) fn new(scope: Scope<'a>, uses_ignore_files: bool) -> Self {
        Self { scope, uses_ignore_files, should_stop: false.into(), unreadable: 0.into() }
    }

    /// All that `visit` makes of the files below a folder, or `None` if it is no folder.
    pub(crate) fn run<T: Send>(
        &self,
        start: &ResolvedPath,
        visit: Visit<'_, T>,
    ) -> Result<Option<Vec<T>>, Fault> {
        let mut ignores = Ignores::default();
        if self.uses_ignore_files && start.real.starts_with(self.scope.top) {
            ignores.add(self.scope.top, self.scope.excludes);
            let around = start.real.ancestors().zip(start.host.ancestors()).skip(1);
            let around: Vec<_> =
                around.take_while(|(real, _)| real.starts_with(self.scope.top)).collect();
            for (real, host) in around.into_iter().rev() {
                for name in NAMES.iter().filter(|name| !(self.scope.hides)(&real.join(name))) {
                    ignores.add_file(real, CWD, &host.join(name));
                }
            }
        }
        let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK).build();
        let walk = || self.folder(CWD, &start.host, &start.real, ignores, 0, visit);
        match threads.map_err(std::io::Error::other)?.install(walk) {
            Err(Errno::NOTDIR) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    fn folder<T: Send>(
        &self,
        parent: BorrowedFd<'_>,
        name: &Path,
        real: &Path,
        mut ignores: Ignores,
        depth: usize,
        visit: Visit<'_, T>,
    ) -> Result<Vec<T>, Errno> {
        if depth > MAX_DEPTH {
            return Err(Errno::NAMETOOLONG);
        }
        let opened = open_folder(parent, name)?;
        let folder = opened.as_fd();
        let entries = list_folder(folder)?;
        let hides = self.scope.hides;
        for name in NAMES {
            if self.uses_ignore_files
                && entries.iter().any(|entry| entry.0 == name)
                && !hides(&real.join(name))
            {
                ignores.add_file(real, folder, name.as_ref());
            }
        }
        let found = entries.par_iter().flat_map_iter(|(name, kind)| {
            let name = Path::new(name);
            let real = &real.join(name);
            let is_folder = kind.is_dir();
            if self.should_stop.load(Relaxed) || name == ".git" || ignores.ignore(real, is_folder) {
                return Vec::new();
            }
            match kind {
                FileType::RegularFile | FileType::Directory if hides(real) => {
                    visit(Visited::Hidden(real))
                }
                FileType::RegularFile => visit(Visited::File { folder, name, real }),
                FileType::Directory => self
                    .folder(folder, name, real, ignores.clone(), depth + 1, visit)
                    .unwrap_or_else(|_| self.skip_unreadable()),
                _ => Vec::new(),
            }
        });
        Ok(found.collect())
    }

    pub(crate) fn skip_unreadable<T>(&self) -> Vec<T> {
        self.unreadable.fetch_add(1, Relaxed);
        Vec::new()
    }
}

impl ResolvedPath {
    /// What is hidden below this folder, outside `.git`. With `ignored`, also where ignore files
    /// would keep a search from going.
    pub fn hidden_below(&self, scope: Scope<'_>, ignored: bool) -> Result<Vec<PathBuf>, Error> {
        let visit = |visited: Visited<'_>| match visited {
            Visited::Hidden(real) => vec![real.to_owned()],
            Visited::File { .. } => Vec::new(),
        };
        let walk = Walk::new(scope, !ignored);
        self.attempt("search", || Ok(walk.run(self, &visit)?.unwrap_or_default()))
    }
}
