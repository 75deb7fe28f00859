//! From a verdict to a line that may run, or to a refusal that says what would allow it.

use std::fmt;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use pari_parts::Line;
use pari_policy::{Decision, Verdict};
use pari_rules::Rule;
use pari_store::{Entry, Scope, Trust};

use crate::{Answer, Asker, Engine, Error, Question};

/// A line that is allowed, or whose every question was answered. It is spent by running it.
#[must_use]
pub struct Approved {
    pub(crate) engine: Engine,
    pub(crate) text: String,
    pub(crate) folder: Utf8PathBuf,
    pub(crate) line: Line,
    pub(crate) decision: Decision,
    pub(crate) answer: Option<Answer>,
    pub(crate) traces_folder: bool,
}

impl Approved {
    /// The tier that it will run in.
    pub fn tier(&self) -> pari_grant::Tier {
        self.engine.tier()
    }

    /// Asks for [`Finished::folder`](crate::Finished::folder), so that a `cd` can last.
    pub fn tracing_folder(self) -> Self {
        Self { traces_folder: true, ..self }
    }

    /// Says where `cd -` leads.
    pub fn coming_from(mut self, folder: Option<Utf8PathBuf>) -> Self {
        self.engine.last_folder = folder;
        self
    }

    /// Whether it has an `exit`. If that ends its shell, no folder is traced.
    pub fn may_exit(&self) -> bool {
        self.line.parts.iter().any(|part| part.argv[0].literal() == Some("exit"))
    }
}

/// Why nothing ran. It prints with the way forward.
#[derive(Debug)]
pub struct Refusal {
    /// What the rules made of the line.
    pub message: String,
    /// What became of the question, if there was one.
    pub answer: Option<Answer>,
    /// The rules that would allow it.
    pub rules: Vec<Rule>,
    /// Whether the project's rule file has changes that nobody has accepted.
    pub has_pending: bool,
    /// How the commands that it advises start: [`Project::pari`](crate::Project::pari).
    pub pari: String,
}

impl Refusal {
    /// What to say of rules that wait to be accepted.
    pub fn pending(pari: &str) -> String {
        format!(
            "this project's rules have changes that do not count until the user accepts them: {pari} trust on"
        )
    }
}

impl Engine {
    /// Judges a line that starts in `folder`, and asks if it has to.
    pub fn approve(
        self,
        text: &str,
        folder: &Utf8Path,
        asker: &mut dyn Asker,
    ) -> Result<Approved, Error> {
        self.refuse_secret_project()?;
        let (line, decision) = self.judge(text, folder)?;
        let mut answer = None;
        if decision.verdict == Verdict::Ask {
            let store = self.project.store();
            let may_accept = self.has_pending() && self.options.trust.is_none();
            let reviewed = may_accept.then(|| store.review(None)).transpose()?;
            let mut question = Question::new(text, &decision);
            // The project's rules do not count then, so a saved one would not end the asking.
            question.rules.take_if(|_| self.options.trust == Some(false));
            question.changes = reviewed.iter().flat_map(|it| it.pending.lines()).collect();
            match (asker.ask(&question), reviewed) {
                (Answer::Trust, Some(reviewed)) => {
                    store.trust_now(&reviewed)?;
                    return Self::new(self.project, self.options)?.approve(text, folder, asker);
                }
                (given, _) => answer = Some(given),
            }
        }
        self.admit(text, &decision, answer)?;
        Ok(Approved {
            engine: self,
            text: text.to_owned(),
            folder: folder.into(),
            line,
            decision,
            answer,
            traces_folder: false,
        })
    }

    /// Settles a call, and logs it if it is refused.
    pub(crate) fn admit(
        &self,
        text: &str,
        decision: &Decision,
        answer: Option<Answer>,
    ) -> Result<(), Error> {
        self.settle(decision, answer).inspect_err(|_| {
            // The refusal matters more than a log that cannot be written.
            let _ = self.project.store().log().append(self.entry(text, decision, answer));
        })
    }

    /// Acts on a verdict and its answer: saves what is to be saved, or refuses.
    pub(crate) fn settle(&self, decision: &Decision, answer: Option<Answer>) -> Result<(), Error> {
        match (decision.verdict, answer) {
            (Verdict::Allow, _) | (Verdict::Ask, Some(Answer::Once)) => Ok(()),
            (Verdict::Ask, Some(Answer::ThisRepo))
                if let Some(rules) = decision.rules_to_save() =>
            {
                Ok(self.project.store().add_rules(Scope::Project, &rules).map(drop)?)
            }
            _ => Err(Error::Refused(Box::new(self.refusal(decision, answer)))),
        }
    }

    pub(crate) fn refusal(&self, decision: &Decision, answer: Option<Answer>) -> Refusal {
        let stopped = decision.parts.iter().filter(|part| part.verdict != Verdict::Allow);
        let mut rules = Vec::new();
        for rule in stopped.filter_map(|part| part.rule_to_save()) {
            if !rules.contains(rule) && rules.len() < 8 {
                rules.push(rule.clone());
            }
        }
        let (has_pending, pari) = (self.has_pending(), self.project.pari());
        Refusal { message: decision.message(), answer, rules, has_pending, pari }
    }

    /// Whether the project's rule file has changes that nobody has accepted.
    pub fn has_pending(&self) -> bool {
        !self.loaded.pending.is_empty() && self.loaded.trust.trust != Trust::Distrusted
    }

    /// The log's entry for a decision, before anything has run.
    pub(crate) fn entry(&self, text: &str, decision: &Decision, answer: Option<Answer>) -> Entry {
        let deciding = decision.parts.iter().filter(|part| part.verdict == decision.verdict);
        let rule =
            deciding.filter_map(|part| part.rule()).map(|stated| stated.rule.to_string()).next();
        Entry {
            time: SystemTime::now(),
            project: self.project.root().into(),
            command: pari_credentials::mask(text).into_owned(),
            verdict: decision.verdict,
            answer: match answer {
                Some(Answer::Once) => Some(pari_store::Answer::Once),
                Some(Answer::ThisRepo | Answer::Trust) => Some(pari_store::Answer::ThisRepo),
                Some(Answer::No) => Some(pari_store::Answer::No),
                Some(Answer::Nobody) => Some(pari_store::Answer::Nobody),
                None => decision.was_answered_by_auto().then_some(pari_store::Answer::Auto),
            },
            rule: rule.unwrap_or_else(|| "built-in".to_owned()),
            suggested: suggested(decision),
            grants: Vec::new(),
            hosts: Vec::new(),
            exit: None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.answer {
            None => write!(f, "refused: {}", self.message)?,
            Some(Answer::Nobody) => {
                write!(f, "refused: {}, and there is nobody to ask", self.message)?
            }
            Some(_) => return write!(f, "refused: {}, and the answer was no", self.message),
        }
        for rule in &self.rules {
            write!(f, "\n  to allow it, the user can run: {}", adding(&self.pari, rule))?;
        }
        if self.has_pending {
            write!(f, "\n  {}", Self::pending(&self.pari))?;
        }
        Ok(())
    }
}

/// The command that saves `rule`.
pub(crate) fn adding(pari: &str, rule: &Rule) -> String {
    format!("{pari} rules add {}", pari_bash::quote(&rule.to_string()))
}

/// The rules that would spare a decision's question, as the log keeps them.
pub(crate) fn suggested(decision: &Decision) -> Vec<String> {
    let rules = decision.rules_to_save().into_iter().flatten();
    rules.map(|rule| pari_credentials::mask(&rule.to_string()).into_owned()).collect()
}
