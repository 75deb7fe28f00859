//! Withdrawing a folder from a running sandbox by covering it.
//!
//! Unmounting a folder would take the masks below it off for every process that works in it, and
//! would break those processes' working folder. So the folder is covered with what the plan shows at
//! its path, and the cover stays until the session ends.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_init::message::MountRecord;
use pari_os::is_within;
use pari_paths::Access;

use crate::plan::MountPlan;

/// `plan` with a cover over each folder that the `present` mounts give and it does not, and the paths
/// of those covers.
pub(crate) fn with_covers(plan: &MountPlan, present: &[MountRecord]) -> (MountPlan, Vec<PathBuf>) {
    let mut extra: Vec<_> =
        present.iter().filter(|record| !plan.mounts.contains(Path::new(&record.path))).collect();
    extra.sort_by_key(|record| Path::new(&record.path));
    let mut covered = plan.clone();
    let mut covers = Vec::<PathBuf>::new();
    for record in &extra {
        let path = Path::new(&record.path);
        // In a folder that is shared with the host, a mount only ever takes access away.
        let is_narrowing =
            matches!(plan.above(path), Some((folder, Access::Write(source))) if folder == source);
        let is_withdrawn = record.is_required && !record.is_pin && !is_narrowing;
        if (record.is_cover || is_withdrawn)
            && !covers.iter().any(|cover| is_within(path, cover))
            && let Some(access) = shown_at(plan, path)
        {
            Arc::make_mut(&mut covered.mounts).insert(path.into(), access);
            covers.push(path.into());
        }
    }
    // Removing a pin above a cover would take the cover along.
    for record in extra.iter().filter(|record| record.is_pin) {
        let path = Path::new(&record.path);
        if covers.iter().any(|cover| is_within(cover, path)) {
            Arc::make_mut(&mut covered.mounts)
                .extend(shown_at(plan, path).map(|access| (path.into(), access)));
        }
    }
    (covered, covers)
}

/// What `plan` shows at `path`, where it has no mount, if that is a folder.
fn shown_at(plan: &MountPlan, path: &Path) -> Option<Access> {
    let inner = |folder: &Path, source: &Path| Some(source.join(path.strip_prefix(folder).ok()?));
    let (source, access): (_, fn(PathBuf) -> Access) = match plan.above(path) {
        None if path.starts_with(crate::host::RUN) => return None,
        None => (path.into(), Access::Read),
        Some((folder, Access::Read(source))) => (inner(folder, source)?, Access::Read),
        Some((folder, Access::Write(source))) => (inner(folder, source)?, Access::Write),
        Some((_, tmpfs)) => return path.is_dir().then(|| tmpfs.clone()),
    };
    source.symlink_metadata().is_ok_and(|it| it.is_dir()).then(|| access(source))
}
