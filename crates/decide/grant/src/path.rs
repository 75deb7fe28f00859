//! Paths as rules name them, and what kind of place a path is.

use std::fmt;
use std::str::FromStr;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::invalid::Misspelt;
use crate::wildcard;

/// What a path is to the sandbox, once its symlinks are followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A credential: at or below this entry of the deny set.
    Credential(Utf8PathBuf),
    /// pari's own state, which no rule opens.
    State,
    /// `.pari/` or an agent's settings, in the project.
    Settings,
    /// In a `.git` of the project.
    Git,
    /// Anywhere else in the project.
    Project,
    /// The private `/tmp`, or a private cache.
    Scratch,
    /// The rest of the machine: readable, not writable.
    Outside,
}

/// A path and all that is below it. It may start with `~`, be relative to the project, and hold
/// `*` (within one name) or `**` (across folders). Every other character stands for itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathPattern(Utf8PathBuf);

impl PathPattern {
    /// The pattern as it is written.
    pub fn as_path(&self) -> &Utf8Path {
        &self.0
    }

    /// The same pattern, absolute and without `.`, `..` or a final `/**`.
    pub fn anchored(&self, home: &Utf8Path, project: &Utf8Path) -> Self {
        let mut path = normalize(&match self.0.strip_prefix("~") {
            Ok(rest) => home.join(rest),
            Err(_) => project.join(&self.0),
        });
        while path.ends_with("**") {
            path.pop();
        }
        Self(path)
    }

    /// Whether the pattern holds a wildcard.
    pub fn is_glob(&self) -> bool {
        self.0.as_str().contains('*')
    }

    /// The leading names that hold no wildcard.
    pub fn root(&self) -> &Utf8Path {
        self.0.ancestors().find(|path| !path.as_str().contains('*')).unwrap_or(&self.0)
    }

    /// Whether `path` is, or is below, something that this anchored pattern names.
    pub fn covers(&self, path: &Utf8Path) -> bool {
        wildcard::covers_path(self.0.as_str(), path)
    }
}

impl From<Utf8PathBuf> for PathPattern {
    fn from(path: Utf8PathBuf) -> Self {
        Self(path)
    }
}

impl FromStr for PathPattern {
    type Err = Misspelt;

    fn from_str(text: &str) -> Result<Self, Misspelt> {
        let pattern = Self(text.into());
        let other_home = text.starts_with('~') && !pattern.0.starts_with("~");
        if text.is_empty() || text.contains('\0') || other_home {
            return Err(Misspelt::new(text, "a path, such as `secrets/**` or `~/datasets`"));
        }
        Ok(pattern)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An absolute path without its `.` and `..`, by its text alone.
pub fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut normal = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => {
                normal.pop();
            }
            name => normal.push(name),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        let pattern: PathPattern = pattern.parse().unwrap();
        pattern.anchored("/home/me".into(), "/code/[app]".into()).covers(path.into())
    }

    #[test]
    fn a_pattern_covers_whole_names_and_what_is_below() {
        assert!(covers("~/data", "/home/me/data/a/b"));
        assert!(!covers("~/data", "/home/me/database"));
        assert!(covers("secrets/**", "/code/[app]/secrets"));
        assert!(covers("../other", "/code/other/x"));
    }

    #[test]
    fn one_star_stays_within_a_name() {
        assert!(covers("*.pem", "/code/[app]/key.pem"));
        assert!(!covers("*.pem", "/code/[app]/deep/key.pem"));
        assert!(covers("**/*.pem", "/code/[app]/deep/key.pem"));
    }
}
