//! The decision on a whole line, and on a part at its gate.

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::{Approval, Grant, Grants, Tier, Verdict};
use pari_parts::{Line, Part, Start};

use crate::command::Command;
use crate::decision::{Decision, Outcome, PartDecision, Question};
use crate::fact_cache::FactCache;
use crate::facts::Facts;
use crate::part;
use crate::plan::RunPlan;
use crate::policy::Policy;
use crate::reason::Reason;
use crate::requirements::{Requirements, covers};

impl Policy {
    /// Judges every part and redirect of a line.
    pub fn decide(&self, line: &Line, facts: &dyn Facts) -> Decision {
        let mut cache = FactCache::new(self, facts);
        cache.makes_scratch_folder = line.parts.iter().any(makes_scratch_folder);
        cache.mentions_loopback = line.mentions_loopback;
        let mut parts = Vec::with_capacity(line.parts.len());
        for (index, part) in line.parts.iter().enumerate() {
            parts.push(part::judge(part, line.parts.get(index + 1), &cache).under(self.approval));
        }
        cache.withdraw_futile_suggestions(&line.parts, &mut parts);

        // A builtin such as `cd` or `source` runs in the line's own shell, as a redirect does.
        let questions = parts.iter().filter_map(PartDecision::question);
        let for_line = questions.filter(|question| question.is_for_whole_line);
        let mut line_grants: Grants = for_line.flat_map(|it| it.missing.iter().cloned()).collect();
        if self.tier() != Tier::Full {
            for redirect in line.redirects.iter().filter_map(|it| cache.judge_redirect(it)) {
                let redirect = redirect.under(self.approval);
                line_grants.extend(redirect.grants().cloned());
                parts.push(redirect);
            }
        }
        let least = if self.approval == Approval::Always { Verdict::Ask } else { Verdict::Allow };
        let verdict = parts.iter().map(PartDecision::verdict).fold(least, Verdict::max);
        Decision { verdict, parts, line_grants }
    }

    /// Judges a part again, with the words that it really has. `earlier` is its decision from
    /// before the line started, which was allowed, or asked and approved.
    pub fn decide_at_gate(
        &self,
        part: &Part,
        earlier: &PartDecision,
        facts: &dyn Facts,
    ) -> PartDecision {
        let cache = FactCache::new(self, facts);
        let mut now = part::judge(part, None, &cache);
        // If it had no holes, the parts inside a `pari need` were judged with the line.
        if now.plan().is_some_and(|plan| plan.command_start > 0) && now.argv != earlier.argv {
            now = self.with_inner_parts(now, part, &cache);
        }
        if let Outcome::Ask { question, if_approved } = &now.outcome
            && was_approved(question, &now, earlier)
        {
            let plan = if_approved.clone();
            now = now.allowed(Reason::Approved, plan);
        }
        now.answered_by(self.approval)
    }

    /// Judges a command that an approved program starts. It gets those of that program's grants
    /// that it needs itself. Rules for commands do not see it, and nothing is asked.
    pub fn decide_below(
        &self,
        argv: &[Word],
        folder: &Utf8Path,
        approved: &RunPlan,
        facts: &dyn Facts,
    ) -> PartDecision {
        let cache = FactCache::new(self, facts);
        let form = Command::new(argv, Some(folder), &cache).expanded;
        let Requirements { needs, git, refusal, .. } =
            Requirements::of(&form, Some(folder), &cache);
        let mut grants = approved.grants.clone();
        // A push that git cannot record in the repository would be only half done.
        if needs.contains(&Grant::GitWrite) && !grants.contains(&Grant::GitWrite) {
            grants.clear();
        }
        grants.retain(|grant| match grant {
            // gh's token is also the login for the user's Enterprise hosts.
            Grant::Net(_) | Grant::Github => needs.contains(&Grant::Network),
            Grant::Write(_) => needs.contains(&Grant::GitWrite),
            _ => needs.contains(grant),
        });
        let decision = PartDecision {
            needs,
            ..PartDecision::new(argv.iter().map(Word::to_string).collect(), form.label())
        };
        let plan = RunPlan {
            grants,
            known: true,
            tool: form.profile.tool,
            unusual: approved.unusual,
            git,
            ..RunPlan::default()
        };
        match refusal {
            Some(reason) => decision.refused(reason),
            None => decision.allowed(Reason::BuiltIn, plan),
        }
    }

    /// Holds a `pari need` to the rules for the parts inside it, which have no gates of their own.
    fn with_inner_parts(
        &self,
        mut outer: PartDecision,
        part: &Part,
        cache: &FactCache<'_>,
    ) -> PartDecision {
        let folder = part.folder.as_deref().unwrap_or(&self.project);
        let start = Start { home: &self.home, folder };
        let line = match Line::parse(&pari_bash::join(&outer.argv), start) {
            Ok(line) => line,
            Err(error) => return outer.refused(Reason::BadRequest(error.to_string())),
        };
        for part in line.parts.iter().filter(|part| part.within.is_some()) {
            let PartDecision { label, reason, outcome, .. } = part::judge(part, None, cache);
            match outcome {
                Outcome::Allow(_) => {}
                Outcome::Ask { question: inner, .. } => {
                    outer.reason = reason;
                    if let Some(question) = outer.make_question() {
                        question.asked_by.extend(inner.asked_by);
                        question.suggestion = None;
                    }
                }
                Outcome::Deny { .. } => return PartDecision { label, ..outer.refused(reason) },
            }
        }
        outer
    }
}

fn makes_scratch_folder(part: &Part) -> bool {
    let mut words = part.argv.iter().map(Word::shape);
    words.next() == Some("mktemp")
        && words.any(|word| word.starts_with("-d") || word == "--directory")
}

/// Whether the question that was answered for `earlier` said all that `question` would.
fn was_approved(question: &Question, now: &PartDecision, earlier: &PartDecision) -> bool {
    let nothing = Question::default();
    let answered = earlier.question().unwrap_or(&nothing);
    let adds_nothing = question.missing.iter().all(|need| {
        answered.missing.contains(need)
            || (!question.needs_person && covers(&answered.missing, need))
    });
    earlier.verdict() != Verdict::Deny
        && adds_nothing
        && (now.reason != Reason::Undo || earlier.question().is_some())
        && question.asked_by.iter().all(|rule| answered.asked_by.contains(rule))
        && (question.missing.is_empty() || now.unusual.is_none() || now.unusual == earlier.unusual)
        && (question.untrusted.is_none() || answered.untrusted.is_some())
}
