//! The changes that bring a client's files to what its recipe says, or back.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;

use super::edit::{self, Receipt};
use super::recipe::Content;
use super::save::{make_folder, replace};
use crate::client::Client;
use crate::document::{Document, read_text};
use crate::error::Error;

/// Raised whenever a recipe changes, so that doctor can tell an older set-up from a damaged one.
/// The first release wrote none.
const EDITION: u64 = 2;
const EDITION_KEY: &str = "pari setup edition";

/// What set-up says for every client.
const CAVEAT: &str = "Its own question before each shell command goes. A command runs in pari's \
    sandbox, where it can change the project and download packages, and pari asks for anything more.";

/// The changes that bring a client's files to where they should be. It prints as a list of them.
pub struct Setup {
    client: Client,
    changes: Vec<Change>,
    /// Folders that the client's settings name.
    folders: Vec<Utf8PathBuf>,
    /// Whether an earlier pari has set the client up, and it still calls this binary.
    is_only_outdated: bool,
}

struct Change {
    path: Utf8PathBuf,
    old: Option<String>,
    /// `None` removes the file.
    new: Option<String>,
    summary: Vec<String>,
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
        let host = client.host(surroundings)?;
        let projects = host.projects_folder()?;
        let receipt_file = projects.with_file_name("clients").join(format!("{client}.json"));
        let old_receipt = read_text(&receipt_file)?;
        let mut receipt: Receipt = serde_json::from_str(old_receipt.as_deref().unwrap_or("{}"))
            .map_err(|error| Error::file(&receipt_file, error))?;
        let is_older = receipt.remove(EDITION_KEY).and_then(|it| it.as_u64()) < Some(EDITION);
        if connects {
            receipt.insert(EDITION_KEY.into(), EDITION.into());
        }

        let mut recipe = client.adapter().recipe(&host)?;
        // The hook comes last and goes first, so that it never lacks what it relies on.
        if !connects {
            recipe.reverse();
        }
        let mut changes = Vec::new();
        let mut names_binary = false;
        let mut is_blocked = false;
        for (path, content) in recipe {
            let old = read_text(&path)?;
            names_binary |= old.as_ref().is_some_and(|text| text.contains(host.binary));
            let (new, summary) = match content {
                Content::Whole(text) if connects => {
                    let summary = text.lines().map(|line| format!("+ {line}")).collect();
                    (Some(text), summary)
                }
                Content::Whole(_) => (None, vec!["- the whole file".to_owned()]),
                Content::Edits(edits) => {
                    let document = Document::parse(&path, old.as_deref().unwrap_or_default())?;
                    is_blocked |= edits.iter().any(|edit| edit.is_blocked_in(&document));
                    edit::apply_all(&path, old.as_deref(), &edits, connects, &mut receipt)?
                }
            };
            if old.is_none() && new.is_some() && path.is_symlink() {
                return Err(Error::file(&path, "it links to a missing file; make that one first"));
            }
            if new != old {
                changes.push(Change { path, old, new, summary });
            }
        }
        let new = serde_json::to_string_pretty(&receipt).ok().filter(|_| !receipt.is_empty());
        // A set-up that is as it should be needs no new receipt for its edition alone.
        if new != old_receipt && !(connects && changes.is_empty()) {
            let summary = vec!["the settings that were replaced, for `--remove`".to_owned()];
            let change = Change { path: receipt_file, old: old_receipt, new, summary };
            changes.insert(if connects { 0 } else { changes.len() }, change);
        }
        Ok(Self {
            client,
            changes,
            folders: if connects { vec![projects] } else { Vec::new() },
            is_only_outdated: is_older && names_binary && !is_blocked,
        })
    }

    /// The files that would change.
    pub fn files(&self) -> impl Iterator<Item = &Utf8Path> {
        self.changes.iter().map(|change| change.path.as_path())
    }

    /// What is different in the client under pari, or cannot be carried over, a sentence or two each.
    pub fn caveats(&self) -> impl Iterator<Item = &'static str> {
        [CAVEAT].into_iter().chain(self.client.adapter().caveats().iter().copied())
    }

    pub(crate) fn is_only_outdated(&self) -> bool {
        self.is_only_outdated
    }

    /// Makes the changes, unless a file is not as it was when they were planned.
    pub fn apply(&self) -> Result<(), Error> {
        for Change { path, old, .. } in &self.changes {
            if read_text(path)? != *old {
                return Err(Error::file(path, "it changed meanwhile; run this again"));
            }
        }
        for folder in &self.folders {
            make_folder(folder).map_err(|error| Error::file(folder, error))?;
        }
        for Change { path, new, .. } in &self.changes {
            replace(path, new.as_deref()).map_err(|error| Error::file(path, error))?;
        }
        Ok(())
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { path, summary, .. } in &self.changes {
            writeln!(f, "{path}")?;
            for line in summary {
                writeln!(f, "  {line}")?;
            }
        }
        Ok(())
    }
}
