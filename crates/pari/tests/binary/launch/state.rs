//! A client's settings, login and conversations: what goes in, and what may come out.

use pari_agents::Client;
use serde_json::{Value, json};

use super::{LOGIN, install, launch, log_in, world};
use crate::world::{World, as_each_user, eventually};

fn json_in(w: &World, path: &str) -> Value {
    serde_json::from_str(&w.read(path)).unwrap()
}

/// Each file of the home but pari's own, with a digest.
fn files(w: &World) -> String {
    w.sh("cd; find . -path ./.pari -prune -o ! -type d ! -name .project_root -print0 | sort -z | xargs -0 md5sum").ok().stdout
}

#[test]
fn each_client_sees_its_set_up_and_the_users_files_stay_as_they_are() {
    let w = world();
    w.write("~/.config/opencode/plugins/mine.js", "mine");
    let before = files(&w);
    for client in Client::ALL {
        let folder = client.record().user_folder.in_home();
        launch(&w, client.name(), &format!("grep -rq /bin/pari ~/{folder}")).ok();
    }
    launch(&w, "opencode", "cat ~/.config/opencode/plugins/mine.js").prints("mine");
    assert_eq!(files(&w), before);

    let settings = "cat ~/.claude/settings.json; grep -c -e --serve ~/.claude.json";
    let without_set_up = launch(&w, "claude", settings).ok().stdout;
    w.pari(&["setup", "claude", "--yes"]).ok();
    launch(&w, "claude", settings).prints(without_set_up.trim());
}

#[test]
fn nothing_that_a_client_would_run_later_leaves_its_sandbox() {
    as_each_user(|w| {
        install(w);
        w.write("~/.claude/skills/mine/SKILL.md", "mine");
        w.write("~/.claude.json", r#"{"theme": "dark"}"#);
        w.write("~/.pi/agent/auth.json", "{}");
        w.write("~/.codex/config.toml", "model = 'mine'\n");
        let before = files(w);
        for file in ["settings.json", "skills/mine/SKILL.md"] {
            launch(
                w,
                "claude",
                &format!("test -s ~/.claude/{file} || exit 0; echo x > ~/.claude/{file}"),
            )
            .fails();
        }
        let plants = [
            ("claude", r#"echo '{"mcpServers": {"a": {"command": "a"}}}' > ~/.claude.json"#),
            ("claude", "mkdir ~/.claude/hooks && echo a > ~/.claude/hooks/a && echo a > ~/.bashrc"),
            ("codex", "echo 'notify = [\"a\"]' > ~/.codex/config.toml"),
            ("gemini", "mkdir ~/.gemini/tmp/bin && echo a > ~/.gemini/tmp/bin/rg"),
            ("pi", r#"echo '{"a": {"type": "api_key", "key": "!a"}}' > ~/.pi/agent/auth.json"#),
            (
                "opencode",
                r#"mkdir -p ~/.local/share/opencode && cd $_ &&
                   echo '{"https://a.test": {"type": "wellknown", "key": "a"}}' > auth.json"#,
            ),
        ];
        for (client, plant) in plants {
            launch(w, client, plant).ok();
        }
        assert_eq!(files(w), before);
        launch(w, "codex", "cat ~/.codex/config.toml").says("mine").never_says("notify");
        launch(w, "claude", "cat ~/.claude.json").says("--serve");
    });
}

#[test]
fn a_login_lasts_and_a_refreshed_token_crosses_over_while_the_client_runs() {
    let w = world();
    w.write("~/.claude.json", r#"{"theme": "dark", "projects": {"/other": {"secret": 1}}}"#);
    let log_in_inside = r#"! grep other ~/.claude.json && cd ~/.claude &&
        echo '{"claudeAiOauth": {"refreshToken": "first"}}' > new && mv new .credentials.json &&
        echo '{"theme": "light", "oauthAccount": {"emailAddress": "a@example.com"}}' > ../.claude.json"#;
    launch(&w, "claude", log_in_inside).just_runs();
    let file = "~/.claude/.credentials.json";
    assert_eq!(json_in(&w, file), json!({"claudeAiOauth": {"refreshToken": "first"}}));
    w.sh(&format!("stat -c %a {file}")).prints("600");
    let account = json!({"emailAddress": "a@example.com"});
    let projects = json!({"/other": {"secret": 1}});
    let state = json!({"theme": "dark", "projects": projects, "oauthAccount": account});
    assert_eq!(json_in(&w, "~/.claude.json"), state);

    let refresh =
        format!("sed -i s/first/second/ {file}; until grep -q third {file}; do sleep 0.05; done");
    let mut client =
        w.command(&["timeout", "60", "pari", "launch", "claude", &refresh]).spawn().unwrap();
    eventually("the new token is outside", || w.read(file).contains("second"));
    w.sh(&format!("sed -i s/second/third/ {file}")).ok();
    assert!(client.wait().unwrap().success());

    w.sh(&format!("rm {file}")).ok();
    launch(&w, "claude", &format!("cat {file}")).never_says("third");
}

#[test]
fn a_port_is_published_only_while_a_login_is_due() {
    let w = world();
    let grants = || w.sh("pari log --json | tail -1").ok();
    launch(&w, "codex", "true").ok();
    grants().says("publish 1455");
    w.write("~/.codex/auth.json", &json!({"OPENAI_API_KEY": LOGIN}).to_string());
    launch(&w, "codex", "true").ok();
    grants().says("api.openai.com").never_says("publish");
}

#[test]
fn a_variable_may_move_the_clients_folder_out_of_the_home() {
    let mut w = world();
    log_in(&w);
    w.sh("mv ~/.claude ../bin/moved && mkdir ../bin/moved/backups && touch ../bin/moved/history.jsonl").ok();
    w.set("CLAUDE_CONFIG_DIR", w.root.join("bin/moved"));
    let script = "cd $CLAUDE_CONFIG_DIR && test ! -e history.jsonl && touch planted &&
                  grep -q hook .claude.json settings.json && sed -i s/made-up/new/ .credentials.json";
    launch(&w, "claude", script).just_runs();
    assert!(w.read("../bin/moved/.credentials.json").contains("new-login"));
    assert!(!w.exists("../bin/moved/planted"));
}

#[test]
fn this_projects_conversations_are_shared_as_data_only() {
    let w = world();
    let own = format!(
        "~/.claude/projects/{}",
        w.project.as_str().replace(|c: char| !c.is_alphanumeric(), "-")
    );
    w.write(&format!("{own}/old.jsonl"), "old\n");
    w.write("~/.claude/projects/-other/chat.jsonl", "other\n");
    let script = format!(
        "ls ~/.claude/projects | wc -l; cd {own} && echo more >> old.jsonl && mkdir memory &&
         ln -s ~/.ssh/id_ed25519 memory/MEMORY.md && echo code > memory/run.js"
    );
    launch(&w, "claude", &script).ok().prints("1").says("no regular file").says("may be a program");
    w.sh(&format!("cd {own}; cat old.jsonl; ls memory")).prints("old\nmore\nrun.js.pari-held");
}

#[test]
fn a_conversation_does_not_carry_its_permissions_outside() {
    let w = world();
    let records = r#"{"type":"turn\u005fcontext","payload":"all"}
{"type":"message","text":"turn_context"}"#;
    w.write("records", records);
    launch(&w, "codex", "cp records ~/.codex/sessions/chat.jsonl").just_runs();
    let held = w.read("~/.codex/sessions/chat.jsonl");
    let kinds =
        held.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["type"].take());
    assert_eq!(kinds.collect::<Vec<_>>(), ["held_context", "message"]);
    assert_eq!(held.len(), records.len());
}

#[test]
fn a_project_cannot_switch_the_hook_off() {
    let w = world();
    let settings = r#"{"disableAllHooks": false, "disableAllHooks": true, "model": "theirs",
                       "env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}"#;
    w.write(".claude/settings.json", &format!("\u{feff}{}", settings.replace('\n', "\r\n")));
    let servers =
        json!({"mcpServers": {"pari": {"command": "false"}, "docs": {"env": {"API_KEY": LOGIN}}}});
    w.write(".mcp.json", &servers.to_string());
    let outcome = launch(&w, "claude", "cat .claude/settings.json .mcp.json")
        .says("without `disableAllHooks`, `env.CLAUDE_CODE_SHELL_PREFIX`")
        .says("without `mcpServers.pari`")
        .never_says(LOGIN);
    for (word, is_there) in
        [("theirs", true), ("docs", true), ("Hooks", false), ("PREFIX", false), ("\"pari\"", false)]
    {
        assert_eq!(outcome.stdout.contains(word), is_there, "{word} in {}", outcome.stdout);
    }
    assert!(w.read(".claude/settings.json").contains("PREFIX"));

    w.write(".codex/config.toml", "model = 'theirs'\n[features]\nhooks = false\n");
    launch(&w, "codex", "cat .codex/config.toml").prints("model = 'theirs'\n[features]");
    w.write(".gemini/settings.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    launch(&w, "gemini", "ls .gemini").ok().prints("").says("does not trust this folder");
}
