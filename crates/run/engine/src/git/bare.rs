//! Folders that commands make in the project, and that git would take for a repository although
//! they are no `.git`. No mount protects one, so each is remembered and guarded around every line.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::Repository;
use pari_guard::{Purpose, Watch};
use pari_init::MOST_KEPT;
use pari_init::message::Observations;
use pari_paths::lossy;
use walkdir::WalkDir;

use crate::shared::Shared;

/// A folder with a link to each of them. Links need no lock.
const LIST: &str = "bare";

impl Shared {
    /// Guards those that earlier lines made.
    pub(crate) fn look_after_bare_repositories(&self) {
        for (_, folder) in self.remembered() {
            self.look_after_bare(&folder, false);
        }
    }

    /// Remembers each folder in which a command was `seen` to make a `HEAD`, and checks those that
    /// have become repositories.
    pub(super) fn inspect_bare_repositories(&self, seen: &Observations) {
        let (paths, project) = (&self.engine.paths, &self.engine.project);
        let heads = seen.made.iter().map(Path::new).filter(|path| path.ends_with("HEAD"));
        let made = heads.filter_map(|head| Some(lossy(paths.follow(head.parent()?).real)));
        let mut folders: BTreeSet<_> = made.filter(|it| it.starts_with(project.root())).collect();

        let mut since = self.newcomers.began();
        for (entry, folder) in self.remembered() {
            if !has_head(&folder) {
                since = since.min(entry.symlink_metadata().map_or(0, |status| status.ctime()));
                let _ = std::fs::remove_file(entry);
            }
            folders.insert(folder);
        }
        // A full list may lack some, and one that has gone may have been moved.
        if seen.made.len() >= MOST_KEPT || !folders.iter().all(|folder| has_head(folder)) {
            folders.extend(with_head_since(project.root(), since - 1));
        }
        for folder in folders.iter().filter(|it| has_head(it) && !self.is_tracked(it)) {
            self.report().set_aside(self.remember(folder).map(|()| Vec::new()));
            self.look_after_bare(folder, true);
        }
    }

    fn look_after_bare(&self, folder: &Utf8Path, is_new: bool) {
        let view = self.engine.paths.view();
        if self.newcomers.is_guarded(folder) || Repository::open(folder, &view).is_none() {
            return;
        }
        let purpose = self.purpose(Purpose::default());
        if is_new {
            let found = pari_guard::inspect_new(folder, &self.engine.project.own, purpose.clone());
            self.report().set_aside(found);
        }
        let watch = Watch::Git { git_dirs: vec![folder.into()], work_trees: Vec::new(), purpose };
        self.guard_newcomer(folder, watch);
    }

    /// A fixture that a checkout brings is the project's own, like its scripts.
    fn is_tracked(&self, folder: &Utf8Path) -> bool {
        let (view, head) = (self.engine.paths.view(), folder.join("HEAD"));
        let outer = folder.parent().and_then(|parent| self.engine.repository_at(parent));
        outer.is_some_and(|outer| pari_git::tracked(&outer, &head, &view).is_some())
    }

    fn remember(&self, folder: &Utf8Path) -> io::Result<()> {
        if self.remembered().all(|(_, known)| known != folder) {
            let list = self.engine.project.own.join(LIST);
            std::fs::create_dir_all(&list)?;
            let link = |entry: &Path| std::os::unix::fs::symlink(folder, entry);
            tempfile::Builder::new().make_in(list, link)?.keep()?;
        }
        Ok(())
    }

    /// Each entry of the list, and its folder.
    fn remembered(&self) -> impl Iterator<Item = (Utf8PathBuf, Utf8PathBuf)> {
        let list = self.tools.as_ref().map(|_| self.engine.project.own.join(LIST));
        let entries = list.and_then(|list| list.read_dir_utf8().ok()).into_iter().flatten();
        entries
            .flatten()
            .filter_map(|it| Some((it.path().into(), it.path().read_link_utf8().ok()?)))
    }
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
