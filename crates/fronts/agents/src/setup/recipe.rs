//! What a client needs in its files, and the pieces that several clients' recipes share.

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::edit::Edit;

/// A hook's timeout. It keeps running while a person decides.
pub(crate) const SECONDS_TO_ANSWER: u32 = 3600;

/// The first line of a file that is pari's alone.
pub(crate) const HEADER: &str = "Written by `pari setup`, and removed by its `--remove`.";

/// The MCP tool that answers a served hook. It is not listed, so that no model is offered it.
pub(crate) const SERVED_TOOL: &str = "decide";

/// The variable that lists more tools to leave to the client, with commas between.
pub(crate) const CLIENT_TOOLS_VARIABLE: &str = "PARI_CLIENT_TOOLS";

/// A client's files, and what each needs. The one with the hook comes last.
pub(crate) type Recipe = Vec<(Utf8PathBuf, Content)>;

/// What a client needs in one of its files.
pub(crate) enum Content {
    /// The file is pari's alone.
    Whole(String),
    /// The file is the user's.
    Edits(Vec<Edit>),
}

/// A hook that is a call to pari's server, as only that can show pari's own choices.
pub(crate) fn served_hook(input: Value) -> Value {
    json!({
        "type": "mcp_tool",
        "server": "pari",
        "tool": SERVED_TOOL,
        "input": input,
        "timeout": SECONDS_TO_ANSWER,
        "onFailure": "block",
    })
}

/// A group with a served hook for tool calls, which is sent the usual fields and `more`.
pub(crate) fn served_tool_hook(matcher: &str, more: &[&str]) -> Value {
    let usual = ["session_id", "cwd", "tool_name", "tool_input"];
    let input = usual.iter().chain(more).map(|name| (*name, format!("${{{name}}}"))).collect();
    json!({"matcher": matcher, "hooks": [served_hook(input)]})
}

/// Whether an entry among a client's MCP servers is the one that answers pari's hook.
pub(crate) fn is_hook_server(server: &Value) -> bool {
    server["args"][0] == "hook"
}
