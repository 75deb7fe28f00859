//! The record of agents' settings in any folder of the project: what is accepted, and what is held.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_os::{CWD, open_no_symlinks};
use rustix::fs::{OFlags, renameat};
use serde::{Deserialize, Serialize};

use crate::change::Permit;
use crate::checkout::Index;
use crate::lease::Allowed;
use crate::mend::clear_away;
use crate::mounted::Mounted;
use crate::report::{Outcome, SetAside, Unapproved};
use crate::settings_verdict::{Case, Surroundings, Terms, Verdict, digest, version};
use crate::snapshot::{HELD, Snapshot};
use crate::subject::Subject;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Guarded {
    accepted: Snapshot,
    mounted: Vec<Mounted>,
    /// The scripts and folders of hooks that the host runs, relative to the folder.
    host_run: Vec<String>,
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
                    let case = Case {
                        had_before: &self.had_before,
                        folder,
                        terms,
                        around,
                        index,
                        mounted,
                        accepted,
                        now,
                    };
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

fn file_digest(path: &Utf8Path) -> Option<[u8; 16]> {
    let content = pari_os::read_regular(CWD, path, pari_os::Symlinks::Refuse, pari_git::MAX_FILE);
    content.ok().map(|content| digest(&content))
}

fn held_name(path: &Utf8Path) -> Utf8PathBuf {
    format!("{path}{HELD}").into()
}
