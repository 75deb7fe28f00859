//! Which folders a tool rebuilds. Their content is left out of checkpoints.
//!
//! A wrong "yes" would lose work, so a common name such as `target` or `build` is not enough.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use rustix::fs::FileType;

/// The Cache Directory Tagging Specification's marker, which cargo, pytest, mypy, ruff and uv write.
const CACHE_TAG: &str = "CACHEDIR.TAG";
const VIRTUAL_ENVIRONMENT: &str = "pyvenv.cfg";

/// All that a virtual environment holds. `python -m venv .` in a folder with other files makes none.
const ENVIRONMENT_ENTRIES: &str =
    "pyvenv.cfg CACHEDIR.TAG .gitignore .lock bin etc include lib lib64 man share";

/// Names that only tools use.
const NAMES: &str = "node_modules __pycache__ __pypackages__ .angular .ccls-cache .dart_tool \
                     .gradle .next .nox .nuxt .parcel-cache .pnpm-store .stack-work .svelte-kit \
                     .tox .turbo .zig-cache dist-newstyle";

/// Output folders, each with a manifest beside it that shows whose it is.
const OUTPUTS: [(&str, &str); 7] = [
    ("target", "Cargo.toml"),
    ("target", "pom.xml"),
    ("target", "build.sbt"),
    ("build", "build.gradle"),
    ("build", "build.gradle.kts"),
    ("_build", "mix.exs"),
    ("_build", "dune-project"),
];

/// Whether a file of this name can change what its folder is taken for.
pub(super) fn is_marker(name: &OsStr) -> bool {
    name == CACHE_TAG || name == VIRTUAL_ENVIRONMENT
}

pub(super) fn is_rebuilt(folder: &Path, entries: &[(OsString, FileType)]) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
    if has(VIRTUAL_ENVIRONMENT) {
        return entries.iter().all(|(name, _)| is_listed(ENVIRONMENT_ENTRIES, name));
    }
    has(CACHE_TAG)
        || is_listed(NAMES, name)
        || (OUTPUTS.iter())
            .any(|(output, manifest)| name == *output && folder.with_file_name(manifest).exists())
}

fn is_listed(list: &str, name: &OsStr) -> bool {
    list.split(' ').any(|listed| name == listed)
}
