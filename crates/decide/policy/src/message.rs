//! Decisions in words.

use std::fmt::Write;

use pari_grant::{Approval, Grant, Grants, escaped};
use pari_rules::Rule;

use crate::{Decision, PartDecision, Reason, Secret, UntrustedReason, Verdict};

/// How many different things a line's message says before it counts the rest.
const MOST_SAID: usize = 4;

impl Decision {
    /// Why the line has its verdict: `git push needs network and a git write`.
    pub fn message(&self) -> String {
        let telling = |part: &&PartDecision| part.verdict == self.verdict && !part.is_routine();
        let mut said = Vec::new();
        let mut messages = self.parts.iter().filter(telling).map(PartDecision::message);
        for message in messages.by_ref() {
            if !said.contains(&message) {
                said.push(message);
            }
            if said.len() == MOST_SAID {
                break;
            }
        }
        let more = messages.filter(|message| !said.contains(message)).count();
        said.extend((more > 0).then(|| format!("and {more} more")));
        match self.verdict {
            _ if !said.is_empty() => said.join("; "),
            Verdict::Allow => "allowed by default".to_owned(),
            _ => "approval is `always`, so every command is asked about".to_owned(),
        }
    }
}

impl PartDecision {
    /// Why it has its verdict, on one line and with control characters escaped.
    pub fn message(&self) -> String {
        let subject = &self.subject;
        let mut message = match &self.reason {
            Reason::BuiltIn => format!("{subject} is allowed"),
            Reason::Later => format!("{subject} is judged when it runs"),
            Reason::Approved => format!("{subject} was approved"),
            Reason::Rule(stated) => match stated.rule {
                Rule::AskCommand(_) if self.missing.is_empty() => {
                    format!("{subject} needs approval under {stated}")
                }
                Rule::AskCommand(_) => format!("{}, and approval under {stated}", self.wish()),
                _ if stated.rule.widens() => format!("{subject} is allowed by {stated}"),
                _ => format!("{subject} is denied by {stated}"),
            },
            Reason::Needs => self.wish(),
            Reason::Settings(path) => {
                let start = format!("{subject} changes {path}, which holds settings");
                let mut others = self.missing.clone();
                others.remove(&Grant::Settings);
                if others.is_empty() {
                    start
                } else {
                    format!("{start}, and needs {}", listed(&others))
                }
            }
            Reason::Limit { act, rule } => format!("{subject} {act}, which is denied by {rule}"),
            Reason::Credential(path) => {
                format!("{subject} needs {path}, which is in the sandbox's deny set")
            }
            Reason::State(path) => {
                format!(
                    "{subject} needs {path}, which is in the sandbox's deny set; no rule opens it"
                )
            }
            Reason::Hidden(path, Secret::Dotenv) => {
                format!("{path} is hidden, because it may hold secrets")
            }
            Reason::Hidden(path, Secret::InSettings) => {
                format!("{path} holds a credential; a command such as `cat` sees it without that")
            }
            Reason::Outside(path) => {
                format!("{subject} needs {path}, which is outside the project")
            }
            Reason::BadRequest(fault) => format!("{subject}: {fault}"),
        };
        if self.is_redirect() && !self.missing.is_empty() {
            message += " (approving gives this to the whole line)";
        }
        let _ = match (&self.doubt, self.unusual) {
            _ if self.verdict == Verdict::Allow || self.missing.is_empty() => Ok(()),
            (Some(UntrustedReason::Program(path)), _) => {
                write!(message, "; no rule can cover it, as a sandbox could have written {path}")
            }
            (Some(UntrustedReason::Variable(name)), _) => {
                write!(message, "; no rule can cover it, as the line sets {name}")
            }
            (None, Some(unusual)) => write!(message, "; it {unusual}"),
            (None, None) => Ok(()),
        };
        if self.overruled == Some(Approval::Never) {
            message += "; approval is `never`";
        }
        escaped(&message)
    }

    /// What a person should know before approving it.
    pub fn cautions(&self) -> Vec<&'static str> {
        let caution = |grant: &Grant| match grant {
            Grant::Github => Some("uses GitHub token"),
            Grant::SshKey => Some("uses your SSH key"),
            Grant::Socket(_) => Some("reaches outside the sandbox"),
            _ => None,
        };
        let mut cautions: Vec<_> = self.grants.iter().filter_map(caution).collect();
        cautions.dedup();
        cautions
    }

    fn wish(&self) -> String {
        format!("{} needs {}", self.subject, listed(&self.missing))
    }

    fn is_routine(&self) -> bool {
        matches!(self.reason, Reason::BuiltIn | Reason::Later)
            || (self.verdict == Verdict::Ask && self.rule().is_some_and(|it| it.rule.widens()))
    }

    fn is_redirect(&self) -> bool {
        self.argv.first().is_some_and(|word| word == ">")
    }
}

/// `network and a git write`. Keys have their cautions, so they are named only if they are all.
fn listed(grants: &Grants) -> String {
    let is_key = |grant: &&Grant| matches!(grant, Grant::Github | Grant::SshKey);
    let only_keys = grants.iter().all(|grant| is_key(&grant));
    let mut phrases: Vec<_> =
        grants.iter().filter(|it| only_keys || !is_key(it)).map(phrase).collect();
    let last = phrases.pop().unwrap_or_default();
    if phrases.is_empty() { last } else { format!("{} and {last}", phrases.join(", ")) }
}

fn phrase(grant: &Grant) -> String {
    match grant {
        Grant::Network => "network".to_owned(),
        Grant::Net(host) => format!("network to {host}"),
        Grant::PackageNetwork => "the package network".to_owned(),
        Grant::GitWrite => "a git write".to_owned(),
        Grant::Github => "the GitHub token".to_owned(),
        Grant::SshKey => "your SSH key".to_owned(),
        Grant::Settings => "a change to settings".to_owned(),
        Grant::Read(path) => format!("a read of {path}"),
        Grant::Write(path) => format!("a write to {path}"),
        Grant::Env(name) => format!("the variable {name}"),
        Grant::Publish(port) => format!("port {port} published"),
        Grant::Socket(path) => format!("the socket {path}"),
    }
}
