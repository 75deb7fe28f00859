//! Finds the few rules that could bear on another, so that a long file is linted in linear time.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use pari_rules::{Rule, SourcedRule};

use crate::policy::Policy;

/// The rules that are not about commands, by what each names.
pub(super) struct Index<'a> {
    policy: &'a Policy,
    places: HashMap<Utf8PathBuf, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub(super) fn of(policy: &'a Policy) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, sourced) in policy.rules.iter().enumerate() {
            if let Some(index_key) = index_key(policy, &sourced.rule) {
                places.entry(index_key).or_default().push(place);
            }
        }
        Self { policy, places }
    }

    /// The rules that name what this one does, or something around it. The widest come first.
    pub(super) fn around(&self, rule: &Rule) -> impl Iterator<Item = &'a SourcedRule> {
        let (policy, index_key) = (self.policy, index_key(self.policy, rule));
        let wider = index_key.iter().flat_map(|index_key| index_key.ancestors());
        let found: Vec<_> = wider.filter_map(|index_key| self.places.get(index_key)).collect();
        found.into_iter().rev().flatten().map(move |&place| &policy.rules[place])
    }
}

/// What a rule names, as a path that lies below that of any wider rule.
fn index_key(policy: &Policy, rule: &Rule) -> Option<Utf8PathBuf> {
    Some(match rule {
        Rule::AllowNet(host) | Rule::DenyNet(host) | Rule::AllowSecret(_, host) => {
            host.host().rsplit('.').filter(|label| *label != "*").collect()
        }
        Rule::AllowRead(path)
        | Rule::AllowWrite(path)
        | Rule::DenyRead(path)
        | Rule::DenyWrite(path) => policy.anchored(path).root().to_owned(),
        Rule::ReadOnly => policy.project.clone(),
        Rule::AllowEnv(name) | Rule::DenyEnv(name) => Utf8Path::new("=").join(name.as_str()),
        Rule::AllowPackageNetwork(_) | Rule::DenyPackageNetwork => "=package-network".into(),
        _ => return None,
    })
}
