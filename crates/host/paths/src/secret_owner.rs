//! Whose a file is that may hold secrets: the user's, the repository's or a command's.
//!
//! Only the user's are redacted. Each finding is kept with the file's ctime, so an unchanged file
//! costs one `stat` for each command. One of the user's costs none if the monitor knows its content.

mod changed;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use camino::Utf8Path;
use pari_git::MAX_FILE;
use pari_grant::Place;
use pari_os::{CWD, Symlinks, name_of, read_regular};
use pari_secrets::FileKind;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::changed::{Changed, staged_files};
use crate::notable::NotablePath;
use crate::paths::Paths;
use crate::remembered_copy::{Origin, RememberedCopy};
use crate::roots::Roots;
use crate::secret_file::{has_generic_name, kind_of};
use crate::seen_tokens::SeenTokens;
use crate::stamp::{Stamp, changed_at};

/// Folders of other people's packages, whose keys are test data. An install has to remove them.
const DEPENDENCIES: &[&str] = &["node_modules", "site-packages", ".tox"];

/// A file that may hold secrets, and whose it was found to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// With its symlinks resolved.
    #[serde(with = "pari_os::path_bytes")]
    pub(crate) path: OsString,
    /// The name that gives it its kind: its own, or that of a symlink to it.
    #[serde(with = "pari_os::path_bytes")]
    name: OsString,
    owner: Owner,
    /// The file's ctime. The finding holds until that moves.
    changed: Stamp,
    /// The git index or the ignore files that the finding depends on, each with its ctime.
    sources: Vec<(OsString, Stamp)>,
    /// A digest of the content, if commands could read that.
    known: Option<[u8; 32]>,
    /// What git held of a tracked file when the user added a secret to it.
    pub(crate) committed: Option<Vec<u8>>,
    /// What commands were last shown of one of the user's files.
    pub(crate) copy: Option<RememberedCopy>,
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
    pub(crate) fn of_command(path: &Path, status: &Metadata, seen: &mut SeenTokens) -> Self {
        let changed = changed_at(status);
        let content = read_version(path, changed);
        seen.add(content.as_deref());
        Self {
            path: path.into(),
            name: path.file_name().unwrap_or_default().into(),
            owner: Owner::Command,
            changed,
            sources: Vec::new(),
            known: content.as_deref().and_then(digest),
            committed: None,
            copy: None,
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

    fn is_generic(&self) -> bool {
        has_generic_name(&self.name)
    }

    /// Whether it also holds for a symlink of this `name`. One called `.env` asks for more care than
    /// a target called `local.sh`.
    fn holds_for(&self, name: &Path) -> bool {
        self.is_users() || !self.is_generic() || name.file_name().is_some_and(has_generic_name)
    }

    pub(crate) fn has_copy_from(&self, origin: Origin) -> bool {
        self.copy.as_ref().is_some_and(|copy| copy.origin == origin)
    }

    /// Whether it was made for the file's own name, and not for that of a symlink.
    pub(crate) fn is_by_own_name(&self) -> bool {
        self.name == name_of(self.path.as_ref())
    }

    fn is_current<'a>(&'a self, status: &Metadata, stamps: &mut Stamps<'a>) -> bool {
        self.changed == changed_at(status) && self.has_same_sources(stamps)
    }

    fn has_same_sources<'a>(&'a self, stamps: &mut Stamps<'a>) -> bool {
        self.sources.iter().all(|(source, changed)| {
            stamps.entry(source).or_insert_with(|| stamp_of(source.as_ref())) == changed
        })
    }
}

/// The ctimes that have been read so far, since many files share one index.
type Stamps<'a> = BTreeMap<&'a OsStr, Stamp>;

/// The finding for `path` among `findings`, which are sorted by path.
pub(crate) fn find<'a>(findings: &'a [Arc<Finding>], path: &Path) -> Option<&'a Arc<Finding>> {
    findings.get(findings.binary_search_by(|it| it.path.as_os_str().cmp(path.as_os_str())).ok()?)
}

/// Judges the files among `found` that may hold secrets, and those around the project.
pub(crate) fn judge_project(
    paths: &Paths,
    found: &[NotablePath],
    earlier: &[Arc<Finding>],
    cache: &Utf8Path,
) -> Vec<Arc<Finding>> {
    let mut unchanged = Vec::new();
    let mut names = Vec::new();
    let mut stamps = Stamps::new();
    for NotablePath { path, blob } in found {
        // Only the user's files have copies, and what was the user's stays so while its content does.
        if let Some(before) = find(earlier, path)
            && before.copy.as_ref().is_some_and(|copy| Some(copy.origin.blob) == *blob)
            && before.has_same_sources(&mut stamps)
        {
            unchanged.push(before.clone());
        } else if kind_of(path).is_some() {
            names.push(path.clone());
        }
    }
    names.extend(around(&paths.roots).into_iter().filter(|path| kind_of(path).is_some()));
    // A file that a command made may lie where the scan does not look, or has not looked yet.
    let made = earlier.iter().filter(|file| file.owner == Owner::Command);
    names.extend(made.map(|file| PathBuf::from(&file.path)));
    unchanged.extend(judge(paths, names, earlier, cache));
    strictest_for_each_path(unchanged)
}

/// The findings for what these names lead to, sorted by path.
pub(crate) fn judge(
    paths: &Paths,
    names: Vec<PathBuf>,
    earlier: &[Arc<Finding>],
    cache: &Utf8Path,
) -> Vec<Arc<Finding>> {
    let mut findings = Vec::new();
    let mut changed = Vec::new();
    let mut stamps = Stamps::new();
    for name in names.into_iter().filter(|name| !is_in_dependency(&paths.roots, name)) {
        // Most names are no symlink and have not changed, which one `lstat` tells. A user's file gets
        // a mount, so its folder must not have become a symlink either.
        if let Some(before) = find(earlier, &name)
            && !before.is_users()
            && name
                .symlink_metadata()
                .is_ok_and(|status| status.is_file() && before.is_current(&status, &mut stamps))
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
            Ok(status) => match before {
                Some(before)
                    if before.is_current(&status, &mut stamps) && before.holds_for(&name) =>
                {
                    findings.push(before.clone());
                }
                _ => {
                    changed.push(Changed::new(paths, &name, path, status, before.map(Arc::as_ref)))
                }
            },
            // Behind a locked folder it is still what it was.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                findings.extend(before.cloned())
            }
            Err(_) => {}
        }
    }
    let staged = staged_files(paths, &changed);
    let mut seen = SeenTokens::new(cache);
    seen.add(changed.iter().filter_map(|file| file.staged_content(&staged)));
    findings
        .extend(changed.into_iter().map(|file| file.judge(paths, &staged, earlier, &seen).into()));
    strictest_for_each_path(findings)
}

/// Sorts by path. Several names can lead to one file.
fn strictest_for_each_path(mut findings: Vec<Arc<Finding>>) -> Vec<Arc<Finding>> {
    findings.sort_by(|one, other| {
        let laxity = |finding: &Finding| (!finding.is_users(), finding.is_generic());
        one.path.cmp(&other.path).then_with(|| laxity(one).cmp(&laxity(other)))
    });
    findings.dedup_by(|one, other| one.path == other.path);
    findings
}

fn is_in_dependency(roots: &Roots, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(&roots.project) else { return false };
    let may_be_vendored = kind_of(path).is_some_and(|it| it == FileKind::Key || it.is_generic());
    inside.iter().any(|name| {
        DEPENDENCIES.iter().any(|it| name == *it) || (may_be_vendored && name == "vendor")
    })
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

fn stamp_of(source: &Path) -> Stamp {
    source.metadata().map_or(0, |status| changed_at(&status))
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
pub(crate) fn made(path: &Path, before: &[Arc<Finding>], seen: &mut SeenTokens) -> Option<Finding> {
    kind_of(path)?;
    if find(before, path).is_some_and(|it| it.is_users()) {
        return None;
    }
    let status = path.symlink_metadata().ok().filter(|status| !status.is_dir())?;
    Some(Finding::of_command(path, &status, seen))
}
