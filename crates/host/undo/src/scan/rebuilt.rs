//! Which folders a tool rebuilds. Their content is left out of checkpoints.
//!
//! A wrong "yes" would lose work, so a common name such as `target` or `build` is not enough.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use rustix::fs::FileType;

/// The Cache Directory Tagging Specification's marker, which cargo, pytest, mypy, ruff and uv write.
const CACHE_TAG: &str = "CACHEDIR.TAG";
/// Any command can write the tag, so it counts only in a folder whose name holds one of these, or
/// starts with a dot.
const CACHE_WORDS: &str = "build cache target tmp";
const VIRTUAL_ENVIRONMENT: &str = "pyvenv.cfg";

/// All that a virtual environment holds. `python -m venv .` in a folder with other files makes none.
const ENVIRONMENT_ENTRIES: &str =
    "pyvenv.cfg CACHEDIR.TAG .gitignore .lock bin etc include lib lib64 man share";

/// What npm, pnpm and Yarn leave in `node_modules`, which tells it under another name too.
const PACKAGE_RECORDS: &str = ".package-lock.json .pnpm .yarn-integrity .yarn-state.yml";

/// Names that only tools use.
const NAMES: &str = "node_modules __pycache__ __pypackages__ .angular .ccls-cache .dart_tool \
                     .gradle .next .nox .nuxt .parcel-cache .pnpm-store .stack-work .svelte-kit \
                     .tox .turbo .zig-cache dist-newstyle";

/// Output folders whose names people use too. Each has the manifests, one of which lies beside it,
/// and the folders that the tool makes in it. Only those are left out.
const OUTPUTS: [(&str, &str, &str); 4] = [
    ("target", "Cargo.toml", "debug doc release tmp"),
    (
        "target",
        "pom.xml",
        "classes failsafe-reports generated-sources generated-test-sources maven-archiver \
         maven-status site surefire-reports test-classes",
    ),
    ("target", "build.sbt", "scala-2.12 scala-2.13 streams task-temp-directory test-reports"),
    (
        "build",
        "build.gradle build.gradle.kts",
        "classes distributions generated install intermediates kotlin libs outputs reports \
         resources test-results tmp",
    ),
];

/// The manifests of the tools that own a `_build` beside them.
const UNDERSCORE_BUILDERS: &str = "dune-project mix.exs";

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
    let is_renamed_modules = name.to_string_lossy().contains("modules");
    (has(CACHE_TAG) && is_named_like_cache(name))
        || (is_renamed_modules && PACKAGE_RECORDS.split(' ').any(has))
        || is_listed(NAMES, name)
        || (name == "_build" && lies_beside(folder, UNDERSCORE_BUILDERS))
}

/// Whether this is one of the folders that a build tool makes in its output folder.
pub(super) fn is_in_output(folder: &Path) -> bool {
    let Some((parent, name)) = folder.parent().zip(folder.file_name()) else { return false };
    OUTPUTS.iter().any(|(output, manifests, made)| {
        parent.ends_with(output) && is_listed(made, name) && lies_beside(parent, manifests)
    })
}

fn is_named_like_cache(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    name.starts_with('.') || CACHE_WORDS.split(' ').any(|word| name.contains(word))
}

fn lies_beside(folder: &Path, manifests: &str) -> bool {
    manifests.split(' ').any(|manifest| folder.with_file_name(manifest).exists())
}

fn is_listed(list: &str, name: &OsStr) -> bool {
    list.split(' ').any(|listed| name == listed)
}
