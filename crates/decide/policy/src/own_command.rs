//! pari's own commands as parts of a line. No sandbox can reach the checkpoints, so each stops at a
//! gate, and the supervisor carries it out.

use pari_bash::Word;
use pari_rules::{Pattern, Rule};

use crate::decision::{Outcome, PartDecision, Question};
use crate::form::base_name;
use crate::matches::Allow;
use crate::plan::{OwnCommand, RunPlan};
use crate::policy::Policy;
use crate::reason::Reason;

/// The command of pari's own that these words name, if any.
pub(crate) fn of(argv: &[Word]) -> Option<OwnCommand> {
    let [program, name, ..] = argv else { return None };
    match (base_name(program.shape()), name.literal()?) {
        ("pari", "diff") => Some(OwnCommand::Diff),
        ("pari", "undo") => Some(OwnCommand::Undo),
        _ => None,
    }
}

/// Allows what only shows changes, and asks about an undo that no rule allows.
pub(crate) fn judge(
    decision: PartDecision,
    plan: RunPlan,
    argv: &[Word],
    allows: &[Allow<'_>],
    policy: &Policy,
) -> PartDecision {
    let mut options = argv.iter().map(Word::shape).take_while(|word| *word != "--");
    let only_shows = options.any(|word| matches!(word, "--dry-run" | "--help" | "-h"));
    if plan.own_command == Some(OwnCommand::Diff) || only_shows {
        return decision.allowed(Reason::BuiltIn, plan);
    }
    if let Some(rule) = policy.read_only_rule() {
        let act = "changes the project".to_owned();
        return decision.refused(Reason::Limit { act, rule: rule.clone() });
    }
    if let Some(allow) = allows.first() {
        return decision.allowed(Reason::Rule(allow.rule.clone()), plan);
    }
    let pattern = Pattern::literal([argv[0].shape(), "undo"]).with_rest();
    let suggestion = Some(Rule::AllowCommand { pattern, grants: None });
    let question = Question { suggestion, ..Question::default() };
    let outcome = Outcome::Ask { question, if_approved: plan };
    PartDecision { reason: Reason::Undo, outcome, ..decision }
}
