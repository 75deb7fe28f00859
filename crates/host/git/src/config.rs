//! The settings that git would see.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::environment::{OPTIONAL, expand_path};
use crate::syntax::{Setting, Settings};

/// Where a setting comes from. An included file has the level of the one that includes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The machine's file.
    System,
    /// The user's files.
    Global,
    /// The repository's files, which a git write can change.
    Local,
    /// Variables, or `git -c`.
    Command,
}

/// A setting in force.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its key and value.
    pub setting: Setting,
    /// Where it comes from.
    pub level: Level,
}

/// The content of a top-level settings file: the system's, the user's or the repository's.
#[derive(Clone, Default)]
pub struct Source {
    /// Empty if it is missing.
    pub text: Vec<u8>,
    /// The settings up to its first syntax error.
    pub settings: Vec<Setting>,
}

impl Source {
    /// Finds the settings in `text`.
    pub fn new(text: Vec<u8>) -> Self {
        Self { settings: Settings::new(&text).map_while(Result::ok).collect(), text }
    }
}

/// Leaves out the text, which may hold a credential.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}

/// All settings in force, weakest first. A file counts up to its first error, at which git stops.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) entries: Vec<Entry>,
    pub(crate) files: Vec<Utf8PathBuf>,
    pub(crate) sources: Vec<(Utf8PathBuf, Source)>,
    /// For each include that holds only through a symlink: its key, and one for the real path.
    pub(crate) keys_by_real_path: Vec<(String, String)>,
    pub(crate) branch: Option<String>,
    pub(crate) home: Utf8PathBuf,
}

impl Config {
    /// Every setting, weakest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The files that were looked for, present or not.
    pub fn files(&self) -> &[Utf8PathBuf] {
        &self.files
    }

    /// What was read from this file of the host's. Included files are not kept.
    pub fn source(&self, file: &Utf8Path) -> Option<&Source> {
        self.sources.iter().find(|(path, _)| path.as_str() == file).map(|(_, source)| source)
    }

    /// The home that `~` stands for.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// The same settings without the repository's own: those that no sandbox could have written.
    pub fn without_local(&self) -> Self {
        let mut config = self.clone();
        config.entries.retain(|entry| entry.level != Level::Local);
        config
    }

    /// Every setting of `key`, weakest first.
    pub fn all<'a>(&'a self, key: &str) -> impl DoubleEndedIterator<Item = &'a Setting> + use<'a> {
        let key = Setting::new(key, None).key;
        self.settings().filter(move |setting| setting.key == key)
    }

    /// The value of `key` that wins.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).next_back().map(Setting::text)
    }

    /// [`Self::get`] for a boolean.
    pub fn get_bool(&self, key: &str) -> Option<bool> {
        self.all(key).next_back()?.as_bool()
    }

    /// [`Self::get`] for a path, which may start with `~`. An optional one counts only if its
    /// file is there.
    pub fn get_path(&self, key: &str) -> Option<Utf8PathBuf> {
        self.all(key).rev().find_map(|setting| {
            let path = expand_path(setting.text(), &self.home);
            let is_skipped =
                setting.text().starts_with(OPTIONAL) && path.is_absolute() && !path.exists();
            if is_skipped { None } else { Some(path) }
        })
    }

    /// The key that `include` needs in a sandbox, if its condition holds only for the path by which
    /// the caller reached the repository. A sandbox knows the repository by its real path alone.
    pub fn key_by_real_path(&self, include: &Setting) -> Option<&str> {
        let mut keys = self.keys_by_real_path.iter();
        keys.find(|(written, _)| *written == include.key).map(|(_, real)| real.as_str())
    }

    /// What `git NAME` stands for. A shell command starts with `!`.
    pub fn alias(&self, name: &str) -> Option<&str> {
        let defines = |setting: &&Setting| {
            let Some(rest) = setting.key.strip_prefix("alias.") else { return false };
            rest.eq_ignore_ascii_case(name) || rest.strip_suffix(".command") == Some(name)
        };
        self.settings().rfind(defines).map(Setting::text)
    }

    pub(crate) fn settings(&self) -> impl DoubleEndedIterator<Item = &Setting> {
        self.entries.iter().map(|entry| &entry.setting)
    }
}
