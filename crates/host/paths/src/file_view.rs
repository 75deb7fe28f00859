//! What the mounts show, as an answer about one path, for tools that work outside any sandbox.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_grant::{Grant, Grants, Limits, PathPattern, Place};

use crate::dotenv::{self, is_dotenv};
use crate::error::Error;
use crate::follow::{SymlinkChain, VIRTUAL, is_virtual};
use crate::paths::Paths;
use crate::roots::TMP;
use crate::scan::ProjectScan;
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
    /// `grants` are those that every command has. The scan is kept in `cache`.
    pub fn sight<'a>(
        &'a self,
        grants: Grants,
        limits: &'a Limits,
        cache: &Utf8Path,
    ) -> Result<FileView<'a>, Error> {
        let scan = ProjectScan::take(self, limits, cache)?;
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
            let mut tops = self.scan.repositories(&self.paths.roots.project);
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

    /// Whether `path` leads to a `.env` file of the user's, at any depth, shown by a rule or not.
    pub fn is_users_dotenv(&self, path: &Path) -> bool {
        self.users_dotenv(path).is_some()
    }

    /// Whether it leads to one that no rule shows.
    pub fn hides_dotenv(&self, path: &Path) -> bool {
        self.users_dotenv(path)
            .is_some_and(|real| !self.granted().any(|it| self.paths.shows_dotenv(it, &real)))
    }

    /// A file is one by its own name, or by that of a link to it.
    fn users_dotenv(&self, path: &Path) -> Option<PathBuf> {
        let (SymlinkChain { real, links }, known) = (self.paths.follow(path), &self.scan.dotenv);
        let names_it = |name: &PathBuf| {
            name.file_name().is_some_and(is_dotenv) && self.paths.follow(name).real == real
        };
        let is_users = match known.iter().find(|file| file.path == real.as_os_str()) {
            Some(file) => file.is_hidden(),
            None => {
                links.iter().chain([&real]).any(names_it)
                    && dotenv::judge_one(self.paths, real.clone(), known)?.is_hidden()
            }
        };
        is_users.then_some(real)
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
        closed.extend(self.scan.hidden_dotenv().filter(|it| self.hides_dotenv(it)).map(Into::into));
        closed.retain(|path| path.starts_with(folder));
        move |path| {
            closed.iter().any(|closed| closed == path)
                || (path.file_name().is_some_and(is_dotenv) && self.hides_dotenv(path))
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
