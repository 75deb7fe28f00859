//! The questions that come up while a line runs, at a gate or in the proxy.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use pari_grant::{Approval, HostPattern};
use pari_policy::{Decision, PartDecision, Verdict};
use pari_project::{Answer, Context, Error, Question, single_decision, suggested_rules};

use crate::note::{Blocked, Report};
use crate::prompt::PromptSender;
use crate::secrets::LineSecrets;

/// Asks one line's late questions, and remembers the answers about hosts.
pub(crate) struct Approvals {
    context: Arc<Context>,
    report: Arc<Report>,
    pub(crate) secrets: Arc<LineSecrets>,
    /// The line, which a question about a host shows.
    text: String,
    /// `None` if nobody is there to ask.
    prompt: Option<PromptSender>,
    hosts: Mutex<BTreeMap<HostPattern, bool>>,
}

impl Approvals {
    pub(crate) fn new(
        context: Arc<Context>,
        report: Arc<Report>,
        secrets: Arc<LineSecrets>,
        text: String,
        prompt: Option<PromptSender>,
    ) -> Self {
        Self { context, report, secrets, text, prompt, hosts: Mutex::default() }
    }

    /// Asks about `command` if the decision says so, and returns an error unless it may run.
    pub(crate) fn settle(&self, command: &str, decision: &Decision) -> Result<(), Error> {
        let answer = match (decision.verdict, &self.prompt) {
            (Verdict::Ask, Some(prompt)) => Some(prompt.ask(Question::new(command, decision))),
            (Verdict::Ask, None) => Some(Answer::Nobody),
            _ => None,
        };
        if answer != Some(Answer::ThisRepo) {
            self.report.suggest(suggested_rules(decision));
        }
        self.context.settle(decision, answer)
    }

    /// Asks a question that no rule and no policy can answer.
    pub(crate) fn ask_person(&self, question: Question) -> Answer {
        self.prompt.as_ref().map_or(Answer::Nobody, |prompt| prompt.ask(question))
    }

    /// Asks about a host once for the whole line. Other connections wait on the lock meanwhile.
    pub(crate) fn allows_host(&self, host: &HostPattern) -> bool {
        let mut answers = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        *answers.entry(host.clone()).or_insert_with(|| {
            let policy = &self.context.policy;
            let secret = self.secrets.usual_for(host);
            let decision = single_decision(match secret.clone() {
                Some(secret) => policy.decide_host_with_secret(host, secret),
                None => policy.decide_host(host),
            });
            let is_allowed = self.settle(&self.text, &decision).is_ok();
            if is_allowed {
                self.secrets.approve(decision.parts.iter().flat_map(PartDecision::grants));
            } else if let Some(secret) = secret {
                self.report.block(Blocked::SecretHost(host.clone(), secret));
            }
            is_allowed
        })
    }

    /// Whether a question could be answered with yes.
    pub(crate) fn can_approve(&self) -> bool {
        match self.context.policy.approval() {
            Approval::Auto => true,
            Approval::Never => false,
            Approval::OnAsk | Approval::Always => self.prompt.is_some(),
        }
    }
}
