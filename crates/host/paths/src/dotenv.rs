//! Which `.env` files hold the user's secrets.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use pari_git::Repository;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::paths::Paths;
use crate::roots::Roots;
use crate::scan::{Stamp, stamp};
use crate::text::lossy;

/// Words in a name that mark a file as one to copy from.
const TEMPLATES: &[&str] = &["example", "sample", "template", "tmpl", "dist", "defaults", "schema"];

/// Whether a file of this name is hidden, unless git tracks it or a command made it.
pub fn is_dotenv(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let is_template = |word: &[u8]| {
        TEMPLATES.iter().any(|template| word.eq_ignore_ascii_case(template.as_bytes()))
    };
    (name == b".env" || name.starts_with(b".env."))
        && !name.split(|&byte| byte == b'.').any(is_template)
}

/// A `.env` file, and whose it was found to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dotenv {
    /// With its links followed.
    pub(crate) path: OsString,
    owner: Owner,
    /// When the file and its repository's index had last changed. The finding holds until they do.
    changed: Stamp,
    index_changed: Stamp,
    /// A digest of the content, if commands could read that.
    known: Option<[u8; 32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Owner {
    User,
    Repository,
    Command,
}

impl Dotenv {
    pub(crate) fn of_command(path: &Path, status: &std::fs::Metadata) -> Self {
        let changed = stamp(status.ctime(), status.ctime_nsec());
        let known = content(path, changed).as_deref().map(digest);
        Self { path: path.into(), owner: Owner::Command, changed, index_changed: 0, known }
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.owner == Owner::User
    }
}

pub(crate) fn judge(
    paths: &Paths,
    found: impl Iterator<Item = PathBuf>,
    earlier: &[Dotenv],
) -> Vec<Dotenv> {
    let named =
        found.chain(around(&paths.roots)).filter(|path| path.file_name().is_some_and(is_dotenv));
    let mut files: Vec<_> =
        named.filter_map(|path| judge_one(paths, paths.follow(&path).real, earlier)).collect();
    // What was made below the near folders is not found, and is remembered until it changes.
    let made = earlier.iter().filter(|file| file.owner == Owner::Command);
    let made = made.filter_map(|file| judge_one(paths, file.path.clone().into(), earlier));
    files.extend(made.filter(|file| file.owner == Owner::Command));
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files.dedup();
    files
}

/// What lies at the top of the main work tree and of those around the project. Changing into a
/// submodule or a linked work tree must not bring their secrets into view.
fn around(roots: &Roots) -> impl Iterator<Item = PathBuf> {
    let outer = roots.project.ancestors().skip(1).map(|folder| folder.join(".git"));
    let git = outer.chain(roots.git.iter().cloned()).filter(|git| git.ends_with(".git"));
    git.filter_map(|git| {
        let top =
            git.parent().filter(|top| *top != roots.project && !roots.home.starts_with(top))?;
        git.symlink_metadata().and_then(|_| top.read_dir()).ok()
    })
    .flatten()
    .filter_map(|entry| Some(entry.ok()?.path()))
}

pub(crate) fn judge_one(paths: &Paths, path: PathBuf, all_earlier: &[Dotenv]) -> Option<Dotenv> {
    let earlier = all_earlier.iter().find(|file| file.path == path);
    let status = match path.symlink_metadata() {
        Ok(status) => Some(status).filter(|status| status.is_file() && !paths.is_private(&path))?,
        // Behind a locked folder it is still what it was.
        Err(error) => {
            return earlier
                .filter(|_| error.kind() == std::io::ErrorKind::PermissionDenied)
                .cloned();
        }
    };
    let changed = stamp(status.ctime(), status.ctime_nsec());
    let (text, view) = (lossy(path.clone()), paths.view());
    let repository = Repository::discover(text.parent()?, &view);
    let index = repository
        .as_ref()
        .and_then(|repository| view(&repository.git_dir.join("index")).metadata().ok());
    let index_changed = index.map_or(0, |index| stamp(index.ctime(), index.ctime_nsec()));

    let unchanged = |file: &&Dotenv| {
        file.changed == changed
            && (file.owner == Owner::Command || file.index_changed == index_changed)
    };
    if let Some(file) = earlier.filter(unchanged) {
        return Some(file.clone());
    }
    // A command can `git add` a file that is hidden from it, but cannot know the real file's time.
    let was_hidden = earlier.is_some_and(Dotenv::is_hidden);
    let repository = repository.filter(|repository| {
        let added = pari_git::tracked(repository, &text, &view);
        added.is_some_and(|added| !was_hidden || status.modified().is_ok_and(|it| it == added))
    });
    // What commands could read is no secret, wherever they move it and whatever git says of it.
    let content = content(&path, changed);
    let known = content.as_deref().map(digest);
    let was_known = known.is_some() && all_earlier.iter().any(|it| it.known == known);
    let (owner, known) = match repository {
        // A rule may hide a tracked file, but not what git has of it.
        Some(repository) => {
            let is_staged = |it: &Vec<u8>| pari_git::is_staged(&repository, &text, it, &view);
            (Owner::Repository, known.filter(|_| content.iter().any(is_staged)))
        }
        None if was_known && !was_hidden => (Owner::Command, known),
        None => (Owner::User, None),
    };
    Some(Dotenv { path: path.into(), owner, changed, index_changed, known })
}

/// Of the version of a file that was last `changed` then. An empty one is yet to be filled in.
fn content(path: &Path, changed: Stamp) -> Option<Vec<u8>> {
    let content = pari_git::read_file(&lossy(path.into())).ok().filter(|it| !it.is_empty())?;
    let status = path.symlink_metadata().ok()?;
    (stamp(status.ctime(), status.ctime_nsec()) == changed).then_some(content)
}

fn digest(content: &[u8]) -> [u8; 32] {
    Sha256::digest(content).into()
}

/// The record for a file that a command wrote, unless it was the user's when that command began.
pub(crate) fn made(path: &Path, before: &[Dotenv]) -> Option<Dotenv> {
    let was_hidden = before.iter().any(|file| file.is_hidden() && file.path == path);
    let status = path.symlink_metadata().ok().filter(|status| status.is_file())?;
    (!was_hidden && path.file_name().is_some_and(is_dotenv))
        .then(|| Dotenv::of_command(path, &status))
}
