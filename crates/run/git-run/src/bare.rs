//! Folders in the project that git would take for a repository although they are no `.git`.
//!
//! Test suites push to them and remove them, so no mount protects one. Each is remembered and guarded
//! around every line instead.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use pari_grant::Place;
use pari_paths::{ProjectScan, lossy};
use pari_project::Context;

/// The folder with a symlink to each of them. Symlinks are made atomically, so it needs no lock.
const LIST: &str = "bare";

/// One entry of the list.
pub(crate) struct Remembered {
    symlink: Utf8PathBuf,
    pub(crate) folder: Utf8PathBuf,
}

/// The folders that may be bare repositories now: those in which a command `made` a `HEAD`, and the
/// remembered ones.
pub(crate) fn candidates(context: &Context, made: BTreeSet<Utf8PathBuf>) -> BTreeSet<Utf8PathBuf> {
    let mut folders = made;
    for Remembered { symlink, folder } in remembered(context) {
        if !has_head(&folder) {
            let _ = std::fs::remove_file(symlink);
        }
        folders.insert(folder);
    }
    folders.retain(|folder| has_head(folder) && !is_tracked(context, folder));
    folders
}

/// The bare repositories that the user keeps in the project, less the `known` ones.
pub(crate) fn users_own(
    context: &Context,
    scan: &ProjectScan,
    known: &[Utf8PathBuf],
) -> Vec<Utf8PathBuf> {
    let view = context.paths.view();
    let mut folders: Vec<_> = scan.folders_with("HEAD").map(lossy).collect();
    folders.retain(|folder| !known.contains(folder) && folder.join("objects").exists());
    if folders.is_empty() {
        return folders;
    }
    // A project may track hundreds of them as fixtures, which one pass over its index rules out.
    if let Some(repository) = &context.project.repository {
        let heads: Vec<_> = folders.iter().map(|folder| folder.join("HEAD")).collect();
        let heads: Vec<_> = heads.iter().map(|head| head.as_std_path()).collect();
        let staged = pari_git::staged_within(repository, &heads, &view);
        let tracked: BTreeSet<_> = staged.iter().filter_map(|(head, _)| head.parent()).collect();
        folders.retain(|folder| !tracked.contains(folder.as_std_path()));
    }
    folders.retain(|folder| {
        context.paths.place(folder.as_ref()) == Place::Project
            && Repository::open(folder, &view).is_some()
            && !is_tracked(context, folder)
    });
    folders
}

/// Whether a checkout brought the folder. Such a fixture is the project's own, like its scripts.
fn is_tracked(context: &Context, folder: &Utf8Path) -> bool {
    let Some(outer) = folder.parent().and_then(|parent| context.repository_at(parent)) else {
        return false;
    };
    pari_git::tracked(&outer, &folder.join("HEAD"), &context.paths.view()).is_some()
}

pub(crate) fn remember(context: &Context, folder: &Utf8Path) -> io::Result<()> {
    if remembered(context).iter().all(|known| known.folder != folder) {
        let list = context.project.state_dir.join(LIST);
        std::fs::create_dir_all(&list)?;
        let link = |entry: &Path| std::os::unix::fs::symlink(folder, entry);
        tempfile::Builder::new().make_in(list, link)?.keep()?;
    }
    Ok(())
}

pub(crate) fn remembered(context: &Context) -> Vec<Remembered> {
    let mut all = Vec::new();
    for entry in
        context.project.state_dir.join(LIST).read_dir_utf8().into_iter().flatten().flatten()
    {
        if let Ok(folder) = entry.path().read_link_utf8() {
            all.push(Remembered { symlink: entry.into_path(), folder });
        }
    }
    all
}

fn has_head(folder: &Utf8Path) -> bool {
    folder.join("HEAD").symlink_metadata().is_ok()
}
