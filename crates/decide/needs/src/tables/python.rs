//! Python's interpreter, package managers and publishers, apart from their installs.

use pari_install::Manager::{Pip, Poetry, Uv};
use pari_install::is_versioned;

use super::common::{CODE, FETCHES, FROM_REGISTRY, MAY_OPEN};
use super::hooks::PRE_COMMIT;
use super::runners::RUNS;
use crate::builder::Mark::*;
use crate::fact::Fact::*;
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "uv" => UV,
        "uvx" => UVX,
        "poetry" => POETRY,
        "twine" => TWINE,
        "pipx" => &[
            CODE,
            HELP,
            Sub("run", UVX),
            Sub("install inject upgrade upgrade-all reinstall", FROM_REGISTRY),
            ANY,
        ],
        "pixi" => &[
            CODE,
            HELP,
            Sub("run", RUNS),
            Sub("install add update upgrade sync lock", FETCHES),
            ANY,
        ],
        "pipenv" | "pdm" | "rye" => &[
            CODE,
            HELP,
            Sub("run", RUNS),
            Sub("install add update upgrade sync lock", FROM_REGISTRY),
            ANY,
        ],
        "conda" | "mamba" | "micromamba" => CONDA,
        "pip-compile" | "pip-sync" | "pip-audit" => &[HELP, Like(FROM_REGISTRY)],
        _ if is_versioned(name, "pip") => PIP,
        _ if is_versioned(name, "python") => &[CODE, Opt("-c= -W= -X=", TEXT), OptionsEndAfter(1)],
        _ => return None,
    })
}

/// The table for `python -m NAME`. Python looks for the module in the project first, so no module
/// owns a credential.
pub(super) fn module(name: &str) -> Option<Facts> {
    Some(match name {
        "pip" => PIP,
        "pre_commit" => PRE_COMMIT,
        "twine" => &[HELP, CODE, Sub("upload", FETCHES), ANY],
        _ => return None,
    })
}

const PIP: Facts = &[
    Spells(Pip.style()),
    CODE,
    HELP,
    Opt("-r= --requirement= -c= --constraint=", READS),
    Opt(Pip.options(), TEXT),
    Sub("download wheel index search lock", FROM_REGISTRY),
    ANY,
];

const UVX: Facts = &[
    HELP,
    Opt("--version", INERT),
    Opt("--from= --with= -w=", PROGRAM),
    Opt("-p= --python= --spec= --index= --index-url=", TEXT),
    Like(RUNS),
    Like(FROM_REGISTRY),
];

const UV: Facts = &[
    HELP,
    Opt("-r= --requirement= --requirements= --env-file=", READS),
    Opt(Uv.options(), TEXT),
    Sub(
        "run",
        &[
            Opt("--with= -w= --extra= --group= --package= --with-requirements=", TEXT),
            Opt("-m -q --frozen --locked --no-sync --no-project --no-dev --all-extras", TEXT),
            Like(RUNS),
        ],
    ),
    Sub("lock", FROM_REGISTRY),
    Sub("pip", &[CODE, Sub("compile", FROM_REGISTRY), ANY]),
    Sub("tool", &[CODE, Sub("run", UVX), ANY]),
    Sub("self", &[CODE, Sub("update", FETCHES), ANY]),
    Sub("python cache", &[CODE, ANY]),
    Sub("publish", &[Network, UsesProxy, Variables("UV_PUBLISH_TOKEN UV_PUBLISH_PASSWORD"), FILES]),
    Sub("*", &[CODE]),
];

const POETRY: Facts = &[
    HELP,
    Opt(Poetry.options(), TEXT),
    Sub("run", RUNS),
    Sub("lock search", FROM_REGISTRY),
    Sub("show", FROM_REGISTRY),
    Sub("self", &[CODE, Sub("add install update sync lock", FROM_REGISTRY), ANY]),
    Sub(
        "publish",
        &[
            Opt("--dry-run", LOOKS),
            Unless(
                Looks,
                &[
                    Network,
                    UsesProxy,
                    MayRead("~/.config/pypoetry/auth.toml"),
                    Variables("POETRY_PYPI_TOKEN_PYPI"),
                ],
            ),
        ],
    ),
    Sub("*", &[CODE]),
];

const TWINE: Facts = &[
    Opt("-h --help --version", INERT),
    Opt("--config-file=", &[Set(Given), Reads]),
    Opt("-p= --password=", GIVEN),
    Opt("--sign-with=", PROGRAM),
    Opt("-r= --repository= --repository-url= -u= --username=", TEXT),
    Sub(
        "upload register",
        &[
            Network,
            UsesProxy,
            Unless(Given, &[Owns("~/.pypirc")]),
            Variables("TWINE_USERNAME TWINE_PASSWORD"),
        ],
    ),
    ANY,
    Each(0, MAY_OPEN),
];

const CONDA: Facts = &[
    CODE,
    HELP,
    Opt("--offline", LOOKS),
    Opt("-n= --name= -p= --prefix= -c= --channel=", TEXT),
    Sub("install create update upgrade search", FETCHES),
    Sub("env", &[Sub("create update", FETCHES), ANY]),
    Sub("run", RUNS),
    ANY,
];
