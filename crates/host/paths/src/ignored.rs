//! Whether the user has told git to ignore a file as local settings.
//!
//! A name such as `config.ts` is as likely to be new code that is about to be committed, or a build's
//! output. A pattern such as `config/*.yml` or `*.local.*` tells them apart, and `dist/` does not.

use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use pari_git::{Config, Repository, config_home, read_file};
use pari_secrets::speaks_of_settings;

use crate::paths::Paths;
use crate::text::lossy;

/// A file with git's patterns, which may not exist.
pub(crate) struct IgnoreFile {
    pub(crate) path: PathBuf,
    /// The folder that its patterns start from.
    base: PathBuf,
}

impl Paths {
    /// The files whose patterns apply to `file`, with those that prevail first.
    pub(crate) fn ignore_files(
        &self,
        file: &Path,
        repository: Option<&Repository>,
    ) -> Vec<IgnoreFile> {
        let top = repository.and_then(|it| it.work_tree.as_deref());
        let top = top.or_else(|| self.project_roots().find(|root| file.starts_with(root)));
        let Some(top) = top.filter(|top| file.starts_with(top)) else { return Vec::new() };
        let mut files = Vec::new();
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(top)) {
            files.push(IgnoreFile { path: folder.join(".gitignore"), base: folder.into() });
        }
        let home = &self.roots.home;
        let config = Config::load(home, &self.git_variables, repository, &self.view());
        let users = config.get_path("core.excludesFile");
        let users =
            users.unwrap_or_else(|| config_home(home, &self.git_variables).join("git/ignore"));
        for path in
            repository.map(|it| it.common_dir.join("info/exclude")).into_iter().chain([users])
        {
            files.push(IgnoreFile { path: top.join(path).into(), base: top.into() });
        }
        files
    }

    /// Whether any pattern has git ignore `file`.
    pub fn is_ignored(&self, file: &Path) -> bool {
        let repository = Repository::discover(&lossy(file.with_file_name("")), &self.view());
        is_ignored_by(file, &self.ignore_files(file, repository.as_ref()), |_| true)
    }
}

/// Whether a pattern in `ignore_files` that speaks of settings has git ignore `file`.
pub(crate) fn is_ignored_as_settings(file: &Path, ignore_files: &[IgnoreFile]) -> bool {
    is_ignored_by(file, ignore_files, speaks_of_settings)
}

fn is_ignored_by(file: &Path, ignore_files: &[IgnoreFile], counts: fn(&[u8]) -> bool) -> bool {
    for IgnoreFile { path, base } in ignore_files {
        let text = read_file(&lossy(path.clone())).unwrap_or_default();
        let mut builder = GitignoreBuilder::new(base);
        for line in String::from_utf8_lossy(&text).lines() {
            if line.starts_with('!') || counts(line.as_bytes()) {
                // git passes over a malformed pattern too.
                let _ = builder.add_line(None, line);
            }
        }
        let Ok(patterns) = builder.build() else { continue };
        let found = patterns.matched_path_or_any_parents(file, false);
        if !found.is_none() {
            return found.is_ignore();
        }
    }
    false
}
