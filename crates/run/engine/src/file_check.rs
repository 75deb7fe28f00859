//! Judging a path for a file tool, pari's or a client's own.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_files::ResolvedPath;
use pari_grant::{Place, Tier};
use pari_history::LineId;
use pari_paths::{Content, FileView, TMP, lossy};
use pari_policy::{Access, Decision, File, Reason, Secret, Verdict};
use pari_project::{Answer, Asker, Error, Question, single_decision};

use pari_store::Entry;

use crate::engine::Engine;
use crate::{record, skills};

/// Whose file tool is judged.
#[derive(Clone, Copy)]
pub(crate) enum Tool {
    /// pari's, which works on the copy of a redacted file.
    Own,
    /// One that would open the real file.
    Foreign,
}

/// What the rules make of a path.
#[derive(Debug)]
#[must_use]
pub struct FileCheck {
    /// After the approval policy is applied.
    pub verdict: Verdict,
    /// Why, and for a refusal the way forward.
    pub message: String,
    /// Where the path leads. Its `host` differs from its `real` in the private `/tmp` and home.
    pub spot: ResolvedPath,
    /// All that was decided. It has one part.
    pub decision: Decision,
    /// The id of its log entry, by which a write can be undone.
    pub(crate) id: LineId,
}

impl FileCheck {
    /// The question to ask, if the verdict is to ask. `call` is how it shows the tool's call.
    pub fn question(&self, call: &str) -> Question {
        Question::new(call, &self.decision)
    }

    /// Asks that question, if there is one.
    pub(crate) fn ask(&self, call: &str, asker: &mut dyn Asker) -> Option<Answer> {
        if self.verdict == Verdict::Ask { Some(asker.ask(&self.question(call))) } else { None }
    }

    /// Whether it is refused for what it holds, and not only for where it is.
    pub fn is_secret(&self) -> bool {
        self.verdict == Verdict::Deny
            && !matches!(self.decision.parts[0].reason, Reason::Outside(_))
    }
}

impl Engine {
    /// Judges a file tool's access to `path`, which is relative to the project, absolute, or
    /// starts with `~`. Nothing is asked, opened or logged.
    pub fn check_file(&self, access: Access, path: &Path) -> Result<FileCheck, Error> {
        let mut check = self.judge_file(&self.context.file_view()?, access, path, Tool::Foreign);
        if check.verdict == Verdict::Deny {
            check.message = self.context.refusal(&check.decision, None).to_string();
        }
        Ok(check)
    }

    /// Settles a check for a tool that is not pari's: asks if it has to, and logs the decision.
    pub fn admit_file(
        &self,
        check: &FileCheck,
        call: &str,
        asker: &mut dyn Asker,
    ) -> Result<(), Error> {
        let answer = check.ask(call, asker);
        record::settle(&self.context, call, &check.decision, answer)?;
        let entry = record::entry(&self.context, call, &check.decision, answer);
        // The decision stands, whatever becomes of the log.
        let _ =
            self.context.project.store().log().append(Entry { id: check.id.to_string(), ..entry });
        Ok(())
    }

    pub(crate) fn judge_file(
        &self,
        view: &FileView<'_>,
        access: Access,
        path: &Path,
        tool: Tool,
    ) -> FileCheck {
        let written = self.absolute(path);
        let (real, place) = view.locate(&written);
        let is_virtual = place.is_none();
        let place = match place.unwrap_or(Place::Outside) {
            // Without a sandbox, the `/tmp` that commands see is the host's.
            Place::Outside if self.tier() == Tier::Full && self.is_in_tmp(&real) => Place::Scratch,
            place => place,
        };
        let may_hold_credentials = matches!(place, Place::Outside | Place::Git);
        let secret = if let Some(file) = view.redacted_file(&written) {
            Some(match (file.content(), tool) {
                (Content::Redacted(..), Tool::Own) => Secret::Placeholders,
                (Content::Redacted(..), Tool::Foreign) => Secret::Redacted,
                _ => Secret::InProject,
            })
        } else if may_hold_credentials && self.files_with_credentials().contains(&real) {
            Some(Secret::InSettings)
        } else {
            None
        };
        let is_in_reach = || {
            self.tier() == Tier::Full
                || self.private_copy(&real).is_some()
                || view.is_granted(&real)
                || self.context.paths.is_source(&real, &self.context.project.surroundings.variables)
                || skills::folders(&self.context).iter().any(|(_, folder)| real.starts_with(folder))
        };
        let names = view.aliases(&real).chain([written]);
        let file = File {
            names: names.map(|name| pari_grant::normalize(&lossy(name))).collect(),
            is_readable: place != Place::Outside || (!is_virtual && is_in_reach()),
            is_virtual,
            real: lossy(real.clone()),
            place,
            secret,
        };
        let decision = single_decision(self.context.policy.decide_file(access, &file));
        FileCheck {
            verdict: decision.verdict,
            message: decision.message(),
            spot: self.resolve(real),
            decision,
            id: LineId::random(),
        }
    }

    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        let roots = &self.context.project.roots;
        match path.strip_prefix("~") {
            Ok(rest) => roots.home.as_std_path().join(rest),
            Err(_) => roots.project.as_std_path().join(path),
        }
    }

    pub(crate) fn resolve(&self, real: PathBuf) -> ResolvedPath {
        let project = &self.context.project;
        let inner = real.strip_prefix(project.root()).ok();
        let host = self.private_copy(&real).unwrap_or_else(|| self.context.paths.on_host(&real));
        ResolvedPath { host, name: inner.unwrap_or(&real).into(), real }
    }

    /// The settings files that a sandbox shows only without their credentials.
    pub(crate) fn files_with_credentials(&self) -> Vec<PathBuf> {
        let mut files = self.context.private_home().settings_with_secrets();
        files.extend(self.context.redacted_files().into_iter().map(|file| file.path.into()));
        files
    }

    /// Where the host keeps a file that only the private home has.
    fn private_copy(&self, real: &Path) -> Option<PathBuf> {
        let is_outside = self.context.paths.place(real) == Place::Outside;
        if is_outside && self.tier() != Tier::Full {
            self.context.private_home().private_copy(real)
        } else {
            None
        }
    }

    /// What lies around a project or a home that is in `/tmp` is not scratch space.
    fn is_in_tmp(&self, real: &Path) -> bool {
        let roots = &self.context.project.roots;
        let is_near = |root: &Utf8Path| real.iter().take(3).eq(root.as_std_path().iter().take(3));
        real.starts_with(TMP) && !is_near(&roots.home) && !is_near(&roots.project)
    }
}
