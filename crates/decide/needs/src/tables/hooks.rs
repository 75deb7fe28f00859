//! Programs whose job is to set up git's hooks.

use super::common::CODE;
use super::git::remote::LFS;
use crate::fact::Fact::{self, *};
use crate::fact::*;
use crate::profile::GitPurpose;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "pre-commit" | "prek" => PRE_COMMIT,
        "husky" => HUSKY,
        "lefthook" => LEFTHOOK,
        "git-lfs" => LFS,
        _ => return None,
    })
}

const SETS_UP: Facts = &[GitWrite, For(&GitPurpose::Hooks)];

pub(super) const PRE_COMMIT: Facts = &[
    Opt("-h --help -V --version", INERT),
    Sub("install uninstall", &[Like(SETS_UP), Opt("--install-hooks", NETWORK)]),
    Sub("autoupdate install-hooks try-repo", super::common::FETCHES),
    Sub("*", &[CODE]),
];

const HUSKY: Facts =
    &[ABOUT, Sub("add set", &[FILES]), Sub("install init uninstall", SETS_UP), Else(SETS_UP)];

const LEFTHOOK: Facts = &[HELP, Sub("install uninstall add", SETS_UP), Sub("*", &[CODE])];

/// The same programs behind a runner, as in `npx husky` and `uv run pre-commit install`.
pub(super) const BEHIND_RUNNER: Fact = Like(&[
    Sub("pre-commit", &[StartsCommand, RunsCode, Like(PRE_COMMIT)]),
    Sub("husky", &[StartsCommand, RunsCode, Like(HUSKY)]),
    Sub("lefthook", &[StartsCommand, RunsCode, Like(LEFTHOOK)]),
]);
