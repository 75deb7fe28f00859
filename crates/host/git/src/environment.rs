//! Environment variables, and the paths that depend on them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use camino::{Utf8Path, Utf8PathBuf};

/// In front of a path, this makes git ignore the setting if the file is missing.
pub(crate) const OPTIONAL: &str = ":(optional)";

/// A process's environment.
pub type Variables = BTreeMap<OsString, OsString>;

/// A variable's value, if it is set to text that is not empty.
pub fn variable<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
}

/// The folder of the user's settings: `$XDG_CONFIG_HOME`, else `~/.config`.
pub fn config_home(home: &Utf8Path, variables: &Variables) -> Utf8PathBuf {
    variable(variables, "XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), Utf8PathBuf::from)
}

/// A path from a setting, with a leading `~` replaced by `home`.
pub fn expand_path(path: &str, home: &Utf8Path) -> Utf8PathBuf {
    let path = path.strip_prefix(OPTIONAL).unwrap_or(path);
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{home}{rest}").into(),
        _ => path.into(),
    }
}
