//! From the stored files to the rules and settings in force.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8Path;
use pari_grant::{Approval, Tier};
use pari_rules::{Rule, SourcedRule};

use crate::error::Error;
use crate::folder::{Folder, Owner};
use crate::record::Record;
use crate::servers::Offered;
use crate::settings::{Combined, Setting, SettingChange, Settings, Warning};
use crate::status::{Trust, TrustStatus};
use crate::store::{RULES, SETTINGS, Store, project_folder};
use crate::undo_settings::UndoSettings;

/// What is in force for one command.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The administrator's, the user's, and those of the project and the projects around it that count.
    pub rules: Vec<SourcedRule>,
    /// What [`Store::trust_on`] would change.
    pub pending: Pending,
    /// Whether the accepted copy has every rule of the project's file.
    pub is_all_accepted: bool,
    /// Whether the `allow package-network` rules in force are ones that may not widen: a project's
    /// that nobody has accepted, or an outer project's. They choose among the registries that there
    /// are, and make none.
    pub registry_rules_only_narrow: bool,
    /// The tier that the files choose.
    pub tier: Setting<Tier>,
    /// The approval policy that the files choose.
    pub approval: Setting<Approval>,
    /// How much of the project's history is kept.
    pub undo: UndoSettings,
    /// Settings that do nothing.
    pub warnings: Vec<Warning>,
    /// Whether the project is trusted, and why.
    pub trust: TrustStatus,
    /// The project's files as they were read, so that nothing else gets accepted.
    pub(crate) shown: Texts,
    /// Its servers, if they were read.
    pub(crate) servers: Vec<Offered>,
}

/// The differences between a project's files and what is in force.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pending {
    /// Widening rules of the file that do not count.
    pub added: Vec<SourcedRule>,
    /// Narrowing rules that are gone from the file and still count.
    pub removed: Vec<SourcedRule>,
    /// The same for settings.
    pub settings: Vec<SettingChange>,
    /// Servers that are new or have changed. Only [`Store::review`] looks for them.
    pub servers: Vec<Offered>,
}

impl Pending {
    /// Whether the files are in force as they stand.
    pub fn is_empty(&self) -> bool {
        self.lines().next().is_none()
    }

    /// Each difference as a line of a diff: `+ allow bash git push`, `- read-only`.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let added = self.added.iter().map(|stated| format!("+ {}", stated.rule));
        let removed = self.removed.iter().map(|stated| format!("- {}", stated.rule));
        let servers = self.servers.iter().map(|it| format!("+ server {}: {}", it.name, it.server));
        added.chain(removed).chain(self.settings.iter().map(ToString::to_string)).chain(servers)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    pub(crate) rules: String,
    pub(crate) settings: String,
}

/// What one folder holds.
#[derive(Default)]
struct Layer {
    texts: Texts,
    rules: Vec<SourcedRule>,
    settings: Settings,
}

impl Layer {
    fn read(path: &Utf8Path, owner: Owner) -> Result<Self, Error> {
        let Some(folder) = Folder::open(path, owner)? else { return Ok(Self::default()) };
        let texts = Texts { rules: folder.read(RULES)?, settings: folder.read(SETTINGS)? };
        let rules = pari_rules::parse(&texts.rules, &folder.join(RULES))?;
        let settings = Settings::parse(&texts.settings, &folder.join(SETTINGS))?;
        if owner == Owner::Project && settings.undo.is_some() {
            let cause =
                "has an [undo] table, which counts only in ~/.pari/config.toml; move it there";
            return Err(Error::unfit(&folder.join(SETTINGS), cause));
        }
        Ok(Self { rules, settings, texts })
    }

    fn accepted_settings(&self, record: &Record) -> Result<Settings, Error> {
        if record.settings == self.texts.settings {
            Ok(self.settings.clone())
        } else {
            record.accepted_settings()
        }
    }

    /// The accepted rules that this file no longer has, and which of its own are accepted.
    fn compare(&self, record: &Record) -> Result<(Vec<SourcedRule>, Vec<bool>), Error> {
        let same = record.rules == self.texts.rules;
        if same || (record.rules.is_empty() && record.saved.is_empty()) {
            return Ok((Vec::new(), vec![same; self.rules.len()]));
        }
        let mut copy = record.accepted_rules()?;
        let saved: Vec<Rule> = record.saved.values().flatten().flat_map(|it| it.parse()).collect();
        let known: HashSet<&Rule> = copy.iter().map(|it| &it.rule).chain(&saved).collect();
        let accepted = self.rules.iter().map(|it| known.contains(&it.rule)).collect();
        let present: HashSet<&Rule> =
            self.rules.iter().map(|it| &it.rule).filter(|rule| can_narrow(rule)).collect();
        copy.retain(|it| can_narrow(&it.rule) && !present.contains(&it.rule));
        Ok((copy, accepted))
    }
}

fn can_narrow(rule: &Rule) -> bool {
    !rule.widens() || rule.limits_installs()
}

fn limits_installs(stated: &SourcedRule) -> bool {
    stated.rule.limits_installs()
}

impl Store {
    /// Reads everything afresh. It writes only to note that an answer has left the project's file.
    ///
    /// `Some(true)` counts all of the project's widening lines, and `Some(false)` none of them.
    pub fn load(&self, trust_flag: Option<bool>) -> Result<Loaded, Error> {
        let project = Layer::read(&project_folder(&self.locations.project), Owner::Project)?;
        self.load_with(project, trust_flag)
    }

    /// As [`Self::load`], as if the project had no `.pari`. Its accepted narrowing rules still count.
    pub fn load_without_project_files(&self, trust_flag: Option<bool>) -> Result<Loaded, Error> {
        self.load_with(Layer::default(), trust_flag)
    }

    fn load_with(&self, project: Layer, trust_flag: Option<bool>) -> Result<Loaded, Error> {
        let mut rules = match Folder::open(&self.locations.admin, Owner::User)? {
            Some(admin) => pari_rules::parse(&admin.read(RULES)?, &admin.join(RULES))?,
            None => Vec::new(),
        };
        let home = Layer::read(&self.locations.pari_home, Owner::User)?;
        let record = self.record_in_force()?;
        let (mut outer, outer_settings) = self.outer_projects()?;
        let accepted = project.accepted_settings(&record)?;
        let widens = trust_flag.or((record.trust != Trust::Trusted).then_some(false));
        let settings =
            Combined::of(&home.settings, &project.settings, &accepted, &outer_settings, widens);

        let (mut removed, accepted) = project.compare(&record)?;
        let is_all_accepted = !accepted.contains(&false);
        let mut own = project.rules;
        let answers = self.answers_kept_apart(&record, &own);
        append(&mut rules, home.rules);
        let installs_are_limited = rules.iter().any(limits_installs);
        let mut accepted = accepted.into_iter();
        let waits = |it: &mut SourcedRule| {
            let accepted = accepted.next() == Some(true);
            let only_narrows = accepted && limits_installs(it) && !installs_are_limited;
            it.rule.widens() && !only_narrows && !trust_flag.unwrap_or(accepted)
        };
        let mut added: Vec<SourcedRule> = own.extract_if(.., waits).collect();
        let mut shared = self.saved_in_other_work_trees(&record, &own);
        shared.extend(answers);
        shared.retain(|it| trust_flag != Some(false) || !it.rule.widens());
        removed.retain(|it| shared.iter().all(|shared| shared.rule != it.rule));
        own.extend(shared);
        append(&mut rules, own);

        let has_trusted_list = installs_are_limited
            || (trust_flag != Some(false) && rules.iter().chain(&removed).any(limits_installs));
        // The first list of hosts for installs narrows, and any further one widens.
        for candidates in [&mut removed, &mut outer] {
            if candidates.iter().any(limits_installs) && rules.iter().any(limits_installs) {
                candidates.retain(|it| !limits_installs(it));
            }
            rules.extend(candidates.iter().cloned());
        }
        if added.iter().any(limits_installs) && !rules.iter().any(limits_installs) {
            rules.extend(added.extract_if(.., |it| limits_installs(it)));
        }
        let registry_rules_only_narrow = !has_trusted_list && rules.iter().any(limits_installs);
        Ok(Loaded {
            rules,
            pending: Pending { added, removed, settings: settings.pending, servers: Vec::new() },
            is_all_accepted,
            registry_rules_only_narrow,
            tier: settings.tier,
            approval: settings.approval,
            undo: home.settings.undo.unwrap_or_default(),
            warnings: settings.warning.into_iter().collect(),
            trust: record.status(trust_flag),
            shown: project.texts,
            servers: Vec::new(),
        })
    }

    /// As [`Self::load`], with the project's servers: all that [`Self::trust_on`] can accept.
    /// A broken list of servers has none, and stops only what would start one.
    pub fn review(&self, trust_flag: Option<bool>) -> Result<Loaded, Error> {
        let mut loaded = self.load(trust_flag)?;
        loaded.servers = self.servers(trust_flag).unwrap_or_default();
        loaded.pending.servers.extend(loaded.servers.iter().filter(|it| !it.is_accepted).cloned());
        Ok(loaded)
    }

    /// What narrows in the projects around this one, in their files or their accepted copies.
    fn outer_projects(&self) -> Result<(Vec<SourcedRule>, Vec<Settings>), Error> {
        let (mut rules, mut settings) = (Vec::new(), Vec::new());
        for root in &self.locations.outer_projects {
            let layer = Layer::read(&project_folder(root), Owner::Project)?;
            if *root != self.locations.identity {
                let record = Record::find(&self.locations.pari_home, root)?;
                rules.extend(layer.compare(&record)?.0);
                settings.push(layer.accepted_settings(&record)?);
            }
            rules.extend(layer.rules.into_iter().filter(|it| can_narrow(&it.rule)));
            settings.push(layer.settings);
        }
        Ok((rules, settings))
    }

    /// A saved rule is for the repository, though only one work tree's file got the line.
    pub(crate) fn saved_in_other_work_trees(
        &self,
        record: &Record,
        own: &[SourcedRule],
    ) -> Vec<SourcedRule> {
        let others = record.saved.iter().filter(|(root, _)| **root != self.locations.project);
        let shared = others.flat_map(|(root, saved)| still_standing(root, saved));
        shared.filter(|it| own.iter().all(|own| own.rule != it.rule)).collect()
    }
}

/// Those of the `saved` rules that a work tree's file still has. A bad file has none.
pub(crate) fn still_standing(root: &Utf8Path, saved: &BTreeSet<String>) -> Vec<SourcedRule> {
    let mut rules = Layer::read(&project_folder(root), Owner::Project).unwrap_or_default().rules;
    let saved: HashSet<Rule> = saved.iter().flat_map(|text| text.parse()).collect();
    rules.retain(|it| saved.contains(&it.rule));
    rules
}

/// Spares a large file's rules from being copied when they are the only ones.
fn append(rules: &mut Vec<SourcedRule>, mut more: Vec<SourcedRule>) {
    if rules.is_empty() { *rules = more } else { rules.append(&mut more) }
}
