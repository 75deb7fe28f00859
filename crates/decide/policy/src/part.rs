//! One part's verdict: the order in which rules and defaults speak.

use std::cell::LazyCell;

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::Tier;
use pari_parts::{Kind, Part};
use pari_rules::{Rule, SourcedRule};

use crate::call::{Call, Form, Request};
use crate::matching::{self, Fit};
use crate::reach::reaches;
use crate::scales::{Allow, GrantResolver};
use crate::survey::FactCache;
use crate::wants::Requirements;
use crate::{PartDecision, Reason, Verdict};

/// `python -m uv pip install` is restated twice.
const MOST_RESTATED: usize = 2;

/// A part's verdict before the approval policy. `next` is the part that follows it in the line.
pub(crate) fn judge(part: &Part, next: Option<&Part>, survey: &FactCache<'_>) -> PartDecision {
    let argv = part.argv.iter().map(Word::to_string).collect();
    let can_gate = part.can_be_gated() && matches!(part.kind, Kind::Program | Kind::Unknown);
    let is_full = survey.policy.tier() == Tier::Full;
    let later = |argv, gated| PartDecision {
        reason: Reason::Later,
        gated,
        ..PartDecision::new(argv, part.argv[0].to_string())
    };
    let gates_unknown = part.can_be_gated() && (!is_full || survey.policy.narrows_commands());
    let (requested, command) = match Request::of(&part.argv).filter(|_| can_gate) {
        _ if part.kind == Kind::Unknown => return later(argv, gates_unknown),
        Some(Request::Later) => return later(argv, true),
        Some(Request::Misspelt(fault)) => {
            return PartDecision::new(argv, "pari need".to_owned())
                .refused(Reason::BadRequest(fault));
        }
        Some(Request::Known(grants, command)) => (Some(grants), command),
        None => (None, 0),
    };
    let folder = part.folder.as_deref();
    let call = Call::new(&part.argv[command..], folder, survey);
    let profile = &call.meant.profile;
    let mut matches = Matches::of(&call, folder, survey);
    if command > 0 {
        matches.narrow(&Form::new(&part.argv[..]), survey);
    }
    let mut judged = PartDecision {
        command,
        known: profile.known && !profile.install,
        unusual: profile.unusual,
        gated: can_gate && (matches.may_narrow || requested.is_some()),
        ..PartDecision::new(argv, call.meant.subject())
    };
    if let Some(rule) = matches.deny {
        return judged.refused(Reason::Rule(rule.clone()));
    }

    if is_full {
        judged.needs.extend(profile.needs.iter().filter(|_| can_gate).cloned());
    } else if can_gate {
        let mut wants = Requirements::of(&call.meant, folder, survey);
        if let Some(grants) = &requested {
            wants.request(grants, folder, survey);
        }
        judged.gated |= matches.may_allow || wants.undecided;
        judged.git = wants.git.take();
        let (form, allows, requested) = (&call.meant, &matches.allows[..], requested.is_some());
        judged = GrantResolver { part, form, wants, allows, requested, survey }.weigh(judged);
    } else if part.within.is_none() && !part.is_guess {
        let mut wants = Requirements::default();
        wants.read(&own_mentions(part, next, &call.meant), folder, survey);
        judged = survey.settle(judged, wants);
    }

    if let Some(&rule) = matches.asks.first().filter(|_| judged.verdict != Verdict::Deny) {
        if !matches!(judged.reason, Reason::Settings(_)) {
            judged.reason = Reason::Rule(rule.clone());
        }
        (judged.verdict, judged.suggestion) = (Verdict::Ask, None);
        judged.asked_by = matches.asks.into_iter().cloned().collect();
    }
    judged.gated |= part.hides_command && gates_unknown;
    if judged.reason == Reason::BuiltIn && judged.gated && call.meant.has_holes() {
        judged.reason = Reason::Later;
    }
    judged
}

/// A wrapper answers for the words before its command, which is the next part.
fn own_mentions(part: &Part, next: Option<&Part>, form: &Form<'_>) -> Vec<Word> {
    let mut mentions = form.profile.mentions.clone();
    if part.kind == Kind::Wrapper {
        let inner = next.and_then(|next| part.argv.iter().position(|word| *word == next.argv[0]));
        let own = &part.argv[..inner.unwrap_or(0)];
        mentions.truncate(own.len());
        mentions.retain(|word| own.contains(word));
    }
    mentions
}

/// The rules that speak of a command.
#[derive(Default)]
struct Matches<'a> {
    deny: Option<&'a SourcedRule>,
    asks: Vec<&'a SourcedRule>,
    allows: Vec<Allow<'a>>,
    /// Its real words may match a deny or an ask.
    may_narrow: bool,
    /// Its real words may match an allow.
    may_allow: bool,
}

impl<'a> Matches<'a> {
    fn of(call: &Call<'_>, folder: Option<&Utf8Path>, survey: &FactCache<'a>) -> Self {
        let mut matches = Self::default();
        let policy = survey.policy;
        let program = call.meant.program();
        let by_name =
            LazyCell::new(|| call.meant.profile.install || survey.is_trusted(program, folder));
        for form in call.forms() {
            for stated in policy.rules_for(form) {
                let Rule::AllowCommand { pattern, grants } = &stated.rule else { continue };
                match matching::allows(pattern, form, &policy.home, || *by_name) {
                    Fit::Yes => {
                        matches.allows.push(Allow { stated, pattern, grants: grants.as_ref() })
                    }
                    fit => matches.may_allow |= fit == Fit::Maybe,
                }
            }
            matches.narrow(form, survey);
        }
        if policy.narrows_commands() {
            let restated = std::iter::successors(call.meant.restated(), Form::restated);
            restated.take(MOST_RESTATED).for_each(|form| matches.narrow(&form, survey));
        }
        matches
    }

    fn narrow(&mut self, form: &Form<'_>, survey: &FactCache<'a>) {
        for stated in survey.policy.rules_for(form) {
            let (Rule::DenyCommand(pattern) | Rule::AskCommand(pattern)) = &stated.rule else {
                continue;
            };
            match (reaches(pattern, form, &survey.policy.home), &stated.rule) {
                (Fit::Yes, Rule::DenyCommand(_)) => self.deny = self.deny.or(Some(stated)),
                (Fit::Yes, _) => self.asks.push(stated),
                (fit, _) => self.may_narrow |= fit == Fit::Maybe,
            }
        }
    }
}
