//! Which changes to agents' settings stay, in any folder of the project.
//!
//! A harmful change stays if no sandboxed process can have made it, or if it was approved. One that
//! a git write made to a tracked file waits for a person. Any other is held back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::{CWD, open_no_symlinks};
use rustix::fs::{OFlags, renameat};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::change::Permit;
use crate::checkout::Index;
use crate::lease::Allowed;
use crate::mend::clear_away;
use crate::mounted::Mounted;
use crate::report::{Outcome, SetAside, Unapproved, Why};
use crate::snapshot::{HELD, Item, Role, Snapshot};
use crate::subject::Subject;

/// What is going on around one folder's settings.
pub struct Surroundings<'a> {
    /// Whether a sandboxed process that can write the folder may have run since the last review.
    pub is_exposed: bool,
    /// Whether the folder is the project or a further root, where clients are started.
    pub is_root: bool,
    /// The git folder of the project's repository, which only a git write can change.
    pub own_git: Option<&'a Utf8Path>,
    /// The files that a file tool has been approved to write.
    pub approved: &'a [PathBuf],
    /// Says whether all that has happened to this name since the last review is a rename onto it.
    pub was_renamed_over: &'a mut dyn FnMut(&Path) -> bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Guarded {
    accepted: Snapshot,
    mounted: Vec<Mounted>,
    /// The scripts and folders of hooks that the host runs, relative to the folder.
    host_run: Vec<String>,
}

/// What the running commands, or a person, allow of one review.
#[derive(Clone, Copy, Default)]
pub(crate) struct Terms {
    pub(crate) allowed: Allowed,
    /// Whether a command is running whose purpose is to install hooks.
    pub(crate) installs_hooks: bool,
    /// Whether a person has refused what git writes have changed.
    pub(crate) is_refused: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SettingsGuard {
    folders: BTreeMap<Utf8PathBuf, Guarded>,
    /// A digest of each version that was ever accepted.
    had_before: BTreeSet<[u8; 16]>,
    /// Each path that has a held version beside it, and the digest of that if it is a file.
    held: BTreeMap<Utf8PathBuf, Option<[u8; 16]>>,
    /// What the running git writes have changed, by folder.
    #[serde(skip)]
    unapproved: BTreeMap<Utf8PathBuf, Vec<Unapproved>>,
    #[serde(skip)]
    pub(crate) has_changed: bool,
}

impl SettingsGuard {
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Utf8Path> {
        self.folders.keys().map(Utf8PathBuf::as_path)
    }

    pub(crate) fn unapproved(&self) -> impl Iterator<Item = (&Utf8Path, &Unapproved)> {
        self.unapproved.iter().flat_map(|(folder, all)| all.iter().map(|it| (folder.as_path(), it)))
    }

    pub(crate) fn review(
        &mut self,
        folder: &Utf8Path,
        terms: Terms,
        around: &mut Surroundings<'_>,
        state_dir: &Utf8Path,
        found: &mut Vec<SetAside>,
    ) -> io::Result<()> {
        let mut guarded = self.folders.get(folder).cloned().unwrap_or_default();
        let subject = Subject::settings(folder.into(), &guarded.host_run);
        self.unapproved.remove(folder);
        if !around.is_exposed {
            guarded.mounted = Mounted::all_in(folder, &guarded.host_run);
            guarded.accepted = subject.scan()?;
        } else if terms.allowed == Allowed::Anything {
            guarded.accepted = subject.scan()?;
        } else {
            let Guarded { accepted, mounted, .. } = &mut guarded;
            let mut unapproved = Vec::new();
            let first_new = found.len();
            let settled = subject.settle(
                accepted,
                &Permit::default(),
                state_dir,
                found,
                |offences, now| {
                    // Checked after the scan, so that what was scanned is covered by the check.
                    mounted.retain_mut(|it| it.lasts(folder, around.was_renamed_over));
                    unapproved.clear();
                    let index = if offences.is_empty() { None } else { Index::around(folder) };
                    let case =
                        Case { guard: self, folder, terms, around, index, mounted, accepted, now };
                    offences.retain(|(path, offence)| match case.verdict(path, &offence.why) {
                        Verdict::Stays => false,
                        Verdict::Waits if !terms.is_refused => {
                            unapproved.push(Unapproved {
                                path: folder.as_std_path().join(path),
                                why: offence.why.clone(),
                            });
                            false
                        }
                        Verdict::Waits | Verdict::Goes => true,
                    });
                },
            )?;
            self.note_held(&found[first_new..]);
            if !unapproved.is_empty() {
                self.unapproved.insert(folder.into(), unapproved);
            } else if let Some(now) = settled {
                *accepted = now;
            }
        }
        self.remember(folder, guarded, around.is_root);
        Ok(())
    }

    pub(crate) fn host_run(&self, folder: &Utf8Path) -> &[String] {
        self.folders.get(folder).map_or(&[], |guarded| &guarded.host_run)
    }

    /// What is newly listed is accepted as it is, since accepted settings have named it.
    pub(crate) fn set_host_run(
        &mut self,
        root: &Utf8Path,
        host_run: Vec<String>,
    ) -> io::Result<()> {
        let mut guarded = self.folders.get(root).cloned().unwrap_or_default();
        let covered = Subject::settings(root.into(), &guarded.host_run).scan()?;
        let now = Subject::settings(root.into(), &host_run).scan()?;
        guarded.accepted.extend(now.into_iter().filter(|(path, _)| !covered.contains_key(path)));
        guarded.host_run = host_run;
        self.remember(root, guarded, true);
        Ok(())
    }

    /// The paths whose held version is still there.
    pub(crate) fn held(&self) -> impl Iterator<Item = &Utf8Path> {
        self.held
            .keys()
            .map(Utf8PathBuf::as_path)
            .filter(|path| held_name(path).symlink_metadata().is_ok())
    }

    /// Puts the held version of `path` back. What is there now goes to the state folder.
    pub(crate) fn release(&mut self, path: &Utf8Path, state_dir: &Utf8Path) -> io::Result<()> {
        let held = held_name(path);
        self.has_changed = true;
        // Commands can write a held file, so the user would be accepting something that they never saw.
        if self.held.remove(path) != Some(file_digest(&held)) {
            return Err(io::Error::other(
                "it has changed since it was held; check it, and rename it yourself",
            ));
        }
        let (Some(parent), Some(name), Some(held)) =
            (path.parent(), path.file_name(), held.file_name())
        else {
            return Ok(());
        };
        let parent = open_no_symlinks(CWD, parent, OFlags::PATH | OFlags::DIRECTORY)?.into();
        if path.symlink_metadata().is_ok() {
            clear_away(&parent, name.as_ref(), state_dir)?;
        }
        Ok(renameat(&parent, held, &parent, name)?)
    }

    fn note_held(&mut self, found: &[SetAside]) {
        for SetAside { path, outcome, .. } in found {
            if let (Outcome::Held(_), Some(path)) = (outcome, Utf8Path::from_path(path)) {
                self.held.insert(path.into(), file_digest(&held_name(path)));
                self.has_changed = true;
            }
        }
    }

    fn remember(&mut self, folder: &Utf8Path, guarded: Guarded, is_root: bool) {
        if *self.folders.get(folder).unwrap_or(&Guarded::default()) == guarded {
            return;
        }
        self.has_changed = true;
        for (path, item) in &guarded.accepted {
            self.had_before.insert(version(path.as_ref(), item, false));
            self.had_before.insert(version(path.as_ref(), item, is_root));
        }
        if guarded == Guarded::default() {
            self.folders.remove(folder);
        } else {
            self.folders.insert(folder.into(), guarded);
        }
    }
}

enum Verdict {
    Stays,
    /// For a person's answer, once the git write has ended.
    Waits,
    Goes,
}

/// All that bears on the harmful changes in one folder.
struct Case<'a, 'b> {
    guard: &'a SettingsGuard,
    folder: &'a Utf8Path,
    terms: Terms,
    around: &'a Surroundings<'b>,
    index: Option<Index>,
    mounted: &'a [Mounted],
    accepted: &'a Snapshot,
    now: &'a Snapshot,
}

impl Case<'_, '_> {
    fn verdict(&self, path: &Path, why: &Why) -> Verdict {
        let file = self.folder.as_std_path().join(path);
        let item = self.now.get(path.as_os_str());
        let is_known = item.is_some_and(|item| {
            self.guard.had_before.contains(&version(path, item, self.around.is_root))
        });
        let is_approved = self.around.approved.iter().any(|approved| approved.starts_with(&file));
        if is_approved || (self.terms.installs_hooks && *why == Why::HostRuns) {
            return Verdict::Stays;
        }
        if self.terms.allowed == Allowed::GitUpdates {
            let is_gits = |index: &Index| item.is_none() || index.is_due() || index.tracks(&file);
            return match &self.index {
                _ if is_known => Verdict::Stays,
                Some(index) if is_gits(index) => Verdict::Waits,
                _ => Verdict::Goes,
            };
        }
        // A folder that was copied or moved within the project brings its settings along.
        let is_copy = is_known
            && !self.around.is_root
            && matches!(why, Why::RunsProgram(_))
            && item.is_some_and(|item| item.role != Role::Library);
        if is_copy
            || self.is_mounted(path)
            || item.is_some_and(|item| self.is_users_checkout(&file, item))
        {
            Verdict::Stays
        } else {
            Verdict::Goes
        }
    }

    /// A symlink inside a mounted folder may lead to something that is not mounted.
    fn is_mounted(&self, path: &Path) -> bool {
        self.mounted.iter().any(|mounted| {
            let mut inside =
                path.ancestors().take_while(|above| *above != Path::new(&mounted.name));
            let is_symlink = |above: &Path| {
                let mut versions = [self.accepted, self.now]
                    .into_iter()
                    .filter_map(|it| it.get(above.as_os_str()));
                versions.any(|item| item.link.is_some())
            };
            path.starts_with(&mounted.name) && !inside.any(is_symlink)
        })
    }

    /// Waits for git if it is at work, since it saves the index last.
    fn is_users_checkout(&self, file: &Path, item: &Item) -> bool {
        let is_closed =
            |index: &&Index| self.around.own_git.is_some_and(|own| index.is_within(own));
        let Some(index) = self.index.as_ref().filter(is_closed) else { return false };
        while index.is_due() {
            std::thread::sleep(Duration::from_millis(20));
        }
        index.explains(file, item)
    }
}

/// A digest of one version of a file. Having had it in a subfolder does not count for a root.
fn version(path: &Path, item: &Item, is_root: bool) -> [u8; 16] {
    let place = (is_root, path.as_os_str());
    digest(
        &postcard::to_stdvec(&(place, &item.link, item.content().ok_or(&item.body)))
            .unwrap_or_default(),
    )
}

fn file_digest(path: &Utf8Path) -> Option<[u8; 16]> {
    let content = pari_os::read_regular(CWD, path, pari_os::Symlinks::Refuse, pari_git::MAX_FILE);
    content.ok().map(|content| digest(&content))
}

fn digest(bytes: &[u8]) -> [u8; 16] {
    Sha256::digest(bytes).first_chunk().copied().unwrap_or_default()
}

fn held_name(path: &Utf8Path) -> Utf8PathBuf {
    format!("{path}{HELD}").into()
}
