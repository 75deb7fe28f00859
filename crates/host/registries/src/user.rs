//! The user's variables and files, as the managers' readers see them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use log::debug;
use pari_os::{CWD, Symlinks, read_regular};
use pari_proxy::Pem;

/// The largest settings file that is read.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Where the user's settings come from.
pub struct User<'a> {
    /// The real home folder.
    pub home: &'a Path,
    /// The variables that pari itself was started with.
    pub variables: &'a BTreeMap<OsString, OsString>,
    /// Whether a sandboxed command can write this file. Such a file is passed over.
    pub is_command_writable: &'a dyn Fn(&Path) -> bool,
}

/// A settings file that was read.
pub(crate) struct SettingsFile {
    /// Its path, as doctor and error messages show it.
    pub(crate) source: String,
    pub(crate) text: String,
}

impl User<'_> {
    /// A variable's value, unless it is empty.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Each variable whose name starts with `prefix` in any case: its name, the rest of its name,
    /// and its value.
    pub(crate) fn variables_under(&self, prefix: &str) -> Vec<(&str, &str, &str)> {
        let mut found = Vec::new();
        for (name, value) in self.variables {
            if let Some(name) = name.to_str()
                && let Some((start, rest)) = name.split_at_checked(prefix.len())
                && start.eq_ignore_ascii_case(prefix)
                && let Some(value) = value.to_str().filter(|value| !value.is_empty())
            {
                found.push((name, rest, value));
            }
        }
        found
    }

    /// The path that a variable names, or else `default` below the home.
    pub(crate) fn path_in(&self, variable: &str, default: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.home.join(default), |path| self.path(path))
    }

    /// A file below `XDG_CONFIG_HOME`.
    pub(crate) fn config_file(&self, name: &str) -> PathBuf {
        self.path_in("XDG_CONFIG_HOME", ".config").join(name)
    }

    /// A path from a setting, with `~` expanded.
    pub(crate) fn path(&self, text: &str) -> PathBuf {
        text.strip_prefix("~/").map_or_else(|| text.into(), |rest| self.home.join(rest))
    }

    /// A file of certificates or a key. One that a command can write is passed over.
    pub(crate) fn pem_file(&self, text: &str) -> Option<Pem> {
        Some(self.path(text))
            .filter(|path| path.is_absolute() && !(self.is_command_writable)(path))
            .map(Pem::File)
    }

    /// Reads a settings file, if it exists and no command can write it.
    pub(crate) fn read(&self, path: &Path) -> Option<SettingsFile> {
        if !path.is_absolute() {
            return None;
        }
        let bytes = read_regular(CWD, path, Symlinks::Follow, MAX_FILE_BYTES).ok()?;
        if (self.is_command_writable)(path) {
            debug!("{} names no registry, because commands can write it", path.display());
            return None;
        }
        let source = match path.strip_prefix(self.home) {
            Ok(in_home) => format!("~/{}", in_home.display()),
            Err(_) => path.display().to_string(),
        };
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Some(SettingsFile { source, text })
    }

    /// Reads a TOML file. One that does not parse is its own manager's to complain about.
    pub(crate) fn read_toml(&self, path: &Path) -> Option<(String, toml::Value)> {
        let file = self.read(path)?;
        Some((file.source, toml::Value::Table(file.text.parse().ok()?)))
    }

    /// Replaces `${NAME}`, `${NAME?}`, `${NAME-default}` and `${NAME:-default}`, as npm, pnpm and
    /// Yarn do in their settings.
    pub(crate) fn expand(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((reference, after)) = rest.split_once('}')
        {
            let (name, default) = reference.split_once('-').unwrap_or((reference, ""));
            expanded.push_str(before);
            expanded.push_str(self.variable(name.trim_end_matches([':', '?'])).unwrap_or(default));
            text = after;
        }
        expanded + text
    }
}

/// The string at a dotted path in a TOML document.
pub(crate) fn toml_text<'a>(value: &'a toml::Value, path: &str) -> Option<&'a str> {
    path.split('.').try_fold(value, |value, key| value.get(key))?.as_str()
}

/// The entries of the table `key`.
pub(crate) fn toml_entries<'a>(
    value: &'a toml::Value,
    key: &str,
) -> impl Iterator<Item = (&'a String, &'a toml::Value)> {
    value.get(key).and_then(toml::Value::as_table).into_iter().flatten()
}

/// The items of the array `key`. A single value counts as an array of one.
pub(crate) fn toml_items<'a>(value: &'a toml::Value, key: &str) -> &'a [toml::Value] {
    match value.get(key) {
        Some(toml::Value::Array(items)) => items,
        Some(single) => std::slice::from_ref(single),
        None => &[],
    }
}

/// A registry's name as it appears in a variable's name: `my-index` becomes `MY_INDEX`.
pub(crate) fn variable_part(name: &str) -> String {
    name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
