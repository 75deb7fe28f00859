//! git's subcommands that list with some arguments and write with others.

use super::local::{MESSAGE, UNLESS_LOOKING, WRITER};
use crate::builder::Mark::*;
use crate::fact::Fact::*;
use crate::fact::*;
use crate::profile::{GitPurpose, RemovalScope, Signing};

/// Lists, unless it is given a name or an option that changes something.
const LISTS: Facts = &[
    HELP,
    Opt("-l --list --contains= --no-contains= --merged= --no-merged= --points-at=", LOOKS),
    Opt("--sort= --format=", TEXT),
    Unless(Looks, &[Nth(0, CHANGES)]),
    If(Changes, GIT_WRITE),
];

const BRANCH: Facts = &[
    Opt("-a --all -r --remotes --show-current", LOOKS),
    Opt("-d -D --delete -m -M --move -c -C --copy", CHANGES),
    Opt("-u= --set-upstream-to= --unset-upstream --edit-description", CHANGES),
    Opt("-t? --track --force --set-upstream", TEXT),
    Like(LISTS),
];

const TAG: Facts = &[
    IgnoresFolder,
    Like(MESSAGE),
    Opt("-n? -v --verify", LOOKS),
    Opt("-d --delete", &[Set(Changes), Signs(Signing::Never)]),
    Opt("-s --sign -u= --local-user=", &[Signs(Signing::Always)]),
    Opt("--no-sign", &[Signs(Signing::Never)]),
    Opt("--cleanup= --trailer= --force", TEXT),
    Like(LISTS),
    If(Changes, &[Signs(Signing::IfConfigured)]),
];

const ONE_TREE: Facts = &[GitWrite, Nth(0, WRITES)];

const WORKTREE: Facts = &[
    HELP,
    Opt("-b= -B= --reason= --expire=", TEXT),
    Sub("list", &[]),
    Sub("add", &[Like(ONE_TREE), For(&GitPurpose::AddWorkTree)]),
    Sub(
        "remove",
        &[
            Like(ONE_TREE),
            For(&GitPurpose::RemoveWorkTree),
            Takes(RemovalScope::Everything),
            Nth(0, &[Removes]),
        ],
    ),
    Sub("move", &[GitWrite, Each(0, WRITES)]),
    Sub("prune", &[Opt("-n --dry-run", LOOKS), UNLESS_LOOKING]),
    Sub("*", GIT_WRITE),
];

const NOTES: Facts = &[
    HELP,
    Like(MESSAGE),
    Opt("--ref= -C= -c=", TEXT),
    Sub("list show get-ref", &[]),
    Sub("*", GIT_WRITE),
];

const REFLOG: Facts = &[Sub("expire delete drop write", WRITER), Sub("show list exists", &[])];

const REPLACE: Facts = &[Opt("--convert-graft-file", CHANGES), Like(LISTS)];

pub(super) const SUBCOMMANDS: Facts = &[
    Sub("branch", BRANCH),
    Sub("worktree", WORKTREE),
    Sub("tag", TAG),
    Sub("reflog", REFLOG),
    Sub("notes", NOTES),
    Sub("replace", REPLACE),
    Sub(
        "symbolic-ref",
        &[HELP, Opt("-d --delete", GIT_WRITE), Opt("-m=", TEXT), Nth(1, GIT_WRITE)],
    ),
];
