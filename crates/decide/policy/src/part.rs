//! The decision on one part: the order in which rules and defaults apply.

use pari_bash::Word;
use pari_grant::{Grant, Tier, Verdict};
use pari_parts::{Kind, Part, Variable};

use crate::alias;
use crate::command::{Command, Request};
use crate::decision::{Outcome, PartDecision};
use crate::fact_cache::FactCache;
use crate::form::Form;
use crate::matches::Matches;
use crate::nested::Nested;
use crate::own_command;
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
    let mut command = Command::new(&part.argv[command_start..], folder, cache);
    let address_variable = command.follow_address_variable(part, cache.facts);
    let nested = Nested::of(&command, folder, cache);
    let is_shell_alias = command.shell_alias.is_some();
    if is_shell_alias && command.expanded.profile.unusual.is_none() {
        command.set_unusual(alias::unusual(&nested, cache));
    }
    let gates_git_lines = can_hold_grant && !is_full && command.separate_git_lines();
    let form = &command.expanded;
    let mut matches = Matches::of(&command, &nested, folder, cache);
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
        tool: form.profile.tool,
        unusual: form.profile.unusual,
        known: form.profile.known && !form.profile.install,
        gated: (can_hold_grant && (matches.may_narrow || requested.is_some()))
            || (part.hides_command && gates_unknown)
            || gates_git_lines,
        gates_git_lines,
        ..RunPlan::default()
    };
    decision = if can_hold_grant && is_full {
        decision.needs = form.profile.needs.clone();
        decision.allowed(Reason::BuiltIn, plan)
    } else if can_hold_grant && let Some(own) = own_command::of(&part.argv) {
        plan.own_command = Some(own);
        plan.gated = true;
        decision.label = format!("pari {}", part.argv[1]);
        own_command::judge(decision, plan, &part.argv, &matches.allows, cache.policy)
    } else if can_hold_grant {
        let mut required = Requirements::of(form, folder, cache);
        let mut alias_parts = Vec::new();
        if is_shell_alias
            && required.add_alias(&nested, cache)
            && alias::is_plain_git(form, &nested, cache)
        {
            alias_parts = allowed_alias_parts(&nested, cache);
        }
        let judged_variables = if plan.known {
            add_variables(&mut required, part, address_variable)
        } else {
            Vec::new()
        };
        if let Some(grants) = &requested {
            required.add_request(grants, folder, cache);
        }
        plan.gated |= matches.may_allow || required.undecided;
        plan.git = required.git.clone();
        let is_request = requested.is_some();
        let allows = &matches.allows;
        GrantResolver {
            part,
            form,
            required,
            allows,
            is_request,
            judged_variables,
            alias_parts,
            cache,
        }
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

/// The decisions on a shell alias's commands, if every one is allowed. Otherwise none counts, so
/// that the question names all that the alias needs.
fn allowed_alias_parts(nested: &Nested, cache: &FactCache<'_>) -> Vec<PartDecision> {
    let mut decisions = Vec::new();
    for part in &nested.parts {
        // The commands of an alias within the alias are in the list too.
        if Command::new(&part.argv, part.folder.as_deref(), cache).shell_alias.is_none() {
            decisions.push(judge(part, None, cache));
        }
    }
    if decisions.iter().any(|decision| decision.verdict() != Verdict::Allow) {
        decisions.clear();
    }
    decisions
}

/// Adds what follows from the variables that the line sets, where a rule can allow that: a daemon's
/// address, and the editor of a git write. Returns those variables' names.
fn add_variables(
    required: &mut Requirements,
    part: &Part,
    address_variable: Option<&str>,
) -> Vec<String> {
    let mut judged = Vec::new();
    if let Some(name) = address_variable {
        // A rule that names the program opens only its usual socket.
        required.owned.retain(|grant| !matches!(grant, Grant::Socket(_)));
        judged.push(name.to_owned());
    }
    if required.git.is_some() && required.needs.contains(&Grant::GitWrite) {
        for Variable { name, value } in &part.variables {
            if let Some(name) = name.literal().filter(|name| pari_needs::names_editor(name))
                && !pari_needs::is_harmless(name, value)
            {
                required.needs.extend(name.parse().map(Grant::Env));
                judged.push(name.to_owned());
            }
        }
    }
    judged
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
