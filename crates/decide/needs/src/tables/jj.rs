//! Jujutsu, which keeps its commits in a git repository.

use super::git::WORKS_IN;
use super::git::remote::{CREATES, CREATES_NAMESAKE};
use crate::builder::Mark::*;
use crate::fact::Fact::*;
use crate::fact::*;
use crate::profile::Unusual;

pub(super) fn table(name: &str) -> Option<Facts> {
    (name == "jj").then_some(JJ)
}

/// Even `jj status` first records the working copy as a commit, unless it is told not to.
const LOOKS_AT_HISTORY: Facts = &[Unless(Looks, GIT_WRITE)];

const GIT: Facts = &[
    Opt("--remote=", &[Remote]),
    Opt("-b= --branch= --bookmark= -c= --change= -r= --revisions= --named= --depth=", TEXT),
    Sub("fetch", &[GitWrite, DefaultRemote]),
    // It moves the remote's bookmarks wherever they now stand here, as a push with a lease does.
    Sub(
        "push",
        &[
            GitWrite,
            DefaultRemote,
            Then(|builder| builder.git().pushes = true),
            Is(Unusual::ForcedPush),
        ],
    ),
    Sub("clone", &[Nth(0, &[Remote, Missing(1, CREATES_NAMESAKE)]), Nth(1, CREATES)]),
    Sub("*", GIT_WRITE),
];

const JJ: Facts = &[
    Opt("-h --help -V --version", INERT),
    Opt("-R= --repository=", WORKS_IN),
    Opt("--ignore-working-copy --at-operation= --at-op=", LOOKS),
    Opt("--config= --config-file= --tool=", PROGRAM),
    Opt("-m= --message= -r= -T= --template= --color=", TEXT),
    Sub("help version root", &[]),
    Sub("status st log diff show evolog interdiff", LOOKS_AT_HISTORY),
    Sub("git", GIT),
    Sub("util", &[Sub("exec", &[Like(PROGRAM), OptionsEndAfter(0)]), Sub("gc", GIT_WRITE), ANY]),
    Sub("bookmark b config file operation op sparse tag workspace", &[GitWrite, ANY]),
    Sub("*", GIT_WRITE),
    Else(LOOKS_AT_HISTORY),
];
