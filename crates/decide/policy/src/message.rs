//! Decisions in words.

use pari_grant::{Grant, Grants, Verdict, escaped};
use pari_rules::Rule;

use crate::decision::{Decision, Overruled, PartDecision};
use crate::reason::{Reason, Secret, UntrustedReason};

/// How many different things a line's message says before it counts the rest.
const MOST_SAID: usize = 4;

impl Decision {
    /// Why the line has its verdict: `git push needs network and a git write`.
    pub fn message(&self) -> String {
        let telling = |part: &&PartDecision| part.verdict() == self.verdict && !part.is_routine();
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
        if more > 0 {
            said.push(format!("and {more} more"));
        }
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
        let label = &self.label;
        let nothing = Grants::new();
        let missing = self.question().map_or(&nothing, |question| &question.missing);
        let mut message = match &self.reason {
            Reason::BuiltIn => format!("{label} is allowed"),
            Reason::Later => format!("{label} is judged when it runs"),
            Reason::Undo => format!("{label} takes back changes to the project"),
            Reason::Approved => format!("{label} was approved"),
            Reason::Rule(sourced) => match sourced.rule {
                Rule::AskCommand(_) if missing.is_empty() => {
                    format!("{label} needs approval under {sourced}")
                }
                Rule::AskCommand(_) => {
                    format!("{label} needs {}, and approval under {sourced}", listed(missing))
                }
                _ if sourced.rule.widens() => format!("{label} is allowed by {sourced}"),
                _ => format!("{label} is denied by {sourced}"),
            },
            Reason::Needs => format!("{label} needs {}", listed(missing)),
            Reason::Settings(path) => {
                let start = format!("{label} changes {path}, which holds settings");
                let mut others = missing.clone();
                others.remove(&Grant::Settings);
                if others.is_empty() {
                    start
                } else {
                    format!("{start}, and needs {}", listed(&others))
                }
            }
            Reason::Limit { act, rule } => format!("{label} {act}, which is denied by {rule}"),
            Reason::Credential(path) => {
                format!("{label} needs {path}, which is in the sandbox's deny set")
            }
            Reason::State(path) => {
                format!(
                    "{label} needs {path}, which is in the sandbox's deny set; no rule opens it"
                )
            }
            Reason::Hidden(path, Secret::InProject) => {
                format!("{path} is hidden, because it may hold secrets")
            }
            Reason::Hidden(path, Secret::Redacted | Secret::Placeholders) => format!(
                "{path} may hold secrets; commands such as `cat` and `sed -i` work on it with placeholders"
            ),
            Reason::Hidden(path, Secret::InSettings) => {
                format!("{path} holds a credential; a command such as `cat` sees it without that")
            }
            Reason::Outside(path) => {
                format!("{label} needs {path}, which is outside the project")
            }
            Reason::BadRequest(fault) => format!("{label}: {fault}"),
        };
        if let Some(question) = self.question().filter(|_| !missing.is_empty()) {
            if question.is_for_whole_line {
                message += " (approving gives this to the whole line)";
            }
            message += &match (&question.untrusted, self.unusual) {
                _ if self.verdict() == Verdict::Allow => String::new(),
                (Some(UntrustedReason::Program(path)), _) => {
                    format!("; no rule can cover it, as a sandbox could have written {path}")
                }
                (Some(UntrustedReason::Variable(name)), _) => {
                    format!("; no rule can cover it, as the line sets {name}")
                }
                (None, Some(unusual)) => format!("; it {unusual}"),
                (None, None) => String::new(),
            };
        }
        if matches!(self.overruled, Some(Overruled::Never(_))) {
            message += "; approval is `never`";
        }
        escaped(&message)
    }

    /// What a person should know before approving it.
    pub fn cautions(&self) -> Vec<String> {
        let caution = |grant: &Grant| match grant {
            Grant::Github => Some("uses GitHub token".to_owned()),
            Grant::Login(host) => Some(format!("uses your login for {}", host.host())),
            Grant::Secret(name, host) => Some(format!("uses the secret {name}, for {host} alone")),
            Grant::SshKey => Some("uses your SSH key".to_owned()),
            Grant::Socket(_) => Some("reaches outside the sandbox".to_owned()),
            _ => None,
        };
        let mut cautions: Vec<_> = self.grants().filter_map(caution).collect();
        cautions.dedup();
        cautions
    }

    /// Whether the part is not the one to explain the line's verdict.
    fn is_routine(&self) -> bool {
        matches!(self.reason, Reason::BuiltIn | Reason::Later)
            || (self.verdict() == Verdict::Ask && self.rule().is_some_and(|it| it.rule.widens()))
    }
}

/// The grants in words, such as `network and a git write`. Logins and the SSH key have their
/// own cautions, so they are named only if nothing else is.
fn listed(grants: &Grants) -> String {
    let is_key = |grant: &&Grant| matches!(grant, Grant::Github | Grant::Login(_) | Grant::SshKey);
    let only_keys = grants.iter().all(|grant| is_key(&grant));
    let (removed, others): (Vec<_>, Vec<_>) =
        grants.iter().partition(|grant| matches!(grant, Grant::Remove(_)));
    let mut phrases: Vec<_> =
        others.into_iter().filter(|it| only_keys || !is_key(it)).map(phrase).collect();
    phrases.extend(removal(&removed));
    let last = phrases.pop().unwrap_or_default();
    if phrases.is_empty() { last } else { format!("{} and {last}", phrases.join(", ")) }
}

/// One phrase for all the files that a command removes, since a folder may hold hundreds.
fn removal(grants: &[&Grant]) -> Option<String> {
    let mut text = phrase(grants.first()?);
    for grant in grants.iter().take(MOST_SAID).skip(1) {
        if let Grant::Remove(path) = grant {
            text += &format!(", {path}");
        }
    }
    if grants.len() > MOST_SAID {
        text += &format!(" and {} more", grants.len() - MOST_SAID);
    }
    Some(text + ", which may hold secrets")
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
        Grant::Secret(name, host) => format!("the secret {name} for {host}"),
        Grant::Login(host) => format!("your login for {}", host.host()),
        Grant::Edit(path) => format!("a change to {path}, whose secrets are kept"),
        Grant::Remove(path) => format!("the removal of {path}"),
    }
}
