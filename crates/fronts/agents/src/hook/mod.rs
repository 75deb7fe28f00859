//! Answering a client before each of its tool calls.

mod context;
mod files;
mod own;
mod reply;
mod search;
mod shell;
mod tools;
mod unknown;

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::{Answer, Asker, Engine, Options, Project, Question, Surroundings};
use pari_grant::normalize;
use pari_mcp::{Call, Fault, Reply, Service};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::client::named_folder;
use crate::{Client, Error};
use reply::Outcome;
pub(crate) use shell::{binary, wrapper};
pub use shell::{leave_bookmark, shown};
use tools::Tool;
pub(crate) use unknown::LEFT_ALONE;

/// What the served hook is called. It is not listed, so that no model is offered it.
pub(crate) const TOOL: &str = "decide";

/// One client's hook. As a [`Service`] it can ask with pari's own choices.
pub struct Hook {
    /// Whose calls these are.
    pub client: Client,
    /// Those that the client started the hook in.
    pub surroundings: Surroundings,
    /// For every call.
    pub options: Options,
    /// The project, in place of the folder that the client was started in.
    pub project: Option<Utf8PathBuf>,
    /// The log's folder.
    pub session_dir: Option<Utf8PathBuf>,
}

/// A tool call. The clients agree on these names, and OpenCode's plugin uses them too.
#[derive(Deserialize)]
struct Event {
    session_id: String,
    /// Where relative paths start. The model may have chosen it.
    cwd: Utf8PathBuf,
    tool_name: String,
    #[serde(deserialize_with = "unquoted")]
    tool_input: Value,
    #[serde(default)]
    permission_mode: String,
    #[serde(default)]
    agent_id: Option<String>,
    /// From OpenCode's plugin, as such a tool's name does not say so there.
    #[serde(default)]
    is_mcp: bool,
}

/// Claude Code gives a served hook the arguments as JSON in a text.
fn unquoted<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    let input = Value::deserialize(input)?;
    Ok(input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input))
}

/// A tool's arguments.
type Input = Map<String, Value>;

impl Hook {
    /// The reply to an event, in the client's format. A question is left to the client's own
    /// prompt. After an error, the call has to be blocked.
    pub fn answer(&self, event: &[u8]) -> Result<String, Error> {
        let unknown = |error: serde_json::Error| Error::Event(error.to_string());
        let event: Value = serde_json::from_slice(event).map_err(unknown)?;
        if is_prompt(&event) {
            return Ok(self.answer_prompt());
        }
        let event = serde_json::from_value(event).map_err(unknown)?;
        let outcome = match self.judge(&event, None) {
            Err(error) if is_refusal(&error) => Outcome::refusal(&error),
            outcome => outcome?,
        };
        Ok(outcome.reply(self.client, &event))
    }

    /// Holds a prompt back if the context that goes along with it has a secret.
    fn answer_prompt(&self) -> String {
        let checked = self.engine("").and_then(|engine| {
            let (project, user) = (engine.project(), self.client.user_folder(&self.surroundings)?);
            // Gemini lets the model write its user's file, and may be told to work in `/tmp` too.
            let tmp = (self.client == Client::Gemini).then(|| project.private_tmp()).transpose()?;
            let more = tmp.iter().flat_map(|tmp| [tmp.as_path(), &user]);
            self.check_context(&engine, [project.root()].into_iter().chain(more))
        });
        match checked {
            // No command has run in such a folder.
            Ok(()) | Err(Error::Engine(pari_engine::Error::NotAProject(..))) => "{}".to_owned(),
            Err(error) => reply::held_prompt(self.client, &error),
        }
    }

    fn judge(&self, event: &Event, asker: Option<&mut dyn Asker>) -> Result<Outcome, Error> {
        if !event.cwd.is_absolute() {
            return Err(Error::Event("cwd is not an absolute path".to_owned()));
        }
        let tool = tools::find(self.client, &event.tool_name);
        let can_ask = match self.client {
            Client::Claude | Client::Gemini => true,
            Client::Codex => false,
            Client::OpenCode => matches!(tool, Some(Tool::Shell(_))),
        };
        let mut prompt = OwnPrompt { can_ask, question: None };
        let asks_later = asker.is_none() && can_ask;
        let asker = asker.unwrap_or(&mut prompt);
        let input = || {
            Input::deserialize(&event.tool_input)
                .map_err(|error| Error::Event(format!("tool_input: {error}")))
        };
        let (input, advice) = match tool {
            Some(Tool::ClientsOwn) => return Ok(Outcome::NoOpinion),
            // `Monitor` may open a socket instead.
            Some(_) if event.tool_name == "Monitor" && !input()?.contains_key("command") => {
                return Ok(Outcome::NoOpinion);
            }
            Some(Tool::Shell(shell)) => (self.wrap(event, *shell, input()?, asker)?, None),
            Some(Tool::Files(files)) => {
                match self.hold(event, *files, input()?, asker, asks_later)? {
                    files::Held::ClientsOwn => return Ok(Outcome::NoOpinion),
                    files::Held::Input(input, advice) => (input, advice),
                }
            }
            Some(Tool::Unjudgeable) => {
                let name = &event.tool_name;
                return Err(Error::Unjudgeable(format!("pari cannot judge {name}; use the shell")));
            }
            None => {
                self.vet(event, asker)?;
                if prompt.question.is_none() {
                    return Ok(Outcome::NoOpinion);
                }
                (input()?, None)
            }
        };
        Ok(Outcome::Proceed { input, question: prompt.question, advice })
    }

    /// Where a tool's path leads, by its text alone.
    fn absolute(&self, event: &Event, path: &str) -> Result<Utf8PathBuf, Error> {
        Ok(normalize(&match Utf8Path::new(path).strip_prefix("~") {
            Ok(rest) => self.surroundings.home()?.join(rest),
            Err(_) => event.cwd.join(path),
        }))
    }

    /// The rules as they are now. The project never comes from the event.
    fn engine(&self, conversation: &str) -> Result<Engine, Error> {
        let variable = match self.client {
            Client::Claude => Some("CLAUDE_PROJECT_DIR"),
            Client::Gemini => Some("GEMINI_PROJECT_DIR"),
            Client::Codex | Client::OpenCode => None,
        };
        let started_in = variable.and_then(|name| named_folder(&self.surroundings, name));
        // Not the work tree around it: the client reads its settings from this very folder.
        let root = self.project.clone().or(started_in).unwrap_or(self.surroundings.folder.clone());
        let project =
            Project::find(self.surroundings.clone(), Some(&root), self.session_dir.as_deref())?;

        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let conversation: String = conversation.chars().take(48).map(plain).collect();
        let session = format!("{}-{conversation}", self.client).parse().ok();
        let engine = Engine::new(project.into(), Options { session, ..self.options.clone() })?;
        engine.credit_announced_writes();
        Ok(engine)
    }
}

impl Service for Hook {
    fn call(&self, tool: &str, event: Value, mut call: &Call<'_>) -> Result<Reply, Fault> {
        if is_prompt(&event) {
            return Ok(Reply { text: self.answer_prompt(), is_error: false });
        }
        let event = Event::deserialize(event).ok().filter(|_| tool == TOOL);
        let event = event.ok_or_else(|| Fault::invalid("this server only answers pari's hook"))?;
        let outcome =
            self.judge(&event, Some(&mut call)).unwrap_or_else(|it| Outcome::refusal(&it));
        Ok(Reply { text: outcome.reply(self.client, &event), is_error: false })
    }
}

/// Keeps a question for the client's own prompt, which decides whether the call goes ahead.
struct OwnPrompt {
    can_ask: bool,
    question: Option<Question>,
}

impl Asker for OwnPrompt {
    fn ask(&mut self, question: &Question) -> Answer {
        if !self.can_ask {
            return Answer::Nobody;
        }
        // That prompt has only yes and no.
        self.question = Some(Question { rules: None, changes: Vec::new(), ..question.clone() });
        Answer::Once
    }
}

fn is_prompt(event: &Value) -> bool {
    ["UserPromptSubmit", "BeforeAgent"].iter().any(|name| event["hook_event_name"] == *name)
}

fn is_refusal(error: &Error) -> bool {
    use pari_engine::Error::{Refused, Syntax};
    matches!(error, Error::Unjudgeable(_) | Error::Engine(Refused(_) | Syntax(_)))
}

/// A text among a tool's arguments. Null and the empty text are none.
fn text<'a>(input: &'a Input, name: &str) -> Result<Option<&'a str>, Error> {
    match input.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.is_empty())),
        Some(_) => Err(Error::Event(format!("`{name}` is not text"))),
    }
}

fn required<'a>(input: &'a Input, name: &str) -> Result<&'a str, Error> {
    text(input, name)?.ok_or_else(|| Error::Event(format!("`{name}` is missing")))
}
