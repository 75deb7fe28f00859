//! git's settings files, without their credentials.
//!
//! A cleaned file stays at its path, so git inside finds the author, conditional includes, ignores
//! and filters by itself.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use pari_git::{Config, Repository, Setting, Settings, Source, Variables};
use pari_git::{expand_path, global_files, host_view, read_file, system_file};
use pari_secrets::{Found, find_secrets, is_reference, is_switch, marks_secret, replace_secrets};

use crate::Hidden;
use crate::stand_in::{StandIns, real_file};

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

/// The setting without its credential, or nothing if it is one.
pub(crate) fn clean_setting(setting: &Setting) -> Option<Setting> {
    let (section, _, name) = setting.parts();
    let value = setting.text();
    let is_literal = !is_switch(value.as_bytes()) && !is_reference(value.as_bytes());
    let is_credential = match (section, name) {
        (_, "auth" | "extraheader" | "key" | "pass" | "pat" | "smtppass") => true,
        // A command that prints a login: no pattern finds every way to write one.
        ("credential", "helper") => {
            (value.contains("echo") || value.contains("printf")) && !value.contains('$')
        }
        ("alias", _) => false,
        _ => marks_secret(name.as_bytes()),
    };
    let (key, clean) = (replace_secrets(&setting.key, ""), replace_secrets(value, ""));
    // Half of a command would do something else, but a URL is whole without its login.
    let is_broken = clean != value && value.contains(char::is_whitespace);
    let value = setting.value.as_ref().map(|_| clean.into_owned());
    (!(is_credential && is_literal || is_broken)).then(|| Setting {
        key: key.into_owned(),
        value,
        span: setting.span.clone(),
    })
}

pub(crate) fn clean(
    found: &mut StandIns,
    config: &Config,
    variables: &Variables,
    repository: Option<&Repository>,
    hidden: Hidden<'_>,
) {
    let mut cleaner = Cleaner { found, config, hidden, is_users: true, includes: 0 };
    for file in system_file(variables).into_iter().chain(global_files(config.home(), variables)) {
        cleaner.file(&file, 0);
    }
    if let Some(repository) = repository {
        cleaner.is_users = false;
        cleaner.file(&repository.common_dir.join("config"), 0);
        cleaner.file(&repository.git_dir.join("config.worktree"), 0);
        for submodule in repository.submodule_git_dirs(&host_view) {
            cleaner.file(&submodule.join("config"), 0);
        }
    }
}

struct Cleaner<'a> {
    found: &'a mut StandIns,
    config: &'a Config,
    hidden: Hidden<'a>,
    /// False for a repository's files, which must not pull anything out of a hidden place.
    is_users: bool,
    includes: usize,
}

impl Cleaner<'_> {
    fn file(&mut self, path: &Utf8Path, depth: usize) {
        let (config, Some(path)) = (self.config, self.found.consult(path)) else { return };
        let read = || read_file(path).map(Source::new).map(Cow::Owned);
        let source = match config.source(path).map_or_else(read, |kept| Ok(Cow::Borrowed(kept))) {
            Ok(source) if !source.text.is_empty() => source,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return self.replace(path, depth);
            }
            _ => return,
        };
        let Source { text, settings } = &*source;
        let is_changed = self.settings(settings, path, depth) != *settings;
        // The text is searched too, for secrets in comments or after an error.
        let is_stray = |found: Found| {
            let next = settings.partition_point(|setting| setting.span.end <= found.span.start);
            let secret = String::from_utf8_lossy(&text[found.span]);
            settings.get(next).is_none_or(|setting| !setting.text().contains(&*secret))
        };
        if is_changed || find_secrets(text).any(is_stray) || self.is_hidden(path) {
            self.replace(path, depth);
        }
    }

    fn replace(&mut self, path: &Utf8Path, depth: usize) {
        let Some((real, text)) = real_file(path) else { return };
        let is_hidden = (self.hidden)(&real);
        if self.is_users || !is_hidden {
            let settings = self.settings(&parse(&text, is_hidden), path, depth);
            self.found.add(real, settings.iter().map(Setting::to_string).collect());
        }
    }

    fn settings(&mut self, settings: &[Setting], file: &Utf8Path, depth: usize) -> Vec<Setting> {
        let mut clean = Vec::new();
        for mut setting in settings.iter().filter_map(clean_setting) {
            if !setting.is_include() {
                clean.push(setting);
                continue;
            }
            self.includes += 1;
            let included = file.with_file_name(expand_path(setting.text(), self.config.home()));
            if depth >= MAX_DEPTH || self.includes > MAX_INCLUDES {
                continue;
            } else if !self.is_hidden(&included) {
                self.file(&included, depth + 1);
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
        self.found.consult(file);
        let text = real_file(file).map(|(_, text)| text).unwrap_or_default();
        let mut settings = parse(&text, true);
        for include in settings.iter_mut().filter(|setting| setting.is_include()) {
            include.value =
                Some(file.with_file_name(expand_path(include.text(), self.config.home())).into());
        }
        self.settings(&settings, file, depth)
    }

    fn is_hidden(&self, path: &Utf8Path) -> bool {
        (self.hidden)(path) || path.canonicalize_utf8().is_ok_and(|real| (self.hidden)(&real))
    }
}

fn parse(text: &[u8], is_hidden: bool) -> Vec<Setting> {
    let is_shown = |setting: &Setting| !is_hidden || SECTIONS.contains(&setting.parts().0);
    Settings::new(text).map_while(Result::ok).filter(is_shown).collect()
}
