//! One watched place: how it is scanned, judged and mended.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::checkout::Index;
use crate::mend::{Mender, is_linked};
use crate::snapshot::{Folder, Item, Role, Scanner, Snapshot};
use crate::{Allowed, Outcome, Purpose, SetAside, Why, git, settings};

/// Putting one thing back can uncover another, such as a link whose target was changed too.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Settings,
    GitDir,
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Subject {
    kind: Kind,
    /// Without links.
    root: Utf8PathBuf,
}

/// What the running commands may change, taken together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Permit {
    pub(crate) allowed: Allowed,
    pub(crate) purposes: Vec<Purpose>,
    pub(crate) git_dirs: Vec<Utf8PathBuf>,
    pub(crate) work_trees: Vec<Utf8PathBuf>,
    /// What they cannot write, so that a change there is the user's.
    pub(crate) frozen: Vec<settings::Frozen>,
    pub(crate) index: Option<Index>,
    /// Whether the command's processes can outlive its guard.
    pub(crate) lasts: bool,
}

impl Permit {
    pub(crate) fn for_git(subjects: &[Subject], purpose: Purpose) -> Self {
        let roots = |kind| {
            subjects
                .iter()
                .filter(|subject| subject.kind == kind)
                .map(|it| it.root.clone())
                .collect()
        };
        let (git_dirs, work_trees) = (roots(Kind::GitDir), roots(Kind::Pointer));
        Self { purposes: vec![purpose], git_dirs, work_trees, ..Self::default() }
    }

    pub(crate) fn with(mut self, other: Self) -> Self {
        self.allowed = self.allowed.max(other.allowed);
        self.purposes.extend(other.purposes);
        self.git_dirs.extend(other.git_dirs);
        self.work_trees.extend(other.work_trees);
        self.frozen.retain(|place| other.frozen.contains(place));
        self.index = other.index.filter(|index| self.index.as_ref() == Some(index));
        self
    }
}

/// A path that is new, or differs from what was accepted.
pub(crate) struct Change<'a> {
    pub(crate) root: &'a Utf8Path,
    pub(crate) path: &'a Path,
    pub(crate) old: Option<&'a Item>,
    pub(crate) new: &'a Item,
    pub(crate) permit: &'a Permit,
}

impl Change<'_> {
    pub(crate) fn old_content(&self) -> &[u8] {
        self.old.and_then(Item::content).unwrap_or_default()
    }
}

/// A change that must not stay.
pub(crate) struct Offence {
    pub(crate) why: Why,
    /// The file without its harmful lines. None if all of it has to go.
    pub(crate) mended: Option<Vec<u8>>,
}

impl Offence {
    fn may_be_checked_out(&self) -> bool {
        matches!(self.why, Why::RunsProgram(_))
    }
}

impl From<Why> for Offence {
    fn from(why: Why) -> Self {
        Self { why, mended: None }
    }
}

impl Subject {
    pub(crate) fn settings(project: Utf8PathBuf) -> Self {
        Self::new(Kind::Settings, project)
    }

    pub(crate) fn git_dir(git_dir: Utf8PathBuf) -> Self {
        Self::new(Kind::GitDir, git_dir)
    }

    pub(crate) fn pointer(work_tree: Utf8PathBuf) -> Self {
        Self::new(Kind::Pointer, work_tree)
    }

    fn new(kind: Kind, root: Utf8PathBuf) -> Self {
        let has_links = matches!(open_root(&root), Err(Errno::LOOP));
        let real = |above: &Utf8Path| {
            Some(above.canonicalize_utf8().ok()?.join(root.strip_prefix(above).ok()?))
        };
        let real = has_links.then(|| root.ancestors().find_map(real)).flatten();
        Self { kind, root: real.unwrap_or(root).components().collect() }
    }

    pub(crate) fn scan(&self) -> io::Result<Snapshot> {
        Ok(self.open()?.map(|root| self.scan_in(&root)).unwrap_or_default())
    }

    /// Undoes what `permit` does not cover. Returns what is there afterwards, if all of it may stay.
    pub(crate) fn settle(
        &self,
        accepted: &Snapshot,
        permit: &Permit,
        state_dir: &Utf8Path,
        found: &mut Vec<SetAside>,
    ) -> io::Result<Option<Snapshot>> {
        let Some(root) = self.open()? else { return Ok(Some(Snapshot::new())) };
        let mender = Mender::new(&root, &self.root, state_dir, accepted);
        for round in 1.. {
            let now = self.scan_after_checkout(&root, accepted, permit);
            let mut offences = self.offences(accepted, &now, permit);
            offences.retain(|(path, offence)| {
                let index = permit.index.as_ref().filter(|_| offence.may_be_checked_out());
                let (file, item) = (self.root.as_std_path().join(path), now.get(path.as_os_str()));
                !index.zip(item).is_some_and(|(index, item)| index.explains(&file, item))
            });
            if offences.is_empty() {
                return Ok(Some(now));
            }
            let mut handled: Vec<&Path> = Vec::new();
            let mut failed = false;
            for (path, Offence { why, mended }) in offences {
                let path = first_obstacle(path, &now);
                if handled.last().is_some_and(|above| path.starts_with(above)) {
                    continue;
                }
                handled.push(path);
                let outcome = match round {
                    ..=MAX_ROUNDS => mender.undo(path, now.get(path.as_os_str()), mended),
                    _ => Err(io::Error::other("it keeps changing")),
                };
                failed |= outcome.is_err();
                let outcome = outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()));
                found.push(SetAside { path: self.root.as_std_path().join(path), why, outcome });
            }
            if failed {
                break;
            }
        }
        Ok(None)
    }

    pub(crate) fn offences<'a>(
        &self,
        accepted: &'a Snapshot,
        now: &'a Snapshot,
        permit: &Permit,
    ) -> Vec<(&'a Path, Offence)> {
        let judge = |(path, new): (&'a std::ffi::OsString, &Item)| {
            let (path, old) = (Path::new(path), accepted.get(path));
            let change = Change { root: &self.root, path, old, new, permit };
            let offence = match self.kind {
                _ if old == Some(new) => None,
                Kind::Settings => settings::judge(&change).map(Offence::from),
                Kind::GitDir | Kind::Pointer => git::judge(&change),
            };
            Some((path, offence?))
        };
        let mut offences: Vec<_> = now.iter().filter_map(judge).collect();
        if self.kind == Kind::Settings && permit.allowed < Allowed::Anything {
            let lost = settings::lost_hooks(accepted, now);
            offences.extend(lost.map(|path| (path, Why::SwitchesOff(Vec::new()).into())));
        }
        offences.retain(|(path, _)| {
            let is_frozen = permit.frozen.iter().any(|place| place.holds(&self.root, path));
            !is_frozen || is_linked(path, now) || is_linked(path, accepted)
        });
        offences.sort_by_key(|&(path, _)| path);
        offences
    }

    /// None if the folder is gone, or has become a link.
    fn open(&self) -> io::Result<Option<Folder>> {
        match open_root(&self.root) {
            Ok(file) => Ok(Some(Folder { file, path: OsStr::new("").into() })),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            Err(errno) => Err(io::Error::other(format!("cannot check {}: {errno}", self.root))),
        }
    }

    /// Waits for git, if its index may yet explain all that is amiss.
    fn scan_after_checkout(&self, root: &Folder, accepted: &Snapshot, permit: &Permit) -> Snapshot {
        loop {
            let now = self.scan_in(root);
            let may_be_explained = || {
                let offences = self.offences(accepted, &now, permit);
                !offences.is_empty() && offences.iter().all(|(_, it)| it.may_be_checked_out())
            };
            if !(permit.index.as_ref().is_some_and(Index::is_due) && may_be_explained()) {
                return now;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn scan_in(&self, root: &Folder) -> Snapshot {
        // A hook that links to a script in the work tree is the user's choice, whatever it says.
        let mut scanner = Scanner::new(root, self.kind == Kind::Settings);
        match self.kind {
            Kind::Settings => settings::scan(&mut scanner, root),
            Kind::GitDir => git::scan(&mut scanner, root),
            Kind::Pointer => drop(scanner.visit(root, ".git", Role::Pointer)),
        }
        scanner.snapshot
    }
}

fn open_root(root: &Utf8Path) -> Result<std::fs::File, Errno> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    openat2(CWD, root.as_str(), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).map(Into::into)
}

/// The first link or file on the way to `path`, else `path`. Nothing is moved through a link.
fn first_obstacle<'a>(path: &'a Path, now: &Snapshot) -> &'a Path {
    let is_obstacle =
        |above: &&Path| now.get(above.as_os_str()).is_some_and(|it| !it.is_plain_folder());
    path.ancestors().filter(is_obstacle).last().unwrap_or(path)
}
