//! One guarded folder: how it is scanned, judged and mended.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::{CWD, open_no_symlinks};
use rustix::fs::OFlags;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::change::{Change, Offence, Permit};
use crate::lease::Watch;
use crate::mend::{Destination, Mender};
use crate::report::{Outcome, SetAside, Why};
use crate::snapshot::{Folder, Item, Role, Scanner, Snapshot};
use crate::{git, settings};

/// Putting one thing back can uncover another, such as a symlink whose target was changed too.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Kind {
    Settings,
    GitDir,
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Subject {
    kind: Kind,
    /// Without symlinks.
    root: Utf8PathBuf,
    /// For settings: the scripts and folders of hooks that the host runs, relative to `root`.
    host_run: Vec<String>,
}

/// Each offence with its path, sorted by that.
pub(crate) type Offences<'a> = Vec<(&'a Path, Offence)>;

impl Subject {
    pub(crate) fn settings(folder: Utf8PathBuf, host_run: &[String]) -> Self {
        Self { host_run: host_run.to_vec(), ..Self::new(Kind::Settings, folder) }
    }

    pub(crate) fn git_dir(git_dir: Utf8PathBuf) -> Self {
        Self::new(Kind::GitDir, git_dir)
    }

    pub(crate) fn pointer(work_tree: Utf8PathBuf) -> Self {
        Self::new(Kind::Pointer, work_tree)
    }

    pub(crate) fn all_of(watch: &Watch) -> Vec<Self> {
        let pointers = watch.work_trees.iter().cloned().map(Self::pointer);
        pointers.chain(watch.git_dirs.iter().cloned().map(Self::git_dir)).collect()
    }

    fn new(kind: Kind, root: Utf8PathBuf) -> Self {
        let mut real = None;
        if matches!(open_root(&root), Err(Errno::LOOP)) {
            real = root.ancestors().find_map(|above| {
                Some(above.canonicalize_utf8().ok()?.join(root.strip_prefix(above).ok()?))
            });
        }
        Self { kind, root: real.unwrap_or(root).components().collect(), host_run: Vec::new() }
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Lets `permit` cover this folder.
    pub(crate) fn add_to(&self, permit: &mut Permit) {
        match self.kind {
            Kind::GitDir => permit.git_dirs.push(self.root.clone()),
            Kind::Pointer => permit.work_trees.push(self.root.clone()),
            Kind::Settings => {}
        }
    }

    pub(crate) fn scan(&self) -> io::Result<Snapshot> {
        Ok(self.open()?.map(|root| self.scan_in(&root)).unwrap_or_default())
    }

    /// Takes what `permit` does not cover out of effect, less the offences that `excuse` removes from
    /// the list. Returns what is there afterwards, unless something could not be mended.
    pub(crate) fn settle(
        &self,
        accepted: &Snapshot,
        permit: &Permit,
        state_dir: &Utf8Path,
        found: &mut Vec<SetAside>,
        mut excuse: impl FnMut(&mut Offences<'_>, &Snapshot),
    ) -> io::Result<Option<Snapshot>> {
        let Some(root) = self.open()? else { return Ok(Some(Snapshot::new())) };
        // Settings may be the user's own work, so they stay where the user will see them.
        let destination = if self.kind == Kind::Settings {
            Destination::Beside
        } else {
            Destination::StateFolder
        };
        let mender =
            Mender { root: &root, root_path: &self.root, state_dir, accepted, destination };
        for round in 1.. {
            let now = self.scan_in(&root);
            let mut offences = self.offences(accepted, &now, permit);
            excuse(&mut offences, &now);
            if offences.is_empty() {
                return Ok(Some(now));
            }
            let mut last_handled: Option<&Path> = None;
            let mut has_failed = false;
            for (path, Offence { why, mended }) in offences {
                let path = first_obstacle(path, &now);
                if last_handled.is_some_and(|above| path.starts_with(above)) {
                    continue;
                }
                last_handled = Some(path);
                let outcome = match round {
                    ..=MAX_ROUNDS => mender.undo(path, now.get(path.as_os_str()), mended),
                    _ => Err(io::Error::other("it keeps changing")),
                };
                has_failed |= outcome.is_err();
                let outcome = outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()));
                let set_aside = SetAside { path: self.root.as_std_path().join(path), why, outcome };
                log::debug!("{set_aside}");
                found.push(set_aside);
            }
            if has_failed {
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
    ) -> Offences<'a> {
        let judge = |(path, new): (&'a OsString, &Item)| {
            let old = accepted.get(path);
            let change = Change { root: &self.root, path: path.as_ref(), old, new, permit };
            let offence = match self.kind {
                _ if old == Some(new) => None,
                Kind::Settings => settings::judge(&change).map(Offence::from),
                Kind::GitDir | Kind::Pointer => git::judge(&change),
            };
            Some((Path::new(path), offence?))
        };
        let mut offences: Vec<_> = now.iter().filter_map(judge).collect();
        if self.kind == Kind::Settings {
            let lost = settings::lost_hooks(accepted, now);
            offences.extend(lost.map(|path| (path, Why::SwitchesOff(Vec::new()).into())));
        }
        offences.sort_by_key(|&(path, _)| path);
        offences
    }

    /// `None` if the folder is gone, or has become a symlink.
    fn open(&self) -> io::Result<Option<Folder>> {
        match open_root(&self.root) {
            Ok(file) => Ok(Some(Folder { file, path: OsString::new() })),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            Err(errno) => Err(io::Error::other(format!("cannot check {}: {errno}", self.root))),
        }
    }

    fn scan_in(&self, root: &Folder) -> Snapshot {
        // A hook that is a symlink to a script in the work tree is the user's choice, whatever it says.
        let mut scanner = Scanner::new(root, self.kind == Kind::Settings);
        match self.kind {
            Kind::Settings => settings::scan(&mut scanner, root, &self.host_run),
            Kind::GitDir => git::scan(&mut scanner, root),
            Kind::Pointer => drop(scanner.visit(root, ".git", Role::Pointer)),
        }
        scanner.snapshot
    }
}

fn open_root(root: &Utf8Path) -> Result<std::fs::File, Errno> {
    open_no_symlinks(CWD, root, OFlags::PATH | OFlags::DIRECTORY).map(Into::into)
}

/// The first symlink or file on the way to `path`, else `path`. Nothing is moved through a symlink.
fn first_obstacle<'a>(path: &'a Path, now: &Snapshot) -> &'a Path {
    let is_obstacle =
        |above: &&Path| now.get(above.as_os_str()).is_some_and(|it| !it.is_plain_folder());
    path.ancestors().filter(is_obstacle).last().unwrap_or(path)
}
