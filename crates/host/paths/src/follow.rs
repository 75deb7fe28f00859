//! Following links as a sandboxed command would, through paths that need not exist.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::{Paths, is_within};

/// The kernel gives up on a path after this many links too.
const MOST_LINKS: usize = 40;

/// What each sandbox has its own version of.
pub(crate) const VIRTUAL: [&str; 3] = ["/dev", "/proc", "/run/pari"];

/// Where a path leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymlinkChain {
    /// The path without links, `.` or `..`.
    pub real: PathBuf,
    /// Each link that was crossed.
    pub links: Vec<PathBuf>,
}

impl Paths {
    /// Follows every link of an absolute path.
    pub fn follow(&self, path: &Path) -> SymlinkChain {
        let mut roots = [&self.roots.project, &self.roots.home].into_iter().map(AsRef::as_ref);
        let start = roots.find(|root| is_within(path, root)).unwrap_or(Path::new("/"));
        self.follow_from(start, path.strip_prefix(start).unwrap_or(path))
    }

    /// Follows `rest` from a folder that is known to have no link in it.
    pub(crate) fn follow_from(&self, real_folder: &Path, rest: &Path) -> SymlinkChain {
        let mut trail = SymlinkChain { real: real_folder.to_owned(), links: Vec::new() };
        let mut ahead = steps(rest);
        while let Some(step) = ahead.pop() {
            if step == ".." {
                trail.real.pop();
                continue;
            }
            trail.real.push(step);
            if trail.links.len() < MOST_LINKS
                && !is_virtual(&trail.real)
                && let Ok(target) = std::fs::read_link(self.on_host(&trail.real))
            {
                trail.links.push(trail.real.clone());
                trail.real.pop();
                ahead.extend(steps(&target));
            }
        }
        trail
    }
}

/// A path's steps, last first. Pushing the step `/` starts a path afresh.
fn steps(path: &Path) -> Vec<OsString> {
    let steps = path.components().rev().filter(|step| *step != Component::CurDir);
    steps.map(|step| step.as_os_str().to_owned()).collect()
}

/// Whether each sandbox has its own version of `real`, so that the host's says nothing.
pub(crate) fn is_virtual(real: &Path) -> bool {
    VIRTUAL.iter().any(|folder| is_within(real, folder.as_ref()))
}
