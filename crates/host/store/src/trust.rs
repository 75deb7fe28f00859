//! Whether a project is trusted, and changing that.

use std::fmt;
use std::sync::{MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use pari_rules::{Rule, SourcedRule};
use serde::{Deserialize, Serialize};

use crate::edit::{add_lines, remove_where};
use crate::load::still_standing;
use crate::record::{Lock, Record};
use crate::{Error, Loaded, Scope, Store, project_key};

/// What the user has decided about a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// Nothing yet.
    Untrusted,
    /// Its skills and servers are loaded, and the rules that were accepted count.
    Trusted,
    /// It is not trusted, and the user does not want to be asked.
    Distrusted,
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Untrusted => "untrusted",
            Self::Trusted => "trusted",
            Self::Distrusted => "distrusted",
        })
    }
}

/// Where a decision comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrustSource {
    /// None was made.
    Default,
    /// `--trust` or `--no-trust`.
    Flag,
    /// This file in `trust/`.
    Saved(Utf8PathBuf),
}

/// A decision and its source. It prints as `trusted (--trust, for this run)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrustStatus {
    /// The decision. `--no-trust` is [`Trust::Untrusted`].
    pub trust: Trust,
    /// Its source.
    pub source: TrustSource,
}

impl TrustStatus {
    pub(crate) fn of(record: &Record, flag: Option<bool>) -> Self {
        let (trust, source) = match (flag, record.trust) {
            (Some(true), _) => (Trust::Trusted, TrustSource::Flag),
            (Some(false), _) => (Trust::Untrusted, TrustSource::Flag),
            (None, Trust::Untrusted) => (Trust::Untrusted, TrustSource::Default),
            (None, trust) => (trust, TrustSource::Saved(record.path.clone())),
        };
        Self { trust, source }
    }
}

impl fmt::Display for TrustStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.trust, &self.source) {
            (trust, TrustSource::Default) => write!(f, "{trust} (the default)"),
            (Trust::Trusted, TrustSource::Flag) => f.write_str("trusted (--trust, for this run)"),
            (trust, TrustSource::Flag) => write!(f, "{trust} (--no-trust, for this run)"),
            (trust, TrustSource::Saved(path)) => write!(f, "{trust} (saved in {path})"),
        }
    }
}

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
        Ok(TrustStatus::of(&self.saved_record()?, trust_flag))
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
                let elsewhere = (*root != self.at.project).then(|| still_standing(root, saved));
                let standing: &[SourcedRule] = elsewhere.as_deref().unwrap_or(&in_file);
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
            record.servers.clear();
            Ok(())
        })
    }

    /// Removes the decision and the accepted copy, even damaged ones. Whether there were any.
    pub fn forget(&self) -> Result<bool, Error> {
        Lock::take(&self.at.pari_home)?.folder.remove(&project_key(&self.at.identity))
    }

    /// Every saved decision, by project. It needs no project of its own.
    pub fn list(pari_home: &Utf8Path) -> Result<Vec<Decided>, Error> {
        let records = Record::all(pari_home)?.into_iter().filter(|it| it.trust != Trust::Untrusted);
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
        let lock = Lock::take(&self.at.pari_home)?;
        let mut record = self.saved_record()?;
        record.trust = trust;
        record.project.clone_from(&self.at.project);
        change(&mut record)?;
        lock.save(&record)
    }

    pub(crate) fn saved_record(&self) -> Result<Record, Error> {
        Record::find(&self.at.pari_home, &self.at.identity)
    }

    pub(crate) fn record_in_force(&self) -> Result<Record, Error> {
        self.held().clone().map_or_else(|| self.saved_record(), Ok)
    }

    pub(crate) fn held(&self) -> MutexGuard<'_, Option<Record>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
