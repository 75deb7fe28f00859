//! One outcome, in each client's words.

use pari_engine::Question;
use serde_json::{Value, json};

use super::{Event, Input};
use crate::{Client, Error};

pub(super) enum Outcome {
    /// The call is the client's business.
    NoOpinion,
    Deny(String),
    /// With these arguments, and only if the client's user says yes to the question.
    Proceed {
        input: Input,
        question: Option<Question>,
        /// For the model, along with the tool's result.
        advice: Option<String>,
    },
}

impl Outcome {
    pub(super) fn refusal(error: &Error) -> Self {
        Self::Deny(spelt(error))
    }

    pub(super) fn reply(self, client: Client, event: &Event) -> String {
        let (decision, reason, input, advice) = match self {
            Self::NoOpinion => return "{}".to_owned(),
            Self::Deny(reason) => ("deny", Some(reason), None, None),
            Self::Proceed { input, question: Some(question), advice } => {
                ("ask", Some(format!("pari: {question}")), Some(input), advice)
            }
            Self::Proceed { input, question: None, advice } => ("allow", None, Some(input), advice),
        };
        // An allow would let Claude Code act while it is only to plan.
        let decision =
            Some(decision).filter(|it| (*it, &*event.permission_mode) != ("allow", "plan"));
        let mut reply = match client {
            Client::Claude | Client::Codex => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": decision.or((client == Client::Codex).then_some("allow")),
                "permissionDecisionReason": reason,
                "updatedInput": input,
                "additionalContext": advice,
            }}),
            Client::Gemini => json!({
                "decision": decision,
                "reason": reason,
                // Its prompt shows this, and not the reason.
                "systemMessage": reason.as_ref().filter(|_| decision == Some("ask")),
                "hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input},
            }),
            Client::OpenCode => {
                json!({"decision": decision, "reason": reason, "tool_input": input})
            }
        };
        drop_nulls(&mut reply);
        reply.get_mut("hookSpecificOutput").into_iter().for_each(drop_nulls);
        reply.to_string()
    }
}

/// The client keeps what it has read.
pub(super) fn held_prompt(client: Client, error: &Error) -> String {
    let reason = format!("{}\nthen start {client} again", spelt(error));
    json!({"decision": "block", "reason": reason}).to_string()
}

fn spelt(error: &Error) -> String {
    let lines: Vec<_> = error.to_string().lines().map(pari_grant::escaped).collect();
    format!("pari: {}", lines.join("\n"))
}

fn drop_nulls(object: &mut Value) {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
}
