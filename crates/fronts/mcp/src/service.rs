//! What a server offers, apart from how it travels.

use serde_json::Value;

use crate::call::Call;
use crate::wire::Fault;

/// What a model is told about pari, once, at the start of a conversation.
pub const INTRODUCTION: &str = "\
Shell commands run in pari's sandbox. They can change the project and /tmp, and download packages; \
secrets and the rest of the machine are out of reach.
If a command needs more, ask the user for it on the line: `pari need network -- COMMAND`. Other \
grants are `net HOST`, `git-write`, `read PATH`, `write PATH` and `env NAME`.
Changes to the project's files can be undone: `pari diff` shows the last one, and `pari undo` asks \
the user to take it back.
A refusal names the rule that would allow the call. Pass that on to the user, do not work around \
it, and go on with what you can do.";

/// What a server offers.
pub trait Service: Sync {
    /// What the model is told about the server.
    fn instructions(&self) -> Option<String> {
        None
    }

    /// The tools that are listed, as the protocol describes them.
    fn tools(&self) -> Vec<Value> {
        Vec::new()
    }

    /// Runs a tool, on a thread of its own.
    fn call(&self, tool: &str, arguments: Value, call: &Call<'_>) -> Result<Reply, Fault>;

    /// The resources that are listed, as the protocol describes them.
    fn resources(&self) -> Result<Vec<Value>, Fault> {
        Ok(Vec::new())
    }

    /// The text of a listed resource.
    fn read(&self, uri: &str) -> Result<String, Fault> {
        Err(Fault::invalid(format!("there is no resource {uri:?}")))
    }
}

/// Why a tool did not do its work. The model only gets to read it.
pub(crate) type Failure = Box<dyn std::error::Error>;

/// What a tool has to say.
pub struct Reply {
    /// For the model.
    pub text: String,
    /// Whether the tool was refused, or failed.
    pub is_error: bool,
}
