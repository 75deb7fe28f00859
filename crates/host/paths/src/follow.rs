//! Following symlinks as a sandboxed command would, through paths that need not exist.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use pari_os::is_within;

/// The kernel gives up on a path with `ELOOP` after this many symlinks too.
const MAX_SYMLINKS: usize = 40;

/// The folders that each sandbox has its own version of.
pub(crate) const VIRTUAL: [&str; 3] = ["/dev", "/proc", "/run/pari"];

/// Where a path leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymlinkChain {
    /// The path without symlinks, `.` or `..`.
    pub real: PathBuf,
    /// Each symlink that was crossed.
    pub links: Vec<PathBuf>,
}

/// Follows `rest` from a folder that has no symlink in it. `on_host` says where the host keeps the
/// file that a command knows by some path.
pub(crate) fn follow_symlinks(
    real_folder: &Path,
    rest: &Path,
    on_host: impl Fn(&Path) -> Cow<'_, Path>,
) -> SymlinkChain {
    let mut chain = SymlinkChain { real: real_folder.to_owned(), links: Vec::new() };
    let mut remaining = components_reversed(rest);
    // Nothing below a folder that does not exist is a symlink, which saves a system call each.
    let mut missing: Option<PathBuf> = None;
    while let Some(name) = remaining.pop() {
        if name == ".." {
            chain.real.pop();
            continue;
        }
        chain.real.push(name);
        if chain.links.len() >= MAX_SYMLINKS || is_virtual(&chain.real) {
            continue;
        }
        let host_path = on_host(&chain.real);
        if missing.as_ref().is_some_and(|folder| is_within(&host_path, folder)) {
            continue;
        }
        match std::fs::read_link(&host_path) {
            Ok(target) => {
                chain.links.push(chain.real.clone());
                chain.real.pop();
                remaining.extend(components_reversed(&target));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => missing = Some(host_path.into()),
            Err(_) => {}
        }
    }
    chain
}

/// A path's names, last first. Pushing the name `/` starts a path afresh.
fn components_reversed(path: &Path) -> Vec<OsString> {
    let names = path.components().rev().filter(|name| *name != Component::CurDir);
    names.map(|name| name.as_os_str().to_owned()).collect()
}

/// Whether each sandbox has its own version of `real`, so that the host's says nothing.
pub(crate) fn is_virtual(real: &Path) -> bool {
    VIRTUAL.iter().any(|folder| is_within(real, folder.as_ref()))
}
