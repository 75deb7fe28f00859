//! Programs whose job is to set up git's hooks.

use pari_grant::Grant;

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

/// A hook manager clones its hooks from GitHub and installs them, so it has what an install has.
const FETCHES_HOOKS: Facts = &[
    CODE,
    UsesProxy,
    Then(|builder| {
        builder.profile.install = true;
        builder.need(Grant::PackageNetwork);
    }),
];

pub(super) const PRE_COMMIT: Facts = &[
    Opt("-h --help -V --version", INERT),
    Sub("install uninstall", SETS_UP),
    Sub("run autoupdate install-hooks try-repo", FETCHES_HOOKS),
    Sub("*", &[CODE]),
    Else(FETCHES_HOOKS),
];

const HUSKY: Facts =
    &[ABOUT, Sub("add set", &[FILES]), Sub("install init uninstall", SETS_UP), Else(SETS_UP)];

const LEFTHOOK: Facts =
    &[HELP, Sub("install uninstall add", SETS_UP), Sub("run", FETCHES_HOOKS), Sub("*", &[CODE])];

/// The same programs behind a runner, as in `npx husky` and `uv run pre-commit install`.
pub(super) const BEHIND_RUNNER: Fact = Like(&[
    Sub("pre-commit", &[StartsCommand, RunsCode, Like(PRE_COMMIT)]),
    Sub("husky", &[StartsCommand, RunsCode, Like(HUSKY)]),
    Sub("lefthook", &[StartsCommand, RunsCode, Like(LEFTHOOK)]),
]);
