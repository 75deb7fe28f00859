//! Having the guards review the folders in which agent settings may have changed.
//!
//! No mount can protect a file that is not there, and a client reads its settings without asking
//! pari. So they are reviewed at every checkpoint, and soon after any event while a sandbox runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pari_guard::{Approval, Guards, Surroundings};
use pari_undo::{LineKind, Timeline};

use crate::notable::leads_to_settings;
use crate::protocol::Released;

/// What is planted again and again would be in effect most of the time. So this many finds within
/// this time end the sessions. A person who tries again makes fewer.
const MAX_FINDS: usize = 6;
const FIND_WINDOW: Duration = Duration::from_secs(60);

pub(super) struct SettingsWatch {
    pub(super) guards: Guards,
    roots: Vec<Utf8PathBuf>,
    /// The folders that were last reviewed while a sandbox ran. Once none does, all that they hold
    /// counts as mounted for the next.
    unsettled: BTreeSet<Utf8PathBuf>,
    /// Whether the first review is still to come, and has nothing to compare with.
    lacks_record: bool,
    /// When something was held back.
    finds: Vec<Instant>,
}

impl SettingsWatch {
    pub(super) fn open(state: &Utf8Path, roots: Vec<Utf8PathBuf>) -> Self {
        let guards = Guards::open(state);
        let unsettled = guards.folders().map(Into::into).collect();
        Self { lacks_record: guards.is_new(), guards, roots, unsettled, finds: Vec::new() }
    }

    /// Whether a sandbox may be running.
    pub(super) fn may_have_sandbox(&self, timeline: &Timeline) -> bool {
        self.roots.iter().any(|root| self.is_exposed(timeline, root))
    }

    /// Reviews the folders in which something has happened, and says whether that changed a file.
    pub(super) fn review(&mut self, timeline: &mut Timeline) -> bool {
        let mut folders = self.active_folders(timeline);
        folders.extend(self.unsettled.iter().filter(|it| !self.is_exposed(timeline, it)).cloned());
        let count = self.guards.found().len();
        for folder in folders {
            self.with(timeline, &folder, |guards, around| guards.review(&folder, around));
        }
        self.lacks_record = false;
        timeline.forget_renames();
        let has_found = self.guards.found().len() > count;
        if has_found {
            self.finds.push(Instant::now());
        }
        has_found
    }

    pub(super) fn set_host_run(
        &mut self,
        timeline: &mut Timeline,
        root: &Utf8Path,
        files: Vec<String>,
    ) {
        // If the root cannot be read, its review has said so.
        if self.guards.host_run(root) != files && self.guards.set_host_run(root, files).is_ok() {
            self.with(timeline, root, |guards, around| guards.review(root, around));
        }
    }

    /// Whether something keeps planting. It is said once.
    pub(super) fn is_planting_repeated(&mut self) -> bool {
        self.finds.retain(|time| time.elapsed() < FIND_WINDOW);
        let is_repeated = self.finds.len() >= MAX_FINDS;
        if is_repeated {
            self.finds.clear();
        }
        is_repeated
    }

    /// Acts on a person's answer about what git writes have changed.
    pub(super) fn resolve(&mut self, timeline: &mut Timeline, approval: Approval) {
        let folders: BTreeSet<_> =
            self.guards.unapproved().map(|(folder, _)| folder.to_owned()).collect();
        for folder in folders {
            self.with(timeline, &folder, |guards, around| {
                guards.resolve(&folder, approval, around)
            });
        }
    }

    /// Accepts the settings among these paths, which the user has just put in place.
    pub(super) fn accept_paths<'a>(
        &mut self,
        timeline: &mut Timeline,
        paths: impl Iterator<Item = &'a Path>,
    ) {
        let mut folders = BTreeSet::new();
        for path in paths {
            let runs_it = |root: &&Utf8PathBuf| {
                self.guards.host_run(root).iter().any(|it| path.starts_with(root.join(it)))
            };
            folders.extend(self.roots.iter().filter(runs_it).cloned());
            folders.extend(owners_of(path).map(Utf8Path::to_owned));
        }
        for folder in folders {
            self.with(timeline, &folder, |guards, around| {
                guards.resolve(&folder, Approval::Given, around)
            });
        }
    }

    /// Puts every held version back.
    pub(super) fn release(&mut self, timeline: &mut Timeline) -> Vec<Released> {
        let held: Vec<_> = self.guards.held().map(Utf8Path::to_owned).collect();
        let mut results = Vec::new();
        for path in held {
            let result = self.guards.release(&path).map_err(|error| error.to_string());
            self.accept_paths(timeline, result.iter().map(|()| path.as_std_path()));
            results.push((path, result));
        }
        results
    }

    fn active_folders(&self, timeline: &mut Timeline) -> BTreeSet<Utf8PathBuf> {
        let active = timeline.take_active_folders();
        if active.is_empty() && timeline.hears_everything() {
            return BTreeSet::new();
        }
        let is_settings = |path: &&Path| path.file_name().is_some_and(leads_to_settings);
        let notable = timeline.notable_paths().map(|(path, _)| path);
        let with_settings = notable.filter(is_settings).filter_map(Path::parent);
        let mut guarded: BTreeSet<_> = with_settings.filter_map(Utf8Path::from_path).collect();
        guarded.extend(self.guards.folders());
        let around =
            active.iter().flat_map(|folder| owners_of(folder).chain(Utf8Path::from_path(folder)));
        // A root's settings may be symlinks to anywhere in it.
        let roots = self.roots.iter().cloned();
        around.filter(|folder| guarded.contains(folder)).map(Into::into).chain(roots).collect()
    }

    fn is_exposed(&self, timeline: &Timeline, folder: &Utf8Path) -> bool {
        self.guards.leases().next().is_some()
            || timeline.open_lines().any(|(line, _)| {
                matches!(line.kind, LineKind::Command | LineKind::Background)
                    && line.is_sandboxed
                    && line.roots.iter().any(|root| folder.starts_with(root))
            })
    }

    fn with(
        &mut self,
        timeline: &mut Timeline,
        folder: &Utf8Path,
        work: impl FnOnce(&mut Guards, &mut Surroundings<'_>),
    ) {
        let is_exposed = !self.lacks_record && self.is_exposed(timeline, folder);
        if is_exposed {
            self.unsettled.insert(folder.into());
        } else {
            self.unsettled.remove(folder);
        }
        let approved: Vec<PathBuf> = (timeline.open_lines())
            .filter_map(|(line, _)| match &line.kind {
                // An announced write is not among them, since the client's user may yet say no.
                LineKind::FileTool(path) => Some(path.clone()),
                _ => None,
            })
            .collect();
        let own_git = timeline.git_folder().and_then(Utf8Path::from_path).map(Utf8Path::to_owned);
        let mut around = Surroundings {
            is_exposed,
            is_root: self.roots.iter().any(|root| root == folder),
            own_git: own_git.as_deref(),
            approved: &approved,
            was_renamed_over: &mut |path| timeline.was_renamed_over(path),
        };
        work(&mut self.guards, &mut around);
    }
}

/// The folders whose settings `path` may be a part of.
fn owners_of(path: &Path) -> impl Iterator<Item = &Utf8Path> {
    let tops = path.ancestors().filter(|above| above.file_name().is_some_and(leads_to_settings));
    tops.filter_map(|top| Utf8Path::from_path(top.parent()?))
}
