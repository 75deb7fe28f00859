//! Whether a project is trusted, and changing that.

use camino::{Utf8Path, Utf8PathBuf};
use pari_rules::Rule;

use crate::birth::Birth;
use crate::edit::{add_lines, remove_where};
use crate::error::Error;
use crate::key::project_key;
use crate::load::{Loaded, still_standing};
use crate::record::{Lock, Record};
use crate::status::{Trust, TrustStatus};
use crate::store::{Scope, Store};

/// A project with a saved decision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decided {
    /// Its root, or that of the work tree in which the user last decided.
    pub project: Utf8PathBuf,
    /// Trusted or distrusted.
    pub trust: Trust,
}

impl Store {
    /// The saved decision, unless the flag overrides it. The project's files may be broken.
    pub fn status(&self, trust_flag: Option<bool>) -> Result<TrustStatus, Error> {
        Ok(self.saved_record()?.status(trust_flag))
    }

    /// Trusts the project, and accepts its rules, settings and servers as `shown` read them.
    pub fn trust_on(&self, shown: &Loaded) -> Result<(), Error> {
        let in_file = pari_rules::parse(&shown.shown.rules, &self.rules_file(Scope::Project))?;
        self.decide(Trust::Trusted, |record| {
            record.rules.clone_from(&shown.shown.rules);
            record.settings.clone_from(&shown.shown.settings);
            record.servers =
                shown.servers.iter().map(|it| (it.name.clone(), it.server.digest())).collect();
            // A saved line that has left its file must be accepted again if it comes back.
            for (root, saved) in &mut record.saved {
                let standing = if *root == self.locations.project {
                    in_file.clone()
                } else {
                    still_standing(root, saved)
                };
                let standing = standing.iter().map(|it| it.rule.to_string());
                *saved = standing.filter(|rule| saved.contains(rule)).collect();
            }
            // What narrows in another work tree was not shown as removed, so it stays accepted.
            let shared = self.saved_in_other_work_trees(record, &in_file).into_iter();
            let narrowing: Vec<_> = shared.map(|it| it.rule).filter(|it| !it.widens()).collect();
            add_lines(&mut record.rules, &narrowing, &record.path).map(drop)
        })
    }

    /// Distrusts the project. All that widens is withdrawn, and what narrows stays accepted.
    /// A rule that the user saves from now on counts, as it does in an untrusted project.
    pub fn trust_off(&self) -> Result<(), Error> {
        self.decide(Trust::Distrusted, |record| {
            remove_where(&mut record.rules, &record.path, |rule| rule.widens());
            for saved in record.saved.values_mut() {
                saved.retain(|text| text.parse().is_ok_and(|rule: Rule| !rule.widens()));
            }
            record.answers.clear();
            record.answers_in_file.clear();
            record.servers.clear();
            Ok(())
        })
    }

    /// Removes the decision and the accepted copy, even damaged ones. Whether there were any.
    pub fn forget(&self) -> Result<bool, Error> {
        Lock::take(&self.locations.pari_home)?.folder.remove(&project_key(&self.locations.identity))
    }

    /// Ties a saved record to the folder and the repository that are there now, if it was saved by
    /// an earlier release or before `git init`.
    pub fn tie_to_project(&self) -> Result<(), Error> {
        let birth = Some(Birth::of(&self.locations.identity));
        let is_loose = |record: &Record| {
            let is_saved = record.trust != Trust::Untrusted || !record.saved.is_empty();
            is_saved && record.birth != birth
        };
        if is_loose(&self.saved_record()?) {
            let lock = Lock::take(&self.locations.pari_home)?;
            lock.save(&self.saved_record()?)?;
        }
        Ok(())
    }

    /// Takes over what was saved for this project before its folder was moved here from `old_root`.
    pub fn follow_move(&self, old_root: &Utf8Path) -> Result<(), Error> {
        let lock = Lock::take(&self.locations.pari_home)?;
        // A record that was never saved has no birth.
        if self.saved_record()?.birth.is_none()
            && let Some(record) = Record::moved(&lock.folder, old_root, &self.locations.identity)?
        {
            lock.save(&record)?;
            lock.folder.remove(&project_key(old_root))?;
        }
        Ok(())
    }

    /// The folder that trust is kept by: the main work tree, or a bare repository.
    pub fn identity(&self) -> &Utf8Path {
        &self.locations.identity
    }

    /// Every saved decision, by project. It needs no project of its own.
    pub fn list(pari_home: &Utf8Path) -> Result<Vec<Decided>, Error> {
        let records = Record::all(pari_home)?
            .into_iter()
            .filter(|it| it.trust != Trust::Untrusted && !it.is_of_earlier_project());
        let mut all: Vec<_> =
            records.map(|it| Decided { project: it.project, trust: it.trust }).collect();
        all.sort_by(|a, b| a.project.cmp(&b.project));
        Ok(all)
    }

    /// Makes [`Store::load`] keep to the decision and the accepted copy as they are now, plus the
    /// rules added and removed through this store. A later change then waits for the next start.
    pub fn hold_trust(&self) -> Result<(), Error> {
        let record = self.record_in_force()?;
        *self.held() = Some(record);
        Ok(())
    }

    /// As [`Self::trust_on`], and in force at once even after [`Self::hold_trust`]. This is for an
    /// answer at the prompt.
    pub fn trust_now(&self, shown: &Loaded) -> Result<(), Error> {
        self.trust_on(shown)?;
        if let Some(held) = self.held().as_mut() {
            *held = self.saved_record()?;
        }
        Ok(())
    }

    fn decide(
        &self,
        trust: Trust,
        change: impl FnOnce(&mut Record) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let lock = Lock::take(&self.locations.pari_home)?;
        let mut record = self.saved_record()?;
        record.trust = trust;
        record.project.clone_from(&self.locations.project);
        change(&mut record)?;
        lock.save(&record)
    }
}
