//! The file operations, on a real file system.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use pari_os::{AtomicWrite, CWD, FileLock, Ownership, Symlinks};
use rustix::fs::{FileType, Mode};
use rustix::io::Errno;
use tempfile::TempDir;

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap();
    (folder, path)
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

fn names(path: &Path) -> Vec<String> {
    let entries = pari_os::list_folder(pari_os::open_folder(CWD, path).unwrap()).unwrap();
    entries.into_iter().map(|(name, _)| name.into_string().unwrap()).collect()
}

#[test]
fn a_replaced_file_keeps_its_mode_but_not_setuid() {
    let (_guard, root) = scratch();
    let file = root.join("tool");
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o4751)).unwrap();
    AtomicWrite::new(Ownership::KeepOr(0o666)).durable().write(&file, b"new").unwrap();
    assert_eq!((fs::read(&file).unwrap(), mode(&file)), (b"new".to_vec(), 0o751));
    AtomicWrite::PRIVATE.write(&file, b"private").unwrap();
    assert_eq!(mode(&file), 0o600);
    assert_eq!(names(&root), ["tool"]);
}

#[test]
fn a_write_replaces_a_symlink_and_leaves_its_target() {
    let (_guard, root) = scratch();
    fs::write(root.join("target"), "kept").unwrap();
    symlink("target", root.join("link")).unwrap();
    AtomicWrite::PRIVATE.write(root.join("link"), b"new").unwrap();
    assert_eq!(fs::read(root.join("target")).unwrap(), b"kept");
    assert_eq!(fs::read(root.join("link")).unwrap(), b"new");
}

#[test]
fn a_failed_or_staged_write_leaves_no_draft() {
    let (_guard, root) = scratch();
    pari_os::create_private_folder(root.join("staging")).unwrap();
    fs::write(root.join("staging/.pari-draft"), "a killed writer's").unwrap();
    fs::write(root.join("file"), "old").unwrap();
    let lock = FileLock::acquire(root.join("staging")).unwrap();
    let write = AtomicWrite::PRIVATE.staged_in(lock.as_fd());
    write.write(root.join("file"), b"new").unwrap();
    assert!(write.write(root.join("staging"), b"over a folder").is_err());
    assert_eq!(fs::read(root.join("file")).unwrap(), b"new");
    assert_eq!(names(&root), ["file", "staging"]);
    assert!(names(&root.join("staging")).is_empty());
}

#[test]
fn reading_refuses_symlinks_fifos_and_large_files() {
    let (_guard, root) = scratch();
    fs::write(root.join("file"), "12345").unwrap();
    symlink(".", root.join("here")).unwrap();
    symlink("file", root.join("link")).unwrap();
    rustix::fs::mknodat(CWD, root.join("fifo"), FileType::Fifo, Mode::RUSR, 0).unwrap();
    let read = |name, symlinks, limit| pari_os::read_regular(CWD, root.join(name), symlinks, limit);
    assert_eq!(read("here/link", Symlinks::Follow, 5).unwrap(), b"12345");
    assert!(read("here/file", Symlinks::RefuseLast, 5).is_ok());
    assert!(read("link", Symlinks::RefuseLast, 5).is_err());
    assert!(read("here/file", Symlinks::Refuse, 5).is_err());
    assert_eq!(read("fifo", Symlinks::Follow, 5).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(read("file", Symlinks::Follow, 4).unwrap_err().kind(), ErrorKind::FileTooLarge);
}

#[test]
fn folders_are_not_created_through_a_symlink() {
    let (_guard, root) = scratch();
    pari_os::create_folders(CWD, root.join("a/b"), 0o777).unwrap();
    symlink("a", root.join("link")).unwrap();
    let refused = pari_os::create_folders(CWD, root.join("link/c"), 0o777);
    assert_eq!(refused.unwrap_err(), Errno::LOOP);
    assert_eq!(names(&root.join("a")), ["b"]);
}

#[test]
fn a_read_only_tree_is_removed_without_following_its_symlinks() {
    let (_guard, root) = scratch();
    fs::create_dir_all(root.join("tree/locked/inner")).unwrap();
    fs::create_dir_all(root.join("outside/kept")).unwrap();
    symlink(root.join("outside"), root.join("tree/locked/link")).unwrap();
    fs::set_permissions(root.join("tree/locked"), Permissions::from_mode(0o000)).unwrap();
    fs::write(root.join("file"), "").unwrap();
    for name in ["tree", "file", "missing"] {
        pari_os::remove_tree(root.join(name)).unwrap();
    }
    assert_eq!(names(&root), ["outside"]);
    assert_eq!(names(&root.join("outside")), ["kept"]);
}

#[test]
fn a_lock_excludes_others_until_it_is_dropped() {
    let (_guard, root) = scratch();
    let lock = FileLock::acquire(root.join("lock")).unwrap();
    assert!(FileLock::try_acquire(root.join("lock")).unwrap().is_none());
    drop(lock);
    assert!(FileLock::try_acquire(root.join("lock")).unwrap().is_some());
}
