//! A whole line, a part at its gate, and the approval policy over both.

use camino::Utf8Path;
use pari_bash::Word;
use pari_grant::{Approval, Grant, Grants, Tier};
use pari_parts::{Line, Part, Start};

use crate::call::Call;
use crate::survey::FactCache;
use crate::wants::{Requirements, covers};
use crate::{Decision, Facts, PartDecision, Policy, Reason, Verdict, part};

impl Policy {
    /// Judges every part and redirect of a line.
    pub fn decide(&self, line: &Line, facts: &dyn Facts) -> Decision {
        let mut survey = FactCache::new(self, facts);
        survey.makes_scratch_folder = line.parts.iter().any(makes_scratch_folder);
        let judge = |(at, part)| part::judge(part, line.parts.get(at + 1), &survey);
        let redirects = line.redirects.iter().filter(|_| self.tier() != Tier::Full);
        let mut parts: Vec<PartDecision> = (line.parts.iter().enumerate().map(judge))
            .chain(redirects.filter_map(|redirect| survey.redirect(redirect)))
            .map(|judged| self.ask_always(self.answer(judged)))
            .collect();
        survey.withdraw_futile(&line.parts, &mut parts);
        let redirects = &parts[line.parts.len()..];
        let line_grants: Grants = redirects.iter().flat_map(|it| it.grants.clone()).collect();
        let least = if self.approval == Approval::Always { Verdict::Ask } else { Verdict::Allow };
        let verdict = parts.iter().map(|part| part.verdict).fold(least, Verdict::max);
        Decision { verdict, parts, line_grants }
    }

    /// Judges a part again, with the words that it really has. `earlier` is its verdict from before
    /// the line started, which was allowed, or asked and approved.
    pub fn decide_at_gate(
        &self,
        part: &Part,
        earlier: &PartDecision,
        facts: &dyn Facts,
    ) -> PartDecision {
        let survey = FactCache::new(self, facts);
        let mut now = part::judge(part, None, &survey);
        // Without holes, the parts inside a `pari need` were judged with the line.
        if now.command > 0 && now.verdict != Verdict::Deny && now.argv != earlier.argv {
            now = self.with_inner_parts(now, part, &survey);
        }
        if now.verdict == Verdict::Ask && was_approved(&now, earlier) {
            return PartDecision { verdict: Verdict::Allow, reason: Reason::Approved, ..now };
        }
        self.answer(now)
    }

    /// Judges a command that an approved program starts: it gets those of that program's grants
    /// that it needs itself. Rules for commands do not see it, and nothing is asked.
    pub fn decide_below(
        &self,
        argv: &[Word],
        folder: &Utf8Path,
        approved: &PartDecision,
        facts: &dyn Facts,
    ) -> PartDecision {
        let survey = FactCache::new(self, facts);
        let form = Call::new(argv, Some(folder), &survey).meant;
        let Requirements { needs, git, refusal, .. } =
            Requirements::of(&form, Some(folder), &survey);
        let is_needed = |grant: &&Grant| match grant {
            Grant::Net(_) => needs.contains(&Grant::Network),
            Grant::Write(_) => needs.contains(&Grant::GitWrite),
            _ => needs.contains(grant),
        };
        // A push that cannot be recorded would be half of one.
        let can_work = |_: &&Grant| {
            !needs.contains(&Grant::GitWrite) || approved.grants.contains(&Grant::GitWrite)
        };
        let judged = PartDecision {
            grants: approved.grants.iter().filter(is_needed).filter(can_work).cloned().collect(),
            known: true,
            unusual: approved.unusual,
            git,
            ..PartDecision::new(argv.iter().map(Word::to_string).collect(), form.subject())
        };
        refusal.into_iter().fold(PartDecision { needs, ..judged }, PartDecision::refused)
    }

    /// Holds a `pari need` to the rules for the parts inside it, which have no gates of their own.
    fn with_inner_parts(
        &self,
        mut outer: PartDecision,
        part: &Part,
        survey: &FactCache<'_>,
    ) -> PartDecision {
        let folder = part.folder.as_deref().unwrap_or(&self.project);
        let line =
            match Line::parse(&pari_bash::join(&outer.argv), Start { home: &self.home, folder }) {
                Ok(line) => line,
                Err(error) => return outer.refused(Reason::BadRequest(error.to_string())),
            };
        for part in line.parts.iter().filter(|part| part.within.is_some()) {
            let PartDecision { verdict, reason, subject, asked_by, .. } =
                part::judge(part, None, survey);
            outer.asked_by.extend(asked_by);
            match verdict {
                Verdict::Allow => {}
                Verdict::Ask => outer = PartDecision { verdict, reason, suggestion: None, ..outer },
                Verdict::Deny => return PartDecision { subject, ..outer.refused(reason) },
            }
        }
        outer
    }

    /// Lets `auto` or `never` answer a question.
    pub(crate) fn answer(&self, judged: PartDecision) -> PartDecision {
        let overruled = Some(self.approval);
        match (judged.verdict, self.approval) {
            (Verdict::Ask, Approval::Auto) if !judged.needs_person => {
                PartDecision { verdict: Verdict::Allow, overruled, ..judged }
            }
            (Verdict::Ask, Approval::Never) => {
                let reason = judged.reason.clone();
                PartDecision { overruled, ..judged.refused(reason) }
            }
            _ => judged,
        }
    }

    pub(crate) fn ask_always(&self, judged: PartDecision) -> PartDecision {
        if self.approval != Approval::Always || judged.verdict == Verdict::Deny {
            return judged;
        }
        PartDecision { verdict: Verdict::Ask, overruled: Some(self.approval), ..judged }
    }
}

fn makes_scratch_folder(part: &Part) -> bool {
    let mut words = part.argv.iter().map(Word::shape);
    words.next() == Some("mktemp")
        && words.any(|word| word.starts_with("-d") || word == "--directory")
}

/// Whether the question that was answered said all that this one would.
fn was_approved(now: &PartDecision, earlier: &PartDecision) -> bool {
    let adds_nothing = now.missing.iter().all(|need| match now.needs_person {
        true => earlier.missing.contains(need),
        false => covers(&earlier.missing, need),
    });
    earlier.verdict != Verdict::Deny
        && adds_nothing
        && now.asked_by.iter().all(|rule| earlier.asked_by.contains(rule))
        && (now.missing.is_empty() || now.unusual.is_none() || now.unusual == earlier.unusual)
        && (now.doubt.is_none() || earlier.doubt.is_some())
}
