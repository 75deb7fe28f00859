//! Finding a private cache's file from outside any sandbox.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_git::Variables;
use pari_paths::Paths;

use crate::folders::host_folder;
use crate::tools::TOOLS;
use crate::{CACHE, SHARED};

/// Where the host keeps what commands know as `real`, if only the private caches in `folder` have
/// it. Commands write there, so it has to be opened through no link.
pub fn private_copy(
    paths: &Paths,
    folder: &Utf8Path,
    variables: &Variables,
    real: &Path,
) -> Option<PathBuf> {
    let within = |private: &str, start: &Path| {
        Some(folder.as_std_path().join(private).join(real.strip_prefix(start).ok()?))
    };
    within(SHARED, CACHE.as_ref()).or_else(|| {
        let mut replaced = TOOLS.iter().filter(|tool| tool.in_place.is_some());
        let copy = replaced.find_map(|tool| {
            let host = host_folder(tool, paths.roots().home.as_ref(), variables);
            within(tool.private, &paths.follow(&host).real)
        });
        copy.filter(|copy| !real.exists() && copy.exists())
    })
}
