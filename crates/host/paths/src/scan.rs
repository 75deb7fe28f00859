//! What a project holds that its sandboxes have to treat specially.
//!
//! The project's monitor finds the candidates by their names. This works out which of them hold the
//! user's secrets, and remembers that between calls.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::PathPattern;
use pari_os::{AtomicWrite, inner_path, name_of, parent_of};
use pari_secrets::PlaceholderKey;

use crate::notable::NotablePath;
use crate::paths::Paths;
use crate::secret_file::{Redactor, SecretFile};
use crate::secret_owner::{self, Finding};
use crate::seen_tokens::SeenTokens;
use crate::text::bytes;

/// The file of findings, in the project's state folder.
const CACHE_FILE: &str = "secret-files";

/// The list of the files that have ever been redacted, in the same folder. A NUL ends each path.
const HISTORY_FILE: &str = "redacted-once";

/// Dependencies and build output. Their own entries count, but not those of the folders in them.
const SHALLOW: &[&str] = &["node_modules", "site-packages", "target", ".tox"];

/// What a project holds that its sandbox has to treat specially.
#[derive(Default)]
pub struct ProjectScan {
    /// What the monitor has found, sorted by the bytes of the paths.
    found: Vec<NotablePath>,
    /// Whose each file is that may hold secrets, in the same order.
    pub(crate) findings: Vec<Arc<Finding>>,
    /// Those that are the user's, in the same order.
    secret_files: Vec<SecretFile>,
    redactor: Arc<Redactor>,
    /// The project's state folder.
    pub(crate) cache: Utf8PathBuf,
    /// Whether a sandbox has been laid out by it, whose command may have changed the project since.
    is_used: AtomicBool,
}

impl ProjectScan {
    /// Sorts out what the monitor has `found`. Findings are kept in `cache`.
    pub fn new(paths: &Paths, mut found: Vec<NotablePath>, cache: &Utf8Path) -> Self {
        let roots: Vec<_> = paths.project_roots().collect();
        found.retain(|it| parent_of(&it.path).is_some_and(|folder| Self::looks_in(&roots, folder)));
        found.sort_by(|one, other| bytes(&one.path).cmp(bytes(&other.path)));
        let earlier = load(cache);
        let findings = secret_owner::judge_project(paths, &found, &earlier, cache);
        let redactor = Arc::new(Redactor::new(cache));
        let mut scan = Self { found, findings, redactor, cache: cache.into(), ..Self::default() };
        scan.gather_secret_files();
        if scan.findings != earlier {
            save(cache, &scan.findings);
            add_to_history(cache, &scan.findings);
        }
        scan
    }

    /// Lists the user's files, and gives a copy to each finding whose file the monitor can vouch for.
    fn gather_secret_files(&mut self) {
        let mut found = self.found.iter().peekable();
        for finding in self.findings.iter_mut().filter(|it| it.is_users()) {
            while found.next_if(|it| it.path.as_os_str() < finding.path.as_os_str()).is_some() {}
            let notable = found.peek().filter(|it| it.path.as_os_str() == finding.path);
            let blob = notable.and_then(|it| it.blob).filter(|_| finding.is_by_own_name());
            let file = SecretFile::new(finding.clone(), self.redactor.clone(), blob);
            if blob.is_some() && file.remembered().is_none() {
                Arc::make_mut(finding).copy = file.copy_to_remember();
            }
            self.secret_files.push(file);
        }
    }

    /// Whether no command has run since the monitor looked. That holds for the first caller alone.
    pub(crate) fn take_first_use(&self) -> bool {
        !self.is_used.swap(true, Ordering::Relaxed)
    }

    /// Records that a command, which ran under this scan, wrote `paths`. A `.env` file that it
    /// made holds nothing that it did not know, and stays in sight until the host changes it.
    pub fn credit<'a>(&self, made: impl IntoIterator<Item = &'a Path>, cache: &Utf8Path) {
        let mut seen = SeenTokens::new(cache);
        let made =
            made.into_iter().filter_map(|path| secret_owner::made(path, &self.findings, &mut seen));
        Self::record(made.collect(), cache);
    }

    /// The same for one version of a `.env` file, which the caller knows to hold no secret.
    pub fn credit_version(path: &Path, status: &std::fs::Metadata, cache: &Utf8Path) {
        Self::record(vec![Finding::of_command(path, status, &mut SeenTokens::new(cache))], cache);
    }

    fn record(made: Vec<Finding>, cache: &Utf8Path) {
        if !made.is_empty() {
            let mut latest = load(cache);
            latest.retain(|old| made.iter().all(|new| new.path != old.path));
            latest.extend(made.into_iter().map(Arc::new));
            latest.sort_by(|one, other| one.path.cmp(&other.path));
            save(cache, &latest);
        }
    }

    /// The user's files whose secrets commands do not see, unless a rule shows them.
    pub fn secret_files(&self) -> &[SecretFile] {
        &self.secret_files
    }

    /// Those of them that a build has made, and that the next build may wipe.
    pub fn build_outputs(&self) -> impl Iterator<Item = &Path> {
        self.findings.iter().filter(|it| it.is_build_output()).map(|it| Path::new(&it.path))
    }

    /// The paths at which there has ever been such a file. Their earlier versions hold secrets.
    pub fn ever_redacted(cache: &Utf8Path) -> BTreeSet<PathBuf> {
        let list = std::fs::read(cache.join(HISTORY_FILE)).unwrap_or_default();
        list.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into()).collect()
    }

    /// The one of these at `real`, a path without symlinks.
    pub fn secret_file(&self, real: &Path) -> Option<&SecretFile> {
        let index =
            self.secret_files.binary_search_by(|it| it.path().as_os_str().cmp(real.as_os_str()));
        self.secret_files.get(index.ok()?)
    }

    pub(crate) fn secret_file_of(&self, finding: Arc<Finding>) -> Option<SecretFile> {
        finding.is_users().then(|| SecretFile::new(finding, self.redactor.clone(), None))
    }

    /// The key for this project's placeholders. It is made on first use.
    pub fn placeholder_key(&self) -> &PlaceholderKey {
        self.redactor.key()
    }

    /// Each folder of the project that has a `.git`.
    pub fn repositories(&self) -> impl Iterator<Item = PathBuf> {
        self.folders_with(".git")
    }

    /// Each folder of the project that has a notable path of this name.
    pub fn folders_with(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let named = self.found().filter(move |path| name_of(path) == name);
        named.filter_map(|path| Some(parent_of(path)?.into()))
    }

    pub(crate) fn found(&self) -> impl Iterator<Item = &Path> {
        self.found.iter().map(|notable| notable.path.as_path())
    }

    /// Whether the scan finds this pattern's matches.
    pub fn looks_for(project: &Utf8Path, pattern: &PathPattern) -> bool {
        let root = pattern.root().strip_prefix(project);
        pattern.is_glob()
            && root.is_ok_and(|root| {
                root.iter().all(|name| !SHALLOW.contains(&name) && name != ".git")
            })
    }

    /// Whether the scan covers the entries of `folder`, which it does not deep inside dependencies.
    pub fn looks_in(roots: &[impl AsRef<Path>], folder: &Path) -> bool {
        let is_shallow = |name: &[u8]| SHALLOW.iter().any(|shallow| name == shallow.as_bytes());
        let mut inner = roots.iter().filter_map(|root| inner_path(folder, root.as_ref()));
        inner.any(|inner| !bytes(inner).rsplit(|&byte| byte == b'/').skip(1).any(is_shallow))
    }
}

/// A cache that is missing, damaged or from another version only means that files are judged afresh.
fn load(cache: &Utf8Path) -> Vec<Arc<Finding>> {
    let bytes = std::fs::read(cache.join(CACHE_FILE)).unwrap_or_default();
    match postcard::from_bytes(&bytes) {
        Ok((env!("CARGO_PKG_VERSION"), findings)) => findings,
        _ => Vec::new(),
    }
}

/// Appends, so that calls that run at once lose none of each other's paths.
fn add_to_history(cache: &Utf8Path, findings: &[Arc<Finding>]) {
    let known = ProjectScan::ever_redacted(cache);
    let new = findings.iter().filter(|it| it.is_users() && !known.contains(Path::new(&it.path)));
    let list: Vec<u8> = new.flat_map(|it| it.path.as_bytes().iter().copied().chain([0])).collect();
    if !list.is_empty() {
        let file = File::options().append(true).create(true).open(cache.join(HISTORY_FILE));
        if let Err(error) = file.and_then(|mut file| file.write_all(&list)) {
            log::debug!("{HISTORY_FILE} was not saved: {error}");
        }
    }
}

fn save(cache: &Utf8Path, findings: &[Arc<Finding>]) {
    if let Ok(bytes) = postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), findings)) {
        let _ = AtomicWrite::PRIVATE.write(cache.join(CACHE_FILE), &bytes);
    }
}
