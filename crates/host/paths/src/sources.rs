//! Where toolchains keep the sources that the file tools may read.

use std::path::{Path, PathBuf};

use pari_git::{Variables, variable};
use pari_grant::wildcard::covers_path;

use crate::paths::Paths;

/// A folder, the variable that can move it, and the sources in it. A `*` ends a name.
type PathGroup = (&'static str, Option<&'static str>, &'static [&'static str]);

/// Below a prefix such as `/usr`, a virtual environment, or the folder above one on `PATH`.
const IN_A_PREFIX: &[&str] = &[
    "lib/python*",
    "lib64/python*",
    "lib/pypy*",
    "lib/rustlib/src",
    "lib/rustlib/rustc-src",
    "src/rustc-*",
    "go/src",
    "lib/go/src",
    "lib/go-*/src",
    "lib/golang/src",
    "share/go/src",
    "share/go-*/src",
];

#[rustfmt::skip]
const GROUPS: &[PathGroup] = &[
    (".cargo", Some("CARGO_HOME"), &["registry/src", "git/checkouts"]),
    (".rustup", Some("RUSTUP_HOME"), &["toolchains/*/lib/rustlib"]),
    ("go", Some("GOPATH"), &["pkg/mod"]),
    ("go/pkg/mod", Some("GOMODCACHE"), &[""]),
    ("/usr/local/go", Some("GOROOT"), &["src"]),
    ("sdk", None, &["go*/src"]),
    (".pyenv", Some("PYENV_ROOT"), &["versions/*/lib"]),
    (".local/share/uv/python", Some("UV_PYTHON_INSTALL_DIR"), &["*/lib"]),
    (".local/share/mise", Some("MISE_DATA_DIR"), &["installs/python/*/lib", "installs/go/*/src"]),
    (".asdf", Some("ASDF_DATA_DIR"), &["installs/python/*/lib", "installs/golang/*/go/src"]),
    (".cache/pypoetry/virtualenvs", None, &["*/lib"]),
    (".local", Some("PYTHONUSERBASE"), &["lib/python*"]),
    ("/usr", Some("VIRTUAL_ENV"), IN_A_PREFIX),
    ("/usr/local", Some("CONDA_PREFIX"), IN_A_PREFIX),
];

impl Paths {
    /// Whether a path without symlinks is among a toolchain's sources, or those of its packages.
    pub fn is_source(&self, real: &Path, variables: &Variables) -> bool {
        let listed = |name: Option<&str>| -> Vec<PathBuf> {
            let value = name.and_then(|name| variable(variables, name));
            value
                .into_iter()
                .flat_map(std::env::split_paths)
                .filter(|it| it.is_absolute())
                .collect()
        };
        let is_in = |folder: &Path, patterns: &[&str]| {
            self.follow_unplanted(folder).is_some_and(|folder| {
                let rest = real.strip_prefix(folder);
                rest.is_ok_and(|rest| patterns.iter().any(|pattern| covers_path(pattern, rest)))
            })
        };
        let is_in_group = |(usual, moved_by, patterns): &PathGroup| {
            let usual = self.roots.home.join(usual).into();
            listed(*moved_by).iter().chain([&usual]).any(|folder| is_in(folder, patterns))
        };
        let is_beside = |programs: &PathBuf| {
            let prefix = programs.parent().filter(|prefix| *prefix != self.roots.home);
            prefix.is_some_and(|prefix| {
                is_in(prefix, IN_A_PREFIX)
                    || (is_in(prefix, &["src"])
                        && programs.join("go").exists()
                        && prefix.join("src/runtime").exists())
            })
        };
        GROUPS.iter().any(is_in_group) || listed(Some("PATH")).iter().any(is_beside)
    }
}
