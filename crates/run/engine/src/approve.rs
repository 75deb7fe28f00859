//! The sequence for a line: decide, ask, run, record.

use std::os::fd::OwnedFd;

use camino::{Utf8Path, Utf8PathBuf};
use pari_grant::Tier;
use pari_parts::Line;
use pari_policy::{Decision, Verdict};
use pari_project::{Answer, Asker, Error, Question};
use pari_supervisor::{ApprovedLine, Caller, Finished};

use crate::engine::Engine;
use crate::record;

/// A line that is allowed, or whose every question was answered. It is spent by running it.
#[must_use]
pub struct Approved {
    pub(crate) line: ApprovedLine,
    answer: Option<Answer>,
}

impl Engine {
    /// Judges a line that starts in `folder`, and asks if it has to.
    pub fn approve(
        self,
        text: &str,
        folder: &Utf8Path,
        asker: &mut dyn Asker,
    ) -> Result<Approved, Error> {
        let context = &self.context;
        context.ensure_project_is_no_credential()?;
        let (line, decision) = self.judge(text, folder)?;
        if decision.verdict != Verdict::Ask {
            return self.admit(text, folder, line, decision, None);
        }

        let store = context.project.store();
        let mut question = Question::new(text, &decision);
        if context.options.trust == Some(false) {
            // The project's rules do not count, so a saved one would not end the asking.
            question.rules = None;
        }
        let mut review = None;
        if context.has_pending() && context.options.trust.is_none() {
            question.changes.extend(review.insert(store.review(None)?).pending.lines());
        }
        let answer = asker.ask(&question);
        if let (Answer::Trust, Some(review)) = (answer, review) {
            store.trust_now(&review)?;
            let engine = Self { context: context.reload()?.into() };
            return engine.approve(text, folder, asker);
        }
        self.admit(text, folder, line, decision, Some(answer))
    }

    /// Turns a decision and its answer into an approved line, or into a logged refusal.
    pub(crate) fn admit(
        self,
        text: &str,
        folder: &Utf8Path,
        line: Line,
        decision: Decision,
        answer: Option<Answer>,
    ) -> Result<Approved, Error> {
        record::settle(&self.context, text, &decision, answer)?;
        let line = ApprovedLine {
            context: self.context,
            text: text.to_owned(),
            folder: folder.into(),
            line,
            decision,
            previous_folder: None,
            traces_folder: false,
        };
        Ok(Approved { line, answer })
    }
}

impl Approved {
    /// The tier that it will run in.
    pub fn tier(&self) -> Tier {
        self.line.context.policy.tier()
    }

    /// Asks for [`Finished::folder`], so that a `cd` can last.
    pub fn tracing_folder(mut self) -> Self {
        self.line.traces_folder = true;
        self
    }

    /// Says where `cd -` leads.
    pub fn coming_from(mut self, folder: Option<Utf8PathBuf>) -> Self {
        self.line.previous_folder = folder;
        self
    }

    /// Whether it has an `exit`. If that ends its shell, no folder is traced.
    pub fn may_exit(&self) -> bool {
        self.line.line.parts.iter().any(|part| part.argv[0].literal() == Some("exit"))
    }

    /// Whether what the line starts can outlive it, as it can in a named session.
    pub fn may_leave_processes(&self) -> bool {
        self.line.session().is_some()
    }

    /// Runs the line with these as its stdin, stdout and stderr, and logs it.
    pub fn run(
        self,
        streams: [OwnedFd; 3],
        caller: &dyn Caller,
        asker: &mut dyn Asker,
    ) -> Result<Finished, Error> {
        let Self { line, answer } = self;
        let context = line.context.clone();
        let mut entry = record::entry(&context, &line.text, &line.decision, answer);
        let checkpoint = record::checkpoint(&context, &mut entry, None)?;
        pari_supervisor::run(line, checkpoint, streams, caller, asker, |summary, changed| {
            record::finished(&context, entry, summary, changed)
        })
    }
}
