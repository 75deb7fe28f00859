//! A git repository's layout and settings, as data.
//!
//! git itself is never run: a project can steer it, and starting it costs more than the rest of a
//! decision. Any file read here may have been planted by a sandboxed command, so reads are bounded
//! and never wait, and a pointer from one folder to another counts only if it is returned.

mod change;
mod config;
mod file;
mod index;
mod load;
mod remote;
mod repository;
mod syntax;
mod url;
mod wildcard;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use camino::{Utf8Path, Utf8PathBuf};

pub use change::{differences, rewrite};
pub use config::{Config, Entry, Level, Source};
pub use file::{MAX_FILE, open_regular, read_bounded, read_file};
pub use index::{Staged, is_staged, staged_within, tracked};
pub use load::{expand_path, global_files, system_file};
pub use repository::{Link, Repository};
pub use syntax::{Setting, Settings, SyntaxError};
pub use url::{GithubRepo, RemoteUrl};
pub use wildcard::as_pattern;

/// Maps a path as commands see it to the host's. They differ under the private `/tmp`.
pub type View<'a> = &'a dyn Fn(&Utf8Path) -> Utf8PathBuf;

/// The [`View`] of a command that sees the host as it is.
pub fn host_view(path: &Utf8Path) -> Utf8PathBuf {
    path.to_owned()
}

/// A process's environment.
pub type Variables = BTreeMap<OsString, OsString>;

/// A variable's value, if it is set to text that is not empty.
pub fn variable<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
}

/// The folder of the user's settings: `$XDG_CONFIG_HOME`, else `~/.config`.
pub fn config_home(home: &Utf8Path, variables: &Variables) -> Utf8PathBuf {
    variable(variables, "XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), Utf8PathBuf::from)
}
