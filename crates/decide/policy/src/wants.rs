//! What a command needs, and what it touches that it may not.

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Grant, Grants, HostPattern, PathPattern, Place};

use crate::call::Form;
use crate::survey::{FactCache, ResolvedPath};
use crate::{Access, GitTarget, Reason};

/// Stands for a folder that `mktemp -d` has yet to make.
const SCRATCH_FOLDER: &str = "/tmp/tmp.XXXXXXXXXX";

/// What one command wants, before any rule for it is consulted.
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
    /// The places in the deny set that are among `needs`.
    pub credentials: Vec<ResolvedPath>,
    /// A settings file that it changes.
    pub settings: Option<Utf8PathBuf>,
    /// Every host that it will reach, if that is known.
    pub hosts: Option<Vec<HostPattern>>,
    /// Whether its real words may show that it needs more.
    pub undecided: bool,
    pub git: Option<GitTarget>,
    /// Why it is refused whatever the rules allow.
    pub refusal: Option<Reason>,
}

impl Requirements {
    pub fn of(form: &Form<'_>, folder: Option<&Utf8Path>, survey: &FactCache<'_>) -> Self {
        let profile = &form.profile;
        let mut wants =
            Self { hosts: profile.hosts.clone(), undecided: profile.undecided, ..Self::default() };
        let mut git_folder =
            profile.git.as_ref().map(|call| crate::git::folder(call, folder, survey));
        if survey.makes_scratch_folder && git_folder == Some(None) {
            // If the folder turns out to be another, the gate asks.
            (git_folder, wants.undecided) = (Some(Some(SCRATCH_FOLDER.into())), true);
        }
        let folder = git_folder.as_ref().map_or(folder, Option::as_deref);
        let base = folder.unwrap_or(&survey.policy.project);

        wants.owned = profile.owns.iter().map(|grant| survey.anchored(grant, base)).collect();
        for need in &profile.needs {
            match survey.anchored(need, base) {
                Grant::GitWrite if profile.git.is_some() => {}
                Grant::Socket(path) => wants.socket(path, form),
                Grant::Read(path) => wants.place(survey.spot(path.as_path(), Access::Read), survey),
                Grant::Write(path) => {
                    wants.place(survey.spot(path.as_path(), Access::Write), survey)
                }
                need @ Grant::Env(_) => drop(wants.needs.insert(need)),
                need => wants.infer(need),
            }
        }
        if let Some(call) = &profile.git {
            wants.add_git(call, form, folder, survey);
        }
        for word in &profile.writes {
            let Some(spot) = survey.named(word, folder, Access::Write) else { continue };
            match spot.place {
                Place::Outside if word.literal().is_none() => {
                    wants.undecided |= profile.git.is_some()
                }
                _ if profile.git.is_some() && word.literal().is_some() => {
                    wants.change(spot, survey)
                }
                _ => wants.touch(spot, survey),
            }
        }
        wants.note_git_places();
        wants.read(&profile.mentions, folder, survey);
        for host in profile.hosts.iter().flatten() {
            wants.reach(host, survey);
        }
        wants
    }

    /// Adds the grants that a `pari need` asks for. No rule gives one just because it is wanted.
    pub fn request(&mut self, grants: &Grants, folder: Option<&Utf8Path>, survey: &FactCache<'_>) {
        let mut asked = Self::default();
        for grant in grants {
            match survey.anchored(grant, folder.unwrap_or(&survey.policy.project)) {
                Grant::Read(path) => asked.request_path(&path, Access::Read, survey),
                Grant::Write(path) => asked.request_path(&path, Access::Write, survey),
                grant => drop(asked.needs.insert(grant)),
            }
            match grant {
                Grant::Net(host) => asked.reach(host, survey),
                Grant::GitWrite => asked.write_project(survey),
                Grant::Network => self.hosts = None,
                Grant::Env(name) => {
                    let denial = survey.policy.variable_denial(name.as_str());
                    asked.limit(denial, || format!("needs {name}"));
                }
                _ => {}
            }
        }
        if self.hosts_are_within(&[&asked.needs]) {
            self.needs.remove(&Grant::Network);
        }
        self.requested = &asked.needs - &self.needs;
        self.needs.append(&mut asked.needs);
        self.credentials.append(&mut asked.credentials);
        self.settings = self.settings.take().or(asked.settings);
        self.refusal = self.refusal.take().or(asked.refusal);
    }

    /// The question names the real place, not a link to it.
    fn request_path(&mut self, path: &PathPattern, access: Access, survey: &FactCache<'_>) {
        let spot = ResolvedPath { access, ..survey.located(path.root()) };
        let has_its_own_need = match spot.place {
            Place::Credential(_) => true,
            Place::Settings | Place::Git => access == Access::Write,
            _ => false,
        };
        if !has_its_own_need {
            let mut real = spot.real.clone();
            real.extend(path.as_path().iter().skip(path.root().iter().count()));
            self.needs.insert(spot.grant(&real));
        }
        self.touch(spot, survey);
    }

    /// Whether its hosts are known, and each has a grant in one of `sources`.
    pub fn hosts_are_within(&self, sources: &[&Grants]) -> bool {
        let is_given = |host: &HostPattern| {
            let need = Grant::Net(host.clone());
            sources.iter().any(|grants| covers(grants, &need))
        };
        self.hosts.as_ref().is_some_and(|hosts| hosts.iter().all(is_given))
    }

    pub fn read(&mut self, words: &[Word], folder: Option<&Utf8Path>, survey: &FactCache<'_>) {
        for spot in words.iter().filter_map(|word| survey.named(word, folder, Access::Read)) {
            self.touch(spot, survey);
        }
    }

    /// Notes what follows from reading or writing `spot`.
    pub fn touch(&mut self, spot: ResolvedPath, survey: &FactCache<'_>) {
        self.refuse_if_closed(&spot, survey);
        match spot.place {
            Place::Credential(_) => {
                let is_spelt = survey.spells_credential(&spot.written);
                let path = if is_spelt { &spot.written } else { &spot.real };
                if !covers(&self.needs, &spot.grant(path)) {
                    self.needs.insert(spot.grant(path));
                    self.credentials.push(ResolvedPath { written: path.clone(), ..spot });
                }
            }
            _ if spot.access == Access::Read => {}
            Place::Settings => {
                self.needs.insert(Grant::Settings);
                self.settings.get_or_insert_with(|| survey.policy.shown(&spot.real));
            }
            Place::Git => self.infer(Grant::GitWrite),
            Place::Outside | Place::Project | Place::Scratch | Place::State => {}
        }
    }

    /// A write that is asked about if it is outside the project.
    pub fn change(&mut self, spot: ResolvedPath, survey: &FactCache<'_>) {
        if spot.place == Place::Outside {
            self.needs.insert(spot.grant(&spot.real));
        }
        self.touch(spot, survey);
    }

    /// A path that the program needs whatever its words are.
    fn place(&mut self, spot: ResolvedPath, survey: &FactCache<'_>) {
        match spot.access {
            Access::Read => self.touch(spot, survey),
            Access::Write => self.change(spot, survey),
        }
    }

    /// A program's usual socket is its own. One that the line names is not.
    fn socket(&mut self, path: PathPattern, form: &Form<'_>) {
        let name = path.as_path().file_name().unwrap_or_default();
        if !form.argv.iter().any(|word| word.shape().contains(name)) {
            self.owned.insert(Grant::Socket(path.clone()));
        }
        self.needs.insert(Grant::Socket(path));
    }

    pub fn infer(&mut self, need: Grant) {
        self.inferred.insert(need.clone());
        self.needs.insert(need);
    }

    pub fn forget(&mut self, need: &Grant) {
        self.inferred.remove(need);
        self.needs.remove(need);
    }

    pub fn refuse_if_closed(&mut self, spot: &ResolvedPath, survey: &FactCache<'_>) {
        self.refusal = self.refusal.take().or_else(|| survey.policy.path_refusal(spot));
    }

    pub fn reach(&mut self, host: &HostPattern, survey: &FactCache<'_>) {
        self.limit(survey.policy.host_denial(host), || format!("reaches {host}"));
    }

    pub fn write_project(&mut self, survey: &FactCache<'_>) {
        self.limit(survey.policy.read_only_rule(), || "writes .git".to_owned());
    }

    fn limit(&mut self, rule: Option<&pari_rules::SourcedRule>, act: impl FnOnce() -> String) {
        if let Some(rule) = rule {
            self.refusal.get_or_insert_with(|| Reason::Limit { act: act(), rule: rule.clone() });
        }
    }
}

/// Whether one of `grants` gives all that `need` does. A credential takes more: it must be spelt.
pub(crate) fn covers(grants: &Grants, need: &Grant) -> bool {
    let gives = |grant: &Grant| match (grant, need) {
        (Grant::Network, Grant::Net(_) | Grant::PackageNetwork) => true,
        (Grant::Net(given), Grant::Net(needed)) => given.covers(needed),
        (Grant::Read(given) | Grant::Write(given), Grant::Read(needed))
        | (Grant::Write(given), Grant::Write(needed)) => given.covers(needed.root()),
        _ => false,
    };
    grants.contains(need) || grants.iter().any(gives)
}
