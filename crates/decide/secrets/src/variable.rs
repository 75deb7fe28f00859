//! Secrets in environment variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use crate::local_login::is_local_password;
use crate::placeholder::PlaceholderKey;
use crate::scan::find_secrets;
use crate::span::{Redacted, Secret, Spans};
use crate::value::{Name, in_variable};

/// Variables that hold paths or colours, whatever those happen to be called.
const NEVER_SECRET: &[&str] = &["HOME", "LS_COLORS", "OLDPWD", "PATH", "PWD", "TMPDIR", "_"];

/// How the names begin of variables in which direnv, mise and shadowenv keep an encoded copy of
/// the environment.
const ENVIRONMENT_COPIES: &[&str] = &[
    "DIRENV_BACKUP",
    "DIRENV_DIFF",
    "__MISE_DIFF",
    "__MISE_SESSION",
    "__RTX_DIFF",
    "__shadowenv_data",
];

/// git refuses to start if one of these is missing, so they go together.
/// `pari_credentials::git_variables` gives them back without their credentials.
const GIT_SETTINGS: &[&str] =
    &["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_VALUE_"];

/// Whether a sandbox gets something else than this variable's real value.
pub fn is_secret(name: &OsStr, value: &OsStr) -> bool {
    is_removed(name, value) || secrets_in(name, value).is_some()
}

/// Like [`is_secret`], for one of these `variables`. A password is none if they give it a loopback host.
pub fn is_secret_among(
    name: &OsStr,
    value: &OsStr,
    variables: &BTreeMap<OsString, OsString>,
) -> bool {
    fn setting<'a>(name: &'a OsStr, value: &'a OsStr) -> (Name<'a>, &'a [u8]) {
        (Name { text: name.as_bytes(), is_variable: true, ..Name::default() }, value.as_bytes())
    }
    let (password, text) = setting(name, value);
    let others = variables.iter().map(|(name, value)| setting(name, value));
    is_secret(name, value)
        && (is_removed(name, value) || !is_local_password(password, text, others))
}

/// Whether a variable is left out of sandboxes, because no placeholder could stand for it.
pub fn is_removed(name: &OsStr, value: &OsStr) -> bool {
    let name = name.as_bytes();
    ENVIRONMENT_COPIES.iter().chain(GIT_SETTINGS).any(|start| name.starts_with(start.as_bytes()))
        || (is_function(name) && find_secrets(value.as_bytes()).next().is_some())
}

/// A variable's value with placeholders for its secret parts, if it has any.
pub fn redact_variable(name: &OsStr, value: &OsStr, key: &PlaceholderKey) -> Option<Redacted> {
    Some(secrets_in(name, value)?.redact(key, ""))
}

/// The value of a variable that is no secret by itself, with a placeholder for the first of the
/// `known` secrets that it repeats: one of its own name, or a long one whose name marks it.
pub fn redact_copy(name: &OsStr, value: &OsStr, known: &[&Secret]) -> Option<Redacted> {
    let value = value.as_bytes();
    if is_never_secret(name) {
        return None;
    }
    known.iter().filter(|secret| secret.written.len() <= value.len()).find_map(|&secret| {
        if name != secret.name.as_str() && !secret.is_unmistakable() {
            return None;
        }
        let start = memchr::memmem::find(value, &secret.written)?;
        let after = &value[start + secret.written.len()..];
        let text = [&value[..start], secret.placeholder.as_bytes(), after].concat();
        let name = name.to_string_lossy().into_owned();
        Some(Redacted { text, secrets: vec![Secret { name, ..secret.clone() }] })
    })
}

pub(crate) fn is_never_secret(name: &OsStr) -> bool {
    NEVER_SECRET.iter().any(|never| name == *never)
}

fn secrets_in<'a>(name: &'a OsStr, value: &'a OsStr) -> Option<Spans<'a>> {
    if is_function(name.as_bytes()) || is_never_secret(name) {
        return None;
    }
    let name = name.as_bytes();
    let value = value.as_bytes();
    let ranges = in_variable(name, value);
    if ranges.iter().all(|range| range.is_empty()) {
        return None;
    }
    let mut spans = Spans::new(value);
    spans.add(name, 0..value.len(), None, ranges);
    Some(spans)
}

/// An exported shell function is code, whose name speaks of secrets more often than it holds one.
fn is_function(name: &[u8]) -> bool {
    name.starts_with(b"BASH_FUNC_")
}
