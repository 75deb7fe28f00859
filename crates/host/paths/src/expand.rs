//! The existing paths that a pattern names.

use std::path::PathBuf;

use pari_grant::PathPattern;

use crate::error::Error;
use crate::text::lossy;

/// This runs before each command, so a pattern that needs more is refused.
const MAX_ENTRIES: usize = 20_000;

/// The topmost paths that an anchored pattern covers. No symlink below its root is followed.
pub(crate) fn expand(pattern: &PathPattern) -> Result<Vec<PathBuf>, Error> {
    if !pattern.is_glob() {
        return Ok(vec![pattern.as_path().into()]);
    }
    let any_depth = pattern.as_path().as_str().contains("**");
    let depth = pattern.as_path().components().count();
    let mut folders = vec![PathBuf::from(pattern.root())];
    let mut found = Vec::new();
    let mut seen = 0;
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MAX_ENTRIES {
                return Err(Error::TooWide(pattern.clone()));
            }
            let path = entry.path();
            if pattern.covers(&lossy(path.clone())) {
                found.push(path);
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && (any_depth || path.components().count() < depth)
            {
                folders.push(path);
            }
        }
    }
    Ok(found)
}
