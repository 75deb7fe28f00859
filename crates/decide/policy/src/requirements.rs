//! What a command needs, and the reasons to refuse it that were found on the way.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, Grants, HostPattern, PathPattern, Place};
use pari_rules::SourcedRule;

use crate::fact_cache::FactCache;
use crate::plan::GitTarget;
use crate::reason::Reason;
use crate::resolved_path::{Access, ResolvedPath};

/// What one command needs, before any rule for it is consulted.
#[derive(Default)]
pub(crate) struct Requirements {
    /// Everything that it needs. Paths are absolute.
    pub needs: Grants,
    /// Those of `needs` that any allow without `->` gives.
    pub inferred: Grants,
    /// What such an allow gives only if it names the program. Some of it may be optional.
    pub owned: Grants,
    /// Those of `needs` that only a `pari need` adds.
    pub requested: Grants,
    /// The changes to redacted files that come with those requests.
    pub requested_edits: Grants,
    /// Those of `needs` that are the user's own files, named on the line.
    pub unseen: Grants,
    /// The places in the deny set that are among `needs`.
    pub credentials: Vec<ResolvedPath>,
    /// A settings file that it changes.
    pub settings: Option<Utf8PathBuf>,
    /// Every host that it will reach, if that is known.
    pub hosts: Option<Vec<HostPattern>>,
    /// Whether its real words may show that it needs more.
    pub undecided: bool,
    /// Where git works, and what it does there.
    pub git: Option<GitTarget>,
    /// Why it is refused whatever the rules allow.
    pub refusal: Option<Reason>,
}

impl Requirements {
    /// Whether its hosts are known, and each has a grant in one of `sources`.
    pub fn hosts_are_within(&self, sources: &[&Grants]) -> bool {
        let is_given = |host: &HostPattern| {
            let need = Grant::Net(host.clone());
            sources.iter().any(|grants| covers(grants, &need))
        };
        self.hosts.as_ref().is_some_and(|hosts| hosts.iter().all(is_given))
    }

    /// Its needs for a change to a redacted file. A rule that settles one leaves the file redacted, so
    /// the command has to be given the need itself.
    pub fn edits(&self) -> impl Iterator<Item = &Grant> {
        let needs = self.needs.iter().chain(&self.requested_edits);
        needs.filter(|need| matches!(need, Grant::Edit(_) | Grant::Remove(_)))
    }

    /// Adds a read of each path that `words` name.
    pub fn add_reads(&mut self, words: &[Word], folder: Option<&Utf8Path>, cache: &FactCache<'_>) {
        for resolved in
            words.iter().filter_map(|word| cache.resolve_word(word, folder, Access::Read))
        {
            self.add_named(resolved, cache);
        }
    }

    /// Adds the needs and the refusal that follow from reading or writing `resolved`.
    pub fn add_access(&mut self, resolved: ResolvedPath, cache: &FactCache<'_>) {
        self.refuse_if_closed(&resolved, cache);
        if resolved.access == Access::Write && cache.facts.is_redacted(&resolved.written) {
            let file = PathPattern::from(resolved.real.clone());
            if !self.needs.contains(&Grant::Remove(file.clone())) {
                self.needs.insert(Grant::Edit(file));
            }
        }
        match resolved.place {
            Place::Credential(_) => {
                let is_spelt = cache.spells_credential(&resolved.written);
                let path = if is_spelt { &resolved.written } else { &resolved.real };
                if !covers(&self.needs, &resolved.grant(path)) {
                    self.needs.insert(resolved.grant(path));
                    self.credentials.push(ResolvedPath { written: path.clone(), ..resolved });
                }
            }
            _ if resolved.access == Access::Read => {}
            Place::Settings => {
                self.needs.insert(Grant::Settings);
                self.settings.get_or_insert_with(|| cache.policy.shown(&resolved.real));
            }
            Place::Git => self.add_inferred(Grant::GitWrite),
            Place::Outside | Place::Project | Place::Scratch | Place::State => {}
        }
    }

    /// Like [`Self::add_access`], and asks for the write if it is outside the project.
    pub fn add_write(&mut self, resolved: ResolvedPath, cache: &FactCache<'_>) {
        if resolved.place == Place::Outside {
            self.needs.insert(resolved.grant(&resolved.real));
        }
        self.add_access(resolved, cache);
    }

    /// Adds a need that any allow without `->` gives.
    pub fn add_inferred(&mut self, need: Grant) {
        self.inferred.insert(need.clone());
        self.needs.insert(need);
    }

    pub fn remove(&mut self, need: &Grant) {
        self.inferred.remove(need);
        self.needs.remove(need);
    }

    pub fn refuse_if_closed(&mut self, resolved: &ResolvedPath, cache: &FactCache<'_>) {
        self.refusal = self.refusal.take().or_else(|| cache.policy.path_refusal(resolved));
    }

    pub fn refuse_if_host_denied(&mut self, host: &HostPattern, cache: &FactCache<'_>) {
        self.refuse_under(cache.policy.host_denial(host), || format!("reaches {host}"));
    }

    pub fn refuse_if_read_only(&mut self, cache: &FactCache<'_>) {
        self.refuse_under(cache.policy.read_only_rule(), || "writes .git".to_owned());
    }

    /// Refuses the command if there is a `rule`. `act` says what the command would have done.
    pub fn refuse_under(&mut self, rule: Option<&SourcedRule>, act: impl FnOnce() -> String) {
        if let Some(rule) = rule {
            self.refusal.get_or_insert_with(|| Reason::Limit { act: act(), rule: rule.clone() });
        }
    }
}

/// Whether one of `grants` gives all that `need` does. This is not enough for a credential, whose
/// path the grant must also spell out.
pub(crate) fn covers(grants: &Grants, need: &Grant) -> bool {
    let gives = |grant: &Grant| match (grant, need) {
        (Grant::Network, Grant::Net(_) | Grant::PackageNetwork) => true,
        (Grant::Net(given) | Grant::Secret(_, given), Grant::Net(needed))
        | (Grant::Login(given), Grant::Login(needed)) => given.covers(needed),
        (Grant::Secret(name, given), Grant::Secret(needed_name, needed)) => {
            name == needed_name && given.covers(needed)
        }
        (Grant::Remove(removed), Grant::Edit(file)) => removed == file,
        (Grant::Read(given) | Grant::Write(given), Grant::Edit(file) | Grant::Remove(file)) => {
            spells_out(given, file)
        }
        (Grant::Read(given) | Grant::Write(given), Grant::Read(needed))
        | (Grant::Write(given), Grant::Write(needed)) => given.covers(needed.root()),
        _ => false,
    };
    grants.contains(need) || grants.iter().any(gives)
}

/// Whether a grant's path names this redacted file. One for a folder around it does nothing for it.
pub(crate) fn spells_out(given: &PathPattern, file: &PathPattern) -> bool {
    given.covers(file.as_path()) && !file.as_path().parent().is_some_and(|it| given.covers(it))
}
