//! What each fact does to a profile.

use pari_grant::{Grant, PathPattern, Port};
use pari_options::Value;

use crate::builder::{ProfileBuilder, path, pattern};
use crate::fact::{Fact, Facts};
use crate::profile::{RemoteName, Signing};

impl<'a> ProfileBuilder<'a> {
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
            Fact::Set(mark) => self.set(mark),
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
            Fact::Removes => self.removal().paths.extend(path(value)),
            Fact::Takes(scope) => self.removal().scope = scope,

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

    fn own(&mut self, paths: &str, access: fn(PathPattern) -> Grant) {
        for grant in paths.split(' ').map(pattern).map(access) {
            self.need(grant.clone());
            self.profile.owns.insert(grant);
        }
    }
}
