//! What a client sends to its hook, and what the hook makes of it.

use camino::Utf8PathBuf;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::error::Error;

/// Why the hook is called.
pub(crate) enum Event {
    /// A conversation begins, and the model can be told about pari.
    SessionStart,
    /// A prompt is about to be sent, along with the project's context files.
    Prompt,
    /// The model has called a tool.
    Tool(Box<ToolCall>),
}

impl Event {
    /// Reads the form that most clients share, and that pari's plugins use too.
    pub(crate) fn read(event: Value) -> Result<Self, Error> {
        match event["hook_event_name"].as_str() {
            Some("SessionStart") => Ok(Self::SessionStart),
            Some("UserPromptSubmit" | "BeforeAgent") => Ok(Self::Prompt),
            _ => {
                let call = ToolCall::deserialize(event);
                Ok(Self::Tool(call.map_err(|error| Error::Event(error.to_string()))?.into()))
            }
        }
    }
}

/// One call of a tool.
#[derive(Deserialize)]
pub(crate) struct ToolCall {
    pub(crate) session_id: String,
    /// Where relative paths start. The model may have chosen it.
    pub(crate) cwd: Utf8PathBuf,
    pub(crate) tool_name: String,
    #[serde(deserialize_with = "parse_if_text")]
    pub(crate) tool_input: Value,
    #[serde(default)]
    pub(crate) permission_mode: String,
    #[serde(default)]
    pub(crate) agent_id: Option<String>,
    /// The fields that only this client's adapter reads.
    #[serde(flatten)]
    pub(crate) more: Value,
}

/// Some clients send a tool's arguments as JSON inside a string.
fn parse_if_text<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    let input = Value::deserialize(input)?;
    Ok(input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input))
}

impl ToolCall {
    pub(crate) fn input(&self) -> Result<Input, Error> {
        Input::deserialize(&self.tool_input)
            .map_err(|error| Error::Event(format!("tool_input: {error}")))
    }
}

/// A tool's arguments.
pub(crate) type Input = Map<String, Value>;

/// A string among a tool's arguments. Null and the empty string count as missing.
pub(crate) fn optional<'a>(input: &'a Input, name: &str) -> Result<Option<&'a str>, Error> {
    match input.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.is_empty())),
        Some(_) => Err(Error::Event(format!("`{name}` is not text"))),
    }
}

pub(crate) fn required<'a>(input: &'a Input, name: &str) -> Result<&'a str, Error> {
    optional(input, name)?.ok_or_else(|| Error::Event(format!("`{name}` is missing")))
}

/// Who would see a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// A person at the client's screen. To dismiss the question is to say no.
    Person,
    /// The client does not say. One without a screen dismisses the question by itself.
    Unknown,
    /// Nobody: the client would answer by itself, or end its run.
    Nobody,
}

impl Audience {
    /// For a client that only shows when it runs without a screen.
    pub(crate) fn nobody_if(is_headless: bool) -> Self {
        if is_headless { Self::Nobody } else { Self::Unknown }
    }
}

/// The decision on a tool call.
pub(crate) enum Outcome {
    /// The call is the client's business.
    NoOpinion,
    /// The call is refused, for this reason.
    Deny(String),
    /// The call may go ahead with other arguments.
    Proceed {
        input: Input,
        consent: Consent,
        /// For the model, along with the tool's result.
        advice: Option<String>,
    },
}

/// Whose word a call still needs.
pub(crate) enum Consent {
    /// Nobody's.
    Given,
    /// The user's, to this question in the client's own prompt.
    Ask(String),
    /// That of the client's own mode and rules, as without pari.
    LeftToClient,
}

/// The fields that every client's reply has under some name. Each is missing if it does not apply.
#[derive(Default)]
pub(crate) struct ReplyFields {
    /// `allow`, `ask` or `deny`.
    pub(crate) decision: Option<&'static str>,
    pub(crate) reason: Option<String>,
    pub(crate) input: Option<Input>,
    pub(crate) advice: Option<String>,
}

impl Outcome {
    /// Builds a reply with `format`, and leaves out its null fields. No opinion is an empty object.
    pub(crate) fn reply(self, format: impl FnOnce(ReplyFields) -> Value) -> Value {
        let fields = match self {
            Self::NoOpinion => return json!({}),
            Self::Deny(reason) => {
                ReplyFields { decision: Some("deny"), reason: Some(reason), ..Default::default() }
            }
            Self::Proceed { input, consent, advice } => {
                let (decision, reason) = match consent {
                    Consent::Given => (Some("allow"), None),
                    Consent::Ask(question) => (Some("ask"), Some(question)),
                    Consent::LeftToClient => (None, None),
                };
                ReplyFields { decision, reason, input: Some(input), advice }
            }
        };
        let mut reply = format(fields);
        drop_nulls(&mut reply);
        if let Some(inner) = reply.get_mut("hookSpecificOutput") {
            drop_nulls(inner);
        }
        reply
    }

    /// The reply of a `PreToolUse` hook, which several clients have in common.
    pub(crate) fn pre_tool_use_reply(self) -> Value {
        self.reply(|fields| {
            json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": fields.decision,
                "permissionDecisionReason": fields.reason,
                "updatedInput": fields.input,
                "additionalContext": fields.advice,
            }})
        })
    }

    /// The reply that pari's own plugins read.
    pub(crate) fn plugin_reply(self) -> Value {
        self.reply(|ReplyFields { decision, reason, input, .. }| {
            json!({"decision": decision, "reason": reason, "tool_input": input})
        })
    }
}

fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}

/// The reply of a `SessionStart` hook that adds `text` to the model's context.
pub(crate) fn session_context(text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
}
