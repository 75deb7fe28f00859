//! The rules in force, sorted by what they bear on.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use pari_bash::Word;
use pari_grant::{Approval, Grant, Grants, HostPattern, Limits, PathPattern, Place, Tier};
use pari_rules::{Pattern, Rule, SourcedRule, WordPattern};

use crate::form::{Form, base_name, is_flag};
use crate::reason::Reason;
use crate::resolved_path::{Access, ResolvedPath};

/// The rules, the tier and the approval policy of one run.
#[derive(Debug)]
pub struct Policy {
    pub(crate) approval: Approval,
    pub(crate) home: Utf8PathBuf,
    pub(crate) project: Utf8PathBuf,
    tier: Tier,
    narrowed: bool,
    limits: Limits,
    everywhere: Grants,
    pub(crate) rules: Vec<SourcedRule>,
    /// An entry for each command rule. Scanning them costs less than building a map to use once.
    commands: Vec<Entry>,
    narrows_commands: bool,
    /// The indices of the rules behind `limits`, which only a sandbox can enforce.
    pub(crate) limiting: Vec<usize>,
}

impl Policy {
    /// The order of `rules` decides nothing but which of two equal rules is cited.
    pub fn new(
        rules: Vec<SourcedRule>,
        tier: Tier,
        approval: Approval,
        home: &Utf8Path,
        project: &Utf8Path,
    ) -> Self {
        let mut limits = Limits::default();
        let mut everywhere = Vec::new();
        let mut commands = Vec::with_capacity(rules.len());
        let mut narrows_commands = false;
        let mut limiting = Vec::new();
        for (index, SourcedRule { rule, .. }) in rules.iter().enumerate() {
            match rule {
                Rule::AllowCommand { pattern, .. }
                | Rule::AskCommand(pattern)
                | Rule::DenyCommand(pattern) => {
                    commands.push(Entry::new(pattern, index, home));
                    narrows_commands |= !rule.widens();
                    continue;
                }
                Rule::AllowNet(host) => everywhere.push(Grant::Net(host.clone())),
                Rule::AllowRead(path) => everywhere.push(Grant::Read(path.anchored(home, project))),
                Rule::AllowWrite(path) => {
                    everywhere.push(Grant::Write(path.anchored(home, project)))
                }
                Rule::AllowEnv(name) => everywhere.push(Grant::Env(name.clone())),
                Rule::AllowSecret(name, host) => {
                    everywhere.extend(Grant::Secret(name.clone(), host.clone()).with_implied());
                }
                Rule::AllowPublish(port) => everywhere.push(Grant::Publish(*port)),
                Rule::DenyNet(host) => limits.hosts.push(host.clone()),
                Rule::DenyRead(path) => limits.unreadable.push(path.anchored(home, project)),
                Rule::DenyWrite(path) => limits.unwritable.push(path.anchored(home, project)),
                Rule::DenyEnv(name) => limits.variables.push(name.clone()),
                Rule::AllowPackageNetwork(hosts) => {
                    limits.install_hosts.get_or_insert_default().extend_from_slice(hosts);
                }
                Rule::DenyPackageNetwork => {}
                Rule::ReadOnly => limits.read_only = true,
            }
            if !rule.widens() || rule.limits_installs() {
                limiting.push(index);
            }
        }
        if limiting.iter().any(|&index| rules[index].rule == Rule::DenyPackageNetwork) {
            limits.install_hosts = Some(Vec::new());
        }
        let narrowed = tier == Tier::Full && !limiting.is_empty();
        let tier = if narrowed { Tier::Workspace } else { tier };
        if tier >= Tier::Workspace {
            everywhere.push(Grant::Network);
        }
        Self {
            approval,
            home: home.to_owned(),
            project: project.to_owned(),
            tier,
            narrowed,
            limits,
            everywhere: everywhere.into_iter().collect(),
            rules,
            commands,
            narrows_commands,
            limiting,
        }
    }

    /// The tier in force, after `full` is narrowed by a rule that only a sandbox can enforce.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Every rule in force.
    pub fn rules(&self) -> &[SourcedRule] {
        &self.rules
    }

    /// What becomes of questions.
    pub fn approval(&self) -> Approval {
        self.approval
    }

    /// The rule that narrowed `full` to `workspace`, if one did.
    pub fn narrowed_by(&self) -> Option<&SourcedRule> {
        self.limiting().next().filter(|_| self.narrowed)
    }

    /// What no command gets. Under `deny package-network`, the install hosts are an empty list.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// What every command has, within the [limits](Self::limits). Paths are absolute.
    pub fn everywhere(&self) -> &Grants {
        &self.everywhere
    }

    /// The command rules that might match this command.
    pub(crate) fn rules_for(&self, form: &Form<'_>) -> impl Iterator<Item = &SourcedRule> {
        let program = Some(key(form.program()));
        let arguments = LazyCell::new(|| {
            let written = form.argv[1..].iter().map(Word::literal);
            let others = form.dialect().subcommands().map(key).map(Some);
            written.map(|word| word.map(key)).chain(others).collect::<Option<BTreeSet<_>>>()
        });
        let might_match = move |entry: &&Entry| {
            let is_there = |key| arguments.as_ref().is_none_or(|keys| keys.contains(&key));
            (entry.program.is_none() || entry.program == program)
                && entry.operand.is_none_or(is_there)
        };
        self.commands.iter().filter(might_match).map(|entry| &self.rules[entry.rule])
    }

    pub(crate) fn narrows_commands(&self) -> bool {
        self.narrows_commands
    }

    pub(crate) fn read_only_rule(&self) -> Option<&SourcedRule> {
        self.limiting().find(|sourced| sourced.rule == Rule::ReadOnly)
    }

    pub(crate) fn host_denial(&self, host: &HostPattern) -> Option<&SourcedRule> {
        self.limiting().find(|it| matches!(&it.rule, Rule::DenyNet(denied) if denied.covers(host)))
    }

    pub(crate) fn variable_denial(&self, name: &str) -> Option<&SourcedRule> {
        self.limiting()
            .find(|it| matches!(&it.rule, Rule::DenyEnv(denied) if denied.as_str() == name))
    }

    /// The reason why no grant can open `resolved`, if there is one.
    pub(crate) fn path_refusal(&self, resolved: &ResolvedPath) -> Option<Reason> {
        let writes = resolved.access == Access::Write;
        let in_project = matches!(resolved.place, Place::Project | Place::Git | Place::Settings);
        let rule = (self.path_denial(&resolved.written, resolved.access))
            .or_else(|| self.path_denial(&resolved.real, resolved.access))
            .or_else(|| self.read_only_rule().filter(|_| writes && in_project));
        let Some(rule) = rule else {
            return (resolved.place == Place::State)
                .then(|| Reason::State(self.shown(&resolved.real)));
        };
        let act = format!(
            "{} {}",
            if writes { "writes" } else { "reads" },
            self.shown(&resolved.written)
        );
        Some(Reason::Limit { act, rule: rule.clone() })
    }

    /// The rule that closes `path`. What cannot be read cannot be written either.
    fn path_denial(&self, path: &Utf8Path, access: Access) -> Option<&SourcedRule> {
        let unwritable = self.limits.unwritable.iter().filter(|_| access == Access::Write);
        let closed = self.limits.unreadable.iter().chain(unwritable).find(|it| it.covers(path))?;
        self.limiting().find(|sourced| match &sourced.rule {
            Rule::DenyRead(path) => self.anchored(path) == *closed,
            Rule::DenyWrite(path) => access == Access::Write && self.anchored(path) == *closed,
            _ => false,
        })
    }

    pub(crate) fn anchored(&self, path: &PathPattern) -> PathPattern {
        path.anchored(&self.home, &self.project)
    }

    /// A path as a rule would write it: from the project, or from `~`.
    pub(crate) fn shown(&self, path: &Utf8Path) -> Utf8PathBuf {
        match (path.strip_prefix(&self.project), path.strip_prefix(&self.home)) {
            (Ok(inside), _) if inside == "" => ".".into(),
            (Ok(inside), _) if !inside.as_str().starts_with('~') => inside.to_owned(),
            (_, Ok(below)) if below != "" => Utf8Path::new("~").join(below),
            _ => path.to_owned(),
        }
    }

    fn limiting(&self) -> impl Iterator<Item = &SourcedRule> {
        self.limiting.iter().map(|&index| &self.rules[index])
    }
}

/// What a command must have for one rule to match it, where the rule has no wildcard there.
#[derive(Debug)]
struct Entry {
    program: Option<u32>,
    /// The rule's second word, unless that is a flag, which has other spellings.
    operand: Option<u32>,
    rule: usize,
}

impl Entry {
    fn new(pattern: &Pattern, rule: usize, home: &Utf8Path) -> Self {
        let mut keys = pattern.words().map(|word| word.shape(home)).map(|shape| {
            let is_wild = shape.bytes().any(|byte| char::from(byte) == WordPattern::STAR);
            if is_wild || is_flag(&shape) { None } else { Some(key(&shape)) }
        });
        Self { program: keys.next().flatten(), operand: keys.next().flatten(), rule }
    }
}

/// A hash that is equal for equal words, and for programs and paths of one name in any folder.
fn key(word: &str) -> u32 {
    let name = pari_needs::family(base_name(word.trim_end_matches('/')));
    name.bytes().fold(0, |key, byte| key.wrapping_mul(31).wrapping_add(byte.into()))
}
