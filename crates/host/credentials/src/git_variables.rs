//! Settings that git inside a sandbox gets through variables.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};
use pari_git::{Config, Level, Setting, Variables, config_home};

use crate::Hidden;
use crate::git_files::clean_setting;
use crate::stand_in::real_file;

/// A file for `core.excludesFile`: the user's own ignores, then the `ignored` files of `work_tree`.
pub fn excludes(
    config: &Config,
    variables: &Variables,
    work_tree: &Utf8Path,
    ignored: &[Utf8PathBuf],
    hidden: Hidden<'_>,
) -> Vec<u8> {
    let mut content = own_ignores(config, variables, work_tree, hidden).unwrap_or_default();
    content.push(b'\n');
    for path in ignored {
        let inner = path.strip_prefix(work_tree).unwrap_or(path);
        content.extend(format!("/{}\n", pari_git::as_pattern(inner.as_str())).bytes());
    }
    content
}

fn own_ignores(
    config: &Config,
    variables: &Variables,
    work_tree: &Utf8Path,
    hidden: Hidden<'_>,
) -> Option<Vec<u8>> {
    let named = config.get_path("core.excludesFile");
    let usual = || config_home(config.home(), variables).join("git/ignore");
    let (real, content) = real_file(&work_tree.join(named.unwrap_or_else(usual)))?;
    // The sandbox reads the copy, so neither a setting nor a link may make it one of a secret.
    let name = real.file_name()?;
    let is_for_ignores = name.contains("ignore") || name.contains("exclude");
    let entry = config.entries().iter().rfind(|entry| entry.setting.key == "core.excludesfile");
    let is_steerable =
        entry.is_some_and(|entry| entry.level == Level::Local) || real.starts_with(work_tree);
    (!hidden(&real) && (is_for_ignores || !is_steerable)).then_some(content)
}

/// `GIT_CONFIG_COUNT` and its pairs: the caller's own settings of that kind without their
/// credentials, then `more`, such as `core.excludesFile`. Empty if there are none.
pub fn git_variables(config: &Config, more: &[Setting]) -> Vec<(OsString, OsString)> {
    let own = config.entries().iter().filter(|entry| entry.level == Level::Command);
    let mut settings: Vec<Setting> = (own.filter_map(|entry| clean_setting(&entry.setting)))
        .chain(more.iter().cloned())
        .collect();
    // The host's file monitor is out of reach, and one started inside would end with the command.
    if config.get("core.fsmonitor").is_some() && config.get_bool("core.fsmonitor") != Some(false) {
        settings.push(Setting::new("core.fsmonitor", Some("false")));
    }
    let count =
        (!settings.is_empty()).then(|| ("GIT_CONFIG_COUNT".to_owned(), settings.len().to_string()));
    let pairs = settings.into_iter().enumerate().flat_map(|(index, setting)| {
        let value = setting.value.unwrap_or_else(|| "true".to_owned());
        [
            (format!("GIT_CONFIG_KEY_{index}"), setting.key),
            (format!("GIT_CONFIG_VALUE_{index}"), value),
        ]
    });
    count.into_iter().chain(pairs).map(|(name, value)| (name.into(), value.into())).collect()
}
