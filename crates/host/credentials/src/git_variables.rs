//! Settings that git inside a sandbox gets through variables.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, Level, Setting, Variables, config_home};

use crate::git_setting::redact_setting;
use crate::real_file::{Hidden, real_file};

/// A file for `core.excludesFile`: the user's own ignores, then the `ignored` files of `work_tree`.
pub fn excludes(
    config: &Config,
    variables: &Variables,
    work_tree: &Utf8Path,
    ignored: &[Utf8PathBuf],
    hidden: Hidden<'_>,
) -> Vec<u8> {
    let own = users_list(config, variables, work_tree, ("core.excludesfile", "ignore"), hidden);
    let mut list = own.unwrap_or_default();
    for path in ignored {
        list.extend(b"\n/");
        list.extend(pattern(work_tree, path).as_bytes());
    }
    list.push(b'\n');
    list
}

/// A file for `core.attributesFile`: the user's own attributes, then `attribute` for `files`.
pub fn attributes(
    config: &Config,
    variables: &Variables,
    work_tree: &Utf8Path,
    files: &[Utf8PathBuf],
    attribute: &str,
    hidden: Hidden<'_>,
) -> Vec<u8> {
    let own =
        users_list(config, variables, work_tree, ("core.attributesfile", "attributes"), hidden);
    // A blank would end the pattern here, even after a backslash.
    let patterns =
        files.iter().map(|path| pattern(work_tree, path).replace("\\ ", "?").replace('\t', "?"));
    let lines = patterns.map(|pattern| format!("\n/{pattern} {attribute}"));
    [own.unwrap_or_default(), lines.collect::<String>().into(), b"\n".into()].concat()
}

/// What matches just this file, after a `/` for the top of its work tree.
fn pattern(work_tree: &Utf8Path, path: &Utf8Path) -> String {
    let inner = path.as_str().strip_prefix(work_tree.as_str()).and_then(|it| it.strip_prefix('/'));
    pari_git::as_pattern(inner.unwrap_or(path.as_str()))
}

/// The content of the file that the setting `key` names, else of `usual_name` among git's settings.
fn users_list(
    config: &Config,
    variables: &Variables,
    work_tree: &Utf8Path,
    (key, usual_name): (&str, &str),
    hidden: Hidden<'_>,
) -> Option<Vec<u8>> {
    let usual = || config_home(config.home(), variables).join("git").join(usual_name);
    let (real, content) = real_file(&work_tree.join(config.get_path(key).unwrap_or_else(usual)))?;
    // The sandbox reads the copy, so neither a setting nor a symlink may make it one of a secret.
    let name = real.file_name()?;
    let is_such_a_list = name.contains(usual_name) || name.contains("exclude");
    let entry = config.entries().iter().rfind(|entry| entry.setting.key == key);
    let is_steerable =
        entry.is_some_and(|entry| entry.level == Level::Local) || real.starts_with(work_tree);
    (!hidden(&real) && (is_such_a_list || !is_steerable)).then_some(content)
}

/// `GIT_CONFIG_COUNT` and its pairs: the caller's own settings of that kind without their
/// credentials, then `more`, such as `core.excludesFile`. Empty if there are none.
pub fn git_variables(config: &Config, more: &[Setting]) -> Vec<(OsString, OsString)> {
    let own = config.entries().iter().filter(|entry| entry.level == Level::Command);
    let mut settings: Vec<Setting> = (own.filter_map(|entry| redact_setting(&entry.setting)))
        .chain(more.iter().cloned())
        .collect();
    // The host's file monitor is out of reach, and one started inside would end with the command.
    if config.get("core.fsmonitor").is_some() && config.get_bool("core.fsmonitor") != Some(false) {
        settings.push(Setting::new("core.fsmonitor", Some("false")));
    }
    numbered_variables(settings)
}

/// `settings` as `GIT_CONFIG_COUNT` and its pairs.
pub(crate) fn numbered_variables(settings: Vec<Setting>) -> Vec<(OsString, OsString)> {
    let mut variables = Vec::new();
    if !settings.is_empty() {
        variables.push(("GIT_CONFIG_COUNT".into(), settings.len().to_string().into()));
    }
    for (index, Setting { key, value, .. }) in settings.into_iter().enumerate() {
        variables.push((format!("GIT_CONFIG_KEY_{index}").into(), key.into()));
        variables.push((
            format!("GIT_CONFIG_VALUE_{index}").into(),
            value.unwrap_or("true".into()).into(),
        ));
    }
    variables
}
