//! One changed path, as it is put before a judge.

use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use crate::lease::Purpose;
use crate::report::Why;
use crate::snapshot::Item;

/// What the running git writes may change, taken together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Permit {
    pub(crate) purposes: Vec<Purpose>,
    pub(crate) git_dirs: Vec<Utf8PathBuf>,
    pub(crate) work_trees: Vec<Utf8PathBuf>,
}

/// A path that is new, or differs from what was accepted.
pub(crate) struct Change<'a> {
    pub(crate) root: &'a Utf8Path,
    /// Relative to `root`.
    pub(crate) path: &'a Path,
    pub(crate) old: Option<&'a Item>,
    pub(crate) new: &'a Item,
    pub(crate) permit: &'a Permit,
}

impl Change<'_> {
    pub(crate) fn old_content(&self) -> &[u8] {
        self.old.and_then(Item::content).unwrap_or_default()
    }
}

/// A change that must not stay.
pub(crate) struct Offence {
    pub(crate) why: Why,
    /// The file without its harmful lines. `None` if all of it has to go.
    pub(crate) mended: Option<Vec<u8>>,
}

impl From<Why> for Offence {
    fn from(why: Why) -> Self {
        Self { why, mended: None }
    }
}
