//! The commands that make each manager show where it downloads from.

use crate::settings::Ecosystem;

/// One question to the host's managers.
pub(crate) struct Probe {
    /// What doctor calls it. It also names the file with its answer.
    pub(crate) name: &'static str,
    pub(crate) ecosystem: Ecosystem,
    pub(crate) purpose: Purpose,
    /// The ways to ask. The first whose program exists and tries to connect gives the answer.
    pub(crate) ways: &'static [Way],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The ecosystem's registry. It is also run on each mirror, named in `$MIRROR`, to find the hosts
    /// that the mirror redirects to.
    Registry,
    /// A further registry of one manager. It is run only if the others have not found the host.
    Further,
    /// The same for a site that only installs and hook managers may download from.
    Releases,
}

pub(crate) struct Way {
    pub(crate) program: &'static str,
    /// A line for `sh`, which ignores the user's settings. None runs a downloaded package's scripts.
    pub(crate) script: &'static str,
    /// Whether the download has to succeed. Otherwise the first host that it asks for is the answer,
    /// and the connection is refused.
    pub(crate) downloads: bool,
}

/// The variables that keep a probe from other traffic, retries and the user's settings.
pub(crate) const VARIABLES: [(&str, &str); 18] = [
    ("CARGO_HOME", "/dev/shm/cargo"),
    ("CARGO_NET_RETRY", "0"),
    ("COREPACK_ENABLE_DOWNLOAD_PROMPT", "0"),
    ("COREPACK_HOME", "/dev/shm/corepack"),
    ("NODE_USE_ENV_PROXY", "1"),
    ("PIP_CONFIG_FILE", "/dev/null"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_RETRIES", "0"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("TMPDIR", "/dev/shm"),
    ("UV_HTTP_RETRIES", "0"),
    ("UV_PYTHON_DOWNLOADS", "never"),
    ("npm_config_cache", "/dev/shm/npm"),
    ("npm_config_fetch_retries", "0"),
    ("npm_config_globalconfig", "/dev/shm/no-global-settings"),
    ("npm_config_ignore_scripts", "true"),
    ("npm_config_update_notifier", "false"),
    ("npm_config_userconfig", "/dev/shm/no-user-settings"),
];

/// How the user's variables start that would change what a manager does, or load code into it.
pub(crate) const DROPPED_VARIABLES: [&str; 12] = [
    "BUN_CONFIG_",
    "CARGO_",
    "COREPACK_",
    "LD_PRELOAD",
    "NODE_OPTIONS",
    "NPM_CONFIG_",
    "PIP_",
    "PNPM_CONFIG_",
    "PYTHON",
    "UV_",
    "VIRTUAL_ENV",
    "YARN_",
];

const fn download(program: &'static str, script: &'static str) -> Way {
    Way { program, script, downloads: true }
}

const fn first_host(program: &'static str, script: &'static str) -> Way {
    Way { program, script, downloads: false }
}

pub(crate) const PROBES: [Probe; 6] = [
    Probe {
        name: "pip",
        ecosystem: Ecosystem::Python,
        purpose: Purpose::Registry,
        ways: &[
            download(
                "uv",
                "uv pip install --no-config --no-cache --only-binary :all: --target six \
                 ${MIRROR:+--index-url \"$MIRROR\"} six",
            ),
            download(
                "pip3",
                "pip3 download --no-cache-dir --only-binary :all: ${MIRROR:+-i \"$MIRROR\"} six",
            ),
            download(
                "python3",
                "python3 -m venv venv && venv/bin/pip download --no-cache-dir --only-binary :all: \
                 ${MIRROR:+-i \"$MIRROR\"} six",
            ),
        ],
    },
    Probe {
        name: "npm",
        ecosystem: Ecosystem::JavaScript,
        purpose: Purpose::Registry,
        ways: &[
            download("npm", "npm pack ${MIRROR:+--registry \"$MIRROR\"} ms"),
            download(
                "pnpm",
                "echo {} > package.json; pnpm add --store-dir store ${MIRROR:+--registry \"$MIRROR\"} ms",
            ),
            download(
                "bun",
                "echo {} > package.json; bun add --cache-dir cache ${MIRROR:+--registry \"$MIRROR\"} ms",
            ),
        ],
    },
    Probe {
        name: "cargo",
        ecosystem: Ecosystem::Rust,
        purpose: Purpose::Registry,
        ways: &[
            // A search goes to a host of its own, and not every mirror offers one.
            download(
                "cargo",
                "set -- ${MIRROR:+--index \"sparse+$MIRROR\"}; cargo info \"$@\" itoa && \
                 { cargo search --limit 1 \"$@\" itoa || true; }",
            ),
            // `cargo info` came with Rust 1.82.
            download(
                "cargo",
                "test -z \"$MIRROR\" && cargo new -q --vcs none --lib probe && cd probe && \
                 echo 'itoa = \"1\"' >> Cargo.toml && cargo fetch",
            ),
        ],
    },
    Probe {
        name: "yarn",
        ecosystem: Ecosystem::JavaScript,
        purpose: Purpose::Further,
        ways: &[
            first_host("corepack", "corepack yarn@1.22.22 --version"),
            download("yarn", "yarn --no-default-rc --cache-folder cache info ms"),
            download("npx", "npx --yes yarn@1 --no-default-rc --cache-folder cache info ms"),
        ],
    },
    Probe {
        name: "corepack",
        ecosystem: Ecosystem::JavaScript,
        purpose: Purpose::Further,
        ways: &[first_host("corepack", "corepack yarn@4.0.0 --version")],
    },
    Probe {
        name: "node",
        ecosystem: Ecosystem::JavaScript,
        purpose: Purpose::Releases,
        ways: &[first_host(
            "node",
            "NODE_USE_ENV_PROXY=0 node -e \"const {hostname, port} = new URL(process.env.https_proxy); \
             http.get({hostname, port, path: process.release.headersUrl}, process.exit.bind(process, 0))\"",
        )],
    },
];
