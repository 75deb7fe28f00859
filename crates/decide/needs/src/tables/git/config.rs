//! `git config`, and settings given with `-c`.

use pari_options::Value;

use crate::builder::Mark::*;
use crate::builder::ProfileBuilder;
use crate::fact::Fact::*;
use crate::fact::*;
use crate::git_settings::{GitSetting, git_setting};
use crate::profile::{GitPurpose, Signing, Unusual};

/// `KEY=VALUE`, for this command alone.
pub(super) const SETTING: Facts = &[Parse(setting)];

fn setting<'a>(builder: &mut ProfileBuilder<'a>, setting: Value<'a>) {
    let (key, value) = match setting.split_once('=') {
        Some((key, value)) => (key, value.to_word()),
        None => (setting.shape(), "true".into()),
    };
    if git_setting(key, value.shape()) != GitSetting::Harmless {
        builder.unusual(Unusual::NamesProgram);
    }
    let is_on = matches!(value.shape(), "true" | "yes" | "on" | "1");
    let key = key.to_ascii_lowercase();
    if is_on && key.ends_with(".gpgsign") {
        builder.apply(&[Signs(Signing::Always)], None);
    }
    if let Some(name) = key.strip_prefix("alias.") {
        builder.git().inline_aliases.push((name.to_owned(), value));
    }
}

/// The operands are a key and its new value.
fn assignment(builder: &mut ProfileBuilder<'_>) {
    let [key, value, ..] = builder.operands[..] else { return };
    let ordinary =
        if builder.has(Redirected) { GitSetting::Harmless } else { GitSetting::Repository };
    if git_setting(key.shape(), value.shape()) > ordinary {
        builder.unusual(Unusual::NamesProgram);
    }
    if !builder.has(Redirected) {
        keep(builder, key.shape());
    }
}

/// `KEY=VALUE`, for the repository that a clone makes.
pub(super) const LASTING_SETTING: Facts = &[
    Like(SETTING),
    Parse(|builder, setting| {
        keep(builder, setting.split_once('=').map_or(setting.shape(), |(key, _)| key))
    }),
];

fn keep(builder: &mut ProfileBuilder<'_>, key: &str) {
    if let GitPurpose::Keys(keys) =
        builder.git().purpose.get_or_insert(GitPurpose::Keys(Vec::new()))
    {
        keys.push(key.to_owned());
    }
}

const WRITE: Facts = &[
    Unless(Redirected, GIT_WRITE),
    If(User, &[NeedsWrite("~/.gitconfig"), For(&GitPurpose::UserSettings)]),
    If(System, &[NeedsWrite("/etc/gitconfig")]),
];

pub(super) const CONFIG: Facts = &[
    HELP,
    Opt("--global", &[Set(Redirected), Set(User)]),
    Opt("--system", &[Set(Redirected), Set(System)]),
    Opt("-f= --file=", &[Reads, Where(is_outside_git, &[Set(Redirected)])]),
    Opt("-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool", LOOKS),
    Opt("--unset --unset-all --remove-section", CHANGES),
    Opt("-e --edit --rename-section", &[Set(Changes), Like(PROGRAM)]),
    Each(0, &[Parse(|builder, word| builder.profile.undecided |= word.literal().is_none())]),
    Opt("--blob= -t= --type= --default= --comment= --value= --url=", TEXT),
    Sub("get list", &[]),
    Sub("set", &[Like(WRITE), Then(assignment)]),
    Sub("unset remove-section", WRITE),
    Sub("edit rename-section", &[Like(WRITE), Like(PROGRAM)]),
    Else(&[Unless(Looks, &[Nth(1, &[Set(Changes), Then(assignment)]), If(Changes, WRITE)])]),
];

fn is_outside_git(file: Value<'_>) -> bool {
    !file.shape().split('/').any(|name| name == ".git")
}
