//! What each client needs in its files. The one with the hook comes last.

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::edit::{Edit, Kind};
use super::seat::{CLAUDES_PROMPT_HOOK, Place, Seat};
use super::{Document, Want};
use crate::client::named_folder;
use crate::hook::{LEFT_ALONE, TOOL, wrapper};
use crate::{Client, Error};

/// It keeps running while a person decides.
const SECONDS_TO_ANSWER: u32 = 3600;

/// That of the policy which allows wrapped commands.
pub(crate) const GEMINI_PRIORITY: u64 = 100;

const HEADER: &str = "Written by `pari setup`, and removed by its `--remove`.";

type Recipe = Vec<(Utf8PathBuf, Want)>;

pub(super) fn of(client: Client, surroundings: &Surroundings) -> Result<Recipe, Error> {
    let binary = crate::hook::binary(surroundings)?;
    let folder = client.user_folder(surroundings)?;
    // Each project's private `/tmp` is in there.
    let projects = surroundings.pari_home()?.join("projects");
    Ok(match client {
        Client::Claude => {
            let beside = named_folder(surroundings, "CLAUDE_CONFIG_DIR");
            claude(binary, &folder, &beside.unwrap_or(surroundings.home()?))?
        }
        Client::Codex => codex(binary, &folder, &projects)?,
        Client::Gemini => gemini(binary, &folder)?,
        Client::OpenCode => {
            let settings = json!({"pari": binary, "projects": projects});
            let code = include_str!("opencode.js");
            let text = format!("// {HEADER}\nconst {{ pari, projects }} = {settings}\n{code}");
            vec![(folder.join("plugins/pari.js"), Want::Whole(text))]
        }
    })
}

/// A hook that is a call to pari's server, as only that can show pari's own choices.
fn served(input: Value) -> Value {
    json!({
        "type": "mcp_tool",
        "server": "pari",
        "tool": TOOL,
        "input": input,
        "timeout": SECONDS_TO_ANSWER,
        "onFailure": "block",
    })
}

fn tool_hook(matcher: &str, fields: &[&str]) -> Value {
    let always = ["session_id", "cwd", "tool_name", "tool_input"];
    let input = always.iter().chain(fields).map(|it| (*it, format!("${{{it}}}"))).collect();
    json!({"matcher": matcher, "hooks": [served(input)]})
}

fn is_our_server(server: &Value) -> bool {
    server["args"][0] == "hook"
}

fn claude(binary: &str, folder: &Utf8Path, beside: &Utf8Path) -> Result<Recipe, Error> {
    let server = json!({"type": "stdio", "command": binary, "args": ["hook", "claude", "--serve"]});
    let is_wrapper = |it: &Value| it.as_str().is_some_and(|it| it.ends_with(" run --ticket *"));
    let command = format!("{}{CLAUDES_PROMPT_HOOK}", pari_bash::quote(binary));
    let on_prompt =
        json!({"hooks": [{"type": "command", "command": command, "onFailure": "block"}]});
    let mut settings = vec![
        Edit::new(&["disableAllHooks"], Kind::Default, false),
        // Bubblewrap cannot start inside Claude Code's own sandbox.
        Edit::new(
            &["sandbox", "excludedCommands"],
            Kind::Member(is_wrapper),
            format!("{} *", wrapper(binary)),
        ),
    ];
    let file = folder.join("settings.json");
    let on_tool = tool_hook("*", &["permission_mode", "agent_id"]);
    settings.extend(Seat::find(&file, "UserPromptSubmit")?.edits(&on_prompt));
    settings.extend(Seat::find(&file, "PreToolUse")?.edits(&on_tool));
    let server = Edit::new(&["mcpServers", "pari"], Kind::Own(is_our_server), server);
    Ok(vec![
        (beside.join(".claude.json"), Want::Edits(vec![server])),
        (file, Want::Edits(settings)),
    ])
}

fn codex(binary: &str, folder: &Utf8Path, projects: &Utf8Path) -> Result<Recipe, Error> {
    let server = json!({
        "command": binary,
        "args": ["hook", "codex", "--serve"],
        "env_vars": ["PARI_HOME", LEFT_ALONE],
        "required": true,
        "tool_timeout_sec": SECONDS_TO_ANSWER,
    });
    let is_projects = |it: &Value| it.as_str().is_some_and(|it| it.ends_with("/projects/."));
    let mut config = vec![
        Edit::new(&["features", "hooks"], Kind::Default, true),
        Edit::new(&["mcp_servers", "pari"], Kind::Own(is_our_server), server),
        Edit::new(
            &["sandbox_workspace_write", "writable_roots"],
            Kind::Member(is_projects),
            format!("{projects}/."),
        ),
    ];
    let on_prompt = json!({"hooks": [served(json!({"hook_event_name": "UserPromptSubmit"}))]});
    let mut hooks = Vec::new();
    for (event, spelt, hook) in [
        ("UserPromptSubmit", "user_prompt_submit", on_prompt),
        ("PreToolUse", "pre_tool_use", tool_hook(".*", &[])),
    ] {
        let seat = Seat::find(&folder.join("hooks.json"), event)?;
        config.extend(reviews(folder, &seat, spelt, &hook)?);
        hooks.extend(seat.edits(&hook));
    }
    // What such a rule allows runs outside Codex's own sandbox, and without its prompt.
    let pattern = json!([binary, "run", "--ticket"]);
    let rule = format!("# {HEADER}\nprefix_rule(pattern={pattern}, decision=\"allow\")\n");
    Ok(vec![
        (folder.join("rules/pari.rules"), Want::Whole(rule)),
        (folder.join("config.toml"), Want::Edits(config)),
        (folder.join("hooks.json"), Want::Edits(hooks)),
    ])
}

/// Codex skips a hook, silently, until the user has reviewed it, as here they just have. It knows
/// a hook by its place, and those after pari's move up when that goes.
fn reviews(folder: &Utf8Path, seat: &Seat, spelt: &str, hook: &Value) -> Result<Vec<Edit>, Error> {
    let file = folder.join("hooks.json");
    let states = &Document::load(&folder.join("config.toml"))?["hooks"]["state"];
    let name = |(group, member): Place| format!("{file}:{spelt}:{group}:{member}");

    let mut identity = hook.clone();
    identity["event_name"] = spelt.into();
    identity.sort_all_objects();
    let review =
        json!({"trusted_hash": format!("sha256:{:x}", Sha256::digest(identity.to_string()))});
    let own =
        Edit::new(&["hooks", "state", &name(seat.place)], Kind::Own(Value::is_object), review);
    let reviewed = seat.moves().filter(|&(from, _)| !states[name(from)].is_null());
    let renamed = reviewed
        .map(|(from, to)| Edit::new(&["hooks", "state", &name(from)], Kind::Rename, name(to)));
    Ok([own].into_iter().chain(renamed).collect())
}

fn gemini(binary: &str, folder: &Utf8Path) -> Result<Recipe, Error> {
    let policy = format!(
        "# {HEADER}\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\n\
         decision = \"allow\"\npriority = {GEMINI_PRIORITY}\nallowRedirection = true\n",
        json!(wrapper(binary))
    );
    // Gemini lets a call through if its hook crashes or times out.
    let command = format!(
        "{} hook gemini || {{ echo 'pari: this call is blocked' >&2; exit 2; }}",
        pari_bash::quote(binary)
    );
    let hook = json!({"matcher": ".*", "hooks": [
        {"type": "command", "name": "pari", "command": command, "timeout": SECONDS_TO_ANSWER * 1000},
    ]});
    let mut settings = vec![
        Edit::new(&["hooksConfig", "enabled"], Kind::Default, true),
        Edit::new(&["security", "toolSandboxing"], Kind::Default, false),
        Edit::new(&["tools", "sandbox"], Kind::Default, false),
        // A command can write the project's `.env`, and the hook would inherit what it sets.
        Edit::new(&["advanced", "ignoreLocalEnv"], Kind::Override, true),
    ];
    let file = folder.join("settings.json");
    settings.extend(Seat::find(&file, "BeforeAgent")?.edits(&json!({"hooks": hook["hooks"]})));
    settings.extend(Seat::find(&file, "BeforeTool")?.edits(&hook));
    Ok(vec![
        (folder.join("policies/pari.toml"), Want::Whole(policy)),
        (file, Want::Edits(settings)),
    ])
}
