//! Where each tool keeps its downloads and state, and which of the host's it can use.

use crate::pattern::Take::{self, Copy, Link, Objects, Site, Skip};

/// One folder that a tool writes.
pub(crate) struct Tool {
    /// Its place among the private folders. Below `xdg/`, `XDG_CACHE_HOME` is what leads there.
    pub(crate) private: &'static str,
    /// Its usual place in the home.
    pub(crate) usual: &'static str,
    /// The variables that name it.
    pub(crate) variables: &'static [&'static str],
    /// A variable that names a folder around it, and the way on from there.
    pub(crate) within: Option<(&'static str, &'static str)>,
    /// Set if projects record the folder's path, so that the private one has to take the host's
    /// place. These entries of the host's stay there, read-only.
    pub(crate) in_place: Option<&'static [&'static str]>,
    pub(crate) stores: &'static [Store],
    pub(crate) due: Due,
}

/// Downloads of the host's, in a tool's folder.
pub(crate) struct Store {
    pub(crate) path: &'static str,
    /// The folders whose times show that there is something new: where, and how deep.
    pub(crate) witness: (&'static str, usize),
    /// What to take. The first pattern that matches decides.
    pub(crate) takes: &'static [(Take, &'static str)],
}

/// When it is worth looking at the host's downloads.
#[derive(Clone, Copy)]
pub(crate) enum Due {
    Always,
    /// The line has one of these words, or the project one of these files.
    InUse(&'static [&'static str], &'static [&'static str]),
    /// For an install on a line that has this word.
    Installing(&'static str),
}

const WHOLLY: usize = usize::MAX;

const fn tool(
    private: &'static str,
    usual: &'static str,
    variables: &'static [&'static str],
) -> Tool {
    Tool { private, usual, variables, within: None, in_place: None, stores: &[], due: Due::Always }
}

const fn store(path: &'static str, depth: usize, takes: &'static [(Take, &'static str)]) -> Store {
    Store { path, witness: ("", depth), takes }
}

/// Programs that are installed with no project environment go here, and its `bin` is on `PATH`.
pub(crate) const PREFIX: &str = "local";

pub(crate) const PYTHON_USER: &str = "PYTHONUSERBASE";
pub(crate) const MAVEN: &str = "maven";
pub(crate) const GRADLE: &str = "gradle";
pub(crate) const HUGGING_FACE: &str = "xdg/huggingface";
pub(crate) const PNPM_STORE: &str = "pnpm_config_store_dir";

// A file that its tool rewrites in place has to be copied, because a link leads to a read-only one.
#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    tool("xdg", ".cache", &["XDG_CACHE_HOME"]),
    Tool {
        stores: &[store("mise/trusted-configs", 0, &[(Link, "*")])],
        ..tool("state", ".local/state", &["XDG_STATE_HOME"])
    },

    // Rust
    Tool {
        in_place: Some(&["bin", "config", "config.toml", "credentials", "credentials.toml", "env"]),
        stores: &[
            store("registry", 2, &[(Link, "cache/*/*"), (Link, "src/*/*"), (Copy, "index/*/config.json"), (Copy, "index/*/.cache/**")]),
            store("git", 2, &[(Link, "checkouts/*/*"), (Objects, "db/*/objects"), (Copy, "db/**")]),
        ],
        due: Due::InUse(&["cargo", "maturin"], &["Cargo.toml"]),
        ..tool("cargo", ".cargo", &["CARGO_HOME"])
    },

    // Python
    Tool {
        stores: &[store("lib", 1, &[(Site, "python*/site-packages")])],
        ..tool(PREFIX, ".local", &[PYTHON_USER])
    },
    tool("xdg/pip", ".cache/pip", &["PIP_CACHE_DIR"]),
    Tool {
        stores: &[Store {
            witness: ("archive-v0", 0),
            ..store("", 0, &[(Skip, "**/*.lock"), (Link, "archive-v*/**"), (Link, "wheels-v*/**"), (Link, "simple-v*/**"), (Link, "sdists-v*/**")])
        }],
        due: Due::Installing("uv"),
        ..tool("xdg/uv", ".cache/uv", &["UV_CACHE_DIR"])
    },
    Tool {
        stores: &[store("artifacts", 2, &[(Link, "**")])],
        due: Due::Installing("poetry"),
        ..tool("xdg/pypoetry", ".cache/pypoetry", &["POETRY_CACHE_DIR"])
    },
    Tool {
        // Its records name the host's own folders.
        stores: &[store("", 0, &[(Copy, "db.db")])],
        ..tool("xdg/pre-commit", ".cache/pre-commit", &["PRE_COMMIT_HOME"])
    },
    Tool {
        stores: &[store("hub", 2, &[(Link, "*/blobs/*"), (Link, "*/snapshots/**"), (Copy, "*/refs/**")])],
        due: Due::InUse(&["python", "python3", "pytest", "uv", "hf"], &[]),
        ..tool(HUGGING_FACE, ".cache/huggingface", &["HF_HOME"])
    },

    // JavaScript
    Tool {
        stores: &[Store {
            witness: ("tmp", 0),
            ..store("_cacache", 0, &[(Link, "content-v*/**"), (Copy, "index-v*/**")])
        }],
        due: Due::Installing("npm"),
        ..tool("npm", ".npm", &["npm_config_cache", "NPM_CONFIG_CACHE"])
    },
    Tool {
        within: Some(("PNPM_HOME", "store")),
        in_place: Some(&[]),
        stores: &[store("", 3, &[(Link, "v*/files/*/*"), (Link, "v*/index/*/*"), (Copy, "v*/index.db")])],
        due: Due::Installing("pnpm"),
        ..tool("pnpm-store", ".local/share/pnpm/store", &[PNPM_STORE])
    },
    Tool {
        stores: &[store("", 3, &[(Link, "metadata*/**")])],
        due: Due::Installing("pnpm"),
        ..tool("xdg/pnpm", ".cache/pnpm", &[])
    },
    Tool {
        stores: &[store("", 1, &[(Link, "v*/npm-*")])],
        due: Due::Installing("yarn"),
        ..tool("xdg/yarn", ".cache/yarn", &["YARN_CACHE_FOLDER"])
    },
    Tool {
        within: Some(("XDG_DATA_HOME", "yarn/berry")),
        in_place: Some(&[]),
        stores: &[store("cache", 0, &[(Link, "*.zip")])],
        due: Due::InUse(&["yarn"], &[".pnp.cjs"]),
        ..tool("yarn", ".yarn/berry", &["YARN_GLOBAL_FOLDER"])
    },
    Tool {
        stores: &[store("", 2, &[(Link, "v*/*/*"), (Copy, "lastKnownGood.json")])],
        ..tool("xdg/node/corepack", ".cache/node/corepack", &["COREPACK_HOME"])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*")])],
        ..tool("xdg/node-gyp", ".cache/node-gyp", &[])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*-*")])],
        ..tool("xdg/ms-playwright", ".cache/ms-playwright", &["PLAYWRIGHT_BROWSERS_PATH"])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*")])],
        ..tool("xdg/Cypress", ".cache/Cypress", &["CYPRESS_CACHE_FOLDER"])
    },
    Tool {
        stores: &[store("", 1, &[(Link, "*/*")])],
        ..tool("puppeteer", ".cache/puppeteer", &["PUPPETEER_CACHE_DIR"])
    },
    tool("bun", ".bun/install/cache", &["BUN_INSTALL_CACHE_DIR"]),

    // Go unpacks a module by itself from what was downloaded.
    tool("go", "go", &["GOPATH"]),
    tool("xdg/go-build", ".cache/go-build", &["GOCACHE"]),
    Tool {
        within: Some(("GOPATH", "pkg/mod")),
        stores: &[store("cache/download", WHOLLY, &[(Skip, "**/*.lock"), (Copy, "**/list"), (Link, "**")])],
        due: Due::InUse(&["go"], &["go.mod"]),
        ..tool("go/pkg/mod", "go/pkg/mod", &["GOMODCACHE"])
    },

    // Java
    Tool {
        stores: &[store("", WHOLLY, &[
            // Without these records, Maven takes a file to be good for any repository.
            (Skip, "**/_remote.repositories"), (Skip, "**/*.lastUpdated"), (Skip, ".locks"),
            (Copy, "**/maven-metadata*"), (Copy, "**/resolver-status.properties"), (Copy, "**/*-SNAPSHOT/*"),
            (Link, "**"),
        ])],
        due: Due::InUse(&["mvn", "mvnw"], &[]),
        ..tool(MAVEN, ".m2/repository", &[])
    },
    Tool {
        stores: &[store("wrapper/dists", 1, &[(Link, "*/*")])],
        due: Due::InUse(&["mvnw"], &[]),
        ..tool("m2", ".m2", &["MAVEN_USER_HOME"])
    },
    Tool {
        stores: &[store("", 3, &[
            (Skip, "wrapper/dists/*/*/*.lck"), (Link, "wrapper/dists/*/*/*"), (Skip, "jdks/*.lock"), (Link, "jdks/*"),
            (Link, "gradle.properties"), (Link, "init.gradle*"), (Link, "init.d"),
        ])],
        due: Due::InUse(&["gradle", "gradlew"], &[]),
        ..tool(GRADLE, ".gradle", &["GRADLE_USER_HOME"])
    },

    // Others
    tool("chrome", ".config", &["CHROME_CONFIG_HOME"]),
    tool("ipython", ".ipython", &["IPYTHONDIR"]),
    Tool {
        stores: &[store("", 0, &[(Link, "matplotlibrc"), (Link, "stylelib")])],
        ..tool("matplotlib", ".config/matplotlib", &["MPLCONFIGDIR"])
    },
    tool("ccache", ".ccache", &["CCACHE_DIR"]),
];

/// Variables that say where programs are installed, and that place among the private folders.
pub(crate) const INSTALL_PLACES: &[(&str, &str)] = &[
    ("CARGO_INSTALL_ROOT", PREFIX),
    ("GOBIN", "local/bin"),
    ("PIPX_BIN_DIR", "local/bin"),
    ("PIPX_HOME", "local/pipx"),
    ("PIPX_MAN_DIR", "local/share/man"),
    ("PNPM_HOME", "local/bin"),
    ("UV_PYTHON_BIN_DIR", "local/bin"),
    ("UV_TOOL_BIN_DIR", "local/bin"),
    ("UV_TOOL_DIR", "local/uv/tools"),
];

/// Settings for a machine that is read-only. The caller's own come first.
pub(crate) const DEFAULTS: &[(&str, &str)] = &[
    // The system's Python cannot be harmed, and pip then falls back to the private user site.
    ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    // The caches are on a mount of their own, so hard links to them fail.
    ("UV_LINK_MODE", "copy"),
];
