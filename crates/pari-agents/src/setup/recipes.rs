//! What each client needs in its files. The one with the hook comes last.

use camino::{Utf8Path, Utf8PathBuf};
use pari_engine::Surroundings;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::edit::{Edit, Kind, position};
use super::{Document, Want};
use crate::client::named_folder;
use crate::hook::{LEFT_ALONE, TOOL, wrapper};
use crate::{Client, Error};

/// It keeps running while a person decides.
const SECONDS_TO_ANSWER: u32 = 3600;

const HEADER: &str = "Written by `pari setup`, and removed by its `--remove`.";

/// How that command ends. The server may not be up yet when the first prompt is sent.
const CLAUDES_PROMPT_HOOK: &str = " hook claude # checks context files";

type Recipe = Vec<(Utf8PathBuf, Want)>;

pub(super) fn of(client: Client, surroundings: &Surroundings) -> Result<Recipe, Error> {
    let binary = crate::hook::binary(surroundings)?;
    let folder = client.user_folder(surroundings)?;
    // Each project's private `/tmp` is in there.
    let projects = surroundings.pari_home()?.join("projects");
    Ok(match client {
        Client::Claude => {
            let beside = named_folder(surroundings, "CLAUDE_CONFIG_DIR");
            claude(binary, &folder, &beside.unwrap_or(surroundings.home()?))
        }
        Client::Codex => codex(binary, &folder, &projects)?,
        Client::Gemini => gemini(binary, &folder),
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

fn is_our_hook(group: &Value) -> bool {
    let is_ours = |hook: &Value| {
        hook["server"] == "pari"
            || hook["name"] == "pari"
            || hook["command"].as_str().is_some_and(|it| it.ends_with(CLAUDES_PROMPT_HOOK))
    };
    group["hooks"].as_array().is_some_and(|hooks| matches!(&hooks[..], [hook] if is_ours(hook)))
}

fn is_our_server(server: &Value) -> bool {
    server["args"][0] == "hook"
}

fn claude(binary: &str, folder: &Utf8Path, beside: &Utf8Path) -> Recipe {
    let server = json!({"type": "stdio", "command": binary, "args": ["hook", "claude", "--serve"]});
    let is_wrapper = |it: &Value| it.as_str().is_some_and(|it| it.ends_with(" run --ticket *"));
    let command = format!("{}{CLAUDES_PROMPT_HOOK}", pari_bash::quote(binary));
    let on_prompt =
        json!({"hooks": [{"type": "command", "command": command, "onFailure": "block"}]});
    let settings = vec![
        Edit::new(&["disableAllHooks"], Kind::Default, false),
        // Bubblewrap cannot start inside Claude Code's own sandbox.
        Edit::new(
            &["sandbox", "excludedCommands"],
            Kind::Member(is_wrapper),
            format!("{} *", wrapper(binary)),
        ),
        Edit::new(&["hooks", "UserPromptSubmit"], Kind::Member(is_our_hook), on_prompt),
        Edit::new(
            &["hooks", "PreToolUse"],
            Kind::Member(is_our_hook),
            tool_hook("*", &["permission_mode", "agent_id"]),
        ),
    ];
    vec![
        (
            beside.join(".claude.json"),
            Want::Edits(vec![Edit::new(&["mcpServers", "pari"], Kind::Own(is_our_server), server)]),
        ),
        (folder.join("settings.json"), Want::Edits(settings)),
    ]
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
    for (event, hook) in [
        (("UserPromptSubmit", "user_prompt_submit"), on_prompt),
        (("PreToolUse", "pre_tool_use"), tool_hook(".*", &[])),
    ] {
        config.extend(reviews(folder, event, &hook)?);
        hooks.push(Edit::new(&["hooks", event.0], Kind::Member(is_our_hook), hook));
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
fn reviews(
    folder: &Utf8Path,
    (event, spelt): (&str, &str),
    hook: &Value,
) -> Result<Vec<Edit>, Error> {
    let file = folder.join("hooks.json");
    let groups = &Document::load(&file)?["hooks"][event];
    let states = &Document::load(&folder.join("config.toml"))?["hooks"]["state"];
    let index = position(groups, is_our_hook).or(groups.as_array().map(Vec::len)).unwrap_or(0);
    let place = |group: usize, member: usize| format!("{file}:{spelt}:{group}:{member}");

    let mut identity = hook.clone();
    identity["event_name"] = spelt.into();
    identity.sort_all_objects();
    let review =
        json!({"trusted_hash": format!("sha256:{:x}", Sha256::digest(identity.to_string()))});
    let own = Edit::new(&["hooks", "state", &place(index, 0)], Kind::Own(Value::is_object), review);
    let mut edits = vec![own];
    for (group, later) in groups.as_array().into_iter().flatten().enumerate().skip(index + 1) {
        let members = 0..later["hooks"].as_array().map_or(0, Vec::len);
        for member in members.filter(|&member| !states[place(group, member)].is_null()) {
            let key = ["hooks", "state", &place(group, member)];
            edits.push(Edit::new(&key, Kind::Rename, place(group - 1, member)));
        }
    }
    Ok(edits)
}

fn gemini(binary: &str, folder: &Utf8Path) -> Recipe {
    let policy = format!(
        "# {HEADER}\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\n\
         decision = \"allow\"\npriority = 100\nallowRedirection = true\n",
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
    let settings = vec![
        Edit::new(&["hooksConfig", "enabled"], Kind::Default, true),
        Edit::new(&["security", "toolSandboxing"], Kind::Default, false),
        Edit::new(&["tools", "sandbox"], Kind::Default, false),
        // A command can write the project's `.env`, and the hook would inherit what it sets.
        Edit::new(&["advanced", "ignoreLocalEnv"], Kind::Override, true),
        Edit::new(
            &["hooks", "BeforeAgent"],
            Kind::Member(is_our_hook),
            json!({"hooks": hook["hooks"]}),
        ),
        Edit::new(&["hooks", "BeforeTool"], Kind::Member(is_our_hook), hook),
    ];
    vec![
        (folder.join("policies/pari.toml"), Want::Whole(policy)),
        (folder.join("settings.json"), Want::Edits(settings)),
    ]
}
