//! Judging a path for a file tool, pari's or a client's own.

use std::path::{Path, PathBuf};

use camino::Utf8Path;
use pari_caches::{CACHE, private_copy};
use pari_files::ResolvedPath;
use pari_grant::{Place, Tier};
use pari_paths::{FileView, TMP, lossy};
use pari_policy::{Access, Decision, File, Reason, Secret, Verdict};

use crate::shared::alone;
use crate::{Asker, Engine, Error, Question};

/// What the rules make of a path.
#[derive(Debug)]
#[must_use]
pub struct FileCheck {
    /// After the approval policy is applied.
    pub verdict: Verdict,
    /// Why, and for a refusal the way forward.
    pub message: String,
    /// Where the path leads. Its `host` differs from its `real` in the private `/tmp` and caches.
    pub spot: ResolvedPath,
    /// All that was decided. It has one part.
    pub decision: Decision,
}

impl FileCheck {
    /// The question to ask, if the verdict is to ask. `call` is how it shows the tool's call.
    pub fn question(&self, call: &str) -> Question {
        Question::new(call, &self.decision)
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
        let mut check = self.judge_file(&self.sight()?, access, path);
        if check.verdict == Verdict::Deny {
            check.message = self.refusal(&check.decision, None).to_string();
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
        let answer = (check.verdict == Verdict::Ask).then(|| asker.ask(&check.question(call)));
        self.admit(call, &check.decision, answer)?;
        // The decision stands, whatever becomes of the log.
        let _ = self.project.store().log().append(self.entry(call, &check.decision, answer));
        Ok(())
    }

    pub(crate) fn sight(&self) -> Result<FileView<'_>, Error> {
        self.refuse_secret_project()?;
        self.project.make_own_folders()?;
        let grants = self.policy.everywhere_checked(self);
        Ok(self.paths.sight(grants, self.policy.limits(), &self.project.own)?)
    }

    pub(crate) fn judge_file(
        &self,
        sight: &FileView<'_>,
        access: Access,
        path: &Path,
    ) -> FileCheck {
        let written = self.absolute(path);
        let (real, place) = sight.locate(&written);
        let is_cache = real.starts_with(CACHE);
        let is_virtual = place.is_none() && !is_cache;
        let place = match place.unwrap_or(Place::Outside) {
            // Without a sandbox, the `/tmp` that commands see is the host's.
            Place::Outside if self.tier() == Tier::Full && self.is_in_tmp(&real) => Place::Scratch,
            place => place,
        };
        let may_hold_credentials = matches!(place, Place::Outside | Place::Git);
        let secret = match sight.hides_dotenv(&written) {
            true => Some(Secret::Dotenv),
            false => (may_hold_credentials && self.files_with_credentials().contains(&real))
                .then_some(Secret::InSettings),
        };
        let is_in_reach = || {
            self.tier() == Tier::Full
                || is_cache
                || sight.is_granted(&real)
                || self.paths.is_source(&real, &self.project.surroundings.variables)
                || self.skill_folders().iter().any(|(_, folder)| real.starts_with(folder))
        };
        let names = sight.aliases(&real).chain([written]);
        let file = File {
            names: names.map(|name| pari_grant::normalize(&lossy(name))).collect(),
            is_readable: place != Place::Outside || (!is_virtual && is_in_reach()),
            is_virtual,
            real: lossy(real.clone()),
            place,
            secret,
        };
        let decision = alone(self.policy.decide_file(access, &file));
        let (verdict, message) = (decision.verdict, decision.message());
        FileCheck { verdict, message, spot: self.spot(real), decision }
    }

    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        let roots = &self.project.roots;
        match path.strip_prefix("~") {
            Ok(rest) => roots.home.as_std_path().join(rest),
            Err(_) => roots.project.as_std_path().join(path),
        }
    }

    pub(crate) fn spot(&self, real: PathBuf) -> ResolvedPath {
        let project = &self.project;
        let inner = real.strip_prefix(project.root()).ok();
        let (caches, variables) = (project.own.join("cache"), &project.surroundings.variables);
        let copy = || private_copy(&self.paths, &caches, variables, &real);
        let host =
            inner.is_none().then(copy).flatten().unwrap_or_else(|| self.paths.on_host(&real));
        ResolvedPath { host, name: inner.unwrap_or(&real).into(), real }
    }

    /// The settings files that a sandbox shows only without their credentials.
    pub(crate) fn files_with_credentials(&self) -> Vec<PathBuf> {
        self.cleaned_files().into_iter().map(|file| file.path.into()).collect()
    }

    pub(crate) fn cleaned_files(&self) -> Vec<pari_credentials::StandIn> {
        let project = &self.project;
        let is_hidden = |path: &Utf8Path| {
            matches!(self.paths.place(path.as_ref()), Place::Credential(_) | Place::State)
        };
        let (variables, repository) =
            (&project.surroundings.variables, project.repository.as_ref());
        pari_credentials::stand_ins(&self.git_config(repository), variables, repository, &is_hidden)
    }

    /// What lies around a project or a home that is in `/tmp` is not scratch space.
    fn is_in_tmp(&self, real: &Path) -> bool {
        let roots = &self.project.roots;
        let is_near = |root: &Utf8Path| real.iter().take(3).eq(root.as_std_path().iter().take(3));
        real.starts_with(TMP) && !is_near(&roots.home) && !is_near(&roots.project)
    }
}
