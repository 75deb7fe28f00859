//! JavaScript's package managers and runners, apart from their installs.

use pari_bash::Word;
use pari_install::Manager::{Npm, Pnpm, Yarn};

use super::common::{CODE, FETCHES, FROM_REGISTRY, HANDS_ON};
use super::runners::{RUNS, SHELL_LINE};
use crate::builder::Mark::*;
use crate::fact::Fact::{self, *};
use crate::fact::*;
use crate::profile::Signing;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "npm" => NPM,
        "pnpm" | "pn" => PNPM,
        "yarn" | "yarnpkg" => YARN,
        "bun" => BUN,
        "npx" | "bunx" => NPX,
        "pnpx" | "pnx" => DOWNLOADS_AND_RUNS,
        "deno" => DENO,
        "corepack" => &[
            CODE,
            HELP,
            Sub("install use up prepare pack", FROM_REGISTRY),
            Sub("*", &[StartsCommand]),
        ],
        "node" | "nodejs" => &[CODE, Opt("-e= --eval= -p= --print=", TEXT), OptionsEndAfter(1)],
        _ => return None,
    })
}

const SHARED: Fact = Like(&[
    HELP,
    Opt("--offline", LOOKS),
    Opt(
        "--script-shell= --node-options= --git= --shell= --editor= --userconfig= --globalconfig=",
        PROGRAM,
    ),
]);

const ASKS_REGISTRY: Facts = &[UsesProxy];
const LOGGED_IN: Facts =
    &[Network, UsesProxy, Owns("~/.npmrc"), Variables("NPM_TOKEN NODE_AUTH_TOKEN")];
const PUBLISH: Facts =
    &[Opt("--dry-run", LOOKS), If(Looks, &[RunsCode]), Unless(Looks, LOGGED_IN), FILES];
const SCRIPT: Facts = &[CODE, ANY];
/// The next word names a script or a program.
const PROGRAM_NAME: Fact = Sub("*", &[StartsCommand]);
const DOWNLOADS_AND_RUNS: Facts = &[Like(RUNS), Like(FROM_REGISTRY)];

/// These managers run any word that is not a command of their own. Those of their commands that
/// share a name with a common program are listed, so that `deny bash rm *` spares `pnpm rm`.
const OWN_COMMANDS: Fact = Sub("rm unlink link patch env test install set exec", HANDS_ON);

/// What all of them ask of the registry.
const REGISTRY: Fact = Like(&[
    Sub("view info show v search outdated ping", ASKS_REGISTRY),
    Sub("audit", &[Sub("fix", FROM_REGISTRY), Like(ASKS_REGISTRY)]),
    Sub("publish", PUBLISH),
    Sub("whoami unpublish deprecate star unstar", LOGGED_IN),
    Sub(
        "dist-tag dist-tags owner",
        &[Sub("ls list", ASKS_REGISTRY), Sub("*", LOGGED_IN), Else(ASKS_REGISTRY)],
    ),
    Sub("access token team org profile", &[Like(LOGGED_IN), ANY]),
    Sub("login adduser logout", &[Network, UsesProxy, OwnsWritable("~/.npmrc")]),
]);

const NPM: Facts = &[
    Spells(Npm.style()),
    SHARED,
    Opt("-c= --call=", SHELL_LINE),
    Opt(Npm.options(), TEXT),
    Opt(Npm.version(), INERT),
    Sub("run run-script rum urn", SCRIPT),
    Sub("exec x", RUNS),
    REGISTRY,
    Sub("init create", FROM_REGISTRY),
    Sub("install-test it install-ci-test cit doctor", FROM_REGISTRY),
    // It commits and tags.
    Sub(
        "version",
        &[
            CODE,
            Opt("--no-git-tag-version", LOOKS),
            Opt("--git-tag-version", &[Where(|on| on.shape() == "false", LOOKS)]),
            Nth(0, &[Unless(Looks, &[GitWrite, Signs(Signing::IfConfigured)])]),
        ],
    ),
    Sub("*", &[CODE]),
];

const PNPM: Facts = &[
    SHARED,
    Opt(Pnpm.options(), TEXT),
    Sub("run run-script", SCRIPT),
    Sub("exec", RUNS),
    Sub("dlx", DOWNLOADS_AND_RUNS),
    Sub("create", &[Sub("*", HANDS_ON), Like(FROM_REGISTRY)]),
    Sub("install-test it self-update", FROM_REGISTRY),
    REGISTRY,
    OWN_COMMANDS,
    Like(RUNS),
];

const YARN: Facts = &[
    SHARED,
    Opt(Yarn.options(), TEXT),
    Sub("run", &[CODE, PROGRAM_NAME]),
    Sub("exec", RUNS),
    Sub("workspace", &[CODE, Sub("*", &[Sub("run exec", &[PROGRAM_NAME]), PROGRAM_NAME])]),
    Sub("dlx", DOWNLOADS_AND_RUNS),
    Sub("create", &[Sub("*", HANDS_ON), Like(FROM_REGISTRY)]),
    Sub("npm", &[REGISTRY, ANY]),
    Sub("upgrade-interactive", FROM_REGISTRY),
    REGISTRY,
    OWN_COMMANDS,
    Like(RUNS),
];

const BUN: Facts = &[
    SHARED,
    Opt(
        "--cwd= -c= --config= -F= --filter= -e= --eval= -p= --print= --env-file= -r= --preload=",
        TEXT,
    ),
    Sub("install i add a update ci create c", FROM_REGISTRY),
    Sub("upgrade", FETCHES),
    Sub("run", RUNS),
    Sub("x", NPX),
    Sub("pm", &[REGISTRY, Sub("*", &[CODE])]),
    REGISTRY,
    OWN_COMMANDS,
    Like(RUNS),
];

/// It nearly always runs the project's own copy of a tool.
const NPX: Facts = &[
    Opt("-c= --call=", SHELL_LINE),
    Opt("-p= --package= --shell= --node-options=", PROGRAM),
    Opt("-y --yes --no --no-install -q --quiet --bun", TEXT),
    Opt("-w= --workspace= --prefix= --registry= --cache=", TEXT),
    Like(RUNS),
];

const DENO: Facts = &[
    CODE,
    HELP,
    Sub("install i add cache upgrade outdated publish", FETCHES),
    Sub("task", &[ANY]),
    Sub(
        "run x",
        &[Then(|builder| {
            let is_package = |word: &Word| word.shape().starts_with("npm:");
            builder.profile.command_starts.extend(builder.argv.iter().position(is_package));
        })],
    ),
    ANY,
];
