//! Finds what needs protecting in a project, without walking it for each command.
//!
//! The project is walked once. After that a folder is listed again only if its change time has
//! moved, which no command can forge.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use pari_grant::{Limits, PathPattern};
use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, ResolveFlags, openat2, statat};
use rustix::io::Errno;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::dotenv::{self, Dotenv, is_dotenv};
use crate::{Error, Paths, lossy};

/// `.env` files are hidden down to this many folders below the root.
const NEAR: usize = 2;

/// In a project with more folders than this, only the near ones are checked for each command.
const SMALL: usize = 512;

/// How often the others are.
const SWEEP: Duration = Duration::from_secs(60);

/// A change within one tick of the file system's clock would not move a folder's time again.
const TICK: Duration = Duration::from_millis(12);

/// Dependencies and build output. They are listed, but their own folders are not.
const SHALLOW: &[&str] = &["node_modules", "site-packages", "target", ".tox"];

/// Nanoseconds since 1970. Zero matches no file.
pub(crate) type Stamp = i128;

/// What a project holds that its sandbox has to treat specially.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ProjectScan {
    /// The wildcard rules that were looked for.
    patterns: Vec<PathPattern>,
    swept: Stamp,
    /// The folders to check for each command.
    watched: Vec<(OsString, Stamp)>,
    /// Each `.git`, each near `.env` file and each match of a pattern, relative to the project.
    found: Vec<OsString>,
    pub(crate) dotenv: Vec<Dotenv>,
}

/// Every folder. It is kept apart, because an unchanged project has no need to load it.
#[derive(Default, Serialize, Deserialize)]
struct Tree {
    patterns: Vec<PathPattern>,
    folders: BTreeMap<OsString, Folder>,
}

#[derive(Default, Serialize, Deserialize)]
struct Folder {
    stamp: Stamp,
    found: Vec<OsString>,
}

impl ProjectScan {
    /// Brings the survey that is kept in `cache` up to date.
    pub fn take(paths: &Paths, limits: &Limits, cache: &Utf8Path) -> Result<Self, Error> {
        let project = &paths.roots.project;
        let unreadable = |error: io::Error| Error::Unreadable(project.clone(), error);
        let root =
            open_folder(CWD, project.as_os_str()).map_err(|errno| unreadable(errno.into()))?;
        let patterns = limits.unreadable.iter().chain(&limits.unwritable);
        let patterns: Vec<_> =
            patterns.filter(|pattern| Self::looks_for(project, pattern)).cloned().collect();

        let mut survey: Self = load(&cache.join("survey"));
        let sweep = survey.patterns != patterns || now().abs_diff(survey.swept) > SWEEP.as_nanos();
        let moved = |(folder, stamp): &(OsString, Stamp)| stamp_at(&root, folder) != Ok(*stamp);
        let changed = sweep || survey.watched.iter().any(moved);
        if changed {
            let mut tree: Tree = load(&cache.join("survey-tree"));
            if tree.patterns != patterns {
                tree = Tree { patterns, ..Tree::default() };
            }
            if tree.refresh(&root, project, sweep).map_err(unreadable)? {
                save(&cache.join("survey-tree"), &tree);
            }
            survey.swept = if sweep { now() } else { survey.swept };
            survey.summarise(tree);
        }
        let dotenv = dotenv::judge(paths, survey.found(project), &survey.dotenv);
        if changed || dotenv != survey.dotenv {
            survey.dotenv = dotenv;
            save(&cache.join("survey"), &survey);
        }
        Ok(survey)
    }

    /// Records that a command, which ran under this survey, wrote `paths`. A `.env` file that it
    /// made holds nothing that it did not know, and stays in sight until the host changes it.
    pub fn credit<'a>(&self, made: impl IntoIterator<Item = &'a Path>, cache: &Utf8Path) {
        let made = made.into_iter().filter_map(|path| dotenv::made(path, &self.dotenv));
        Self::record(made.collect(), cache);
    }

    /// The same for one version of a `.env` file, which the caller knows to hold no secret.
    pub fn credit_version(path: &Path, status: &std::fs::Metadata, cache: &Utf8Path) {
        Self::record(vec![Dotenv::of_command(path, status)], cache);
    }

    fn record(made: Vec<Dotenv>, cache: &Utf8Path) {
        if !made.is_empty() {
            let mut latest: Self = load(&cache.join("survey"));
            latest.dotenv.retain(|old| made.iter().all(|new| new.path != old.path));
            latest.dotenv.extend(made);
            save(&cache.join("survey"), &latest);
        }
    }

    /// The `.env` files that are hidden unless a rule shows them, with their links followed.
    pub fn hidden_dotenv(&self) -> impl Iterator<Item = &Path> {
        self.dotenv.iter().filter(|file| file.is_hidden()).map(|file| Path::new(&file.path))
    }

    /// Each folder of the project that has a `.git`.
    pub fn repositories(&self, project: &Utf8Path) -> impl Iterator<Item = PathBuf> {
        self.found(project)
            .filter(|path| path.ends_with(".git"))
            .filter_map(|git| Some(git.parent()?.into()))
    }

    pub(crate) fn found(&self, project: &Utf8Path) -> impl Iterator<Item = PathBuf> {
        self.found.iter().map(move |path| project.as_std_path().join(path))
    }

    /// Whether the survey finds this pattern's matches.
    pub fn looks_for(project: &Utf8Path, pattern: &PathPattern) -> bool {
        let root = pattern.root().strip_prefix(project);
        pattern.is_glob()
            && root.is_ok_and(|root| {
                root.iter().all(|name| !SHALLOW.contains(&name) && name != ".git")
            })
    }

    fn summarise(&mut self, tree: Tree) {
        self.watched = tree.watched().map(|(name, folder)| (name.clone(), folder.stamp)).collect();
        self.found = tree.folders.into_values().flat_map(|folder| folder.found).collect();
        self.patterns = tree.patterns;
    }
}

impl Tree {
    /// A rule has to hold at every depth, whatever that costs.
    fn watched(&self) -> impl Iterator<Item = (&OsString, &Folder)> {
        let all = self.folders.len() <= SMALL || !self.patterns.is_empty();
        self.folders.iter().filter(move |(name, _)| all || depth(name) <= NEAR)
    }

    /// Lists each folder that has changed, and says whether there was one.
    fn refresh(&mut self, root: &OwnedFd, project: &Utf8Path, sweep: bool) -> io::Result<bool> {
        let matchers: Vec<_> = self.patterns.iter().map(PathPattern::matcher).collect();
        let is_ruled = |path: &Path| {
            !matchers.is_empty()
                && matchers.iter().any(|covers| covers(&lossy(project.as_std_path().join(path))))
        };
        let mut ahead: Vec<OsString> = match sweep {
            true => self.folders.keys().cloned().collect(),
            false => self.watched().map(|(name, _)| name.clone()).collect(),
        };
        ahead.push(OsString::new());
        let (mut changed, mut listed) = (false, std::collections::HashSet::new());
        while let Some(name) = ahead.pop() {
            let stamp = stamp_at(root, &name);
            if self.folders.get(&name).is_some_and(|known| stamp == Ok(known.stamp))
                || !listed.insert(name.clone())
            {
                continue;
            }
            match stamp.and_then(|stamp| list(root, &name, stamp, &is_ruled, &mut ahead)) {
                Ok(folder) => drop(self.folders.insert(name, folder)),
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NAMETOOLONG) => {
                    drop(self.folders.remove(&name))
                }
                // Locking a folder must not make the survey forget what is in it.
                Err(Errno::ACCESS) => drop(self.folders.entry(name).or_default()),
                Err(errno) => return Err(errno.into()),
            }
            changed = true;
        }
        Ok(changed)
    }
}

fn list(
    root: &OwnedFd,
    name: &OsStr,
    stamp: Stamp,
    is_ruled: &dyn Fn(&Path) -> bool,
    subfolders: &mut Vec<OsString>,
) -> Result<Folder, Errno> {
    let settled = now().abs_diff(stamp) > TICK.as_nanos();
    let mut folder = Folder { stamp: if settled { stamp } else { 0 }, found: Vec::new() };
    let shallow = SHALLOW.iter().any(|shallow| Path::new(name).ends_with(shallow));
    for entry in Dir::new(open_folder(root, name)?)? {
        let entry = entry?;
        let own_name = OsStr::from_bytes(entry.file_name().to_bytes());
        if own_name == "." || own_name == ".." {
            continue;
        }
        let path = Path::new(name).join(own_name);
        let may_be_folder = matches!(entry.file_type(), FileType::Directory | FileType::Unknown);
        if may_be_folder && !shallow && own_name != ".git" {
            subfolders.push(path.clone().into());
        }
        let is_topmost_match = is_ruled(&path) && !is_ruled(name.as_ref());
        if own_name == ".git" || (is_dotenv(own_name) && depth(name) <= NEAR) || is_topmost_match {
            folder.found.push(path.into());
        }
    }
    Ok(folder)
}

fn depth(folder: &OsStr) -> usize {
    Path::new(folder).components().count()
}

fn open_folder(base: impl rustix::fd::AsFd, name: &OsStr) -> Result<OwnedFd, Errno> {
    let name = if name.is_empty() { OsStr::new(".") } else { name };
    openat2(
        base,
        name,
        OFlags::DIRECTORY | OFlags::CLOEXEC,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )
}

fn stamp_at(root: &OwnedFd, name: &OsStr) -> Result<Stamp, Errno> {
    let status = statat(root, name, AtFlags::SYMLINK_NOFOLLOW | AtFlags::EMPTY_PATH)?;
    Ok(stamp(status.st_ctime, status.st_ctime_nsec))
}

pub(crate) fn stamp(seconds: impl Into<i128>, nanoseconds: impl Into<i128>) -> Stamp {
    seconds.into() * 1_000_000_000 + nanoseconds.into()
}

fn now() -> Stamp {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| stamp(time.as_secs(), time.subsec_nanos()))
}

/// A cache that is missing, damaged or from another version is only a slower start.
fn load<T: Default + DeserializeOwned>(file: &Utf8Path) -> T {
    let bytes = std::fs::read(file).unwrap_or_default();
    match postcard::from_bytes::<(&str, T)>(&bytes) {
        Ok((env!("CARGO_PKG_VERSION"), value)) => value,
        _ => T::default(),
    }
}

/// So is one that cannot be saved.
fn save(file: &Utf8Path, value: &impl Serialize) {
    let save = || {
        let mut draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
        draft.write_all(&postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), value)).ok()?).ok()?;
        draft.persist(file).ok()
    };
    save();
}
