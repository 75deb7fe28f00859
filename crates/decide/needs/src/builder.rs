//! Turns the facts that hold of a command into its profile.

use std::mem::take;

use camino::Utf8PathBuf;
use pari_bash::Word;
use pari_grant::{Grant, HostPattern, PathPattern, Port};
use pari_options::Value;

use crate::fact::{Fact, Facts, Mark};
use crate::profile::{GitCall, Profile, RemoteName, Signing, Unusual};

/// Builds a [`Profile`] from the facts that the tables give for a command.
#[derive(Default)]
pub(crate) struct ProfileBuilder<'a> {
    pub profile: Profile,
    pub argv: &'a [Word],
    /// The operands after the subcommand.
    pub operands: Vec<Value<'a>>,
    /// The values attached to options that no table lists.
    pub unlisted: Vec<Value<'a>>,
    /// Empty, unless [`value_starts`](crate::value_starts) is what is asked for.
    pub value_starts: Vec<Option<usize>>,
    /// The value of the program's [address variable](Profile::address_variable).
    pub address: Option<&'a Word>,
    /// Whether the table being applied is that of the last subcommand.
    pub is_last_table: bool,
    pub hosts: Vec<HostPattern>,
    pub hosts_on_any_port: Vec<HostPattern>,
    /// The port for hosts that name none. The inner `None` is a port that is not known.
    pub port: Option<Option<Port>>,
    /// Whether it also reaches hosts that the words do not name.
    pub elsewhere: bool,
    marks: u16,
    inert: bool,
    runs_code: bool,
    signing_is_settled: bool,
}

impl<'a> ProfileBuilder<'a> {
    pub fn new(argv: &'a [Word]) -> Self {
        Self { argv, ..Self::default() }
    }

    pub fn apply(&mut self, facts: Facts, value: Option<Value<'a>>) {
        for fact in facts {
            self.apply_one(*fact, value);
        }
    }

    fn apply_one(&mut self, fact: Fact, value: Option<Value<'a>>) {
        let count = self.operands.len();
        match fact {
            Fact::Spells(_)
            | Fact::GreedyOptions
            | Fact::OptionsEndAfter(_)
            | Fact::Opt(..)
            | Fact::Second(_)
            | Fact::Sub(..)
            | Fact::StartsCommand => {}
            Fact::Like(facts) => self.apply(facts, value),
            Fact::Else(facts) => self.apply_if(self.is_last_table, facts, value),
            Fact::Nth(place, facts) => self.apply_to(place..count.min(place + 1), facts),
            Fact::Each(place, facts) => self.apply_to(place..count, facts),
            Fact::Last(facts) => self.apply_to(count.max(2) - 1..count, facts),
            Fact::Missing(place, facts) => self.apply_if(count <= place, facts, value),
            Fact::Where(test, facts) => self.apply_if(value.is_some_and(test), facts, value),
            Fact::Set(mark) => self.marks |= 1 << mark as u8,
            Fact::If(mark, facts) => self.apply_if(self.has(mark), facts, value),
            Fact::Unless(mark, facts) => self.apply_if(!self.has(mark), facts, value),

            Fact::Inert => self.inert = true,
            Fact::RunsCode => self.runs_code = true,
            Fact::Network => self.need(Grant::Network),
            Fact::GitWrite => {
                self.git();
                self.need(Grant::GitWrite);
            }
            Fact::Github => self.need(Grant::Github),
            Fact::NeedsWrite(path) => self.need(Grant::Write(pattern(path))),
            Fact::Socket(path) => self.need(Grant::Socket(pattern(path))),
            Fact::AddressIn(variable, if_set, otherwise) => {
                self.profile.address_variable = Some(variable);
                match self.address {
                    Some(address) => self.apply(if_set, Some(address.into())),
                    None => self.apply(otherwise, None),
                }
            }
            Fact::Owns(paths) => self.own(paths, Grant::Read),
            Fact::OwnsWritable(paths) => self.own(paths, Grant::Write),
            Fact::MayRead(paths) => {
                self.profile.owns.extend(paths.split(' ').map(pattern).map(Grant::Read));
            }
            Fact::Variables(names) => {
                self.profile.owns.extend(names.split(' ').flat_map(str::parse).map(Grant::Env));
            }
            Fact::Is(unusual) => self.unusual(unusual),

            Fact::Reads => self.profile.mentions.extend(path(value)),
            Fact::Writes => {
                self.profile.mentions.extend(path(value));
                self.profile.writes.extend(path(value));
            }

            Fact::UsesProxy => self.profile.uses_proxy = true,
            Fact::Elsewhere => self.elsewhere = true,
            Fact::DefaultPort(port) => self.port = self.port.or(Some(Port::new(port))),

            Fact::Remote => {
                if let Some(name) = value {
                    self.reach(RemoteName::Named(name.to_word()));
                }
            }
            Fact::DefaultRemote => {
                if self.git().remotes.iter().all(|remote| *remote == RemoteName::Submodules) {
                    self.reach(RemoteName::Default);
                }
            }
            Fact::Signs(Signing::IfConfigured) if self.signing_is_settled => {}
            Fact::Signs(signing) => {
                self.git().signs = signing;
                self.signing_is_settled = true;
            }
            Fact::For(purpose) => self.git().purpose = Some(purpose.clone()),
            Fact::WorkTree(how) => self.git().work_tree_use = how,
            Fact::IgnoresFolder => self.git().ignores_folder = true,

            Fact::Parse(parse) => {
                if let Some(value) = value {
                    parse(self, value);
                }
            }
            Fact::Then(act) => act(self),
        }
    }

    fn apply_if(&mut self, holds: bool, facts: Facts, value: Option<Value<'a>>) {
        if holds {
            self.apply(facts, value);
        }
    }

    fn apply_to(&mut self, places: std::ops::Range<usize>, facts: Facts) {
        for place in places {
            self.apply(facts, Some(self.operands[place]));
        }
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u8 != 0
    }

    pub fn need(&mut self, grant: Grant) {
        self.profile.needs.insert(grant);
    }

    fn own(&mut self, paths: &str, access: fn(PathPattern) -> Grant) {
        for grant in paths.split(' ').map(pattern).map(access) {
            self.need(grant.clone());
            self.profile.owns.insert(grant);
        }
    }

    pub fn unusual(&mut self, why: Unusual) {
        self.profile.unusual.get_or_insert(why);
    }

    pub fn git(&mut self) -> &mut GitCall {
        self.profile.git.get_or_insert_default()
    }

    pub fn reach(&mut self, remote: RemoteName) {
        self.need(Grant::Network);
        self.git().remotes.push(remote);
    }

    /// Notes each path that a word of unknown meaning may hold: `PATH`, `@PATH` or `key=PATH`.
    pub fn may_open(&mut self, word: Value<'a>) {
        let assigned = word.split_once('=').filter(|(key, _)| !key.contains([' ', '\n']));
        let whole = Some(word).filter(|word| !word.shape().starts_with('-'));
        for value in whole.into_iter().chain(assigned.map(|(_, value)| value)) {
            self.profile.mentions.extend(path(value.strip_prefix("@").or(Some(value))));
        }
    }

    pub fn finish(mut self) -> Profile {
        if self.inert {
            let Profile { subcommand, operands, tool, .. } = self.profile;
            return Profile {
                known: !self.runs_code,
                subcommand,
                operands,
                tool,
                ..Profile::default()
            };
        }
        if self.runs_code {
            // Code that the project chooses is not the program that a rule names.
            self.profile.owns.clear();
            for value in take(&mut self.unlisted) {
                self.may_open(value);
            }
        }
        self.profile.mentions.dedup();
        let mut hosts = self.hosts;
        for host in hosts.iter_mut().filter(|host| host.port().is_none()) {
            *host = host.with_port(self.port.flatten());
        }
        hosts.append(&mut self.hosts_on_any_port);
        hosts.sort();
        hosts.dedup();
        let hosts = (!self.elsewhere && !hosts.is_empty()).then_some(hosts);
        Profile { known: !self.runs_code, hosts, ..self.profile }
    }
}

pub(crate) fn pattern(path: &str) -> PathPattern {
    Utf8PathBuf::from(path).into()
}

/// The value as a path, unless it is empty or stands for a standard stream.
fn path(value: Option<Value<'_>>) -> Option<Word> {
    value.filter(|value| !matches!(value.shape(), "" | "-")).map(Value::to_word)
}
