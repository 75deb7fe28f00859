//! Judging a file afresh, by its content and by what git makes of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pari_git::{MAX_FILE, Repository, Staged};
use pari_secrets::{FileKind, contains_placeholder};

use super::{Finding, Owner, digest, find, read_version, stamp_of};
use crate::build_output::output_folder;
use crate::ignored::is_ignored_as_settings;
use crate::paths::Paths;
use crate::secret_file::kind_of;
use crate::seen_tokens::SeenTokens;
use crate::stamp::{Stamp, changed_at};
use crate::text::lossy;

/// How many folders below the root a `.env` is covered even if it holds no secret yet.
const NEAR: usize = 2;

/// A file that is new, or has changed since it was judged.
pub(super) struct Changed {
    path: PathBuf,
    name: OsString,
    status: Metadata,
    repository: Option<Repository>,
    index: (OsString, Stamp),
    content: Option<Vec<u8>>,
    /// The folder that makes it a build's output, unless git tracks a file in there.
    output_folder: Option<PathBuf>,
}

impl Changed {
    pub(super) fn new(
        paths: &Paths,
        name: &Path,
        path: PathBuf,
        status: Metadata,
        before: Option<&Finding>,
    ) -> Self {
        let view = paths.view();
        let repository = Repository::discover(&lossy(path.with_file_name("")), &view);
        // Without a repository, the finding holds until the project gets one.
        let git_dir =
            repository.as_ref().map_or(paths.roots.project.join(".git"), |it| it.git_dir.clone());
        let index = view(&git_dir.join("index"));
        let stamp = stamp_of(index.as_ref());
        // A symlink's name must not have a file read by laxer rules than its own name calls for.
        let is_by_own_name = kind_of(&path).is_some_and(|kind| !kind.is_generic());
        let name = match before.filter(|before| before.is_users()) {
            _ if is_by_own_name => path.file_name().unwrap_or_default().into(),
            Some(before) if kind_of(&path).is_some() => before.name.clone(),
            _ => name.file_name().unwrap_or_default().into(),
        };
        let content = read_version(&path, changed_at(&status));
        // Undo keeps a file in a folder that a tool rebuilds only if its own name marks it.
        let root = paths.project_roots().find(|root| path.starts_with(root));
        let output_folder = (root.zip(content.as_deref()).filter(|_| kind_of(&path).is_some()))
            .and_then(|(root, content)| output_folder(root.as_ref(), &path, content))
            .map(Into::into);
        let index = (index.into(), stamp);
        Self { path, name, status, repository, index, content, output_folder }
    }

    /// Its content, if the index has just that.
    pub(super) fn staged_content(&self, staged: &BTreeMap<PathBuf, Staged>) -> Option<&[u8]> {
        let staged = staged.get(&self.path)?;
        self.content.as_deref().filter(|content| staged.is(content))
    }

    pub(super) fn judge(
        self,
        paths: &Paths,
        staged: &BTreeMap<PathBuf, Staged>,
        earlier: &[Arc<Finding>],
        seen: &SeenTokens,
    ) -> Finding {
        let changed = changed_at(&self.status);
        let content = &self.content;
        let is_output = self.output_folder.as_ref().is_some_and(|folder| {
            let next = staged.range(folder.clone()..).next();
            next.is_none_or(|(tracked, _)| !tracked.starts_with(folder))
        });
        let known = content.as_deref().and_then(digest);
        let users = find(earlier, &self.path).filter(|before| before.is_users());
        let staged = staged.get(&self.path);
        let finding = |owner, known, sources| Finding {
            path: self.path.clone().into(),
            name: self.name.clone(),
            owner,
            changed,
            sources,
            known,
            committed: None,
            copy: None,
        };
        let index = || vec![self.index.clone()];

        let kind = kind_of(self.name.as_ref());
        let Some(kind) = kind.filter(|&kind| !self.holds_no_secret(paths, kind)) else {
            return finding(Owner::Anyone, None, Vec::new());
        };
        if staged.is_some_and(|staged| content.iter().any(|it| staged.is(it))) {
            // `git show` prints this content, whatever becomes of the file.
            return finding(Owner::Repository, known, Vec::new());
        }
        // The index is not read anew for a redacted file, since a command could stage guesses.
        let mut committed = users.and_then(|before| before.committed.clone());
        if let Some(staged) = staged.filter(|_| self.is_tracked(paths, users.is_some())) {
            if staged.accounts_for(&self.status) || !matches!(kind, FileKind::Settings(_)) {
                return finding(Owner::Repository, None, index());
            }
            let held = self.repository.as_ref().and_then(|it| staged.read(it, &paths.view()));
            committed = committed.or(held).or(Some(Vec::new()));
        }
        if known.is_some() && users.is_none() && earlier.iter().any(|it| it.known == known) {
            // What commands could read is no secret, wherever they move it.
            return finding(Owner::Command, known, Vec::new());
        }
        let committed_text = committed.as_deref();
        let is_doubtful = kind.is_generic()
            && users.is_none()
            && !content.iter().any(|it| seen.misses_one_of(it, committed_text));
        if committed.is_some() {
            if is_doubtful || content.iter().any(|it| kind.adds_no_secret(it, committed_text)) {
                return finding(Owner::Repository, None, index());
            }
        } else if is_doubtful {
            let files = paths.ignore_files(&self.path, self.repository.as_ref());
            let sources = files.iter().map(|it| (it.path.clone().into(), stamp_of(&it.path)));
            let sources = sources.collect();
            if !is_ignored_as_settings(&self.path, &files) {
                return finding(Owner::Anyone, None, sources);
            }
        }
        let owner = if is_output { Owner::UsersBuild } else { Owner::User };
        Finding { committed, ..finding(owner, None, index()) }
    }

    /// Such a file is left alone, since a mount over it would keep a build from cleaning its folder.
    /// The exception is a `.env` near the top, which the user may fill in while a server watches it.
    fn holds_no_secret(&self, paths: &Paths, kind: FileKind) -> bool {
        let content = self.content.as_deref();
        let is_dotenv = self.name == ".env" || self.name.as_encoded_bytes().starts_with(b".env.");
        let depth = self.path.strip_prefix(&paths.roots.project).map_or(0, |it| it.iter().count());
        if is_dotenv
            && depth <= NEAR + 1
            && !content.is_some_and(|it| contains_placeholder(it) && kind.is_harmless(it))
        {
            return false;
        }
        match content {
            Some(content) => kind.is_harmless(content),
            None => (kind == FileKind::Key || kind.is_generic()) && self.status.len() > MAX_FILE,
        }
    }

    /// A command can `git add` the copy that it is shown, but cannot know the real file's mtime.
    fn is_tracked(&self, paths: &Paths, was_users: bool) -> bool {
        let Some(repository) = &self.repository else { return false };
        let added = pari_git::tracked(repository, &lossy(self.path.clone()), &paths.view());
        added.is_some_and(|added| !was_users || self.status.modified().is_ok_and(|it| it == added))
    }
}

/// The index entries for these files and in their output folders, with one pass over each repository's index.
pub(super) fn staged_files(paths: &Paths, files: &[Changed]) -> BTreeMap<PathBuf, Staged> {
    let mut by_repository = BTreeMap::new();
    for file in files {
        if let Some(repository) = &file.repository {
            let (_, within) =
                by_repository.entry(&repository.git_dir).or_insert((repository, Vec::new()));
            within.push(file.output_folder.as_deref().unwrap_or(&file.path));
        }
    }
    let view = paths.view();
    by_repository
        .values()
        .flat_map(|(repository, within)| pari_git::staged_within(repository, within, &view))
        .collect()
}
