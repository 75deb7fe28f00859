//! Judging one path of a client's file tool, and choosing how the client is to name it.
//!
//! Each client has its own ways to read a path, so it gets back one that leaves no room for them.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Access, Asker, Engine, FileCheck, Nobody, Verdict};
use pari_grant::normalize;

use super::asker::ClientAsker;
use super::context;
use super::request::{Request, as_commands_know};
use crate::error::Error;

/// Checks the paths of one call.
pub(super) struct PathChecker<'a, 'asker> {
    pub(super) request: &'a Request<'a>,
    pub(super) engine: Engine,
    pub(super) asker: &'a mut ClientAsker<'asker>,
}

impl PathChecker<'_, '_> {
    /// Whether `path` is one of the client's plans or notes. Such a path goes to the client as it
    /// is, so it has to be beyond doubt.
    pub(super) fn is_own_file(&self, access: Access, path: &Utf8Path) -> bool {
        let Request { adapter, host, .. } = self.request;
        normalize(path) == path && self.is_plain(path) && adapter.is_own_file(host, access, path)
    }

    pub(super) fn as_commands_know(&self, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
        as_commands_know(self.request.host, &self.engine, path)
    }

    /// The path for the client to use, if it may. This asks if it has to.
    pub(super) fn admit(&mut self, access: Access, path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
        if self.is_own_file(access, path) {
            return Ok(path.into());
        }
        let (check, given) = self.check(access, path)?;
        self.settle(&check, path)?;
        if access == Access::Write {
            let arguments = self.request.call.tool_input.as_object().into_iter().flatten();
            let texts: Vec<_> = arguments.filter_map(|(_, value)| value.as_str()).collect();
            self.engine.announce_write(&check, &texts)?;
        }
        Ok(given)
    }

    /// What the rules make of a path, and how the client is to name it. Nothing is asked or logged.
    pub(super) fn check(
        &self,
        access: Access,
        path: &Utf8Path,
    ) -> Result<(FileCheck, Utf8PathBuf), Error> {
        let Request { hook, host, .. } = self.request;
        let check = self.engine.check_file(access, self.as_commands_know(path)?.as_ref())?;
        let on_host = Utf8Path::from_path(&check.spot.host);
        // Clients keep track of files by name, so a symlink stays if it leads to the same file.
        let is_same = path.canonicalize().is_ok_and(|real| real == check.spot.host);
        // A launched client has the same `/tmp` as its commands.
        let resolved = if hook.launched.is_some() { &check.spot.real } else { &check.spot.host };
        let given = if is_same { Some(path) } else { Utf8Path::from_path(resolved) };
        let Some(given) = given.filter(|given| self.is_plain(given)) else {
            let why = format!("{path:?} could mean another file to this tool; use the shell");
            return Err(Error::Refused(why));
        };

        if check.verdict != Verdict::Deny {
            let root = self.engine.project().root();
            let state = host.projects_folder()?;
            let above = [given].into_iter().chain(on_host).flat_map(Utf8Path::ancestors);
            let above =
                above.filter(|folder| folder.starts_with(root) || folder.starts_with(&state));
            context::check(hook.client, host, &self.engine, above.collect::<BTreeSet<_>>())?;
        }
        let given = given.to_owned();
        Ok((check, given))
    }

    /// Asks if it has to, and logs the decision as the one on this call for `path`.
    pub(super) fn settle(&mut self, check: &FileCheck, path: &Utf8Path) -> Result<(), Error> {
        let call = pari_bash::join(&[self.request.call.tool_name.as_str(), path.as_str()]);
        // A launched client's sandbox cannot be given a grant for one call.
        let mut questions = check.decision.parts.iter().filter_map(|part| part.question());
        let cannot_be_granted =
            self.request.hook.launched.is_some() && questions.any(|it| !it.missing.is_empty());
        match check.verdict {
            // The answer is given later, to the client, so there is none to log.
            Verdict::Ask if self.asker.defers() => {
                self.asker.ask(&check.question(&call));
            }
            Verdict::Ask if self.asker.has_no_route() || cannot_be_granted => {
                let _ = self.engine.admit_file(check, &call, &mut Nobody);
                let why = format!("{}; only a shell command can ask for that here", check.message);
                return Err(Error::Refused(why));
            }
            _ => self.engine.admit_file(check, &call, self.asker)?,
        }
        Ok(())
    }

    /// Clients trim paths and normalise their accents, and some do more.
    fn is_plain(&self, path: &Utf8Path) -> bool {
        let text = path.as_str();
        unicode_normalization::is_nfc(text)
            && !text.ends_with(is_blank)
            && !text.contains(|c: char| c.is_control() || c == '\\')
            && !self.request.adapter.may_misread(path)
    }
}

/// What Rust or JavaScript trims.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}
