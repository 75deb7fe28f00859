//! Where tools keep their downloads, and which of the host's they can use.
//!
//! A tool needs no entry here to work: it finds its usual folder in the private home. An entry lets
//! it start from the host's downloads, and keep its own when it runs with a grant.

use crate::pattern::Take::{self, Copy, Link, Objects, Skip};

/// One folder that a tool writes.
pub(crate) struct Tool {
    /// Its name below `/run/pari/host`, where a sandbox has the host's downloads.
    pub(crate) name: &'static str,
    /// Its usual place in the home.
    pub(crate) usual: &'static str,
    /// The variables that name it.
    pub(crate) variables: &'static [&'static str],
    /// A variable that names a folder around it, and the way on from there.
    pub(crate) within: Option<(&'static str, &'static str)>,
    /// Whether projects record the folder's path, so that the private one has to be at the host's.
    pub(crate) keeps_its_path: bool,
    /// Whether it holds settings too, so that a program with a grant gets only its stores.
    pub(crate) has_settings: bool,
    /// The words by which a line names the tool.
    pub(crate) programs: &'static [&'static str],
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
    /// The line names the tool, or the project has one of these files.
    InUse(&'static [&'static str]),
    /// For an install on a line that names the tool.
    Installing,
}

const ANY_DEPTH: usize = usize::MAX;

const fn tool(
    name: &'static str,
    usual: &'static str,
    variables: &'static [&'static str],
    programs: &'static [&'static str],
) -> Tool {
    Tool {
        name,
        usual,
        variables,
        programs,
        within: None,
        keeps_its_path: false,
        has_settings: false,
        stores: &[],
        due: Due::Always,
    }
}

const fn store(path: &'static str, depth: usize, takes: &'static [(Take, &'static str)]) -> Store {
    Store { path, witness: ("", depth), takes }
}

/// Programs that are installed with no project environment go here, and its `bin` is on `PATH`.
/// The usual `~/.local/bin` and `~/.cargo/bin` show the host's programs, read-only.
pub(crate) const PREFIX: &str = ".local/pari";

pub(crate) const GRADLE: &str = "gradle";
pub(crate) const PNPM_STORE: &str = "pnpm-store";

// A file that its tool rewrites in place has to be copied, because a link leads to a read-only one.
// A folder comes before those in it.
#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    tool("cache", ".cache", &["XDG_CACHE_HOME"], &[]),
    Tool {
        stores: &[store("mise/trusted-configs", 0, &[(Link, "*")])],
        has_settings: true,
        ..tool("state", ".local/state", &["XDG_STATE_HOME"], &[])
    },

    // Rust
    Tool {
        keeps_its_path: true,
        has_settings: true,
        stores: &[
            store("registry", 2, &[(Link, "cache/*/*"), (Link, "src/*/*"), (Copy, "index/*/config.json"), (Copy, "index/*/.cache/**")]),
            store("git", 2, &[(Link, "checkouts/*/*"), (Objects, "db/*/objects"), (Copy, "db/**")]),
        ],
        due: Due::InUse(&["Cargo.toml"]),
        ..tool("cargo", ".cargo", &["CARGO_HOME"], &["cargo", "maturin"])
    },

    // Python
    tool("pip", ".cache/pip", &["PIP_CACHE_DIR"], &["pip", "pip3", "twine"]),
    Tool {
        stores: &[Store {
            witness: ("archive-v0", 0),
            ..store("", 0, &[(Skip, "**/*.lock"), (Link, "archive-v*/**"), (Link, "wheels-v*/**"), (Link, "simple-v*/**"), (Link, "sdists-v*/**")])
        }],
        due: Due::Installing,
        ..tool("uv", ".cache/uv", &["UV_CACHE_DIR"], &["uv", "uvx"])
    },
    Tool {
        stores: &[store("artifacts", 2, &[(Link, "**")])],
        due: Due::Installing,
        ..tool("poetry", ".cache/pypoetry", &["POETRY_CACHE_DIR"], &["poetry"])
    },
    Tool {
        // A hook is built in its clone whenever an environment is missing, as for another Python.
        stores: &[store("", 0, &[
            (Link, "repo*/*env-*"), (Link, "repo*/conda-*"), (Link, "repo*/coursier-*"), (Link, "repo*/.git"),
            (Skip, "repo*/node_modules"), (Skip, "repo*/target"), (Copy, "repo*/**"), (Copy, "db.db"),
        ])],
        due: Due::InUse(&[".pre-commit-config.yaml"]),
        ..tool("pre-commit", ".cache/pre-commit", &["PRE_COMMIT_HOME"], &["pre-commit"])
    },
    Tool {
        stores: &[store("hub", 2, &[(Link, "*/blobs/*"), (Link, "*/snapshots/**"), (Copy, "*/refs/**")])],
        due: Due::InUse(&[]),
        ..tool("huggingface", ".cache/huggingface", &["HF_HOME"], &["python", "python3", "pytest", "uv", "hf"])
    },

    // JavaScript
    Tool {
        stores: &[Store {
            witness: ("tmp", 0),
            ..store("_cacache", 0, &[(Link, "content-v*/**"), (Copy, "index-v*/**")])
        }],
        due: Due::Installing,
        ..tool("npm", ".npm", &["npm_config_cache", "NPM_CONFIG_CACHE"], &["npm", "npx"])
    },
    Tool {
        within: Some(("PNPM_HOME", "store")),
        keeps_its_path: true,
        stores: &[store("", 3, &[(Link, "v*/files/*/*"), (Link, "v*/index/*/*"), (Copy, "v*/index.db")])],
        due: Due::Installing,
        ..tool(PNPM_STORE, ".local/share/pnpm/store", &["pnpm_config_store_dir"], &["pnpm", "pnpx", "pn"])
    },
    Tool {
        stores: &[store("", 3, &[(Link, "metadata*/**")])],
        due: Due::Installing,
        ..tool("pnpm-cache", ".cache/pnpm", &[], &["pnpm"])
    },
    Tool {
        stores: &[store("", 1, &[(Link, "v*/npm-*")])],
        due: Due::Installing,
        ..tool("yarn-classic", ".cache/yarn", &["YARN_CACHE_FOLDER"], &["yarn"])
    },
    Tool {
        within: Some(("XDG_DATA_HOME", "yarn/berry")),
        keeps_its_path: true,
        stores: &[store("cache", 0, &[(Link, "*.zip")])],
        due: Due::InUse(&[".pnp.cjs"]),
        ..tool("yarn", ".yarn/berry", &["YARN_GLOBAL_FOLDER"], &["yarn"])
    },
    Tool {
        stores: &[store("", 2, &[(Link, "v*/*/*"), (Copy, "lastKnownGood.json")])],
        due: Due::InUse(&["package.json"]),
        ..tool("corepack", ".cache/node/corepack", &["COREPACK_HOME"], &["corepack", "pnpm", "yarn"])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*")])],
        due: Due::InUse(&["package.json"]),
        ..tool("node-gyp", ".cache/node-gyp", &[], &["npm"])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*-*")])],
        ..tool("playwright", ".cache/ms-playwright", &["PLAYWRIGHT_BROWSERS_PATH"], &["playwright"])
    },
    Tool {
        stores: &[store("", 0, &[(Link, "*")])],
        due: Due::InUse(&["package.json"]),
        ..tool("cypress", ".cache/Cypress", &["CYPRESS_CACHE_FOLDER"], &["cypress"])
    },
    Tool {
        stores: &[store("", 1, &[(Link, "*/*")])],
        due: Due::InUse(&["package.json"]),
        ..tool("puppeteer", ".cache/puppeteer", &["PUPPETEER_CACHE_DIR"], &["puppeteer"])
    },
    tool("bun", ".bun/install/cache", &["BUN_INSTALL_CACHE_DIR"], &["bun", "bunx"]),

    // Go unpacks a module by itself from what was downloaded.
    tool("go", "go", &["GOPATH"], &["go"]),
    tool("go-build", ".cache/go-build", &["GOCACHE"], &["go"]),
    Tool {
        within: Some(("GOPATH", "pkg/mod")),
        stores: &[store("cache/download", ANY_DEPTH, &[(Skip, "**/*.lock"), (Copy, "**/list"), (Link, "**")])],
        due: Due::InUse(&["go.mod"]),
        ..tool("go-modules", "go/pkg/mod", &["GOMODCACHE"], &["go"])
    },

    // Java
    Tool {
        stores: &[
            store("repository", ANY_DEPTH, &[
                // Without these records, Maven takes a file to be good for any repository.
                (Skip, "**/_remote.repositories"), (Skip, "**/*.lastUpdated"), (Skip, ".locks"),
                (Copy, "**/maven-metadata*"), (Copy, "**/resolver-status.properties"), (Copy, "**/*-SNAPSHOT/*"),
                (Link, "**"),
            ]),
            store("wrapper/dists", 1, &[(Link, "*/*")]),
        ],
        has_settings: true,
        due: Due::InUse(&[]),
        ..tool("maven", ".m2", &[], &["mvn", "mvnw"])
    },
    Tool {
        stores: &[
            store("wrapper/dists", 2, &[(Skip, "*/*/*.lck"), (Link, "*/*/*")]),
            store("jdks", 0, &[(Skip, "*.lock"), (Link, "*")]),
            // Gradle reads this one by itself, as its read-only cache.
            store("caches/modules-2", 0, &[]),
        ],
        has_settings: true,
        due: Due::InUse(&[]),
        ..tool(GRADLE, ".gradle", &["GRADLE_USER_HOME"], &["gradle", "gradlew"])
    },

    // Others
    tool("gem", ".local/share/gem", &[], &["bundle", "bundler", "gem"]),
    tool("old-gem", ".gem/ruby", &[], &["bundle", "bundler", "gem"]),
    tool("composer", ".cache/composer", &["COMPOSER_CACHE_DIR"], &["composer"]),
    tool("deno", ".cache/deno", &["DENO_DIR"], &["deno"]),
    tool("nuget", ".nuget/packages", &["NUGET_PACKAGES"], &["dotnet"]),
    tool("hex", ".hex/packages", &[], &["mix"]),
    tool("mix", ".mix", &["MIX_HOME"], &["mix"]),
    tool("pub", ".pub-cache", &["PUB_CACHE"], &["dart", "flutter"]),
    tool("ccache", ".cache/ccache", &["CCACHE_DIR"], &[]),
];
