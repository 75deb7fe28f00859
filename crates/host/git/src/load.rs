//! Which settings files git reads, and in what order.

use std::ffi::OsStr;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::wildcard::matches_shell_path;

use crate::config::{Config, Entry, Level, Source};
use crate::environment::{Variables, config_home, expand_path, variable};
use crate::file::{View, read_file, resolve};
use crate::repository::Repository;
use crate::syntax::Setting;
use crate::wildcard::as_pattern;

/// git's own limit on includes within includes.
const MAX_DEPTH: usize = 10;
/// These two limits keep files that include each other many times over from stalling a decision.
const MAX_FILES: usize = 256;
const MAX_SETTINGS: usize = 100_000;

/// The machine's settings file, unless it is switched off.
pub fn system_file(variables: &Variables) -> Option<Utf8PathBuf> {
    let off = variable(variables, "GIT_CONFIG_NOSYSTEM")
        .is_some_and(|value| Setting::new("", Some(value)).as_bool() == Some(true));
    if off {
        return None;
    }
    Some(variable(variables, "GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig").into())
}

/// The user's settings files, weakest first.
pub fn global_files(home: &Utf8Path, variables: &Variables) -> Vec<Utf8PathBuf> {
    match variables.get(OsStr::new("GIT_CONFIG_GLOBAL")) {
        Some(file) => file.to_str().map(Utf8PathBuf::from).into_iter().collect(),
        None => vec![config_home(home, variables).join("git/config"), home.join(".gitconfig")],
    }
}

impl Config {
    /// The settings that git would see in `repository`, or outside any.
    pub fn load(
        home: &Utf8Path,
        variables: &Variables,
        repository: Option<&Repository>,
        view: View<'_>,
    ) -> Self {
        let branch = repository.and_then(|repository| repository.branch(view));
        let pass = |urls| {
            let config = Self { branch: branch.clone(), home: home.to_owned(), ..Self::default() };
            let working_folder = variable(variables, "PWD").map(Utf8Path::new);
            let mut loader =
                Loader { config, repository, working_folder, view, urls, wants_urls: false };
            loader.load_all(variables);
            loader
        };
        // An include may depend on a remote that a later file defines.
        let first = pass(Vec::new());
        if !first.wants_urls {
            return first.config;
        }
        let urls =
            first.config.settings().filter(|it| matches!(it.parts(), ("remote", Some(_), "url")));
        pass(urls.map(|url| url.text().to_owned()).collect()).config
    }
}

struct Loader<'a> {
    config: Config,
    repository: Option<&'a Repository>,
    /// The caller's `$PWD`.
    working_folder: Option<&'a Utf8Path>,
    view: View<'a>,
    /// The remotes' URLs, known on the second pass only.
    urls: Vec<String>,
    /// Whether a `hasconfig:remote.*.url` condition was met, which takes a second pass.
    wants_urls: bool,
}

impl Loader<'_> {
    fn load_all(&mut self, variables: &Variables) {
        if let Some(file) = system_file(variables) {
            self.load_file(&file, Level::System, 0);
        }
        for file in global_files(&self.config.home, variables) {
            self.load_file(&file, Level::Global, 0);
        }
        if let Some(repository) = self.repository {
            self.load_file(&repository.common_dir.join("config"), Level::Local, 0);
            if self.config.get_bool("extensions.worktreeConfig") == Some(true) {
                self.load_file(&repository.git_dir.join("config.worktree"), Level::Local, 0);
            }
        }
        for setting in numbered_settings(variables).chain(parameter_settings(variables)) {
            self.add(setting, "/".into(), Level::Command, 0);
        }
    }

    fn load_file(&mut self, file: &Utf8Path, level: Level, depth: usize) {
        if depth > MAX_DEPTH || self.is_full() || file.is_relative() {
            return;
        }
        self.config.files.push(file.to_owned());
        let on_host = (self.view)(file);
        let text = read_file(&on_host);
        let is_whole = text.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::NotFound);
        let source = Source::new(text.unwrap_or_default());
        let room = MAX_SETTINGS.saturating_sub(self.config.entries.len());
        for setting in source.settings.iter().take(room) {
            self.add(setting.clone(), file, level, depth);
        }
        if depth == 0 && is_whole {
            self.config.sources.push((on_host, source));
        }
    }

    fn is_full(&self) -> bool {
        self.config.files.len() >= MAX_FILES || self.config.entries.len() >= MAX_SETTINGS
    }

    fn add(&mut self, setting: Setting, file: &Utf8Path, level: Level, depth: usize) {
        let applies = setting.is_include()
            && setting
                .parts()
                .1
                .is_none_or(|condition| self.condition_holds(condition, file) == Some(true));
        if !applies {
            self.config.entries.push(Entry { setting, level });
            return;
        }
        let included = file.with_file_name(expand_path(setting.text(), &self.config.home));
        self.config.entries.push(Entry { setting, level });
        self.load_file(&included, level, depth + 1);
    }

    fn condition_holds(&mut self, condition: &str, file: &Utf8Path) -> Option<bool> {
        match condition.split_once(':')? {
            ("onbranch", pattern) => {
                Some(matches_shell_path(&with_subfolders(pattern), self.config.branch.as_ref()?))
            }
            ("hasconfig", pattern) => {
                let pattern = pattern.strip_prefix("remote.*.url:")?;
                self.wants_urls = true;
                Some(self.urls.iter().any(|url| matches_shell_path(pattern, url)))
            }
            (kind @ ("gitdir" | "gitdir/i"), pattern) => {
                self.path_matches(kind, pattern, &self.repository?.git_dir, file)
            }
            (kind @ ("worktree" | "worktree/i"), pattern) => {
                self.path_matches(kind, pattern, self.repository?.work_tree.as_ref()?, file)
            }
            _ => None,
        }
    }

    /// Whether `pattern` matches the folder `real`, by that path or by the one through which the
    /// caller's shell reached it.
    fn path_matches(
        &mut self,
        kind: &str,
        pattern: &str,
        real: &Utf8Path,
        file: &Utf8Path,
    ) -> Option<bool> {
        let absolute = with_subfolders(&self.absolute_pattern(pattern, file)?);
        let matches = |path: &Utf8Path| {
            if kind.ends_with("/i") {
                matches_shell_path(
                    &absolute.to_ascii_lowercase(),
                    &path.as_str().to_ascii_lowercase(),
                )
            } else {
                matches_shell_path(&absolute, path.as_str())
            }
        };
        if matches(real) {
            return Some(true);
        }
        if !matches(&self.logical_path(real)?) {
            return Some(false);
        }
        self.config.keys_by_real_path.push((
            format!("includeif.{kind}:{pattern}.path"),
            format!("includeif.{kind}:{}.path", as_pattern(real.as_str())),
        ));
        Some(true)
    }

    /// `real` as it is spelt from the caller's `$PWD`, which keeps the symlinks that `cd` followed.
    fn logical_path(&self, real: &Utf8Path) -> Option<Utf8PathBuf> {
        self.working_folder?.ancestors().find_map(|logical| {
            let below = real.strip_prefix(resolve("/".into(), logical, self.view)?).ok()?;
            Some(logical.components().chain(below.components()).collect())
        })
    }

    /// A `gitdir` or `worktree` pattern as it applies to a whole path.
    fn absolute_pattern(&self, pattern: &str, file: &Utf8Path) -> Option<String> {
        let real = |path| resolve("/".into(), path, self.view);
        Some(match pattern.split_once('/') {
            Some(("", _)) => pattern.to_owned(),
            Some(("~", rest)) => format!("{}/{rest}", real(&self.config.home)?),
            Some((".", rest)) => format!("{}/{rest}", real(file)?.parent()?),
            _ => format!("**/{pattern}"),
        })
    }
}

/// A condition's pattern, in which a trailing slash matches everything below that folder.
fn with_subfolders(pattern: &str) -> String {
    if pattern.ends_with('/') { format!("{pattern}**") } else { pattern.to_owned() }
}

/// The settings in `GIT_CONFIG_COUNT` and its pairs.
fn numbered_settings(variables: &Variables) -> impl Iterator<Item = Setting> {
    let count = variable(variables, "GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
    (0..count.unwrap_or(0usize)).map_while(|index| {
        let value = variable(variables, &format!("GIT_CONFIG_VALUE_{index}")).unwrap_or_default();
        Some(Setting::new(variable(variables, &format!("GIT_CONFIG_KEY_{index}"))?, Some(value)))
    })
}

/// The settings that an enclosing `git -c` hands down: `'key'='value' 'key=value' ...`.
fn parameter_settings(variables: &Variables) -> impl Iterator<Item = Setting> {
    let mut rest = variable(variables, "GIT_CONFIG_PARAMETERS").unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = take_quoted(&mut rest)?;
        Some(match (rest.strip_prefix('='), first.split_once('=')) {
            (Some(value), _) => {
                rest = value;
                Setting::new(&first, take_quoted(&mut rest).as_deref())
            }
            (None, Some((key, value))) => Setting::new(key, Some(value)),
            (None, None) => Setting::new(&first, None),
        })
    })
}

/// Takes one single-quoted word, in which git writes `'` and `!` as `'\''` and `'\!'`.
fn take_quoted(rest: &mut &str) -> Option<String> {
    let mut word = String::new();
    loop {
        let (piece, after) = rest.strip_prefix('\'')?.split_once('\'')?;
        word.push_str(piece);
        *rest = after;
        let Some(escaped) = after.strip_prefix('\\') else { return Some(word) };
        word.push_str(escaped.get(..1)?);
        *rest = &escaped[1..];
    }
}
