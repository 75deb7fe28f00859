//! Notes on files that a command missed, because the host has them and its sandbox does not.

use std::path::{Path, PathBuf};

use pari_grant::Place;
use pari_paths::lossy;
use pari_project::Context;

/// A build that misses one of these needs the whole package, and the workspace around it.
const MANIFESTS: &[&str] = &[
    "CMakeLists.txt",
    "Cargo.toml",
    "Makefile",
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

/// Why a command missed a file that the host has.
pub(super) enum Missed {
    /// It is in this entry of the deny set.
    Credential(PathBuf),
    /// It is the user's own. This is the narrowest path that is of use.
    Unseen(PathBuf),
    /// The host lacks it too, and the command seems to have tried to make it.
    Unmade(PathBuf),
}

pub(super) fn why_missed(context: &Context, path: &Path) -> Option<Missed> {
    let (real, place) = context.paths.locate(path);
    let text = lossy(real.clone());
    if context.policy.limits().unreadable.iter().any(|it| it.covers(&text)) {
        return None;
    }
    if !real.exists() {
        return is_made_in_vain(context, &real, &place).then_some(Missed::Unmade(real));
    }
    match place {
        Place::Credential(entry) => Some(Missed::Credential(entry.into())),
        // No note leads anyone to open another project's secrets.
        _ if text.file_name().is_some_and(|name| name.starts_with(".env")) => None,
        _ => {
            let named = context.private_home().grant_to_read(path)?;
            let package = named.parent().filter(|_| MANIFESTS.iter().any(|it| named.ends_with(it)));
            Some(Missed::Unseen(package.and_then(|it| whole_of(context, it)).unwrap_or(named)))
        }
    }
}

/// Making a file fails with `ENOENT` in a folder that the sandbox lacks. Programs look for many
/// files in their own dot folders, so those say nothing. npm gives that error for `EROFS` too.
fn is_made_in_vain(context: &Context, real: &Path, place: &Place) -> bool {
    let Some(folder) = real.parent().filter(|_| *place == Place::Outside) else { return false };
    let roots = &context.project.roots;
    if roots.project.as_std_path().starts_with(folder) {
        return real.ends_with("node_modules") && !roots.is_shared_folder(folder);
    }
    let in_home = folder.strip_prefix(&roots.home).unwrap_or(folder);
    !in_home.as_os_str().as_encoded_bytes().starts_with(b".")
        && context.private_home().is_unseen(folder)
}

/// The work tree that holds a package's folder, else that folder, unless many programs share it.
fn whole_of(context: &Context, package: &Path) -> Option<PathBuf> {
    let repository = context.repository_at(&lossy(package.into()));
    let top = repository.and_then(|it| it.work_tree).map(PathBuf::from);
    top.into_iter().chain([package.into()]).find(|it| !context.project.roots.is_shared_folder(it))
}
