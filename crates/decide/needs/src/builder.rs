//! A command's profile in the making. The tables' facts and functions fill it in.

use std::mem::take;

use camino::Utf8PathBuf;
use pari_bash::Word;
use pari_grant::{Grant, HostPattern, PathPattern, Port};
use pari_options::Value;

use crate::profile::{GitCall, Profile, RemoteName, Removal, Unusual};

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
    /// The index of the last word of the option being applied.
    pub option_index: usize,
    /// Whether the table being applied is that of the last subcommand.
    pub is_last_table: bool,
    pub hosts: Vec<HostPattern>,
    pub hosts_on_any_port: Vec<HostPattern>,
    /// The port for hosts that name none. The inner `None` is a port that is not known.
    pub port: Option<Option<Port>>,
    /// Whether it also reaches hosts that the words do not name.
    pub elsewhere: bool,
    marks: u16,
    pub inert: bool,
    pub runs_code: bool,
    pub signing_is_settled: bool,
}

/// What one row tells another.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    /// An option makes it only look, list or rehearse.
    Looks,
    /// An option makes it change something.
    Changes,
    /// An option gave what an operand or a default would: the pattern, the target, the key file.
    Given,
    /// It works on something other than its usual object.
    Redirected,
    /// Every operand is of the first one's kind.
    Many,
    /// It works on the user's settings.
    User,
    /// It works on the machine's settings.
    System,
    /// The request has a body.
    Body,
    /// The request goes to GraphQL.
    Graphql,
}

impl<'a> ProfileBuilder<'a> {
    pub fn new(argv: &'a [Word]) -> Self {
        Self { argv, ..Self::default() }
    }

    pub fn set(&mut self, mark: Mark) {
        self.marks |= 1 << mark as u8;
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u8 != 0
    }

    pub fn need(&mut self, grant: Grant) {
        self.profile.needs.insert(grant);
    }

    pub fn unusual(&mut self, why: Unusual) {
        self.profile.unusual.get_or_insert(why);
    }

    pub fn git(&mut self) -> &mut GitCall {
        self.profile.git.get_or_insert_default()
    }

    pub fn removal(&mut self) -> &mut Removal {
        self.profile.removal.get_or_insert_default()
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
        // This comes last, so that it is the reason only where there is no other.
        if self.profile.git.as_ref().is_some_and(|call| !call.lines.is_empty()) {
            self.unusual(Unusual::NamesLine);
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
pub(crate) fn path(value: Option<Value<'_>>) -> Option<Word> {
    value.filter(|value| !matches!(value.shape(), "" | "-")).map(Value::to_word)
}
