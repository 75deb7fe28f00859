//! Landmarks: the entries that pari has to know of, at any depth.

use std::ffi::OsStr;
use std::path::Path;
use std::rc::Rc;

use pari_grant::PathPattern;
use pari_paths::lossy;
use pari_secrets::FileKind;
use pari_undo::IsLandmark;

/// What makes a folder a repository. A bare one is known by its `HEAD`.
const REPOSITORY_MARKS: [&str; 4] = [".git", ".hg", ".jj", "HEAD"];

/// Picks repositories, agents' settings, files that may hold secrets, and the outermost matches of
/// the rules' wildcard `patterns`.
pub(crate) fn picker(patterns: Vec<PathPattern>) -> IsLandmark {
    let protected = pari_clients::protected().filter_map(|path| path.split('/').next());
    let mut names: Vec<_> = protected.chain(REPOSITORY_MARKS).map(OsStr::new).collect();
    names.sort_unstable();
    Rc::new(move |folder: &Path, name: &OsStr| {
        names.binary_search(&name).is_ok()
            || FileKind::of(name.as_encoded_bytes()).is_some()
            || patterns.iter().any(|pattern| {
                pattern.covers(&lossy(folder.join(name))) && !pattern.covers(&lossy(folder.into()))
            })
    })
}
