//! From a client's event to the reply.

use pari_engine::{Access, Answer, Engine, Question};
use pari_grant::escaped;
use pari_mcp::{Call, Fault, Reply, Service};
use serde_json::{Value, json};

use super::asker::{ClientAsker, Route};
use super::request::{Hook, Request};
use super::{context, fetch, files, shell, unknown};
use crate::error::Error;
use crate::event::{Consent, Event, Outcome, ToolCall};
use crate::host::Host;
use crate::setup::recipe::SERVED_TOOL;
use crate::tool::{Shell, Tool};

impl Hook {
    /// The reply to an event, in the client's format. A question is left to the client's own
    /// prompt. After an error, the call has to be blocked.
    pub fn answer(&self, event: &[u8]) -> Result<String, Error> {
        let event = pari_mcp::parse_json(event).map_err(|error| Error::Event(error.to_string()))?;
        self.reply(event, None).map(|reply| reply.to_string())
    }

    fn reply(&self, event: Value, served: Option<&Call<'_>>) -> Result<Value, Error> {
        let adapter = self.client.adapter();
        let mut host = self.client.host(&self.surroundings)?;
        if let Some(launched) = &self.launched {
            host = host.with_arguments(&launched.arguments);
        }
        Ok(match adapter.event(event)? {
            Event::SessionStart => adapter.introduction(pari_mcp::INTRODUCTION),
            Event::Prompt => self.check_prompt(&host),
            Event::Tool(call) => match self.judge(&host, &call, served) {
                Err(error) if is_refusal(&error) => adapter.reply(Outcome::Deny(reason(&error))),
                outcome => adapter.reply(outcome?),
            },
        })
    }

    /// Holds a prompt back if the context that goes along with it has a secret.
    fn check_prompt(&self, host: &Host<'_>) -> Value {
        let checked = self.find_project(host).and_then(|project| {
            let mut folders = vec![project.root().to_owned()];
            folders.extend(self.client.adapter().context_folders(host, &project)?);
            let engine = Engine::new(project, self.options.clone())?;
            context::check(self.client, host, &engine, folders.iter().map(AsRef::as_ref))
        });
        match checked {
            // No command has run in a folder that cannot be a project.
            Ok(()) | Err(Error::Engine(pari_engine::Error::NotAProject(..))) => json!({}),
            // The client keeps what it has read.
            Err(error) => {
                let reason = format!("{}\nthen start {} again", reason(&error), self.client);
                json!({"decision": "block", "reason": reason})
            }
        }
    }

    fn judge(
        &self,
        host: &Host<'_>,
        call: &ToolCall,
        served: Option<&Call<'_>>,
    ) -> Result<Outcome, Error> {
        if !call.cwd.is_absolute() {
            return Err(Error::Event("cwd is not an absolute path".to_owned()));
        }
        let adapter = self.client.adapter();
        let request = Request { hook: self, adapter, host, call };
        let known = adapter.tools().iter().find(|(name, _)| *name == call.tool_name);
        let tool = known.map(|(_, tool)| tool);
        let route = match served {
            _ if let Some(launched) = &self.launched => Route::Launcher(launched),
            Some(served) => Route::Elicitation(served),
            None if adapter.has_own_prompt(tool) => Route::OwnPrompt,
            None => Route::Nowhere,
        };
        let audience = || adapter.audience(host, call);
        let mut asker = ClientAsker::new(route, &audience);
        log::debug!("{} calls {}", self.client, call.tool_name);

        let mut advice = None;
        let mut consent = Consent::Given;
        let input = match tool.copied() {
            Some(Tool::Harmless) => return Ok(Outcome::NoOpinion),
            Some(Tool::Unjudgeable) => {
                let name = &call.tool_name;
                return Err(Error::Refused(format!("pari cannot judge {name}; use the shell")));
            }
            Some(Tool::Shell(Shell::Watching)) if !call.input()?.contains_key("command") => {
                return fetch::check(&request, &call.tool_input).map(|()| Outcome::NoOpinion);
            }
            Some(Tool::Fetch(argument)) => {
                let urls = &call.tool_input[argument];
                return fetch::check(&request, urls).map(|()| Outcome::NoOpinion);
            }
            Some(Tool::Shell(tool)) => shell::wrap(&request, tool, &mut asker)?,
            Some(Tool::Files(tool)) => {
                let Some(checked) = files::check(&request, tool, &mut asker)? else {
                    return Ok(Outcome::NoOpinion);
                };
                // A yes to pari's question is no way out of a mode that only plans.
                let is_planning = call.permission_mode == "plan" && tool.access() == Access::Write;
                let has_consent = asker.has_consent && !is_planning;
                if !has_consent && !adapter.is_preapproved(call, tool.access()) {
                    consent = Consent::LeftToClient;
                }
                advice = checked.advice;
                checked.input
            }
            None => {
                unknown::check(&request, &mut asker)?;
                if asker.deferred.is_none() {
                    return Ok(Outcome::NoOpinion);
                }
                call.input()?
            }
        };
        if let Some(question) = asker.deferred {
            consent = Consent::Ask(yes_or_no(&request, question)?);
        }
        Ok(Outcome::Proceed { input, consent, advice })
    }
}

impl Service for Hook {
    fn instructions(&self) -> Option<String> {
        Some(pari_mcp::INTRODUCTION.to_owned())
    }

    fn call(&self, tool: &str, event: Value, call: &Call<'_>) -> Result<Reply, Fault> {
        if tool != SERVED_TOOL {
            return Err(Fault::invalid("this server only answers pari's hook"));
        }
        let reply = match self.reply(event, Some(call)) {
            Ok(reply) => reply,
            Err(error) => self.client.adapter().reply(Outcome::Deny(reason(&error))),
        };
        Ok(Reply { text: reply.to_string(), is_error: false })
    }
}

/// A question for a prompt that has only yes and no, with the command that ends the asking.
fn yes_or_no(request: &Request<'_>, mut question: Question) -> Result<String, Error> {
    let rules = question.rules.take().unwrap_or_default();
    question.changes.clear();
    let mut text = format!("pari: {question}");
    if !rules.is_empty() {
        text += &how_to_allow(&request.hook.find_project(request.host)?.pari(), &rules);
    }
    Ok(text)
}

fn how_to_allow(pari: &str, rules: &[pari_rules::Rule]) -> String {
    let mut text = String::new();
    for rule in rules {
        let rule = escaped(&pari_bash::quote(&rule.to_string()));
        text += &format!("\n  to allow it from now on, the user can run: {pari} rules add {rule}");
    }
    text
}

/// Whether the error is a decision on the call, and not a fault.
fn is_refusal(error: &Error) -> bool {
    use pari_engine::Error::{Refused, Syntax};
    matches!(error, Error::Refused(_) | Error::Engine(Refused(_) | Syntax(_)))
}

/// The error as the model and the user read it.
fn reason(error: &Error) -> String {
    let lines: Vec<_> = error.to_string().lines().map(escaped).collect();
    let mut reason = format!("pari: {}", lines.join("\n"));
    // On a terminal the user has just seen the rule. Here the model has to be able to name it.
    if let Error::Engine(pari_engine::Error::Refused(refusal)) = error
        && refusal.answer == Some(Answer::No)
    {
        reason += &how_to_allow(&refusal.pari, &refusal.rules);
    }
    reason
}
