//! Connecting a client, and disconnecting it: planned first, so that it can be shown.

mod document;
mod edit;
mod recipes;
mod save;
mod seat;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;

use crate::{Client, Error, read};
pub(crate) use document::Document;
use edit::{Edit, Receipt};
pub(crate) use recipes::GEMINI_PRIORITY;
use save::{make_folder, replace};

/// What most people would answer "this repo" to: local git, and reading from GitHub.
pub const STARTER_RULES: &[&str] = &[
    "allow bash git add",
    "allow bash git branch",
    "allow bash git checkout",
    "allow bash git commit",
    "allow bash git merge",
    "allow bash git mv",
    "allow bash git rebase",
    "allow bash git restore",
    "allow bash git rm",
    "allow bash git stash",
    "allow bash git switch",
    "allow bash gh issue list",
    "allow bash gh issue view",
    "allow bash gh pr checks",
    "allow bash gh pr diff",
    "allow bash gh pr list",
    "allow bash gh pr view",
    "allow bash gh repo view",
    "allow bash gh run list",
    "allow bash gh run view",
];

/// What a client needs in one of its files.
enum Want {
    /// The file is pari's alone.
    Whole(String),
    Edits(Vec<Edit>),
}

/// The changes that bring a client's files to where they should be. It prints as a list of them.
pub struct Setup {
    changes: Vec<Change>,
    /// Folders that the client's settings name.
    folders: Vec<Utf8PathBuf>,
}

struct Change {
    path: Utf8PathBuf,
    old: Option<String>,
    /// `None` removes the file.
    new: Option<String>,
    told: Vec<String>,
}

impl Setup {
    /// Plans to put pari under `client`.
    pub fn connect(client: Client, surroundings: &Surroundings) -> Result<Self, Error> {
        Self::plan(client, surroundings, true)
    }

    /// Plans to undo that.
    pub fn disconnect(client: Client, surroundings: &Surroundings) -> Result<Self, Error> {
        Self::plan(client, surroundings, false)
    }

    fn plan(client: Client, surroundings: &Surroundings, connects: bool) -> Result<Self, Error> {
        let pari_home = surroundings.pari_home()?;
        let receipt_file = pari_home.join(format!("clients/{client}.json"));
        let old_receipt = read(&receipt_file)?;
        let mut receipt: Receipt = serde_json::from_str(old_receipt.as_deref().unwrap_or("{}"))
            .map_err(|error| Error::file(&receipt_file, error))?;

        let mut changes = Vec::new();
        let mut wants = recipes::of(client, surroundings)?;
        // The hook comes last and goes first, so that it never lacks what it relies on.
        if !connects {
            wants.reverse();
        }
        for (path, want) in wants {
            let old = read(&path)?;
            let (new, told) = match want {
                Want::Whole(text) if connects => {
                    let told = text.lines().map(|line| format!("+ {line}")).collect();
                    (Some(text), told)
                }
                Want::Whole(_) => (None, vec!["- the whole file".to_owned()]),
                Want::Edits(edits) => {
                    edit::all(&path, old.as_deref(), &edits, connects, &mut receipt)?
                }
            };
            if old.is_none() && new.is_some() && path.is_symlink() {
                return Err(Error::file(&path, "it links to a missing file; make that one first"));
            }
            changes.extend((new != old).then_some(Change { path, old, new, told }));
        }
        let new = serde_json::to_string_pretty(&receipt).ok().filter(|_| !receipt.is_empty());
        if new != old_receipt {
            let told = vec!["the settings that were replaced, for `--remove`".to_owned()];
            let change = Change { path: receipt_file, old: old_receipt, new, told };
            changes.insert(if connects { 0 } else { changes.len() }, change);
        }
        let folders = connects.then(|| pari_home.join("projects")).into_iter().collect();
        Ok(Self { changes, folders })
    }

    /// The files that would change.
    pub fn files(&self) -> impl Iterator<Item = &Utf8Path> {
        self.changes.iter().map(|change| change.path.as_path())
    }

    /// Makes the changes, unless a file is not as it was when they were planned.
    pub fn apply(&self) -> Result<(), Error> {
        for Change { path, old, .. } in &self.changes {
            if read(path)? != *old {
                return Err(Error::file(path, "it changed meanwhile; run this again"));
            }
        }
        for folder in &self.folders {
            make_folder(folder).map_err(|error| Error::file(folder, error))?;
        }
        self.changes.iter().try_for_each(|Change { path, new, .. }| {
            replace(path, new.as_deref()).map_err(|error| Error::file(path, error))
        })
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes.iter().try_for_each(|Change { path, told, .. }| {
            writeln!(f, "{path}")?;
            told.iter().try_for_each(|line| writeln!(f, "  {line}"))
        })
    }
}
