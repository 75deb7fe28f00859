//! The closing note: what was blocked, and the exact way forward.

mod blocked;
mod harmless;
mod seen;

use std::collections::BTreeSet;
use std::io;

pub(crate) use blocked::Blocked;
use pari_grant::{Grants, HostPattern};
use pari_guard::SetAside;
use pari_parts::Part;
use pari_store::Entry;

use crate::clients::cargo_did_not_resolve;
use crate::{Exit, Project};

/// A note is for acting on, so it names a few things and counts the rest.
pub(crate) const MOST_NAMED: usize = 4;

/// How many hosts and blocked things a line's report keeps.
const MOST_KEPT: usize = 256;

/// For a tool that downloads as it goes, the install that does so with no prompt.
const INSTALLS: &[(&str, &str)] = &[
    ("cargo", "cargo fetch"),
    ("uv", "uv sync"),
    ("poetry", "poetry install"),
    ("npx", "npm install"),
];

/// What there is to say about a line so far.
#[derive(Default)]
pub(crate) struct Report {
    notices: Vec<String>,
    blocked: BTreeSet<Blocked>,
    hosts: BTreeSet<HostPattern>,
    grants: Grants,
    /// The rules that would have spared the questions that came up while it ran.
    pub(crate) suggested: BTreeSet<String>,
    /// Whether cargo was told that it is offline, and so would not even try to connect.
    pub(crate) cargo_is_offline: bool,
}

impl Report {
    pub(crate) fn tell(&mut self, notice: String) {
        self.notices.push(notice);
    }

    pub(crate) fn block(&mut self, blocked: Blocked) {
        if self.blocked.len() < MOST_KEPT {
            self.blocked.insert(blocked);
        }
    }

    pub(crate) fn reach(&mut self, host: &HostPattern) {
        if self.hosts.len() < MOST_KEPT {
            self.hosts.insert(host.clone());
        }
    }

    pub(crate) fn grant(&mut self, grants: &Grants) {
        self.grants.extend(grants.iter().cloned());
    }

    pub(crate) fn set_aside(&mut self, found: io::Result<Vec<SetAside>>) {
        match found {
            Ok(found) => self.notices.extend(found.iter().map(ToString::to_string)),
            Err(error) => {
                self.tell(format!("cannot check for planted hooks and settings: {error}"))
            }
        }
    }

    pub(crate) fn fill(&self, entry: &mut Entry, exit: Exit) {
        entry.grants = self.grants.iter().map(ToString::to_string).collect();
        entry.hosts = self.hosts.iter().map(ToString::to_string).collect();
        entry.suggested.extend(self.suggested.iter().cloned());
        entry.exit = Some(exit.code());
    }

    pub(crate) fn into_notes(self, parts: &[Part], project: &Project) -> Vec<String> {
        let mut notes = self.notices;
        notes.extend(self.blocked.iter().take(MOST_NAMED).map(|it| it.sentence(&project.pari())));
        notes.extend(
            self.blocked
                .len()
                .checked_sub(MOST_NAMED)
                .filter(|&more| more > 0)
                .map(|more| format!("blocked {more} more")),
        );
        let is_remote =
            |blocked: &Blocked| matches!(blocked, Blocked::Host(host) if !host.is_loopback());
        if self.blocked.iter().any(is_remote)
            || (self.cargo_is_offline && parts.iter().any(cargo_did_not_resolve))
        {
            let runs = |tool: &str| parts.iter().any(|part| part.argv[0].literal() == Some(tool));
            let install = INSTALLS.iter().find(|(tool, _)| runs(tool));
            notes.extend(install.map(|(_, install)| {
                format!("to download packages, run `{install}` first: it needs no prompt")
            }));
        }
        notes
    }
}
