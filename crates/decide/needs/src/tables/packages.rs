//! Other languages' toolchains, and the system's package managers.

use pari_install::Manager::Cargo;
use pari_options::Style;

use super::common::{CODE, FETCHES, FROM_REGISTRY};
use super::runners::{AFTER_DASHES, RUNS, after_word};
use crate::builder::Mark::*;
use crate::fact::Fact::{self, *};
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "go" => GO,
        "cargo" => CARGO,
        "rustup" => RUSTUP,
        "gem" => GEM,
        "bundle" | "bundler" => BUNDLE,
        "composer" => &[
            TOOL,
            Sub(
                "install i update u upgrade require r create-project outdated audit search",
                FETCHES,
            ),
            Sub("run run-script exec", RUNS),
            ANY,
        ],
        "dotnet" => &[
            TOOL,
            Sub("restore", FETCHES),
            Sub(
                "add tool workload nuget",
                &[Sub("package install update restore push", FETCHES), ANY],
            ),
            ANY,
        ],
        "mix" => {
            &[TOOL, Sub("deps.get deps.update local.hex local.rebar hex.outdated", FETCHES), ANY]
        }
        "dart" | "flutter" => {
            &[TOOL, Sub("pub", &[Sub("get add upgrade outdated", FETCHES), ANY]), ANY]
        }
        "mise" | "asdf" => &[
            TOOL,
            Sub("install i upgrade up ls-remote self-update", FETCHES),
            Sub("run r", RUNS),
            Sub(
                "exec x",
                &[AFTER_DASHES, Nth(0, &[Then(|builder| after_word(builder, "exec", 0))])],
            ),
            ANY,
        ],
        "apt" | "apt-get" | "aptitude" => APT,
        "apk" => &[TOOL, Sub("add update upgrade fetch", FETCHES), ANY],
        "dnf" | "yum" | "microdnf" | "zypper" => &[
            TOOL,
            Sub("install reinstall update upgrade refresh search makecache download", FETCHES),
            ANY,
        ],
        "brew" => {
            &[TOOL, Sub("install reinstall update upgrade fetch search tap bundle", FETCHES), ANY]
        }
        _ => return None,
    })
}

const TOOL: Fact = Like(&[CODE, HELP, Opt("--offline", LOOKS)]);

/// A package with a version is not the project's, so go downloads it.
const MODULE: Facts = &[Where(|name| name.shape().contains('@'), &[Network, UsesProxy])];

const GO: Facts = &[
    Spells(Style::Whole),
    CODE,
    Opt("-h -help", INERT),
    Opt("-exec= -toolexec= -vettool=", PROGRAM),
    Opt("-o= -coverprofile=", WRITES),
    Opt(
        "-run= -bench= -skip= -count= -timeout= -tags= -ldflags= -gcflags= -mod= -f= -C= -p=",
        TEXT,
    ),
    Sub("get", FETCHES),
    Sub("install", &[Each(0, MODULE)]),
    Sub("run", &[OptionsEndAfter(1), Nth(0, MODULE)]),
    Sub("mod", &[Sub("download tidy", FETCHES), ANY]),
    Sub(
        "list",
        &[
            Opt("-u -versions", &[Network, UsesProxy]),
            Each(0, &[Where(|name| name.shape().ends_with("@latest"), MODULE)]),
        ],
    ),
    Sub("tool work", &[ANY]),
    ANY,
];

const CRATES_TOKEN: Facts = &[
    Network,
    UsesProxy,
    Unless(Given, &[Owns("~/.cargo/credentials.toml")]),
    Variables("CARGO_REGISTRY_TOKEN"),
];

const CARGO: Facts = &[
    HELP,
    Opt("--config=", PROGRAM),
    Opt(Cargo.options(), TEXT),
    Opt("--offline --frozen", LOOKS),
    Opt("--token=", GIVEN),
    Sub("search info generate-lockfile vendor outdated", FROM_REGISTRY),
    Sub("audit binstall", FETCHES),
    Sub(
        "publish",
        &[Opt("-n --dry-run", LOOKS), If(Looks, FROM_REGISTRY), Unless(Looks, CRATES_TOKEN)],
    ),
    Sub("yank owner", CRATES_TOKEN),
    Sub("login logout", &[OwnsWritable("~/.cargo/credentials.toml")]),
    Sub("xtask nextest", &[CODE, ANY]),
    Sub("*", &[CODE]),
];

const RUSTUP: Facts = &[
    TOOL,
    Sub("install update check", FETCHES),
    Sub("run", &[Then(|builder| after_word(builder, "run", 1))]),
    Sub("toolchain target component self", &[Sub("add install update", FETCHES), ANY]),
    ANY,
];

const GEM: Facts = &[
    HELP,
    Opt("-l --local", LOOKS),
    Sub("install i update fetch search outdated", FETCHES),
    Sub(
        "push yank owner",
        &[Network, UsesProxy, Owns("~/.gem/credentials"), Variables("GEM_HOST_API_KEY"), FILES],
    ),
    Sub("*", &[CODE]),
];

const BUNDLE: Facts = &[
    TOOL,
    Opt("-v --version", INERT),
    Opt("--local", LOOKS),
    Opt("-j= --jobs= --path= --gemfile= --without= --with= --retry=", TEXT),
    Sub("install update add outdated lock cache", FETCHES),
    Sub("exec", RUNS),
    ANY,
    Else(&[Missing(0, FETCHES)]),
];

const APT: Facts = &[
    TOOL,
    Opt("-s --simulate --dry-run", LOOKS),
    Opt("-o= --option= -c= --config-file=", PROGRAM),
    Opt("-t=", TEXT),
    Sub(
        "install reinstall update upgrade dist-upgrade full-upgrade download source build-dep",
        FETCHES,
    ),
    ANY,
];
