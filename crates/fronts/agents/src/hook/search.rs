//! A client's own searches. A hook sees only where one starts, so nothing may be hidden below there.

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Access, Verdict};

use super::files::Holder;
use super::own::holds_link;
use super::tools::Files;
use super::{Hook, Input, required, text};
use crate::{Client, Error};

pub(super) struct Search {
    /// As the model wrote it.
    pub(super) start: Utf8PathBuf,
    /// For a search of names alone, what they have to fit from there.
    pub(super) pattern: Option<String>,
}

impl Search {
    /// The argument `name` has the folder.
    pub(super) fn of(tool: Files, name: &str, input: &Input) -> Result<Self, Error> {
        let folder = Utf8Path::new(text(input, name)?.unwrap_or("."));
        if let Files::Glob(_) = tool {
            let (start, pattern) = split_glob(required(input, "pattern")?)?;
            return Ok(Self { start: folder.join(start), pattern: Some(pattern) });
        }
        // Gemini may hand this to `git grep`, which takes it for a path.
        let filter = text(input, "include_pattern")?.unwrap_or_default();
        if filter.contains("..") || filter.starts_with(['/', ':']) {
            return Err(leaves_folder());
        }
        Ok(Self { start: folder.into(), pattern: None })
    }
}

impl Hook {
    /// Whether a search from `start` stays among the client's own files.
    pub(super) fn is_clients_own_tree(&self, start: &Utf8Path) -> bool {
        let is_own = |path| self.is_clients_own(Access::Read, path);
        is_own(start) && {
            let reach = self.reach(start, start);
            is_own(reach) && !holds_link(reach.as_ref())
        }
    }

    /// Given anything but a folder, OpenCode searches the one around it.
    fn reach<'a>(&self, start: &'a Utf8Path, on_host: &Utf8Path) -> &'a Utf8Path {
        let widens = self.client == Client::OpenCode && !on_host.is_dir();
        start.parent().filter(|_| widens).unwrap_or(start)
    }
}

impl Holder<'_> {
    /// Where the client is to start the search, if it may.
    pub(super) fn search(&mut self, search: &Search) -> Result<Utf8PathBuf, Error> {
        let start = self.absolute(search.start.as_str())?;
        let (mut check, given) = self.check(Access::Read, &start)?;
        let reach = self.hook.reach(&start, &given);
        if check.verdict != Verdict::Deny && reach != start {
            (check, _) = self.check(Access::Read, reach)?;
        }
        if check.verdict != Verdict::Deny {
            let hidden = self.engine.hidden_below(self.as_commands_know(reach)?.as_ref(), true)?;
            // A command sees the name of a hidden file too, but none in a hidden folder.
            if let Some(first) = hidden.iter().find(|it| search.pattern.is_none() || it.is_dir()) {
                // The log gets the rule that hides it, and the model a way forward.
                let _ = self.settle(&self.engine.check_file(Access::Read, first)?, &start);
                return Err(Error::Unjudgeable(format!(
                    "this search would reach {}, which is hidden; search with the shell, or in a folder further down",
                    first.display()
                )));
            }
        }
        self.settle(&check, &start).map(|()| given)
    }
}

/// The folder that a pattern spells out at its start, and the rest, which stays below that.
fn split_glob(pattern: &str) -> Result<(String, String), Error> {
    let literal = pattern.split(['*', '?', '[', '{', '(', '!', '\\']).next().unwrap_or(pattern);
    let (start, rest) = pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    let leaves = ["..", "{/", ",/", "}/.", "~/"].iter().any(|mark| rest.contains(mark));
    match (leaves, start.starts_with(['/', '~']) || start.contains("..")) {
        (true, _) => Err(leaves_folder()),
        // Below a folder, a pattern without a slash would match at any depth.
        (false, false) => Ok((String::new(), pattern.to_owned())),
        (false, true) => Ok((start.to_owned(), rest.to_owned())),
    }
}

fn leaves_folder() -> Error {
    Error::Unjudgeable("this pattern may leave its folder; use the shell".to_owned())
}
