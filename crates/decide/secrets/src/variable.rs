//! Secrets in variables.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::names::{is_switch, marks_secret};
use crate::scan;

/// Variables that hold paths or colours, whatever those happen to be called.
const NEVER: &[&str] = &["HOME", "LS_COLORS", "OLDPWD", "PATH", "PWD", "TMPDIR", "_"];

/// git refuses to start if one of these is missing, so they go together.
const GIT_SETTINGS: &[&str] =
    &["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_VALUE_"];

/// Whether a variable is kept from sandboxes, because its name or its value marks a secret.
///
/// So are all the variables that carry git settings: `pari_credentials::git_variables`
/// returns them cleaned and numbered afresh.
pub fn is_secret(name: &OsStr, value: &OsStr) -> bool {
    let (name, value) = (name.as_bytes(), value.as_bytes());
    if NEVER.iter().any(|never| name == never.as_bytes()) {
        return false;
    }
    // An exported shell function is code, which speaks of secrets more often than it holds one.
    let is_function = name.starts_with(b"BASH_FUNC_");
    GIT_SETTINGS.iter().any(|start| name.starts_with(start.as_bytes()))
        || (!is_function && marks_secret(name) && !is_switch(value))
        || scan::find_secrets(value).next().is_some()
}
