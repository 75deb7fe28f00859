//! What a line has done, in a few figures.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pari_os::is_within;
use serde::{Deserialize, Serialize};

use crate::git::layout::git_folder_of;
use crate::node::{Content, Keep, Node};
use crate::plan::NetChange;
use crate::retrieve::Retriever;
use crate::scan::scanner::Scanner;

/// A number of files, and the first few of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// How many there are.
    pub count: usize,
    /// At most three.
    #[serde(with = "pari_os::path_bytes::list")]
    pub first: Vec<PathBuf>,
}

impl Sample {
    fn add(&mut self, change: &NetChange) {
        self.count += 1;
        if self.first.len() < 3 {
            self.first.push(change.path.clone());
        }
    }
}

/// What a line has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// How many files and symlinks, outside git's folders. An empty folder counts as one.
    pub files: usize,
    /// Whether it changed a repository's refs, index or other state.
    pub git: bool,
    /// The files whose content is now neither in the project nor in git, but can be restored.
    pub destroyed: Sample,
    /// The files whose earlier content could not be kept.
    pub lost: Sample,
}

/// `changes` are sorted by the bytes of their paths.
pub(crate) fn summarise(changes: &[NetChange], scanner: &Scanner) -> Summary {
    let mut summary = Summary::default();
    if changes.is_empty() {
        return summary;
    }
    let retriever = Retriever::new(&scanner.git);
    let content = |node: &Option<Node>| node.as_ref().and_then(Node::content);
    let remaining = LazyCell::new(|| {
        changes.iter().filter_map(|it| Some(content(&it.after)?.id)).collect::<HashSet<_>>()
    });
    let holds_change = |folder: &Path| {
        let start = folder.join("");
        let first = changes.partition_point(|it| it.path.as_os_str() < start.as_os_str());
        changes.get(first).is_some_and(|it| is_within(&it.path, folder))
    };
    for change in changes.iter().filter(|change| change.is_change()) {
        if git_folder_of(&change.path, scanner.git.folder()).is_some() {
            summary.git = true;
            continue;
        }
        summary.files += usize::from(!change.is_about_folder() || !holds_change(&change.path));
        let Some(before) = content(&change.before) else { continue };
        if before.size == 0 || before.keep == Keep::Git || remaining.contains(&before.id) {
            continue;
        }
        if !retriever.has(&scanner.contents, before) {
            summary.lost.add(change);
        } else if is_destroyed(before, content(&change.after), scanner)
            && retriever.git_has(before.id) != Some(true)
        {
            summary.destroyed.add(change);
        }
    }
    summary
}

/// Tells destroying from editing: the file is gone, has lost most of its size, or was reset to what
/// git had.
fn is_destroyed(before: Content, after: Option<Content>, scanner: &Scanner) -> bool {
    after.is_none_or(|after| {
        after.size * 2 < before.size
            || (after.keep == Keep::Git && !scanner.git.has_just_added(after.id))
    })
}
