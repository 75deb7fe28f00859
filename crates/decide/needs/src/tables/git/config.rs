//! `git config`, and settings given with `-c`.

use pari_options::Value;

use super::remote::names_helper;
use crate::fact::Fact::*;
use crate::fact::Mark::*;
use crate::fact::*;
use crate::harmless::is_harmless_setting;
use crate::reading::Reading;
use crate::{GitPurpose, Signing, Unusual};

/// `KEY=VALUE`, for this command alone.
pub(super) const SETTING: Facts = &[Parse(setting)];

fn setting<'a>(reading: &mut Reading<'a>, setting: Value<'a>) {
    let (key, value) = match setting.split_once('=') {
        Some((key, value)) => (key, value.literal()),
        None => (setting.shape(), Some("true")),
    };
    if !is_harmless_setting(key, value) {
        reading.unusual(Unusual::NamesProgram);
    }
    let is_on = matches!(value, Some("true" | "yes" | "on" | "1"));
    if is_on && key.to_ascii_lowercase().ends_with(".gpgsign") {
        reading.apply(&[Signs(Signing::Always)], None);
    }
}

/// The operands are a key and its new value.
fn assignment(reading: &mut Reading<'_>) {
    let [key, value, ..] = reading.operands[..] else { return };
    let is_like_remote = !reading.has(Redirected) && is_tracking(key.shape(), value);
    if !is_like_remote && !is_harmless_setting(key.shape(), value.literal()) {
        reading.unusual(Unusual::NamesProgram);
    }
    if !reading.has(Redirected) {
        keep(reading, key.shape());
    }
}

/// Whether this sets what `git remote` and `git branch --set-upstream-to` do. Given with `-c`, or
/// for all repositories, the same setting would send a push elsewhere unseen.
fn is_tracking(key: &str, value: Value<'_>) -> bool {
    let key = key.to_ascii_lowercase();
    let names = key.split_once('.').map(|it| it.0).zip(key.rsplit_once('.').map(|it| it.1));
    let is_address = !names_helper(value) && !value.shape().starts_with('-');
    match names {
        Some(
            ("remote", "url" | "pushurl" | "pushdefault") | ("branch", "remote" | "pushremote"),
        ) => is_address,
        Some(
            ("remote", "fetch" | "prune" | "tagopt")
            | ("branch", "merge" | "rebase" | "description"),
        ) => true,
        _ => false,
    }
}

/// `KEY=VALUE`, for the repository that a clone makes.
pub(super) const LASTING_SETTING: Facts = &[
    Like(SETTING),
    Parse(|reading, setting| {
        keep(reading, setting.split_once('=').map_or(setting.shape(), |(key, _)| key))
    }),
];

fn keep(reading: &mut Reading<'_>, key: &str) {
    if let GitPurpose::Keys(keys) = reading.git().errand.get_or_insert(GitPurpose::Keys(Vec::new()))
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
    Each(0, &[Parse(|reading, word| reading.profile.undecided |= word.literal().is_none())]),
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
