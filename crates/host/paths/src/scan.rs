//! Finds what needs protecting in a project, without walking it for each command.
//!
//! The project is walked once. After that a folder is listed again only if its change time has
//! moved, which no command can forge.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::{Limits, PathPattern};
use pari_os::{AtomicWrite, list_folder, open_folder};
use pari_secrets::PlaceholderKey;
use rustix::fs::{AtFlags, CWD, FileType, statat};
use rustix::io::Errno;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::paths::Paths;
use crate::secret_file::{Redactor, SecretFile, may_hold_secrets};
use crate::secret_owner::{self, Finding};
use crate::stamp::{Stamp, stamp};
use crate::text::lossy;

/// The scan's file in the project's state folder.
const CACHE_FILE: &str = "scan";

/// The folders down to this depth are the near ones.
const NEAR: usize = 2;

/// In a project with more folders than this, only the near ones are checked for each command.
const SMALL: usize = 512;

/// How often the others are.
const SWEEP: Duration = Duration::from_secs(60);

/// A change within one tick of the file system's clock would not move a folder's time again.
const TICK: Duration = Duration::from_millis(12);

/// Dependencies and build output. They are listed, but their own folders are not.
const SHALLOW: &[&str] = &["node_modules", "site-packages", "target", ".tox"];

/// What a project holds that its sandbox has to treat specially.
#[derive(Default, Serialize, Deserialize)]
pub struct ProjectScan {
    /// The wildcard rules that were looked for.
    patterns: Vec<PathPattern>,
    swept: Stamp,
    /// The folders to check for each command.
    watched: Vec<(OsString, Stamp)>,
    /// Each `.git`, each file that may hold secrets and each match of a pattern, relative to the project.
    found: Vec<OsString>,
    /// The same for the further roots, as absolute paths. Each root has its own cache file.
    #[serde(skip)]
    found_in_further_roots: Vec<PathBuf>,
    /// Whose each file is that may hold secrets, sorted by path.
    pub(crate) findings: Vec<Finding>,
    /// Those that are the user's, in the same order.
    #[serde(skip)]
    secret_files: Vec<SecretFile>,
    #[serde(skip)]
    redactor: Arc<Redactor>,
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
    /// Brings the scan that is kept in `cache` up to date, for each of the project's roots.
    pub fn take(paths: &Paths, limits: &Limits, cache: &Utf8Path) -> Result<Self, Error> {
        let project = &paths.roots.project;
        let patterns = limits.unreadable.iter().chain(&limits.unwritable);
        let patterns = patterns.filter(|pattern| Self::looks_for(project, pattern)).cloned();
        let file = cache.join(CACHE_FILE);
        let mut scan: Self = load(&file);
        let changed = scan.refresh(project, patterns.collect(), &file)?;

        for root in paths.project_roots().skip(1) {
            let file = cache.join(format!("{CACHE_FILE}-{:.16x}", Sha256::digest(root.as_str())));
            let mut further: Self = load(&file);
            if further.refresh(root, Vec::new(), &file)? {
                save(&file, &further);
            }
            scan.found_in_further_roots.extend(further.found(root));
        }
        let findings = secret_owner::judge_project(paths, scan.found(project), &scan.findings);
        if changed || findings != scan.findings {
            scan.findings = findings;
            save(&file, &scan);
        }
        scan.redactor = Arc::new(Redactor::new(cache));
        scan.secret_files = scan.findings.iter().filter_map(|it| scan.secret_file_of(it)).collect();
        Ok(scan)
    }

    /// Lists the folders of one root that have changed, and says whether this scan changed.
    fn refresh(
        &mut self,
        root: &Utf8Path,
        patterns: Vec<PathPattern>,
        file: &Utf8Path,
    ) -> Result<bool, Error> {
        let unreadable = |error: io::Error| Error::Unreadable(root.to_owned(), error);
        let handle = open_folder(CWD, root).map_err(|errno| unreadable(errno.into()))?;
        let sweep = self.patterns != patterns || now().abs_diff(self.swept) > SWEEP.as_nanos();
        let has_moved =
            |(folder, stamp): &(OsString, Stamp)| stamp_at(&handle, folder) != Ok(*stamp);
        if !sweep && !self.watched.iter().any(has_moved) {
            return Ok(false);
        }
        let tree_file = Utf8PathBuf::from(format!("{file}-tree"));
        let mut tree: Tree = load(&tree_file);
        if tree.patterns != patterns {
            tree = Tree { patterns, ..Tree::default() };
        }
        if tree.refresh(&handle, root, sweep).map_err(unreadable)? {
            save(&tree_file, &tree);
        }
        if sweep {
            self.swept = now();
        }
        self.summarise(tree);
        Ok(true)
    }

    /// Records that a command, which ran under this scan, wrote `paths`. A `.env` file that it
    /// made holds nothing that it did not know, and stays in sight until the host changes it.
    pub fn credit<'a>(&self, made: impl IntoIterator<Item = &'a Path>, cache: &Utf8Path) {
        let made = made.into_iter().filter_map(|path| secret_owner::made(path, &self.findings));
        Self::record(made.collect(), cache);
    }

    /// The same for one version of a `.env` file, which the caller knows to hold no secret.
    pub fn credit_version(path: &Path, status: &std::fs::Metadata, cache: &Utf8Path) {
        Self::record(vec![Finding::of_command(path, status)], cache);
    }

    fn record(made: Vec<Finding>, cache: &Utf8Path) {
        if !made.is_empty() {
            let mut latest: Self = load(&cache.join(CACHE_FILE));
            latest.findings.retain(|old| made.iter().all(|new| new.path != old.path));
            latest.findings.extend(made);
            latest.findings.sort_by(|one, other| one.path.cmp(&other.path));
            save(&cache.join(CACHE_FILE), &latest);
        }
    }

    /// The user's files whose secrets commands do not see, unless a rule shows them.
    pub fn secret_files(&self) -> &[SecretFile] {
        &self.secret_files
    }

    /// The one of these at `real`, a path without symlinks.
    pub fn secret_file(&self, real: &Path) -> Option<&SecretFile> {
        let index =
            self.secret_files.binary_search_by(|it| it.path.as_os_str().cmp(real.as_os_str()));
        self.secret_files.get(index.ok()?)
    }

    pub(crate) fn secret_file_of(&self, finding: &Finding) -> Option<SecretFile> {
        let kind = finding.kind().filter(|_| finding.is_users())?;
        Some(SecretFile::new(finding.path.clone().into(), kind, self.redactor.clone()))
    }

    /// The key for this project's placeholders. It is made on first use.
    pub fn placeholder_key(&self) -> &PlaceholderKey {
        self.redactor.key()
    }

    /// Each folder of the project that has a `.git`.
    pub fn repositories(&self, project: &Utf8Path) -> impl Iterator<Item = PathBuf> {
        self.found(project)
            .filter(|path| path.ends_with(".git"))
            .filter_map(|git| Some(git.parent()?.into()))
    }

    pub(crate) fn found(&self, project: &Utf8Path) -> impl Iterator<Item = PathBuf> {
        let own = self.found.iter().map(move |path| project.as_std_path().join(path));
        own.chain(self.found_in_further_roots.iter().cloned())
    }

    /// Whether the scan finds this pattern's matches.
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
        let patterns = self.patterns.clone();
        let is_ruled = |path: &Path| {
            patterns.iter().any(|pattern| pattern.covers(&lossy(project.as_std_path().join(path))))
        };
        let mut ahead: Vec<OsString> = if sweep {
            self.folders.keys().cloned().collect()
        } else {
            self.watched().map(|(name, _)| name.clone()).collect()
        };
        ahead.push(OsString::new());
        let mut changed = false;
        let mut listed = std::collections::HashSet::new();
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
                // Locking a folder must not make the scan forget what is in it.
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
    for (own_name, kind) in list_folder(open_folder(root, name)?)? {
        let path = Path::new(name).join(&own_name);
        let may_be_folder = matches!(kind, FileType::Directory | FileType::Unknown);
        if may_be_folder && !shallow && own_name != ".git" {
            subfolders.push(path.clone().into());
        }
        let is_topmost_match = is_ruled(&path) && !is_ruled(name.as_ref());
        if own_name == ".git" || may_hold_secrets(&own_name) || is_topmost_match {
            folder.found.push(path.into());
        }
    }
    Ok(folder)
}

fn depth(folder: &OsStr) -> usize {
    Path::new(folder).components().count()
}

fn stamp_at(root: &OwnedFd, name: &OsStr) -> Result<Stamp, Errno> {
    let status = statat(root, name, AtFlags::SYMLINK_NOFOLLOW | AtFlags::EMPTY_PATH)?;
    Ok(stamp(status.st_ctime, status.st_ctime_nsec))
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

/// A cache that cannot be saved is also only a slower start.
fn save(file: &Utf8Path, value: &impl Serialize) {
    if let Ok(bytes) = postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), value)) {
        let _ = AtomicWrite::PRIVATE.write(file, &bytes);
    }
}
