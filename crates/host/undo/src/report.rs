//! What an undo did, and what it left.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::summary::Summary;

/// How to undo.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mode {
    /// Also overwrite what has changed since.
    pub force: bool,
    /// Only report.
    pub dry_run: bool,
}

/// Why a path was left alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// It is no longer as the lines left it.
    ChangedSince,
    /// Someone else changed it between two of the lines. Only the later ones were taken back.
    ChangedBetween,
    /// The folder holds something that the lines did not make.
    NotEmpty,
    /// Its present content cannot be kept, so the undo could not be undone.
    WouldLose,
    /// A repository's lock file shows that git is at work.
    GitIsBusy,
    /// git has pruned commits or files that the repository's earlier state needs.
    GitHasPruned,
    /// Its earlier content was not kept.
    NotKept,
    /// The caller has withheld it.
    Withheld,
    /// The system refused, with this message. The undo can be run again.
    Failed(String),
}

impl Reason {
    /// Whether [`Mode::force`] overrides it.
    pub fn yields_to_force(&self) -> bool {
        matches!(
            self,
            Self::ChangedSince | Self::ChangedBetween | Self::WouldLose | Self::GitIsBusy
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ChangedSince => "it has changed since",
            Self::ChangedBetween => {
                "it goes back only as far as another change between these lines"
            }
            Self::NotEmpty => "it holds other files",
            Self::WouldLose => "what is there now cannot be kept",
            Self::GitIsBusy => "git holds a lock in it",
            Self::GitHasPruned => "git has pruned objects that its earlier state needs",
            Self::NotKept => "its earlier content could not be kept",
            Self::Withheld => "this line may not change it",
            Self::Failed(error) => error,
        })
    }
}

/// What became of one path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// It was put back as it had been.
    Restored,
    /// The lines had made it, and it was removed.
    Removed,
    /// It is a folder that a tool rebuilds, or holds only such folders, so undo does not cover it.
    Rebuildable,
    /// It is not as it had been.
    Left(Reason),
}

/// One path of a report. A git folder is reported as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Absolute.
    #[serde(with = "pari_os::path_bytes")]
    pub path: PathBuf,
    /// Whether it is or was a folder.
    pub is_folder: bool,
    /// What became of it.
    pub action: Action,
}

/// The result of an undo.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Sorted by path. What was already as it had been is not listed.
    pub outcomes: Vec<Outcome>,
    /// What the undo itself has changed.
    pub summary: Summary,
}

impl Report {
    /// Whether nothing was left.
    pub fn is_complete(&self) -> bool {
        !self.outcomes.iter().any(|outcome| matches!(outcome.action, Action::Left(_)))
    }
}
