//! Mount points in the folders that commands can write.

use std::io;

use pari_os::{CWD, open_no_symlinks};
use pari_paths::{Access, Nested};
use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, openat, unlinkat};

use crate::plan::MountPlan;

/// Creates the mount points that lie in private folders. Bubblewrap would too, but before 0.12 it
/// follows a symlink that a command has left there.
pub(crate) fn make_private_mount_points(plan: &MountPlan) -> io::Result<()> {
    for Nested { path, access, parent } in plan.mounts.nested() {
        let Some((start, Access::Write(private))) = parent else { continue };
        let Some(name) = path.file_name().filter(|_| start != private) else { continue };
        let folder = open_no_symlinks(CWD, private, OFlags::PATH)?;
        let is_folder = match access {
            Access::Read(source) | Access::Write(source) => {
                !source.metadata().is_ok_and(|status| !status.is_dir())
                    || source.starts_with(private)
            }
            other => matches!(other, Access::HiddenFolder | Access::Empty | Access::Scratch),
        };
        if private.join(name).is_symlink() {
            unlinkat(&folder, name, AtFlags::empty())?;
        }
        // If it cannot be created, Bubblewrap says why.
        if is_folder {
            let _ = mkdirat(&folder, name, Mode::RWXU);
        } else {
            let flags = OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let _ = openat(&folder, name, flags, Mode::RUSR);
        }
    }
    Ok(())
}
