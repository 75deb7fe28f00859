//! Holding a client's own file tools to the rules, by the paths that they are given.
//!
//! Each client has its own ways to read a path, so it gets back one that leaves no room for them.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Access, Asker, Engine, FileCheck, Nobody, Tier, Verdict};
use pari_grant::normalize;

use super::own::is_own;
use super::search::Search;
use super::tools::Files;
use super::{Event, Hook, Input, required, text};
use crate::{Client, Error};

/// What starts a line of a patch that names a file.
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", DELETE, MOVE];
const DELETE: &str = "*** Delete File:";
const MOVE: &str = "*** Move to:";

pub(super) enum Held {
    ClientsOwn,
    /// With advice for the model, if there is any.
    Input(Input, Option<String>),
}

/// One call of a file tool.
pub(super) struct Holder<'a> {
    pub(super) hook: &'a Hook,
    event: &'a Event,
    pub(super) engine: Engine,
    asker: &'a mut dyn Asker,
    /// Whether the asker only keeps a question, for the client's own prompt.
    asks_later: bool,
}

impl Hook {
    pub(super) fn hold(
        &self,
        event: &Event,
        files: Files,
        mut input: Input,
        asker: &mut dyn Asker,
        asks_later: bool,
    ) -> Result<Held, Error> {
        let mut holder = Holder {
            hook: self,
            event,
            engine: self.engine(&event.session_id)?,
            asker,
            asks_later,
        };
        let mut advice = None;
        let (name, held) = match files {
            Files::One(access, name) => {
                let path = required(&input, name)?;
                if self.is_clients_own(access, path.into()) {
                    return Ok(Held::ClientsOwn);
                }
                let given = holder.admit(access, &holder.absolute(path)?)?;
                // `Edit` looks for its file before it calls the hook.
                let is_private = given != path && given.starts_with(self.surroundings.pari_home()?);
                advice = (self.client == Client::Claude && is_private).then(|| {
                    format!(
                        "pari: Edit knows this file only as {given:?}; commands know it as {path:?}"
                    )
                });
                (name, given.into_string())
            }
            // All else about the call stays with the client, its prompt too.
            Files::Perhaps(name) => {
                if let Some(path) = text(&input, name)?
                    && !self.is_clients_own(Access::Read, path.into())
                    && let given = holder.admit(Access::Read, &holder.absolute(path)?)?
                    && given != event.cwd.join(path)
                {
                    return Err(Error::Unjudgeable(format!(
                        "this tool knows {path:?} as {given:?}"
                    )));
                }
                return Ok(Held::ClientsOwn);
            }
            Files::Grep(name) | Files::Glob(name) => {
                let search = Search::of(files, name, &input)?;
                if self.is_clients_own_tree(&search.start) {
                    return Ok(Held::ClientsOwn);
                }
                let start = holder.search(&search)?;
                input.extend(search.pattern.map(|it| ("pattern".to_owned(), it.into())));
                (name, start.into_string())
            }
            Files::Patch(name) => (name, holder.patch(required(&input, name)?)?),
        };
        input.insert(name.to_owned(), held.into());
        Ok(Held::Input(input, advice))
    }

    /// A tool's result names the host's place for the private `/tmp`, and a model repeats that.
    pub(super) fn as_commands_know(
        &self,
        engine: &Engine,
        path: &Utf8Path,
    ) -> Result<Utf8PathBuf, Error> {
        if engine.tier() == Tier::Full || !path.starts_with(self.surroundings.pari_home()?) {
            return Ok(path.into());
        }
        let rest = path.strip_prefix(engine.project().private_tmp()?);
        Ok(rest.map_or(path.into(), |rest| Utf8Path::new("/tmp").join(rest)))
    }

    /// Such a path goes to the client as it is, so it has to be beyond doubt.
    pub(super) fn is_clients_own(&self, access: Access, path: &Utf8Path) -> bool {
        normalize(path) == path
            && is_plain(self.client, path)
            && is_own(self.client, &self.surroundings, access, path)
    }
}

impl Holder<'_> {
    pub(super) fn absolute(&self, path: &str) -> Result<Utf8PathBuf, Error> {
        self.hook.absolute(self.event, path)
    }

    pub(super) fn as_commands_know(&self, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
        self.hook.as_commands_know(&self.engine, path)
    }

    /// The path for the client to use, if it may.
    fn admit(&mut self, access: Access, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
        // Its model names a plan from the project's top, or in a patch.
        if self.hook.client == Client::OpenCode && self.hook.is_clients_own(access, path) {
            return Ok(path.into());
        }
        let (check, given) = self.check(access, path)?;
        self.settle(&check, path)?;
        if access == Access::Write {
            self.engine.announce_write(&check, &texts(&self.event.tool_input))?;
        }
        Ok(given)
    }

    /// What the rules make of a path, and how the client is to name it. Nothing is asked or logged.
    pub(super) fn check(
        &self,
        access: Access,
        path: &Utf8Path,
    ) -> Result<(FileCheck, Utf8PathBuf), Error> {
        let check = self.engine.check_file(access, self.as_commands_know(path)?.as_ref())?;
        let host = Utf8Path::from_path(&check.spot.host);
        // Clients keep track of files by name, so a link stays as long as it leads to the same file.
        let is_same = path.canonicalize().is_ok_and(|real| real == check.spot.host);
        let given = if is_same { Some(path) } else { host };
        let given = given.filter(|given| is_plain(self.hook.client, given)).ok_or_else(|| {
            Error::Unjudgeable(format!(
                "{path:?} could mean another file to this tool; use the shell"
            ))
        })?;

        if check.verdict != Verdict::Deny {
            let (root, state) = (self.engine.project().root(), self.hook.surroundings.pari_home()?);
            let above = [given].into_iter().chain(host).flat_map(Utf8Path::ancestors);
            let above = above.filter(|it| it.starts_with(root) || it.starts_with(&state));
            self.hook.check_context(&self.engine, above.collect::<BTreeSet<_>>())?;
        }
        let given = given.to_owned();
        Ok((check, given))
    }

    /// Asks if it has to, and logs the decision as the one on this call for `path`.
    pub(super) fn settle(&mut self, check: &FileCheck, path: &Utf8Path) -> Result<(), Error> {
        let call = pari_bash::join(&[&self.event.tool_name, path.as_str()]);
        match check.verdict {
            // The answer is given later, to the client, so there is none to log.
            Verdict::Ask if self.asks_later => {
                self.asker.ask(&check.question(&call));
            }
            Verdict::Ask if self.hook.client == Client::OpenCode => {
                let _ = self.engine.admit_file(check, &call, &mut Nobody);
                let why = format!("{}; only a shell command can ask for that here", check.message);
                return Err(Error::Unjudgeable(why));
            }
            _ => self.engine.admit_file(check, &call, self.asker)?,
        }
        Ok(())
    }

    /// A link is judged by where it leads, which says nothing of removing the link itself.
    fn is_link(&self, path: &Utf8Path) -> Result<bool, Error> {
        let path = self.as_commands_know(path)?;
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return Ok(false) };
        Ok(self.engine.check_file(Access::Read, folder.as_ref())?.spot.host.join(name).is_symlink())
    }

    /// Clients take a header in any place and with any indent, so every such line counts as one.
    fn patch(&mut self, patch: &str) -> Result<String, Error> {
        let moves = patch.lines().any(|line| line.trim_matches(is_blank).starts_with(MOVE));
        let mut held = String::with_capacity(patch.len());
        for line in patch.split_inclusive('\n') {
            let bare = line.trim_matches(is_blank);
            match PATCH_HEADERS.iter().find_map(|header| Some((header, bare.strip_prefix(header)?)))
            {
                None => held += line,
                Some((header, path)) => {
                    let path = path.trim_matches(is_blank);
                    let absolute = self.absolute(path)?;
                    if (moves || *header == DELETE) && self.is_link(&absolute)? {
                        return Err(Error::Unjudgeable(format!(
                            "{path:?} is a link, which this patch could remove; use the shell"
                        )));
                    }
                    let given = self.admit(Access::Write, &absolute)?;
                    let is_as_written =
                        bare == format!("{header} {path}") && given == self.event.cwd.join(path);
                    let rewritten = format!("{header} {given}\n");
                    held += if is_as_written { line } else { &rewritten };
                }
            }
        }
        Ok(held)
    }
}

/// All the text in a tool's arguments.
fn texts(input: &serde_json::Value) -> Vec<&str> {
    input.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str()).collect()
}

/// What Rust or JavaScript trims.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Clients trim paths and normalise their accents, and Gemini decodes them as URLs.
fn is_plain(client: Client, path: &Utf8Path) -> bool {
    let text = path.as_str();
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let is_decoded = client == Client::Gemini && text.split('%').skip(1).any(is_escape);
    let is_odd = text.ends_with(is_blank) || text.contains(|c: char| c.is_control() || c == '\\');
    unicode_normalization::is_nfc(text) && !is_decoded && !is_odd
}
