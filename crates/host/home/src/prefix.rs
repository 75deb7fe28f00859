//! From a program, or a folder of programs, to the installation that it needs.

use std::io::Read;
use std::path::{Path, PathBuf};

use pari_os::{CWD, Symlinks, open_regular};
use pari_paths::Roots;

/// The names of an installation's folder of programs.
const PROGRAM_FOLDERS: &[&str] = &["bin", "condabin", "sbin", "shims"];

/// A folder with one of these was unpacked or installed whole, and holds nothing of the user's.
const MARKERS: &[&str] =
    &["LICENSE", "LICENSE.txt", "NOTICE", "conda-meta", "include", "pyvenv.cfg", "release"];

/// What is shown of any other prefix. The rest may be the tool's state, with its login.
const PARTS: &[&str] = &[
    "bin",
    "include",
    "installs",
    "lib",
    "lib64",
    "libexec",
    "plugins",
    "pyvenv.cfg",
    "sbin",
    "share",
    "shims",
    "toolchains",
    "versions",
];

/// The existing paths that the programs in `folder` need, beyond that folder.
pub(crate) fn installation_of(roots: &Roots, folder: &Path) -> Vec<PathBuf> {
    // Node finds a package's dependencies in each `node_modules` above it.
    if let Some(modules) = folder.ancestors().filter(|it| it.ends_with("node_modules")).last() {
        return vec![modules.into()];
    }
    let is_in_prefix = PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name));
    let prefix = folder.parent().filter(|_| is_in_prefix).unwrap_or(folder);
    let has = |name: &str| prefix.join(name).symlink_metadata().is_ok();
    if roots.is_shared_folder(prefix) {
        Vec::new()
    } else if MARKERS.iter().any(|name| has(name)) && !has(".git") {
        vec![prefix.into()]
    } else if is_in_prefix {
        PARTS.iter().filter(|name| has(name)).map(|name| prefix.join(name)).collect()
    } else {
        Vec::new()
    }
}

/// The program that a script's `#!` line names.
pub(crate) fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let (mut file, _) = open_regular(CWD, script, Symlinks::RefuseLast).ok()?;
    let mut start = [0; 256];
    let count = file.read(&mut start).ok()?;
    let line = start[..count].strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    str::from_utf8(line).ok()?.split_whitespace().next().map(PathBuf::from)
}
