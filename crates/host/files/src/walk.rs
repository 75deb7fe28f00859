//! Visiting the files below a folder, on all cores and in the order of their names.
//!
//! ripgrep's own walker goes by path, and follows a link or waits on a pipe that is named
//! `.gitignore`. This one goes from each open folder to the next.

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustix::fs::{CWD, FileType};
use rustix::io::Errno;

use crate::ignores::{Ignores, NAMES};
use crate::{Error, Fault, Hides, ResolvedPath, open};

/// Each level holds a descriptor and some stack.
const DEEPEST: usize = 100;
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
pub(crate) enum Met<'a> {
    File { folder: BorrowedFd<'a>, name: &'a Path, real: &'a Path },
    Hidden(&'a Path),
}

pub(crate) struct Walk<'a> {
    scope: Scope<'a>,
    /// Whether ignore files count.
    ignores: bool,
    /// Set by the visitor, once it has seen enough.
    pub(crate) is_over: AtomicBool,
    /// The files and folders that could not be opened.
    pub(crate) unreadable: AtomicUsize,
}

type Visit<'a, T> = &'a (dyn Fn(Met<'_>) -> Vec<T> + Sync);

impl<'a> Walk<'a> {
    pub(crate) fn new(scope: Scope<'a>, ignores: bool) -> Self {
        Self { scope, ignores, is_over: false.into(), unreadable: 0.into() }
    }

    /// All that `visit` makes of the files below a folder, or `None` if it is no folder.
    pub(crate) fn run<T: Send>(
        &self,
        start: &ResolvedPath,
        visit: Visit<'_, T>,
    ) -> Result<Option<Vec<T>>, Fault> {
        let mut ignores = Ignores::default();
        if self.ignores && start.real.starts_with(self.scope.top) {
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
        if depth > DEEPEST {
            return Err(Errno::NAMETOOLONG);
        }
        let (folder, entries) = open::folder(parent, name)?;
        let (folder, hides) = (folder.fd()?, self.scope.hides);
        for name in NAMES.into_iter().filter(|_| self.ignores) {
            if entries.iter().any(|entry| entry.0 == name) && !hides(&real.join(name)) {
                ignores.add_file(real, folder, name.as_ref());
            }
        }
        let found = entries.par_iter().flat_map_iter(|(name, kind)| {
            let (name, real) = (Path::new(name), &real.join(name));
            let is_folder = kind.is_dir();
            if self.is_over.load(Relaxed) || name == ".git" || ignores.ignore(real, is_folder) {
                return Vec::new();
            }
            match kind {
                FileType::RegularFile | FileType::Directory if hides(real) => {
                    visit(Met::Hidden(real))
                }
                FileType::RegularFile => visit(Met::File { folder, name, real }),
                FileType::Directory => self
                    .folder(folder, name, real, ignores.clone(), depth + 1, visit)
                    .unwrap_or_else(|_| self.pass_over()),
                _ => Vec::new(),
            }
        });
        Ok(found.collect())
    }

    pub(crate) fn pass_over<T>(&self) -> Vec<T> {
        self.unreadable.fetch_add(1, Relaxed);
        Vec::new()
    }
}

impl ResolvedPath {
    /// What is hidden below this folder, outside `.git`. With `ignored`, also where ignore files
    /// would keep a search from going.
    pub fn hidden_below(&self, scope: Scope<'_>, ignored: bool) -> Result<Vec<PathBuf>, Error> {
        let visit = |met: Met<'_>| match met {
            Met::Hidden(real) => vec![real.to_owned()],
            Met::File { .. } => Vec::new(),
        };
        let walk = Walk::new(scope, !ignored);
        self.attempt("search", || Ok(walk.run(self, &visit)?.unwrap_or_default()))
    }
}
