//! The decision on one part: the order in which rules and defaults apply.

use pari_bash::Word;
use pari_grant::Tier;
use pari_parts::{Kind, Part};

use crate::command::{Command, Request};
use crate::decision::{Outcome, PartDecision};
use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::matches::Matches;
use crate::plan::RunPlan;
use crate::reason::Reason;
use crate::requirements::Requirements;
use crate::resolver::GrantResolver;

/// Judges a part, before the approval policy. `next` is the part that follows it in the line.
pub(crate) fn judge(part: &Part, next: Option<&Part>, cache: &FactCache<'_>) -> PartDecision {
    let argv = part.argv.iter().map(Word::to_string).collect();
    let is_full = cache.policy.tier() == Tier::Full;
    let gates_unknown = part.can_be_gated() && (!is_full || cache.policy.narrows_commands());
    if part.kind == Kind::Unknown {
        return judged_later(part, argv, gates_unknown);
    }
    let can_hold_grant = part.can_be_gated() && part.kind == Kind::Program;
    let (requested, command_start) = match Request::of(&part.argv).filter(|_| can_hold_grant) {
        Some(Request::Later) => return judged_later(part, argv, true),
        Some(Request::Misspelt(fault)) => {
            return PartDecision::new(argv, "pari need".to_owned())
                .refused(Reason::BadRequest(fault));
        }
        Some(Request::Known { grants, command_start }) => (Some(grants), command_start),
        None => (None, 0),
    };

    let folder = part.folder.as_deref();
    let command = Command::new(&part.argv[command_start..], folder, cache);
    let form = &command.expanded;
    let mut matches = Matches::of(&command, folder, cache);
    if requested.is_some() {
        matches.add_narrowing(&Form::new(&part.argv[..]), cache);
    }
    let mut decision = PartDecision::new(argv, form.label());
    decision.unusual = form.profile.unusual;
    if let Some(rule) = matches.deny {
        return decision.refused(Reason::Rule(rule.clone()));
    }

    let mut plan = RunPlan {
        command_start,
        known: form.profile.known && !form.profile.install,
        gated: (can_hold_grant && (matches.may_narrow || requested.is_some()))
            || (part.hides_command && gates_unknown),
        ..RunPlan::default()
    };
    decision = if can_hold_grant && is_full {
        decision.needs = form.profile.needs.clone();
        decision.allowed(Reason::BuiltIn, plan)
    } else if can_hold_grant {
        let mut required = Requirements::of(form, folder, cache);
        if let Some(grants) = &requested {
            required.add_request(grants, folder, cache);
        }
        plan.gated |= matches.may_allow || required.undecided;
        plan.git = required.git.clone();
        let is_request = requested.is_some();
        GrantResolver { part, form, required, allows: &matches.allows, is_request, cache }
            .resolve(decision, plan)
    } else if !is_full && part.within.is_none() && !part.is_guess {
        let mut required = Requirements::default();
        required.add_reads(&own_mentions(part, next, form), folder, cache);
        cache.resolve_without_rules(decision, plan, required)
    } else {
        decision.allowed(Reason::BuiltIn, plan)
    };

    if let Some(&rule) = matches.asks.first()
        && let Some(question) = decision.make_question()
    {
        question.suggestion = None;
        question.asked_by = matches.asks.into_iter().cloned().collect();
        if !matches!(decision.reason, Reason::Settings(_)) {
            decision.reason = Reason::Rule(rule.clone());
        }
    }
    let is_gated = matches!(decision.outcome, Outcome::Allow(RunPlan { gated: true, .. }));
    if decision.reason == Reason::BuiltIn && is_gated && form.has_holes() {
        decision.reason = Reason::Later;
    }
    decision
}

/// The decision on a part whose program is known only at run time.
fn judged_later(part: &Part, argv: Vec<String>, gated: bool) -> PartDecision {
    PartDecision::new(argv, part.argv[0].to_string())
        .allowed(Reason::Later, RunPlan { gated, ..RunPlan::default() })
}

/// The paths that the part itself may open. A wrapper answers only for the words before its
/// command, which is the next part.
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
