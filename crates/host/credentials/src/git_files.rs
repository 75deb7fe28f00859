//! git's settings files, without their credentials.
//!
//! A redacted copy is mounted at the file's own path, so git inside finds the author, conditional includes, ignores
//! and filters by itself.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, Repository, Setting, Settings, Source, Variables};
use pari_git::{expand_path, global_files, host_view, read_file, system_file};
use pari_secrets::{Found, find_secrets};

use crate::git_setting::redact_setting;
use crate::real_file::{Hidden, RedactedFile, real_file};

/// git's own limit on includes within includes.
const MAX_DEPTH: usize = 10;
/// Included files past this many are left out.
const MAX_INCLUDES: usize = 256;

/// What is copied out of a hidden file, which need not be one of git's at all.
const SECTIONS: &[&str] = &[
    "alias",
    "author",
    "branch",
    "color",
    "commit",
    "committer",
    "core",
    "diff",
    "fetch",
    "filter",
    "gpg",
    "http",
    "include",
    "includeif",
    "init",
    "lfs",
    "log",
    "merge",
    "pull",
    "push",
    "rebase",
    "rerere",
    "safe",
    "status",
    "submodule",
    "tag",
    "url",
    "user",
];

/// A copy without its credentials of each of git's settings files that holds one.
///
/// The user's git settings that lie in a `hidden` place are copied, redacted, into the file that
/// includes them. `config` is that of `repository`, which is given as the host sees it.
pub fn redacted_git_files(
    config: &Config,
    variables: &Variables,
    repository: Option<&Repository>,
    hidden: Hidden<'_>,
) -> Vec<RedactedFile> {
    let mut redactor = Redactor {
        copies: Vec::new(),
        visited: BTreeSet::new(),
        config,
        hidden,
        is_users: true,
        includes: 0,
    };
    for file in system_file(variables).into_iter().chain(global_files(config.home(), variables)) {
        redactor.visit(&file, 0);
    }
    if let Some(repository) = repository {
        redactor.is_users = false;
        redactor.visit(&repository.common_dir.join("config"), 0);
        redactor.visit(&repository.git_dir.join("config.worktree"), 0);
        for submodule in repository.submodule_git_dirs(&host_view) {
            redactor.visit(&submodule.join("config"), 0);
        }
    }
    redactor.copies
}

struct Redactor<'a> {
    copies: Vec<RedactedFile>,
    /// The paths that were looked at, present or not.
    visited: BTreeSet<Utf8PathBuf>,
    config: &'a Config,
    hidden: Hidden<'a>,
    /// False for a repository's files, which must not pull anything out of a hidden place.
    is_users: bool,
    includes: usize,
}

impl Redactor<'_> {
    fn visit(&mut self, path: &Utf8Path, depth: usize) {
        if !self.visited.insert(path.to_owned()) {
            return;
        }
        let config = self.config;
        let read = || read_file(path).map(Source::new).map(Cow::Owned);
        let source = match config.source(path).map_or_else(read, |kept| Ok(Cow::Borrowed(kept))) {
            Ok(source) if !source.text.is_empty() => source,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return self.add_copy(path, depth);
            }
            _ => return,
        };
        let Source { text, settings } = &*source;
        let is_changed = self.redact(settings, path, depth) != *settings;
        // The text is searched too, for secrets in comments or after an error.
        let is_stray = |found: Found| {
            let next = settings.partition_point(|setting| setting.span.end <= found.span.start);
            let secret = String::from_utf8_lossy(&text[found.span]);
            settings.get(next).is_none_or(|setting| !setting.text().contains(&*secret))
        };
        if is_changed || find_secrets(text).any(is_stray) || self.is_hidden(path) {
            self.add_copy(path, depth);
        }
    }

    fn add_copy(&mut self, path: &Utf8Path, depth: usize) {
        let Some((real, text)) = real_file(path) else { return };
        let is_hidden = (self.hidden)(&real);
        if self.is_users || !is_hidden {
            let settings = self.redact(&parse(&text, is_hidden), path, depth);
            let content = settings.iter().map(Setting::to_string).collect::<String>().into();
            if self.copies.iter().all(|copy| copy.path != real) {
                self.copies.push(RedactedFile { path: real, content });
            }
        }
    }

    fn redact(&mut self, settings: &[Setting], file: &Utf8Path, depth: usize) -> Vec<Setting> {
        let mut clean = Vec::new();
        for mut setting in settings.iter().filter_map(redact_setting) {
            if !setting.is_include() {
                clean.push(setting);
                continue;
            }
            self.includes += 1;
            let included = file.with_file_name(expand_path(setting.text(), self.config.home()));
            if depth >= MAX_DEPTH || self.includes > MAX_INCLUDES {
                continue;
            } else if !self.is_hidden(&included) {
                self.visit(&included, depth + 1);
                if let Some(key) = self.config.key_by_real_path(&setting) {
                    setting.key = key.to_owned();
                }
                clean.push(setting);
            } else if self.is_users && self.config.files().contains(&included) {
                clean.extend(self.inlined(&included, depth + 1));
            }
        }
        clean
    }

    fn inlined(&mut self, file: &Utf8Path, depth: usize) -> Vec<Setting> {
        self.visited.insert(file.to_owned());
        let text = real_file(file).map(|(_, text)| text).unwrap_or_default();
        let mut settings = parse(&text, true);
        for include in settings.iter_mut().filter(|setting| setting.is_include()) {
            include.value =
                Some(file.with_file_name(expand_path(include.text(), self.config.home())).into());
        }
        self.redact(&settings, file, depth)
    }

    fn is_hidden(&self, path: &Utf8Path) -> bool {
        (self.hidden)(path) || path.canonicalize_utf8().is_ok_and(|real| (self.hidden)(&real))
    }
}

fn parse(text: &[u8], is_hidden: bool) -> Vec<Setting> {
    let is_shown = |setting: &Setting| !is_hidden || SECTIONS.contains(&setting.parts().0);
    Settings::new(text).map_while(Result::ok).filter(is_shown).collect()
}
