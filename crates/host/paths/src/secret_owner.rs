//! Whose a file is that may hold secrets: the user's, the repository's or a command's.
//!
//! Only the user's are redacted. Each finding is kept with the file's ctime, so an unchanged file
//! costs one `stat` for each command.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use pari_git::{MAX_FILE, Repository, Staged};
use pari_grant::Place;
use pari_os::{CWD, Symlinks, read_regular};
use pari_secrets::{FileKind, contains_placeholder};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::build_output::output_folder;
use crate::paths::Paths;
use crate::roots::Roots;
use crate::secret_file::kind_of;
use crate::stamp::{Stamp, changed_at};
use crate::text::lossy;

/// Folders of other people's packages, whose keys are test data. An install has to remove them.
const DEPENDENCIES: &[&str] = &["node_modules", "site-packages", ".tox"];

/// How many folders below the root a `.env` is covered even if it holds no secret yet.
const NEAR: usize = 2;

/// A file that may hold secrets, and whose it was found to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// With its symlinks resolved.
    pub(crate) path: OsString,
    /// The name that gives it its kind: its own, or that of a symlink to it.
    name: OsString,
    owner: Owner,
    /// The file's ctime. The finding holds until that moves.
    changed: Stamp,
    /// The git index that the finding depends on, with its ctime.
    index: Option<(OsString, Stamp)>,
    /// A digest of the content, if commands could read that.
    known: Option<[u8; 32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Owner {
    User,
    Repository,
    Command,
    /// It does not matter, since the file holds no secret.
    Anyone,
    /// The user, by way of a build, which will wipe it with the rest of its output.
    UsersBuild,
}

impl Finding {
    /// The finding for one version of a file that a command wrote.
    pub(crate) fn of_command(path: &Path, status: &Metadata) -> Self {
        let changed = changed_at(status);
        Self {
            path: path.into(),
            name: path.file_name().unwrap_or_default().into(),
            owner: Owner::Command,
            changed,
            index: None,
            known: read_version(path, changed).as_deref().and_then(digest),
        }
    }

    pub(crate) fn is_users(&self) -> bool {
        matches!(self.owner, Owner::User | Owner::UsersBuild)
    }

    pub(crate) fn is_build_output(&self) -> bool {
        self.owner == Owner::UsersBuild
    }

    pub(crate) fn kind(&self) -> Option<FileKind> {
        kind_of(self.name.as_ref())
    }

    /// `indexes` has the ctimes that were read so far, since many files share one index.
    fn is_current<'a>(
        &'a self,
        status: &Metadata,
        indexes: &mut HashMap<&'a OsStr, Stamp>,
    ) -> bool {
        let is_same_index = |(index, changed): &'a (OsString, Stamp)| {
            indexes.entry(index).or_insert_with(|| index_stamp(index.as_ref())) == changed
        };
        self.changed == changed_at(status) && self.index.as_ref().is_none_or(is_same_index)
    }
}

/// The finding for `path` among `findings`, which are sorted by path.
pub(crate) fn find<'a>(findings: &'a [Finding], path: &Path) -> Option<&'a Finding> {
    findings.get(findings.binary_search_by(|it| it.path.as_os_str().cmp(path.as_os_str())).ok()?)
}

/// Judges the files among `found` that may hold secrets, and those around the project.
pub(crate) fn judge_project(
    paths: &Paths,
    found: impl Iterator<Item = PathBuf>,
    earlier: &[Finding],
) -> Vec<Finding> {
    let names = found.chain(around(&paths.roots)).filter(|path| kind_of(path).is_some());
    let mut names: Vec<_> = names.collect();
    // A file that a command made may lie where the scan does not look, or has not looked yet.
    let made = earlier.iter().filter(|file| file.owner == Owner::Command);
    names.extend(made.map(|file| PathBuf::from(&file.path)));
    judge(paths, names, earlier)
}

/// The findings for what these names lead to, sorted by path.
pub(crate) fn judge(paths: &Paths, names: Vec<PathBuf>, earlier: &[Finding]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut changed = Vec::new();
    let mut indexes = HashMap::new();
    for name in names.into_iter().filter(|name| !is_in_dependency(&paths.roots, name)) {
        // Most names are no symlink and have not changed, which one `lstat` tells. A user's file gets
        // a mount, so its folder must not have become a symlink either.
        if let Some(before) = find(earlier, &name)
            && !before.is_users()
            && name
                .symlink_metadata()
                .is_ok_and(|status| status.is_file() && before.is_current(&status, &mut indexes))
        {
            findings.push(before.clone());
            continue;
        }
        let path = paths.follow(&name).real;
        let before = find(earlier, &path);
        match path.symlink_metadata() {
            Ok(status) if status.is_dir() || status.is_symlink() => {}
            // A `.env` that is a symlink to `/dev/null` must not put a copy over that device.
            Ok(status) if status.file_type().is_char_device() => {}
            Ok(_)
                if paths.is_private(&path) || (path != name && has_own_redaction(paths, &path)) => {
            }
            Ok(status) => match before.filter(|before| before.is_current(&status, &mut indexes)) {
                Some(before) => findings.push(before.clone()),
                None => changed.push(Changed::new(paths, &name, path, status)),
            },
            // Behind a locked folder it is still what it was.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                findings.extend(before.cloned())
            }
            Err(_) => {}
        }
    }
    let staged = staged_files(paths, &changed);
    findings.extend(changed.into_iter().map(|file| file.judge(paths, &staged, earlier)));
    findings.sort_by(|one, other| {
        one.path.cmp(&other.path).then(other.is_users().cmp(&one.is_users()))
    });
    findings.dedup_by(|one, other| one.path == other.path);
    findings
}

fn is_in_dependency(roots: &Roots, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(&roots.project) else { return false };
    let is_key = kind_of(path) == Some(FileKind::Key);
    inside
        .iter()
        .any(|name| DEPENDENCIES.iter().any(|it| name == *it) || (is_key && name == "vendor"))
}

/// Whether a symlink's target is among git's or the home's settings. Those are redacted by their own
/// rules, which a symlink named `.envrc` must not replace.
fn has_own_redaction(paths: &Paths, target: &Path) -> bool {
    match paths.place(target) {
        Place::Git | Place::Credential(_) | Place::State => true,
        Place::Outside => {
            let in_home = target.strip_prefix(&paths.roots.home);
            kind_of(target).is_none()
                && in_home.is_ok_and(|it| it.as_os_str().as_encoded_bytes().starts_with(b"."))
        }
        Place::Project | Place::Settings | Place::Scratch => false,
    }
}

/// What lies at the top of the main work tree and of those around the project. Changing into a
/// submodule or a linked work tree must not bring their secrets into view.
fn around(roots: &Roots) -> Vec<PathBuf> {
    let outer = roots.project.ancestors().skip(1).map(|folder| folder.join(".git"));
    let mut found = Vec::new();
    for git in outer.chain(roots.git.iter().cloned()).filter(|git| git.ends_with(".git")) {
        if let Some(top) = git.parent()
            && top != roots.project
            && !roots.home.starts_with(top)
            && git.symlink_metadata().is_ok()
            && let Ok(entries) = top.read_dir()
        {
            found.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    found
}

/// A file that is new, or has changed since it was judged.
struct Changed {
    path: PathBuf,
    name: OsString,
    status: Metadata,
    repository: Option<Repository>,
    index: (OsString, Stamp),
    content: Option<Vec<u8>>,
    /// The folder that makes it a build's output, unless git tracks a file in there.
    output_folder: Option<PathBuf>,
}

impl Changed {
    fn new(paths: &Paths, name: &Path, path: PathBuf, status: Metadata) -> Self {
        let view = paths.view();
        let repository = Repository::discover(&lossy(path.with_file_name("")), &view);
        // Without a repository, the finding holds until the project gets one.
        let git_dir =
            repository.as_ref().map_or(paths.roots.project.join(".git"), |it| it.git_dir.clone());
        let index = view(&git_dir.join("index"));
        let stamp = index_stamp(index.as_ref());
        // A symlink's name must not have a file read by laxer rules than its own name calls for.
        let name = if kind_of(&path).is_some() { &path } else { name };
        let name = name.file_name().unwrap_or_default().into();
        let content = read_version(&path, changed_at(&status));
        // Undo keeps a file in a folder that a tool rebuilds only if its own name marks it.
        let root = paths.project_roots().find(|root| path.starts_with(root));
        let output_folder = (root.zip(content.as_deref()).filter(|_| kind_of(&path).is_some()))
            .and_then(|(root, content)| output_folder(root.as_ref(), &path, content))
            .map(Into::into);
        let index = (index.into(), stamp);
        Self { path, name, status, repository, index, content, output_folder }
    }

    fn judge(
        self,
        paths: &Paths,
        staged: &BTreeMap<PathBuf, Staged>,
        earlier: &[Finding],
    ) -> Finding {
        let changed = changed_at(&self.status);
        let content = &self.content;
        let is_output = self.output_folder.as_ref().is_some_and(|folder| {
            let next = staged.range(folder.clone()..).next();
            next.is_none_or(|(tracked, _)| !tracked.starts_with(folder))
        });
        let known = content.as_deref().and_then(digest);
        let was_users = find(earlier, &self.path).is_some_and(Finding::is_users);
        let staged = staged.get(&self.path);

        let (owner, known, index) = if self.holds_no_secret(paths, content.as_deref()) {
            (Owner::Anyone, None, None)
        } else if staged.is_some_and(|staged| content.iter().any(|it| staged.is(it))) {
            // `git show` prints this content, whatever becomes of the file.
            (Owner::Repository, known, None)
        } else if staged.is_some() && self.is_tracked(paths, was_users) {
            (Owner::Repository, None, Some(self.index))
        } else if known.is_some() && !was_users && earlier.iter().any(|it| it.known == known) {
            // What commands could read is no secret, wherever they move it.
            (Owner::Command, known, None)
        } else {
            (if is_output { Owner::UsersBuild } else { Owner::User }, None, Some(self.index))
        };
        Finding { path: self.path.into(), name: self.name, owner, changed, index, known }
    }

    /// Such a file is left alone, since a mount over it would keep a build from cleaning its folder.
    /// The exception is a `.env` near the top, which the user may fill in while a server watches it.
    fn holds_no_secret(&self, paths: &Paths, content: Option<&[u8]>) -> bool {
        let Some(kind) = kind_of(self.name.as_ref()) else { return true };
        let is_dotenv = self.name == ".env" || self.name.as_encoded_bytes().starts_with(b".env.");
        let depth = self.path.strip_prefix(&paths.roots.project).map_or(0, |it| it.iter().count());
        if is_dotenv
            && depth <= NEAR + 1
            && !content.is_some_and(|it| contains_placeholder(it) && kind.is_harmless(it))
        {
            return false;
        }
        match content {
            Some(content) => kind.is_harmless(content),
            None => kind == FileKind::Key && self.status.len() > MAX_FILE,
        }
    }

    /// A command can `git add` the copy that it is shown, but cannot know the real file's mtime.
    fn is_tracked(&self, paths: &Paths, was_users: bool) -> bool {
        let Some(repository) = &self.repository else { return false };
        let added = pari_git::tracked(repository, &lossy(self.path.clone()), &paths.view());
        added.is_some_and(|added| !was_users || self.status.modified().is_ok_and(|it| it == added))
    }
}

/// The index entries for these files and in their output folders, with one pass over each repository's index.
fn staged_files(paths: &Paths, files: &[Changed]) -> BTreeMap<PathBuf, Staged> {
    let mut by_repository = BTreeMap::new();
    for file in files {
        if let Some(repository) = &file.repository {
            let (_, within) =
                by_repository.entry(&repository.git_dir).or_insert((repository, Vec::new()));
            within.push(file.output_folder.as_deref().unwrap_or(&file.path));
        }
    }
    let view = paths.view();
    by_repository
        .values()
        .flat_map(|(repository, within)| pari_git::staged_within(repository, within, &view))
        .collect()
}

fn index_stamp(index: &Path) -> Stamp {
    index.metadata().map_or(0, |status| changed_at(&status))
}

/// The content of the version of a regular file whose ctime is `changed`.
fn read_version(path: &Path, changed: Stamp) -> Option<Vec<u8>> {
    // Opening a FIFO would use up what its writer has for one reader.
    path.symlink_metadata().ok().filter(Metadata::is_file)?;
    let content = read_regular(CWD, path, Symlinks::Refuse, MAX_FILE).ok()?;
    (changed_at(&path.symlink_metadata().ok()?) == changed).then_some(content)
}

/// An empty file has no digest, as it is yet to be filled in.
fn digest(content: &[u8]) -> Option<[u8; 32]> {
    if content.is_empty() { None } else { Some(Sha256::digest(content).into()) }
}

/// The finding for a file that a command wrote, unless it was the user's when that command began.
pub(crate) fn made(path: &Path, before: &[Finding]) -> Option<Finding> {
    kind_of(path)?;
    if find(before, path).is_some_and(Finding::is_users) {
        return None;
    }
    let status = path.symlink_metadata().ok().filter(|status| !status.is_dir())?;
    Some(Finding::of_command(path, &status))
}
