//! Folders that commands make in the project, and that git would take for a repository although
//! they are no `.git`. No mount protects one, so each is remembered and guarded around every line.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_paths::lossy;
use pari_project::Context;
use walkdir::WalkDir;

/// The folder with a symlink to each of them. Symlinks are made atomically, so it needs no lock.
const LIST: &str = "bare";

/// One entry of the list.
pub(crate) struct Remembered {
    symlink: Utf8PathBuf,
    pub(crate) folder: Utf8PathBuf,
}

/// The folders that may be bare repositories now: those in which a command `made` a `HEAD`, and the
/// remembered ones. `began` is the second in which the line began.
pub(crate) fn candidates(
    context: &Context,
    made: BTreeSet<Utf8PathBuf>,
    began: i64,
) -> BTreeSet<Utf8PathBuf> {
    let mut folders = made;
    let mut since = began;
    for Remembered { symlink, folder } in remembered(context) {
        if !has_head(&folder) {
            since = since.min(symlink.symlink_metadata().map_or(0, |status| status.ctime()));
            let _ = std::fs::remove_file(symlink);
        }
        folders.insert(folder);
    }
    // One that has gone may have been moved.
    if !folders.iter().all(|folder| has_head(folder)) {
        folders.extend(with_head_since(context.project.root(), since - 1));
    }
    folders.retain(|folder| has_head(folder) && !is_tracked(context, folder));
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

/// The folders below `top` whose `HEAD` is no older than this second.
fn with_head_since(top: &Utf8Path, second: i64) -> impl Iterator<Item = Utf8PathBuf> {
    let entries = WalkDir::new(top).into_iter().filter_entry(|it| it.file_name() != ".git");
    let heads = entries.flatten().filter(|entry| entry.file_name() == "HEAD");
    let new = heads.filter(move |head| head.metadata().is_ok_and(|it| it.ctime() >= second));
    new.map(|head| lossy(head.path().with_file_name("")).components().collect())
}
