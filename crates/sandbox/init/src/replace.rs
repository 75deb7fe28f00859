//! git saves its settings by renaming a lock file over them, which the kernel refuses where the
//! file is a mount point. If that mount is writable, the first process copies the text instead.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, StatxAttributes, StatxFlags};
use rustix::fs::{open, openat, statx, unlinkat};

pub(crate) const SETTINGS: &str = "config";
pub(crate) const LOCK: &str = "config.lock";

/// Carries out that rename in `folder`, unless the kernel can, or should refuse it.
pub(crate) fn settings_in(folder: &Path) -> Option<io::Result<()>> {
    let folder = open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let status = statx(&folder, SETTINGS, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty()).ok()?;
    status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT).then_some(())?;
    let regular = |name, access| {
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(openat(&folder, name, flags, Mode::empty()).ok()?);
        let size = file.metadata().ok().filter(|status| status.is_file())?.len();
        Some((file, size))
    };
    let (lock, size) = regular(LOCK, OFlags::RDONLY).filter(|&(_, size)| size <= 4 << 20)?;
    let (mut settings, _) = regular(SETTINGS, OFlags::WRONLY)?;
    let copied = io::copy(&mut io::Read::take(lock, size), &mut settings);
    Some(copied.and_then(|size| {
        settings.set_len(size)?;
        Ok(unlinkat(&folder, LOCK, AtFlags::empty())?)
    }))
}
