//! What the mounts show, as an answer about one path, for tools that work outside any sandbox.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_grant::{Grant, Grants, Limits, PathPattern, Place};

use crate::error::Error;
use crate::follow::{SymlinkChain, VIRTUAL, is_virtual};
use crate::paths::Paths;
use crate::roots::TMP;
use crate::scan::ProjectScan;
use crate::secret_file::{SecretFile, kind_of};
use crate::secret_owner;
use crate::text::lossy;

/// One project's paths under the rules that hold for every command.
pub struct FileView<'a> {
    paths: &'a Paths,
    scan: ProjectScan,
    grants: Grants,
    limits: &'a Limits,
    /// Each path that a `deny` rule names and that leads elsewhere, and where to.
    aliases: Vec<(PathBuf, PathBuf)>,
}

impl Paths {
    /// `grants` are those that every command has.
    pub fn file_view<'a>(
        &'a self,
        grants: Grants,
        limits: &'a Limits,
        scan: ProjectScan,
    ) -> Result<FileView<'a>, Error> {
        let mut aliases = Vec::new();
        for pattern in limits.unreadable.iter().chain(&limits.unwritable) {
            let matches = self.matches(&scan, pattern)?.into_iter();
            let followed = matches.map(|path| (self.follow(&path).real, path));
            aliases.extend(followed.filter(|(real, path)| real != path).map(|(to, by)| (by, to)));
        }
        Ok(FileView { paths: self, scan, grants, limits, aliases })
    }
}

impl FileView<'_> {
    /// As [`Paths::locate`], with what only a scan knows. `None` is what each sandbox has its
    /// own version of, such as `/proc`.
    pub fn locate(&self, path: &Path) -> (PathBuf, Option<Place>) {
        let (real, place) = self.paths.locate(path);
        let is_linked_git = || {
            let mut tops = self.scan.repositories();
            tops.any(|top| real.starts_with(self.paths.follow(&top.join(".git")).real))
        };
        let place = match place {
            _ if is_virtual(&real) => None,
            Place::Project if is_linked_git() => Some(Place::Git),
            place => Some(place),
        };
        (real, place)
    }

    /// The other names by which `deny` rules know this path.
    pub fn aliases(&self, real: &Path) -> impl Iterator<Item = PathBuf> {
        let aliases = self.aliases.iter();
        aliases.filter_map(move |(by, to)| {
            Some(by.iter().chain(real.strip_prefix(to).ok()?).collect())
        })
    }

    /// Whether an `allow read` or `allow write` rule covers this path.
    pub fn is_granted(&self, real: &Path) -> bool {
        self.granted().any(|pattern| {
            let root = self.paths.follow_unplanted(pattern.root().as_ref());
            let rest = root.and_then(|root| real.strip_prefix(root).ok());
            rest.is_some_and(|rest| pattern.covers(&lossy(pattern.root().as_std_path().join(rest))))
        })
    }

    /// The scan that this view rests on.
    pub fn scan(&self) -> &ProjectScan {
        &self.scan
    }

    /// The user's file with secrets that `path` leads to, whether a rule shows it or not. A file is
    /// one by its own name, or by that of a symlink to it.
    pub fn secret_file(&self, path: &Path) -> Option<Cow<'_, SecretFile>> {
        let SymlinkChain { real, links } = self.paths.follow(path);
        if secret_owner::find(&self.scan.findings, &real).is_some() {
            return self.scan.secret_file(&real).map(Cow::Borrowed);
        }
        // The scan leaves out dependencies.
        let mut names = links;
        names.push(real.clone());
        names.retain(|name| kind_of(name).is_some() && self.paths.follow(name).real == real);
        let finding =
            secret_owner::judge(self.paths, names, &self.scan.findings, &self.scan.cache).pop()?;
        self.scan.secret_file_of(finding).map(Cow::Owned)
    }

    /// The same, if no rule shows it.
    pub fn redacted_file(&self, path: &Path) -> Option<Cow<'_, SecretFile>> {
        let file = self.secret_file(path)?;
        let is_shown = self.grants.iter().any(|it| self.paths.shows_secret_file(it, file.path()));
        if is_shown { None } else { Some(file) }
    }

    /// Records that a tool wrote this file, which was not the user's. See [`ProjectScan::credit`].
    pub fn credit(&self, real: &Path, cache: &Utf8Path) {
        self.scan.credit([real], cache);
    }

    /// Tells quickly whether a path below `folder` is hidden, if the folders above it are not.
    /// `more` are hidden too.
    pub fn filter(&self, folder: &Path, more: Vec<PathBuf>) -> impl Fn(&Path) -> bool + Sync {
        let roots = self.paths.roots();
        let globs: Vec<_> = self.limits.unreadable.iter().filter(|it| it.is_glob()).collect();
        let mut closed = more;
        let is_unreadable = |path: &Path| {
            self.limits.unreadable.iter().any(|pattern| pattern.covers(&lossy(path.into())))
        };
        closed.extend(self.limits.unreadable.iter().map(|pattern| pattern.as_path().into()));
        closed
            .extend(self.aliases.iter().filter(|(by, _)| is_unreadable(by)).map(|it| it.1.clone()));
        closed.extend(self.paths.denied().iter().map(|denied| denied.real.clone()));
        closed.extend(roots.state.iter().map(Into::into).chain(VIRTUAL.map(Into::into)));
        closed.extend(roots.tmp.iter().map(|_| TMP.into()));
        let secret_files =
            self.scan.secret_files().iter().filter_map(|it| self.redacted_file(it.path()));
        closed.extend(secret_files.map(|file| file.path().into()));
        closed.retain(|path| path.starts_with(folder));
        move |path| {
            closed.iter().any(|closed| closed == path)
                || (kind_of(path).is_some() && self.redacted_file(path).is_some())
                || globs.iter().any(|glob| glob.covers(&lossy(path.into())))
        }
    }

    fn granted(&self) -> impl Iterator<Item = &PathPattern> {
        self.grants.iter().filter_map(|grant| match grant {
            Grant::Read(pattern) | Grant::Write(pattern) => Some(pattern),
            _ => None,
        })
    }
}
