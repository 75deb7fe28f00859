//! Folders that commands make in the project, and that git would take for a repository although
//! they are no `.git`. No mount protects one, so each is remembered and guarded around every line.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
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
