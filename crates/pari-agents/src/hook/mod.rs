//! Answering a client before each of its tool calls.

mod files;
mod own;
mod reply;
mod shell;
mod tools;

use camino::Utf8PathBuf;
use pari_engine::{Answer, Asker, Engine, Options, Project, Question, Surroundings};
use pari_mcp::{Call, Fault, Reply, Service};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::named_folder;
use crate::{Client, Error};
use reply::Outcome;
pub(crate) use shell::{binary, wrapper};
pub use shell::{leave_bookmark, shown};
use tools::Tool;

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
    tool_input: Value,
    #[serde(default)]
    permission_mode: String,
    #[serde(default)]
    agent_id: Option<String>,
}

/// A tool's arguments.
type Input = Map<String, Value>;

impl Hook {
    /// The reply to an event, in the client's format. A question is left to the client's own
    /// prompt. After an error, the call has to be blocked.
    pub fn answer(&self, event: &[u8]) -> Result<String, Error> {
        let event = serde_json::from_slice(event).map_err(|it| Error::Event(it.to_string()))?;
        let outcome = match self.judge(&event, None) {
            Err(error) if is_refusal(&error) => Outcome::refusal(&error),
            outcome => outcome?,
        };
        Ok(outcome.reply(self.client, &event))
    }

    fn judge(&self, event: &Event, asker: Option<&mut dyn Asker>) -> Result<Outcome, Error> {
        let Some(tool) = tools::find(self.client, &event.tool_name) else {
            return Ok(Outcome::NoOpinion);
        };
        let input: Input = match &event.tool_input {
            Value::String(text) => serde_json::from_str(text),
            input => Input::deserialize(input),
        }
        .map_err(|error| Error::Event(format!("tool_input: {error}")))?;
        if !event.cwd.is_absolute() {
            return Err(Error::Event("cwd is not an absolute path".to_owned()));
        }
        let mut prompt = OwnPrompt { can_ask: self.client != Client::Codex, question: None };
        let is_served = asker.is_some();
        let asker = asker.unwrap_or(&mut prompt);
        let input = match tool {
            // `Monitor` may open a socket instead.
            Tool::Shell(_) if event.tool_name == "Monitor" && !input.contains_key("command") => {
                return Ok(Outcome::NoOpinion);
            }
            Tool::Shell(shell) => self.wrap(event, *shell, input, asker)?,
            Tool::Files(files) => match self.hold(event, *files, input, asker, is_served)? {
                files::Held::ClientsOwn => return Ok(Outcome::NoOpinion),
                files::Held::Input(input) => input,
            },
            Tool::Unjudgeable => {
                let name = &event.tool_name;
                return Err(Error::Unjudgeable(format!("pari cannot judge {name}; use the shell")));
            }
        };
        Ok(Outcome::Proceed { input, question: prompt.question })
    }

    /// The rules as they are now. The project never comes from the event.
    fn engine(&self, event: &Event) -> Result<Engine, Error> {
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
        let conversation: String = event.session_id.chars().take(48).map(plain).collect();
        let session = format!("{}-{conversation}", self.client).parse().ok();
        Ok(Engine::new(project.into(), Options { session, ..self.options.clone() })?)
    }
}

impl Service for Hook {
    fn call(&self, tool: &str, event: Value, mut call: &Call<'_>) -> Result<Reply, Fault> {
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
