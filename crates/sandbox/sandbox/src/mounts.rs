//! A plan's mounts as a running sandbox records them, and the steps from one set to another.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use pari_init::BINARY;
use pari_init::message::MountRecord;
use pari_init::mounter::{Change, Mount, Source};
use pari_os::is_within;
use pari_paths::{Access, Nested};

use crate::host::RUN;
use crate::plan::{MountPlan, host_file};

/// A mount of a plan, with the mount that it lies in.
#[derive(Clone, Copy)]
pub(crate) struct PlannedMount<'a> {
    pub(crate) path: &'a Path,
    pub(crate) access: &'a Access,
    parent: Option<(&'a Path, &'a Access)>,
}

/// The plan's mounts, each folder before what is in it.
pub(crate) fn planned(plan: &MountPlan) -> impl Iterator<Item = PlannedMount<'_>> {
    plan.mounts.nested().map(|Nested { path, access, parent }| PlannedMount {
        path,
        access,
        parent,
    })
}

impl PlannedMount<'_> {
    /// Whether the mount point is the host's own file at this path. The kernel then drops the mount,
    /// or moves it along, when the host replaces or renames that file.
    pub(crate) fn is_on_host_file(&self) -> bool {
        host_file(self.path, self.parent).is_some()
    }

    fn is_pin(&self) -> bool {
        let (Access::Write(source), Some((folder, Access::Write(outer)))) =
            (self.access, self.parent)
        else {
            return false;
        };
        let source = source.as_os_str().as_encoded_bytes();
        let path = self.path.as_os_str().as_encoded_bytes();
        source.strip_prefix(outer.as_os_str().as_encoded_bytes())
            == path.get(folder.as_os_str().len()..)
    }

    pub(crate) fn record(&self, plan: &MountPlan) -> MountRecord {
        MountRecord {
            path: self.path.into(),
            digest: digest(self.access),
            is_mount_point: !matches!(self.access, Access::Link(_)),
            is_pin: self.is_pin(),
            is_cover: false,
            is_required: self.is_required(plan),
        }
    }

    /// Whether a sandbox is unsafe, or wrong, without this very mount.
    fn is_required(&self, plan: &MountPlan) -> bool {
        !plan.brokered.iter().chain(&plan.optional).any(|path| path == self.path)
    }

    /// What puts it into a running sandbox, with the mounts `below` it.
    fn change(&self, below: Option<Vec<Mount>>) -> Option<Change> {
        match self.access {
            Access::Link(target) if self.parent.is_none() && self.path.starts_with(RUN) => {
                Some(Change::Symlink { path: self.path.into(), target: target.into() })
            }
            Access::Link(_) => None,
            // PID 1 would go on working under a mount over `/`, and gates need pari's binary.
            _ if is_within(BINARY.as_ref(), self.path) => None,
            _ => Some(Change::Attach(self.for_mounter()?, below?)),
        }
    }

    /// The order for the mounter. It makes a symlink only in a tmpfs of the sandbox's own.
    fn for_mounter(&self) -> Option<Mount> {
        let (source, writable) = source_of(self.access);
        let may_create = match self.parent {
            None => self.path.starts_with(RUN),
            Some((_, outer)) => !matches!(outer, Access::Read(_) | Access::Write(_)),
        };
        if matches!(source, Source::Symlink(_)) && !may_create {
            return None;
        }
        Some(Mount {
            path: self.path.into(),
            source,
            writable,
            may_create,
            may_uncover: !self.is_on_host_file(),
        })
    }
}

/// What shows a region, and whether that is writable. It matches [`MountPlan::options`].
pub(crate) fn source_of(access: &Access) -> (Source, bool) {
    match access {
        Access::Read(source) => (Source::Host(source.into()), false),
        Access::Write(source) => (Source::Host(source.into()), true),
        Access::HiddenFolder => (Source::Folder(0o111), true),
        Access::HiddenFile => (Source::Host("/dev/null".into()), false),
        Access::StandIn(content) => (Source::File(content.clone(), 0o600), false),
        Access::Hint(content) => (Source::File(content.clone(), 0o400), true),
        Access::Empty => (Source::Folder(0o755), false),
        Access::Scratch => (Source::Folder(0o755), true),
        Access::Link(target) => (Source::Symlink(target.into()), false),
    }
}

/// What gives an empty sandbox all of the plan's mounts, if the mounter can make them.
pub(crate) fn first_changes(plan: &MountPlan) -> Option<Vec<Change>> {
    let all: Vec<_> = planned(plan).collect();
    let trees = all.chunk_by(|_, next| next.parent.is_some());
    trees
        .map(|tree| tree[0].change(tree[1..].iter().map(PlannedMount::for_mounter).collect()))
        .collect()
}

pub(crate) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// How a running sandbox's mounts differ from a plan's.
pub(crate) struct Difference<'a> {
    wanted: BTreeMap<&'a Path, (PlannedMount<'a>, MountRecord)>,
    /// The planned mounts that are missing, stale or different.
    changed: BTreeSet<&'a Path>,
    /// The sandbox's mounts that the plan lacks.
    pub(crate) extra: Vec<MountRecord>,
    /// What the plan hides.
    hidden: &'a [PathBuf],
}

/// One change for the mounter, or none if it cannot be made in a running sandbox.
pub(crate) struct Step {
    pub(crate) path: PathBuf,
    pub(crate) change: Option<Change>,
    /// Whether the sandbox can be used only if this step succeeds.
    pub(crate) is_required: bool,
}

impl<'a> Difference<'a> {
    pub(crate) fn between(
        present: &[MountRecord],
        stale: &[OsString],
        plan: &'a MountPlan,
    ) -> Self {
        let wanted: BTreeMap<_, _> =
            planned(plan).map(|it| (it.path, (it, it.record(plan)))).collect();
        let stale: BTreeSet<_> = stale.iter().collect();
        let intact = present.iter().filter(|record| !stale.contains(&record.path));
        let intact: BTreeSet<_> = intact.map(|record| (&record.path, record.digest)).collect();
        let mut changed = BTreeSet::new();
        for (path, (_, record)) in &wanted {
            if !intact.contains(&(&record.path, record.digest)) {
                changed.insert(*path);
            }
        }
        let extra = present.iter().filter(|it| !wanted.contains_key(Path::new(&it.path)));
        let mut difference =
            Self { extra: extra.cloned().collect(), wanted, changed, hidden: &plan.hidden };
        // Removing a mount would take the masks below it along, so the mount around it is renewed.
        for record in &difference.extra {
            let path = Path::new(&record.path);
            if difference.below(path).next().is_some() {
                let outer = path.ancestors().find_map(|it| difference.wanted.get_key_value(it));
                difference.changed.extend(outer.map(|(outer, _)| *outer));
            }
        }
        difference
    }

    fn below(&self, path: &Path) -> impl Iterator<Item = &PlannedMount<'a>> {
        let later = self.wanted.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        later.map(|(_, (mount, _))| mount).take_while(move |mount| is_within(mount.path, path))
    }

    fn has_changed_ancestor(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| self.changed.contains(folder))
    }

    /// Records that these planned mounts are covers.
    pub(crate) fn mark_covers(&mut self, covers: &[PathBuf]) {
        for cover in covers {
            if let Some((_, record)) = self.wanted.get_mut(cover.as_path()) {
                record.is_cover = true;
            }
        }
    }

    /// Whether the difference matters to a command's safety or its result.
    pub(crate) fn is_required(&self) -> bool {
        self.changed.iter().any(|path| self.wanted[path].1.is_required)
            || self.extra.iter().any(|record| record.is_required && !record.is_pin)
    }

    /// The plan's records, where each path in `unsure` is marked to be mounted again next time.
    pub(crate) fn records(&self, is_unsure: impl Fn(&Path) -> bool) -> Vec<MountRecord> {
        let mut records = Vec::new();
        for (path, (_, record)) in &self.wanted {
            let digest =
                if self.changed.contains(path) && is_unsure(path) { 0 } else { record.digest };
            records.push(MountRecord { digest, ..record.clone() });
        }
        records
    }

    /// The steps that remove the difference: new mounts first, so that nothing is ever uncovered.
    pub(crate) fn steps(&self, is_busy: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        for &path in self.changed.iter().rev() {
            // A running process keeps the mount that its working folder is on. So a mask goes onto
            // that mount too, before a new mount above covers both.
            let is_covered = self.has_changed_ancestor(path);
            if is_covered && !is_busy {
                continue;
            }
            let (top, record) = &self.wanted[path];
            let below: Option<Vec<_>> = self.below(path).map(PlannedMount::for_mounter).collect();
            let holds_required = self.below(path).any(|it| self.wanted[it.path].1.is_required);
            steps.push(Step {
                path: path.into(),
                change: top.change(below),
                is_required: !is_covered && (record.is_required || holds_required),
            });
        }
        // Removing a pin can uncover an older mount below it, which then takes another round.
        let pins = self.extra.iter().filter(|record| record.is_pin).count();
        for _ in 0..=pins.min(4) {
            steps.extend(self.extra.iter().rev().filter_map(|record| self.removal(record)));
        }
        steps
    }

    fn removal(&self, record: &MountRecord) -> Option<Step> {
        let path = Path::new(&record.path);
        if self.has_changed_ancestor(path) {
            return None;
        }
        // Another call's toolchain stays, since that call's server may still need it.
        let is_now_hidden = self.hidden.iter().any(|it| is_within(path, it) || is_within(it, path));
        let may_stay = !record.is_required && !is_now_hidden;
        let change = if may_stay || !record.is_mount_point || self.below(path).next().is_some() {
            None
        } else if record.is_pin {
            Some(Change::DetachIfUnused(record.path.clone()))
        } else {
            Some(Change::Detach(record.path.clone()))
        };
        Some(Step { path: path.into(), change, is_required: record.is_required && !record.is_pin })
    }
}
